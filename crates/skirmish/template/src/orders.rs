//! What a player can ask for. Commands are the only way to change a match.

use instep::Presence;
use instep::orders::AttackMove;
use instep::prelude::*;
use instep::prototypes::{Place, PrototypeId, PrototypeTable};
use instep::space::{Body, Cell, Mover, Terrain};
use instep::tasks::{Bindings, NoPayload, Order, Tasks, Template};

use crate::units::{self, Absent, Base, Cost, Kind};

/// How far from the middle of its base a recruit appears.
const YARD: Fx = fx!(2.5);

#[instep::command("command")]
#[derive(Clone, Copy, Debug)]
pub enum Command {
    /// Buy a unit.
    Recruit(PrototypeId),
    /// Send all of the player's units to a place. They fight whatever they meet.
    Attack(Vec2),
}

#[instep::event("recruited", sentence = "player {team} recruited the {kind} {unit}")]
pub struct Recruited {
    pub unit: Id,
    pub kind: PrototypeId,
    pub team: u8,
}

/// Drops a command that no player may give. A cheater can send anything.
pub fn validate(view: &View, _: Player, command: &Command) -> Result<(), String> {
    match *command {
        Command::Recruit(kind) if units::for_sale(view).all(|(sold, _)| sold != kind) => {
            Err("that cannot be recruited".to_owned())
        }
        Command::Attack(goal) if !view.asset::<Terrain>().contains(Cell::of(goal)) => {
            Err("that place is off the map".to_owned())
        }
        _ => Ok(()),
    }
}

pub fn recruit(
    commands: Inputs<Command>,
    prototypes: Asset<PrototypeTable>,
    mut bases: Query<(&mut Base, &Body)>,
    mut rng: Rng,
    mut spawner: Spawner,
    mut recruited: Emit<Recruited>,
) {
    for (player, command) in commands.iter() {
        // Gold is checked here, since a validator cannot see what the tick's other commands spend.
        if let Command::Recruit(kind) = *command
            && let Some(&Cost(cost)) = prototypes[kind].get()
            && let Some((base, body)) = bases.iter_mut().find(|(_, body)| owns(player, body))
            && base.gold >= cost
        {
            base.gold -= cost;
            let place = Place::at(body.at() + rng.angle().direction() * YARD).with_team(body.team);
            let unit = spawner.instantiate(kind, place, Kind(kind));
            recruited.send(Recruited { unit, kind, team: body.team });
        }
    }
}

pub fn attack(commands: Inputs<Command>, units: Query<(Id, &Body), With<Mover>>, mut tasks: Tasks) {
    for (player, command) in commands.iter() {
        if let Command::Attack(goal) = *command {
            let army = units.iter().filter(|(_, body)| owns(player, body)).map(|(id, _)| id);
            tasks.start::<Advance, _>(Order::new(AttackMove::new(goal), army), NoPayload);
        }
    }
}

pub fn note_absence(commands: Inputs<Command>, mut absent: SingleMut<Absent>) {
    for (player, change) in commands.presence() {
        match (player.seat(), change) {
            (Some(seat), Presence::Joined) => _ = absent.0.remove(&seat),
            (seat, _) => absent.0.extend(seat),
        }
    }
}

fn owns(player: Player, body: &Body) -> bool {
    player.seat() == Some(body.team)
}

/// An order runs as a task, and its template says what the game does when it arrives or ends.
pub struct Advance;

impl Template for Advance {
    const KEY: &'static str = "advance";
    type Payload = NoPayload;

    fn bind(bindings: &mut Bindings<Self>) {
        bindings.ignore::<AttackMove>();
    }
}
