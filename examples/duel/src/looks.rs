//! How the duel looks, to a front end and in the viewer.

use instep::prelude::*;
use instep::{Form, Looks, NO_TEAM, Scene, Thing, Tone};

use crate::arena::{Arena, SIZE};
use crate::fighters::{self, Fighter, HEALTH};
use crate::shots::{self, Shot};

/// It faces its aim. Its values are its health, its full health and its score.
pub const FIGHTER: u16 = 0;
pub const SHOT: u16 = 1;
pub const PILLAR: u16 = 2;

pub fn show(view: &View, looks: &mut Looks) {
    looks.names(|| ["fighter", "shot", "pillar"].map(String::from).into());
    let (width, height) = (SIZE.x.floor() as u32, SIZE.y.floor() as u32);
    looks.terrain(width, 0, || vec![Tone::Ground; (width * height) as usize]);
    let pillars = view.asset::<Arena>().pillars().map(|it| Thing::disc(it.at(), it.radius));
    looks.scenery(pillars.map(|pillar| pillar.look(PILLAR).tone(Tone::Obstacle)));
    looks.things::<&Fighter>(|fighter| {
        let values = [fighter.health.into(), HEALTH.into(), fighter.score.into()].map(Fx::from_int);
        let thing = Thing::disc(fighter.at, fighters::RADIUS).look(FIGHTER).team(fighter.seat);
        fighter.is_up().then(|| thing.facing(fighter.controls.aim.angle()).values(values))
    });
    looks.things::<&Shot>(|shot| {
        let team = view.get::<Fighter>(shot.owner).map_or(NO_TEAM, |owner| owner.seat);
        Some(
            Thing::disc(shot.at, shots::RADIUS).look(SHOT).team(team).facing(shot.velocity.angle()),
        )
    });
}

/// What the viewer says about the fighter that is selected.
pub fn describe(view: &View, scene: &mut Scene) {
    if let Some(fighter) = scene.subject().and_then(|id| view.get::<Fighter>(id)) {
        let panel = scene.panel("Fighter").fact("player", fighter.seat);
        panel.fact("health", fighter.health).fact("score", fighter.score);
        if !fighter.is_up() {
            // It is not in the picture, so a cross shows where it fell.
            for arm in [1, -1].map(|way| Vec2::new(fighters::RADIUS, fighters::RADIUS * way)) {
                let line = Form::Outline(vec![fighter.at - arm, fighter.at + arm]);
                scene.figure(scene.subject(), line, Tone::Team(fighter.seat));
            }
        }
    }
}
