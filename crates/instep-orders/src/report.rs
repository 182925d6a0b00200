//! Passes what happened to agents on to their tasks.

use std::collections::{BTreeMap, BTreeSet};

use instep_core::{Effects, Fx, Id, Query, SingleMut, Without};
use instep_space::{Body, Ground, Grounds, Mover};
use instep_task::{Orders, Progress, Reason, Task};

use crate::errand::Activity;
use crate::places::{Places, next_in_disc};
use crate::{ChaseAttack, ChaseEvent, Errand, MoveEvent, MoveTo};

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
    chases: Query<'a, &'static ChaseAttack>,
}

impl Incomplete<'_> {
    /// The duty of each that has one, and its `Id`.
    pub(crate) fn duties(&self) -> BTreeSet<(Id, Id)> {
        let all = self.errandless.iter().chain(self.bodiless.iter()).chain(self.moverless.iter());
        all.filter_map(|(agent, orders)| Some((orders.duty().task()?, agent))).collect()
    }
}

/// The agents that leave marches in one tick.
#[derive(Default)]
pub(crate) struct Leavers {
    /// For each march: how many have left it, and whether the last to leave would leave it done.
    counts: BTreeMap<Id, (u32, bool)>,
    arrivals: Vec<(Id, Id)>,
}

impl Leavers {
    fn count(&mut self, task: Id, leaves_it_done: bool) {
        let (count, is_done) = self.counts.entry(task).or_default();
        (*count, *is_done) = (*count + 1, *is_done || leaves_it_done);
    }

    pub(crate) fn arrive(&mut self, task: Id, agent: Id, progress: &mut Progress<'_>) {
        progress.report::<MoveTo>(task, Some(agent), &MoveEvent::Arrived);
        self.arrivals.push((task, agent));
        self.count(task, true);
    }

    pub(crate) fn cut_off(&mut self, task: Id, agent: Id, progress: &mut Progress<'_>) {
        progress.report::<MoveTo>(task, Some(agent), &MoveEvent::CutOff);
        progress.release(task, agent, Reason::Unreachable);
        self.count(task, false);
    }

    /// For an agent that lacks something that an errand needs.
    pub(crate) fn dismiss(
        &mut self,
        (id, task): (Id, &Task),
        agent: Id,
        progress: &mut Progress<'_>,
    ) {
        progress.release(id, agent, Reason::NoAgentsLeft);
        self.count(id, task.finished() > 0);
    }

    /// `remaining` gives how many agents a march had before they left.
    pub(crate) fn conclude(
        self,
        progress: &mut Progress<'_>,
        mut remaining: impl FnMut(Id) -> Option<u32>,
    ) {
        // Last, so that the reason that a task ends for does not hang on its agents' ids.
        for (task, agent) in self.arrivals {
            progress.release(task, agent, Reason::Done);
        }
        for (id, (count, is_done)) in self.counts {
            if is_done && remaining(id) == Some(count) {
                progress.report::<MoveTo>(id, None, &MoveEvent::AllArrived);
            }
        }
    }
}

/// Sends an agent that is near the goal to a place of its own.
pub(crate) fn give_place(
    agent: Id,
    id: Id,
    (task, order): (&Task, &mut MoveTo),
    agents: &mut Query<'_, (&Body, &mut Mover, &mut Errand)>,
    (places, ground): (&mut Places, &Ground),
) {
    let Some((body, goal)) =
        agents.get_mut(agent).and_then(|(body, mover, _)| Some((*body, mover.goal()?)))
    else {
        return;
    };
    // A mover rounds its goal.
    let is_shared = goal.is_within(order.goal, Fx::ONE / 1024);
    let place = if task.given().len() == 1 {
        goal
    } else if is_shared && ground.is_clear_around(goal, order.radius) {
        goal + next_in_disc(order, task.given().len(), &body)
    } else {
        // Each side of a blocked goal has places for those who come from there.
        let member = |&member: &Id| {
            let (body, mover, _) = agents.get_mut(member)?;
            (is_shared || mover.goal() == Some(goal)).then_some(*body)
        };
        places.next((id, goal), &body, || task.given().iter().filter_map(member).collect(), ground)
    };
    if let Some((_, mover, errand)) = agents.get_mut(agent) {
        mover.go_to(place);
        errand.doing = Activity::Settle;
    }
}

pub(crate) fn report_errands(
    reports: Effects<'_, Report>,
    mut marches: Query<'_, (&Task, &mut MoveTo)>,
    mut agents: Query<'_, (&Body, &mut Mover, &mut Errand)>,
    incomplete: Incomplete<'_>,
    (grounds, mut places): (Grounds<'_>, SingleMut<'_, Places>),
    progress: Progress<'_>,
) {
    places.retain(|task| marches.get_mut(task).is_some());
    pass_on(reports, marches, incomplete, progress, |agent, task, march| {
        give_place(agent, task, march, &mut agents, (&mut places, grounds.of(agent)))
    });
}

/// Tells each task what happened to its agents. `near` is given each agent that has come near to
/// its goal, and that march.
pub(crate) fn pass_on(
    reports: Effects<'_, Report>,
    mut marches: Query<'_, (&Task, &mut MoveTo)>,
    incomplete: Incomplete<'_>,
    mut progress: Progress<'_>,
    mut near: impl FnMut(Id, Id, (&Task, &mut MoveTo)),
) {
    let mut leavers = Leavers::default();
    for (agent, &Report { task, update }) in
        reports.iter().filter_map(|sent| Some((sent.sender()?, &**sent)))
    {
        match update {
            Update::Near => {
                if let Some(march) = marches.get_mut(task) {
                    near(agent, task, march);
                }
            }
            Update::Arrived => leavers.arrive(task, agent, &mut progress),
            Update::CutOff => leavers.cut_off(task, agent, &mut progress),
            Update::Struck => {
                progress.report::<ChaseAttack>(task, Some(agent), &ChaseEvent::Struck)
            }
            Update::Lost(reason) => {
                progress.report::<ChaseAttack>(task, Some(agent), &ChaseEvent::TargetLost);
                progress.release(task, agent, reason);
            }
        }
    }
    for (id, agent) in incomplete.duties() {
        if let Some((task, _)) = marches.get_mut(id) {
            leavers.dismiss((id, task), agent, &mut progress);
        } else if incomplete.chases.contains(id) {
            progress.release(id, agent, Reason::NoAgentsLeft);
        }
    }
    leavers.conclude(&mut progress, |id| marches.get_mut(id).map(|(task, _)| task.remaining()));
}
