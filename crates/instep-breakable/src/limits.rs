//! Every limit of this crate.

/// The most units in one breakable.
pub const MAX_UNITS: u32 = 1 << 24;

/// The most rows in one response table.
pub const MAX_RESPONSES: usize = 256;

/// How many raises a ring holds, unless its definition says otherwise.
pub const DEFAULT_RING: u8 = 8;

/// The most raises that a definition can ask its ring to hold. All are hashed in every tick.
pub const MAX_RING: u8 = 128;

/// The most ancestors that are asked about a shape, so that a cycle of parents ends.
pub const MAX_SHAPE_DEPTH: usize = 256;

/// The most predictions that one tracker holds at once.
pub const MAX_PREDICTIONS: usize = 256;

/// How many played one-shots a tracker remembers, so as to stay silent if they are confirmed late.
pub(crate) const MAX_REMEMBERED_ONE_SHOTS: usize = 2 * MAX_PREDICTIONS;

/// How many notices wait in a tracker, besides two for each unit. Past that, each unit's level
/// changes are merged into one, and the one-shots are dropped.
pub const MAX_WAITING_NOTICES: usize = 4096;
