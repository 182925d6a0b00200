//! What a scene shows of its subject's plan: the way that is left, the post, and the formation's slots.

use instep_core::{Form, Fx, Scene, Tone, View, fx};
use instep_space::Body;

use super::Stance;
use super::conduct::{Conduct, Step};
use super::formation::turned;
use super::plan::{Ending, Plan, Role};
use super::ranks::Ranks;
use super::turret::Turret;

const DOT: Fx = fx!(0.15);

pub(super) fn paint(view: &View, scene: &mut Scene) {
    let Some(subject) = scene.subject() else { return };
    let (conduct, body) = (view.get::<Conduct>(subject), view.get::<Body>(subject));
    let task = conduct.and_then(|conduct| conduct.task).unwrap_or(subject);
    let plan = view.get::<Plan>(task);
    if let Some(plan) = plan {
        scene.relate(plan.target());
        let mut way = plan.points.clone();
        let passed = conduct.map_or(0, |conduct| conduct.leg as usize).checked_rem(way.len());
        way.rotate_left(passed.unwrap_or(0));
        if plan.ending == Ending::Repeat {
            way.extend(way.first().copied());
        } else {
            way.truncate(way.len() - passed.unwrap_or(0));
        }
        if !way.is_empty() {
            let way = body.map(Body::at).into_iter().chain(way).collect();
            scene.figure(None, Form::Outline(way), Tone::Hint);
        }
    }
    if let Some(station) = view.get::<Ranks>(task).and_then(|ranks| ranks.station) {
        for slot in station.layout.slots() {
            let at = station.centre + turned(slot, station.heading);
            scene.figure(None, Form::Disc(at, DOT), Tone::Hint);
        }
    }
    scene.relate(view.get::<Turret>(subject).and_then(|turret| turret.target));
    let Some(conduct) = conduct else { return };
    if conduct.role == Role::Idle && conduct.step != Step::Loose {
        scene.figure(None, Form::Disc(conduct.spot, DOT), Tone::Hint);
    }
    let panel = scene.panel("Stance");
    let stance = view.get::<Stance>(subject).copied().unwrap_or_default();
    panel.fact("when idle", format_args!("{stance:?}"));
    panel.fact("fighting", if conduct.charge.is_some() { "yes" } else { "no" });
    if let Some(leash) = conduct.leash {
        panel.fact("its task's leash", format_args!("{leash} m"));
    }
    if let Some(count) = plan.map(|plan| plan.points.len()).filter(|&count| count > 1) {
        panel.fact("point", format_args!("{} of {count}", conduct.leg as usize % count + 1));
    }
}
