//! What bounds the time and memory that a stranger's file can take.

/// The largest state in a keyframe, a save or evidence, unpacked. A match with a larger one is
/// recorded without keyframes.
pub const MAX_KEYFRAME_BYTES: usize = 256 << 20;
/// The largest header, unpacked. Most of it is the assets.
pub const MAX_HEADER_BYTES: usize = 64 << 20;
/// The most bytes of commands in one tick, and in all ticks that are announced at once.
pub const MAX_TICK_BYTES: usize = 8 << 20;
/// The most ticks that can be announced and not yet confirmed.
pub const MAX_ANNOUNCED_TICKS: usize = 1 << 16;
/// The longest mark, kind and text together.
pub const MAX_MARK_BYTES: usize = 1 << 16;
/// The most keyframes in a replay. Later ones are left out.
pub const MAX_KEYFRAMES: usize = 1 << 20;
/// How far past a divergence a keyframe is looked for.
pub(crate) const MAX_TICKS_TO_KEYFRAME: usize = 12_000;
/// The same in ticks times entities, since false hashes cost a forger nothing.
pub(crate) const MAX_WORK_TO_KEYFRAME: usize = 100_000_000;
/// The entities that a [`Verifier`](crate::Verifier) lets a match hold, unless it is told otherwise.
pub const DEFAULT_MAX_ENTITIES: usize = 500_000;
/// The bytes of state that it lets a match hold. A siege of 500,000 agents takes about half of this.
pub const DEFAULT_MAX_STATE_BYTES: u64 = 128 << 20;
/// The work that it lets one tick do, as a [`Meter`](instep_core::Meter) counts: about a second's.
pub const DEFAULT_MAX_TICK_WORK: u64 = 100_000_000;

/// The most bytes in all of a Setup's assets, wherever they are kept.
pub const MAX_ASSET_BYTES: usize = 256 << 20;
