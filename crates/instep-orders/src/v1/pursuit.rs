//! One agent's pursuit: where it walks, when it strikes, and when it gives up, under version 1.

use std::hint::select_unpredictable;

use instep_core::{Fx, Id, Meter, Stagger, Tick, Vec2, fx};
use instep_space::{Body, Cell, Ground, Mover};
use instep_task::Reason;

use crate::errand::MAX_SLEEP;
use crate::pursuit::PursuitStep;
use crate::target::{AimPoint, Base};
use crate::{Errand, Weapon};

/// A pursuer that is walking looks for its target more often when it may come this close to being
/// in range: at least twice as often, and before it has walked farther than the overshoot.
const CLOSE: Fx = fx!(2);
const MAX_OVERSHOOT: Fx = fx!(0.75);
/// A blow that was begun in range still lands this much beyond it.
const FOLLOW_THROUGH: Fx = fx!(0.5);
/// One who is as near as the ground allows, and out of reach, gives up on that way after the time that it takes
/// to walk this far, and this many ticks more. By then its way has been checked several times.
const LAST_STRETCH: Fx = fx!(2);
const PATIENCE_TICKS: u32 = 40;
/// For one who cannot walk just then.
const MAX_STRETCH_TICKS: u32 = 400;

impl Errand {
    /// The ticks until a pursuer must look at its target again.
    #[inline]
    pub(super) fn first_pursuers_sleep(
        &self,
        id: Id,
        body: &Body,
        mover: &Mover,
        weapon: Option<&Weapon>,
        now: Tick,
    ) -> u32 {
        // Two who chase each other look on the same ticks, so neither is first by its `Id`.
        let stagger =
            Stagger::new((self.target.map_or(0, Id::get) as u32).wrapping_add(id.get() as u32));
        let close = weapon.map_or(Fx::ONE, Weapon::range) + CLOSE;
        let can_wait = |ticks: u32| {
            let walked = mover.speed * ticks as i32;
            !mover.is_goal_near(body, close + walked)
                | (ticks < MAX_SLEEP) & (walked <= MAX_OVERSHOOT)
        };
        let period =
            1 << [2, 4, MAX_SLEEP].map(|ticks| u32::from(can_wait(ticks))).iter().sum::<u32>();
        let turn = stagger.ticks_until_due(now, period);
        weapon.map_or(turn, |weapon| {
            select_unpredictable(mover.has_goal(), turn, weapon.until.since(now))
        })
    }

    pub(super) fn first_pursue(
        &mut self,
        body: &Body,
        mover: &mut Mover,
        weapon: Option<&mut Weapon>,
        AimPoint { at, radius, base }: AimPoint<'_>,
        (ground, meter): (&Ground, &Meter),
        now: Tick,
    ) -> PursuitStep {
        // A large body keeps a whole cell from a wall, and more at a corner.
        let own = if radius == Fx::ZERO && body.radius() > Fx::HALF {
            body.radius().max(Fx::ONE) * fx!(1.5)
        } else {
            body.radius()
        };
        let reach = own + radius + weapon.as_ref().map_or(Fx::ONE, |weapon| weapon.range());
        let is_in_reach = body.at().is_within(at, reach);
        if is_in_reach {
            mover.stop();
            self.deadline = Tick::default();
        }
        if let Some(weapon) = weapon.filter(|weapon| weapon.until <= now) {
            if is_in_reach && !weapon.is_winding_up {
                (weapon.until, weapon.is_winding_up) = (now + weapon.windup_ticks.into(), true);
            }
            if weapon.is_winding_up && weapon.until <= now {
                weapon.cancel_windup();
                if body.at().is_within(at, reach + FOLLOW_THROUGH) {
                    weapon.until = now + u32::from(weapon.cooldown_ticks).max(1);
                    return PursuitStep::Struck(at);
                }
            }
        }
        if !mover.has_goal() || matches!(base, Base::None) {
            self.approach = 0;
        }
        if is_in_reach {
            return PursuitStep::GoesOn;
        } else if mover.is_cut_off() || self.is_stalled(body, mover, at, reach, now) {
            let Some((side, goal)) = base.next_side(body.at(), self.approach, ground, meter) else {
                return PursuitStep::Lost(Reason::Unreachable);
            };
            mover.go_to(goal);
            (self.approach, self.deadline) = (self.approach | side, Tick::default());
        } else if !body.at().is_within(self.began_at.centre(), Fx::from_int(self.leash.into())) {
            return PursuitStep::Lost(Reason::TargetLost);
        }
        if self.approach != 0 {
            return PursuitStep::GoesOn;
        }
        // A far target's small moves do not matter, and each new goal could cost a route.
        let slack = ((at.x - body.at().x).abs() + (at.y - body.at().y).abs()) / 8;
        if mover.goal().is_none_or(|goal| !goal.is_within(at, slack)) {
            mover.go_to(at);
        }
        PursuitStep::GoesOn
    }

    /// Whether it has long been as near as the ground allows. One whom only a crowd keeps out of
    /// reach waits on.
    fn is_stalled(&mut self, body: &Body, mover: &Mover, at: Vec2, reach: Fx, now: Tick) -> bool {
        let has_hope = || {
            let edge = Cell::of(body.at()).nearest_point(at);
            mover.is_jostled() && edge.is_within(at, reach - body.radius().min(Fx::HALF))
        };
        if !mover.is_beside_goal() || has_hope() {
            self.deadline = Tick::default();
            return false;
        }
        if self.deadline == Tick::default() {
            let ticks = (LAST_STRETCH / mover.speed.max(Fx::DELTA)).ceil().unsigned_abs();
            self.deadline = now + ticks.min(MAX_STRETCH_TICKS) + PATIENCE_TICKS;
        }
        self.deadline <= now
    }
}

impl Base<'_> {
    /// The nearest place at which it has open ground on a side that is not among the bits of
    /// `tried`, and that side's bit.
    #[cold]
    fn next_side(
        self,
        from: Vec2,
        tried: u8,
        ground: &Ground,
        meter: &Meter,
    ) -> Option<(u8, Vec2)> {
        let base: Vec<Cell> = match self {
            Base::None => return None,
            Base::Building(footprint) => footprint.blocked().collect(),
            Base::Unit([min, max]) => {
                // No footprint is wider.
                let max = Vec2::new(max.x.min(min.x + fx!(255)), max.y.min(min.y + fx!(255)));
                Cell::of(min).through(Cell::of(max - Vec2::new(Fx::DELTA, Fx::DELTA))).collect()
            }
        };
        meter.charge(4 * base.len() as u64);
        let sides = [(1, (-1, 0)), (2, (1, 0)), (4, (0, -1)), (8, (0, 1))];
        let bare =
            sides.into_iter().filter(|(bit, _)| tried & bit == 0).flat_map(|(bit, (dx, dy))| {
                let is_bare = move |cell: &&Cell| ground.is_open(cell.offset(dx, dy));
                base.iter().filter(is_bare).map(move |cell| (bit, cell.nearest_point(from)))
            });
        bare.min_by_key(|(_, point)| (*point - from).length_key())
    }
}
