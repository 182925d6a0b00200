//! Sending and hearing effects and events.

use std::marker::PhantomData;

use super::access::{Access, Source};
use super::context::{Context, lock};
use super::param::{Param, RawParam};
use super::queues::{Queues, Sent, listing, order_by_sender};
use crate::observer::Act;
use crate::state::codec::digest;
use crate::state::writer::encoded_len;
use crate::{Effect, Id, Message, Meter, MeterBatch};

/// What a message costs on the meter: about its bytes, so that the limit on work bounds memory too.
fn work_of(message: &impl Message) -> u64 {
    16 + encoded_len(message)
}

/// Counts a message from the fast path, and tells of it.
#[cold]
#[track_caller]
fn count<M: Message>(work: &mut MeterBatch, sender: Option<Id>, message: &M) {
    let value = &|| digest(message);
    work.meter().note(Act::Send { key: M::KEY, sender, is_fast: true, value });
    work.charge(work_of(message));
}

/// Sends effects to later systems of this tick, or events to watchers.
#[doc(alias("EventWriter", "MessageWriter"))]
pub struct Emit<'a, M> {
    any: EmitAny<'a>,
    message: PhantomData<fn(M)>,
}

impl<M: Message> Emit<'_, M> {
    /// Sends a message that has no sender.
    #[track_caller]
    pub fn send(&mut self, message: M) {
        self.any.send(message);
    }

    /// Sends a message from an entity, which its reader can then answer.
    #[track_caller]
    pub fn send_from(&mut self, sender: Id, message: M) {
        self.any.send_from(sender, message);
    }
}

impl<M: Message> Param for Emit<'_, M> {
    type Raw = ();
    type Item<'a> = Emit<'a, M>;

    fn declare(access: &mut Access) {
        access.write::<M>(Source::Message);
        access.events.extend(listing::<M>());
    }

    fn wrap<'a>((): RawParam<'a, Self>, context: &'a Context) -> Emit<'a, M> {
        Emit { any: EmitAny { context }, message: PhantomData }
    }
}

/// Sends messages of any type, for a system that runs other people's code, as trees do.
///
/// Prefer [`Emit`]. With it, an effect that is sent after its reader has run is refused before the
/// match starts. With this type, that mistake is a fault.
pub struct EmitAny<'a> {
    context: &'a Context,
}

impl EmitAny<'_> {
    /// Sends a message that has no sender.
    #[track_caller]
    pub fn send<M: Message>(&mut self, message: M) {
        self.push(None, message);
    }

    /// Sends a message from an entity, which its reader can then answer.
    #[track_caller]
    pub fn send_from<M: Message>(&mut self, sender: Id, message: M) {
        self.push(Some(sender), message);
    }

    #[track_caller]
    fn push<M: Message>(&mut self, sender: Option<Id>, message: M) {
        if self.context.meter.is_on() {
            let value = &|| digest(&message);
            self.context.meter.note(Act::Send { key: M::KEY, sender, is_fast: false, value });
            self.context.meter.charge(work_of(&message));
        }
        lock(&self.context.inbox).of_mut().push(Sent { sender, message });
    }
}

impl Param for EmitAny<'_> {
    type Raw = ();
    type Item<'a> = EmitAny<'a>;

    fn declare(access: &mut Access) {
        access.emits_any = true;
    }

    fn wrap<'a>((): RawParam<'a, Self>, context: &'a Context) -> EmitAny<'a> {
        EmitAny { context }
    }
}

/// The effects of one type that earlier systems sent in this tick, after any that were carried over
/// from the last tick.
///
/// They come system by system; those from the fast path by sender `Id`, and then as sent.
#[doc(alias("EventReader", "MessageReader"))]
pub struct Effects<'a, E>(&'a [Sent<E>], &'a Meter);

impl<'a, E> Effects<'a, E> {
    /// The effects, in order.
    #[track_caller]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &'a Sent<E>> + Clone + use<'a, E> {
        if !self.0.is_empty() {
            self.1.note(Act::Read);
        }
        self.0.iter()
    }
}

impl<E: Effect> Param for Effects<'_, E> {
    type Raw = ();
    type Item<'a> = Effects<'a, E>;

    fn declare(access: &mut Access) {
        access.hear::<E>();
    }

    fn wrap<'a>((): RawParam<'a, Self>, context: &'a Context) -> Effects<'a, E> {
        Effects(context.log.of(), &context.meter)
    }
}

/// Where the fast path puts the messages of the entity that it is working on.
pub struct Outbox<M> {
    sender: Option<Id>,
    sent: Vec<Sent<M>>,
    work: MeterBatch,
}

impl<M: Message> Outbox<M> {
    /// Sends a message from this entity.
    #[inline]
    #[track_caller]
    pub fn send(&mut self, message: M) {
        if self.work.meter().is_on() {
            count(&mut self.work, self.sender, &message);
        }
        self.sent.push(Sent { sender: self.sender, message });
    }
}

/// An [`Outbox`] for messages of any type.
pub struct AnyOutbox {
    sender: Option<Id>,
    queues: Queues,
    work: MeterBatch,
}

impl AnyOutbox {
    /// Sends a message from this entity.
    #[inline]
    #[track_caller]
    pub fn send<M: Message>(&mut self, message: M) {
        if self.work.meter().is_on() {
            count(&mut self.work, self.sender, &message);
        }
        self.queues.of_mut().push(Sent { sender: self.sender, message });
    }
}

/// What the fast path can send through: `&mut` an [`Emit`] or an [`EmitAny`], or a pair of these.
pub trait Emitters {
    /// What the closure is given in their place.
    type Outbox: Send;

    #[doc(hidden)]
    fn outbox(meter: &Meter) -> Self::Outbox;

    #[doc(hidden)]
    fn address(outbox: &mut Self::Outbox, sender: Id);

    #[doc(hidden)]
    fn deliver(self, outboxes: Vec<Self::Outbox>);
}

impl<M: Message> Emitters for &mut Emit<'_, M> {
    type Outbox = Outbox<M>;

    fn outbox(meter: &Meter) -> Outbox<M> {
        Outbox { sender: None, sent: Vec::new(), work: meter.batch() }
    }

    #[inline(always)]
    fn address(outbox: &mut Outbox<M>, sender: Id) {
        outbox.sender = Some(sender);
    }

    fn deliver(self, outboxes: Vec<Outbox<M>>) {
        let mut inbox = lock(&self.any.context.inbox);
        let queue = inbox.of_mut();
        let start = queue.len();
        outboxes.into_iter().for_each(|mut outbox| queue.append(&mut outbox.sent));
        order_by_sender(&mut queue[start..]);
    }
}

impl Emitters for &mut EmitAny<'_> {
    type Outbox = AnyOutbox;

    fn outbox(meter: &Meter) -> AnyOutbox {
        AnyOutbox { sender: None, queues: Queues::default(), work: meter.batch() }
    }

    #[inline(always)]
    fn address(outbox: &mut AnyOutbox, sender: Id) {
        outbox.sender = Some(sender);
    }

    fn deliver(self, outboxes: Vec<AnyOutbox>) {
        let mut all = Queues::default();
        outboxes.into_iter().for_each(|mut outbox| outbox.queues.move_to(&mut all));
        all.order_by_sender();
        all.move_to(&mut lock(&self.context.inbox));
    }
}

impl<A: Emitters, B: Emitters> Emitters for (A, B) {
    type Outbox = (A::Outbox, B::Outbox);

    fn outbox(meter: &Meter) -> Self::Outbox {
        (A::outbox(meter), B::outbox(meter))
    }

    #[inline(always)]
    fn address((a, b): &mut Self::Outbox, sender: Id) {
        A::address(a, sender);
        B::address(b, sender);
    }

    fn deliver(self, outboxes: Vec<Self::Outbox>) {
        let (a, b) = outboxes.into_iter().unzip();
        self.0.deliver(a);
        self.1.deliver(b);
    }
}
