//! Seams for the engine's own crates. The facade does not export them.
//!
//! They show bytes, and are no API.

use std::any::Any;

pub use crate::command_type::CommandType;
pub use crate::looks::LooksCache;
pub use crate::match_types::{MatchTypes, each_component, each_singleton};
use crate::observer;
use crate::outcome::Decision;
pub use crate::picture::{Columns, FIRST_SCENERY, InFog, Map, Picture, Run, Sight, Structure};
pub use crate::problem::suggestion;
pub use crate::prototype::json::MAX_JSON_BYTES;
pub use crate::setup::as_played;
pub use crate::snapshot::body::Stripe;
pub use crate::snapshot::parts::{extract_parts, replace_parts, sum_parts};
pub use crate::state::codec::{
    Codec, SHORT_BYTES, decode, decode_under, digest, encode, encode_under,
};
pub use crate::state::duplicate::Duplicate;
pub use crate::state::listing::Listing;
pub use crate::state::marked::Marked;
pub use crate::state::reader::{MAX_MAP_ENTRIES, Malformed, Reader};
pub use crate::state::shape::{Kind, Shape, Shaper};
pub use crate::state::short_fx::ShortFx;
pub use crate::state::traits::Sink;
pub use crate::state::writer::{Writer, encoded_len};
pub use crate::store::births::Likeness;
pub use crate::store::needs::Needs;
use crate::system::access::Access;
use crate::system::context::{Context, lock};
pub use crate::system::finder::Finder;
use crate::system::param::{Param, RawParam};
pub use crate::system::queues::{Listed, SentEvents};
pub use crate::versions::Versions;
use crate::{
    Command, Fault, Game, Id, Input, Message, Outcome, Peer, Sent, Sim, Snapshot, Tick, View,
};

/// A peer's Sim, to step without the watchers. They stay alive, with whatever they hold.
pub fn sim_of<C>(peer: &mut Peer<C>) -> &mut Sim<C> {
    &mut peer.sim
}

/// Every system, handler and hook, by the number that an observer is told.
pub fn list_systems<C>(sim: &Sim<C>) -> Vec<observer::Listed> {
    let rules = &sim.runner.rules;
    (0..rules.schedule.systems.len()).map(|number| rules.list_system(number)).collect()
}

/// The types of node that the game has added to trees.
pub fn list_leaves<C>(sim: &Sim<C>) -> &[observer::Leaf] {
    &sim.runner.rules.leaves
}

/// Where a game was given its validator and its outcome function.
pub fn game_sites<C>(game: &Game<C>) -> observer::GameSites {
    game.sites
}

/// Whether the next tick would drop an input. If the validator panics, it would not.
pub fn is_refused<C: Command>(sim: &mut Sim<C>, input: &Input) -> bool {
    sim.is_refused(input)
}

/// Gives a restored peer the outcome that its snapshot did not record.
pub fn set_outcome<C>(peer: &mut Peer<C>, outcome: Outcome) {
    peer.sim.runner.view.decision = Decision::Decided(outcome);
}

/// A snapshot's bytes without its Setup, and where they hold values of one width.
pub fn striped_bytes(snapshot: &Snapshot) -> (Vec<u8>, Vec<Stripe>) {
    snapshot.write(false)
}

/// The game's command type.
pub fn command_type(view: &View) -> &dyn CommandType {
    &*view.description.commands
}

/// The listed events that the last tick's systems sent, by the key of their type.
pub fn sent_events(view: &View) -> impl Iterator<Item = Listed<'_>> {
    view.context.log.events().into_iter()
}

/// The effects or events of one type that the last tick's systems sent.
pub fn sent<M: Message>(view: &View) -> &[Sent<M>] {
    view.context.log.of()
}

/// The number of the last `Id` that was issued.
pub fn ids_issued(view: &View) -> u64 {
    view.store.clock().ids_issued
}

/// Has a Sim note its births from the next tick on. No system can tell.
pub fn note_births(view: &View) {
    lock(&view.context.pending).births.is_on = true;
}

/// Adds the entities that the last tick spawned to a list, by rising `Id`, if they were noted.
pub fn list_births(view: &View, into: &mut Vec<(Id, Likeness)>) {
    let pending = lock(&view.context.pending);
    into.extend(pending.births.iter().map(|(id, likeness)| (id, likeness.clone())));
}

/// The fault for a panic that was caught outside a tick.
pub fn fault_of_panic(tick: Tick, activity: &str, payload: &(dyn Any + Send)) -> Fault {
    Fault::from_panic(tick, activity, payload)
}

/// The parameter `P`, in a system that is generic over it.
pub struct Generic<'a, P: Param>(pub P::Item<'a>);

impl<P: Param> Param for Generic<'_, P> {
    type Raw = P::Raw;
    type Item<'a> = Generic<'a, P>;

    fn declare(access: &mut Access) {
        P::declare(access);
    }

    fn wrap<'a>(raw: RawParam<'a, Self>, context: &'a Context) -> Generic<'a, P> {
        Generic(P::wrap(raw, context))
    }
}

/// Whether a parameter can change state, or send anything.
pub fn has_side_effects<P: Param>() -> bool {
    let mut access = Access::default();
    P::declare(&mut access);
    access.writes_state() || access.emits_any || access.uses().any(|used| used.writes)
}
