//! How far each body has moved since the Sense phase.

use foldhash::HashMap;
use instep_core::Id;
use instep_space::{Body, Crowd, MAX_SPEED};

use crate::geometry::{Point, fine};

pub(super) type Step = [i32; 2];
pub(super) type Columns<'a> = (&'a [Id], &'a [Body]);

/// A body that went farther than walking and pushes could take it was teleported, and has no step.
#[inline(always)]
fn step_between(before: &Body, after: &Body) -> Step {
    let Point { x, y } = Point::of(after.at()) - Point::of(before.at());
    if x.abs() + y.abs() <= 2 * fine(MAX_SPEED) { [x as i32, y as i32] } else { [0; 2] }
}

/// At least its length.
#[inline(always)]
fn length([x, y]: Step) -> i32 {
    x.abs() + y.abs()
}

/// What is known of some bodies' steps.
#[derive(Default)]
pub(super) struct Moves {
    longest: i32,
    /// The slots of those that are new, or whose rows have moved since the Sense phase.
    strays: Vec<usize>,
}

impl Moves {
    /// Writes the steps of a chunk whose first slot is `first`, but for its strays'.
    pub(super) fn of(
        (ids, bodies): Columns<'_>,
        first: usize,
        steps: &mut [Step],
        before: &Crowd,
    ) -> Moves {
        let (old_ids, old) = before.indexed_from(ids[0]);
        for (step, (old, new)) in steps.iter_mut().zip(old.iter().zip(bodies)) {
            *step = step_between(old, new);
        }
        let mut strays = Vec::new();
        let differences = ids.iter().zip(old_ids).map(|(id, old)| id.get() ^ old.get());
        if old_ids.len() < ids.len() || differences.fold(0, |all, one| all | one) != 0 {
            for row in (0..ids.len()).filter(|&row| old_ids.get(row) != Some(&ids[row])) {
                steps[row] = [0; 2];
                strays.push(first + row);
            }
        }
        Moves { longest: steps.iter().copied().map(length).fold(0, i32::max), strays }
    }

    /// Writes the strays' steps, given every body. It returns a bound on the longest of all steps.
    pub(super) fn finish(
        all: &[Moves],
        (ids, bodies): Columns<'_>,
        steps: &mut [Step],
        before: &Crowd,
    ) -> i64 {
        let mut longest = all.iter().map(|moves| moves.longest).fold(0, i32::max);
        let strays: HashMap<Id, usize> =
            all.iter().flat_map(|moves| &moves.strays).map(|&slot| (ids[slot], slot)).collect();
        if !strays.is_empty() {
            // Strays are few, so a flag for their last bits spares most bodies the look-up.
            let mut flags = vec![false; (16 * strays.len()).next_power_of_two()];
            let mask = flags.len() - 1;
            strays.keys().for_each(|id| flags[id.get() as usize & mask] = true);
            for (id, old) in before.indexed().filter(|(id, _)| flags[id.get() as usize & mask]) {
                if let Some(&slot) = strays.get(&id) {
                    steps[slot] = step_between(old, &bodies[slot]);
                    longest = longest.max(length(steps[slot]));
                }
            }
        }
        longest.into()
    }
}
