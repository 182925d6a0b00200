//! Passes what happened to agents on to their tasks, under version 1.

use std::collections::BTreeMap;

use instep_core::{Derived, Effects, Fx, Id, Now, Query};
use instep_space::{Body, Ground, Mover};
use instep_task::{Progress, Reason, Task};

use super::move_to::next_place;
use crate::errand::Activity;
use crate::report::{Incomplete, Report, Update};
use crate::{ChaseAttack, ChaseEvent, Errand, MoveEvent, MoveTo};

/// One who cannot get to its place has arrived anyway after twice the time that it should take,
/// and this many ticks more.
const SETTLING_TICKS: u32 = 40;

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
                let place = next_place(order, task.given().len(), body, &ground);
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
