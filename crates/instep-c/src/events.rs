//! Handing over events, so that a short buffer loses none.

use std::sync::{Mutex, PoisonError};

use instep::cli::Json;

use crate::error::Error;
use crate::pointers::InstepBuffer;

/// The event that did not fit in the last buffer.
#[derive(Default)]
pub(crate) struct HeldEvent(Mutex<Option<Json>>);

impl HeldEvent {
    /// Writes the held event, or else the next, or else an empty text.
    pub(crate) fn poll(
        &self,
        next: impl FnOnce() -> Option<Json>,
        buffer: &mut InstepBuffer,
    ) -> Result<(), Error> {
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(event) = held.take().or_else(next) else { return buffer.write(&"") };
        buffer.write(&event).inspect_err(|_| *held = Some(event))
    }
}
