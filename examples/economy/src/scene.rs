//! What the viewer shows, beyond the map, fog, bodies, shots and buildings that the engine's modules draw.

use instep::prelude::*;
use instep::space::Footprint;
use instep::{Form, Scene, Tone};

use crate::buildings::Factory;

pub fn paint(view: &View, scene: &mut Scene) {
    for (id, factory, footprint) in view.iter::<(Id, &Factory, &Footprint)>() {
        scene.figure(id, Form::Disc(footprint.centre(), Fx::ONE), Tone::Team(factory.team));
    }
    if let Some(factory) = scene.subject().and_then(|id| view.get::<Factory>(id)) {
        scene.panel("Factory").fact("queue", format!("{:?}", factory.queue));
    }
}
