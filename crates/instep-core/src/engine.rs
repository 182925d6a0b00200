//! Seams for the engine's own crates. The facade does not export them.
//!
//! They show storage order or bytes, so their users must see to determinism themselves.

pub use crate::hash::SHORT_BYTES;
pub use crate::prefetch::{prefetch, prefetch_all};
pub use crate::problem::suggestion;
pub use crate::schema::shape::{Shape, Shaper};
pub use crate::snapshot::Stripe;
pub use crate::state::codec::{
    Codec, MAX_MAP_ENTRIES, Malformed, Reader, Sink, Writer, decode, encode,
};
pub use crate::state::short_fx::ShortFx;
pub use crate::store::{Identity, Stored};
use crate::system::access::Access;
use crate::system::context::Context;
pub use crate::system::query::{Chunk, ChunkMail, chunk_of, chunks, emit_by_chunk, map_chunks};
use crate::system::{Param, RawParam};
use crate::{Id, Peer, RunOptions, Setup, Sim, Snapshot, Tick, VectorLevel};

/// Marks a Setup that was read back from a file or a message: modules that it does not name are
/// left out of its match.
pub fn as_played(mut setup: Setup) -> Setup {
    setup.is_played = true;
    setup
}

/// A peer's Sim, to step without the watchers. They stay alive, with whatever they hold.
pub fn sim_of<C>(peer: &mut Peer<C>) -> &mut Sim<C> {
    &mut peer.sim
}

/// A snapshot's bytes without its Setup, and where they hold values of one width.
pub fn striped_bytes(snapshot: &Snapshot) -> (Vec<u8>, Vec<Stripe>) {
    snapshot.write(None)
}

/// The tick as an entity counts it, so that work done once in a few ticks is spread over them.
///
/// Sixteen consecutive ids count alike. They are mostly neighbours, in memory and on the map, so
/// each finds in the cache what the last one fetched. Hashes depend on this.
#[inline(always)]
pub fn staggered(now: Tick, id: Id) -> u32 {
    now.get().wrapping_add((id.get() / 16) as u32)
}

/// The Sim's threads and vector level, as a system parameter.
#[derive(Clone, Copy)]
pub struct Workers<'a>(&'a RunOptions);

impl<'a> Workers<'a> {
    /// The workers that these options describe.
    pub fn new(options: &'a RunOptions) -> Workers<'a> {
        Workers(options)
    }

    /// Runs `work` on every job, and gives the results in the jobs' order.
    pub fn map<J: Send, R: Send>(self, jobs: Vec<J>, work: impl Fn(J) -> R + Sync) -> Vec<R> {
        self.0.map(jobs, work)
    }

    /// The limit on vector instructions.
    pub fn vector(self) -> VectorLevel {
        self.0.vector()
    }

    /// The entity whose choices are to be told.
    pub fn traced(self) -> Option<Id> {
        self.0.traced
    }
}

impl Param for Workers<'_> {
    type Raw = ();
    type Item<'a> = Workers<'a>;

    fn declare(_: &mut Access) {}

    fn wrap<'a>((): RawParam<'a, Self>, context: &'a Context) -> Workers<'a> {
        Workers(&context.options)
    }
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
