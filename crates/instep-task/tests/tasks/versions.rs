//! A kind of task and its events can gain fields, whether the kind is the game's or the engine's.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use instep_core::{
    Asset, Builder, Error, Game, Id, Module, Phase, Query, RowId, RulesVersion, Sent, Setup, Sim,
    SingleMut, Spawner, State, Table, With,
};
use instep_task::{
    Bindings, NoPayload, OnEvent, Order, Orders, Progress, Task, TaskKind, TaskModule, Tasks,
    Template,
};

use crate::game::Command;

macro_rules! kind {
    ($name:ident { $($fields:tt)* }, $event:ty) => {
        #[instep_core::component("dig")]
        #[derive(Default)]
        struct $name { $($fields)* }

        impl TaskKind for $name {
            type Event = $event;
        }
    };
}

kind!(Released { depth: u8 }, Dug);
kind!(PatchedByGame { depth: u8 }, DugDeeper);
kind!(
    PatchedByEngine {
        depth: u8,
        #[since(instep = 2)]
        width: u8
    },
    DugDeeper
);

struct Ore;

#[instep_core::state]
struct Dug {
    ore: RowId<Ore>,
}

#[instep_core::state]
struct DugDeeper {
    #[since(2)]
    stones: u8,
    ore: RowId<Ore>,
}

trait Find: State {
    /// The game's newest rules version.
    const NEWEST: RulesVersion;
    fn of(ore: RowId<Ore>) -> Self;
    fn ore(&self) -> RowId<Ore>;
}

impl Find for Dug {
    const NEWEST: RulesVersion = RulesVersion::FIRST;
    fn of(ore: RowId<Ore>) -> Dug {
        Dug { ore }
    }
    fn ore(&self) -> RowId<Ore> {
        self.ore
    }
}

impl Find for DugDeeper {
    const NEWEST: RulesVersion = RulesVersion::new(2);
    fn of(ore: RowId<Ore>) -> DugDeeper {
        DugDeeper { stones: 0, ore }
    }
    fn ore(&self) -> RowId<Ore> {
        self.ore
    }
}

trait Digging: TaskKind<Event: Find> + Default {}

impl<K: TaskKind<Event: Find> + Default> Digging for K {}

#[instep_core::singleton("heard")]
#[derive(Default)]
struct Finds(Vec<String>);

struct Mine<K>(PhantomData<fn(K)>);

impl<K: Digging> Template for Mine<K> {
    const KEY: &'static str = "mine";
    type Payload = NoPayload;

    fn bind(bindings: &mut Bindings<'_, Self>) {
        let note = |call: &Sent<OnEvent<Self, K>>,
                    ores: Asset<Table<Ore>>,
                    mut finds: SingleMut<Finds>| {
            finds.0.push(ores.name(call.event.ore()).to_owned())
        };
        bindings.variables::<Finds>().on_event(note);
    }
}

impl<K: Digging> Module for Mine<K> {
    fn key(&self) -> &str {
        "mine"
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::FIRST..=K::Event::NEWEST
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, setup: &Setup) -> Result<(), Error> {
        let begin = |mut spawner: Spawner, mut tasks: Tasks| {
            let order = Order::new(K::default(), [spawner.spawn(Orders::obedient())]);
            tasks.start::<Self, K>(order, NoPayload);
        };
        // After the Tasks phase, so the event is in the state at the end of each tick.
        let report =
            |tasks: Query<Id, With<Task>>, ores: Asset<Table<Ore>>, mut progress: Progress| {
                let event = K::Event::of(ores.nth(0).unwrap());
                tasks.iter().for_each(|task| progress.report::<K>(task, None, &event))
            };
        let names: String = setup.setting("ores")?.unwrap();
        builder.table(Table::<Ore>::new(names.split(' ').map(|name| (name, Ore)))?);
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

fn setup(ores: &str) -> Setup {
    Setup::seeded(1).with_setting("ores", ores)
}

#[test]
fn a_new_field_of_an_event_changes_no_old_hash() {
    let old = played::<Released>(setup("tin"));
    assert_eq!(played::<PatchedByGame>(old.setup().clone()).hash(), old.hash());
}

#[test]
fn an_event_that_waits_in_a_save_survives_a_new_field_and_a_reordered_table() {
    let save = played::<Released>(setup("tin gold")).snapshot();
    let mut new = game::<PatchedByGame>().upgrade(&save, setup("gold tin")).unwrap();
    (0..2).for_each(|_| _ = new.step(&[]).unwrap());
    assert_eq!(new.single::<Finds>().0, ["tin", "tin", "gold"]);

    let refusal = game::<PatchedByGame>().upgrade(&save, setup("gold")).unwrap_err().to_string();
    assert!(refusal.contains("an event of the task #2 uses the row `tin`"), "{refusal}");
}

/// MoveTo is registered in the same way.
#[test]
fn a_field_that_the_engine_adds_to_a_kind_follows_the_engines_version_and_not_the_games() {
    let kind = |engine, game| {
        let setup = setup("tin").with_version("instep", RulesVersion::new(engine));
        let sim = played::<PatchedByEngine>(setup.with_version("mine", RulesVersion::new(game)));
        sim.snapshot().value(Id::new(2), "dig").unwrap().to_string()
    };
    assert_eq!([kind(1, 2), kind(2, 1)], ["{depth: 0}", "{depth: 0, width: 0}"]);
}
