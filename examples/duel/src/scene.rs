//! What the viewer shows.

use instep::prelude::*;
use instep::{Form, Scene, Tone};

use crate::arena::{Arena, SIZE};
use crate::fighters::{self, Fighter};
use crate::shots::{self, Shot};

pub fn paint(view: &View, scene: &mut Scene) {
    let (width, height) = (SIZE.x.floor() as u32, SIZE.y.floor() as u32);
    scene.grid(width, vec![Tone::Ground; (width * height) as usize]);
    for pillar in view.asset::<Arena>().pillars() {
        scene.figure(None, Form::Disc(pillar.at(), pillar.radius), Tone::Obstacle);
    }
    for (id, fighter) in view.iter::<(Id, &Fighter)>().filter(|(_, fighter)| fighter.is_up()) {
        let (tone, muzzle) = (Tone::Team(fighter.seat), fighter.controls.aim.times(Fx::ONE));
        scene.figure(id, Form::Disc(fighter.at, fighters::RADIUS), tone);
        scene.figure(None, Form::Outline(vec![fighter.at, fighter.at + muzzle]), tone);
    }
    for (id, shot) in view.iter::<(Id, &Shot)>() {
        let tone = view.get::<Fighter>(shot.owner).map_or(Tone::Hint, |it| Tone::Team(it.seat));
        scene.figure(id, Form::Disc(shot.at, shots::RADIUS), tone);
    }
    if let Some(fighter) = scene.subject().and_then(|id| view.get::<Fighter>(id)) {
        let panel = scene.panel("Fighter").fact("player", fighter.seat);
        panel.fact("health", fighter.health).fact("score", fighter.score);
    }
}
