//! What players can ask for, who may ask it, and what it sets going.

use instep::breakables::Breaker;
use instep::orders::{ChaseAttack, MoveTo};
use instep::prelude::*;
use instep::space::{Body, Cell, Terrain};
use instep::tasks::{Order, Orders, TaskKind, Tasks, Template};

use crate::deeds::{Deed, MAX_SOLDIERS, parties};
use crate::settings::Settings;
use crate::templates::{Advance, Assault, Dispatch};
use crate::{Soldier, Squad, Tally, Wall};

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
    /// Gives an order to any of the sender's soldiers.
    #[since(2)]
    Order {
        /// At most [`MAX_SOLDIERS`]. Those who have died since are left out.
        soldiers: Vec<Id>,
        /// What they are to do.
        deed: Deed,
        /// Whether it waits for their earlier orders, and does not replace them.
        is_queued: bool,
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
    let on_map = |goal: Vec2| {
        require(view.asset::<Terrain>().contains(Cell::of(goal)), "the goal is off the map")
    };
    let is_enemy = |target: Id| {
        let team = wall_owner(target).or(view.get::<Body>(target).map(|body| body.team));
        require(team.is_some() && team != player.seat(), "the target is not the other team's")
    };
    match command {
        Command::March { squads, goal } => commands_all(squads).and(on_map(*goal)),
        Command::Attack { squads, target } => commands_all(squads).and(is_enemy(*target)),
        Command::Order { soldiers, deed, .. } => {
            require(soldiers.len() <= MAX_SOLDIERS, "it names too many soldiers")?;
            let is_own = |id: Id| {
                view.get::<Orders>(id).is_some()
                    && view.get::<Body>(id).is_some_and(|body| Some(body.team) == player.seat())
            };
            require(
                soldiers.iter().all(|&id| is_own(id) || !view.contains(id)),
                "it names a soldier that is not the sender's",
            )?;
            match *deed {
                Deed::Move(goal) | Deed::AttackMove(goal) => on_map(goal),
                Deed::Attack { target, at } if view.contains(target) => {
                    is_enemy(target).and(on_map(at))
                }
                Deed::Attack { at, .. } => on_map(at),
                Deed::Stop | Deed::Hold => Ok(()),
            }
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
    /// A squad's members, if its latest order has ended.
    pub(crate) fn members_if_idle(&mut self, squad: Id) -> &[Id] {
        self.squads.get_mut(squad).filter(|it| it.task.is_none()).map_or(&[], |it| &it.members)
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
            self.start::<T, K>(id, order);
        }
    }

    /// Gives a task to some of a squad's soldiers.
    pub(crate) fn detail<T: Template<Payload = Dispatch>, K: TaskKind>(
        &mut self,
        (squad, soldiers, is_queued): (Id, &[Id], bool),
        kind: K,
    ) {
        let order = Order::new(kind, soldiers.iter().copied());
        self.start::<T, K>(squad, if is_queued { order.queued() } else { order });
    }

    fn start<T: Template<Payload = Dispatch>, K: TaskKind>(&mut self, id: Id, order: Order<K>) {
        let Some(squad) = self.squads.get_mut(id) else { return };
        squad.task = Some(self.tasks.start::<T, K>(order, Dispatch { squad: id }));
        self.tally.tasks_started = self.tally.tasks_started.saturating_add(1);
    }
}

pub(crate) fn apply_commands(
    commands: Inputs<Command>,
    (members, entities): (Query<(&Soldier, &Body)>, Query<Id>),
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
            Command::Order { soldiers, deed, is_queued } => {
                let find = |id| members.get(id).map(|(soldier, body)| (soldier.squad, body));
                for (squad, party) in parties(soldiers, find) {
                    let who = (squad, party.soldiers.as_slice(), *is_queued);
                    // Their trees fight whoever is near, whatever the order.
                    match deed.among(&entities) {
                        Deed::Move(goal) | Deed::AttackMove(goal) => {
                            orders.detail::<Advance, _>(who, MoveTo::new(goal))
                        }
                        Deed::Attack { target, .. } => {
                            orders.detail::<Assault, _>(who, ChaseAttack::new(target))
                        }
                        Deed::Stop | Deed::Hold => {
                            orders.detail::<Advance, _>(who, MoveTo::new(party.middle))
                        }
                    }
                }
            }
        }
    }
}

pub(crate) fn rebuild(walls: &mut Breaker<Wall>, wall: Id) {
    if let Some(next) = walls.get(wall).map(|(breakable, _)| breakable.generation().next()) {
        let _ = walls.apply_generation(wall, next);
    }
}
