//! Whether a blow can land, and the nearest place from which it could.

use instep_core::{Fx, Meter, Vec2, fx};
use instep_space::{Body, Cell, Ground};

use crate::Weapon;
use crate::flood::Flood;
use crate::target::AimPoint;

/// A place to strike from is this much within reach, for the sake of rounding.
const MARGIN: Fx = fx!(0.015625);
/// A target that is at most this far out of reach is looked for from the attacker's side, over so many
/// cells, which lie within so many columns and rows.
const NEAR: Fx = fx!(12);
const MAX_NEAR_CELLS: usize = 1024;
const NEAR_SPAN: i32 = 32;
/// Otherwise places are tried up to this far from the target, in so many separate patches of ground.
const MAX_SPAN: i32 = 128;
const MAX_PATCHES: usize = 64;
/// The work of trying one cell.
const CELL_WORK: u64 = 4;

/// The disc that a pursuer may walk in.
#[derive(Clone, Copy)]
pub(crate) struct Leash {
    pub(crate) tied_at: Cell,
    pub(crate) metres: u16,
}

impl Leash {
    #[inline(always)]
    pub(crate) fn allows(self, place: Vec2) -> bool {
        self.has_slack(place, Fx::ZERO)
    }

    /// Whether it allows a place and a further walk from there.
    #[inline(always)]
    pub(crate) fn has_slack(self, place: Vec2, walk: Fx) -> bool {
        place.is_within(self.tied_at.centre(), Fx::from_int(self.metres.into()) - walk)
    }
}

/// An agent, as far as its reach goes.
#[derive(Clone, Copy)]
pub(crate) struct Attacker<'a> {
    pub(crate) body: &'a Body,
    pub(crate) range: Fx,
    is_lobbed: bool,
    pub(crate) ground: &'a Ground,
    pub(crate) meter: &'a Meter,
}

impl<'a> Attacker<'a> {
    /// One without a weapon follows at 1 m.
    #[inline(always)]
    pub(crate) fn new(
        body: &'a Body,
        weapon: Option<&Weapon>,
        (ground, meter): (&'a Ground, &'a Meter),
    ) -> Attacker<'a> {
        let (range, is_lobbed) =
            weapon.map_or((Fx::ONE, false), |weapon| (weapon.range(), weapon.is_lobbed()));
        Attacker { body, range, is_lobbed, ground, meter }
    }

    /// From its own centre to the aim point.
    #[inline(always)]
    pub(crate) fn reach(&self, aim: &AimPoint<'_>) -> Fx {
        let own = self.body.radius();
        // A large body keeps a whole cell from a wall, and more at a corner.
        let is_kept_off = aim.radius == Fx::ZERO && own > Fx::HALF;
        aim.radius + self.range + if is_kept_off { own.max(Fx::ONE) * fx!(1.5) } else { own }
    }

    /// Whether a blow from a place would land, with `extra` added to its reach.
    #[inline(always)]
    pub(crate) fn can_strike(&self, from: Vec2, aim: &AimPoint<'_>, extra: Fx) -> bool {
        from.is_within(aim.at, self.reach(aim) + extra)
            && (self.is_lobbed || self.has_line_of_fire(from, aim.at))
    }

    /// A point in a wall is struck on the face of its cell.
    #[inline]
    fn has_line_of_fire(&self, from: Vec2, mut at: Vec2) -> bool {
        let cell = Cell::of(at);
        if !self.ground.is_open(cell) {
            let face = cell.nearest_point(from);
            let out = |side: Fx| side.clamp(-MARGIN, MARGIN);
            at = face + Vec2::new(out(from.x - face.x), out(from.y - face.y));
        }
        self.ground.has_line_of_sight(from, at)
    }

    #[inline(always)]
    pub(crate) fn has_straight_way(&self, aim: &AimPoint<'_>) -> bool {
        self.ground.can_walk_straight(self.body, Cell::of(aim.at))
    }

    /// Where it would come within reach, if it walked straight.
    pub(crate) fn stopping_place(&self, aim: &AimPoint<'_>) -> Vec2 {
        aim.at + (self.body.at() - aim.at).at_most(self.reach(aim))
    }

    /// The nearest place that it can walk to, within the leash if there is one, and strike from.
    #[inline(never)]
    pub(crate) fn nearest_stand(&self, aim: &AimPoint<'_>, leash: Option<Leash>) -> Option<Vec2> {
        let (from, here) = (self.body.at(), Cell::of(self.body.at()));
        // One who has been pushed beyond the leash may walk back in.
        let leash = leash.map(|leash| {
            let out = here.centre().distance(leash.tied_at.centre()).ceil();
            (leash, Leash { metres: leash.metres.max(out.min(u16::MAX.into()) as u16), ..leash })
        });
        let may_stand = |place: &Vec2| leash.is_none_or(|(leash, _)| leash.allows(*place));
        let may_pass = |cell: Cell| leash.is_none_or(|(_, leash)| leash.allows(cell.centre()));
        let stand_in = |cell| self.stand_in(cell, aim).filter(may_stand);

        if from.is_within(aim.at, self.reach(aim) + NEAR) {
            let mut flood =
                Flood::new(here.offset(-NEAR_SPAN, -NEAR_SPAN), here.offset(NEAR_SPAN, NEAR_SPAN));
            let is_open = |cell| self.ground.has_room_for(self.body, cell) && may_pass(cell);
            flood.start(here);
            for _ in 0..MAX_NEAR_CELLS {
                match flood.next(is_open).map(stand_in) {
                    Some(None) => {}
                    Some(stand) => return stand,
                    None if flood.has_met_edge() => break,
                    None => return None,
                }
            }
        }
        self.stand_by_route(aim, &stand_in, &may_pass)
    }

    /// A cell's centre, or else its near edge, if a blow would land from there.
    fn stand_in(&self, cell: Cell, aim: &AimPoint<'_>) -> Option<Vec2> {
        self.meter.charge(CELL_WORK);
        let (centre, body) = (cell.centre(), self.body);
        let near = aim.moved_to(centre, self.meter);
        if !centre.is_within(near.at, self.reach(aim) + Fx::ONE) {
            return None;
        }
        [centre, near.at].into_iter().find_map(|toward| {
            let place = self.ground.standing_place(body, cell, toward);
            let is_fit = self.can_strike(place, &aim.moved_to(place, self.meter), -MARGIN)
                && !self.ground.meets_firm_body(body, [place; 2], aim.at);
            is_fit.then_some(place)
        })
    }

    /// Asks for a route to each patch of ground around the target, at its nearest place.
    fn stand_by_route(
        &self,
        aim: &AimPoint<'_>,
        stand_in: &dyn Fn(Cell) -> Option<Vec2>,
        may_pass: &dyn Fn(Cell) -> bool,
    ) -> Option<Vec2> {
        let ((low, high), span) = (aim.cells(), self.reach(aim).ceil().clamp(1, MAX_SPAN));
        let (low, high) = (low.offset(-span, -span), high.offset(span, span));
        let (from, has_room) = (self.body.at(), |cell| self.ground.has_room_for(self.body, cell));
        let mut flood = Flood::new(low, high);
        self.meter.charge(CELL_WORK * flood.area() as u64);
        let mut cells: Vec<Cell> = low.through(high).filter(|&cell| has_room(cell)).collect();
        cells.sort_by_cached_key(|cell| (cell.centre() - from).length_key());

        let (mut best, mut patches): (Option<(Fx, Vec2)>, _) = (None, 0);
        for cell in cells {
            let Some(stand) =
                Some(cell).filter(|&cell| !flood.has_reached(cell)).and_then(stand_in)
            else {
                continue;
            };
            let route = self.ground.route_for(self.body, cell);
            if let Some(route) = route.filter(|route| route.iter().all(|&cell| may_pass(cell))) {
                let legs = route.windows(2).map(|leg| leg[0].centre().distance(leg[1].centre()));
                let length = legs.sum();
                best = best.filter(|&(least, _)| least <= length).or(Some((length, stand)));
            }
            // No place that is farther off can be much nearer by foot.
            let is_good = |(least, _): (Fx, Vec2)| least * 7 / 8 <= from.distance(stand);
            patches += 1;
            if patches == MAX_PATCHES || best.is_some_and(is_good) {
                break;
            }
            flood.start(cell);
            while flood.next(has_room).is_some() {}
        }
        best.map(|(_, stand)| stand)
    }
}
