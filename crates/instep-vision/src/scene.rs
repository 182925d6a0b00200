//! The fog in a frame, and in the viewer: that of the subject's team, or else what no team sees.

use instep_core::{Form, Id, Looks, Scene, Tone, Vec2, View};
use instep_space::{Body, Footprint};

use crate::bitmap::STRIP;
use crate::{Explored, FixedSight, Fog};

pub(crate) fn show(view: &View, looks: &mut Looks<'_>) {
    let Some((fog, (team, sight))) = view.derived::<Fog>().zip(looks.sight()) else { return };
    let explored = view.single::<Explored>();
    sight.size = fog.size();
    let words = usize::from(sight.size.0).div_ceil(STRIP);
    sight.seen.clear();
    sight.explored.clear();
    for y in 0..sight.size.1 {
        sight.seen.extend(fog.row(team, y));
        sight.explored.extend(explored.row(team, y).chain(std::iter::repeat(0)).take(words));
    }
    sight.allies.clear();
    sight.allies.extend(fog.allies(team).iter().chain([&team]));
    sight.remembered.clear();
    sight.remembered.extend(explored.buildings(team).iter().map(|building| building.id));
}

pub(crate) fn paint(view: &View, scene: &mut Scene) {
    let Some(fog) = view.derived::<Fog>() else { return };
    let explored = view.single::<Explored>();
    let team_of = |id: Id| {
        let fixed = || view.get::<FixedSight>(id).map(|fixed| fixed.team);
        view.get::<Body>(id).map(|body| body.team).or_else(fixed)
    };
    let chosen = scene.subject().and_then(team_of);
    let is_shown = |&team: &u8| chosen.is_none_or(|chosen| chosen == team);
    let (seeing, knowing) = (
        Vec::from_iter(fog.teams().filter(is_shown)),
        Vec::from_iter(explored.teams().filter(is_shown)),
    );
    shade(scene, fog.size().0, |y, seen, known| {
        seeing.iter().for_each(|&team| seen.iter_mut().zip(fog.row(team, y)).for_each(add));
        knowing.iter().for_each(|&team| known.iter_mut().zip(explored.row(team, y)).for_each(add));
    });

    for last in chosen.map_or(&[][..], |team| explored.buildings(team)) {
        if view.get::<Footprint>(last.id) != Some(&last.footprint) {
            scene.figure(None, outline(&last.footprint), Tone::Hint);
        }
    }
    if let Some(id) =
        scene.subject().filter(|&id| chosen.is_some() || view.get::<Footprint>(id).is_some())
    {
        let seen_by = fog.teams().filter(|&team| fog.sees_entity(view, team, id));
        let known_to = explored.teams().filter(|&team| explored.building(team, id).is_some());
        let panel = scene.panel("Vision").fact("seen by", list(seen_by));
        if view.get::<Footprint>(id).is_some() {
            panel.fact("remembered by", list(known_to));
        }
    }
}

fn add((all, word): (&mut u32, u32)) {
    *all |= word;
}

/// Draws the map again, with its open ground darkened. `fill` sets a row's seen and explored bits.
fn shade(scene: &mut Scene, width: u16, fill: impl Fn(u16, &mut [u32], &mut [u32])) {
    let Some(map) = scene.grids().iter().find(|grid| grid.width == u32::from(width)) else {
        return;
    };
    let (mut cells, words) = (map.cells.clone(), usize::from(width).div_ceil(STRIP));
    for (y, row) in (0..=u16::MAX).zip(cells.chunks_mut(usize::from(width).max(1))) {
        let (mut seen, mut known) = (vec![0; words], vec![0; words]);
        fill(y, &mut seen, &mut known);
        for (x, tone) in row.iter_mut().enumerate() {
            let has = |words: &[u32]| words[x / STRIP] >> (x % STRIP) & 1 == 1;
            if !has(&seen) && !matches!(tone, Tone::Obstacle | Tone::Water) {
                *tone = if has(&known) { Tone::Fog } else { Tone::Unexplored };
            }
        }
    }
    scene.grid(width.into(), cells);
}

fn outline(footprint: &Footprint) -> Form {
    let (width, height) = (footprint.width().into(), footprint.height().into());
    let corner = |(x, y)| footprint.origin().corner() + Vec2::from_ints(x, y);
    Form::Outline([(0, 0), (width, 0), (width, height), (0, height), (0, 0)].map(corner).into())
}

fn list(teams: impl Iterator<Item = u8>) -> String {
    let names = Vec::from_iter(teams.map(|team| format!("team {team}")));
    if names.is_empty() { "no team".to_owned() } else { names.join(", ") }
}
