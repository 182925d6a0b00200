//! Queues of effects and events, one for each type.

use std::any::{Any, TypeId};
use std::hash::BuildHasher;
use std::ops::Deref;

use foldhash::quality::FixedState;
use smallvec::SmallVec;

use crate::schema::value::Value;
use crate::state::codec::append;
use crate::state::listing::Listing;
use crate::state::marked::Marked;
use crate::state::row_names::TableNames;
use crate::state::shape::Shaper;
use crate::store::births::Likeness;
use crate::versions::Versions;
use crate::{Id, Message};

/// A message and the entity that sent it, if one did. It dereferences to the message.
#[derive(Clone, Debug)]
pub struct Sent<M> {
    pub(crate) sender: Option<Id>,
    pub(crate) message: M,
}

impl<M> Sent<M> {
    /// The entity that sent it, which a reader can answer.
    pub fn sender(&self) -> Option<Id> {
        self.sender
    }
}

impl<M> Deref for Sent<M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.message
    }
}

/// An effect or event of this tick, as text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PendingMessage {
    /// The key of its type.
    pub key: &'static str,
    /// The entity that sent it.
    pub sender: Option<Id>,
    /// Its fields.
    pub value: String,
}

/// A tick's events of one type, which the reader need not know.
pub trait SentEvents {
    /// Whether the type may be told before it is certain.
    fn is_predicted(&self) -> bool;
    /// How many there are.
    fn count(&self) -> usize;
    /// What one of them is known again by.
    fn likeness(&self, place: usize) -> Likeness;
    /// All of one of them.
    fn value(&self, place: usize) -> Marked;
}

impl<M: Message> SentEvents for Vec<Sent<M>> {
    fn is_predicted(&self) -> bool {
        M::IS_PREDICTED
    }

    fn count(&self) -> usize {
        Vec::len(self)
    }

    fn likeness(&self, place: usize) -> Likeness {
        // A generic type's events share a key.
        let digest = FixedState::default().hash_one(TypeId::of::<M>());
        let mut likeness = Likeness { digest, ..Likeness::default() };
        likeness.add_fields(&self[place].message);
        likeness
    }

    fn value(&self, place: usize) -> Marked {
        Marked::of(&self[place].message)
    }
}

/// A listed type of event, and a tick's events of that type.
pub type Listed<'a> = (&'static Listing, &'a dyn SentEvents);

/// None for an effect, and for an event that is not listed.
pub(crate) fn listing<M: Message>() -> Option<&'static Listing> {
    const { &M::LISTING }.as_ref()
}

trait Queue: Any + Send + Sync {
    fn as_events(&self) -> Option<Listed<'_>>;
    fn key(&self) -> &'static str;
    fn len(&self) -> usize;
    fn clear(&mut self);
    fn order_by_sender(&mut self);
    fn move_to(&mut self, queues: &mut Queues);
    fn describe(&self, tables: &[TableNames], into: &mut Vec<PendingMessage>);
}

impl<M: Message> Queue for Vec<Sent<M>> {
    fn as_events(&self) -> Option<Listed<'_>> {
        Some((listing::<M>().filter(|_| !self.is_empty())?, self))
    }

    fn key(&self) -> &'static str {
        M::KEY
    }

    fn len(&self) -> usize {
        Vec::len(self)
    }

    fn clear(&mut self) {
        Vec::clear(self);
    }

    fn order_by_sender(&mut self) {
        order_by_sender(self);
    }

    fn move_to(&mut self, queues: &mut Queues) {
        queues.of_mut().append(self);
    }

    fn describe(&self, tables: &[TableNames], into: &mut Vec<PendingMessage>) {
        // Messages are never saved, so they are shown with every field that they have.
        let version = Versions::ALL;
        let shape = Shaper::run(version, tables, M::shape);
        into.extend(self.iter().map(|sent| {
            let mut bytes = Vec::new();
            let _ = append(&sent.message, version, &mut bytes);
            let value = shape
                .as_ref()
                .map_or_else(String::clone, |shape| Value::new(shape, &bytes).to_string());
            PendingMessage { key: M::KEY, sender: sent.sender, value }
        }));
    }
}

/// A game has few message types, so a list is searched faster than a map.
#[derive(Default)]
pub(crate) struct Queues {
    all: Vec<(TypeId, Box<dyn Queue>)>,
    /// Whether any has been opened for writing since all were last emptied.
    may_have_any: bool,
}

impl Queues {
    fn find(&self, type_id: TypeId) -> Option<&dyn Queue> {
        self.all.iter().find(|(other, _)| *other == type_id).map(|(_, queue)| &**queue)
    }

    pub(crate) fn of<M: Message>(&self) -> &[Sent<M>] {
        let queue = self
            .find(TypeId::of::<M>())
            .and_then(|queue| (queue as &dyn Any).downcast_ref::<Vec<Sent<M>>>());
        queue.map_or(&[], Vec::as_slice)
    }

    pub(crate) fn of_mut<M: Message>(&mut self) -> &mut Vec<Sent<M>> {
        self.may_have_any = true;
        let place =
            self.all.iter().position(|(other, _)| *other == TypeId::of::<M>()).unwrap_or_else(
                || {
                    self.all.push((TypeId::of::<M>(), Box::new(Vec::<Sent<M>>::new())));
                    self.all.len() - 1
                },
            );
        (&mut *self.all[place].1 as &mut dyn Any)
            .downcast_mut()
            .expect("a queue is filed under its own type")
    }

    pub(crate) fn may_have_any(&self) -> bool {
        self.may_have_any
    }

    pub(crate) fn count(&self, type_id: TypeId) -> usize {
        self.find(type_id).map_or(0, Queue::len)
    }

    /// The type and key of each queue that holds something.
    pub(crate) fn filled(&self) -> impl Iterator<Item = (TypeId, &'static str)> {
        self.all
            .iter()
            .filter(|(_, queue)| queue.len() > 0)
            .map(|(type_id, queue)| (*type_id, queue.key()))
    }

    /// The listed events, by the key of their type.
    pub(crate) fn events(&self) -> SmallVec<[Listed<'_>; 16]> {
        let mut events: SmallVec<[_; 16]> =
            self.all.iter().filter_map(|(_, queue)| queue.as_events()).collect();
        events.sort_unstable_by_key(|(listing, _)| (listing.key, listing.type_id));
        events
    }

    pub(crate) fn move_to(&mut self, other: &mut Queues) {
        self.move_some_to(other, |_| true);
        self.may_have_any = false;
    }

    pub(crate) fn move_some_to(&mut self, other: &mut Queues, is_moved: impl Fn(TypeId) -> bool) {
        self.all
            .iter_mut()
            .filter(|(type_id, queue)| queue.len() > 0 && is_moved(*type_id))
            .for_each(|(_, queue)| queue.move_to(other));
    }

    pub(crate) fn order_by_sender(&mut self) {
        self.all.iter_mut().for_each(|(_, queue)| queue.order_by_sender());
    }

    pub(crate) fn clear(&mut self) {
        self.all.iter_mut().for_each(|(_, queue)| queue.clear());
        self.may_have_any = false;
    }

    pub(crate) fn describe(&self, tables: &[TableNames]) -> Vec<PendingMessage> {
        let describe = |(_, queue): &(TypeId, Box<dyn Queue>)| {
            let mut messages = Vec::new();
            queue.describe(tables, &mut messages);
            messages
        };
        let mut queues: Vec<_> = self.all.iter().map(describe).collect();
        // A generic type's queues share a key, and were made in an order that a restore changes.
        let order = |message: &PendingMessage| (message.key, message.sender, message.value.clone());
        queues.sort_by(|one, other| one.iter().map(order).cmp(other.iter().map(order)));
        queues.into_iter().flatten().collect()
    }
}

/// A stable sort: one entity's messages are all in one outbox, in the order sent. It sorts only the
/// keys, so one compiled sort serves every type of message.
pub(super) fn order_by_sender<M>(messages: &mut [Sent<M>]) {
    if !messages.is_sorted_by_key(|sent| sent.sender) {
        messages.sort_by_cached_key(|sent| sent.sender);
    }
}

#[cfg(test)]
mod tests {
    use super::{Queues, Sent};

    #[crate::effect("call")]
    struct Arrived(u8);

    #[crate::effect("call")]
    struct Struck(u16);

    #[test]
    fn messages_are_described_alike_whichever_queue_was_made_first() {
        let [mut old, mut restored] = [(); 2].map(|()| Queues::default());
        old.of_mut::<Struck>();
        for queues in [&mut old, &mut restored] {
            queues.of_mut().push(Sent { sender: None, message: Arrived(1) });
            queues.of_mut().push(Sent { sender: None, message: Struck(2) });
        }
        assert_eq!(old.describe(&[]).len(), 2);
        assert_eq!(old.describe(&[]), restored.describe(&[]));
    }
}
