//! Effects that wait for the next tick.
//!
//! An effect sent at the start of a match, in an upgrade, or by a despawn after its reader has run
//! cannot be heard in its own tick. It waits in the state, so that a snapshot keeps it.

use std::any::TypeId;

use super::queues::{Queues, Sent};
use crate::state::codec::{append, read};
use crate::state::reader::{Malformed, Reader};
use crate::state::row_names::RowNumbers;
use crate::state::writer::TooNew;
use crate::versions::Versions;
use crate::{Effect, Id};

#[crate::singleton("instep.effects")]
#[derive(Default)]
pub(crate) struct Carried(Vec<Encoded>);

#[crate::state]
struct Encoded {
    key: String,
    /// Which of the types with that key it is. All forms of a generic type have one key.
    form: u32,
    sender: Option<Id>,
    bytes: Vec<u8>,
}

/// An effect that some system hears, with its type erased.
#[derive(Clone, Copy)]
pub(crate) struct EffectType {
    pub(crate) type_id: TypeId,
    key: &'static str,
    form: u32,
    /// Those of the module whose system is the first to hear it.
    version: Versions,
    encode: fn(&EffectType, &Queues, &mut Carried) -> Result<(), TooNew>,
    decode: fn(Option<Id>, Reader<'_>, &mut Queues) -> Result<(), Malformed>,
}

impl EffectType {
    pub(crate) fn of<E: Effect>() -> EffectType {
        EffectType {
            type_id: TypeId::of::<E>(),
            key: E::KEY,
            form: 0,
            version: Versions::FIRST,
            encode: |&EffectType { form, version, .. }, queues, carried| {
                queues.of::<E>().iter().try_for_each(|Sent { sender, message }| {
                    let (key, sender) = (E::KEY.to_owned(), *sender);
                    let encoded =
                        carried.0.push_mut(Encoded { key, form, sender, bytes: Vec::new() });
                    append(message, version, &mut encoded.bytes)
                })
            },
            decode: |sender, from, queues| {
                read::<E>(from).map(|message| queues.of_mut().push(Sent { sender, message }))
            },
        }
    }
}

/// The effects that can be carried, by key.
#[derive(Default)]
pub(crate) struct EffectTypes(Vec<EffectType>);

impl EffectTypes {
    pub(crate) fn add(&mut self, effect: EffectType, version: Versions) {
        if !self.contains(effect.type_id) {
            let form = self.0.iter().filter(|other| other.key == effect.key).count() as u32;
            let place = self.0.partition_point(|other| other.key <= effect.key);
            self.0.insert(place, EffectType { form, version, ..effect });
        }
    }

    pub(crate) fn contains(&self, type_id: TypeId) -> bool {
        self.0.iter().any(|effect| effect.type_id == type_id)
    }

    /// Empties the queues. What no system hears is dropped, as it is within a tick.
    pub(crate) fn pack(&self, queues: &mut Queues) -> Result<Carried, TooNew> {
        let mut carried = Carried::default();
        self.0.iter().try_for_each(|effect| (effect.encode)(effect, queues, &mut carried))?;
        queues.clear();
        Ok(carried)
    }

    /// Adds the effects to the queues. An error has the key.
    pub(crate) fn unpack<'a>(
        &self,
        carried: &'a Carried,
        rows: &RowNumbers,
        queues: &mut Queues,
    ) -> Result<(), (&'a str, Malformed)> {
        carried.0.iter().try_for_each(|Encoded { key, form, sender, bytes }| {
            let effect = self.0.iter().find(|effect| (effect.key, effect.form) == (key, *form));
            let decoded = effect.ok_or(Malformed::Variant).and_then(|effect| {
                (effect.decode)(*sender, Reader::new(bytes, effect.version).with_rows(rows), queues)
            });
            decoded.map_err(|cause| (key.as_str(), cause))
        })
    }
}
