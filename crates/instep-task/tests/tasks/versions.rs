//! A kind of task and its events can gain fields, whether the kind is the game's or the engine's.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use instep_core::{
    Builder, Error, Game, Id, Module, Phase, Query, RulesVersion, Sent, Setup, Sim, SingleMut, With,
};
use instep_task::{
    Bindings, NoPayload, OnEvent, Order, Orders, Progress, Task, TaskKind, TaskModule, Tasks,
    Template,
};

use crate::game::Command;

/// The kind and its event as they were released.
mod released {
    #[instep_core::component("dig")]
    #[derive(Default)]
    pub(super) struct Dig {
        depth: u8,
    }

    #[instep_core::state]
    #[derive(Default)]
    pub(super) struct Dug {
        pub(super) spadefuls: u8,
    }
}

/// The same, after a patch of the game and one of the engine.
mod patched {
    #[instep_core::component("dig")]
    #[derive(Default)]
    pub(super) struct Dig {
        depth: u8,
        #[since(instep = 2)]
        pub(super) width: u8,
    }

    #[instep_core::state]
    #[derive(Default)]
    pub(super) struct Dug {
        #[since(2)]
        pub(super) stones: u8,
        pub(super) spadefuls: u8,
    }
}

/// The same, after a patch of the game alone.
#[instep_core::component("dig")]
#[derive(Default)]
struct GamesDig {
    depth: u8,
}

trait Digging: TaskKind + Default {
    const NEWEST: RulesVersion;
    fn event(spadefuls: u8) -> Self::Event;
    fn spadefuls(event: &Self::Event) -> u8;
}

macro_rules! digging {
    ($kind:ty, $event:ty, $newest:literal) => {
        impl TaskKind for $kind {
            type Event = $event;
        }

        impl Digging for $kind {
            const NEWEST: RulesVersion = RulesVersion::new($newest);
            fn event(spadefuls: u8) -> $event {
                let mut event = <$event>::default();
                event.spadefuls = spadefuls;
                event
            }
            fn spadefuls(event: &$event) -> u8 {
                event.spadefuls
            }
        }
    };
}

digging!(released::Dig, released::Dug, 1);
digging!(patched::Dig, patched::Dug, 2);
digging!(GamesDig, patched::Dug, 2);

#[instep_core::singleton("heard")]
#[derive(Default)]
struct Spadefuls(Vec<u8>);

struct Mine<K>(PhantomData<fn(K)>);

impl<K: Digging> Template for Mine<K> {
    const KEY: &'static str = "mine";
    type Payload = NoPayload;

    fn bind(bindings: &mut Bindings<'_, Self>) {
        let note = |call: &Sent<OnEvent<Self, K>>, mut heard: SingleMut<Spadefuls>| {
            heard.0.push(K::spadefuls(&call.event))
        };
        bindings.variables::<Spadefuls>().on_event(note);
    }
}

impl<K: Digging> Module for Mine<K> {
    fn key(&self) -> &str {
        "mine"
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::FIRST..=K::NEWEST
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
        let begin = |mut spawner: instep_core::Spawner, mut tasks: Tasks| {
            let order = Order::new(K::default(), [spawner.spawn(Orders::obedient())]);
            tasks.start::<Self, K>(order, NoPayload);
        };
        // After the Tasks phase, so the event is in the state at the end of each tick.
        let report = |tasks: Query<Id, With<Task>>, mut progress: Progress| {
            tasks.iter().for_each(|task| progress.report::<K>(task, None, &K::event(7)))
        };
        builder.on_start(begin).system(Phase::Resolve, report);
        Ok(())
    }
}

fn game<K: Digging>() -> Game<Command> {
    let tasks = TaskModule::default().kind::<K>().template::<Mine<K>>();
    Game::builder("mine").module(tasks).module(Mine::<K>(PhantomData)).build().unwrap()
}

fn played<K: Digging>(setup: Setup) -> Sim<Command> {
    let mut sim = game::<K>().start(setup).unwrap();
    (0..2).for_each(|_| _ = sim.step(&[]).unwrap());
    sim
}

#[test]
fn a_new_field_of_an_event_changes_no_old_hash_and_a_waiting_event_survives_the_upgrade() {
    let old = played::<released::Dig>(Setup::seeded(1));
    assert_eq!(played::<GamesDig>(old.setup().clone()).hash(), old.hash());

    let mut new = game::<GamesDig>().upgrade(&old.snapshot(), Setup::seeded(1)).unwrap();
    new.step(&[]).unwrap();
    assert_eq!(new.single::<Spadefuls>().0, [7, 7]);
}

/// MoveTo is registered in the same way.
#[test]
fn a_field_that_the_engine_adds_to_a_kind_follows_the_engines_version_and_not_the_games() {
    let kind = |engine, game| {
        let setup = Setup::seeded(1).with_version("instep", RulesVersion::new(engine));
        let sim = played::<patched::Dig>(setup.with_version("mine", RulesVersion::new(game)));
        sim.snapshot().value(Id::new(2), "dig").unwrap().to_string()
    };
    assert_eq!([kind(1, 2), kind(2, 1)], ["{depth: 0}", "{depth: 0, width: 0}"]);
}
