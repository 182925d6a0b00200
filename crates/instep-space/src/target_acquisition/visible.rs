//! The nearest enemy that no wall hides. It is looked for only when the nearest of all will not do.

use super::observer::{Contact, Observer};
use super::search::{Enemy, each_enemy};
use crate::clearance::{Clearance, Size};
use crate::crowd::{METRE, Members};
use crate::point::{ONE, Point, SHIFT};
use crate::{Body, Cell, Crowd, Ground, MAX_SIGHT, Neighbour};

/// The most stretches of wall that one look remembers.
pub(super) const MAX_SCREENS: usize = 8;
const USUAL_ENEMIES: usize = 64;
/// One of the index's fine units.
const FINE: i64 = ONE as i64 / METRE as i64;
/// A screen stops this short of its wall's ends, so that it holds for places that the index has rounded.
const MARGIN: i64 = 2 * FINE;

/// A line along the middle of a straight stretch of wall, measured from the observer. Whoever is behind
/// it is hidden, so a garrison costs one trace and not one for each of its members. The default hides nobody.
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
            ends: [start - (before << SHIFT) + MARGIN, start + ((after + 1) << SHIFT) - MARGIN],
        }
    }

    #[inline(always)]
    pub(super) fn hides(&self, eye: Point, at: Point) -> bool {
        let apart = |to: i32, from: i32| i64::from(to) - i64::from(from);
        self.hides_offset([apart(at.x.0, eye.x.0), apart(at.y.0, eye.y.0)])
    }

    #[inline(always)]
    fn hides_contact(&self, enemy: &Contact) -> bool {
        self.hides_offset(enemy.offset.map(|side| i64::from(side) * FINE))
    }

    #[inline(always)]
    fn hides_offset(&self, [x, y]: [i64; 2]) -> bool {
        let (across, along) = if self.across == 0 { (x, y) } else { (y, x) };
        let (depth, far) = (self.depth.abs(), across * self.depth.signum());
        let crossing = along * depth;
        (far > depth) & (self.ends[0] * far < crossing) & (crossing < self.ends[1] * far)
    }
}

/// The place of the nearest. Ties are rare, so ids are read only for those.
#[inline]
fn nearest(enemies: &[Contact], members: &Members) -> Option<usize> {
    let least = enemies.iter().map(|enemy| enemy.square).min()?;
    let tied = enemies.iter().enumerate().filter(|(_, enemy)| enemy.square == least);
    tied.min_by_key(|(_, enemy)| members.id(enemy.slot)).map(|(place, _)| place)
}

/// Of several as near, it is the lowest `Id`. `wall` is one that is known to hide somebody.
#[inline(never)]
pub(super) fn nearest_visible(
    (body, range): (&Body, u8),
    (crowd, ground): (&Crowd, &Ground),
    wall: Option<Cell>,
    filter: &dyn Fn(&Neighbour) -> bool,
) -> Option<Enemy> {
    let (observer, sight) = (Observer::new(crowd, body, range, None), ground.sight());
    if !sight.admits(body.at.cell(), Size::Small) {
        return None;
    }
    let screen_at =
        |wall: Cell| sight.contains(wall).then(|| Screen::through(wall, body.at, sight));
    let (first, members) = (wall.and_then(screen_at).unwrap_or_default(), &crowd.members);
    let mut enemies = Vec::with_capacity(USUAL_ENEMIES);
    each_enemy(crowd, observer, |enemy| {
        if !first.hides_contact(&enemy) {
            enemies.push(enemy);
        }
    });
    // Nearest first, so that the work charged does not hang on the order of storage.
    for traces in 0.. {
        if traces == MAX_SCREENS {
            enemies.sort_unstable_by_key(|it| std::cmp::Reverse((it.square, members.id(it.slot))));
        }
        let last = enemies.len().checked_sub(1)?;
        let place = if traces < MAX_SCREENS { nearest(&enemies, members)? } else { last };
        let Contact { square, slot, .. } = enemies.swap_remove(place);
        let enemy = Neighbour { id: members.id(slot), body: *members.body(slot) };
        match sight.obstacle(body.at(), enemy.body.at(), &crowd.meter) {
            None if filter(&enemy) => {
                let distance_16ths = (square as u16).isqrt() as u8;
                return Some(Enemy { id: enemy.id, at: enemy.body.at, distance_16ths });
            }
            Some(wall) if traces < MAX_SCREENS => {
                let screen = screen_at(wall).unwrap_or_default();
                // Each is written always and kept sometimes, since who is hidden is as good as random.
                let (all, mut kept) = (enemies.as_mut_slice(), 0);
                for place in 0..all.len() {
                    all[kept] = all[place];
                    kept += usize::from(!screen.hides_contact(&all[place]));
                }
                enemies.truncate(kept);
            }
            _ => {}
        }
    }
    None
}
