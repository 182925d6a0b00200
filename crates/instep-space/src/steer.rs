//! One tick of walking: toward the waypoint, away from neighbours, and never into a wall.

use instep::engine::map_chunks;
use instep::{Derived, Fx, Id, Now, Query, Random, Rng, Tick, Vec2, fx};

use crate::body::Way;
use crate::crowd::Push;
use crate::ground::{Clearance, Size};
use crate::route::Guide;
use crate::{Body, Cell, Crowd, Ground, LOOK_PERIOD, Lookout, MAX_SPEED, Mover};

/// An agent checks its way after this many ticks.
const CHECK_PERIOD: u32 = 8;
/// While its waypoint is in plain sight and not near, it asks for a route only this often.
const ROUTE_PERIOD: u32 = 32;
const NEAR_WAYPOINT: i32 = 5;
/// How far a body that is inside a wall can be lifted out.
const MAX_ESCAPE: u8 = 32;
/// A move is made in pieces no longer than this, so that none can cross a cell.
const MAX_PIECE: Fx = fx!(0.5);
/// Less than half a cell, so that a body has some play in the narrowest gap that it fits.
const MAX_MARGIN: Fx = fx!(0.4375);

/// Steering counts in 2⁻¹⁶ m, where products fit machine words.
const SHIFT: u32 = 16;
const ONE: i64 = 1 << SHIFT;
const MAX_PUSH: i64 = ONE / 4;
/// A push this weak does not move a body that is at rest, so a crowd comes to a full stop.
const REST_FRICTION: i64 = ONE / 80;
const KICK: i64 = ONE / 8;
/// An agent stops at an overlap of 256 with those who walk its way. Each 1/256 m that it is pushed
/// forward takes this much off that, so the front of a crowd keeps going.
const RELIEF: i64 = 48;

/// A step, in 2⁻¹⁶ m.
#[derive(Clone, Copy, Default)]
struct Step(i64, i64);

impl Step {
    #[inline(always)]
    fn between(from: Vec2, to: Vec2) -> Step {
        // Both are on the map, so nothing overflows.
        let along = |from: Fx, to: Fx| (to.to_bits() - from.to_bits()) / ONE;
        Step(along(from.x, to.x), along(from.y, to.y))
    }

    #[inline(always)]
    fn scaled(self, factor: i64) -> Step {
        Step(self.0 * factor / ONE, self.1 * factor / ONE)
    }

    #[inline(always)]
    fn plus(self, other: Step) -> Step {
        Step(self.0 + other.0, self.1 + other.1)
    }

    #[inline(always)]
    fn dot(self, other: Step) -> i64 {
        (self.0 * other.0 + self.1 * other.1) / ONE
    }

    #[inline(always)]
    fn to_vector(self) -> Vec2 {
        Vec2::new(Fx::from_bits(self.0 * ONE), Fx::from_bits(self.1 * ONE))
    }
}

/// By radius: what turns a sum of pushes into a step, in 1/256. A larger body is heavier.
static GAINS: [u16; 256] = {
    let (mut gains, mut radius) = ([0; 256], 0);
    while radius < gains.len() {
        let felt = if radius < 32 { 32 } else { radius };
        gains[radius] = (256 * 64 * 64 / (felt * felt)) as u16;
        radius += 1;
    }
    gains
};

/// The step that its neighbours push a body by, and how much it overlaps those who walk its way.
#[inline(always)]
fn shove(push: Push, body: &Body) -> (Step, i64) {
    let (radius, gain) =
        (i64::from(body.fine_radius()), i64::from(GAINS[usize::from(body.fine_radius())]));
    // A sum is in 2⁻¹¹ m. Moving by more than an eighth of it would be unstable among six neighbours.
    let step = |sum: i16| (i64::from(sum) * 4 * gain / 256).clamp(-MAX_PUSH, MAX_PUSH);
    let own = (radius * radius).min(4096) / 16;
    (Step(step(push.x), step(push.y)), (i64::from(push.weight) - own).max(0) * gain / 256)
}

/// The bit for the eighth of the compass that a direction lies in.
#[inline(always)]
fn eighth(Step(x, y): Step) -> u8 {
    const BITS: [u8; 8] = [1, 2, 8, 4, 128, 64, 16, 32];
    BITS[usize::from(y < 0) << 2 | usize::from(x < 0) << 1 | usize::from(y.abs() > x.abs())]
}

/// An agent's own step toward a point, given the shove that it gets.
#[inline(always)]
fn stride(aim: Vec2, body: &mut Body, mover: &mut Mover, (shove, overlap): (Step, i64)) -> Step {
    let (to_aim, speed) = (
        Step::between(body.at, aim),
        (mover.speed.to_bits() >> SHIFT).clamp(0, MAX_SPEED.to_bits() >> SHIFT),
    );
    (body.heading, mover.is_jostled) = (eighth(to_aim), shove.0 | shove.1 | overlap != 0);
    // A square root of whole numbers, by way of `Fx`.
    let distance =
        Fx::from_bits(to_aim.0 * to_aim.0 + to_aim.1 * to_aim.1).sqrt().to_bits() >> SHIFT;
    if distance <= speed {
        return to_aim;
    }
    let inverse = (1 << 46) / distance;
    let heading = Step(to_aim.0 * inverse / (1 << 30), to_aim.1 * inverse / (1 << 30));
    // Those who press on after others would squeeze them without limit, so they hold back. They
    // do it gradually, or they would shudder.
    let along = shove.dot(heading);
    let wanted = (overlap - along.max(0) * RELIEF / 256).clamp(0, 255);
    let restraint = (3 * i64::from(mover.restraint) + wanted) / 4;
    mover.restraint = restraint as u8;
    // All give way to the same side, so two streams form lanes.
    let sidestep = ((-along).max(0) / 4).min(speed / 2);
    heading
        .scaled(speed * (256 - restraint) / 256)
        .plus(Step(-heading.1, heading.0).scaled(sidestep))
}

/// Agents with one goal ask on the same tick, so that routes are rebuilt a few at a time.
#[inline(always)]
fn route_clock(goal: Cell, now: Tick) -> u32 {
    let mixed = (goal.x as u32)
        .wrapping_mul(0x9E37_79B9)
        .wrapping_add((goal.y as u32).wrapping_mul(0x85EB_CA6B));
    (mixed >> 24).wrapping_add(now.get())
}

#[inline(never)]
fn check_way(
    way: Way,
    [here, there]: [Cell; 2],
    size: Size,
    guide: &mut Guide<'_>,
    clock: u32,
) -> Way {
    let is_far = |(dx, dy): (i32, i32)| dx.abs().max(dy.abs()) >= NEAR_WAYPOINT;
    match way {
        Way::Via(waypoint)
            if !clock.is_multiple_of(ROUTE_PERIOD)
                && is_far(here.to(waypoint))
                && guide.ground.clearance.is_straight(here, waypoint, size) =>
        {
            way
        }
        _ => guide.way(here, there, size),
    }
}

/// The point to make for in this tick.
#[inline(always)]
fn aim(body: &Body, mover: &mut Mover, guide: &mut Guide<'_>, now: Tick) -> Option<Vec2> {
    let goal = mover.goal?;
    let (here, there) = (Cell::of(body.at), Cell::of(goal));
    let clock = route_clock(there, now);
    if (mover.way == Way::Unknown)
        | (mover.way == Way::Via(here))
        | clock.is_multiple_of(CHECK_PERIOD)
    {
        mover.way = check_way(mover.way, [here, there], body.size(), guide, clock);
    }
    match mover.way {
        Way::Straight | Way::Beside if guide.ground.clearance.contains(there) => Some(goal),
        Way::Via(waypoint) if guide.ground.clearance.contains(waypoint) => Some(waypoint.centre()),
        _ => None,
    }
}

impl Clearance {
    /// Moves a point by a step, sliding along whatever is in the way.
    #[inline(never)]
    fn slide(&self, mut at: Vec2, step: Vec2, body: &Body) -> Vec2 {
        let (size, pieces) =
            (body.size(), (step.x.abs().max(step.y.abs()) / MAX_PIECE).floor() + 1);
        let margin =
            (body.radius() - Fx::from_int(size as i32 - 1)).clamp(Fx::ONE / 128, MAX_MARGIN);
        for _ in 0..pieces {
            // One axis at a time, so that no diagonal squeezes between two corners.
            for along in
                [Vec2::new(step.x / pieces, Fx::ZERO), Vec2::new(Fx::ZERO, step.y / pieces)]
            {
                at = if self.admits(Cell::of(at + along), size) {
                    at + along
                } else {
                    Cell::of(at).nearest_point(at + along)
                };
            }
            at = self.keep_off_walls(at, size, margin);
        }
        at
    }

    /// The nearest point of the same cell that is `margin` from the blocked cells around it.
    fn keep_off_walls(&self, at: Vec2, size: Size, margin: Fx) -> Vec2 {
        let cell = Cell::of(at);
        let from_centre = at - cell.centre();
        let side = |offset: Fx| if offset < Fx::ZERO { -1 } else { 1 };
        let (dx, dy) = (side(from_centre.x), side(from_centre.y));
        let [across, down, corner] =
            [(dx, 0), (0, dy), (dx, dy)].map(|(dx, dy)| !self.admits(cell.offset(dx, dy), size));
        // How far it is from the nearest corner's two edges.
        let mut gap = Vec2::new(Fx::HALF - from_centre.x.abs(), Fx::HALF - from_centre.y.abs());
        if corner && !across && !down && Vec2::ZERO.is_within(gap, margin) {
            gap = Vec2::new(gap.x + Fx::DELTA, gap.y + Fx::DELTA).with_length(margin);
        }
        let keep =
            |gap: Fx, is_blocked: bool| Fx::HALF - if is_blocked { gap.max(margin) } else { gap };
        cell.nearest_point(
            cell.centre() + Vec2::new(keep(gap.x, across) * dx, keep(gap.y, down) * dy),
        )
    }
}

#[cold]
fn lift_out(body: &mut Body, mover: &mut Mover, ground: &Ground) {
    let last =
        Cell::new(i32::from(ground.clearance.width) - 1, i32::from(ground.clearance.height) - 1)
            .centre();
    let on_map = Vec2::new(body.at.x.clamp(Fx::ZERO, last.x), body.at.y.clamp(Fx::ZERO, last.y));
    if let Some(cell) = ground.nearest_admitting(on_map, MAX_ESCAPE, body.size()) {
        body.at = ground.clearance.slide(cell.nearest_point(on_map), Vec2::ZERO, body);
        mover.way = Way::Unknown;
    }
}

#[cold]
fn kick(rng: &Rng<'_>, id: Id) -> Step {
    let bits = rng.of(id, "instep.unstack").bits();
    Step((bits as i16).into(), ((bits >> 16) as i16).into()).scaled(2 * KICK)
}

pub(crate) fn steer(
    mut agents: Query<'_, (&mut Body, &mut Mover)>,
    (ground, crowd): (Derived<'_, Ground>, Derived<'_, Crowd>),
    (now, rng): (Now, Rng<'_>),
) {
    map_chunks(&mut agents, |chunk| {
        let (group, mut guide) = (crowd.group_from(chunk.id(0)), Guide::new(&ground));
        for (row, (id, (body, mover))) in chunk.into_rows().enumerate() {
            let spare = i64::from(ground.clearance.at(body.at.x.floor(), body.at.y.floor()))
                - body.size() as i64;
            if spare < 0 {
                lift_out(body, mover, &ground);
                continue;
            }
            let push = crowd
                .slot(group, row, id, body.at)
                .map(|slot| crowd.push(slot))
                .unwrap_or_default();
            let (shove, overlap) = shove(push, body);
            body.heading = 0;
            let mut step = match aim(body, mover, &mut guide, *now) {
                Some(aim) => shove.plus(stride(aim, body, mover, (shove, overlap))),
                None if (shove.0.abs().max(shove.1.abs()) > REST_FRICTION) | push.is_stacked => {
                    shove
                }
                None => continue,
            };
            if push.is_stacked {
                step = step.plus(kick(&rng, id));
            }
            let is_clear = step.0.abs().max(step.1.abs()) + ONE / 2 < spare * ONE;
            body.at = if is_clear {
                body.at + step.to_vector()
            } else {
                ground.clearance.slide(body.at, step.to_vector(), body)
            };
        }
    });
}

/// Tells each lookout that is due what the crowd step saw.
pub(crate) fn look(
    mut lookouts: Query<'_, (&Body, &mut Lookout)>,
    ground: Derived<'_, Ground>,
    crowd: Derived<'_, Crowd>,
    now: Now,
) {
    map_chunks(&mut lookouts, |mut chunk| {
        let group = crowd.group_from(chunk.id(0));
        for row in 0..chunk.len() {
            let id = chunk.id(row);
            if !id.is_due(*now, LOOK_PERIOD) {
                continue;
            }
            let (body, lookout) = chunk.row(row);
            let rival = crowd.slot(group, row, id, body.at).and_then(|slot| crowd.rival(slot));
            let is_seen = |(_, other): &&(Id, Body)| {
                ground.clearance.is_straight(Cell::of(body.at), Cell::of(other.at), Size::Small)
            };
            lookout.forget();
            if let Some((rival, other)) = rival.filter(is_seen) {
                lookout.rival = Some(*rival);
                lookout.distance_16ths =
                    (body.at.distance(other.at) * 16).floor().min(u8::MAX.into()) as u8;
            }
        }
    });
}
