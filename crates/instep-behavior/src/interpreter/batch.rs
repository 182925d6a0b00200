//! Up to 64 agents that run one tree.

use instep_core::{AnyOutbox, Id, Meter};

use super::blackboard::{Board, Clock};
use super::lanes::{LANES, Set, Statuses, lanes};
use crate::tree::{Flag, Node, Tree, Word};
use crate::tree_state::INLINE_BYTES;
use crate::{Mind, Status};

/// The rows of a batch that is all of its columns.
pub(crate) static DENSE_ROWS: [u32; LANES] = {
    let (mut rows, mut lane) = ([0; LANES], 0);
    while lane < LANES {
        rows[lane] = lane as u32;
        lane += 1;
    }
    rows
};

pub(crate) struct Batch<'b> {
    pub(crate) tree: &'b Tree,
    /// Columns that have these agents, and perhaps others.
    pub(crate) ids: &'b [Id],
    pub(crate) minds: &'b mut [Mind],
    /// Each lane's row in the columns, rising.
    pub(crate) rows: &'b [u32; LANES],
    /// How many lanes are in use.
    pub(crate) count: usize,
    /// As for `Mind::memory_mut`.
    pub(crate) is_inline: bool,
    /// The agents that have each flag raised.
    pub(crate) masks: &'b mut [Set],
    pub(crate) outbox: &'b mut AnyOutbox,
    pub(crate) clock: Clock,
    pub(crate) meter: &'b Meter,
}

impl Batch<'_> {
    pub(crate) fn all(&self) -> Set {
        Set::MAX >> (LANES - self.count)
    }

    /// Whether the columns have no other agents, so that each lane is its own row.
    #[inline(always)]
    pub(crate) fn is_dense(&self) -> bool {
        self.count == self.minds.len()
    }

    #[inline(always)]
    pub(crate) fn row(&self, lane: usize) -> usize {
        self.rows[lane] as usize
    }

    pub(crate) fn id(&self, lane: usize) -> Id {
        self.ids[self.row(lane)]
    }

    #[inline(always)]
    pub(crate) fn get(&self, flag: Flag) -> Set {
        self.masks[flag.0]
    }

    /// Among `set`, raises a flag for `raised` and lowers it for the rest.
    #[inline(always)]
    pub(crate) fn put(&mut self, flag: Flag, set: Set, raised: Set) {
        self.masks[flag.0] = self.masks[flag.0] & !set | raised & set;
    }

    #[inline(always)]
    pub(crate) fn memory(&mut self, lane: usize) -> &mut [u8] {
        self.minds[self.row(lane)].memory_mut(self.is_inline)
    }

    pub(crate) fn word(&self, word: Word, lane: usize) -> u32 {
        let bytes =
            self.minds[self.row(lane)].memory()[self.tree.flag_bytes + word.0..].first_chunk();
        bytes.copied().map_or(0, u32::from_le_bytes)
    }

    pub(crate) fn set_word(&mut self, word: Word, lane: usize, value: u32) {
        let start = self.tree.flag_bytes + word.0;
        self.memory(lane)[start..][..size_of::<u32>()].copy_from_slice(&value.to_le_bytes());
    }

    /// Those of `set` for whom the tick in `word` has come.
    pub(crate) fn due(&self, word: Word, set: Set) -> Set {
        lanes(set).fold(0, |due, lane| {
            due | Set::from(self.word(word, lane) <= self.clock.now.get()) << lane
        })
    }

    /// Puts a node's data back as it was at the start, so that nothing stale reaches the hash.
    pub(crate) fn clear_data(&mut self, node: &Node, set: Set) {
        let range = self.tree.flag_bytes + node.data.start..self.tree.flag_bytes + node.data.end;
        let fresh = &self.tree.fresh_memory[range.clone()];
        if !fresh.is_empty() {
            lanes(set).for_each(|lane| self.memory(lane)[range.clone()].copy_from_slice(fresh));
        }
    }

    /// One agent as a node sees it.
    #[inline(always)]
    pub(crate) fn open<'s>(&'s mut self, node: &'s Node, lane: usize) -> Board<'s> {
        self.open_row(node, self.row(lane), 1 << lane)
    }

    /// The same, for a loop that has the agent's row and bit at hand.
    #[inline(always)]
    pub(crate) fn open_row<'s>(&'s mut self, node: &'s Node, row: usize, bit: Set) -> Board<'s> {
        // One bounds check then serves for both.
        let id = self.ids[..self.minds.len()][row];
        Board {
            tree: self.tree,
            node,
            id,
            bit,
            mind: &mut self.minds[row],
            masks: self.masks,
            outbox: self.outbox,
            clock: self.clock,
            meter: self.meter,
        }
    }

    /// Those of `set` for whom `test` holds.
    pub(crate) fn select(
        &mut self,
        node: &Node,
        set: Set,
        mut test: impl FnMut(&mut Board<'_>) -> bool,
    ) -> Set {
        lanes(set)
            .fold(0, |chosen, lane| chosen | Set::from(test(&mut self.open(node, lane))) << lane)
    }

    /// Asks for each agent's result.
    pub(crate) fn each(
        &mut self,
        node: &Node,
        set: Set,
        mut tick: impl FnMut(&mut Board<'_>) -> Status,
    ) -> Statuses {
        lanes(set).fold(Statuses::default(), |all, lane| {
            all | Statuses::of(tick(&mut self.open(node, lane)), 1 << lane)
        })
    }

    /// Turns the agents' flags into masks.
    pub(crate) fn load_flags(&mut self) {
        for byte in 0..self.tree.flag_bytes {
            let mut rows = [0; 8];
            self.each_eight(byte, &mut rows, |row, place, cell| {
                *row |= u64::from(*cell) << (8 * place)
            });
            rows.iter_mut().for_each(|row| *row = transpose_bits(*row));
            self.masks[1 + 8 * byte..][..8].copy_from_slice(&transpose_bytes(rows));
        }
        for pass_through in &self.tree.pass_throughs {
            let Node { children, running, .. } = &self.tree.nodes[pass_through.0];
            let flags = children.iter().map(|child| self.tree.nodes[child.0].running);
            self.masks[running.0] = flags.fold(0, |any, flag| any | self.get(flag));
        }
    }

    /// Turns the masks back into each agent's flags.
    pub(crate) fn store_flags(&mut self) {
        for byte in 0..self.tree.flag_bytes {
            let mut rows = transpose_bytes(self.masks[1..].as_chunks().0[byte]);
            rows.iter_mut().for_each(|row| *row = transpose_bits(*row));
            self.each_eight(byte, &mut rows, |row, place, cell| {
                *cell = (*row >> (8 * place)) as u8
            });
        }
    }

    /// Visits one byte of each agent's memory, with the row of its eight and its place there.
    #[inline(always)]
    fn each_eight(
        &mut self,
        byte: usize,
        rows: &mut [u64; 8],
        visit: impl Fn(&mut u64, usize, &mut u8),
    ) {
        match self.minds.as_mut_array::<LANES>() {
            // With the lengths known, this unrolls and checks no bounds.
            Some(minds) if self.count == LANES && self.is_inline && byte < INLINE_BYTES => {
                for (row, eight) in rows.iter_mut().zip(minds.as_chunks_mut::<8>().0) {
                    for (place, mind) in eight.iter_mut().enumerate() {
                        visit(row, place, &mut mind.memory_mut(true)[byte]);
                    }
                }
            }
            _ => (0..self.count).for_each(|lane| {
                visit(&mut rows[lane / 8], lane % 8, &mut self.memory(lane)[byte])
            }),
        }
    }
}

/// Transposes 8 × 8 bits, by swapping ever larger blocks across the diagonal.
#[inline(always)]
fn transpose_bits(mut bits: u64) -> u64 {
    for (shift, mask) in
        [(7, 0x00AA_00AA_00AA_00AA), (14, 0x0000_CCCC_0000_CCCC), (28, 0x0000_0000_F0F0_F0F0)]
    {
        let swap = (bits ^ (bits >> shift)) & mask;
        bits ^= swap ^ (swap << shift);
    }
    bits
}

/// Transposes 8 × 8 bytes in the same way.
#[inline(always)]
fn transpose_bytes(mut rows: [u64; 8]) -> [u64; 8] {
    for (apart, mask) in
        [(1, 0x00FF_00FF_00FF_00FF), (2, 0x0000_FFFF_0000_FFFF), (4, 0x0000_0000_FFFF_FFFF)]
    {
        for pair in 0..4 {
            let low = pair + (pair & !(apart - 1));
            let swap = ((rows[low] >> (8 * apart)) ^ rows[low + apart]) & mask;
            rows[low + apart] ^= swap;
            rows[low] ^= swap << (8 * apart);
        }
    }
    rows
}
