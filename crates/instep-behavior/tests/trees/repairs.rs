//! Where BehaviorTree.CPP has a bug, and instep does what was meant.

use crate::{after, assert_board, assert_refused, assert_says, assert_trace, check, rehearsal};

#[test]
fn if_then_else_asks_a_failed_condition_again() {
    let body = "<IfThenElse><Act name='c'/><Act name='a'/></IfThenElse>";
    assert_trace(body, "c=FS a=S", "F +c | S +c +a");
}

#[test]
fn while_do_else_asks_its_condition_on_every_tick() {
    let body = "<WhileDoElse><Act name='c'/><Act name='a'/><Act name='b'/></WhileDoElse>";
    assert_trace(body, "c=SSRF a=R b=R", "R +c +a | R +c a | R +c | R c !a +b");
}

#[test]
fn a_skipped_control_is_idle_and_so_is_never_halted() {
    let skipped = "<TryCatch catch_on_halt='true' _onHalted='halts += 1'>
        <Act name='a' _skipIf='true'/><Act name='catch'/></TryCatch>";
    let body = after("halts := 0", &format!("{skipped}<Act name='b'/>"));
    assert_trace(&body, "b=S", "S +b | S +b");
    assert_board(&body, "b=S", "halts=0 | halts=0");
}

#[test]
fn a_precondition_is_tested_again_after_a_halt_or_a_skip() {
    let halted = "<ReactiveSequence><Cond name='c'/><Precondition if='go' else='SUCCESS'>
        <Act name='a' _onHalted='go = 0'/></Precondition></ReactiveSequence>";
    assert_trace(&after("go := 1", halted), "c=SFS a=R", "R c +a | F c !a | S c");
    let skipped = "<Precondition if='(n += 1) == 1'><Act name='a'/></Precondition>";
    assert_trace(&after("n := 0", skipped), "a=-", "S +a | F");
}

#[test]
fn set_blackboard_keeps_a_script_variable_s_type() {
    let body = "<SetBlackboard output_key='x' value='7'/><Script code='x += 1'/>";
    assert_board(&after("x := 1", body), "", "x=8");
}

#[test]
fn a_parallel_cannot_fail_on_no_failures() {
    let parallel = |count| format!("<Parallel failure_count='{count}'><AlwaysSuccess/></Parallel>");
    assert_refused(&parallel("0"), "`failure_count` comes to 0");
    assert_refused(&parallel("-2"), "`failure_count` comes to 0");
    assert_says(rehearsal(&after("n := 0", &parallel("{n}")), "").run(1), &["comes to 0"]);
}

#[test]
fn a_parallel_of_skipped_children_is_skipped_unless_it_needs_none() {
    assert_trace("<Parallel><Act name='a'/><Act name='a'/></Parallel>", "a=-", "- +a +a");
    assert_trace("<Parallel success_count='0'><Act name='a'/></Parallel>", "a=-", "S +a");
    assert_trace("<Parallel success_count='-2'><Act name='a'/></Parallel>", "a=-", "S +a");
}

#[test]
fn any_number_but_zero_is_true() {
    for (value, result) in [("2", "S"), ("-1", "S"), ("0.5", "S"), ("0", "F"), ("0.0", "F")] {
        assert_trace(&format!("<ScriptCondition code='x := {value}; x'/>"), "", result);
    }
}

#[test]
fn the_explicit_form_loads_under_a_reactive_sequence() {
    let body = "<ReactiveSequence><Condition ID='Cond' name='c'/><Action ID='Act' name='a'/>
        </ReactiveSequence>";
    assert_trace(body, "c=S a=R", "R c +a | R c a");
}

#[test]
fn a_failed_load_runs_no_script() {
    let checked = check("<Sequence><AlwaysSuccess _onHalted='x := 1 / 0'/><Nope/></Sequence>");
    let messages: Vec<_> = checked.problems.iter().map(|problem| problem.message()).collect();
    assert_eq!(messages, ["unknown node type `Nope`"]);
}
