//! The two templates: what the siege does when a squad's order gets on, or ends.

use instep::orders::{ChaseAttack, ChaseEvent, MoveEvent, MoveTo};
use instep::prelude::*;
use instep::tasks::{Bindings, OnEnd, OnEvent, Reason, Template};

use crate::{Keep, Squad};

/// What each of the siege's tasks carries.
#[instep::component("dispatch")]
pub(crate) struct Dispatch {
    pub(crate) squad: Id,
}

fn count(counter: &mut u64) {
    *counter = counter.saturating_add(1);
}

/// Tells the squad that its order is over, unless it has had another since.
pub(crate) fn stand_down(task: Id, dispatches: &Query<&Dispatch>, squads: &mut Query<&mut Squad>) {
    if let Some(squad) = dispatches.get(task).and_then(|dispatch| squads.get_mut(dispatch.squad)) {
        squad.task.take_if(|latest| *latest == task);
    }
}

/// The template of marches.
pub(crate) struct Advance;

/// The lockstep variables of marches.
#[instep::singleton("advance")]
#[derive(Debug, Default)]
pub struct Advances {
    /// Soldiers who got where they were sent.
    pub arrivals: u64,
    /// For each team, those of them who were sent into the other's keep.
    pub stormers: [u64; 2],
    /// Marches that have ended.
    pub ended: u64,
    /// Why the latest did.
    pub last_reason: Option<Reason>,
}

impl Template for Advance {
    const KEY: &'static str = "advance";
    type Payload = Dispatch;

    fn bind(bindings: &mut Bindings<Self>) {
        bindings.variables::<Advances>().on_event(count_arrival).on_end(end_advance);
    }
}

fn count_arrival(
    call: &Sent<OnEvent<Advance, MoveTo>>,
    mut variables: SingleMut<Advances>,
    (tasks, squads, keeps): (Query<(&Dispatch, &MoveTo)>, Query<&Squad>, Query<&Keep>),
) {
    let Some((dispatch, order)) = tasks.get(call.task).filter(|_| call.event == MoveEvent::Arrived)
    else {
        return;
    };
    count(&mut variables.arrivals);
    if let Some(squad) = squads.get(dispatch.squad)
        && keeps
            .get(squad.keep)
            .is_some_and(|keep| keep.owner != squad.team && keep.centre == order.goal())
    {
        count(&mut variables.stormers[usize::from(squad.team)]);
    }
}

fn end_advance(
    call: &Sent<OnEnd<Advance, MoveTo>>,
    mut variables: SingleMut<Advances>,
    dispatches: Query<&Dispatch>,
    mut squads: Query<&mut Squad>,
) {
    count(&mut variables.ended);
    variables.last_reason = Some(call.reason);
    stand_down(call.task, &dispatches, &mut squads);
}

/// The template of attacks.
pub(crate) struct Assault;

/// The lockstep variables of attacks.
#[instep::singleton("assault")]
#[derive(Debug, Default)]
pub struct Assaults {
    /// Blows struck on orders.
    pub strikes: u64,
    /// Attacks that have ended.
    pub ended: u64,
    /// The latest target to have been brought down.
    pub last_felled: Option<Id>,
}

impl Template for Assault {
    const KEY: &'static str = "assault";
    type Payload = Dispatch;

    fn bind(bindings: &mut Bindings<Self>) {
        bindings.variables::<Assaults>().on_event(note_blow).on_end(end_assault);
    }
}

fn note_blow(
    call: &Sent<OnEvent<Assault, ChaseAttack>>,
    mut variables: SingleMut<Assaults>,
    orders: Query<&ChaseAttack>,
) {
    match call.event {
        ChaseEvent::Struck => count(&mut variables.strikes),
        ChaseEvent::TargetGone => {
            variables.last_felled = orders.get(call.task).map(ChaseAttack::target)
        }
        _ => {}
    }
}

fn end_assault(
    call: &Sent<OnEnd<Assault, ChaseAttack>>,
    mut variables: SingleMut<Assaults>,
    dispatches: Query<&Dispatch>,
    mut squads: Query<&mut Squad>,
) {
    count(&mut variables.ended);
    stand_down(call.task, &dispatches, &mut squads);
}
