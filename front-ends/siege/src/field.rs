//! What stands on the field: marked ground, trees, walls, soldiers and shots.

use std::collections::BTreeMap;
use std::f32::consts::{FRAC_PI_2, PI};

use bevy::prelude::*;
use instep::Tone;
use instep::front::Frame;
use instep_bevy::ShownFrame;
use play_shell::team_colour;
use skirmish::looks::{self, FIRST_SOLDIER};

use crate::Siege;
use crate::batch::{Batch, Shape, paint};
use crate::ground::{light, map_size, scatter};
use crate::headings::Headings;
use crate::lens::Lens;
use crate::sprites::Art;

/// From farther away, a soldier is a dot and a wood is its floor.
const DETAIL_PIXELS_PER_METRE: f32 = 4.0;
const STONE: Color = Color::srgb(0.8, 0.79, 0.75);
const SHADOW: [u8; 4] = [0, 0, 0, 110];
/// How far up the screen a metre of height is drawn.
const LEAN: f32 = 0.22;

fn rows_of(frame: &Frame, wants: impl Fn(u16) -> bool) -> impl Iterator<Item = usize> {
    frame.looks().iter().enumerate().filter(move |&(_, &look)| wants(look)).map(|(row, _)| row)
}

pub(crate) fn draw_prizes(frame: Res<ShownFrame>, lens: Res<Lens>, mut batch: ResMut<Batch>) {
    for row in rows_of(&frame, |look| look == looks::PRIZE || look == looks::KEEP) {
        let (at, size) = (Vec2::from(frame.places()[row]), Vec2::from(frame.sizes()[row]));
        // Paler than the soldiers who will stand on it.
        let colour = paint(team_colour(frame.teams()[row]).mix(&Color::WHITE, 0.3));
        if frame.looks()[row] == looks::PRIZE {
            let is_round = frame.values()[row][1] > 0.0;
            let area = match is_round {
                true => Shape::disc(at, size.x / 2.0, colour),
                false => Shape::rect(Rect::from_center_size(at, size), colour),
            };
            batch.extend([area.faded(0.1), area.outlined(2.0).faded(0.8)]);
        }
        batch.push(Shape::sprite(Art::Flag, at, lens.metres(30.0).min(6.0), colour));
    }
}

pub(crate) fn draw_trees(frame: Res<ShownFrame>, lens: Res<Lens>, mut batch: ResMut<Batch>) {
    if lens.pixels_per_metre < DETAIL_PIXELS_PER_METRE {
        return;
    }
    let area = lens.area().inflate(2.0);
    let (first, end) = (area.min.as_uvec2(), area.max.min(map_size(&frame)).as_uvec2());
    for (x, y) in (first.y..end.y).flat_map(|y| (first.x..end.x).map(move |x| (x, y))) {
        let cell = (y * frame.terrain().width() + x) as usize;
        if (x + y) % 2 == 0 && frame.terrain().cells()[cell] == Tone::Obstacle.code() {
            let [right, down, size, hue] = scatter(cell as u32).map(|it| f32::from(it) / 255.0);
            let at = UVec2::new(x, y).as_vec2() + 0.2 + Vec2::new(right, down) * 0.6;
            let green =
                Vec3::new(62.0 + 44.0 * hue, 126.0 + 22.0 * hue, 64.0) * light(&frame, cell);
            let colour = [green.x as u8, green.y as u8, green.z as u8, 255];
            batch.push(Shape::sprite(Art::Tree, at, 1.3 + 0.5 * size, colour));
        }
    }
}

pub(crate) fn draw_walls(frame: Res<ShownFrame>, lens: Res<Lens>, mut batch: ResMut<Batch>) {
    let is_wall = |look| [looks::STONE, looks::GATE, looks::GLASS].contains(&look);
    let walls = BTreeMap::from_iter(rows_of(&frame, is_wall).map(|row| (frame.ids()[row], row)));
    let (units, area) = (frame.units(), lens.area().inflate(2.0));
    // A wall's units come course by course, so the upper ones are drawn last.
    for (unit, &[x, y, height, ..]) in units.bounds().iter().enumerate() {
        let foot = Vec2::new(x, y) + 0.5;
        let Some(&row) = area.contains(foot).then(|| walls.get(&units.ids()[unit])).flatten()
        else {
            continue;
        };
        let damage = f32::from(units.levels()[unit]) / f32::from(units.highest()[unit]);
        let twist = f32::from(scatter(foot.x.to_bits() ^ foot.y.to_bits() >> 7)[0] % 4) * FRAC_PI_2;
        if damage >= 1.0 {
            batch.extend((height == 0.0).then(|| {
                Shape::sprite(Art::Rubble, foot, 0.65, paint(STONE.darker(0.2))).turned(twist)
            }));
            continue;
        }
        let (team, [wide, high]) = (team_colour(frame.teams()[row]), frame.sizes()[row]);
        let (art, colour, angle) = match frame.looks()[row] {
            looks::STONE => (Art::Stone, STONE.mix(&team, 0.16).darker(0.2 - 0.1 * height), 0.0),
            looks::GATE => (Art::Gate, team, if wide > high { FRAC_PI_2 } else { 0.0 }),
            _ => (Art::Glass, team, 0.0),
        };
        let at = foot - Vec2::Y * height * LEAN;
        batch.push(Shape::sprite(art, at, 0.5, paint(colour)).turned(angle));
        if damage > 0.0 {
            batch.push(
                Shape::sprite(Art::Cracks, at, 0.25 + 0.25 * damage, [255; 4])
                    .turned(twist)
                    .faded(0.4 + damage),
            );
        }
    }
}

/// Soldiers, towers and shots. This is the loop that sees 100,000 rows.
pub(crate) fn draw_things(
    (siege, frame, lens): (Res<Siege>, Res<ShownFrame>, Res<Lens>),
    time: Res<Time>,
    mut headings: Local<Headings>,
    mut batch: ResMut<Batch>,
) {
    let colours = [0, 1, u8::MAX].map(|team| paint(team_colour(team)));
    let colour = |row: usize| colours[usize::from(frame.teams()[row]).min(2)];
    let (places, sizes, facings) = (frame.places(), frame.sizes(), frame.facings());
    let is_unit = |look| look >= FIRST_SOLDIER || look == looks::FIXTURE;
    if lens.pixels_per_metre < DETAIL_PIXELS_PER_METRE {
        let dot = |row: usize| {
            Shape::disc(
                places[row].into(),
                (sizes[row][0] * 0.6).max(lens.metres(0.8)),
                colour(row),
            )
        };
        return batch.extend(rows_of(&frame, is_unit).map(dot));
    }

    let Some(state) = siege.state() else { return };
    headings.begin(time.delta_secs());
    let arts = Vec::from_iter(frame.look_names().iter().map(|name| Art::of_soldier(name)));
    let art = |row: usize| arts[usize::from(frame.looks()[row])];
    // The match's own time, so that a pause stills every blow.
    let ticks = frame.tick().get() as f32 + frame.fraction();
    let mut above = Vec::new();
    for (row, &look) in frame.looks().iter().enumerate() {
        let (at, width, facing, values) =
            (Vec2::from(places[row]), sizes[row][0], facings[row], frame.values()[row]);
        let sprite = |art, at, half_side| Shape::sprite(art, at, half_side, colour(row));
        let shadow = |radius| Shape::sprite(Art::Smoke, at, radius, SHADOW);
        match look {
            looks::FIXTURE => batch.push(sprite(Art::Tower, at, width * 0.9)),
            looks::ARROW => {
                above.push(sprite(Art::Arrow, at, lens.metres(6.0).max(0.55)).turned(facing))
            }
            looks::BOULDER => {
                let height = (values[0] * PI).sin();
                batch.push(shadow(0.6));
                above.push(sprite(Art::Boulder, at - Vec2::Y * height * 3.0, 0.35 + 0.2 * height));
            }
            FIRST_SOLDIER.. => match art(row) {
                Art::Hawk => {
                    batch.push(shadow(0.6));
                    above.push(sprite(Art::Hawk, at - Vec2::Y * 1.2, 1.0).turned(facing));
                }
                art @ (Art::Knight | Art::Catapult | Art::Boat) => {
                    batch.push(sprite(art, at, width * 1.2).turned(facing))
                }
                art => {
                    let (id, team) = (frame.ids()[row], frame.teams()[row]);
                    let (facing, is_swinging) =
                        headings.of(&state, id, team, at).unwrap_or((facing, false));
                    let phase = f32::from(scatter(id.get() as u32)[0]);
                    let swing = if is_swinging { (ticks * 0.45 + phase).sin() * 0.5 } else { 0.0 };
                    batch.push(sprite(art, at, width + lens.metres(1.2)).turned(facing + swing));
                }
            },
            _ => {}
        }
    }
    batch.append(&mut above);
}
