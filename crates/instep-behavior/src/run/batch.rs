//! Up to 64 agents that run one tree, and sets of them as bit masks.

use std::num::NonZeroU16;

use instep::{AnyOutbox, Id, Tick};

use super::Board;
use crate::tree::{Flag, Node, Tree, Word};
use crate::{Status, Variable};

pub(crate) const LANES: usize = 64;

/// Agents of a batch, a bit each.
pub(crate) type Set = u64;

/// The agents in a set, by lane.
#[inline(always)]
pub(crate) fn lanes(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lane
    })
}

/// What a node returned to each agent of a set. Those in none of the three were skipped.
#[derive(Clone, Copy, Default)]
pub(crate) struct Outcome {
    pub(crate) running: Set,
    pub(crate) success: Set,
    pub(crate) failure: Set,
}

impl Outcome {
    #[inline(always)]
    pub(crate) fn of(status: Status, set: Set) -> Outcome {
        // Without a branch: what a leaf returns is as good as random.
        let when = |wanted| set & Set::from(status == wanted).wrapping_neg();
        Outcome {
            running: when(Status::Running),
            success: when(Status::Success),
            failure: when(Status::Failure),
        }
    }

    /// A success for `yes`, and a failure for the rest of `set`.
    pub(crate) fn test(set: Set, yes: Set) -> Outcome {
        Outcome { running: 0, success: set & yes, failure: set & !yes }
    }

    pub(crate) fn completed(self) -> Set {
        self.success | self.failure
    }

    pub(crate) fn skipped(self, set: Set) -> Set {
        set & !(self.running | self.completed())
    }

    /// Those with the result `pass`, a success or a failure.
    pub(crate) fn passed(self, pass: Status) -> Set {
        if pass == Status::Success { self.success } else { self.failure }
    }

    pub(crate) fn only(self, set: Set) -> Outcome {
        Outcome {
            running: self.running & set,
            success: self.success & set,
            failure: self.failure & set,
        }
    }

    /// The result of the one agent that was ticked.
    pub(crate) fn status(self) -> Status {
        let results = [
            (self.running, Status::Running),
            (self.success, Status::Success),
            (self.failure, Status::Failure),
        ];
        results.into_iter().find(|(set, _)| *set != 0).map_or(Status::Skipped, |(_, status)| status)
    }
}

impl std::ops::BitOr for Outcome {
    type Output = Outcome;

    #[inline(always)]
    fn bitor(self, other: Outcome) -> Outcome {
        Outcome {
            running: self.running | other.running,
            success: self.success | other.success,
            failure: self.failure | other.failure,
        }
    }
}

impl std::ops::BitOrAssign for Outcome {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Outcome) {
        *self = *self | other;
    }
}

/// One agent's part in a batch.
pub(crate) struct Lane<'a> {
    pub(crate) id: Id,
    pub(crate) memory: &'a mut [u8],
    pub(crate) board: &'a mut [Variable],
}

#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub(crate) now: Tick,
    pub(crate) rate: NonZeroU16,
}

pub(crate) struct Batch<'b, 'a> {
    pub(crate) tree: &'b Tree,
    pub(crate) lanes: &'b mut [Lane<'a>],
    /// The agents that have each flag raised.
    pub(crate) masks: &'b mut [Set],
    pub(crate) outbox: &'b mut AnyOutbox,
    pub(crate) clock: Clock,
}

impl Batch<'_, '_> {
    pub(crate) fn all(&self) -> Set {
        Set::MAX >> (LANES - self.lanes.len())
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

    pub(crate) fn word(&self, word: Word, lane: usize) -> u32 {
        let bytes = self.lanes[lane].memory[self.tree.flag_bytes + word.0..].first_chunk();
        bytes.copied().map_or(0, u32::from_le_bytes)
    }

    pub(crate) fn set_word(&mut self, word: Word, lane: usize, value: u32) {
        self.lanes[lane].memory[self.tree.flag_bytes + word.0..][..size_of::<u32>()]
            .copy_from_slice(&value.to_le_bytes());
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
            lanes(set)
                .for_each(|lane| self.lanes[lane].memory[range.clone()].copy_from_slice(fresh));
        }
    }

    /// One agent as a node sees it, and that agent's data.
    #[inline(always)]
    pub(crate) fn open<'s>(&'s mut self, node: &'s Node, lane: usize) -> (Board<'s>, &'s mut [u8]) {
        let Lane { id, memory, board } = &mut self.lanes[lane];
        let board = Board {
            tree: self.tree,
            node,
            id: *id,
            bit: 1 << lane,
            variables: board,
            masks: self.masks,
            outbox: self.outbox,
            clock: self.clock,
        };
        (board, memory)
    }

    /// Those of `set` for whom `test` holds.
    pub(crate) fn select(
        &mut self,
        node: &Node,
        set: Set,
        mut test: impl FnMut(&mut Board<'_>) -> bool,
    ) -> Set {
        lanes(set)
            .fold(0, |chosen, lane| chosen | Set::from(test(&mut self.open(node, lane).0)) << lane)
    }

    /// Asks for each agent's result.
    pub(crate) fn each(
        &mut self,
        node: &Node,
        set: Set,
        mut tick: impl FnMut(&mut Board<'_>) -> Status,
    ) -> Outcome {
        lanes(set).fold(Outcome::default(), |all, lane| {
            all | Outcome::of(tick(&mut self.open(node, lane).0), 1 << lane)
        })
    }

    /// Turns the agents' flags into masks.
    pub(crate) fn load_flags(&mut self) {
        for (byte, masks) in
            self.masks[1..].as_chunks_mut::<8>().0.iter_mut().enumerate().take(self.tree.flag_bytes)
        {
            let mut plane = [[0; 8]; 8];
            plane
                .as_flattened_mut()
                .iter_mut()
                .zip(self.lanes.iter())
                .for_each(|(cell, lane)| *cell = lane.memory[byte]);
            *masks = transpose_bytes(plane.map(|eight| transpose_bits(u64::from_le_bytes(eight))));
        }
    }

    /// Turns the masks back into each agent's flags.
    pub(crate) fn store_flags(&mut self) {
        for (byte, masks) in
            self.masks[1..].as_chunks::<8>().0.iter().enumerate().take(self.tree.flag_bytes)
        {
            let plane = transpose_bytes(*masks).map(|eight| transpose_bits(eight).to_le_bytes());
            plane
                .as_flattened()
                .iter()
                .zip(self.lanes.iter_mut())
                .for_each(|(cell, lane)| lane.memory[byte] = *cell);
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
        for low in (0..8).filter(|row| row & apart == 0) {
            let swap = ((rows[low] >> (8 * apart)) ^ rows[low + apart]) & mask;
            rows[low + apart] ^= swap;
            rows[low] ^= swap << (8 * apart);
        }
    }
    rows
}
