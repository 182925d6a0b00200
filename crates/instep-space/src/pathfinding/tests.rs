//! The kernels against plain code, and the search's short cuts against none.

use std::sync::Arc;

use fearless_simd::Level;
use instep_core::{Draws, Meter, Random, Text, VectorLevel};

use super::cost_table::{CostTable, FAR, TableBuilder};
use super::flow_field::FlowFields;
use super::search::{NextLeg, Search};
use super::sector::{SIDE, SectorId, Walkable, spot};
use super::tile::Map;
use super::{BakedMap, Pathfinder, Routes};
use crate::cell::{STEPS, STRAIGHT};
use crate::clearance::{Clearance, Size};
use crate::weights::Weights;
use crate::{Cell, Surfaces, Terrain};

pub(super) fn levels() -> impl Iterator<Item = Level> {
    [VectorLevel::Baseline, VectorLevel::Sse4, VectorLevel::Avx2, VectorLevel::Best]
        .into_iter()
        .filter_map(VectorLevel::instructions)
}

/// Costs up to `most`, with that and no way at all among them.
fn costs(draws: &mut Draws, count: usize, most: i32) -> Vec<i32> {
    (0..count)
        .map(|_| [FAR, most, 0, draws.below(most as u32) as i32][draws.below(8).min(3) as usize])
        .collect()
}

fn draft(rows: &[Vec<i32>]) -> TableBuilder {
    let mut draft = TableBuilder::new(rows.len(), rows[0].len());
    rows.iter().enumerate().for_each(|(row, costs)| draft.row_mut(row).copy_from_slice(costs));
    draft
}

fn rows(table: &CostTable) -> Vec<Vec<i32>> {
    let row = |row| {
        let mut costs = vec![FAR; table.width()];
        table.lower(row, 0..table.width(), &mut costs);
        costs
    };
    (0..table.height()).map(row).collect()
}

#[test]
fn tables_give_the_plain_costs_on_every_instruction_set() {
    const OUTER: usize = 40;
    const ALL: usize = OUTER + 8;
    for (seed, most) in (0..40).zip([50, i16::MAX.into(), 1 << 15, FAR - 1].into_iter().cycle()) {
        let mut draws = Draws::seeded(seed);
        let drawn: Vec<_> = (0..ALL).map(|_| costs(&mut draws, ALL, most)).collect();
        let link =
            |from: usize, to: usize| if from == to { 0 } else { drawn[from.min(to)][from.max(to)] };
        let links: Vec<Vec<i32>> =
            (0..ALL).map(|from| (0..ALL).map(|to| link(from, to)).collect()).collect();
        let (offers, known) = (costs(&mut draws, ALL, most), costs(&mut draws, ALL, most));

        let (mut closed, mut spread) = (links.clone(), known.clone());
        for (via, from, to) in (OUTER..ALL)
            .flat_map(|via| (0..ALL * ALL).map(move |pair| (via, pair / ALL, pair % ALL)))
        {
            closed[from][to] = closed[from][to].min(closed[from][via] + closed[via][to]);
        }
        for from in 0..ALL {
            if offers[from] < spread[from] {
                spread
                    .iter_mut()
                    .zip(&links[from])
                    .for_each(|(cost, link)| *cost = (offers[from] + link).min(*cost));
            }
        }
        let least = |row: usize| {
            links[row]
                .iter()
                .zip(&offers)
                .map(|(link, offer)| link + offer)
                .fold(known[row], i32::min)
        };
        let rim = |all: &[Vec<i32>]| {
            all[..OUTER].iter().map(|row| row[..OUTER].to_vec()).collect::<Vec<_>>()
        };

        for level in levels() {
            let (table, mut found) = (draft(&links).finish(), [known.clone(), known.clone()]);
            table.spread(&offers, (0, 0), &mut found[0], level);
            table.gather(&offers, &mut found[1], level);
            assert_eq!(
                found,
                [spread.clone(), (0..ALL).map(least).collect()],
                "seed {seed} on {level:?}"
            );
            let (mut cut, mut outer) = (draft(&links[OUTER..]), draft(&rim(&links)));
            cut.close(&mut outer, level);
            assert_eq!(rows(&cut.finish()), closed[OUTER..], "seed {seed} on {level:?}");
            assert_eq!(rows(&outer.finish()), rim(&closed), "seed {seed} on {level:?}");
        }
    }
}

/// The cost from each cell of a sector to one, by trying every step until none helps.
fn plain_field(terrain: &Terrain, end: Cell) -> Vec<i32> {
    let (mut costs, mut has_fallen) = (vec![FAR; (SIDE * SIDE) as usize], true);
    costs[spot(end)] = 0;
    while std::mem::take(&mut has_fallen) {
        for (cell, (dx, dy)) in terrain.cells().flat_map(|cell| STEPS.map(|step| (cell, step))) {
            if [(0, 0), (dx, 0), (0, dy), (dx, dy)]
                .iter()
                .all(|&(dx, dy)| terrain.is_open(cell.offset(dx, dy)))
            {
                let cost = costs[spot(cell.offset(dx, dy))] + if dx * dy == 0 { 12 } else { 17 };
                has_fallen |= cost < costs[spot(cell)];
                costs[spot(cell)] = costs[spot(cell)].min(cost);
            }
        }
    }
    costs
}

#[test]
fn flow_fields_give_the_plain_costs_and_the_same_steps_on_every_instruction_set() {
    for seed in 0..12 {
        // The first is one winding corridor, which has about the longest way that a sector can.
        let terrain = Terrain::from_fn(16, 16, |cell| match seed {
            0 => cell.y % 2 == 0 || cell.x == (cell.y % 4 - 1) / 2 * 15,
            _ => Draws::seeded(seed).keyed(spot(cell) as u64).below(24) >= seed as u32,
        });
        let walkable = Walkable::of(&Clearance::of(&terrain), SectorId([0, 0]), Size::Small);
        let ends: Vec<Cell> =
            terrain.cells().filter(|&cell| terrain.is_open(cell)).step_by(7).collect();
        let spots = Vec::from_iter(ends.iter().map(|&end| Some((spot(end), 0))));
        let all: Vec<FlowFields> =
            levels().map(|level| FlowFields::toward_each(&walkable, &spots, level)).collect();
        for (field, &end) in ends.iter().enumerate() {
            let expected = plain_field(&terrain, end);
            for (fields, cell) in
                all.iter().flat_map(|fields| terrain.cells().map(move |cell| (fields, cell)))
            {
                assert_eq!(
                    fields.cost(field, spot(cell)),
                    expected[spot(cell)],
                    "{cell} of seed {seed}"
                );
                assert_eq!(
                    fields.next(field, cell),
                    all[0].next(field, cell),
                    "{cell} of seed {seed}"
                );
            }
        }
    }
}

#[test]
fn a_search_that_stops_early_gives_the_ways_of_one_that_crosses_every_tile() {
    for seed in 0..3 {
        // Long walls with few gaps, so that the best way often leaves a tile and comes back.
        let BakedMap { clearance, tiles, .. } =
            BakedMap::new(&Terrain::from_fn(330, 300, |cell| {
                let is_wall = cell.x % 23 == 0 || cell.y % 29 == 0;
                let piece = (cell.x / 6) as u64 * 100 + (cell.y / 6) as u64;
                !is_wall || Draws::seeded(seed).keyed(piece).below(4) == 0
            }));
        let (map, mut draws) =
            (Map { clearance: &clearance, tiles: &tiles, size: Size::Small }, Draws::seeded(seed));
        // Around the corner where the four tiles meet.
        let mut near = || Cell::new(215 + draws.below(80) as i32, 215 + draws.below(80) as i32);
        for _ in 0..20 {
            let goal = near();
            let mut whole = Search::new(map, goal);
            whole.cross_every_tile(map);
            for from in (0..20).map(|_| near()).filter(|&cell| clearance.admits(cell, map.size)) {
                assert_eq!(
                    Search::new(map, goal).answer(map, from),
                    whole.answer(map, from),
                    "{from} to {goal}"
                );
            }
        }
    }
}

/// Rooms of every size, of which some are shut. With `has_bogs`, thin roads wind through heavy ground.
fn rooms(seed: u64, has_bogs: bool) -> BakedMap {
    let draw = |key: i32, count: u32| Draws::seeded(seed).keyed(key as u64).below(count);
    let map = Terrain::from_fn(400, 290, |Cell { x, y }| {
        let (x, y) = (i32::from(x), i32::from(y));
        let is_wall = x % 37 == 0 || y % 21 == 0;
        !is_wall || draw(x / 7 * 100 + y / 7, 7) == 0
    });
    let is_bog = |cell: Cell| {
        let (x, y) = (i32::from(cell.x), i32::from(cell.y));
        map.is_open(cell)
            && (x - y) % 16 != 0
            && (x + y) % 11 != 0
            && draw(-x / 9 * 99 - y / 5, 3) > 0
    };
    let file = "surfaces = { bog = 'b' }\nclasses.walker.speeds = { ground = 1, bog = 0.3 }";
    let surfaces = Surfaces::parse(&Text::new("surfaces", file).unwrap()).unwrap();
    let text = map.clone().with_letter('b', is_bog).to_string();
    let map = surfaces.read_map(&Text::new("map", text).unwrap()).unwrap();
    let mut clearance = Clearance::of(&map);
    let weights = Weights::of(surfaces.classes.iter().next().unwrap().1, &map);
    clearance.weights = weights.filter(|_| has_bogs).map(Arc::new);
    BakedMap::one_of(1, clearance)
}

#[test]
fn a_search_by_sectors_gives_the_answers_of_one_by_tiles_whatever_it_was_asked_before() {
    for (seed, has_bogs) in [(0, false), (1, true)] {
        let (BakedMap { clearance, tiles, .. }, mut draws) =
            (rooms(seed, has_bogs), Draws::seeded(seed));
        // Found by sectors, found by tiles, shut in, and cut off otherwise.
        let mut counts = [0; 4];
        for size in [Size::Small, Size::Large].repeat(25) {
            let map = Map { clearance: &clearance, tiles: &tiles, size };
            let goal = Cell::new(180 + draws.below(220) as i32, 150 + draws.below(140) as i32);
            let [mut used, mut whole] = [(); 2].map(|()| Search::new(map, goal));
            whole.cross_every_tile(map);
            for reach in (1..=24).map(|asker| 6 * asker) {
                let [dx, dy] = [(); 2].map(|()| draws.below(2 * reach) as i32 - reach as i32);
                let (from, mut fresh) = (goal.offset(dx, dy), Search::new(map, goal));
                if clearance.admits(from, size) {
                    let expected = whole.answer(map, from);
                    let found = [fresh.answer(map, from), used.answer(map, from)];
                    assert_eq!(found, [expected; 2], "{from} to {goal}");
                    counts[match expected.leg {
                        NextLeg::Unreachable => {
                            2 + usize::from(
                                expected.searched_cells as i32 != from.octile(goal) / STRAIGHT,
                            )
                        }
                        _ => usize::from(!fresh.is_local()),
                    }] += 1;
                }
            }
        }
        assert!(counts.iter().all(|&count| count > 5), "{counts:?}");
    }
}

#[test]
fn answers_that_outlive_changes_equal_fresh_ones_whoever_has_asked() {
    let (baked, mut draws, meter) = (rooms(2, false), Draws::seeded(2), Meter::default());
    let (mut clearance, mut kept) = (baked.clearance.clone(), Routes::new(&baked, Level::new()));
    let mut near =
        |x: i32, width: u32| Cell::new(x + draws.below(width) as i32, 60 + draws.below(130) as i32);
    // Goals by the edge of a tile, each with some askers across that, and then one far off.
    let trips = Vec::from_iter((0..30).map(|_| {
        let goal = near(230, 25);
        [270, 290, 300, 100].map(|x| (Cell { y: goal.y, ..near(x, 20) }, goal))
    }));
    let (mut changed, mut before) = (Vec::new(), Vec::new());
    let mut changes = 0;
    for round in 0..100 {
        let answers = |routes: &Routes| {
            let mut pathfinder = Pathfinder::new(&clearance, routes, &meter);
            let ask = |&(from, goal)| pathfinder.measured_leg(from, goal, Size::Small);
            Vec::from_iter(trips.as_flattened().iter().map(ask))
        };
        let mut fresh = Routes::new(&baked, Level::new());
        fresh.forget(&changed, &clearance, &meter);
        let expected = answers(&fresh);
        assert_eq!(answers(&kept), expected, "round {round}");
        changes += expected.iter().zip(&before).filter(|(now, then)| now != then).count();
        before = expected;

        // A piece of a wall falls, or is built.
        let at = near(259, 111);
        let first = Cell::new(i32::from(at.x) / 37 * 37, i32::from(at.y) / 7 * 7);
        let is_open = !clearance.admits(first.offset(0, 1), Size::Small);
        changed.extend(clearance.mark((first, first.offset(0, 6)), |_, _| is_open));
        kept.forget(&changed[round..], &clearance, &meter);
    }
    assert!(changes > 200, "{changes}");
}
