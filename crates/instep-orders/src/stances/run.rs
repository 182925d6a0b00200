//! Updates each agent that has a conduct, and passes what happened on to its task.

use instep_core::{Effects, Emit, Id, Leaving, Outbox, Query, With, Without};
use instep_space::{Body, Grounds, Mover, Pace};
use instep_task::{Duty, Orders, Progress, Reason, Task};

use super::agent::{Around, PlanReport, Soldier};
use super::conduct::{Conduct, Step, fall_out};
use super::plan::{Plan, Role};
use crate::Errand;
use crate::errand::MAX_SLEEP;
use crate::report::{Incomplete, Leavers, Update, give_place};

impl Soldier<'_> {
    /// What its duty would be, if it had not taken charge for a fight.
    #[inline]
    fn duty_beneath(&mut self) -> Duty {
        let mut orders = *self.orders;
        self.conduct.charge =
            self.conduct.charge.filter(|&mine| orders.duty().leaf() == Some(mine));
        self.conduct.charge.inspect(|&mine| orders.hand_back(mine));
        orders.duty()
    }

    fn update(&mut self, around: &Around<'_>, out: &mut Outbox<PlanReport>) {
        let (duty, ordered) = (self.duty_beneath(), self.orders.ordered());
        // The errand goes on with a march while a leaf tries for an enemy that is out of the question.
        let task = self.errand.task.or(duty.task()).or(ordered);
        let has_new_task = task != self.conduct.task;
        if has_new_task {
            self.conduct.take_up(task, task.and_then(|task| around.plans.get(task)), ordered);
            fall_out(self.pace.as_deref_mut());
        }
        let role = self.conduct.role;
        let leash = match role {
            Role::Idle | Role::Stop => self.stance.and_then(|stance| stance.leash()),
            _ => self.conduct.leash,
        };
        let is_free = duty.leaf().is_none() && duty.task() == task;
        // The game may steer an agent that has no task.
        let is_steered = role == Role::Idle
            && self.mover.has_goal()
            && !self.errand.is_marching()
            && !self.errand.is_fighting(self.orders);
        // A tree takes an order up a tick after it is given.
        let is_between_orders = has_new_task && duty == Duty::default();
        let has_arrived = self.conduct.step == Step::Dismissed;
        let may_fight =
            (is_free || is_between_orders) && task == ordered && !is_steered && !has_arrived;
        self.fight(leash.filter(|_| may_fight), has_new_task, around);
        self.hold(leash == Some(0));

        if role == Role::Stop {
            return self.report(Update::Arrived, out);
        }
        if self.errand.is_fighting(self.orders) {
            self.leave_spot();
        }
        self.conduct.shared_post.into_iter().for_each(|post| self.share_post(post));
        let is_own_errand = self.errand.task == task && (is_free || task.is_some());
        if self.conduct.charge.is_some() || !is_own_errand {
            return fall_out(self.pace.as_deref_mut());
        }
        match role {
            Role::Other | Role::Hold | Role::Stop => return,
            Role::Travel => self.travel(around, out),
            Role::Escort => self.escort(around, out),
            Role::Idle if is_steered || leash.unwrap_or(0) == 0 => {
                if self.errand.is_marching() {
                    self.halt();
                }
                self.conduct.step = Step::Loose;
            }
            Role::Idle if self.conduct.step == Step::Away => self.walk_to_spot(around, out),
            Role::Idle => {}
        }
        // Its marches are looked at here, so its errand never wakes for them.
        if self.errand.is_marching() {
            self.errand.sleep(*around.data.now, MAX_SLEEP);
        }
    }
}

type Lacking<'a, C> = Query<'a, Id, (With<Conduct>, Without<C>)>;

/// An agent that loses a part in mid-fight goes back to its task, which can then release it.
pub(super) fn end_fights_of_incomplete(
    (errandless, bodiless, moverless): (Lacking<'_, Errand>, Lacking<'_, Body>, Lacking<'_, Mover>),
    mut agents: Query<'_, (&mut Conduct, &mut Orders)>,
) {
    for id in errandless.iter().chain(bodiless.iter()).chain(moverless.iter()) {
        if let Some((conduct, orders)) = agents.get_mut(id) {
            conduct.charge.take().into_iter().for_each(|charge| orders.hand_back(charge));
        }
    }
}

pub(super) fn run_plans(
    mut soldiers: Query<'_, Soldier<'static>>,
    around: Around<'_>,
    mut reports: Emit<'_, PlanReport>,
) {
    soldiers.for_each_emitting(&mut reports, |mut soldier, out| soldier.update(&around, out));
}

pub(super) fn report_plans(
    reports: Effects<'_, PlanReport>,
    mut plans: Query<'_, (&Task, &mut Plan)>,
    mut agents: Query<'_, (&Body, &mut Mover, &mut Errand)>,
    (incomplete, mut paced): (Incomplete<'_>, Paced<'_>),
    grounds: Grounds<'_>,
    mut progress: Progress<'_>,
) {
    let mut leavers = Leavers::default();
    for report in reports.iter() {
        let id = report.task;
        let Some((agent, (task, plan))) = report.sender().zip(plans.get_mut(id)) else { continue };
        match report.update {
            _ if plan.role == Role::Stop => progress.release(id, agent, Reason::Done),
            Update::Near => {
                let Plan { last_leg, places, .. } = plan;
                give_place(agent, id, (task, last_leg), &mut agents, (places, grounds.of(agent)));
            }
            Update::Lost(reason) => progress.release(id, agent, reason),
            Update::Arrived => leavers.arrive(id, agent, &mut progress),
            _ => leavers.cut_off(id, agent, &mut progress),
        }
    }
    for (id, agent) in incomplete.duties() {
        if let Some((task, _)) = plans.get_mut(id) {
            leavers.dismiss((id, task), agent, &mut progress);
            forget(agent, &mut paced);
        }
    }
    leavers.conclude(&mut progress, |id| plans.get_mut(id).map(|(task, _)| task.remaining()));
}

type Paced<'a> = Query<'a, (&'static mut Conduct, Option<&'static mut Pace>)>;

fn forget(agent: Id, agents: &mut Paced<'_>) {
    if let Some((conduct, pace)) = agents.get_mut(agent) {
        fall_out(pace);
        *conduct = Conduct::default();
    }
}

/// An agent that can no longer be given tasks forgets them, and its formation's pace.
pub(super) fn forget_plans(leaving: Leaving<'_>, mut agents: Paced<'_>) {
    leaving.iter().for_each(|agent| forget(agent, &mut agents));
}
