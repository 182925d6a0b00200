//! A kind of task of the game's own: carrying gold from a mine to a factory, until none is left.

use instep::prelude::*;
use instep::space::{Body, Footprint, Mover};
use instep::tasks::{Orders, Progress, Reason, TaskKind};

use crate::agents::Worker;
use crate::buildings::Factory;

/// The gold that a worker carries at once.
const LOAD: u16 = 7;
/// How near a worker must be to a mine or a factory, in metres.
const REACH: Fx = fx!(1);

#[instep::component("mine")]
pub struct Mine {
    pub gold: u16,
}

#[instep::component("gather")]
pub struct Gather {
    pub mine: Id,
}

#[instep::state]
#[derive(Clone, Copy)]
pub struct Delivered(pub u16);

impl TaskKind for Gather {
    type Event = Delivered;
}

/// What a worker needs of the rest of the world. The fast path can write only the worker itself.
#[instep::effect("call")]
pub enum Call {
    Dig { mine: Id },
    Unload { task: Id },
    GiveUp { task: Id, reason: Reason },
}

/// Steers each worker: to the mine if it is empty-handed, or else to its team's nearest factory.
pub fn walk(
    mut workers: Query<(&Orders, &Worker, &Body, &mut Mover)>,
    gathers: Query<&Gather>,
    mines: Query<&Footprint, With<Mine>>,
    factories: Query<(&Factory, &Footprint)>,
    mut calls: Emit<Call>,
) {
    workers.for_each_emitting(&mut calls, |(orders, worker, body, mover), calls| {
        let Some(task) = orders.duty().task() else { return };
        let Some(&Gather { mine }) = gathers.get(task) else { return };
        let (goal, there, nowhere) = if worker.load == 0 {
            let face = mines.get(mine).and_then(|mine| mine.nearest_point(body.at()));
            (face, Call::Dig { mine }, Reason::Done)
        } else {
            let own = factories.iter().filter(|(factory, _)| factory.team == body.team);
            let doors = own.filter_map(|(_, footprint)| footprint.nearest_point(body.at()));
            let door = doors.min_by_key(|&door| (door - body.at()).length_key());
            (door, Call::Unload { task }, Reason::Unreachable)
        };
        match goal {
            Some(goal) if body.at().is_within(goal, REACH) => calls.send(there),
            Some(goal) => mover.go_to(goal),
            None => calls.send(Call::GiveUp { task, reason: nowhere }),
        }
    });
}

/// Answers the workers by rising `Id`, so every peer agrees on who gets the last gold.
pub fn serve(
    calls: Effects<Call>,
    mut workers: Query<&mut Worker>,
    mut mines: Query<&mut Mine>,
    mut progress: Progress,
    mut spawner: Spawner,
) {
    for call in calls.iter() {
        let Some(agent) = call.sender() else { continue };
        let Some(worker) = workers.get_mut(agent) else { continue };
        match **call {
            Call::Dig { mine: id } => {
                let Some(mine) = mines.get_mut(id) else { continue };
                worker.load = mine.gold.min(LOAD);
                mine.gold -= worker.load;
                if mine.gold == 0 {
                    spawner.despawn(id);
                }
            }
            Call::Unload { task } => {
                progress.report::<Gather>(task, Some(agent), &Delivered(worker.load));
                worker.load = 0;
            }
            Call::GiveUp { task, reason } => progress.release(task, agent, reason),
        }
    }
}
