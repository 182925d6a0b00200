//! The places that a MoveTo gives its agents around the goal, far side first.
//!
//! In open ground they are points of a disc, by a formula. Elsewhere they are laid out once, on the
//! cells that are nearest to the goal by walking.

use std::collections::BTreeMap;

use instep_core::{Fx, Id, Vec2, fx};
use instep_space::{Body, Cell, Ground};

use crate::MoveTo;
use crate::move_to::site_for;

const GOLDEN_RATIO: Fx = fx!(0.6180339887);
/// Steps by which points spread evenly over a square: the plastic number's inverse, and its square.
const SCATTER: [Fx; 2] = [fx!(0.7548776662), fx!(0.5698402910)];
/// The side of the square, within a cell, that its places lie in.
const SPREAD: Fx = fx!(0.8);
/// A large body tries this many places, for one that it fits and can get to.
const MAX_TRIES: usize = 32;

/// For each task and the cell that its agents make for, the places that are left, the next one last.
#[instep_core::singleton("move_to.places")]
#[derive(Default)]
pub(crate) struct Places(BTreeMap<(Id, Cell), Vec<Cell>>);

impl Places {
    /// Forgets the places of tasks that are over.
    pub(crate) fn retain(&mut self, mut is_running: impl FnMut(Id) -> bool) {
        self.0.retain(|&(task, _), _| is_running(task));
    }

    /// The next place around `goal`. `members` gives those who make for it, if that must be known.
    pub(crate) fn next(
        &mut self,
        (task, goal): (Id, Vec2),
        body: &Body,
        members: impl FnOnce() -> Vec<Body>,
        ground: &Ground,
    ) -> Vec2 {
        let middle = Cell::of(goal);
        let left = self
            .0
            .entry((task, middle))
            .or_insert_with(|| lay_out(&members(), middle, Cell::of(body.at()), ground));
        // With classes of mover, the places may have been laid out for another.
        let fits_any = body.radius() <= Fx::HALF && !ground.has_classes();
        let is_fit = |&index: &usize| fits_any || ground.can_reach(body, left[index]);
        let Some(index) = (0..left.len()).rev().take(MAX_TRIES).find(is_fit) else { return goal };
        // The last is kept for those who resume an interrupted march.
        let cell = if left.len() > 1 { left.remove(index) } else { left[index] };
        if ground.clearance(cell) <= body.radius().ceil() as u8 + u8::from(body.radius() > Fx::HALF)
        {
            return cell.centre();
        }
        let [x, y] = SCATTER.map(|step| (step * left.len() as i32 % Fx::ONE - Fx::HALF) * SPREAD);
        cell.centre() + Vec2::new(x, y)
    }
}

/// A cell for each member, nearest to `entry` first. A lone agent needs none.
fn lay_out(members: &[Body], goal: Cell, entry: Cell, ground: &Ground) -> Vec<Cell> {
    let Some(mut site) = site_for(members, goal, ground).filter(|_| members.len() > 1) else {
        return Vec::new();
    };
    ground.sort_from(&mut site, entry);
    let whole: Fx = site.cells.iter().map(|&(_, room)| room).sum();
    let (mut places, mut passed) = (Vec::with_capacity(members.len()), Fx::ZERO);
    for (cell, room) in site.cells {
        passed += room;
        places.resize((passed / whole * members.len() as i32 + Fx::HALF).floor() as usize, cell);
    }
    places
}

/// The next of the places in the disc of a group of `count`, measured from the goal.
pub(crate) fn next_in_disc(order: &mut MoveTo, count: usize, body: &Body) -> Vec2 {
    if order.heading == Vec2::ZERO {
        order.heading = (order.goal - body.at()).with_length(Fx::ONE);
    }
    // One who resumes an interrupted march takes a second place.
    let (count, number) =
        (count.max(1) as i64, i64::from(order.places_given) % count.max(1) as i64);
    order.places_given = order.places_given.wrapping_add(1);
    // The chord that cuts this share of a disc's area off, nearly; and a point along it.
    let share = Fx::ratio(count - 1 - 2 * number, count);
    let ahead = share * (fx!(0.785) + fx!(0.215) * share * share * share * share);
    let aside = ((GOLDEN_RATIO * number as i32 + Fx::HALF) % Fx::ONE * 2 - Fx::ONE)
        * (Fx::ONE - ahead * ahead).max(Fx::ZERO).sqrt();
    (order.heading * ahead + Vec2::new(-order.heading.y, order.heading.x) * aside) * order.radius
}
