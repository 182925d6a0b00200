//! What helps a player to command: rings, health bars, the orders' routes, and the selection box.

use std::collections::BTreeMap;

use bevy::prelude::*;
use instep::orders::{AttackMove, ChaseAttack, March, MoveTo};
use instep::space::Body;
use instep::tasks::{Orders, Queues};
use instep::{Id, View};
use instep_bevy::ShownFrame;
use play_shell::Pointer;
use skirmish::looks::{FIRST_SOLDIER, FIXTURE};

use crate::Siege;
use crate::batch::{Batch, Shape};
use crate::headings::whereabouts;
use crate::lens::{Lens, middle_of, place_of};
use crate::orders::{FIGHTING, MOVING};
use crate::selection::{Selection, pointed_at};
use crate::sprites::Art;

const CHOSEN: [u8; 4] = [255, 255, 255, 235];
/// From farther away, bars would hide the soldiers.
const BAR_PIXELS_PER_METRE: f32 = 7.0;

pub(crate) fn draw_under(
    (siege, selection): (Res<Siege>, Res<Selection>),
    (frame, lens): (Res<ShownFrame>, Res<Lens>),
    mut batch: ResMut<Batch>,
) {
    let Some(state) = siege.state().filter(|_| !selection.soldiers.is_empty()) else { return };
    draw_routes(&state, &selection, &lens, &mut batch);
    for row in (0..frame.len()).filter(|&row| selection.soldiers.contains(&frame.ids()[row])) {
        let radius = frame.sizes()[row][0] * 0.62 + lens.metres(2.2);
        batch.push(Shape::disc(frame.places()[row].into(), radius, CHOSEN).outlined(1.3));
    }
}

/// The routes come from the state, so they are what the soldiers will really do.
fn draw_routes(view: &View, selection: &Selection, lens: &Lens, batch: &mut Batch) {
    let mut parties = BTreeMap::<_, Vec<Vec2>>::new();
    for &id in &selection.soldiers {
        if let Some((task, body)) =
            view.get::<Orders>(id).and_then(Orders::ordered).zip(view.get::<Body>(id))
        {
            parties
                .entry((task, view.single::<Queues>().of(id)))
                .or_default()
                .push(place_of(body.at()));
        }
    }
    for ((task, queued), places) in parties {
        let mut from = middle_of(places.into_iter()).unwrap_or_default();
        for (to, colour) in [task].iter().chain(queued).filter_map(|&task| goal_of(view, task)) {
            batch.push(Shape::line(from, to, lens.metres(1.6), colour).faded(0.5));
            batch.push(Shape::disc(to, lens.metres(3.0), colour));
            batch.push(Shape::sprite(Art::Flag, to, lens.metres(20.0), colour));
            from = to;
        }
    }
}

fn goal_of(view: &View, task: Id) -> Option<(Vec2, [u8; 4])> {
    let march = view.get(task).map(March::goal).or(view.get(task).map(MoveTo::goal));
    let prey = view.get(task).map(ChaseAttack::target).and_then(|id| whereabouts(view, id));
    let fight = view.get(task).map(AttackMove::goal).map(place_of).or(prey);
    march.map(|at| (place_of(at), MOVING)).or(fight.map(|at| (at, FIGHTING)))
}

pub(crate) fn draw_over(
    (siege, selection): (Res<Siege>, Res<Selection>),
    (frame, lens, pointer): (Res<ShownFrame>, Res<Lens>, Res<Pointer>),
    mut batch: ResMut<Batch>,
) {
    if lens.pixels_per_metre >= BAR_PIXELS_PER_METRE {
        let has_health =
            |&row: &usize| frame.looks()[row] >= FIRST_SOLDIER || frame.looks()[row] == FIXTURE;
        for row in (0..frame.len()).filter(has_health) {
            let [health, full, ..] = frame.values()[row];
            if health < full {
                batch.extend(bar(
                    frame.places()[row].into(),
                    frame.sizes()[row][0],
                    health / full,
                    &lens,
                ));
            }
        }
    }
    let place = lens.place(pointer.at);
    let is_target =
        |row| !selection.soldiers.is_empty() && Some(frame.teams()[row]) != siege.seat();
    if let Some(row) = pointed_at(&frame, &lens, place, is_target) {
        let area = Rect::from_center_size(frame.places()[row].into(), frame.sizes()[row].into());
        batch.push(Shape::rect(area.inflate(lens.metres(5.0)), FIGHTING).outlined(2.0));
    }
    if selection.is_aiming {
        batch.push(Shape::disc(place, lens.metres(11.0), FIGHTING).outlined(2.0));
        let arms = [Vec2::X, Vec2::Y].map(|way| way * lens.metres(17.0));
        batch.extend(
            arms.map(|arm| Shape::line(place - arm, place + arm, lens.metres(2.0), FIGHTING)),
        );
    }
    if let Some(from) = selection.box_from {
        let area = Shape::rect(Rect::from_corners(from, place), CHOSEN);
        batch.extend([area.faded(0.05), area.outlined(1.5)]);
    }
}

fn bar(over: Vec2, width: f32, share: f32, lens: &Lens) -> [Shape; 2] {
    let size = Vec2::new(width * 1.1, lens.metres(1.6).max(0.1));
    let whole = Rect::from_center_size(over - Vec2::Y * width * 0.85, size);
    let left = Rect { max: whole.min + size * Vec2::new(share, 1.0), ..whole };
    let colour = match share {
        0.6.. => [120, 230, 110, 255],
        0.3.. => [245, 215, 70, 255],
        _ => [255, 70, 70, 255],
    };
    [Shape::rect(whole.inflate(lens.metres(0.6)), [10, 10, 10, 200]), Shape::rect(left, colour)]
}
