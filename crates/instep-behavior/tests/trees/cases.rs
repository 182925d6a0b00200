//! The traces in the repository's `tests/cases`.

use instep_behavior::{PortValue, Rehearsal, RehearsedTick};
use instep_core::Text;
use serde_json::{Value, json};

use crate::statuses;

fn as_recorded(tick: &RehearsedTick, has_blackboard: bool) -> Value {
    let mut shown = json!({ "status": tick.status.name(), "events": tick.events });
    if has_blackboard {
        let variables = tick.blackboard.iter();
        shown["blackboard"] =
            variables.map(|(name, value)| (name.clone(), i64::from_variable(value))).collect();
    }
    shown
}

fn check_all(vary: fn(Rehearsal) -> Rehearsal) {
    let mut count = 0;
    for group in ["core", "skip", "script", "own"] {
        let path = format!("{}/../../tests/cases/{group}.jsonl", env!("CARGO_MANIFEST_DIR"));
        for line in std::fs::read_to_string(path).unwrap().lines() {
            let case: Value = serde_json::from_str(line).unwrap();
            let (name, xml) = (&case["name"], case["xml"].as_str().unwrap());
            let mut rehearsal = Rehearsal::new(Text::new("case", xml).unwrap());
            for (name, leaf) in case["leaves"].as_object().unwrap() {
                rehearsal = rehearsal.leaf(name, statuses(leaf["script"].as_str().unwrap()));
            }
            let trace = vary(rehearsal).run(case["ticks"].as_u64().unwrap() as u32);
            let trace = trace.unwrap_or_else(|error| panic!("{name}: {error}"));
            let has_blackboard = case["expect"][0].get("blackboard").is_some();
            let trace: Value = trace.iter().map(|tick| as_recorded(tick, has_blackboard)).collect();
            assert_eq!(trace, case["expect"], "{name}: {xml}");
            count += 1;
        }
    }
    assert_eq!(count, 718);
}

#[test]
fn every_case_matches() {
    check_all(|rehearsal| rehearsal);
}

#[test]
fn every_case_matches_with_restores() {
    check_all(Rehearsal::with_restores);
}

#[test]
fn every_case_matches_in_a_crowd() {
    check_all(|rehearsal| rehearsal.with_crowd(70));
}

#[test]
fn no_agent_of_a_crowd_runs_past_the_last_tick() {
    // The third tick would divide by zero.
    let body = "<Sequence><RunOnce><Script code='n := 3'/></RunOnce>
        <Script code='n -= 1; x := 2 / n'/></Sequence>";
    crate::assert_board(body, "", "n=2 x=1 | n=1 x=2");
}
