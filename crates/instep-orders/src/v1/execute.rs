//! Updates each agent that is on a MoveTo or a ChaseAttack, under version 1.

use instep_core::{Fx, Query, Tick};
use instep_space::{Cell, Mover};
use instep_task::Duty;

use super::move_to::{approach, has_settled};
use crate::errand::Activity;
use crate::execute::{Agent, Columns, Mail, Outboxes, TaskData, for_each_due};
use crate::pursuit::PursuitStep;
use crate::report::Update;
use crate::target::{Target, locate};
use crate::{ChaseAttack, Errand, Strike, Weapon};

impl Agent<'_> {
    /// `target` is its target, if that was looked up ahead.
    #[inline(never)]
    fn first_update(
        mut self,
        mut target: Option<Target<'_>>,
        data: &TaskData<'_>,
        out: &mut Outboxes,
    ) {
        let (duty, now) = (self.orders.duty(), *data.now);
        let is_new = !self.errand.is_for(duty);
        if is_new {
            self.first_begin(duty, data);
            target = None;
        }
        let is_engaging = self.errand.doing == Activity::Engage;
        if is_engaging {
            self.errand.doing = Activity::Pursue;
            self.weapon.iter_mut().for_each(|weapon| weapon.cancel_windup());
        }
        if self.errand.is_marching() {
            self.first_march(now, out);
        } else if self.errand.doing == Activity::Pursue
            && (is_new || is_engaging || !is_waiting(self.mover, self.weapon.as_deref(), now))
        {
            self.first_pursue(target, data, out);
        }
        let ticks = match self.errand.doing {
            Activity::Nothing => return,
            // By the next tick its mover knows whether there is a route.
            Activity::March if is_new => 1,
            Activity::March | Activity::Settle => {
                self.errand.marchers_sleep(self.id, self.body, self.mover, now)
            }
            Activity::Pursue | Activity::Engage => self.errand.first_pursuers_sleep(
                self.id,
                self.body,
                self.mover,
                self.weapon.as_deref(),
                now,
            ),
        };
        self.errand.sleep(now, ticks);
    }

    fn first_march(&mut self, now: Tick, out: &mut Outboxes) {
        let is_near =
            |goal| self.body.at().is_within(goal, Fx::from_int(self.errand.approach.into()));
        match (self.errand.doing, self.mover.goal()) {
            // The game stopped the mover. The order stands, so it is taken up again.
            (_, None) => *self.errand = Errand::default(),
            _ if self.mover.is_cut_off() => self.leave_march(Update::CutOff, out),
            (Activity::March, _) if self.mover.is_beside_goal() => {
                self.leave_march(Update::Arrived, out)
            }
            (Activity::March, Some(goal)) if self.mover.sees_goal() && is_near(goal) => {
                self.report(Update::Near, out)
            }
            (Activity::Settle, _)
                if self.errand.deadline <= now || has_settled(self.body, self.mover) =>
            {
                self.leave_march(Update::Arrived, out)
            }
            _ => {}
        }
    }

    fn first_begin(&mut self, duty: Duty, data: &TaskData<'_>) {
        let mover = *self.mover;
        self.finish();
        match duty.task() {
            None if duty.leaf().is_some() => *self.mover = mover,
            None => {}
            Some(task) => match data.marches.get(task).ok_or_else(|| data.chases.get(task)) {
                Ok(order) if !order.is_under_way => *self.errand = Errand::default(),
                Ok(order) => {
                    (self.errand.doing, self.errand.approach) = (Activity::March, approach(order));
                    self.mover.go_to(order.goal);
                }
                Err(Some(&ChaseAttack { target, unit, leash, .. })) => {
                    *self.errand = Errand {
                        doing: Activity::Pursue,
                        target: Some(target),
                        is_at_unit: unit.is_some(),
                        began_at: Cell::of(self.body.at()),
                        leash,
                        ..*self.errand
                    };
                }
                // A kind of the game's own.
                Err(None) => {}
            },
        }
    }

    fn first_pursue(&mut self, found: Option<Target<'_>>, data: &TaskData<'_>, out: &mut Outboxes) {
        let Some(target) = self.errand.target else { return self.finish() };
        let task = self.errand.task.filter(|_| self.errand.is_at_unit);
        let chase = task.and_then(|task| data.chases.get(task));
        let (from, unit) = (self.body.at(), chase.and_then(|chase| chase.unit));
        let aim = found
            .or_else(|| data.targets.get(target))
            .filter(|_| chase.is_none_or(|chase| !chase.is_unit_gone))
            .and_then(|found| locate(found, from, unit.map(|(_, corners)| corners), &data.meter));
        let step = |aim| {
            let weapon = self.weapon.as_deref_mut();
            self.errand.first_pursue(
                self.body,
                self.mover,
                weapon,
                aim,
                (&data.ground, &data.meter),
                *data.now,
            )
        };
        match aim.map_or(PursuitStep::Missing, step) {
            PursuitStep::GoesOn => {}
            PursuitStep::Struck(at) => {
                let unit = unit.map(|(unit, _)| unit);
                let ((strikes, _), _) = out;
                strikes.send(Strike { target, unit, from, at });
                self.report(Update::Struck, out);
            }
            PursuitStep::Missing => self.finish(),
            PursuitStep::Lost(reason) => {
                self.report(Update::Lost(reason), out);
                self.finish();
            }
        }
    }
}

/// Whether a pursuer stands in a wind-up or a cooldown, and so has no need of its target.
#[inline(always)]
fn is_waiting(mover: &Mover, weapon: Option<&Weapon>, now: Tick) -> bool {
    !mover.has_goal() & weapon.is_some_and(|weapon| weapon.until > now)
}

pub(crate) fn run_errands(agents: Query<'_, Columns>, data: TaskData<'_>, mail: Mail<'_>) {
    for_each_due(agents, &data, mail, |agent, target, out| {
        agent.first_update(target.copied(), &data, out)
    });
}
