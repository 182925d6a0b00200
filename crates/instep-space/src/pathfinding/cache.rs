//! The cache of routes, and the way in to it.
//!
//! The time that an answer takes depends on the cache, and on the order in which threads ask. So the
//! meter is charged for each tick as if the cache were empty.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fearless_simd::Level;
use foldhash::HashMap;
use instep_core::{Meter, MeterBatch};

use super::cost_model::{CostModel, SECTOR_REBUILD_WORK};
use super::layout::TileId;
use super::search::{Answer, LOCAL_CELLS, NextLeg, Search};
use super::sector::SectorId;
use super::tile::{BakedMap, MAX_IDLE_TICKS, Map, Tiles};
use crate::Cell;
use crate::cell::{Rectangle, STRAIGHT, overlap};
use crate::clearance::{Clearance, Size};

/// Past about this many bytes, the routes that were used longest ago are dropped.
const MAX_ROUTE_BYTES: usize = 32 << 20;
/// A goal at most this many cells away is first tried in a straight line.
const MAX_STRAIGHT: i32 = 64;

/// The work of testing a straight line, and of reading an answer from a search.
const LINE_WORK: u64 = 8;
const ANSWER_WORK: u64 = 24;
/// The work of finding out whether an asker with no route is shut in.
const REFUSAL_WORK: u64 = 96;
/// The work of making a short route exact, for each of its cells.
const CELL_REFINING_WORK: u64 = 16;
/// The work of the field around a goal, on ground with weights.
const NEAR_WORK: u64 = 1500;

#[derive(Default)]
struct Route {
    search: Mutex<Option<Search>>,
    /// As its search last said.
    is_local: AtomicBool,
    last_used: AtomicUsize,
    /// The most that a search was charged for, in the tick that it was last used.
    charged: AtomicU64,
}

type Key = (Cell, Size);

#[derive(Default)]
pub(crate) struct Routes {
    tiles: Option<Tiles>,
    model: CostModel,
    routes: Mutex<HashMap<Key, Arc<Route>>>,
    refreshes: usize,
    refines: bool,
    /// What the searches have grown by since their bytes were last counted, and that count.
    bytes: AtomicUsize,
}

/// A panic elsewhere has ended the match, so what a poisoned lock holds no longer matters.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Routes {
    pub(crate) fn new(baked: &BakedMap, level: Level) -> Routes {
        Routes {
            tiles: Some(baked.tiles.share(level)),
            model: baked.model.clone(),
            refines: baked.refines,
            ..Routes::default()
        }
    }

    /// Drops all that rests on rectangles of cells that have changed, and charges for the tiles.
    pub(crate) fn forget(&mut self, changed: &[Rectangle], clearance: &Clearance, meter: &Meter) {
        let Some(tiles) = &mut self.tiles else { return };
        let (mut sectors, mut stale) = (Vec::new(), Vec::new());
        for (low, high) in changed {
            // A sector's mask has a frame, and a large body minds the cells next to it.
            let [SectorId(low), SectorId(high)] =
                [low.offset(-2, -2), high.offset(2, 2)].map(SectorId::of);
            for sector in
                (low[1]..=high[1]).flat_map(|y| (low[0]..=high[0]).map(move |x| SectorId([x, y])))
            {
                meter.charge(SECTOR_REBUILD_WORK);
                sectors.push(sector);
                if !stale.contains(&TileId::of(sector)) {
                    stale.push(TileId::of(sector));
                }
            }
        }
        sectors.sort_unstable();
        sectors.dedup();
        sectors.iter().for_each(|&sector| tiles.forget(sector));
        if meter.is_on() {
            sectors.iter().for_each(|&sector| self.model.recount_sector(clearance, sector));
            stale.iter().for_each(|&tile| meter.charge(self.model.recount_tile(tile)));
            // In every tick, and before the searches below rebuild any tile.
            meter.allocate(self.model.excess_bytes());
        }
        if changed.is_empty() {
            return;
        }
        lock(&self.routes).retain(|&(goal, size), route| {
            let around =
                (goal.offset(-LOCAL_CELLS, -LOCAL_CELLS), goal.offset(LOCAL_CELLS, LOCAL_CELLS));
            if route.is_local.load(Ordering::Relaxed)
                && !changed.iter().any(|&it| overlap(it, around))
            {
                return true;
            }
            let map = Map { clearance, tiles, size };
            lock(&route.search)
                .as_mut()
                .is_some_and(|search| search.survive(map, changed, (&sectors, &stale)))
        });
    }

    /// Drops the routes that nobody asks any more, and keeps the rest within their bytes.
    pub(crate) fn trim(&mut self) {
        self.refreshes += 1;
        self.tiles.iter_mut().for_each(|tiles| tiles.trim(self.refreshes));
        if self.refreshes.is_multiple_of(MAX_IDLE_TICKS) {
            lock(&self.routes).retain(|_, route| {
                route.last_used.load(Ordering::Relaxed) + MAX_IDLE_TICKS >= self.refreshes
            });
        }
        if *self.bytes.get_mut() <= MAX_ROUTE_BYTES {
            return;
        }
        let mut routes = lock(&self.routes);
        let mut newest_first: Vec<(Key, Arc<Route>)> = routes.drain().collect();
        newest_first
            .sort_by_key(|(_, route)| std::cmp::Reverse(route.last_used.load(Ordering::Relaxed)));
        let mut bytes = 0;
        for (key, route) in newest_first {
            let more = lock(&route.search).as_ref().map_or(0, Search::bytes);
            if bytes + more <= MAX_ROUTE_BYTES * 3 / 4 {
                bytes += more;
                routes.insert(key, route);
            }
        }
        self.bytes.store(bytes, Ordering::Relaxed);
    }
}

/// Answers route queries. Neighbouring rows often share a goal, so it keeps the last route at hand.
pub(crate) struct Pathfinder<'a> {
    pub(crate) clearance: &'a Clearance,
    /// Whether a straight way that is open will do, whatever it weighs.
    pub(crate) prefers_straight: bool,
    routes: &'a Routes,
    last: Option<(Key, Arc<Route>)>,
    work: MeterBatch,
}

impl<'a> Pathfinder<'a> {
    pub(crate) fn new(
        clearance: &'a Clearance,
        routes: &'a Routes,
        meter: &Meter,
    ) -> Pathfinder<'a> {
        Pathfinder { clearance, prefers_straight: false, routes, last: None, work: meter.batch() }
    }

    pub(crate) fn next_leg(&mut self, from: Cell, goal: Cell, size: Size) -> NextLeg {
        self.measured_leg(from, goal, size).0
    }

    /// The next leg, and the whole route's length in cells if there is one.
    pub(crate) fn measured_leg(&mut self, from: Cell, goal: Cell, size: Size) -> (NextLeg, u32) {
        let direct = (from.octile(goal) / STRAIGHT) as u32;
        let (clearance, routes) = (self.clearance, self.routes);
        let (dx, dy) = from.to(goal);
        self.work.charge(LINE_WORK);
        let Some(tiles) = routes
            .tiles
            .as_ref()
            .filter(|_| clearance.contains(goal) && clearance.admits(from, size))
        else {
            return (NextLeg::Unreachable, 0);
        };
        let weights = clearance.weights.as_deref();
        let mut is_cheapest = |to| {
            self.prefers_straight
                || weights.is_none_or(|all| all.is_line_cheapest(from, to, &mut self.work))
        };
        if dx.abs().max(dy.abs()) <= MAX_STRAIGHT
            && clearance.is_straight(from, goal, size)
            && is_cheapest(goal)
        {
            return (NextLeg::Straight, direct);
        }
        // A wall is mostly attacked from the side that faces the attacker, which needs no route.
        let facing = goal.offset(-dx.signum(), -dy.signum());
        if dx.abs().max(dy.abs()) <= MAX_STRAIGHT
            && !clearance.admits(goal, Size::Small)
            && clearance.is_straight(from, facing, size)
            && is_cheapest(facing)
        {
            return (if facing == from { NextLeg::Beside } else { NextLeg::Via(facing) }, direct);
        }
        self.last.take_if(|(key, _)| *key != (goal, size));
        let (_, route) = self.last.get_or_insert_with(|| {
            ((goal, size), Arc::clone(lock(&routes.routes).entry((goal, size)).or_default()))
        });
        let (map, mut search) = (Map { clearance, tiles, size }, lock(&route.search));
        let before = search.as_ref().map_or(0, Search::bytes);
        let search =
            search.get_or_insert_with(|| Search::new(map, goal).refining(map, routes.refines));
        let Answer { leg, searched_cells, is_refined, is_near } = search.answer(map, from);
        if let grown @ 1.. = search.bytes().saturating_sub(before) {
            routes.bytes.fetch_add(grown, Ordering::Relaxed);
        }
        route.is_local.store(search.is_local(), Ordering::Relaxed);

        // The search's lock keeps other threads from `last_used` and `charged`.
        let is_paid_up = route.last_used.load(Ordering::Relaxed) == routes.refreshes;
        let paid = if is_paid_up { route.charged.load(Ordering::Relaxed) } else { 0 };
        let work = routes.model.search_work(searched_cells) + u64::from(is_near) * NEAR_WORK;
        route.last_used.store(routes.refreshes, Ordering::Relaxed);
        route.charged.store(work.max(paid), Ordering::Relaxed);
        let refining = u64::from(is_refined) * u64::from(searched_cells) * CELL_REFINING_WORK;
        let refusing = u64::from(leg == NextLeg::Unreachable) * REFUSAL_WORK;
        self.work.charge(ANSWER_WORK + refining + refusing + work.saturating_sub(paid));
        let Some(weights) = weights else { return (leg, searched_cells) };
        // The search counts in cells of the fastest surface. Those at the ends are a better measure.
        let weight = weights.at(from).max(weights.at(goal)) as u32;
        let cells = direct.max(searched_cells * STRAIGHT as u32 / weight);
        (if leg == NextLeg::Via(goal) { NextLeg::Straight } else { leg }, cells)
    }
}
