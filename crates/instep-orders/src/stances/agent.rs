//! One agent, with all that its conduct needs.

use instep_core::{Derived, Fx, Id, Outbox, Query, fx};
use instep_space::{
    Body, Crowd, Facing, Footprint, Ground, Lookout, Mover, MoverClass, Neighbour, Pace,
};
use instep_task::Orders;

use super::Stance;
use super::conduct::{Conduct, fall_out};
use super::plan::Plan;
use crate::errand::Activity;
use crate::execute::{Agent, TaskData};
use crate::report::Update;
use crate::{Errand, Weapon};

/// Bodies with no more of a gap than this touch.
const TOUCHING: Fx = fx!(0.25);

/// What happened to the sender on a task that has a plan.
#[instep_core::effect("instep.plan_news")]
pub(super) struct PlanReport {
    pub(super) task: Id,
    pub(super) update: Update,
}

#[instep_core::row]
pub(super) struct Soldier<'a> {
    pub(super) id: Id,
    pub(super) conduct: &'a mut Conduct,
    pub(super) orders: &'a mut Orders,
    pub(super) errand: &'a mut Errand,
    pub(super) body: &'a Body,
    pub(super) mover: &'a mut Mover,
    pub(super) weapon: Option<&'a mut Weapon>,
    pub(super) lookout: Option<&'a Lookout>,
    pub(super) stance: Option<&'a Stance>,
    class: Option<&'a MoverClass>,
    pub(super) pace: Option<&'a mut Pace>,
    pub(super) facing: Option<&'a mut Facing>,
}

/// Whatever can be followed.
pub(super) type Leaders<'a> = Query<'a, (Option<&'static Body>, Option<&'static Footprint>)>;

#[instep_core::params]
pub(super) struct Around<'a> {
    pub(super) data: TaskData<'a>,
    pub(super) plans: Query<'a, &'static Plan>,
    pub(super) leaders: Leaders<'a>,
    pub(super) crowd: Derived<'a, Crowd>,
}

/// Whether a body touches one that passes a test. The test is given the body itself too.
pub(super) fn touches_any(body: &Body, crowd: &Crowd, filter: impl Fn(&Neighbour) -> bool) -> bool {
    let (at, reach) = (body.at(), body.radius() + TOUCHING);
    let touches = |other: &Neighbour| {
        other.body.at().is_within(at, reach + other.body.radius()) && filter(other)
    };
    crowd.nearest(at, reach + crowd.widest_radius(), touches).is_some()
}

impl Errand {
    /// Whether it is after an enemy that no order named.
    pub(super) fn is_fighting(&self, orders: &Orders) -> bool {
        matches!(self.doing, Activity::Pursue | Activity::Engage) && self.is_led(orders)
    }
}

impl Soldier<'_> {
    /// The same agent, as errands know it.
    pub(super) fn on_errand<'a>(&'a mut self, around: &'a Around<'_>) -> Agent<'a> {
        Agent {
            ground: self.ground(around),
            id: self.id,
            orders: self.orders,
            errand: self.errand,
            body: self.body,
            mover: self.mover,
            weapon: self.weapon.as_deref_mut(),
        }
    }

    pub(super) fn ground<'a>(&self, around: &'a Around<'_>) -> &'a Ground {
        around.data.ground.of(self.class)
    }

    pub(super) fn plan<'a>(&self, around: &'a Around<'_>) -> Option<&'a Plan> {
        around.plans.get(self.conduct.task?)
    }

    pub(super) fn report(&self, update: Update, out: &mut Outbox<PlanReport>) {
        if let Some(task) = self.conduct.task {
            out.send(PlanReport { task, update });
        }
    }

    pub(super) fn halt(&mut self) {
        self.errand.doing = Activity::Nothing;
        self.mover.stop();
    }

    /// Stops, and has its task release it.
    pub(super) fn leave(&mut self, update: Update, out: &mut Outbox<PlanReport>) {
        self.report(update, out);
        self.halt();
        fall_out(self.pace.as_deref_mut());
    }

    /// Whether a marcher is to be looked at in this tick.
    #[inline]
    pub(super) fn is_due(&self, around: &Around<'_>) -> bool {
        self.errand.marchers_sleep(self.id, self.body, self.mover, *around.data.now) == 1
    }

    pub(super) fn look(&mut self, around: &Around<'_>) -> Option<Update> {
        let ground = self.ground(around);
        self.errand.march(self.body, self.mover, ground)
    }
}
