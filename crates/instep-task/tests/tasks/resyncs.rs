//! Tasks across resyncs.

use std::collections::BTreeSet;

use instep_core::{Draws, Id, Peer, Random, Setup, Snapshot};
use instep_task::{
    Bindings, Heard, Local, NoPayload, Order, Orders, Queues, Reason, Task, Tasks, Template,
};

use crate::game::{
    Chore, Command, Diary, Journal, WORKERS, Worker, Yard, game, id, start, templates,
};

#[test]
fn a_local_part_hears_its_own_tasks_and_is_neither_hashed_nor_reset() {
    let (mut yard, mut twin) = (Yard::new(), Yard::new());
    yard.0.watcher_mut::<Local<Diary<0>>>().unwrap().0.0.push("by the host".to_owned());
    [&mut yard, &mut twin]
        .into_iter()
        .for_each(|yard| drop(yard.step([start(0, 1, &[1]), start(1, 1, &[2])])));
    yard.0.resync(&twin.0.snapshot()).unwrap();
    assert_eq!(yard.0.hash(), twin.0.hash());
    assert_eq!(
        yard.diary(),
        ["by the host", "#13 Some((Some(#1), 1)) None", "#13 None Some(Done)", "recovered at 1"]
    );
}

#[test]
fn any_watcher_hears_a_task_whose_template_has_no_local_part() {
    let mut yard = Yard::new();
    yard.step([start(2, 1, &[1])]);
    let heard = Heard::all(&yard.0).map(|it| (it.template(), it.event::<Chore>(), it.end()));
    assert_eq!(
        Vec::from_iter(heard),
        [("deaf", Some((Some(id(1)), 1)), None), ("deaf", None, Some(Reason::Done))]
    );
}

#[test]
fn templates_with_one_type_of_local_part_share_it() {
    struct Second;
    impl Template for Second {
        const KEY: &'static str = "second";
        type Payload = NoPayload;
        fn bind(bindings: &mut Bindings<'_, Self>) {
            bindings.local::<Diary<0>>(Some(|diary, _| diary.0.push("second hook".to_owned())));
        }
    }
    let begin =
        |mut tasks: Tasks| _ = tasks.start::<Second, _>(Order::new(Chore(1), []), NoPayload);
    let game = game(templates().template::<Second>()).on_start(begin).build().unwrap();
    let mut yard = Yard(Peer::new(game.start(Setup::seeded(1)).unwrap()));
    yard.step([start(0, 1, &[])]);
    yard.0.resync(&yard.0.snapshot()).unwrap();
    assert_eq!(
        yard.diary(),
        [
            "#13 None Some(NoAgentsLeft)",
            "#14 None Some(NoAgentsLeft)",
            "recovered at 1",
            "second hook"
        ]
    );
}

#[test]
fn a_resync_reports_discarded_tasks_to_local_parts_only_and_then_runs_the_hook() {
    let (mut yard, mut server) = (Yard::new(), Yard::new());
    yard.step([start(0, 9, &[1]), start(0, 9, &[2]), start(0, 9, &[3])]);
    server.step([start(0, 9, &[1]), start(1, 9, &[2])]);
    yard.0.resync(&server.0.snapshot()).unwrap();
    assert_eq!(yard.diary(), ["#14 discarded", "#15 discarded", "recovered at 1"]);
    assert_eq!(yard.step([]), server.step([]));
    assert_eq!(
        Yard(Peer::new(server.0.restore(&server.0.snapshot()).unwrap())).diary(),
        ["recovered at 2"]
    );
}

#[test]
fn unknown_keys_are_all_named_and_the_old_sim_runs_on() {
    let mut yard = Yard::new();
    yard.step([start(0, 2, &[1]), start(1, 2, &[2]), start(1, 2, &[3])]);
    let mut foreign = yard.0.snapshot();
    foreign.set(Some(id(14)), "task.template", "patrol").unwrap();
    foreign.set(Some(id(15)), "task.template", "escort").unwrap();
    let refusal = yard.0.resync(&foreign).unwrap_err().to_string();
    assert!(refusal.contains("the template `escort`, the template `patrol`"), "{refusal}");
    assert!(yard.diary().is_empty());
    assert_eq!(yard.step([]).len(), 6);
}

fn random_command(draws: &mut Draws, yard: &Yard) -> Command {
    let tasks: Vec<_> = yard.0.iter::<(Id, &Task)>().map(|(id, _)| id).collect();
    let task = draws.pick(&tasks).copied().unwrap_or(id(999));
    let mut agent = || id(1 + u64::from(draws.below(WORKERS as u32)));
    let (one, agents) = (agent(), vec![agent(), agent(), agent()]);
    match draws.below(40) {
        0 => Command::Despawn(one),
        1 => Command::Despawn(task),
        2..6 => Command::Cancel(task),
        6..9 => Command::Release(task, one),
        9..13 => Command::StartOwn(one, draws.below(6)),
        13..16 => Command::HandBack(
            one,
            yard.0.get::<Worker>(one).map(|worker| worker.charge).unwrap_or_default(),
        ),
        roll => {
            let timeout = (roll % 5 == 0).then(|| draws.below(6));
            Command::Start {
                note: if roll == 39 { 3 } else { draws.below(2) as u8 },
                ticks: draws.below(8),
                agents,
                queued: roll % 2 == 0,
                timeout,
            }
        }
    }
}

#[test]
fn resyncs_at_random_ticks_change_no_hash_and_no_handler_call() {
    for seed in 0..60 {
        let (mut plain, mut resynced, mut draws, mut resyncs) =
            (Yard::new(), Yard::new(), Draws::seeded(seed), 0);
        let mut started = BTreeSet::new();
        for tick in 0..90 {
            let commands: Vec<Command> = (0..if tick < 60 { draws.below(4) } else { 0 })
                .map(|_| random_command(&mut draws, &plain))
                .collect();
            assert_eq!(resynced.step(commands.clone()), plain.step(commands));
            assert_eq!(resynced.0.hash(), plain.0.hash());
            started.extend(plain.0.iter::<(Id, &Task)>().map(|(id, _)| id));
            if draws.below(3) == 0 {
                resynced
                    .0
                    .resync(&Snapshot::from_bytes(&plain.0.snapshot().to_bytes()).unwrap())
                    .unwrap();
                resyncs += 1;
            }
            // The count on each task is that of the agents whose orders hold it.
            for (task, state) in
                plain.0.iter::<(Id, &Task)>().filter(|(_, task)| task.started() < plain.0.tick())
            {
                let holds = |(agent, orders): &(Id, &Orders)| {
                    orders.ordered() == Some(task)
                        || orders.duty().task() == Some(task)
                        || plain.0.single::<Queues>().of(*agent).contains(&task)
                };
                assert_eq!(
                    plain.0.iter::<(Id, &Orders)>().filter(holds).count() as u32,
                    state.remaining()
                );
            }
        }
        assert_eq!(
            resynced.diary().iter().filter(|line| line.starts_with("recovered")).count(),
            resyncs
        );
        let calls = &plain.0.single::<Journal>().calls;
        for task in started {
            let ends = calls.iter().filter(|call| {
                call.strip_prefix(&format!("{task} "))
                    .is_some_and(|rest| rest.starts_with(char::is_uppercase))
            });
            assert_eq!(ends.count(), usize::from(!plain.0.contains(task)), "{task} of seed {seed}");
        }
    }
}
