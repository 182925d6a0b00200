//! One test for each rule that does not need a resync.

use std::ops::RangeInclusive;

use instep_core::{Builder, Error, Game, Module, RulesVersion, Setup};
use instep_task::{
    Bindings, MAX_QUEUED, NoPayload, Queues, Reason, Task, TaskWarnings, Template, Templates,
};

use crate::game::{Command, Note, Worker, Yard, game, id, start, templates};

fn queued(ticks: u32, agents: &[u64]) -> Command {
    Command::Start {
        note: 1,
        ticks,
        agents: agents.iter().copied().map(id).collect(),
        queued: true,
        timeout: None,
    }
}

#[test]
fn two_templates_with_one_key_fail_the_build() {
    struct Twin;
    impl Template for Twin {
        const KEY: &'static str = "terse";
        type Payload = NoPayload;
        fn bind(_: &mut Bindings<'_, Self>) {}
    }
    let built = game(templates().template::<Twin>()).build();
    assert_eq!(built.err().unwrap().to_string(), "two templates have the key `terse`");
}

#[test]
fn a_templates_variables_follow_the_games_rules_version() {
    #[instep_core::singleton("patched")]
    #[derive(Default)]
    struct Patched {
        old: u8,
        #[since(2)]
        new: u8,
    }
    impl Template for Patched {
        const KEY: &'static str = "patched";
        type Payload = NoPayload;
        fn bind(bindings: &mut Bindings<'_, Self>) {
            bindings.variables::<Patched>();
        }
    }
    impl Module for Patched {
        fn key(&self) -> &str {
            "patched"
        }
        fn versions(&self) -> RangeInclusive<RulesVersion> {
            RulesVersion::FIRST..=RulesVersion::new(2)
        }
        fn build(&self, _: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
            Ok(())
        }
    }
    let game = Game::<Command>::builder("patched")
        .module(templates().template::<Patched>())
        .module(Patched::default())
        .build()
        .unwrap();
    let variables =
        |setup| game.start(setup).unwrap().snapshot().value(None, "patched").unwrap().to_string();
    assert_eq!(variables(Setup::seeded(1)), "{old: 0, new: 0}");
    assert_eq!(
        variables(Setup::seeded(1).with_version("patched", RulesVersion::FIRST)),
        "{old: 0}"
    );
}

#[test]
fn a_leafs_task_whose_agent_dies_has_no_agents_left() {
    let mut yard = Yard::new();
    yard.step([Command::StartOwn(id(1), 9)]);
    let charge = yard.0.get::<Worker>(id(1)).unwrap().charge;
    assert_eq!(
        yard.step([Command::HandBack(id(1), charge), Command::Despawn(id(1))]),
        ["#13 NoAgentsLeft"]
    );
}

#[test]
fn a_task_is_an_entity_with_its_templates_key_and_a_typed_payload() {
    let mut yard = Yard::new();
    yard.step([start(1, 9, &[2, 1, 2, 99])]);
    let task = yard.0.get::<Task>(id(13)).unwrap();
    assert_eq!(
        (task.template(), task.kind(), task.given()),
        ("terse", "chore", &[id(1), id(2)][..])
    );
    assert_eq!(yard.0.get::<Note>(id(13)).unwrap().0, 1);
}

#[test]
fn one_can_ask_what_a_template_binds() {
    let yard = Yard::new();
    let templates = yard.0.asset::<Templates>();
    assert!(templates.keys().eq(["deaf", "diligent", "terse"]));
    assert!(templates.kinds("terse").unwrap().eq(["chore"]));
    assert_eq!(
        (templates.kinds("deaf").unwrap().count(), templates.kinds("nobody").is_some()),
        (0, false)
    );
    assert!(templates.has_recovery_hook("diligent") && !templates.has_recovery_hook("terse"));
}

#[test]
fn an_unbound_kind_and_a_missing_hook_are_each_warned_of_once() {
    let mut yard = Yard::new();
    assert!(yard.step([start(2, 1, &[1]), start(2, 9, &[2])]).is_empty());
    assert_eq!(yard.orders(1).ordered(), None, "it ran, unbound");
    yard.0.resync(&yard.0.snapshot()).unwrap();
    yard.step([start(2, 9, &[3])]);
    let warnings = yard.0.watcher_mut::<TaskWarnings>().unwrap().0.take();
    assert!(
        matches!(&warnings[..], [hook, kind] if hook.contains("`terse` has a local part") && kind.contains("`deaf` binds no handler for `chore`"))
    );
}

#[test]
fn variables_are_hashed_and_shown_by_name() {
    let mut yard = Yard::new();
    yard.step([start(1, 1, &[1])]);
    let before = yard.0.snapshot();
    let mut after = before.clone();
    after.set(None, "journal.last.1", "TimedOut").unwrap();
    assert_ne!(before.hash(), after.hash());
    let differences = before.diff(&after).unwrap();
    assert_eq!(
        format!("{} {}", differences[0].path, differences[0].left.unwrap()),
        "journal.last.1 Done"
    );
}

#[test]
fn handlers_run_by_task_and_then_by_agent_across_templates() {
    let calls = Yard::new().step([
        start(1, 1, &[5, 4]),
        start(0, 2, &[1]),
        start(0, 1, &[3, 2]),
        start(1, 1, &[6]),
    ]);
    let expected = [
        "#13 #4 worked 1",
        "#13 #5 worked 1",
        "#13 Done",
        "#14 ticks",
        "#15 #2 worked 1",
        "#15 #3 worked 1",
        "#15 Done",
    ];
    assert_eq!(calls, [&expected[..], &["#16 #6 worked 1", "#16 Done"]].concat());
}

#[test]
fn a_chain_of_handlers_takes_a_tick_for_each_link() {
    let mut yard = Yard::new();
    assert_eq!(yard.step([start(3, 1, &[])]), ["#13 NoAgentsLeft"]);
    assert_eq!(yard.step([]), ["#14 NoAgentsLeft"]);
    assert_eq!(yard.step([Command::Cancel(id(15))]), ["#15 NoAgentsLeft"]);
}

#[test]
fn a_task_ends_once_with_its_reason() {
    let mut yard = Yard::new();
    let timed =
        Command::Start { note: 1, ticks: 9, agents: vec![id(4)], queued: false, timeout: Some(1) };
    yard.step([start(1, 9, &[1]), start(1, 9, &[2]), start(1, 9, &[3]), timed, start(1, 9, &[5])]);
    let commands = [
        Command::Cancel(id(13)),
        Command::Cancel(id(13)),
        start(2, 9, &[2]),
        Command::Despawn(id(3)),
        Command::Despawn(id(17)),
    ];
    assert_eq!(
        yard.step(commands),
        ["#13 Cancelled", "#14 Superseded", "#15 NoAgentsLeft", "#16 TimedOut", "#17 Cancelled"]
    );
    assert!(yard.step([Command::Cancel(id(13))]).is_empty());
    assert_eq!((yard.0.count::<Task>(), yard.orders(5).ordered()), (1, None));
}

#[test]
fn a_queued_order_waits_and_a_new_one_empties_the_queue() {
    let mut yard = Yard::new();
    yard.step([start(1, 2, &[1]), queued(9, &[1, 2]), queued(9, &[1])]);
    assert_eq!(yard.0.single::<Queues>().of(id(1)), [id(14), id(15)]);
    assert_eq!(yard.orders(2).ordered(), Some(id(14)));
    assert_eq!(yard.step([]), ["#13 #1 worked 2", "#13 Done"]);
    assert_eq!(yard.orders(1).ordered(), Some(id(14)));
    assert_eq!(yard.step([start(1, 9, &[1])]), ["#15 Superseded"]);
    assert_eq!(yard.0.get::<Task>(id(14)).unwrap().remaining(), 1);
}

#[test]
fn the_queue_is_bounded() {
    let mut yard = Yard::new();
    let calls = yard.step((0..MAX_QUEUED + 2).map(|_| queued(9, &[1])));
    assert_eq!(calls, [format!("#{} NoAgentsLeft", 14 + MAX_QUEUED)]);
    assert_eq!(yard.0.single::<Queues>().of(id(1)).len(), MAX_QUEUED);
}

#[test]
fn a_released_agent_starts_its_next_order_and_the_task_goes_on() {
    let mut yard = Yard::new();
    yard.step([start(1, 9, &[1, 2]), queued(9, &[1])]);
    assert!(
        yard.step([Command::Release(id(13), id(1)), Command::Release(id(13), id(1))]).is_empty()
    );
    assert_eq!((yard.orders(1).ordered(), yard.orders(2).ordered()), (Some(id(14)), Some(id(13))));
    assert_eq!(yard.step([Command::Release(id(13), id(2))]), ["#13 TargetLost"]);
}

#[test]
fn a_leafs_task_suspends_the_ordered_one_and_only_its_own_ticket_cancels_it() {
    let mut yard = Yard::new();
    yard.step([start(1, 9, &[1]), Command::StartOwn(id(1), 9)]);
    let first = yard.0.get::<Worker>(id(1)).unwrap().charge;
    assert_eq!(yard.orders(1).duty().task(), Some(id(14)));
    assert_eq!(
        yard.step([Command::StartOwn(id(1), 9), Command::HandBack(id(1), first)]),
        ["#14 Superseded"]
    );
    let second = yard.0.get::<Worker>(id(1)).unwrap().charge;
    assert_eq!(
        (yard.orders(1).outcome(first), yard.orders(1).outcome(second)),
        (Some(Reason::Superseded), None)
    );
    assert_eq!(yard.step([Command::HandBack(id(1), second)]), ["#15 Cancelled"]);
    assert_eq!(yard.orders(1).duty().task(), Some(id(13)));
}
