//! Stations: the places along a route where a formation fits.
//!
//! A formation walks from one station to the next, each member straight to its slot there. No station
//! lies in a gap, so the members go through it as any crowd does, and form again beyond it.

use instep_core::{Fx, Meter, Vec2, fx};
use instep_space::{Body, Cell, Ground};

use super::formation::{Layout, turned};
use super::plan::Plan;
use crate::march::own_goal;

/// Stations are this far apart, or the walk of so many ticks if that is more.
const STRIDE: Fx = fx!(8);
const STRIDE_TICKS: i32 = 32;
/// Where there is no room, places are tried this far apart, and so many in one search.
const PROBE: Fx = fx!(2);
const MAX_PROBES: u32 = 24;
/// The ground that is left free behind a formation, for those who are still coming out of a gap.
const ELBOW_ROOM: Fx = fx!(4);
/// With no room for this far beyond its own depth, a formation moves off the route, or narrows.
const LONG_WAY: Fx = fx!(24);
/// It faces along the route, as that goes over this distance to either side.
const BASELINE: Fx = fx!(3);
/// A formation stands round an obstacle that has open ground this many cells from it on all sides.
const SMALL_OBSTACLE: i32 = 3;
/// A short cut leaves out at most this many of a route's corners. The ground is tried at so many
/// points of each stretch, lest it lead through mud or off a road.
const MAX_SKIPPED: usize = 16;
const SAMPLES: i32 = 16;
const SLOT_WORK: u64 = 4;

#[instep_core::state]
#[derive(Clone, Copy, Debug)]
pub(super) struct Station {
    pub(super) centre: Vec2,
    /// Of length 1.
    pub(super) heading: Vec2,
    pub(super) layout: Layout,
    /// Whether it is at the end of its leg.
    pub(super) ends_leg: bool,
}

impl Station {
    /// Where a body stands that has a slot.
    pub(super) fn place(&self, slot: Vec2, body: &Body, ground: &Ground) -> Vec2 {
        let place = self.centre + turned(slot, self.heading);
        if ground.clearance(Cell::of(place)) > 3 {
            return place;
        }
        let cell = ground.nearest_open(place, SMALL_OBSTACLE as u8);
        cell.map_or(place, |cell| ground.standing_place(body, cell, place))
    }
}

/// How far along the route stations have been looked for.
#[instep_core::state]
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor {
    at: Vec2,
    pub(super) leg: u32,
    /// The metres since the last station.
    passed: Fx,
    /// Whether the last station had to be moved or narrowed.
    is_cramped: bool,
}

impl Cursor {
    /// The first station is `lead` farther off than usual.
    pub(super) fn new(at: Vec2, leg: u32, lead: Fx) -> Cursor {
        Cursor { at, leg, passed: -lead, is_cramped: false }
    }
}

pub(super) enum Found {
    Station(Station),
    /// There is none in the stretch that was searched.
    NotYet,
    NoRoute,
    /// There is none at the last point.
    Never,
}

/// The corners of a route, each with its distance from the first.
struct Route(Vec<(Fx, Vec2)>);

impl Route {
    fn new(body: &Body, goal: Vec2, ground: &Ground) -> Option<Route> {
        let goal = own_goal(body, goal, ground);
        let cells = ground.route_for(body, Cell::of(goal))?;
        let exact = |&cell: &Cell| if cell == Cell::of(goal) { goal } else { cell.centre() };
        let mut corners = vec![(Fx::ZERO, body.at())];
        for corner in cells.iter().skip(first_corner(&cells, body, ground)).map(exact) {
            let &(so_far, last) = corners.last()?;
            corners.push((so_far + last.distance(corner), corner));
        }
        Some(Route(corners))
    }

    fn length(&self) -> Fx {
        self.0.last().map_or(Fx::ZERO, |&(length, _)| length)
    }

    fn at(&self, distance: Fx) -> Vec2 {
        let next = self.0.partition_point(|&(so_far, _)| so_far <= distance);
        let (so_far, corner) = self.0[next.saturating_sub(1)];
        let onward = self.0.get(next).map_or(Vec2::ZERO, |&(_, next)| next - corner);
        corner + onward.with_length(distance - so_far)
    }

    /// `None` if it goes nowhere.
    fn heading(&self, distance: Fx) -> Option<Vec2> {
        let way = self.at(distance + BASELINE) - self.at(distance - BASELINE);
        (!way.is_within(Vec2::ZERO, Fx::HALF)).then(|| way.with_length(Fx::ONE))
    }
}

/// The index of the first of a route's cells that cannot be left out. A long route bends a little
/// even over open ground, and a formation would sway with it.
fn first_corner(cells: &[Cell], body: &Body, ground: &Ground) -> usize {
    let time = |from: Cell, to: Cell| {
        let (from, way) = (from.centre(), to.centre() - from.centre());
        let speeds = (0..SAMPLES)
            .map(|n| ground.speed_at(Cell::of(from + way * (2 * n + 1) / (2 * SAMPLES))));
        speeds
            .map(|speed| way.length() / if speed > Fx::ZERO { speed } else { Fx::ONE })
            .sum::<Fx>()
    };
    let is_short_cut = |&last: &usize| {
        let by_route = || cells[..=last].windows(2).map(|leg| time(leg[0], leg[1])).sum::<Fx>();
        ground.can_walk_straight(body, cells[last])
            && time(cells[0], cells[last]) <= by_route() * fx!(1.01)
    };
    (2..cells.len().min(MAX_SKIPPED)).rev().find(is_short_cut).unwrap_or(1)
}

/// A search for one group's next station.
pub(super) struct Search<'a> {
    pub(super) plan: &'a Plan,
    pub(super) layout: Layout,
    /// Its largest member.
    pub(super) body: Body,
    pub(super) pace: Fx,
    /// The way that it faces now.
    pub(super) heading: Vec2,
    pub(super) ground: &'a Ground,
    pub(super) meter: &'a Meter,
}

impl Search<'_> {
    /// Moves the cursor on, to the station if it finds one.
    pub(super) fn next(&self, cursor: &mut Cursor) -> Found {
        let mut body = self.body;
        body.set_at(cursor.at);
        let Some(route) = Route::new(&body, self.plan.point(cursor.leg), self.ground) else {
            return Found::NoRoute;
        };
        let stride = STRIDE.max(self.pace * STRIDE_TICKS);
        let (slots, length) = (self.layout.slots(), route.length());
        let long_way = stride + LONG_WAY + self.layout.extent().x * 2;
        let station_at = |distance: Fx| Station {
            centre: route.at(distance),
            heading: route.heading(distance).unwrap_or(self.heading),
            layout: self.layout,
            ends_leg: distance >= length,
        };
        let is_on_the_way = |distance: Fx| distance + stride / 2 < length;
        let mut distance = (stride - cursor.passed).max(PROBE);
        for probe in 0..MAX_PROBES {
            if !is_on_the_way(distance) {
                return self.end_leg(station_at(length), &slots, cursor);
            }
            let mut found = Some(station_at(distance)).filter(|plain| self.fits(plain, &slots));
            let farther = distance + ELBOW_ROOM;
            if found.is_some() && probe > 0 && self.fits(&station_at(farther), &slots) {
                (found, distance) = (is_on_the_way(farther).then(|| station_at(farther)), farther);
            }
            let is_plain = found.is_some();
            if !is_plain && (cursor.is_cramped || cursor.passed + distance > long_way) {
                found = self.make_fit(station_at(distance));
            }
            if let Some(station) = found {
                (cursor.at, cursor.passed) = (route.at(distance), Fx::ZERO);
                cursor.is_cramped = !is_plain;
                return Found::Station(station);
            }
            distance += PROBE;
        }
        distance -= PROBE;
        (cursor.at, cursor.passed) = (route.at(distance), cursor.passed + distance);
        Found::NotYet
    }

    fn end_leg(&self, mut station: Station, slots: &[Vec2], cursor: &mut Cursor) -> Found {
        let is_last = self.plan.is_last(cursor.leg);
        if let Some(facing) = self.plan.formation.and_then(|kept| kept.facing).filter(|_| is_last) {
            station.heading = facing.direction();
        }
        (cursor.at, cursor.passed) = (station.centre, Fx::ZERO);
        match self.fits(&station, slots).then_some(station).or_else(|| self.make_fit(station)) {
            Some(station) => Found::Station(station),
            None if is_last => Found::Never,
            None => {
                cursor.leg = cursor.leg.saturating_add(1);
                Found::NotYet
            }
        }
    }

    /// A station that still covers the same point: moved aside, and narrower if it must be.
    fn make_fit(&self, station: Station) -> Option<Station> {
        const HALVES: [i32; 5] = [0, -1, 1, -2, 2];
        let halved = |layout: &Layout| {
            (layout.files > 2).then(|| Layout { files: layout.files.div_ceil(2), ..*layout })
        };
        std::iter::successors(Some(station.layout), halved).take(4).find_map(|layout| {
            let (slots, room) = (layout.slots(), layout.extent() + Vec2::from_ints(1, 1));
            let aheads = &HALVES[..if station.ends_leg { HALVES.len() } else { 1 }];
            let shifts = aheads.iter().flat_map(|&ahead| {
                HALVES.map(|aside| Vec2::new(room.x * ahead / 2, room.y * aside / 2))
            });
            let mut shifts = Vec::from_iter(shifts);
            shifts.sort_by_key(|shift| shift.length_key());
            let centres =
                shifts.into_iter().map(|shift| station.centre + turned(shift, station.heading));
            centres.map(|centre| Station { centre, layout, ..station }).find(|moved| {
                self.fits(moved, &slots) && self.ground.has_clear_way(station.centre, moved.centre)
            })
        })
    }

    /// Whether there is room in every slot, and no wall runs between two of them.
    pub(super) fn fits(&self, station: &Station, slots: &[Vec2]) -> bool {
        let (ground, spacing) = (self.ground, station.layout.spacing);
        let roomy = (spacing + self.body.radius()).ceil().saturating_add(1);
        let front = slots.first().map_or(Fx::ZERO, |slot| slot.x);
        let has_room = |index: usize| {
            self.meter.charge(SLOT_WORK);
            let at = |slot: Vec2| station.centre + turned(slot, station.heading);
            let (slot, cell) = (slots[index], Cell::of(at(slots[index])));
            let beside =
                index.checked_sub(1).map(|left| slots[left]).filter(|left| left.x == slot.x);
            let ahead = (slot.x < front).then(|| Vec2::new(slot.x + spacing, slot.y));
            i32::from(ground.clearance(cell)) > roomy
                || ground.has_room_for(&self.body, cell)
                    && beside
                        .iter()
                        .chain(&ahead)
                        .all(|&next| ground.has_clear_way(at(slot), at(next)))
                || is_ringed(cell, ground)
        };
        // A few from all over come first, since most places that are tried have no room.
        (0..slots.len()).rev().step_by(slots.len() / 13 + 1).all(has_room)
            && (0..slots.len()).all(has_room)
    }
}

/// Whether the cells that lie in a square around one are all open.
fn is_ringed(cell: Cell, ground: &Ground) -> bool {
    let side = SMALL_OBSTACLE;
    (-side..side).all(|step| {
        let sides = [(step, -side), (side, step), (-step, side), (-side, -step)];
        sides.into_iter().all(|(dx, dy)| ground.is_open(cell.offset(dx, dy)))
    })
}
