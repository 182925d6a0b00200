//! The search for a lookout's nearest rival.

use fearless_simd::dispatch;
use instep_core::Id;

use super::strip::{Run, STRIP_ROWS, Strip};
use super::{Crowd, METRE, Members, Slot, kernel, scalar};
use crate::point::Point;
use crate::{Body, MAX_SIGHT};

/// Distances are compared in 1/16 m, so that their squares fit 16 bits. This many bits are finer.
pub(super) const COARSE_SHIFT: u32 = 3;
/// A rival is seldom more than this many 1/16 m farther off than at the last look.
const DRIFT: u8 = 10;

/// Where a lookout is, in fine units, and how far it looks, in 1/16 m.
#[derive(Clone, Copy, Default)]
pub(crate) struct Eye {
    pub(super) x: u32,
    pub(super) y: u32,
    range: u8,
    /// A short range is searched far faster, so this is tried first. It changes no result.
    guess: u8,
    pub(super) team: u8,
}

impl Eye {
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
    pub(super) fn as_far_as(self, square: u32) -> Eye {
        Eye { range: (square as u16).isqrt() as u8 + 1, ..self }
    }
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

/// The nearest rival, as it was in the Sense phase.
pub(crate) struct Rival {
    pub(crate) id: Id,
    pub(crate) at: Point,
    pub(crate) distance_16ths: u8,
}

impl Crowd {
    /// The eye of a body that sees some metres, and last saw a rival at some 1/16 m.
    #[inline(always)]
    pub(crate) fn eye(&self, body: &Body, metres: u8, last: Option<u8>) -> Eye {
        let ((x, y), range) = (self.limits.place(body.at), metres.min(MAX_SIGHT) * 16);
        let guess = last.unwrap_or(range).saturating_add(DRIFT).min(range);
        Eye { x, y, range, guess, team: body.team }
    }

    /// It is false for most who have none in sight, and costs little.
    #[inline(always)]
    pub(crate) fn may_have_rival(&self, eye: Eye) -> bool {
        const { assert!(MAX_SIGHT as u32 <= STRIP_ROWS) };
        let (Eye { x, y, team, .. }, range) = (eye, eye.extent());
        let Some(last) = self.strips.len().checked_sub(1) else { return false };
        let teams = |y: u32| {
            self.strips[((y / METRE / STRIP_ROWS) as usize).min(last)].teams_near(x, range)
        };
        teams(y.saturating_sub(range)).and(teams(y)).and(teams(y + range)).may_have_other_than(team)
    }

    /// For each eye, the nearest source of another team in sight; of several, the lowest `Id`.
    pub(crate) fn find_rivals(&self, eyes: &[Eye]) -> Vec<Option<Rival>> {
        // Each step is taken for all before the next, so that the waits for memory overlap.
        self.near_each(eyes, Run::prefetch_starts);
        self.near_each(eyes, Run::prefetch_between);
        let mut seen = vec![None; eyes.len()];
        match self.instructions {
            Some(level) => dispatch!(level, simd => {
                for (&eye, seen) in eyes.iter().zip(&mut seen) {
                    *seen = kernel::nearest(simd, self, Eye { range: eye.guess, ..eye });
                }
                for (&eye, seen) in eyes.iter().zip(&mut seen) {
                    if seen.is_none() & (eye.guess < eye.range) {
                        *seen = kernel::nearest(simd, self, eye);
                    }
                }
            }),
            None => seen = eyes.iter().map(|&eye| scalar::nearest(self, eye)).collect(),
        }

        let fetch = |Sighting { square, slot: &slot }| Rival {
            id: self.members.id(slot),
            at: self.members.body(slot).at,
            distance_16ths: (square as u16).isqrt() as u8,
        };
        seen.into_iter().map(|seen| seen.map(fetch)).collect()
    }

    /// Gives the two strips, and the xs, that each eye will most likely search.
    #[inline(always)]
    fn near_each(&self, eyes: &[Eye], visit: impl Fn(&Run, u32, u32)) {
        for &eye in eyes {
            let eye = Eye { range: eye.guess, ..eye };
            if let strips @ [first, ..] = self.strips_in_sight(eye) {
                for strip in [first, &strips[strips.len() - 1]] {
                    visit(
                        strip.sources(),
                        eye.x.saturating_sub(eye.extent()),
                        eye.x + eye.extent(),
                    );
                }
            }
        }
    }

    /// The strips that own all that an eye sees.
    #[inline(always)]
    pub(super) fn strips_in_sight(&self, eye: Eye) -> &[Strip] {
        self.strips_between(eye.y.saturating_sub(eye.extent()), eye.y + eye.extent())
    }
}
