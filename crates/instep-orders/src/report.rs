//! Passes what happened to agents on to their tasks.

use std::collections::{BTreeMap, BTreeSet};

use instep_core::{Derived, Effects, Fx, Id, Now, Query, Without};
use instep_space::{Body, Ground, Mover};
use instep_task::{Orders, Progress, Reason, Task};

use crate::errand::Activity;
use crate::{ChaseAttack, ChaseEvent, Errand, MoveEvent, MoveTo};

/// One who cannot get to its place has arrived anyway after twice the time that it should take,
/// and this many ticks more.
const SETTLING_TICKS: u32 = 40;

#[instep_core::state]
#[derive(Clone, Copy)]
pub(crate) enum Update {
    Near,
    Arrived,
    CutOff,
    Struck,
    Lost(Reason),
}

/// What happened to the sender on a task.
#[instep_core::effect("errand.news")]
pub(crate) struct Report {
    pub(crate) task: Id,
    pub(crate) update: Update,
}

/// Those that take orders, but lack something that an errand needs.
#[instep_core::params]
pub(crate) struct Incomplete<'a> {
    errandless: Query<'a, (Id, &'static Orders), Without<Errand>>,
    bodiless: Query<'a, (Id, &'static Orders), Without<Body>>,
    moverless: Query<'a, (Id, &'static Orders), Without<Mover>>,
    pub(crate) chases: Query<'a, &'static ChaseAttack>,
}

impl Incomplete<'_> {
    /// The duty of each that has one, and its `Id`.
    pub(crate) fn duties(&self) -> BTreeSet<(Id, Id)> {
        let all = self.errandless.iter().chain(self.bodiless.iter()).chain(self.moverless.iter());
        all.filter_map(|(agent, orders)| Some((orders.duty().task()?, agent))).collect()
    }
}

pub(crate) fn report_errands(
    reports: Effects<'_, Report>,
    mut marches: Query<'_, (&Task, &mut MoveTo)>,
    mut agents: Query<'_, (&Body, &mut Mover, &mut Errand)>,
    incomplete: Incomplete<'_>,
    (ground, now): (Derived<'_, Ground>, Now),
    mut progress: Progress<'_>,
) {
    // For each march: how many have left it in this tick, and whether the last to leave would
    // leave it done.
    let mut leavers = BTreeMap::<Id, (u32, bool)>::new();
    let mut arrivals = Vec::new();
    for (agent, &Report { task, update }) in
        reports.iter().filter_map(|sent| Some((sent.sender()?, &**sent)))
    {
        match update {
            Update::Near => {
                let Some(((task, order), (body, mover, errand))) =
                    marches.get_mut(task).zip(agents.get_mut(agent))
                else {
                    continue;
                };
                let place = order.next_place(task.given().len(), body, &ground);
                let ticks = (body.at().distance(place) * 2 / mover.speed.max(Fx::DELTA))
                    .ceil()
                    .unsigned_abs();
                mover.go_to(place);
                (errand.doing, errand.deadline) = (Activity::Settle, *now + ticks + SETTLING_TICKS);
            }
            Update::Arrived => {
                progress.report::<MoveTo>(task, Some(agent), &MoveEvent::Arrived);
                arrivals.push((task, agent));
            }
            Update::CutOff => {
                progress.report::<MoveTo>(task, Some(agent), &MoveEvent::CutOff);
                progress.release(task, agent, Reason::Unreachable);
            }
            Update::Struck => {
                progress.report::<ChaseAttack>(task, Some(agent), &ChaseEvent::Struck)
            }
            Update::Lost(reason) => {
                progress.report::<ChaseAttack>(task, Some(agent), &ChaseEvent::TargetLost);
                progress.release(task, agent, reason);
            }
        }
        if let Update::Arrived | Update::CutOff = update {
            let (count, is_done) = leavers.entry(task).or_default();
            (*count, *is_done) = (*count + 1, *is_done || !matches!(update, Update::CutOff));
        }
    }
    for (id, agent) in incomplete.duties() {
        if let Some((task, _)) = marches.get_mut(id) {
            let (count, is_done) = leavers.entry(id).or_default();
            (*count, *is_done) = (*count + 1, *is_done || task.finished() > 0);
        } else if !incomplete.chases.contains(id) {
            continue;
        }
        progress.release(id, agent, Reason::NoAgentsLeft);
    }
    // Last, so that the reason that a task ends for does not hang on its agents' ids.
    arrivals.into_iter().for_each(|(task, agent)| progress.release(task, agent, Reason::Done));
    for (id, (count, is_done)) in leavers {
        if is_done && marches.get_mut(id).is_some_and(|(task, _)| task.remaining() == count) {
            progress.report::<MoveTo>(id, None, &MoveEvent::AllArrived);
        }
    }
}
