//! The soldiers whom the player has chosen, the control groups, and the panel that names them.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use instep::front::{self, Frame, Status};
use instep::{Id, View};
use instep_bevy::{MatchSystems, ShownFrame};
use play_shell::{FAINT, INK, Pointer, label, panel, set_text, set_visible, team_name};
use skirmish::looks::{self, FIRST_SOLDIER};
use skirmish::{MAX_SOLDIERS, Squad};

use crate::Siege;
use crate::lens::Lens;

/// How far a click may miss.
const SLACK_PIXELS: f32 = 7.0;

#[derive(Resource, Default)]
pub(crate) struct Selection {
    pub(crate) soldiers: BTreeSet<Id>,
    pub(crate) groups: [BTreeSet<Id>; 9],
    /// Where the box that is being dragged began, on the map.
    pub(crate) box_from: Option<Vec2>,
    /// Whether the next click is an attack-move.
    pub(crate) is_aiming: bool,
}

impl Selection {
    /// Takes as many as one command can name.
    pub(crate) fn choose(&mut self, soldiers: impl IntoIterator<Item = Id>, keeps_others: bool) {
        if !keeps_others {
            self.soldiers.clear();
        }
        for soldier in soldiers {
            if self.soldiers.len() < MAX_SOLDIERS {
                self.soldiers.insert(soldier);
            }
        }
    }
}

fn is_soldier_of(frame: &Frame, row: usize, team: u8) -> bool {
    frame.teams()[row] == team && frame.looks()[row] >= FIRST_SOLDIER
}

/// A team's soldiers in a box.
pub(crate) fn boxed(frame: &Frame, team: u8, from: Vec2, to: Vec2) -> impl Iterator<Item = Id> {
    let rows = frame.within(front::Rect::between(from.into(), to.into()));
    rows.filter(move |&row| is_soldier_of(frame, row, team)).map(|row| frame.ids()[row])
}

/// The row of the nearest thing that a click at a place could mean. Shots and marked ground are none.
pub(crate) fn pointed_at(
    frame: &Frame,
    lens: &Lens,
    place: Vec2,
    wants: impl Fn(usize) -> bool,
) -> Option<usize> {
    let slack = lens.metres(SLACK_PIXELS).max(0.3);
    let gap = |row: usize| {
        let offset = (Vec2::from(frame.places()[row]) - place).abs();
        (offset - Vec2::from(frame.sizes()[row]) / 2.0).max_element()
    };
    let is_solid = |look| {
        look >= FIRST_SOLDIER
            || [looks::FIXTURE, looks::STONE, looks::GATE, looks::GLASS].contains(&look)
    };
    let rows = (0..frame.len())
        .filter(|&row| gap(row) <= slack && is_solid(frame.looks()[row]) && wants(row));
    rows.min_by(|&one, &other| gap(one).total_cmp(&gap(other)))
}

/// The company of the team's soldier that a click means.
pub(crate) fn company_at<'a>(
    view: &'a View,
    frame: &Frame,
    lens: &Lens,
    team: u8,
    place: Vec2,
) -> &'a [Id] {
    let row = pointed_at(frame, lens, place, |row| is_soldier_of(frame, row, team));
    let squad = row.and_then(|row| view.get::<Squad>(looks::squad_of(view, frame.ids()[row])?));
    squad.map_or(&[], |squad| &squad.members)
}

#[derive(Component)]
pub(crate) struct Board;

#[derive(Component)]
pub(crate) enum Line {
    Chosen,
    Hint,
    Pointed,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Selection>().add_systems(Startup, spawn);
    app.add_systems(PreUpdate, follow.after(MatchSystems::Take));
}

fn spawn(mut commands: Commands) {
    let (position_type, flex_direction) = (PositionType::Absolute, FlexDirection::Column);
    let corner = Node {
        position_type,
        flex_direction,
        right: px(10),
        bottom: px(46),
        align_items: AlignItems::End,
        row_gap: px(3),
        ..default()
    };
    let lines = children![
        (Line::Pointed, label("pointed", 14.0, INK)),
        (Line::Chosen, label("selection", 16.0, INK)),
        (Line::Hint, label("hint", 13.0, FAINT)),
    ];
    commands.spawn((Board, panel(corner), lines));
}

/// Drops the dead, and follows recruits whom a rollback has renamed.
fn follow(siege: Res<Siege>, frame: Res<ShownFrame>, mut selection: ResMut<Selection>) {
    let (Selection { soldiers, groups, is_aiming, .. }, state) = (&mut *selection, siege.state());
    *is_aiming &= !soldiers.is_empty();
    for set in groups.iter_mut().chain([&mut *soldiers]) {
        let renamed = Vec::from_iter(frame.renamed().iter().filter(|(was, _)| set.remove(was)));
        set.extend(renamed.into_iter().map(|&(_, now)| now));
    }
    soldiers.retain(|&id| state.as_ref().is_some_and(|view| view.contains(id)));
}

pub(crate) fn describe(
    (siege, selection): (Res<Siege>, Res<Selection>),
    (frame, lens, pointer): (Res<ShownFrame>, Res<Lens>, Res<Pointer>),
    mut board: Single<&mut Node, With<Board>>,
    mut lines: Query<(&Line, &mut Text, &mut Node), Without<Board>>,
) {
    let is_over = matches!(siege.status(), Status::Over(_) | Status::Failed(_));
    let is_player = siege.seat().is_some() && !frame.terrain().cells().is_empty() && !is_over;
    let pointed = pointed_at(&frame, &lens, lens.place(pointer.at), |_| pointer.is_inside);
    set_visible(&mut board, is_player || pointed.is_some());
    for (line, mut text, mut node) in &mut lines {
        let words = match (line, selection.soldiers.len()) {
            (Line::Pointed, _) => pointed.map_or(String::new(), |row| name(&frame, row)),
            _ if !is_player => String::new(),
            (Line::Chosen, 0) => String::new(),
            (Line::Chosen, _) => roll(&selection, &frame),
            (Line::Hint, 0) => {
                "Click or drag to select your soldiers. E selects everyone.".to_owned()
            }
            (Line::Hint, _) if selection.is_aiming => {
                "Click where to attack. Esc cancels.".to_owned()
            }
            (Line::Hint, _) => {
                "Right-click: move or attack | A: attack-move | Shift: queue".to_owned()
            }
        };
        set_text(&mut text, &words);
        set_visible(&mut node, !words.is_empty());
    }
}

fn name(frame: &Frame, row: usize) -> String {
    let (look, [health, full, ..]) = (frame.looks()[row], frame.values()[row]);
    let kind = match look {
        looks::FIXTURE => "tower",
        looks::STONE => "stone wall",
        looks::GATE => "gate, which only sappers and catapults harm",
        _ => &frame.look_names()[usize::from(look)],
    };
    let health =
        if full > 0.0 { format!(", health {health:.0} of {full:.0}") } else { String::new() };
    format!("{} {kind}{health}", team_name(frame.teams()[row]))
}

/// How many are selected, and of what kind if they are all in view and of one.
fn roll(selection: &Selection, frame: &Frame) -> String {
    let (count, mut kinds) = (selection.soldiers.len(), BTreeMap::<u16, usize>::new());
    for (_, &look) in
        frame.ids().iter().zip(frame.looks()).filter(|(id, _)| selection.soldiers.contains(id))
    {
        *kinds.entry(look).or_default() += 1;
    }
    match kinds.first_key_value() {
        _ if count == MAX_SOLDIERS => format!("{count} selected, which is the most"),
        Some((&look, &seen)) if seen == count => {
            format!("{count} selected: {}", frame.look_names()[usize::from(look)])
        }
        _ => format!("{count} selected"),
    }
}
