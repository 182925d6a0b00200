//! Shared routes. All of this is a cache: an answer is a pure function of the ground, the goal
//! and the asker's cell, and is worked out when it is first asked for.

mod search;
mod sector;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use foldhash::HashMap;
use search::Search;
use sector::{Plan, SIDE, Sector};

use crate::ground::{Clearance, Size};
use crate::{Cell, Ground, Terrain};

/// Past about this many bytes, the routes that were used longest ago are dropped.
const MAX_ROUTE_BYTES: usize = 32 << 20;
const MAX_IDLE_TICKS: usize = 64;
/// A map with up to this many sectors has them all prepared at the load, so that no tick pays.
const MAX_PREPARED_SECTORS: usize = 4096;
/// A goal at most this many cells away is first tried in a straight line.
const MAX_STRAIGHT: i32 = 64;

/// Where to make for next.
#[derive(Clone, Copy)]
pub(crate) enum Way {
    Straight,
    /// The asker is next to a goal that it cannot stand on.
    Beside,
    Via(Cell),
    Unreachable,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct SectorId(Cell);

impl SectorId {
    #[inline]
    fn of(cell: Cell) -> SectorId {
        SectorId(Cell { x: cell.x.div_euclid(SIDE as i16), y: cell.y.div_euclid(SIDE as i16) })
    }

    fn origin(self) -> Cell {
        Cell::new(i32::from(self.0.x) * SIDE, i32::from(self.0.y) * SIDE)
    }
}

/// Sectors, each made when it is first needed, for both sizes of body.
#[derive(Default)]
struct Sectors {
    columns: i16,
    rows: i16,
    slots: Vec<[OnceLock<Arc<Sector>>; 2]>,
}

impl Sectors {
    fn new(clearance: &Clearance) -> Sectors {
        let [columns, rows] =
            [clearance.width, clearance.height].map(|side| side.div_ceil(SIDE as u16) as i16);
        Sectors { columns, rows, slots: vec![Default::default(); columns as usize * rows as usize] }
    }

    #[inline]
    fn index(&self, SectorId(Cell { x, y }): SectorId) -> Option<usize> {
        ((0..self.columns).contains(&x) && (0..self.rows).contains(&y))
            .then(|| y as usize * self.columns as usize + x as usize)
    }

    #[inline]
    fn get(&self, id: SectorId, size: Size, make: impl FnOnce() -> Arc<Sector>) -> &Arc<Sector> {
        self.slots[self.index(id).expect("only cells on the map are routed")][size as usize - 1]
            .get_or_init(make)
    }
}

/// What follows from the terrain alone. Every Sim of a match shares it, so a restore need
/// rebuild only the sectors that have footprints.
pub(crate) struct Atlas {
    pub(crate) clearance: Clearance,
    sectors: Sectors,
    open: Arc<Sector>,
}

impl Atlas {
    pub(crate) fn new(terrain: &Terrain) -> Atlas {
        let clearance = Clearance::of(terrain);
        let atlas =
            Atlas { sectors: Sectors::new(&clearance), clearance, open: Sector::new(Plan::open()) };
        if atlas.sectors.slots.len() <= MAX_PREPARED_SECTORS {
            for (x, y) in (0..atlas.sectors.rows)
                .flat_map(|y| (0..atlas.sectors.columns).map(move |x| (x, y)))
            {
                atlas.sector(SectorId(Cell { x, y }), Size::Small);
            }
        }
        atlas
    }

    fn sector(&self, id: SectorId, size: Size) -> &Arc<Sector> {
        self.sectors.get(id, size, || {
            let plan = Plan::of(&self.clearance, id.origin(), size);
            if plan == self.open.plan { Arc::clone(&self.open) } else { Sector::new(plan) }
        })
    }
}

/// The ground, as a body of one size finds it.
#[derive(Clone, Copy)]
struct Map<'a> {
    clearance: &'a Clearance,
    sectors: &'a Sectors,
    atlas: &'a Atlas,
    size: Size,
}

impl<'a> Map<'a> {
    #[inline]
    fn sector(self, id: SectorId) -> &'a Sector {
        self.sectors.get(id, self.size, || {
            let (plan, bare) = (
                Plan::of(self.clearance, id.origin(), self.size),
                self.atlas.sector(id, self.size),
            );
            if plan == bare.plan { Arc::clone(bare) } else { Sector::new(plan) }
        })
    }
}

#[derive(Default)]
struct Route {
    search: Mutex<Option<Search>>,
    last_used: AtomicUsize,
}

type Key = (Cell, Size);

#[derive(Default)]
pub(crate) struct Routes {
    atlas: Option<Arc<Atlas>>,
    sectors: Sectors,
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
    pub(crate) fn new(atlas: Arc<Atlas>) -> Routes {
        Routes { sectors: Sectors::new(&atlas.clearance), atlas: Some(atlas), ..Routes::default() }
    }

    /// Drops all that rests on rectangles of cells that have changed.
    pub(crate) fn forget(&mut self, changed: &[(Cell, Cell)], clearance: &Clearance) {
        let mut stale = Vec::new();
        for (low, high) in changed {
            // A sector's plan has a frame, and a large body minds the cells next to it.
            let (SectorId(low), SectorId(high)) =
                (SectorId::of(low.offset(-2, -2)), SectorId::of(high.offset(2, 2)));
            stale.extend(
                (low.y..=high.y)
                    .flat_map(|y| (low.x..=high.x).map(move |x| SectorId(Cell { x, y }))),
            );
        }
        for (id, index) in
            stale.iter().filter_map(|&id| Some((id, self.sectors.index(id)?))).collect::<Vec<_>>()
        {
            for (slot, size) in self.sectors.slots[index].iter_mut().zip([Size::Small, Size::Large])
            {
                if slot
                    .get()
                    .is_some_and(|sector| sector.plan != Plan::of(clearance, id.origin(), size))
                {
                    slot.take();
                }
            }
        }
        let is_fresh = |search: &Search| !stale.iter().any(|&id| search.depends_on(id));
        if !stale.is_empty() {
            lock(&self.routes)
                .retain(|_, route| lock(&route.search).as_ref().is_some_and(is_fresh));
        }
    }

    /// Drops the routes that nobody asks any more, and keeps the rest within their bytes.
    pub(crate) fn trim(&mut self) {
        self.refreshes += 1;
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

        let Some(atlas) = routes
            .atlas
            .as_deref()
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

        let (map, mut search) =
            (Map { clearance, sectors: &routes.sectors, atlas, size }, lock(&route.search));
        let before = search.as_ref().map_or(0, Search::bytes);
        let search = search.get_or_insert_with(|| Search::new(map, goal, from));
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
