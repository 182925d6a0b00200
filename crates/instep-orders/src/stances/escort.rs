//! One agent's part in a Follow or a Guard.

use instep_core::{Fx, Id, Outbox, Stagger, Vec2, fx};
use instep_space::{Cell, Neighbour};
use instep_task::Reason;

use super::agent::{Around, PlanReport, Soldier, touches_any};
use super::conduct::Step;
use crate::errand::Activity;
use crate::march::set_off;
use crate::report::Update;
use crate::target::locate;

/// A follower looks at its leader this often.
const LOOK_PERIOD: u32 = 4;
/// A leader that has not moved a metre in this many looks stands still.
const STILL_LOOKS: u8 = 4;
/// Ground with at most this clearance may be too narrow for followers to gather on.
const PASSAGE: u8 = 2;
/// A guard breaks off a fight this far beyond where it would begin one.
const BREAK_OFF: Fx = fx!(2);

/// Where a leader is, and how near to there its followers stand: the first of them, and the last.
struct Leader {
    at: Vec2,
    inner: Fx,
    outer: Fx,
    /// How far back they reach in single file.
    farthest: Fx,
    /// Whether it is an enemy in the fog.
    is_hidden: bool,
}

impl Soldier<'_> {
    fn leader(&self, around: &Around<'_>) -> Option<Leader> {
        let plan = self.plan(around)?;
        let follow = plan.follow?;
        let found @ (body, footprint) = around.leaders.get(follow.target)?;
        let fog = around.data.fog.as_ref();
        let is_hidden =
            fog.is_some_and(|fog| !fog.may_attack(self.body.team, follow.target, body, footprint));
        let aim = locate(found, self.body.at(), None, &around.data.meter)?;
        let inner = aim.radius + self.body.radius() + follow.distance.max(Fx::HALF);
        let (outer, file) = (
            inner + plan.radius * 2,
            plan.radius * plan.radius * 2 / self.body.radius().max(fx!(0.1)),
        );
        Some(Leader { at: aim.at, inner, outer, farthest: outer + file, is_hidden })
    }

    pub(super) fn escort(&mut self, around: &Around<'_>, out: &mut Outbox<PlanReport>) {
        let is_setting_off = self.conduct.step != Step::There && !self.errand.is_marching();
        let is_turn = Stagger::of_batch(self.id).is_due(*around.data.now, LOOK_PERIOD);
        if !(is_setting_off || is_turn || self.errand.is_marching() && self.is_due(around)) {
            return;
        }
        let Some(leader) = self.leader(around) else { return };
        if leader.is_hidden {
            return self.leave(Update::Lost(Reason::TargetLost), out);
        }
        let at = self.body.at();
        // A far leader's small moves do not matter, and each new goal could cost a route.
        let slack = (at.distance(leader.at) / 8).max(Fx::ONE);
        let has_moved = !leader.at.is_within(self.conduct.spot, slack);
        if self.conduct.step == Step::There && (!has_moved || at.is_within(leader.at, leader.outer))
        {
            return;
        }
        if is_setting_off || has_moved {
            let ground = self.ground(around);
            set_off(self.body, self.mover, leader.at, ground);
            (self.conduct.spot, self.conduct.step, self.conduct.count) = (leader.at, Step::Away, 0);
            self.errand.doing = Activity::March;
            self.errand.approach = leader.farthest.ceil().clamp(0, u8::MAX.into()) as u8;
        }
        self.conduct.count = self.conduct.count.saturating_add(is_turn.into());
        let is_close = self.mover.sees_goal()
            && self.mover.goal().is_some_and(|goal| at.is_within(goal, leader.inner));
        let is_in_crowd = self.conduct.count > STILL_LOOKS
            && self.mover.is_jostled()
            && (at.is_within(leader.at, leader.outer)
                || self.is_at_end_of_queue(leader.at, around));
        match self.look(around) {
            Some(Update::CutOff) => self.leave(Update::CutOff, out),
            Some(Update::Near) if !is_close && !is_in_crowd => {}
            Some(_) => {
                self.halt();
                self.conduct.step = Step::There;
            }
            None => {}
        }
    }

    /// Whether it has come up, in a passage, behind one who stands nearer to a point.
    fn is_at_end_of_queue(&self, point: Vec2, around: &Around<'_>) -> bool {
        let at = self.body.at();
        let is_ahead = |other: &Neighbour| {
            !other.body.is_walking()
                && (other.body.at() - point).length_key() < (at - point).length_key()
        };
        self.ground(around).clearance(Cell::of(at)) <= PASSAGE
            && touches_any(self.body, &around.crowd, is_ahead)
    }

    /// Whether a guard may fight: it has not left its leader behind, and `enemy` is near the leader.
    pub(super) fn is_near_leader(
        &self,
        enemy: Option<Id>,
        leash: u16,
        around: &Around<'_>,
    ) -> bool {
        let Some(leader) = self.leader(around) else { return false };
        let farthest = leader.outer + Fx::from_int(leash.into());
        let range = self.weapon.as_ref().map_or(Fx::ZERO, |weapon| weapon.range());
        let enemy = enemy.and_then(|enemy| around.leaders.get(enemy)?.0);
        let (own_limit, enemy_limit) = match enemy {
            Some(enemy) => (farthest, farthest + range + enemy.radius() + self.body.radius()),
            None => (farthest + BREAK_OFF, Fx::ZERO),
        };
        self.body.at().is_within(leader.at, own_limit)
            && enemy.is_none_or(|enemy| enemy.at().is_within(leader.at, enemy_limit))
    }
}
