//! Updates each agent that is on a MoveTo or a ChaseAttack.
//!
//! Most agents need nothing in most ticks, so each sleeps until it next may.

use instep_breakable::Unit;
use instep_core::{
    Asset, Derived, Emit, Id, Leaving, Meter, Now, Outbox, Query, Tick, prefetch, prefetch_all,
};
use instep_space::{Body, Cell, Ground, Mover, MoverClass};
use instep_task::{Duty, Orders, Reason};
use instep_vision::Fog;

use crate::altitude::Altitudes;
use crate::errand::Activity;
use crate::march::set_off;
use crate::pursuit::PursuitStep;
use crate::reach::Attacker;
use crate::report::{Report, Update};
use crate::target::{Target, Targets, find, locate};
use crate::weapon::SendsBlows;
use crate::{Blow, ChaseAttack, Errand, MoveTo, Strike, Weapon};

/// Those who need attention are listed among this many rows at a time, a bit each.
const BLOCK: usize = u64::BITS as usize;
/// So many agents are updated in the time that a fetch from memory takes.
const AHEAD: usize = 4;
/// In a battle, about one agent in this many needs attention.
const USUAL_GAP: usize = 8;

pub(crate) struct Agent<'a> {
    pub(crate) id: Id,
    pub(crate) orders: &'a Orders,
    pub(crate) errand: &'a mut Errand,
    pub(crate) body: &'a Body,
    pub(crate) mover: &'a mut Mover,
    pub(crate) weapon: Option<&'a mut Weapon>,
    /// As its class finds it.
    pub(crate) ground: &'a Ground,
}

pub(crate) type Columns = (
    &'static Orders,
    &'static mut Errand,
    &'static Body,
    &'static mut Mover,
    Option<&'static mut Weapon>,
    Option<&'static MoverClass>,
);

#[instep_core::params]
pub(crate) struct TaskData<'a> {
    pub(crate) marches: Query<'a, &'static MoveTo>,
    pub(crate) chases: Query<'a, &'static ChaseAttack>,
    pub(crate) targets: Targets<'a>,
    pub(crate) ground: Derived<'a, Ground>,
    pub(crate) fog: Option<Derived<'a, Fog>>,
    altitudes: Altitudes<'a>,
    sends_blows: Asset<'a, SendsBlows>,
    pub(crate) now: Now,
    pub(crate) meter: Meter,
}

pub(crate) type Mail<'a> = ((Emit<'a, Strike>, Emit<'a, Blow>), Emit<'a, Report>);
pub(crate) type Outboxes = ((Outbox<Strike>, Outbox<Blow>), Outbox<Report>);

impl Agent<'_> {
    /// `target` is its target, if that was looked up ahead.
    #[inline(never)]
    fn update(mut self, mut target: Option<&Target<'_>>, data: &TaskData<'_>, out: &mut Outboxes) {
        let (duty, now) = (self.orders.duty(), *data.now);
        let is_new = !self.errand.is_for(duty);
        let is_engaging = !is_new && self.errand.doing == Activity::Engage;
        if is_new && self.errand.is_marching() && self.is_sent_in_vain(duty, data, out) {
            // The marches of other kinds are looked at by their own systems.
            if self.errand.task.is_some_and(|task| data.marches.contains(task)) {
                self.march(out);
            }
        } else {
            if is_new {
                self.begin(duty, data);
                target = None;
            } else if is_engaging {
                self.errand.doing = Activity::Pursue;
                self.begin_pursuit(None);
            }
            if self.errand.is_marching() {
                self.march(out);
            } else if self.errand.doing == Activity::Pursue {
                self.pursue(target, data, out);
            }
        }
        let ticks = match self.errand.doing {
            Activity::Nothing => return,
            // By the next tick its mover knows whether there is a route.
            Activity::March if is_new => 1,
            Activity::March | Activity::Settle => {
                self.errand.marchers_sleep(self.id, self.body, self.mover, now)
            }
            Activity::Pursue | Activity::Engage => self.errand.pursuers_sleep(
                self.id,
                self.body,
                self.mover,
                self.weapon.as_deref(),
                now,
            ),
        };
        self.errand.sleep(now, ticks);
    }

    fn march(&mut self, out: &mut Outboxes) {
        match self.errand.march(self.body, self.mover, self.ground) {
            Some(Update::Near) => self.report(Update::Near, out),
            Some(update) => self.leave_march(update, out),
            None => {}
        }
    }

    pub(crate) fn report(&mut self, update: Update, (_, reports): &mut Outboxes) {
        if let Some(task) = self.errand.task {
            reports.send(Report { task, update });
        }
    }

    pub(crate) fn finish(&mut self) {
        self.errand.clear(self.orders.duty());
        self.mover.stop();
        self.weapon.iter_mut().for_each(|weapon| weapon.cancel_windup());
    }

    pub(crate) fn begin(&mut self, duty: Duty, data: &TaskData<'_>) {
        let (errand, mover, weapon) = (*self.errand, *self.mover, self.weapon.as_deref().copied());
        self.finish();
        if let Some(task) = duty.task().filter(|&task| self.orders.ordered() == Some(task)) {
            self.errand.guard.obey(task, self.body);
        }
        match duty.task() {
            None if duty.leaf().is_some() => *self.mover = mover,
            None => {}
            Some(task) => match data.marches.get(task).ok_or_else(|| data.chases.get(task)) {
                Ok(order) if !order.is_under_way => self.errand.clear(Duty::default()),
                Ok(order) => {
                    (self.errand.doing, self.errand.approach) = (Activity::March, order.approach());
                    set_off(self.body, self.mover, order.goal, self.ground);
                    // A repeated order must not make it forget how long it has been held up.
                    let goals = mover.goal().zip(self.mover.goal());
                    if let Some((_, goal)) =
                        goals.filter(|&(old, new)| Cell::of(old) == Cell::of(new))
                    {
                        *self.mover = mover;
                        self.mover.go_to(goal);
                    }
                }
                Err(Some(&ChaseAttack { target, unit, leash, .. })) => {
                    *self.errand = Errand {
                        doing: Activity::Pursue,
                        target: Some(target),
                        is_at_unit: unit.is_some(),
                        leash,
                        ..*self.errand
                    };
                    if errand.target == Some(target) {
                        (self.errand.approach, self.errand.deadline) =
                            (errand.approach, errand.deadline);
                        *self.mover = mover;
                    }
                    self.weapon.iter_mut().zip(weapon).for_each(|(now, before)| **now = before);
                    self.begin_pursuit(unit.map(|(unit, _)| unit));
                }
                // A kind of the game's own.
                Err(None) => {}
            },
        }
    }

    pub(crate) fn leave_march(&mut self, update: Update, out: &mut Outboxes) {
        self.report(update, out);
        self.finish();
    }

    /// Ties the leash. A blow that has been begun at the same target goes on.
    fn begin_pursuit(&mut self, unit: Option<Unit>) {
        let errand = &mut *self.errand;
        errand.began_at = if errand.is_led(self.orders) {
            errand.guard.hold(errand.leash, self.body, self.mover)
        } else {
            errand.guard.origin
        };
        let mark = errand.target.map(|target| mark(target, unit));
        if let Some(weapon) = self.weapon.as_mut().filter(|weapon| Some(weapon.mark) != mark) {
            weapon.cancel_windup();
        }
    }

    /// Tries the first step of a leaf's ChaseAttack on a copy of a marcher. If the target is lost at
    /// once, the task is told, and the march need not be broken off.
    #[inline(never)]
    fn is_sent_in_vain(&mut self, duty: Duty, data: &TaskData<'_>, out: &mut Outboxes) -> bool {
        let is_leafs =
            |&task: &Id| self.orders.ordered() != Some(task) && data.chases.contains(task);
        let Some(task) = duty.task().filter(is_leafs) else { return false };
        let (mut errand, mut mover) = (*self.errand, *self.mover);
        let mut weapon = self.weapon.as_deref().copied();
        let mut copy =
            Agent { errand: &mut errand, mover: &mut mover, weapon: weapon.as_mut(), ..*self };
        copy.begin(duty, data);
        let (PursuitStep::Lost(reason), _) = copy.take_step(None, data) else { return false };
        self.errand.guard = errand.guard;
        let (_, reports) = out;
        reports.send(Report { task, update: Update::Lost(reason) });
        true
    }

    /// Gives what came of it, and the unit that it was aimed at.
    #[inline(always)]
    fn take_step(
        &mut self,
        found: Option<&Target<'_>>,
        data: &TaskData<'_>,
    ) -> (PursuitStep, Option<Unit>) {
        let task = self.errand.task.filter(|_| self.errand.is_at_unit);
        let chase = task.and_then(|task| data.chases.get(task));
        let (unit, corners) = chase.and_then(|chase| chase.unit).unzip();
        let found = match found {
            Some(&(body, footprint)) => Some((body, footprint)),
            None => self.errand.target.and_then(|target| data.targets.get(target)),
        };
        if let Some(fog) = &data.fog
            && let Some((target, (body, footprint))) = self.errand.target.zip(found)
            && !fog.may_attack(self.body.team, target, body, footprint)
        {
            return (PursuitStep::Lost(Reason::TargetLost), unit);
        }
        let aim = found
            .filter(|_| chase.is_none_or(|chase| !chase.is_unit_gone))
            .and_then(|found| locate(found, self.body.at(), corners, &data.meter));
        let Some((target, aim)) = self.errand.target.zip(aim) else {
            return (PursuitStep::Missing, unit);
        };
        if self.ground.has_classes()
            && !data.altitudes.can_hit(self.id, self.weapon.as_deref(), target)
        {
            return (PursuitStep::Lost(Reason::Unreachable), unit);
        }
        let attacker = Attacker::new(self.body, self.weapon.as_deref(), (self.ground, &data.meter));
        self.weapon.iter_mut().for_each(|weapon| weapon.mark = mark(target, unit));
        let (limbs, is_led) =
            ((&mut *self.mover, self.weapon.as_deref_mut()), self.errand.is_led(self.orders));
        (self.errand.pursue(&attacker, limbs, &aim, is_led, *data.now), unit)
    }

    fn pursue(&mut self, found: Option<&Target<'_>>, data: &TaskData<'_>, out: &mut Outboxes) {
        let (step, unit) = self.take_step(found, data);
        match (step, self.errand.target) {
            (PursuitStep::GoesOn, _) => {}
            (PursuitStep::Struck(at), Some(target)) => {
                data.sends_blows
                    .send(Strike { target, unit, from: self.body.at(), at }, &mut out.0);
                self.report(Update::Struck, out);
            }
            (PursuitStep::Lost(reason), _) => {
                self.report(Update::Lost(reason), out);
                self.finish();
            }
            _ => self.finish(),
        }
    }
}

/// Two targets may share one, at worst to the gain of one wind-up.
#[inline(always)]
fn mark(target: Id, unit: Option<Unit>) -> u16 {
    target.get() as u16 ^ unit.map_or(0, |unit| (unit.0 as u16).reverse_bits())
}

/// An agent that can no longer be given tasks stops carrying them out.
pub(crate) fn stop_unordered(
    leaving: Leaving<'_>,
    mut agents: Query<'_, (&Orders, &mut Errand, &mut Mover, Option<&mut Weapon>)>,
) {
    for id in leaving.iter() {
        let Some((_, errand, mover, weapon)) = agents.get_mut(id) else { continue };
        if errand.task.is_some() || errand.doing != Activity::Nothing {
            mover.stop();
        }
        *errand = Errand::default();
        weapon.into_iter().for_each(Weapon::cancel_windup);
    }
}

pub(crate) fn run_errands(agents: Query<'_, Columns>, data: TaskData<'_>, mail: Mail<'_>) {
    for_each_due(agents, &data, mail, |agent, target, out| agent.update(target, &data, out));
}

/// A bit for each of the first block of agents that has a new duty or has woken. It has no branch, since who is
/// due is as good as random.
#[inline(never)]
fn due_among(orders: &[Orders], errands: &[Errand], now: Tick) -> u64 {
    let count = orders.len().min(errands.len()).min(BLOCK);
    let mut due = 0;
    for (order, errand) in orders[..count].iter().zip(&errands[..count]) {
        prefetch(std::slice::from_ref(order), 2 * BLOCK);
        prefetch(std::slice::from_ref(errand), 2 * BLOCK);
        due = 2 * due + u64::from(!errand.is_for(order.duty()) | errand.is_awake(now));
    }
    due.reverse_bits() >> (BLOCK - count)
}

/// Calls `update` for each agent that has a new duty or has woken, with its target if it has one.
#[inline(always)]
pub(crate) fn for_each_due(
    mut agents: Query<'_, Columns>,
    data: &TaskData<'_>,
    ((mut strikes, mut blows), mut reports): Mail<'_>,
    update: impl Fn(Agent<'_>, Option<&Target<'_>>, &mut Outboxes) + Sync,
) {
    let (now, finder) = (*data.now, data.targets.finder());
    agents.for_each_chunk_emitting(((&mut strikes, &mut blows), &mut reports), |chunk, mail| {
        let (ids, (orders, errands, bodies, movers, mut weapons, classes)) = chunk.into_columns();
        let (mut due, mut done) = (Vec::with_capacity(ids.len() / 4), 0);
        for first in (0..ids.len()).step_by(BLOCK) {
            let mut left = due_among(&orders[first..], &errands[first..], now);
            while left != 0 {
                due.push(first + left.trailing_zeros() as usize);
                left &= left - 1;
            }
            // What an agent needs is asked for in two steps, while the agents before it are updated.
            let kept = if first + BLOCK < ids.len() { 2 * AHEAD } else { 0 };
            while done + kept < due.len() {
                if let Some(&row) = due.get(done + 2 * AHEAD) {
                    prefetch(ids, row);
                    prefetch(bodies, row);
                    // Every other mover ends in the next cache line.
                    prefetch(movers, row);
                    prefetch(movers, row + 1);
                    weapons.iter().for_each(|weapons| prefetch(weapons, row));
                    finder.prefetch_hint(errands[row].target.unwrap_or(ids[0]));
                    // Listing alone would ask for these faster than they can come.
                    let later = row + 3 * BLOCK..row + 3 * BLOCK + USUAL_GAP;
                    prefetch_all(orders.get(later.clone()).unwrap_or_default());
                    prefetch_all(errands.get(later).unwrap_or_default());
                    let row = due[done + AHEAD];
                    data.ground.prefetch(&bodies[row]);
                    finder.prefetch_row(errands[row].target.unwrap_or(ids[0]));
                }
                let row = due[done];
                let target = errands[row].target.and_then(|target| find(&finder, target));
                let agent = Agent {
                    id: ids[row],
                    orders: &orders[row],
                    errand: &mut errands[row],
                    body: &bodies[row],
                    mover: &mut movers[row],
                    weapon: weapons.as_mut().map(|weapons| &mut weapons[row]),
                    ground: classes
                        .map_or(&data.ground, |classes| data.ground.of(Some(&classes[row]))),
                };
                update(agent, target.as_ref(), mail.of(ids[row]));
                done += 1;
            }
        }
    });
}
