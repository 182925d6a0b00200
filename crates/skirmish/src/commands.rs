//! What players can ask for, who may ask it, and what it sets going.

use instep::breakables::Breaker;
use instep::orders::{ChaseAttack, MoveTo};
use instep::prelude::*;
use instep::space::{Body, Cell, Terrain};
use instep::tasks::{Order, TaskKind, Tasks, Template};

use crate::settings::Settings;
use crate::templates::{Advance, Assault, Dispatch};
use crate::{Squad, Tally, Wall};

/// The most squads that one command can name.
const MAX_SQUADS: usize = 64;
/// An attack that has not been carried out by then is given up.
const ORDER_TICKS: u32 = 500;
const HUNT_LEASH_METRES: u16 = 80;

/// A player's command.
#[instep::command("command")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    /// Sends squads to a point on the map.
    March {
        /// The sender's own squads, at most 64.
        squads: Vec<Id>,
        /// Where to.
        goal: Vec2,
    },
    /// Sets squads on a soldier or a wall of the other team.
    Attack {
        /// The sender's own squads, at most 64.
        squads: Vec<Id>,
        /// Whom or what.
        target: Id,
    },
    /// Makes one of the sender's walls whole again.
    Rebuild {
        /// The wall.
        wall: Id,
    },
}

/// A command that fails this is dropped, on every peer alike.
pub(crate) fn validate(view: &View, player: Player, command: &Command) -> Result<(), String> {
    let require =
        |is_fine: bool, reason: &str| if is_fine { Ok(()) } else { Err(reason.to_owned()) };
    let commands_all = |squads: &[Id]| {
        require(squads.len() <= MAX_SQUADS, "it names too many squads")?;
        let is_own = |&squad: &Id| {
            view.get::<Squad>(squad).is_some_and(|squad| Some(squad.team) == player.seat())
        };
        require(squads.iter().all(is_own), "it names a squad that is not the sender's")
    };
    let wall_owner = |wall: Id| view.get::<Wall>(wall).map(|wall| wall.owner);
    match command {
        Command::March { squads, goal } => commands_all(squads).and(require(
            view.asset::<Terrain>().contains(Cell::of(*goal)),
            "the goal is off the map",
        )),
        Command::Attack { squads, target } => {
            let team = wall_owner(*target).or(view.get::<Body>(*target).map(|body| body.team));
            commands_all(squads).and(require(
                team.is_some() && team != player.seat(),
                "the target is not the other team's",
            ))
        }
        Command::Rebuild { wall } => require(
            wall_owner(*wall).is_some_and(|owner| Some(owner) == player.seat()),
            "that is not the sender's wall",
        ),
    }
}

#[instep::params]
pub(crate) struct SquadOrders<'a> {
    squads: Query<'a, &'static mut Squad>,
    tasks: Tasks<'a>,
    tally: SingleMut<'a, Tally>,
}

impl SquadOrders<'_> {
    pub(crate) fn is_idle(&mut self, squad: Id) -> bool {
        self.squads.get_mut(squad).is_some_and(|it| it.task.is_none() && !it.members.is_empty())
    }

    pub(crate) fn attack(&mut self, squads: &[Id], target: Id) {
        self.dispatch::<Assault, _>(
            squads,
            ChaseAttack::new(target).leash(HUNT_LEASH_METRES),
            true,
        );
    }

    pub(crate) fn dispatch<T: Template<Payload = Dispatch>, K: TaskKind + Clone>(
        &mut self,
        squads: &[Id],
        kind: K,
        times_out: bool,
    ) {
        for &id in squads {
            let Some(squad) = self.squads.get_mut(id) else { continue };
            let order = Order::new(kind.clone(), squad.members.iter().copied());
            let order = if times_out { order.timeout(ORDER_TICKS) } else { order };
            squad.task = Some(self.tasks.start::<T, K>(order, Dispatch { squad: id }));
            self.tally.tasks_started = self.tally.tasks_started.saturating_add(1);
        }
    }
}

pub(crate) fn apply_commands(
    commands: Inputs<Command>,
    mut orders: SquadOrders,
    mut walls: Breaker<Wall>,
    settings: Asset<Settings>,
) {
    for (_, command) in commands.iter() {
        match command {
            Command::March { squads, goal } => {
                orders.dispatch::<Advance, _>(squads, MoveTo::new(*goal), settings.marches_time_out)
            }
            Command::Attack { squads, target } => orders.attack(squads, *target),
            Command::Rebuild { wall } => rebuild(&mut walls, *wall),
        }
    }
}

pub(crate) fn rebuild(walls: &mut Breaker<Wall>, wall: Id) {
    if let Some(next) = walls.get(wall).map(|(breakable, _)| breakable.generation().next()) {
        let _ = walls.apply_generation(wall, next);
    }
}
