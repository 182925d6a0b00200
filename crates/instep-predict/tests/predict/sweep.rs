//! Random matches with late commands, wrong guesses, faults and resyncs. `INSTEP_SEEDS` sets how many.

use std::collections::{BTreeMap, BTreeSet};

use instep_core::{Draws, Id, Input, Random, Setup, Tick};
use instep_predict::{EventId, EventStatus};

use crate::game::{News, Order, Unit, game};
use crate::rig::{Rig, by_seat};

const TICKS: u32 = 400;

/// A command on its way: the tick that it runs in, and the tick that it is expected in.
struct Flight {
    input: Input,
    runs: Option<u32>,
    expected: Option<u32>,
}

/// A front end that checks all that it is told.
#[derive(Default)]
struct FrontEnd {
    /// The tag of each unit that it shows. It never reads a tag twice.
    units: BTreeMap<Id, u32>,
    open: BTreeSet<EventId>,
    seen: BTreeSet<EventId>,
    confirmed: Vec<(Tick, News)>,
    /// The tags of the spawns whose sound it has played.
    played: BTreeSet<u32>,
    moved: usize,
}

impl FrontEnd {
    fn look(&mut self, rig: &mut Rig) {
        let renames = rig.predictor.take_renames();
        self.moved += renames.iter().filter(|(_, now)| now.is_some()).count();
        let kept = self.units.iter().filter_map(|(&id, &tag)| Some((renames.get(id)?, tag)));
        self.units = kept.collect();
        for (id, unit) in rig.view().iter::<(Id, &Unit)>() {
            assert_eq!(*self.units.entry(id).or_insert(unit.tag), unit.tag, "{id} was mistaken");
            let verified = rig.verified.get::<Unit>(id).map(|unit| unit.tag);
            assert!(rig.predictor.is_predicted(id) || verified == Some(unit.tag));
        }
        assert_eq!(self.units.len(), rig.view().count::<Unit>() as usize, "one has gone untold");

        for event in rig.events() {
            let news: News = event.get().unwrap();
            assert_eq!(self.seen.insert(event.id()), event.is_new(), "{event:?}");
            match event.status() {
                EventStatus::Predicted => assert!(event.is_new() && self.open.insert(event.id())),
                EventStatus::Confirmed => {
                    assert_eq!(self.open.remove(&event.id()), !event.is_new());
                    self.confirmed.push((event.tick(), news.clone()));
                }
                EventStatus::Cancelled => assert!(self.open.remove(&event.id())),
            }
            if let News::Spawned(Some(id), tag) = news {
                assert!(self.units.get(&id).is_none_or(|shown| *shown == tag), "{event:?}");
                assert!(!event.is_new() || self.played.insert(tag), "{tag} was played twice");
            }
        }
    }
}

fn any_order(draws: &mut Draws, tags: &mut u32) -> Order {
    *tags += 1;
    match draws.below(6) {
        0 | 1 => Order::Spawn(*tags),
        2 => Order::Shout(draws.below(2)),
        3 => Order::Stamp(draws.below(3)),
        4 => Order::Scatter(draws.below(4)),
        _ => Order::Fire(draws.below(2)),
    }
}

fn inputs_at(tick: u32, flights: &[Flight], when: fn(&Flight) -> Option<u32>) -> Vec<Input> {
    let due = flights.iter().filter(|flight| when(flight) == Some(tick));
    let mut inputs: Vec<Input> = due.map(|flight| flight.input.clone()).collect();
    by_seat(Tick::new(tick), &mut inputs);
    inputs
}

/// Gives the renames that moved an entity, the pokes that found theirs, and the cancelled events.
fn play(seed: u64) -> [usize; 3] {
    let (mut draws, mut rig, mut front) = (Draws::seeded(seed), Rig::new(), FrontEnd::default());
    let (mut plain, mut truth) = (game().start(Setup::seeded(1)).unwrap(), Vec::new());
    let (mut flights, mut tags, lead) = (Vec::<Flight>::new(), 0, 1 + draws.below(9));
    let (mut submitted, mut sent) = (0, 0);
    while rig.verified.tick().get() < TICKS {
        let head = rig.verified.tick().get() + lead;
        for seat in (0..3).filter(|_| head < TICKS - 20) {
            let order = any_order(&mut draws, &mut tags);
            let (runs, is_heard) = (head + draws.below(2) * draws.below(4), draws.below(2) == 0);
            let (runs, expected) = match draws.below(8) {
                0 | 1 => (Some(runs), (seat == 0 || is_heard).then_some(head)),
                2 => (None, Some(head)),
                _ => continue,
            };
            flights.push(Flight { input: rig.encode(seat, &order), runs, expected });
        }
        if draws.below(150) == 0 {
            let input = rig.encode(1, &Order::Panic);
            flights.push(Flight { input, runs: None, expected: Some(head) });
        }
        let newest = front.units.iter().nth_back(draws.below(3) as usize);
        if let Some((&id, &tag)) = newest.filter(|_| draws.below(3) == 0) {
            rig.submit(&Order::Poke(id, tag)).unwrap();
            submitted += 1;
        }
        while let Some(input) = rig.predictor.poll_command() {
            flights.push(Flight { input, runs: Some(head), expected: Some(head) });
            sent += 1;
        }

        for _ in 0..draws.below(3) {
            let inputs = inputs_at(plain.tick().get() + 1, &flights, |flight| flight.runs);
            plain.step_inputs(&inputs).unwrap();
            truth.extend(plain.events::<News>().map(|news| (plain.tick(), news.clone())));
            rig.verify_inputs(&inputs);
            assert_eq!(rig.verified.hash(), plain.hash());
        }
        if draws.below(60) == 0 {
            rig.resync(&plain.snapshot());
        }
        // What was expected and has not come is expected in the next tick.
        let now = plain.tick().get();
        flights.retain(|flight| flight.runs.or(flight.expected) > Some(now));
        flights.iter_mut().for_each(|it| it.expected = it.expected.map(|tick| tick.max(now + 1)));
        if draws.below(5) == 0 {
            front.look(&mut rig);
            continue;
        }
        let known = (1..=lead).map(|ahead| inputs_at(now + ahead, &flights, |it| it.expected));
        let known: Vec<_> = known.collect();
        rig.predictor.predict(&rig.verified, &known);
        if draws.below(20) == 0 {
            let mut ahead = plain.restore(&plain.snapshot()).unwrap();
            let ran = &known[..rig.predictor.tick().since(plain.tick()) as usize];
            ran.iter().for_each(|inputs| _ = ahead.step_inputs(inputs).unwrap());
            assert_eq!(rig.view().hash(), ahead.hash());
        }
        front.look(&mut rig);
    }
    rig.predictor.end(&rig.verified);
    front.look(&mut rig);
    sent += std::iter::from_fn(|| rig.predictor.poll_command()).count();
    assert_eq!((sent, front.open.len()), (submitted, 0));
    assert_eq!(front.confirmed, truth);
    let pokes = truth.iter().filter_map(|(_, news)| match news {
        News::Poked { meant, found } => found.map(|found| assert_eq!(found, *meant)),
        _ => None,
    });
    [front.moved, pokes.count(), rig.predictor.stats().cancelled_events as usize]
}

#[test]
fn every_prediction_is_settled_once_and_the_confirmed_events_are_a_plain_runs() {
    let seeds = std::env::var("INSTEP_SEEDS").map_or(20, |count| count.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        let counts = play(seed);
        assert!(counts.iter().all(|&count| count > 0), "nothing was tested: {counts:?}");
    }
}
