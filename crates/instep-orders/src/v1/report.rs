//! Passes what happened to agents on to their tasks, under version 1.

use instep_core::{Derived, Effects, Fx, Now, Query};
use instep_space::{Body, Ground, Mover};
use instep_task::{Progress, Task};

use super::move_to::next_place;
use crate::errand::Activity;
use crate::report::{Incomplete, Report, pass_on};
use crate::{Errand, MoveTo};

/// One who cannot get to its place has arrived anyway after twice the time that it should take,
/// and this many ticks more.
const SETTLING_TICKS: u32 = 40;

pub(crate) fn report_errands(
    reports: Effects<'_, Report>,
    marches: Query<'_, (&Task, &mut MoveTo)>,
    mut agents: Query<'_, (&Body, &mut Mover, &mut Errand)>,
    incomplete: Incomplete<'_>,
    (ground, now): (Derived<'_, Ground>, Now),
    progress: Progress<'_>,
) {
    pass_on(reports, marches, incomplete, progress, |agent, _, (task, order)| {
        let Some((body, mover, errand)) = agents.get_mut(agent) else { return };
        let place = next_place(order, task.given().len(), body, &ground);
        let ticks = (body.at().distance(place) * 2 / mover.speed.max(Fx::DELTA)).ceil();
        mover.go_to(place);
        (errand.doing, errand.deadline) =
            (Activity::Settle, *now + ticks.unsigned_abs() + SETTLING_TICKS);
    });
}
