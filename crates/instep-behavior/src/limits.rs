//! What keeps a tree file from taking unbounded time or memory.

/// The most bytes in the files that are loaded together, includes counted.
pub const MAX_FILE_BYTES: usize = 4 << 20;

/// The most files that are loaded together, includes counted.
pub const MAX_FILES: usize = 256;

/// The most trees that are loaded together.
pub const MAX_TREES: usize = 256;

/// How deep nodes can nest, with SubTrees expanded.
pub const MAX_DEPTH: usize = 256;

/// The most nodes in one tree, with SubTrees expanded.
pub const MAX_NODES: usize = 16_384;

/// The most text in all trees together, with SubTrees expanded. A node counts for 64 bytes more
/// than its text, an attribute for 32 more, and a script for 16 times its length.
pub const MAX_EXPANDED_BYTES: usize = 16 << 20;

/// How deep a script's brackets, prefixes, conditionals and assignments can nest.
pub const MAX_SCRIPT_DEPTH: usize = 64;

/// The longest text that a variable can hold.
pub const MAX_TEXT_BYTES: usize = 4096;

/// How often a game's own controls and decorators can tick a child, for one agent in one tick.
/// The built-in nodes need no such limit: none ticks a child more than twice.
pub const MAX_CHILD_TICKS: u16 = 1024;

/// The most errors reported at once, and the most warnings. Very long lines make it fewer.
pub const MAX_PROBLEMS: usize = 100;
