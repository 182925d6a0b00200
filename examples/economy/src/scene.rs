//! What the viewer shows, beyond the map, bodies and buildings that the engine's modules draw.

use instep::prelude::*;
use instep::space::Footprint;
use instep::{Form, Scene, Tone};

use crate::buildings::Factory;
use crate::shots::Shot;

pub fn paint(view: &View, scene: &mut Scene) {
    for (id, shot) in view.iter::<(Id, &Shot)>() {
        scene.figure(id, Form::Disc(shot.at, fx!(0.15)), Tone::Team(shot.team));
    }
    for (id, factory, footprint) in view.iter::<(Id, &Factory, &Footprint)>() {
        scene.figure(id, Form::Disc(footprint.centre(), Fx::ONE), Tone::Team(factory.team));
    }
    if let Some(factory) = scene.subject().and_then(|id| view.get::<Factory>(id)) {
        scene.panel("Factory").fact("queue", format!("{:?}", factory.queue));
    }
}
