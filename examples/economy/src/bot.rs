//! A player that uses every command. It remembers nothing, so a restored match goes on alike.

use instep::prelude::*;
use instep::space::{Body, Footprint};
use instep::tasks::Orders;

use crate::agents::{Role, Worker};
use crate::buildings::{Building, Factory, Palisade};
use crate::commands::{Command, Job};
use crate::jobs::Treasury;
use crate::mining::Mine;
use crate::teams::HOMES;

/// The ticks between a bot's decisions.
const PERIOD: u32 = 20;
/// How many soldiers set out together.
const RAID: usize = 3;
/// How far from a building they gather, in metres. From there they can see it.
const STAND_OFF: Fx = fx!(4);

pub fn commands(view: &View, team: u8) -> Vec<Command> {
    if !view.tick().get().is_multiple_of(PERIOD) {
        return Vec::new();
    }
    let idle = |are_workers: bool| -> Vec<Id> {
        let agents = view.iter::<(Id, &Body, &Orders, Option<&Worker>)>();
        let idle = agents.filter(|(_, body, orders, worker)| {
            body.team == team && orders.ordered().is_none() && worker.is_some() == are_workers
        });
        idle.map(|(id, ..)| id).collect()
    };
    let order =
        |agents: &[Id], job, is_queued| Command::Order { agents: agents.to_vec(), job, is_queued };
    let (workers, soldiers) = (idle(true), idle(false));

    let mut commands = Vec::from_iter(spend(view, team));
    if let Some((mine, _)) = view.iter::<(Id, &Mine)>().next().filter(|_| !workers.is_empty()) {
        commands.push(order(&workers, Job::Gather(mine), false));
    }
    let enemy = view.iter::<(Id, &Factory)>().find(|(_, factory)| factory.team != team);
    if let Some((factory, _)) = enemy.filter(|_| soldiers.len() >= RAID) {
        // Soldiers walk round what they cannot shoot through, unless they are told to break it.
        let palisade = view.iter::<(Id, &Palisade)>().find(|(_, palisade)| palisade.team != team);
        let home = HOMES[usize::from(team)].centre();
        for target in palisade.map(|(id, _)| id).into_iter().chain([factory]) {
            let Some(face) = view.get::<Footprint>(target).and_then(|it| it.nearest_point(home))
            else {
                continue;
            };
            // They cannot attack what the team has not seen.
            let outpost = face + (home - face).with_length(STAND_OFF);
            commands.push(order(&soldiers, Job::Move(outpost), true));
            commands.push(order(&soldiers, Job::Attack(target), true));
        }
    }
    commands
}

/// A palisade first, then a fourth worker and a second factory, and then soldiers.
fn spend(view: &View, team: u8) -> Option<Command> {
    let home = HOMES[usize::from(team)];
    let own = view.iter::<(Id, &Factory)>().filter(|(_, factory)| factory.team == team);
    let (factory, Factory { queue, .. }) = own.min_by_key(|(_, factory)| factory.queue.len())?;
    let workers = view.iter::<(&Body, &Worker)>().filter(|(body, _)| body.team == team).count();
    let annex = home.offset(0, -6);
    let (command, cost) = if !view.iter::<&Palisade>().any(|palisade| palisade.team == team) {
        let at = home.offset(if team == 0 { 5 } else { -3 }, -1);
        (Command::Build { building: Building::Palisade, at }, Building::Palisade.cost())
    } else if workers + queue.len() < 4 {
        (Command::Train { factory, role: Role::Worker }, Role::Worker.cost())
    } else if Factory::footprint(annex).fits(view) {
        (Command::Build { building: Building::Factory, at: annex }, Building::Factory.cost())
    } else {
        (Command::Train { factory, role: Role::Soldier }, Role::Soldier.cost())
    };
    (view.single::<Treasury>().gold[usize::from(team)] >= cost).then_some(command)
}
