//! Limits on work and on bytes stop a match at the same point however it is run.

use std::num::NonZeroUsize;

use instep_core::{
    Builder, Emit, Error, Meter, Phase, Query, Refresh, RunOptions, Setup, Sim, Spawner,
};

use crate::{Nothing, assert_says, game};

#[instep_core::component("scroll")]
struct Scroll(String);

#[instep_core::effect("shout")]
struct Shout(u64);

fn scrolls(builder: &mut Builder) -> &mut Builder {
    builder.component::<Scroll>().on_start(|mut spawner: Spawner| {
        (0..100).for_each(|_| _ = spawner.spawn(Scroll("x".repeat(60))))
    })
}

fn start(
    register: fn(&mut Builder) -> &mut Builder,
    options: RunOptions,
) -> Result<Sim<Nothing>, Error> {
    game(register).with_options(options).start(Setup::seeded(1))
}

fn with_work(most: u64) -> RunOptions {
    RunOptions::default().with_max_tick_work(most)
}

fn with_bytes(most: u64) -> RunOptions {
    RunOptions::default().with_max_state_bytes(most)
}

#[test]
fn a_tick_has_one_count_of_work_on_any_threads_and_is_stopped_just_past_it() {
    fn register(builder: &mut Builder) -> &mut Builder {
        scrolls(builder).system(
            Phase::Move,
            |mut all: Query<&Scroll>, mut shouts: Emit<Shout>, meter: Meter| {
                all.for_each_emitting(&mut shouts, |_, shouts| {
                    meter.batch().charge(1000);
                    (0..100).for_each(|word| shouts.send(Shout(word)));
                })
            },
        )
    }
    let mut sim = start(register, with_work(u64::MAX - 1)).unwrap();
    sim.step(&[]).unwrap();
    let work = sim.work();
    assert_eq!(work, 8 + 100 * (1 + 1000 + 100 * (16 + 8)));
    for (threads, rows) in [(1, 4096), (2, 7), (3, 1)] {
        let cut = |options: RunOptions| {
            options.with_threads(threads).unwrap().with_chunk_rows(NonZeroUsize::new(rows).unwrap())
        };
        let mut within = start(register, cut(with_work(work))).unwrap();
        (0..3).for_each(|_| _ = within.step(&[]).unwrap());
        let past = start(register, cut(with_work(work - 1))).unwrap().step(&[]);
        assert!(matches!(past, Err(Error::Invalid(_))));
        assert_says(past, &["tick 1", "units of work"]);
    }
}

#[test]
fn a_system_that_would_never_end_is_stopped() {
    let send: fn(&mut Builder) -> &mut Builder = |b| {
        scrolls(b).system(Phase::Move, |mut all: Query<&Scroll>, mut shouts: Emit<Shout>| {
            all.for_each_emitting(&mut shouts, |_, shouts| {
                (0..u64::MAX).for_each(|word| shouts.send(Shout(word)))
            })
        })
    };
    let scan: fn(&mut Builder) -> &mut Builder =
        |b| scrolls(b).system(Phase::Move, |all: Query<&Scroll>| while all.iter().len() > 0 {});
    for register in [send, scan] {
        assert_says(start(register, with_work(200_000)).unwrap().step(&[]), &["units of work"]);
    }
}

#[test]
fn a_state_is_measured_when_it_is_spawned_grown_or_restored() {
    fn register(builder: &mut Builder) -> &mut Builder {
        scrolls(builder).system(Phase::Move, |mut all: Query<&mut Scroll>| {
            all.for_each(|scroll| scroll.0 = scroll.0.repeat(8))
        })
    }
    let mut free = start(register, RunOptions::default()).unwrap();
    (0..2).for_each(|_| _ = free.step(&[]).unwrap());
    let (save, bytes) = (free.snapshot(), free.snapshot().state_bytes());
    for (most, is_refused) in [(bytes, false), (bytes - 1, true)] {
        let mut sim = start(register, with_bytes(most)).unwrap();
        sim.step(&[]).unwrap();
        assert_eq!(matches!(sim.step(&[]), Err(Error::Invalid(_))), is_refused);
        assert_eq!(matches!(sim.restore(&save), Err(Error::Invalid(_))), is_refused);
    }
    let flood = |mut spawner: Spawner| {
        (0..u64::MAX).for_each(|_| _ = spawner.spawn(Scroll("x".repeat(1 << 20))))
    };
    let game = instep_core::Game::<Nothing>::builder("flood").component::<Scroll>().on_start(flood);
    let flooded = game.build().unwrap().with_options(with_bytes(1 << 22)).start(Setup::seeded(1));
    assert_says(flooded, &["4194304 bytes of state"]);
}

#[test]
fn a_meter_that_derived_data_keeps_counts_nothing_between_ticks() {
    #[derive(Default)]
    struct Index(Meter);
    fn register(builder: &mut Builder) -> &mut Builder {
        let keep = |mut index: Refresh<Index>, meter: Meter| index.0 = meter;
        builder.derived::<Index, _>(Phase::Sense, keep)
    }
    let sim = start(register, with_work(100)).unwrap();
    let before = sim.work();
    sim.derived::<Index>().unwrap().0.charge(1000);
    assert_eq!(sim.work(), before);
}
