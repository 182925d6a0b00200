//! From clicks and keys to a selection and commands.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use instep::front::{Status, to_vec2};
use instep::space::Body;
use instep::{Id, View};
use instep_bevy::ShownFrame;
use play_shell::{Act, Gesture, Notices, Pointer};
use skirmish::{Command, Deed, Keep, Squad, Wall};

use crate::Siege;
use crate::effects::Effects;
use crate::ground::map_size;
use crate::lens::{Lens, middle_of, place_of};
use crate::minimap::Chart;
use crate::selection::{Selection, boxed, company_at, pointed_at};

pub(crate) const MOVING: [u8; 4] = [150, 255, 150, 255];
pub(crate) const FIGHTING: [u8; 4] = [255, 70, 90, 255];

/// A press and a release that are nearer than this are a click.
const DRAG_PIXELS: f32 = 5.0;
/// A siege scores only a march to a keep's very centre, so a click this near means that.
const KEEP_METRES: f32 = 3.0;
/// Only for soldiers who come from this far, or each click would score again.
const OUTSIDE_METRES: f32 = 10.0;
const DIGITS: [KeyCode; 9] = {
    use KeyCode::*;
    [Digit1, Digit2, Digit3, Digit4, Digit5, Digit6, Digit7, Digit8, Digit9]
};

/// What lasts from one gesture to the next.
#[derive(Default)]
struct Memory {
    is_dragging_minimap: bool,
    last: Option<Act>,
}

#[derive(SystemParam)]
pub(crate) struct Desk<'w, 's> {
    siege: Res<'w, Siege>,
    frame: Res<'w, ShownFrame>,
    chart: Chart<'w, 's>,
    lens: ResMut<'w, Lens>,
    selection: ResMut<'w, Selection>,
    effects: ResMut<'w, Effects>,
    notices: ResMut<'w, Notices>,
    memory: Local<'s, Memory>,
}

pub(crate) fn obey_gestures(
    mut gestures: MessageReader<Gesture>,
    pointer: Res<Pointer>,
    mut desk: Desk,
) {
    let Some(state) = desk.siege.state().filter(|_| map_size(&desk.frame).x > 0.0) else {
        return gestures.clear();
    };
    for &Gesture { act, pointer } in gestures.read() {
        let is_panning = act == Act::Press(MouseButton::Left) && !desk.selection.is_aiming;
        if let Some(place) = desk.chart.place(&desk.frame, pointer.at).filter(|_| is_panning) {
            (desk.lens.centre, desk.memory.is_dragging_minimap) = (place, true);
        } else if let Some(team) = desk.siege.seat() {
            desk.obey(&state, team, act, pointer);
        }
        desk.memory.is_dragging_minimap &= act != Act::Release(MouseButton::Left);
        desk.memory.last = Some(act).filter(|_| !pointer.ctrl);
    }
    if let Some(place) =
        desk.chart.place(&desk.frame, pointer.at).filter(|_| desk.memory.is_dragging_minimap)
    {
        desk.lens.centre = place;
    }
}

impl Desk<'_, '_> {
    fn obey(&mut self, view: &View, team: u8, act: Act, pointer: Pointer) {
        let (place, is_aiming) = (self.lens.place(pointer.at), self.selection.is_aiming);
        match act {
            Act::Press(MouseButton::Left) if is_aiming => {
                self.selection.is_aiming = pointer.shift;
                self.send_to(view, team, pointer, Deed::AttackMove);
            }
            Act::Press(MouseButton::Left) => self.selection.box_from = Some(place),
            Act::Release(MouseButton::Left) => match self.selection.box_from.take() {
                Some(from) if from.distance(place) > self.lens.metres(DRAG_PIXELS) => {
                    self.selection.choose(boxed(&self.frame, team, from, place), pointer.shift)
                }
                Some(_) => {
                    let company = company_at(view, &self.frame, &self.lens, team, place);
                    self.selection.choose(company.iter().copied(), pointer.shift);
                }
                None => {}
            },
            Act::Press(MouseButton::Right) | Act::Key(KeyCode::Escape) if is_aiming => {
                self.selection.is_aiming = false
            }
            Act::Press(MouseButton::Right) if self.selection.soldiers.is_empty() => {
                self.rebuild(view, team, place)
            }
            Act::Press(MouseButton::Right) => self.send_to(view, team, pointer, Deed::Move),
            Act::Key(KeyCode::Escape) => self.selection.soldiers.clear(),
            Act::Key(KeyCode::KeyA) if !pointer.ctrl => {
                self.selection.is_aiming = !self.selection.soldiers.is_empty()
            }
            Act::Key(KeyCode::KeyE | KeyCode::KeyA) => self.select_everyone(view, team),
            Act::Key(KeyCode::KeyS) => self.order(Deed::Stop, false),
            Act::Key(KeyCode::KeyH) => self.order(Deed::Hold, pointer.shift),
            Act::Key(KeyCode::Space) => self.look_at_selection(view),
            Act::Key(key) => {
                if let Some(group) = DIGITS.iter().position(|&digit| digit == key) {
                    self.use_group(view, group, pointer);
                }
            }
            _ => {}
        }
    }

    /// Where there are too many, it takes the squads that are nearest to the camera.
    fn select_everyone(&mut self, view: &View, team: u8) {
        let distance = |squad: &Squad| {
            let leader = squad.members.first().and_then(|&id| view.get::<Body>(id));
            leader.map_or(0, |body| place_of(body.at()).distance(self.lens.centre) as u32)
        };
        let mut squads = Vec::from_iter(view.iter::<&Squad>().filter(|squad| squad.team == team));
        squads.sort_by_cached_key(|squad| distance(squad));
        self.selection.choose(squads.iter().flat_map(|squad| &squad.members).copied(), false);
    }

    fn use_group(&mut self, view: &View, group: usize, pointer: Pointer) {
        if pointer.ctrl {
            self.selection.groups[group] = self.selection.soldiers.clone();
            return self
                .notices
                .post(format!("Group {0} is set. Press {0} to select it.", group + 1));
        }
        let members = self.selection.groups[group].clone();
        self.selection.choose(members.into_iter().filter(|&id| view.contains(id)), pointer.shift);
        if self.memory.last == Some(Act::Key(DIGITS[group])) {
            self.look_at_selection(view);
        }
    }

    fn middle_of_selection(&self, view: &View) -> Option<Vec2> {
        let bodies = self.selection.soldiers.iter().filter_map(|&id| view.get::<Body>(id));
        middle_of(bodies.map(|body| place_of(body.at())))
    }

    fn look_at_selection(&mut self, view: &View) {
        self.lens.centre = self.middle_of_selection(view).unwrap_or(self.lens.centre);
    }

    /// Attacks the enemy under the pointer, or else goes there.
    fn send_to(&mut self, view: &View, team: u8, pointer: Pointer, go: fn(instep::Vec2) -> Deed) {
        let charted = self.chart.place(&self.frame, pointer.at);
        let place = charted.unwrap_or(self.lens.place(pointer.at));
        let place = place.min(map_size(&self.frame) - 0.5).max(Vec2::splat(0.5));
        let is_enemy = |row| charted.is_none() && self.frame.teams()[row] != team;
        let deed = match pointed_at(&self.frame, &self.lens, place, is_enemy) {
            Some(row) => Deed::Attack { target: self.frame.ids()[row], at: to_vec2(place.into()) },
            None => {
                let from = self.middle_of_selection(view).filter(|_| !pointer.shift);
                let is_stormed = |at: Vec2| {
                    at.distance(place) < KEEP_METRES
                        && from.is_some_and(|it| it.distance(at) > OUTSIDE_METRES)
                };
                let mut keeps =
                    view.iter::<&Keep>().filter(|keep| keep.owner != team).map(|keep| keep.centre);
                go(keeps.find(|&at| is_stormed(place_of(at))).unwrap_or(to_vec2(place.into())))
            }
        };
        self.effects.ring(place, if matches!(deed, Deed::Move(_)) { MOVING } else { FIGHTING });
        self.order(deed, pointer.shift);
    }

    fn rebuild(&mut self, view: &View, team: u8, place: Vec2) {
        let is_own_wall = |id: Id| view.get::<Wall>(id).is_some_and(|wall| wall.owner == team);
        match pointed_at(&self.frame, &self.lens, place, |row| is_own_wall(self.frame.ids()[row])) {
            Some(row) => {
                self.effects.ring(place, MOVING);
                self.submit(Command::Rebuild { wall: self.frame.ids()[row] });
            }
            None => self.notices.post("First select soldiers: click one, or drag a box round them"),
        }
    }

    fn order(&mut self, deed: Deed, is_queued: bool) {
        if !self.selection.soldiers.is_empty() {
            let soldiers = self.selection.soldiers.iter().copied().collect();
            self.submit(Command::Order { soldiers, deed, is_queued });
        }
    }

    fn submit(&mut self, command: Command) {
        // Once the match is over, the card says so already.
        if let Err(refusal) = self.siege.submit(command)
            && !matches!(self.siege.status(), Status::Over(_) | Status::Failed(_))
        {
            self.notices.post(refusal.to_string());
        }
    }
}
