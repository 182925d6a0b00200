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
