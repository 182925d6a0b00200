//! Shared routes. All of this is a cache: an answer is a pure function of the ground, the goal
//! and the asker's cell, and is worked out when it is first asked for.

mod costs;
mod field;
mod notes;
mod region;
mod search;
mod sector;
mod table;
#[cfg(test)]
mod tests;
mod tile;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fearless_simd::Level;
use foldhash::HashMap;
use search::Search;
use sector::SectorId;
pub(crate) use tile::Atlas;
use tile::{Map, TileId, Tiles};

use crate::clearance::{Clearance, Size};
use crate::{Cell, Ground};

/// Past about this many bytes, the routes that were used longest ago are dropped.
const MAX_ROUTE_BYTES: usize = 32 << 20;
/// What nobody has asked for in this many ticks is idle.
const MAX_IDLE_TICKS: usize = 64;
/// A goal at most this many cells away is first tried in a straight line.
const MAX_STRAIGHT: i32 = 64;

/// Where to make for next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    Straight,
    /// The asker is next to a goal that it cannot stand on.
    Beside,
    Via(Cell),
    Unreachable,
}

#[derive(Default)]
struct Route {
    search: Mutex<Option<Search>>,
    last_used: AtomicUsize,
}

type Key = (Cell, Size);

#[derive(Default)]
pub(crate) struct Routes {
    tiles: Option<Tiles>,
    routes: Mutex<HashMap<Key, Arc<Route>>>,
    refreshes: usize,
    /// What the searches have grown by since their bytes were last counted, and that count.
    bytes: AtomicUsize,
}

/// A panic elsewhere has ended the match, so what a poisoned lock holds no longer matters.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Routes {
    pub(crate) fn new(atlas: &Atlas, level: Level) -> Routes {
        Routes { tiles: Some(atlas.tiles.share(level)), ..Routes::default() }
    }

    /// Drops all that rests on rectangles of cells that have changed.
    pub(crate) fn forget(&mut self, changed: &[(Cell, Cell)], clearance: &Clearance) {
        let Some(tiles) = self.tiles.as_mut().filter(|_| !changed.is_empty()) else { return };
        let mut stale = Vec::new();
        for (low, high) in changed {
            // A sector's plan has a frame, and a large body minds the cells next to it.
            let [SectorId(low), SectorId(high)] =
                [low.offset(-2, -2), high.offset(2, 2)].map(SectorId::of);
            for sector in
                (low[1]..=high[1]).flat_map(|y| (low[0]..=high[0]).map(move |x| SectorId([x, y])))
            {
                tiles.forget(sector);
                if !stale.contains(&TileId::of(sector)) {
                    stale.push(TileId::of(sector));
                }
            }
        }
        lock(&self.routes).retain(|&(_, size), route| {
            let map = Map { clearance, tiles, size };
            lock(&route.search).as_mut().is_some_and(|search| search.survive(map, changed, &stale))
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

/// Asks for ways. Neighbouring rows often share a goal, so it keeps the last route at hand.
pub(crate) struct Guide<'a> {
    pub(crate) ground: &'a Ground,
    last: Option<(Key, Arc<Route>)>,
}

impl<'a> Guide<'a> {
    pub(crate) fn new(ground: &'a Ground) -> Guide<'a> {
        Guide { ground, last: None }
    }

    pub(crate) fn way(&mut self, from: Cell, goal: Cell, size: Size) -> Way {
        let Ground { clearance, routes, .. } = self.ground;
        let (dx, dy) = from.to(goal);

        let Some(tiles) = routes
            .tiles
            .as_ref()
            .filter(|_| clearance.contains(goal) && clearance.admits(from, size))
        else {
            return Way::Unreachable;
        };
        if dx.abs().max(dy.abs()) <= MAX_STRAIGHT && clearance.is_straight(from, goal, size) {
            return Way::Straight;
        }
        // A wall is mostly attacked from the side that faces the attacker, which needs no route.
        let facing = goal.offset(-dx.signum(), -dy.signum());
        if dx.abs().max(dy.abs()) <= MAX_STRAIGHT
            && !clearance.admits(goal, Size::Small)
            && clearance.is_straight(from, facing, size)
        {
            return if facing == from { Way::Beside } else { Way::Via(facing) };
        }
        self.last.take_if(|(key, _)| *key != (goal, size));
        let (_, route) = self.last.get_or_insert_with(|| {
            ((goal, size), Arc::clone(lock(&routes.routes).entry((goal, size)).or_default()))
        });
        route.last_used.store(routes.refreshes, Ordering::Relaxed);

        let (map, mut search) = (Map { clearance, tiles, size }, lock(&route.search));
        let before = search.as_ref().map_or(0, Search::bytes);
        let search = search.get_or_insert_with(|| Search::new(map, goal));
        let way = search.way(map, from);
        if search.bytes() > before {
            routes.bytes.fetch_add(search.bytes() - before, Ordering::Relaxed);
        }
        way
    }
}

impl Ground {
    /// The waypoints by which a small body would go from one cell to another, if it can: for a
    /// route preview. Asking changes nothing in the match.
    pub fn route(&self, from: Cell, goal: Cell) -> Option<Vec<Cell>> {
        let (mut guide, mut waypoints) = (Guide::new(self), vec![from]);
        loop {
            match guide.way(*waypoints.last()?, goal, Size::Small) {
                Way::Via(next) => waypoints.push(next),
                Way::Straight => return Some([waypoints, vec![goal]].concat()),
                Way::Beside => return Some(waypoints),
                Way::Unreachable => return None,
            }
        }
    }
}
