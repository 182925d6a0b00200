//! Which way those on foot face. The rules give them no facing, so it is only for the eye.

use std::collections::HashMap;
use std::f32::consts::PI;

use bevy::prelude::*;
use instep::orders::Errand;
use instep::space::{Body, Facing, Footprint};
use instep::{Id, View};

use crate::lens::place_of;

const RADIANS_PER_SECOND: f32 = 9.0;
/// A soldier who has moved less than this has only been jostled.
const STRIDE_METRES: f32 = 0.35;
/// One whose target is nearer than this is trading blows.
const REACH_METRES: f32 = 2.0;

#[derive(Clone, Copy)]
struct Heading {
    shown: Vec2,
    wanted: Vec2,
    stride_from: Vec2,
}

/// Those of the last frame, and those of this one so far.
#[derive(Default)]
pub(crate) struct Headings {
    last: HashMap<Id, Heading>,
    next: HashMap<Id, Heading>,
    turn: f32,
}

/// Where a soldier, a tower or a wall is.
pub(crate) fn whereabouts(view: &View, id: Id) -> Option<Vec2> {
    let of_body = view.get::<Body>(id).map(|body| body.at());
    of_body.or_else(|| view.get(id).map(Footprint::centre)).map(place_of)
}

impl Headings {
    /// Begins a frame, and forgets those who were not in the last.
    pub(crate) fn begin(&mut self, seconds: f32) {
        std::mem::swap(&mut self.last, &mut self.next);
        self.next.clear();
        self.turn = (seconds * RADIANS_PER_SECOND).min(PI);
    }

    /// A soldier's angle, and whether it is within reach of its target. `None` if the rules turn it.
    pub(crate) fn of(&mut self, view: &View, id: Id, team: u8, at: Vec2) -> Option<(f32, bool)> {
        if view.get::<Facing>(id).is_some() {
            return None;
        }
        let forward = if team == 0 { Vec2::X } else { Vec2::NEG_X };
        let first = Heading { shown: forward, wanted: forward, stride_from: at };
        let mut heading = self.last.get(&id).copied().unwrap_or(first);
        if at.distance(heading.stride_from) > STRIDE_METRES {
            (heading.wanted, heading.stride_from) = (at - heading.stride_from, at);
        }
        let target = view.get(id).and_then(Errand::target).and_then(|it| whereabouts(view, it));
        heading.wanted = target.filter(|&it| it != at).map_or(heading.wanted, |it| it - at);
        heading.shown = heading.shown.rotate_towards(heading.wanted, self.turn);
        self.next.insert(id, heading);
        Some((heading.shown.to_angle(), target.is_some_and(|it| it.distance(at) < REACH_METRES)))
    }
}
