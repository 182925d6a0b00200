//! What a player can ask for: the only way into a match.

use instep::orders::{ChaseAttack, MoveTo};
use instep::prelude::*;
use instep::space::{Body, Cell};
use instep::tasks::{Order, TaskKind, Tasks};

use crate::agents::{Role, Worker};
use crate::buildings::{Building, Factory, MAX_QUEUE, Sites};
use crate::jobs::{Employer, Jobs, Treasury};
use crate::mining::Gather;
use crate::teams;

#[instep::command("command")]
#[derive(Clone, Debug)]
pub enum Command {
    Order { agents: Vec<Id>, job: Job, is_queued: bool },
    Build { building: Building, at: Cell },
    Train { factory: Id, role: Role },
}

#[instep::state]
#[derive(Clone, Copy, Debug)]
pub enum Job {
    Move(Vec2),
    Gather(Id),
    Attack(Id),
}

/// Refuses what is not the sender's to ask. Every peer runs it, so a cheat gains nothing.
pub fn validate(view: &View, sender: Player, command: &Command) -> Result<(), String> {
    let team = teams::team(sender).ok_or("the sender has no team")?;
    let is_allowed = match command {
        // An agent may have died while the command travelled. Tasks leave those out.
        Command::Order { agents, job, .. } => {
            agents.iter().filter(|&&agent| view.contains(agent)).all(|&agent| {
                let is_able = view.get::<Worker>(agent).is_some() || !matches!(job, Job::Gather(_));
                is_able && view.get::<Body>(agent).is_some_and(|body| body.team == team)
            })
        }
        Command::Build { .. } => true,
        Command::Train { factory, .. } => {
            view.get::<Factory>(*factory).is_some_and(|factory| factory.team == team)
        }
    };
    is_allowed.then_some(()).ok_or_else(|| format!("team {team} may not ask that"))
}

/// Gold and room are checked here, since the validator sees none of this tick's other commands.
pub fn obey(
    commands: Inputs<Command>,
    mut tasks: Tasks,
    mut sites: Sites,
    mut factories: Query<&mut Factory>,
    mut treasury: SingleMut<Treasury>,
) {
    for (sender, command) in commands.iter() {
        let Some(team) = teams::team(sender) else { continue };
        let gold = &mut treasury.gold[usize::from(team)];
        match *command {
            Command::Order { ref agents, job, is_queued } => match job {
                Job::Move(goal) => start(&mut tasks, MoveTo::new(goal), agents, is_queued, team),
                Job::Gather(mine) => start(&mut tasks, Gather { mine }, agents, is_queued, team),
                Job::Attack(foe) => {
                    start(&mut tasks, ChaseAttack::new(foe), agents, is_queued, team)
                }
            },
            Command::Build { building, at } => {
                if *gold >= building.cost() && sites.place(building, at, team) {
                    *gold -= building.cost();
                }
            }
            Command::Train { factory, role } => {
                let Some(factory) = factories.get_mut(factory) else { continue };
                if *gold >= role.cost() && factory.queue.len() < MAX_QUEUE {
                    *gold -= role.cost();
                    factory.queue.push_back(role);
                }
            }
        }
    }
}

fn start(tasks: &mut Tasks, kind: impl TaskKind, agents: &[Id], is_queued: bool, team: u8) {
    let order = Order::new(kind, agents.iter().copied());
    tasks.start::<Jobs, _>(if is_queued { order.queued() } else { order }, Employer { team });
}
