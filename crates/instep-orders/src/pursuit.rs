//! One agent's pursuit: where it walks, when it strikes, and when it gives up.

use instep_core::{Fx, Id, Stagger, Tick, Vec2, fx};
use instep_space::{Body, Cell, MAX_SIGHT, Mover};
use instep_task::Reason;

use crate::errand::MAX_SLEEP;
use crate::guard::Stance;
use crate::reach::{Attacker, Leash};
use crate::target::{AimPoint, Base};
use crate::{Errand, Weapon};

/// A pursuer that is walking looks for its target more often when it may come this close to being
/// in range: at least twice as often, and before it has walked farther than the overshoot.
const CLOSE: Fx = fx!(2);
const MAX_OVERSHOOT: Fx = fx!(0.75);
/// A blow that was begun in range still lands this much beyond it, or one of the attacker's steps if
/// that is more. In a wind-up the attacker looks before a slower target can have gone so far.
pub(crate) const FOLLOW_THROUGH: Fx = fx!(0.5);
/// One who is this near to its goal is there.
const THERE: Fx = fx!(0.125);
/// A detour is thought over this often, since a nearer place may have opened.
const DETOUR_TICKS: u32 = 96;

/// The values of [`Errand::approach`].
const STRAIGHT: u8 = 0;
const ON_DETOUR: u8 = 1;
const AT_END_OF_DETOUR: u8 = 2;

pub(crate) enum PursuitStep {
    GoesOn,
    Struck(Vec2),
    /// The target is not to be found. If a task is behind this, it will say why.
    Missing,
    Lost(Reason),
}

impl Errand {
    #[inline(always)]
    fn leash(&self) -> Leash {
        Leash { tied_at: self.began_at, metres: self.leash }
    }

    /// The ticks until a pursuer must look at its target again.
    #[inline]
    pub(crate) fn pursuers_sleep(
        &self,
        id: Id,
        body: &Body,
        mover: &Mover,
        weapon: Option<&Weapon>,
        now: Tick,
    ) -> u32 {
        let wait = weapon.filter(|weapon| weapon.until > now).map(|weapon| {
            let ticks = weapon.until.since(now);
            if !weapon.is_winding_up {
                return ticks;
            }
            let is_safe = |ticks: i32| u32::from(mover.speed * ticks <= FOLLOW_THROUGH);
            ticks.min(1 + is_safe(2) + is_safe(3) + is_safe(4) + 4 * is_safe(8))
        });
        if let (false, Some(wait)) = (mover.has_goal(), wait) {
            return wait;
        }
        // Two who chase each other look on the same ticks, so neither is first by its `Id`.
        let stagger =
            Stagger::new((self.target.map_or(0, Id::get) as u32).wrapping_add(id.get() as u32));
        let range = weapon.map_or(Fx::ONE, Weapon::range);
        let overshoot = MAX_OVERSHOOT.min(range + body.radius());
        let has_slack = self.leash().has_slack(body.at(), mover.speed * MAX_SLEEP as i32);
        let is_far = |walked: Fx| has_slack & !mover.is_goal_near(body, range + CLOSE + walked);
        let can_wait = |walked: Fx| u32::from(is_far(walked) | (walked <= overshoot));
        let doublings = can_wait(mover.speed * 2)
            + can_wait(mover.speed * 4)
            + u32::from(is_far(mover.speed * MAX_SLEEP as i32));
        let period = 1 << doublings;
        stagger.ticks_until_due(now, period).min(wait.unwrap_or(MAX_SLEEP))
    }

    /// `is_led` says whether a leaf began the pursuit, and not an order.
    #[inline]
    pub(crate) fn pursue(
        &mut self,
        attacker: &Attacker<'_>,
        (mover, weapon): (&mut Mover, Option<&mut Weapon>),
        aim: &AimPoint<'_>,
        is_led: bool,
        now: Tick,
    ) -> PursuitStep {
        let from = attacker.body.at();
        // A target that covers more than the reach in a step is caught by standing where it just was.
        let is_on_heels = self.approach == STRAIGHT && mover.is_goal_near(attacker.body, Fx::ZERO);
        let extra = if is_on_heels { mover.speed } else { Fx::ZERO };
        let is_in_reach = attacker.can_strike(from, aim, Fx::ZERO);
        let may_begin = || is_in_reach || is_on_heels && attacker.can_strike(from, aim, extra);
        let may_land =
            || is_in_reach || attacker.can_strike(from, aim, FOLLOW_THROUGH.max(mover.speed));
        let has_struck = weapon.is_some_and(|weapon| weapon.swing(now, may_begin, may_land));
        let step = if has_struck { PursuitStep::Struck(aim.at) } else { PursuitStep::GoesOn };
        if is_in_reach {
            mover.stop();
            self.approach = STRAIGHT;
            return step;
        }
        match (self.close_in(attacker, mover, aim, is_led, now), step) {
            (Err(reason), PursuitStep::GoesOn) => {
                if is_led {
                    // The way is open but for bodies, so nothing tells beforehand that it is barred.
                    let is_barred = mover.is_stuck()
                        || mover.is_barred()
                        || mover.is_cut_off() && attacker.has_straight_way(aim);
                    let (guard, stance) =
                        (&mut self.guard, if is_barred { Stance::Barred } else { Stance::Wary });
                    (guard.post, guard.leash) = (self.began_at, self.leash);
                    (guard.stance, guard.is_refusing) = (guard.stance.max(stance), true);
                }
                PursuitStep::Lost(reason)
            }
            (_, step) => step,
        }
    }

    #[inline]
    fn close_in(
        &mut self,
        attacker: &Attacker<'_>,
        mover: &mut Mover,
        aim: &AimPoint<'_>,
        is_led: bool,
        now: Tick,
    ) -> Result<(), Reason> {
        let (from, leash) = (attacker.body.at(), self.leash());
        let is_held = is_led && self.guard.stance >= Stance::Wary || !leash.allows(from);
        let is_refused = self.guard.stance == Stance::Barred
            && self.guard.is_refusing
            && from.is_within(aim.at, Fx::from_int(i32::from(MAX_SIGHT) + 1));
        if mover.is_stuck() || is_led && (mover.is_barred() || is_refused) {
            return Err(Reason::Unreachable);
        }
        let is_halted = mover.is_cut_off() || mover.is_beside_goal();
        let is_settled = self.approach != STRAIGHT && !is_halted && now < self.deadline;
        let kept = mover.goal().filter(|&stand| is_settled && still_serves(stand, attacker, aim));
        if kept.is_some() || is_halted || !attacker.has_straight_way(aim) {
            let stand = kept.map_or_else(|| self.detour(attacker, mover, aim, is_led, now), Ok)?;
            return if is_held && !leash.allows(stand) { Err(Reason::TargetLost) } else { Ok(()) };
        }
        if is_held && !leash.allows(attacker.stopping_place(aim)) {
            return Err(Reason::TargetLost);
        }
        let is_stale = |goal: Vec2| !goal.is_within(aim.at, slack(from, aim.at));
        if std::mem::take(&mut self.approach) != STRAIGHT || mover.goal().is_none_or(is_stale) {
            mover.go_to(aim.at);
        }
        Ok(())
    }

    /// Makes for the nearest place to strike from, and gives it.
    #[inline(never)]
    fn detour(
        &mut self,
        attacker: &Attacker<'_>,
        mover: &mut Mover,
        aim: &AimPoint<'_>,
        is_led: bool,
        now: Tick,
    ) -> Result<Vec2, Reason> {
        let (from, earlier) =
            (attacker.body.at(), mover.goal().filter(|_| self.approach != STRAIGHT));
        // An order is followed to the end of its leash. A leaf does not leave its post in vain.
        let leash = is_led.then(|| self.leash());
        let Some(stand) = attacker.nearest_stand(aim, leash) else {
            let is_beyond = |leash: Leash| !leash.has_slack(aim.at, -attacker.reach(aim));
            return Err(if leash.is_some_and(is_beyond) {
                Reason::TargetLost
            } else {
                Reason::Unreachable
            });
        };
        // One whom only a crowd keeps from its place waits on.
        let is_same = earlier.map(Cell::of) == Some(Cell::of(stand));
        let is_there =
            is_same && self.deadline <= now && !mover.is_jostled() && from.is_within(stand, THERE);
        if is_same && mover.is_cut_off() || is_there && self.approach == AT_END_OF_DETOUR {
            return Err(Reason::Unreachable);
        }
        mover.go_to(stand);
        self.approach = if is_there { AT_END_OF_DETOUR } else { ON_DETOUR };
        self.deadline = now + DETOUR_TICKS;
        Ok(stand)
    }
}

fn still_serves(stand: Vec2, attacker: &Attacker<'_>, aim: &AimPoint<'_>) -> bool {
    let (aim, slack) = (aim.moved_to(stand, attacker.meter), slack(attacker.body.at(), stand));
    if slack > Fx::ONE && matches!(aim.base, Base::None) {
        return stand.is_within(aim.at, attacker.reach(&aim) + slack);
    }
    attacker.can_strike(stand, &aim, Fx::ZERO)
}

/// A far target's small moves do not matter, and each new goal could cost a route.
#[inline(always)]
fn slack(from: Vec2, to: Vec2) -> Fx {
    ((to.x - from.x).abs() + (to.y - from.y).abs()) / 8
}
