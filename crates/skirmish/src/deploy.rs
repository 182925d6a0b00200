//! Tick 0: keeps, their walls and the squads around them, on whatever map was given.

use std::collections::BTreeSet;

use instep::breakables::{Definitions, Generation};
use instep::orders::Walls;
use instep::prelude::*;
use instep::space::{Cell, Terrain};

use crate::map::{Mainland, Site, sites};
use crate::settings::Settings;
use crate::squads::Recruiter;
use crate::walls::MAX_LENGTH;
use crate::{Keep, Material, Squad, Wall};

/// From a keep's centre to its wall, where there is room.
const KEEP_RADIUS: i32 = 8;
/// With at least this many squads at a keep, one is inside.
const SQUADS_FOR_A_GARRISON: u32 = 4;

/// Part `index` of `total`, cut into `parts` that differ by at most one.
pub(crate) fn share(total: u32, parts: u32, index: u32) -> u32 {
    total / parts + u32::from(index < total % parts)
}

pub(crate) fn deploy(
    (terrain, settings, definitions): (Asset<Terrain>, Asset<Settings>, Asset<Definitions<Wall>>),
    mut recruiter: Recruiter,
    mut spawner: Spawner,
) {
    let (mainland, sites, mut built) =
        (Mainland::of(&terrain), sites(&terrain, settings.keeps), BTreeSet::new());
    for (index, site) in (0..).zip(&sites) {
        let centre = mainland.nearest(site.centre);
        let walls = ring(site, centre, |cell| terrain.is_open(cell) && built.insert(cell))
            .into_iter()
            .filter_map(|wall| raise_wall(wall, &definitions, &mut spawner))
            .collect();
        let keep = spawner.spawn(Keep { owner: site.owner, centre: centre.centre(), walls });

        let agents = share(settings.agents, sites.len() as u32, index);
        let count = agents.div_ceil(settings.squad_size).next_multiple_of(2);
        for number in 0..count {
            // The teams take turns round the keep.
            let turn = number + count / 2 * u32::from(settings.is_mirrored && site.owner == 1);
            let bearing = Angle::from_degrees(Fx::ratio((360 * turn).into(), count.into()));
            let outside = mainland
                .nearest(Cell::of(centre.centre() + bearing.direction() * (site.room * 3 / 8)));
            let rally =
                if number == 0 && count >= SQUADS_FOR_A_GARRISON { centre } else { outside }
                    .centre();
            let (team, strength) =
                ((site.owner + (number % 2) as u8) % 2, share(agents, count, number) as u16);
            let (id, mut squad) = (
                spawner.spawn(()),
                Squad { team, keep, rally, strength, members: Vec::new(), task: None },
            );
            recruiter.fill(id, &mut squad);
            spawner.insert(id, squad);
        }
    }
}

pub(crate) fn raise_wall(
    wall: Wall,
    definitions: &Definitions<Wall>,
    spawner: &mut Spawner,
) -> Option<Id> {
    let breakable = definitions
        .get(wall.material.name())
        .and_then(|made_of| made_of.lay_out(&wall, Generation(0)))
        .ok()?;
    Some(spawner.spawn((Walls::footprint(&wall, &breakable)?, breakable, wall)))
}

/// The lengths of a square wall. It has no cell where `take` refuses one.
fn ring(site: &Site, centre: Cell, mut take: impl FnMut(Cell) -> bool) -> Vec<Wall> {
    let radius = KEEP_RADIUS.min(site.room / 5);
    let sides = [
        (-radius, -radius, false),
        (radius, -radius, true),
        (1 - radius, radius, false),
        (-radius, 1 - radius, true),
    ];
    let mut walls = Vec::new();
    for (side, (dx, dy, runs_down)) in sides.into_iter().enumerate() {
        let cell = |along: i32| {
            if runs_down { centre.offset(dx, dy + along) } else { centre.offset(dx + along, dy) }
        };
        let cells: Vec<Option<Cell>> =
            (0..2 * radius).map(|along| Some(cell(along)).filter(|&cell| take(cell))).collect();
        for (piece, run) in
            cells.split(Option::is_none).flat_map(|run| run.chunks(MAX_LENGTH.into())).enumerate()
        {
            let material = match (side, piece) {
                (0, 0) => Material::Gate,
                (2, 0) => Material::Glass,
                _ => Material::Stone,
            };
            walls.extend(run[0].map(|origin| Wall {
                owner: site.owner,
                material,
                origin,
                length: run.len() as u8,
                runs_down,
            }));
        }
    }
    walls
}
