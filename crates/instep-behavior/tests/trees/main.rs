//! Behaviour trees, against recorded traces, an oracle and their written rules.

mod cases;
mod game;
mod lifecycle;
mod limits;
mod loading;
mod metering;
mod nodes;
mod oracle;
mod random;
mod repairs;
mod scripts;
mod showing;
mod versions;
mod workload;
mod xml;

use instep_behavior::{Catalog, Checked, Rehearsal, RehearsedTick, Status, Unknown};
use instep_core::{Error, Text};

fn tree(id: &str, body: &str) -> String {
    format!("<BehaviorTree ID='{id}'>{body}</BehaviorTree>")
}

/// A version 4 file whose main tree is `body`. What follows a `|||` comes after that tree.
fn file(body: &str) -> String {
    if body.starts_with("<root") {
        return body.to_owned();
    }
    let (body, rest) = body.split_once("|||").unwrap_or((body, ""));
    format!(
        "<root BTCPP_format='4' main_tree_to_execute='Main'>{}{rest}</root>",
        tree("Main", body)
    )
}

/// Runs `body` after `code`, which runs once.
fn after(code: &str, body: &str) -> String {
    format!("<Sequence><RunOnce><Script code=\"{code}\"/></RunOnce>{body}</Sequence>")
}

fn statuses(script: &str) -> Vec<Status> {
    let status = |letter| match letter {
        'S' => Status::Success,
        'F' => Status::Failure,
        'R' => Status::Running,
        '-' => Status::Skipped,
        _ => panic!("`{letter}` is no status"),
    };
    script.chars().map(status).collect()
}

/// `leaves` reads `a=RS b=F`.
fn rehearsal(body: &str, leaves: &str) -> Rehearsal {
    let rehearsal = Rehearsal::new(Text::new("tree", file(body)).unwrap());
    let scripts = leaves.split_whitespace().map(|leaf| leaf.split_once('=').unwrap());
    scripts.fold(rehearsal, |rehearsal, (name, script)| rehearsal.leaf(name, statuses(script)))
}

/// The trace, which restores and a crowd must not change.
#[track_caller]
fn rehearse(body: &str, leaves: &str, ticks: usize) -> Vec<RehearsedTick> {
    let plain = rehearsal(body, leaves);
    let trace = plain.run(ticks as u32).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(plain.with_restores().with_crowd(9).run(ticks as u32).unwrap(), trace);
    trace
}

/// Checks a trace such as `R +a | F c !a`: for each tick the root's result, and then the leaves
/// that were started (`+`), ticked, and halted (`!`). `-` is SKIPPED.
#[track_caller]
fn assert_trace(body: &str, leaves: &str, expected: &str) {
    let event = |event: &String| match event.split(' ').collect::<Vec<_>>()[..] {
        ["start", name, _] => format!(" +{name}"),
        ["tick", name, _] => format!(" {name}"),
        ["halt", name] => format!(" !{name}"),
        _ => panic!("`{event}` is no event"),
    };
    let show = |tick: &RehearsedTick| {
        let letter = if tick.status == Status::Skipped { "-" } else { &tick.status.name()[..1] };
        letter.to_owned() + &tick.events.iter().map(event).collect::<String>()
    };
    let trace = rehearse(body, leaves, expected.split('|').count());
    assert_eq!(trace.iter().map(show).collect::<Vec<_>>().join(" | "), expected, "{body}");
}

/// Checks the variables after each tick, such as `x=1 | x=2 y=a`.
#[track_caller]
fn assert_board(body: &str, leaves: &str, expected: &str) {
    let show = |tick: &RehearsedTick| {
        let variables = tick.blackboard.iter().map(|(name, value)| format!("{name}={value}"));
        variables.collect::<Vec<_>>().join(" ")
    };
    let trace = rehearse(body, leaves, expected.split('|').count());
    assert_eq!(trace.iter().map(show).collect::<Vec<_>>().join(" | "), expected, "{body}");
}

#[track_caller]
fn assert_says<T>(result: Result<T, Error>, phrases: &[&str]) {
    let message = result.err().expect("it should be refused").to_string();
    for phrase in phrases {
        assert!(message.contains(phrase), "`{phrase}` is not in: {message}");
    }
}

/// Checks the first of some named files.
fn check_files(files: &[(&str, &str)], unknown: Unknown) -> Checked {
    let fetch = |name: &str| match files.iter().find(|(known, _)| *known == name) {
        Some((_, text)) => Text::new(name, text),
        None => Err(Error::Invalid("no such file".to_owned())),
    };
    Catalog::default().check(files[0].0, unknown, fetch).unwrap()
}

fn check(body: &str) -> Checked {
    check_files(&[("tree.xml", &file(body))], Unknown::Refuse)
}

/// Checks that an error, or else a warning, has a phrase in its message or its help.
#[track_caller]
fn assert_reports(checked: &Checked, is_warning: bool, phrase: &str) {
    let said: Vec<String> = (checked.problems.iter())
        .filter(|problem| problem.is_warning() == is_warning)
        .map(|problem| format!("{}: {}", problem.message(), problem.help().unwrap_or_default()))
        .collect();
    assert!(said.iter().any(|said| said.contains(phrase)), "`{phrase}` is not in {said:?}");
}

#[track_caller]
fn assert_refused(body: &str, phrase: &str) {
    assert_reports(&check(body), false, phrase);
}

#[test]
fn the_benchmark_s_soldiers_do_the_stated_work() {
    let (mut sim, mut machines) =
        (workload::with_trees::<10_000>(), workload::Machines::new(10_000));
    for tick in 0..200 {
        sim.step(&[]).unwrap();
        machines.step(tick);
    }
    assert_eq!(workload::work(sim.iter::<&workload::Soldier>()), 8_786_829);
    assert_eq!(machines.work(), 8_786_829);
}
