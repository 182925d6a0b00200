//! One agent's walk: from point to point, or to a spot of its own.

use instep_core::Outbox;

use super::agent::{Around, PlanReport, Soldier};
use super::conduct::Step;
use super::plan::{Ending, Plan};
use crate::errand::Activity;
use crate::march::set_off;
use crate::report::Update;

impl Soldier<'_> {
    pub(super) fn travel(&mut self, around: &Around<'_>, out: &mut Outbox<PlanReport>) {
        match self.conduct.step {
            Step::Loose => self.walk_legs(around, out),
            Step::Away => self.walk_to_spot(around, out),
            Step::There => {}
            Step::Dismissed => {
                self.leave(Update::Arrived, out);
                self.facing.iter_mut().for_each(|facing| facing.turn_toward(self.conduct.spot));
            }
        }
    }

    pub(super) fn walk_to_spot(&mut self, around: &Around<'_>, out: &mut Outbox<PlanReport>) {
        if !self.errand.is_marching() {
            let (spot, ground) = (self.conduct.spot, self.ground(around));
            self.conduct.send_to(spot, (self.body, self.mover, self.errand), ground);
        } else if self.is_due(around)
            && let Some(update) = self.look(around)
        {
            self.halt();
            self.conduct.step = Step::There;
            if let Update::CutOff = update {
                self.leave(update, out);
            }
        }
    }

    fn walk_legs(&mut self, around: &Around<'_>, out: &mut Outbox<PlanReport>) {
        if !self.errand.is_marching() {
            if let Some(plan) = self.plan(around).filter(|plan| plan.last_leg.is_under_way) {
                self.start_leg(plan, around);
            }
            return;
        }
        if !self.is_due(around) {
            return;
        }
        // A waypoint's approach can be so short that idle agents keep it out.
        let is_kept_out = self.mover.is_crowded_out(self.body);
        let Some(update) = self.look(around).or(is_kept_out.then_some(Update::Near)) else {
            return;
        };
        let Some(plan) = self.plan(around) else { return };
        match update {
            Update::CutOff => self.leave(update, out),
            _ if !plan.is_last(self.conduct.leg) => {
                self.conduct.leg = self.conduct.leg.saturating_add(1);
                self.start_leg(plan, around);
            }
            Update::Near => self.report(update, out),
            _ if plan.ending == Ending::Stay => {
                self.halt();
                (self.conduct.spot, self.conduct.step) = (self.body.at(), Step::There);
            }
            _ => self.leave(update, out),
        }
    }

    fn start_leg(&mut self, plan: &Plan, around: &Around<'_>) {
        let (leg, ground) = (self.conduct.leg, self.ground(around));
        (self.errand.doing, self.errand.approach) = (Activity::March, plan.approach(leg));
        set_off(self.body, self.mover, plan.point(leg), ground);
    }
}
