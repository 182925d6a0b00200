//! Everything at once, at random: a Sim, peers that lag, join and resync, and spectators on a
//! bad network.

use std::collections::BTreeSet;
use std::time::Duration;

use instep_breakable::{Generation, Hit, Tracker, Unit, Update};
use instep_core::{Fx, Peer, Snapshot, StateHash, Vec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::updates::spectator;
use crate::walls::*;

const UNITS: u32 = 6;
const SEATS: usize = 4;

/// Seats 0 and 1 are peers, and 2 and 3 spectators.
#[derive(Clone, Debug)]
enum Act {
    Hit {
        unit: u32,
        is_heavy: bool,
    },
    /// More raises than the ring holds.
    Volley,
    Predict {
        seat: usize,
        unit: u32,
        is_heavy: bool,
        delay: Option<u32>,
    },
    Cancel {
        seat: usize,
        unit: u32,
    },
    Rebuild {
        by: u8,
        foreseen_by: Option<usize>,
    },
    Wait(u64),
    Tick,
    CatchUp {
        peer: usize,
    },
    Resync {
        peer: usize,
        back: usize,
    },
    Join {
        seat: usize,
    },
    Send {
        is_full: bool,
    },
    /// Any update ever sent may come: late, twice or never.
    Deliver {
        spectator: usize,
        back: usize,
    },
}

fn act() -> impl Strategy<Value = Act> {
    use proptest::option::weighted;
    let (seat, unit, heavy) = (0..SEATS, 0..=UNITS, proptest::bool::weighted(0.2));
    prop_oneof![
        6 => (unit.clone(), heavy).prop_map(|(unit, is_heavy)| Act::Hit { unit, is_heavy }),
        1 => Just(Act::Volley),
        8 => (seat.clone(), unit.clone(), heavy, weighted(0.8, 0..3u32))
            .prop_map(|(seat, unit, is_heavy, delay)| Act::Predict { seat, unit, is_heavy, delay }),
        2 => (seat.clone(), unit).prop_map(|(seat, unit)| Act::Cancel { seat, unit }),
        3 => (1..=127u8, weighted(0.3, seat.clone()))
            .prop_map(|(by, foreseen_by)| Act::Rebuild { by, foreseen_by }),
        3 => (0..800u64).prop_map(Act::Wait),
        10 => Just(Act::Tick),
        8 => (0..2usize).prop_map(|peer| Act::CatchUp { peer }),
        2 => (0..2usize, 0..6usize).prop_map(|(peer, back)| Act::Resync { peer, back }),
        1 => seat.prop_map(|seat| Act::Join { seat }),
        6 => any::<bool>().prop_map(|is_full| Act::Send { is_full }),
        8 => (0..2usize, 0..4usize).prop_map(|(spectator, back)| Act::Deliver { spectator, back }),
    ]
}

/// A front end, which knows only what the notices told it.
#[derive(Default)]
struct Screen {
    drawn: [u8; UNITS as usize],
    played: BTreeSet<(Fx, Unit, u8)>,
}

struct Storm {
    /// It has no trackers.
    host: Site,
    /// From tick 1 on: the tick's orders, and the state and hash after it.
    history: Vec<(Vec<Order>, Snapshot, StateHash)>,
    /// Orders on their way, each with the ticks that it has left to wait.
    posted: Vec<(u32, Order)>,
    peers: [Site; 2],
    spectators: [Tracker<Wall>; 2],
    screens: [Screen; SEATS],
    updates: Vec<Update>,
    generation: Generation,
    hits: i32,
    now: Duration,
}

impl Storm {
    fn new() -> Storm {
        let mut host = Site(Peer::new(rules().build().unwrap().start(setup(STONE)).unwrap()));
        host.step([build("stone", 3, 2)]);
        Storm {
            history: vec![(Vec::new(), host.0.snapshot(), host.0.hash())],
            peers: [Site::new(), host.joiner()],
            host,
            posted: Vec::new(),
            spectators: [spectator(), spectator()],
            screens: Default::default(),
            updates: Vec::new(),
            generation: Generation(0),
            hits: 0,
            now: Duration::ZERO,
        }
    }

    fn tracker(&mut self, seat: usize) -> &mut Tracker<Wall> {
        match seat.checked_sub(2) {
            None => self.peers[seat].tracker(),
            Some(spectator) => &mut self.spectators[spectator],
        }
    }

    /// A hit that can be told from every other by its point.
    fn hit(&mut self, is_heavy: bool) -> Hit {
        self.hits += 1;
        let (point, kind) = (Vec3::from_ints(self.hits, 0, 0), if is_heavy { HEAVY } else { BLOW });
        Hit { point, kind, ..blow(3) }
    }

    fn post(&mut self, unit: u32, hit: Hit, delay: Option<u32>) {
        self.posted.extend(delay.map(|delay| (delay, Order::Hit(wall(), Unit(unit), hit))));
    }

    fn act(&mut self, act: Act) {
        match act {
            Act::Hit { unit, is_heavy } => {
                let hit = self.hit(is_heavy);
                self.post(unit, hit, Some(0));
            }
            Act::Volley => (0..UNITS).for_each(|unit| self.act(Act::Hit { unit, is_heavy: false })),
            Act::Predict { seat, unit, is_heavy, delay } => {
                let (hit, until) = (self.hit(is_heavy), self.now + LATER);
                let predicted = self.tracker(seat).predict_hit(Unit(unit), hit, until);
                assert_eq!(predicted.is_ok(), unit < UNITS);
                self.post(unit, hit, delay);
            }
            Act::Cancel { seat, unit } => {
                let (tracker, unit) = (self.tracker(seat), Unit(unit));
                let is_ahead = tracker.shown(unit) > tracker.confirmed(unit);
                assert!(tracker.cancel(unit).is_ok() || !is_ahead);
            }
            Act::Rebuild { by, foreseen_by } => self.rebuild(by, foreseen_by),
            Act::Wait(milliseconds) => {
                let now = self.now + Duration::from_millis(milliseconds);
                self.now = now;
                (0..SEATS).for_each(|seat| self.tracker(seat).expire(now));
            }
            Act::Tick => self.tick(),
            Act::CatchUp { peer } => {
                let site = &mut self.peers[peer];
                for (orders, _, hash) in &self.history[site.0.tick().get() as usize..] {
                    site.step(orders.clone());
                    assert_eq!(site.0.hash(), *hash);
                }
            }
            Act::Resync { peer, back } => {
                let (_, snapshot, _) = &self.history[self.history.len().saturating_sub(back + 1)];
                self.peers[peer].0.resync(snapshot).unwrap();
                assert_confirms(self.peers[peer].levels(), self.peers[peer].tracker());
            }
            Act::Join { seat } => {
                match seat.checked_sub(2) {
                    None => self.peers[seat] = self.host.joiner(),
                    Some(place) => self.spectators[place] = spectator(),
                }
                self.screens[seat] = Screen::default();
            }
            Act::Send { is_full } => {
                let make = if is_full { Update::full } else { Update::brief };
                let number = self.updates.len() as u64;
                self.updates.push(make(number, self.host.0.tick(), self.host.breakable()));
            }
            Act::Deliver { spectator, back } => {
                if let Some(update) = self.updates.iter().nth_back(back) {
                    let update = Update::from_bytes(&update.to_bytes()).unwrap();
                    self.spectators[spectator].receive(&update).unwrap();
                }
            }
        }
        (0..SEATS).for_each(|seat| self.draw(seat));
    }

    fn rebuild(&mut self, by: u8, foreseen_by: Option<usize>) {
        let next = Generation(self.generation.0.wrapping_add(by));
        if let Some(seat) = foreseen_by {
            let until = self.now + LATER;
            self.tracker(seat).apply_generation(next, until);
        }
        self.generation = next;
        self.posted.push((0, Order::Apply(wall(), next)));
    }

    fn tick(&mut self) {
        let due = self.posted.extract_if(.., |(wait, _)| *wait == 0);
        let orders: Vec<_> = due.map(|(_, order)| order).collect();
        self.posted.iter_mut().for_each(|(wait, _)| *wait -= 1);
        self.host.step(orders.clone());
        self.history.push((orders, self.host.0.snapshot(), self.host.0.hash()));
    }

    fn draw(&mut self, seat: usize) {
        let (changes, one_shots) = notices(self.tracker(seat));
        let (shown, screen) = (shown(self.tracker(seat)), &mut self.screens[seat]);
        for (unit, previous, level) in changes {
            assert_ne!(previous, level);
            assert_eq!(std::mem::replace(&mut screen.drawn[unit as usize], level), previous);
        }
        assert_eq!(screen.drawn[..], shown);
        for shot in one_shots {
            let is_new = screen.played.insert((shot.impact.point.x, shot.unit, shot.level.0));
            assert!(is_new, "seat {seat} played twice: {shot:?}");
        }
    }

    fn calm_down(&mut self) {
        while !self.posted.is_empty() {
            self.act(Act::Tick);
        }
        self.act(Act::Wait(LATER.as_millis() as u64));
        self.act(Act::Tick);
        self.act(Act::Send { is_full: true });
        for place in 0..2 {
            self.act(Act::CatchUp { peer: place });
            self.act(Act::Deliver { spectator: place, back: 0 });
        }
    }
}

#[track_caller]
fn assert_confirms(levels: Vec<u8>, tracker: &Tracker<Wall>) {
    assert!((0..UNITS).map(|unit| tracker.confirmed(Unit(unit)).unwrap().0).eq(levels));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn once_it_is_quiet_every_tracker_shows_the_confirmed_levels(
        acts in proptest::collection::vec(act(), 0..300),
    ) {
        let mut storm = Storm::new();
        acts.into_iter().for_each(|act| storm.act(act));
        storm.calm_down();
        let (levels, generation) = (storm.host.levels(), storm.host.breakable().generation());
        for seat in 0..SEATS {
            prop_assert_eq!(&storm.screens[seat].drawn[..], &levels);
            prop_assert_eq!(storm.tracker(seat).generation(), Some(generation));
            assert_confirms(levels.clone(), storm.tracker(seat));
        }
    }
}
