//! The nearest enemy that no wall hides. It is looked for only when the nearest of all will not do.

use instep_core::Id;

use super::observer::Observer;
use super::search::{Enemy, each_enemy};
use crate::clearance::{Clearance, Size};
use crate::point::{ONE, Point, SHIFT};
use crate::{Body, Cell, Crowd, Ground, MAX_SIGHT, Neighbour};

/// The most stretches of wall that one look remembers.
pub(super) const MAX_SCREENS: usize = 8;
const USUAL_ENEMIES: usize = 40;

/// A line along the middle of a straight stretch of wall, measured from the observer. Whoever is behind
/// it is hidden, so a garrison costs one trace and not one for each of its members.
#[derive(Clone, Copy, Default)]
pub(super) struct Screen {
    /// The axis that crosses it.
    across: usize,
    depth: i64,
    ends: [i64; 2],
}

impl Screen {
    /// The longer of the column and the row of wall that a blocked cell is in.
    pub(super) fn through(cell: Cell, eye: Point, sight: &Clearance) -> Screen {
        let run = |dx: i32, dy: i32| {
            let is_wall =
                |&step: &i32| !sight.admits(cell.offset(dx * step, dy * step), Size::Small);
            (1..=MAX_SIGHT.into()).take_while(is_wall).count() as i64
        };
        let runs = [[run(0, -1), run(0, 1)], [run(-1, 0), run(1, 0)]];
        let across = usize::from(runs[1][0] + runs[1][1] > runs[0][0] + runs[0][1]);
        let corner = [(cell.x, eye.x), (cell.y, eye.y)]
            .map(|(side, eye)| (i64::from(side) << SHIFT) - i64::from(eye.0));
        let ([before, after], start) = (runs[across], corner[1 - across]);
        Screen {
            across,
            depth: corner[across] + i64::from(ONE / 2),
            ends: [start - (before << SHIFT), start + ((after + 1) << SHIFT)],
        }
    }

    #[inline(always)]
    pub(super) fn hides(&self, eye: Point, at: Point) -> bool {
        let apart = |to: i32, from: i32| i64::from(to) - i64::from(from);
        let offset = [apart(at.x.0, eye.x.0), apart(at.y.0, eye.y.0)];
        let (depth, far) = (self.depth.abs(), offset[self.across] * self.depth.signum());
        let crossing = offset[1 - self.across] * depth;
        far > depth && self.ends[0] * far < crossing && crossing < self.ends[1] * far
    }
}

/// Of several as near, it is the lowest `Id`.
#[inline(never)]
pub(super) fn nearest_visible(
    body: &Body,
    range: u8,
    crowd: &Crowd,
    ground: &Ground,
    filter: &dyn Fn(&Neighbour) -> bool,
) -> Option<Enemy> {
    let (observer, sight) = (Observer::new(crowd, body, range, None), ground.sight());
    if !sight.admits(body.at.cell(), Size::Small) {
        return None;
    }
    let mut enemies: Vec<(u32, Id, &Body)> = Vec::with_capacity(USUAL_ENEMIES);
    each_enemy(crowd, observer, |square, slot| {
        enemies.push((square, crowd.members.id(slot), crowd.members.body(slot)))
    });
    // Nearest first, so that the work charged does not hang on the order of storage.
    for traces in 0.. {
        if traces == MAX_SCREENS {
            enemies.sort_unstable_by_key(|&(square, id, _)| std::cmp::Reverse((square, id)));
        }
        let mut places = 0..enemies.len();
        let place = if traces < MAX_SCREENS {
            places.min_by_key(|&place| (enemies[place].0, enemies[place].1))?
        } else {
            places.next_back()?
        };
        let (square, id, enemy) = enemies.swap_remove(place);
        match sight.obstacle(body.at(), enemy.at(), &crowd.meter) {
            None if filter(&Neighbour { id, body: *enemy }) => {
                let distance_16ths = (square as u16).isqrt() as u8;
                return Some(Enemy { id, at: enemy.at, distance_16ths });
            }
            Some(wall) if traces < MAX_SCREENS && sight.contains(wall) => {
                let screen = Screen::through(wall, body.at, sight);
                enemies.retain(|(.., enemy)| !screen.hides(body.at, enemy.at));
            }
            _ => {}
        }
    }
    None
}
