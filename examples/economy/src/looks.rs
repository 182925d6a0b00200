//! How the game looks, to a front end and in the viewer. The engine's modules add the map, the fog,
//! the palisades' stakes and the shots.

use instep::prelude::*;
use instep::space::{Body, Footprint};
use instep::{Looks, Scene, Tone};

use crate::agents::{Health, Worker};
use crate::buildings::{Factory, Palisade};
use crate::mining::Mine;

/// The engine's own looks have the number 0, and here only shots keep theirs.
pub const SHOT: u16 = 0;
/// Its values are its health and its load.
pub const WORKER: u16 = 1;
/// Its value is its health.
pub const SOLDIER: u16 = 2;
/// Its values are its health and the length of its queue.
pub const FACTORY: u16 = 3;
pub const PALISADE: u16 = 4;
/// Its value is its gold.
pub const MINE: u16 = 5;

pub fn show(_: &View, looks: &mut Looks) {
    let whole = |number: u16| Fx::from_int(number.into());
    looks.names(|| {
        ["shot", "worker", "soldier", "factory", "palisade", "mine"].map(String::from).into()
    });
    looks.things::<(&Body, &Health, &Worker)>(|(body, health, worker)| {
        Some(body.thing().look(WORKER).values([health.0, worker.load].map(whole)))
    });
    looks.things::<(&Body, &Health)>(|(body, health)| {
        Some(body.thing().look(SOLDIER).values([whole(health.0)]))
    });
    looks.things::<(&Footprint, &Health, &Factory)>(|(footprint, health, factory)| {
        let thing = footprint.thing().look(FACTORY).team(factory.team);
        let values = [health.0, factory.queue.len() as u16].map(whole);
        Some(thing.values(values).tone(Tone::Team(factory.team)))
    });
    looks.things::<(&Footprint, &Palisade)>(|(footprint, palisade)| {
        Some(footprint.thing().look(PALISADE).team(palisade.team))
    });
    looks.things::<(&Footprint, &Mine)>(|(footprint, mine)| {
        Some(footprint.thing().look(MINE).values([whole(mine.gold)]))
    });
}

/// What the viewer says about the factory or the agent that is selected.
pub fn describe(view: &View, scene: &mut Scene) {
    if let Some(factory) = scene.subject().and_then(|id| view.get::<Factory>(id)) {
        scene.panel("Factory").fact("queue", format!("{:?}", factory.queue));
    }
    if let Some(id) = scene.subject()
        && let Some((body, health)) = view.get::<Body>(id).zip(view.get::<Health>(id))
    {
        let role = if view.get::<Worker>(id).is_some() { "Worker" } else { "Soldier" };
        scene.panel(role).fact("team", body.team).fact("health", health.0);
    }
}
