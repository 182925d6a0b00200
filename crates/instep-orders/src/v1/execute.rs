//! Updates each agent that is on a MoveTo or a ChaseAttack, under version 1.
//!
//! Most agents need nothing in most ticks, so each sleeps until it next may.

use instep_core::{Derived, Emit, Fx, Id, Meter, Now, Outbox, Query, Stagger, Tick, fx, prefetch};
use instep_space::{Body, Cell, Ground, Mover};
use instep_task::{Duty, Orders};

use super::move_to::{approach, has_settled};
use crate::errand::{Activity, MAX_SLEEP};
use crate::pursuit::PursuitStep;
use crate::report::{Report, Update};
use crate::target::{Target, Targets, locate};
use crate::{ChaseAttack, Errand, MoveTo, Strike, Weapon};

/// Those who need attention are listed among this many rows, which are then still in the cache.
const BLOCK: usize = 256;
/// A marcher that may get there before its next turn is looked at this often.
const ARRIVAL_PERIOD: u32 = 2;
/// How far a crowd may carry a marcher between two turns.
const CARRIED: Fx = fx!(1);

struct Agent<'a> {
    id: Id,
    orders: &'a Orders,
    errand: &'a mut Errand,
    body: &'a Body,
    mover: &'a mut Mover,
    weapon: Option<&'a mut Weapon>,
}

type Columns = (
    &'static Orders,
    &'static mut Errand,
    &'static Body,
    &'static mut Mover,
    Option<&'static mut Weapon>,
);

#[instep_core::params]
pub(crate) struct TaskData<'a> {
    marches: Query<'a, &'static MoveTo>,
    chases: Query<'a, &'static ChaseAttack>,
    targets: Targets<'a>,
    ground: Derived<'a, Ground>,
    now: Now,
    meter: Meter,
}

type Outboxes = (Outbox<Strike>, Outbox<Report>);

impl Agent<'_> {
    /// `target` is its target, if that was looked up ahead.
    #[inline(never)]
    fn update(mut self, mut target: Option<Target<'_>>, data: &TaskData<'_>, out: &mut Outboxes) {
        let (duty, now) = (self.orders.duty(), *data.now);
        let is_new = !self.errand.is_for(duty);
        if is_new {
            self.begin(duty, data);
            target = None;
        }
        let is_engaging = self.errand.doing == Activity::Engage;
        if is_engaging {
            self.errand.doing = Activity::Pursue;
            self.weapon.iter_mut().for_each(|weapon| weapon.cancel_windup());
        }
        if self.errand.is_marching() {
            self.march(now, out);
        } else if self.errand.doing == Activity::Pursue
            && (is_new || is_engaging || !is_waiting(self.mover, self.weapon.as_deref(), now))
        {
            self.pursue(target, data, out);
        }
        let ticks = match self.errand.doing {
            Activity::Nothing => return,
            // By the next tick its mover knows whether there is a route.
            Activity::March if is_new => 1,
            Activity::March | Activity::Settle => self.marchers_sleep(now),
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

    fn marchers_sleep(&self, now: Tick) -> u32 {
        let near = match self.errand.doing {
            Activity::March => Fx::from_int(self.errand.approach.into()),
            _ => self.body.radius() * 2,
        };
        let is_near = self
            .mover
            .is_goal_near(self.body, near + CARRIED + self.mover.speed * MAX_SLEEP as i32);
        Stagger::of_batch(self.id)
            .ticks_until_due(now, if is_near { ARRIVAL_PERIOD } else { MAX_SLEEP })
    }

    fn march(&mut self, now: Tick, out: &mut Outboxes) {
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

    fn report(&mut self, update: Update, (_, reports): &mut Outboxes) {
        if let Some(task) = self.errand.task {
            reports.send(Report { task, update });
        }
    }

    fn finish(&mut self) {
        *self.errand = Errand::idle(self.orders.duty());
        self.mover.stop();
        self.weapon.iter_mut().for_each(|weapon| weapon.cancel_windup());
    }

    fn begin(&mut self, duty: Duty, data: &TaskData<'_>) {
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

    fn leave_march(&mut self, update: Update, out: &mut Outboxes) {
        self.report(update, out);
        self.finish();
    }

    fn pursue(&mut self, found: Option<Target<'_>>, data: &TaskData<'_>, out: &mut Outboxes) {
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
                let (strikes, _) = out;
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

pub(crate) fn run_errands(
    mut agents: Query<'_, Columns>,
    data: TaskData<'_>,
    mut strikes: Emit<'_, Strike>,
    mut reports: Emit<'_, Report>,
) {
    let now = *data.now;
    agents.for_each_chunk_emitting((&mut strikes, &mut reports), |chunk, mail| {
        let (ids, (orders, errands, bodies, movers, mut weapons)) = chunk.into_columns();
        let (mut due, mut targets) = ([0; BLOCK], Vec::with_capacity(BLOCK));
        for start in (0..ids.len()).step_by(BLOCK) {
            // Written always and kept sometimes, since who is due is as good as random.
            let (mut count, rows) = (0, orders[start..].iter().zip(&errands[start..]));
            for (row, (order, errand)) in (start..start + BLOCK).zip(rows) {
                prefetch(orders, row + BLOCK / 2);
                prefetch(errands, row + BLOCK / 2);
                due[count % BLOCK] = row;
                count += usize::from(!errand.is_for(order.duty()) | errand.is_awake(now));
            }
            // Each step is taken for all before the next, so that the waits for memory overlap.
            for &row in &due[..count] {
                prefetch(ids, row);
                prefetch(bodies, row);
                prefetch(movers, row);
                weapons.iter().for_each(|weapons| prefetch(weapons, row));
            }
            targets.clear();
            targets.extend(due[..count].iter().map(|&row| {
                let weapon = weapons.as_ref().map(|weapons| &weapons[row]);
                let id = errands[row].target.filter(|_| !is_waiting(&movers[row], weapon, now));
                let target = data.targets.get(id?)?;
                target.0.inspect(|body| prefetch(std::slice::from_ref(*body), 0));
                Some(target)
            }));
            for (&target, &row) in targets.iter().zip(&due) {
                let agent = Agent {
                    id: ids[row],
                    orders: &orders[row],
                    errand: &mut errands[row],
                    body: &bodies[row],
                    mover: &mut movers[row],
                    weapon: weapons.as_mut().map(|weapons| &mut weapons[row]),
                };
                agent.update(target, &data, mail.of(ids[row]));
            }
        }
    });
}
