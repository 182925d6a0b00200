//! The singleton that every match has.

use crate::Tick;

#[crate::singleton("instep.clock")]
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    pub(crate) tick: Tick,
    pub(crate) ids_issued: u64,
    pub(crate) salt: u64,
}
