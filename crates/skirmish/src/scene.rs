//! What the viewer says about a soldier, a squad or a keep. The engine's modules draw the rest.

use instep::orders::Errand;
use instep::prelude::*;
use instep::space::{Body, Mover};
use instep::{Form, Scene, Tone};

use crate::kinds::Kinds;
use crate::{Keep, Soldier, Squad};

pub(crate) fn paint(view: &View, scene: &mut Scene) {
    let Some(id) = scene.subject() else { return };
    if let Some((soldier, body)) = view.get::<Soldier>(id).zip(view.get::<Body>(id)) {
        let kinds = view.asset::<Kinds>();
        let kind = &kinds[soldier.kind];
        let target = view.get::<Errand>(id).and_then(Errand::target);
        let panel = scene.panel("Soldier");
        panel
            .fact("kind", kinds.name(soldier.kind))
            .fact("team", body.team)
            .fact("squad", soldier.squad);
        panel.fact("health", format_args!("{} of {}", soldier.health, kind.health));
        panel.fact("target", target.map_or("none".to_owned(), |target| target.to_string()));
        scene.relate(target);
        if let Some(goal) = view.get::<Mover>(id).and_then(Mover::goal) {
            scene.figure(None, Form::Outline(vec![body.at(), goal]), Tone::Hint);
        }
    }
    if let Some(squad) = view.get::<Squad>(id) {
        scene.relate(squad.members.iter().copied());
    }
    if let Some(keep) = view.get::<Keep>(id) {
        scene.relate(keep.walls.iter().copied());
    }
}
