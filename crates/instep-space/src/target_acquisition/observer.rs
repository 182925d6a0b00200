//! One lookout's view of the spatial index.

use std::ops::Range;

use crate::crowd::{Bins, METRE, Members, STRIP_ROWS, Slot, Strip};
use crate::{Body, Crowd, MAX_SIGHT};

/// Distances are compared in 1/16 m, so that their squares fit 16 bits. This many bits are finer.
pub(super) const COARSE_SHIFT: u32 = 3;
/// An enemy is seldom more than this many 1/16 m farther off than at the last look.
const DRIFT: u8 = 10;

/// Where a lookout is, in fine units, and how far it looks, in 1/16 m.
#[derive(Clone, Copy, Default)]
pub(crate) struct Observer {
    pub(super) x: u32,
    pub(super) y: u32,
    pub(super) range: u8,
    /// A short range is searched far faster, so this is tried first. It changes no result.
    pub(super) guess: u8,
    pub(super) team: u8,
}

impl Observer {
    /// A body that sees `metres` far, and last saw an enemy at `last` sixteenths of a metre.
    #[inline(always)]
    pub(crate) fn new(crowd: &Crowd, body: &Body, metres: u8, last: Option<u8>) -> Observer {
        let ((x, y), range) = (crowd.limits.place(body.at), metres.min(MAX_SIGHT) * 16);
        let guess = last.unwrap_or(range).saturating_add(DRIFT).min(range);
        Observer { x, y, range, guess, team: body.team }
    }

    /// A cheap test that is false for most observers with no enemy in sight.
    #[inline(always)]
    pub(crate) fn may_see_enemy(self, crowd: &Crowd) -> bool {
        const { assert!(MAX_SIGHT as u32 <= STRIP_ROWS) };
        let (Observer { x, y, team, .. }, range) = (self, self.extent());
        let Some(last) = crowd.strips.len().checked_sub(1) else { return false };
        let strip = |y: u32| &crowd.strips[((y / METRE / STRIP_ROWS) as usize).min(last)];
        let strips = [strip(y.saturating_sub(range)), strip(y), strip(y + range)];
        Strip::may_have_other_team(strips, (x.saturating_sub(range), x + range), team)
    }

    /// How many bodies may be in sight.
    pub(super) fn candidates(self, crowd: &Crowd) -> u64 {
        self.strips(crowd).iter().map(|strip| self.among(strip.sources()).len() as u64).sum()
    }

    /// Those of a strip's sources that are in the columns in sight.
    #[inline(always)]
    pub(super) fn among(self, sources: &Bins) -> Range<usize> {
        sources.between(self.x.saturating_sub(self.extent()), self.x + self.extent())
    }

    /// The strips that own everything in sight.
    #[inline(always)]
    pub(super) fn strips(self, crowd: &Crowd) -> &[Strip] {
        crowd.strips_between(self.y.saturating_sub(self.extent()), self.y + self.extent())
    }

    #[inline(always)]
    pub(super) fn contact(self, square: u32, [x, y]: [u16; 2], slot: Slot) -> Contact {
        let offset = [x.wrapping_sub(self.x as u16) as i16, y.wrapping_sub(self.y as u16) as i16];
        Contact { square, offset, slot }
    }

    /// The least square that is out of sight.
    #[inline(always)]
    pub(super) fn limit(self) -> u32 {
        u32::from(self.range).pow(2)
    }

    /// How far along an axis it sees, in fine units.
    #[inline(always)]
    pub(super) fn extent(self) -> u32 {
        u32::from(self.range) << COARSE_SHIFT
    }

    /// The same, with no more range than it takes to see at this square.
    #[inline(always)]
    pub(super) fn as_far_as(self, square: u32) -> Observer {
        Observer { range: (square as u16).isqrt() as u8 + 1, ..self }
    }
}

/// An enemy in range, as the index has it.
#[derive(Clone, Copy)]
pub(crate) struct Contact {
    /// The distance in 1/16 m, squared.
    pub(crate) square: u32,
    /// From the observer, in fine units.
    pub(super) offset: [i16; 2],
    pub(crate) slot: Slot,
}

#[derive(Clone, Copy)]
pub(super) struct Sighting<'a> {
    /// The distance in 1/16 m, squared.
    pub(super) square: u32,
    /// It is read later, when it has had time to arrive.
    pub(super) slot: &'a Slot,
}

impl Sighting<'_> {
    #[inline(always)]
    pub(super) fn or_nearer(self, other: Self, members: &Members) -> Self {
        let is_other = if self.square == other.square {
            members.id(*other.slot) < members.id(*self.slot)
        } else {
            other.square < self.square
        };
        if is_other { other } else { self }
    }
}
