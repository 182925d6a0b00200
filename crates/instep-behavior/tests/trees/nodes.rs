//! The built-in nodes that the recorded cases leave out. A tick is 50 ms.

use crate::{
    after, assert_board, assert_refused, assert_reports, assert_says, assert_trace, check,
    rehearsal, tree,
};

const A: &str = "<Act name='a'/>";

/// `body`, which is halted on the ticks when `c` fails.
fn guarded(body: &str) -> String {
    format!("<ReactiveSequence><Cond name='c'/>{body}</ReactiveSequence>")
}

/// `body`, which is interrupted on the ticks when `c` succeeds.
fn interrupted(body: &str) -> String {
    format!("<Interrupter poll_msec='0'><Cond name='c'/>{body}</Interrupter>")
}

fn hysteresis(on: &str, off: &str, values: &str) -> String {
    format!(
        "<LoopDouble queue='{values}' value='{{v}}'><ForceSuccess><IfThenElse>
        <Hysteresis value='{{v}}' on='{on}' off='{off}'/><Cond name='on'/>
        </IfThenElse></ForceSuccess></LoopDouble>"
    )
}

#[test]
fn hysteresis_turns_only_at_its_two_ends() {
    let expected = "R | R on | R on | R | R | R on";
    assert_trace(&hysteresis("5", "2.5", "4.9;5;2.6;2.5;4;9"), "on=S", expected);
    assert_trace(&hysteresis("-1", "3", "0;-1;2.9;3;0;-7"), "on=S", expected);
}

#[test]
fn hysteresis_needs_a_band_and_numbers() {
    assert_refused("<Hysteresis value='{v}' on='2' off='2.0'/>", "are equal");
    assert_refused("<Hysteresis value='health' on='1' off='2'/>", "`health` is neither");
    let body = "<Hysteresis value='{v}' on='1' off='{off}'/>";
    assert_says(rehearsal(&after("off := 0", body), "").run(1), &["`v`", "no value"]);
    assert_says(rehearsal(&after("off := 1; v := 0", body), "").run(1), &["are equal"]);
}

#[test]
fn a_cooldown_follows_only_a_success() {
    let body = format!("<Cooldown msec='101'>{A}</Cooldown>");
    assert_trace(&body, "a=FRS", "F +a | R +a | S a | F | F | F +a");
}

#[test]
fn a_halt_keeps_a_cooldown_and_an_interruption_wipes_it() {
    let body = format!("<Fallback><Cooldown msec='9000'>{A}</Cooldown><Act name='b'/></Fallback>");
    assert_trace(&guarded(&body), "c=SSFS a=S b=R", "S c +a | R c +b | F c !b | R c +b");
    assert_trace(&interrupted(&body), "c=FFSF a=S b=R", "S c +a | R c +b | F c !b | S c +a");
}

#[test]
fn a_wipe_stops_at_a_subtree() {
    let body = format!("<SequenceWithMemory>{A}<Act name='b'/></SequenceWithMemory>");
    let leaves = "c=FFSF a=S b=R";
    assert_trace(&interrupted(&body), leaves, "R c +a | R c +b | F c !b | R c +a");
    let called = format!("{}|||{}", interrupted("<SubTree ID='T'/>"), tree("T", &body));
    assert_trace(&called, leaves, "R c +a | R c +b | F c !b | R c +b");
}

#[test]
fn a_clean_up_that_fails_is_a_fault() {
    let body = interrupted("<Act name='a' _onHalted='x += 1'/>");
    assert_says(rehearsal(&body, "c=FS a=R").run(2), &["Act `a`", "`x` has no value"]);
}

#[test]
fn min_hold_reads_its_duration_each_time_it_is_entered() {
    let body = "<MinHold msec='{hold}' _post='hold = 50'><Cond name='c'/></MinHold>";
    assert_trace(&after("hold := 9000", body), "c=S", "F c | S c");
}

#[test]
fn min_hold_counts_ticks_on_which_it_is_not_ticked() {
    let body = guarded("<MinHold msec='150'><Cond name='d'/></MinHold>");
    assert_trace(&body, "c=SFFS d=S", "F c d | F c | F c | S c d");
}

#[test]
fn timers_round_up_and_read_their_duration_on_entry() {
    assert_trace("<Sleep msec='0'/>", "", "S");
    assert_trace("<Sleep msec='51'/>", "", "R | R | S | R");
    assert_trace(&format!("<Delay delay_msec='1'>{A}</Delay>"), "a=RS", "R | R +a | S a | R");
    assert_trace(&format!("<Timeout msec='0'>{A}</Timeout>"), "a=R", "R +a | R a | R a");
    let body = format!(
        "<Timeout msec='{{t}}'><Sequence><Script code='t = 9000'/>{A}</Sequence></Timeout>"
    );
    assert_trace(&after("t := 100", &body), "a=R", "R +a | R a | F !a");
}

#[test]
fn a_repeat_or_a_delay_that_is_halted_starts_over() {
    let repeat = guarded(&format!("<Repeat num_cycles='3'>{A}</Repeat>"));
    assert_trace(&repeat, "c=SSFSSS a=S", "R c +a | R c +a | F c | R c +a | R c +a | S c +a");
    let delay = guarded(&format!("<Delay delay_msec='100'>{A}</Delay>"));
    assert_trace(&delay, "c=SFSSS a=S", "R c | F c | R c | R c | S c +a");
}

#[test]
fn until_success_and_the_other_names() {
    for (node, expected) in [
        ("UntilSuccess", "R +a | R +a | R +a | S a"),
        ("UntilFailure", "F +a | R +a | R +a | R a"),
        ("ReturnFailure", "F +a | - +a | R +a | F a"),
        ("ReturnSuccess", "S +a | - +a | R +a | S a"),
    ] {
        assert_trace(&format!("<{node}>{A}</{node}>"), "a=F-RS", expected);
    }
    assert_trace(&format!("<Selector>{A}{A}{A}</Selector>"), "a=FS", "S +a +a");
}

#[test]
fn some_decorators_load_without_a_child_and_fail() {
    for node in
        ["Inverter", "ReturnFailure", "ForceFailure", "UntilFailure", "KeepRunningUntilFailure"]
    {
        assert_reports(&check(&format!("<{node}/>")), true, "has no child");
        assert_trace(&format!("<{node}/>"), "", "F");
    }
    assert_refused("<ReturnSuccess/>", "exactly one child");
    assert_refused("<UntilSuccess/>", "exactly one child");
}

#[test]
fn a_loop_refills_a_literal_queue() {
    let body = format!("<LoopInt queue='1;2' value='{{v}}'>{A}</LoopInt>");
    assert_trace(&body, "a=RSSF", "R +a | R a | R +a | S | F +a | R +a");
    assert_board(&body, "a=RSSF", "v=1 | v=1 | v=2 | v=2 | v=1 | v=1");
    let over = |node, queue| format!("<{node} queue='{queue}' value='{{v}}'>{A}</{node}>");
    assert_board(&over("LoopBool", "true;0"), "a=S", "v=1 | v=0");
    assert_board(&over("LoopDouble", "0.5;-2"), "a=S", "v=0.5 | v=-2");
    assert_says(rehearsal(&over("LoopInt", "x"), "a=S").run(1), &["`x` in the queue"]);
}

#[test]
fn a_loop_uses_up_a_queue_on_the_blackboard() {
    let body =
        format!("<LoopString queue='{{q}}' value='{{v}}' if_empty='FAILURE'>{A}</LoopString>");
    let body = after("q := 'up;down'", &body);
    assert_trace(&body, "a=S", "R +a | R +a | F | F");
    assert_board(&body, "a=S", "q=down v=up | q= v=down");
}

#[test]
fn the_updated_nodes_see_each_write_once() {
    let write = "<ForceSuccess><Cond name='w' _onSuccess='x := 1'/></ForceSuccess>";
    let with = |body: &str| format!("<ReactiveSequence>{write}{body}</ReactiveSequence>");
    assert_trace(&with("<WasEntryUpdated entry='x'/>"), "w=FSFS", "F w | S w | F w | S w");
    let over = |node| with(&format!("<{node} entry='{{x}}'>{A}</{node}>"));
    assert_trace(&over("SkipUnlessUpdated"), "w=FSFF a=RF", "S w | R w +a | F w a | S w");
    assert_trace(&over("WaitValueUpdate"), "w=FSSFF a=RFF", "R w | R w +a | F w a | F w +a | R w");
}

#[test]
fn unset_blackboard_does_not_follow_remaps() {
    assert_board(&after("x := 1; y := 2", "<UnsetBlackboard key='x'/>"), "", "y=2");
    let caller = after("x := 1", "<SubTree ID='T' x='{x}'/>");
    assert_board(&format!("{caller}|||{}", tree("T", "<UnsetBlackboard key='x'/>")), "", "x=1");
}

#[test]
fn set_blackboard_copies_and_takes_a_name_from_braces() {
    assert_trace("<SetBlackboard output_key='x' value='{y}'/>", "", "F");
    let body = after("key := 'x'; x := 0", "<SetBlackboard output_key='{key}' value='4'/>");
    assert_board(&body, "", "key=x x=4");
}

#[test]
fn a_switch_compares_as_numbers_or_else_as_text() {
    let switch = "<Switch3 variable='{v}' case_1='true' case_2='1.50' case_3='01'>
        <Cond name='a'/><Cond name='b'/><Cond name='c'/><Cond name='d'/></Switch3>";
    for (code, leaf) in [
        ("v := 'true'", "a"),
        ("v := 3 / 2", "b"),
        ("v := 1", "c"),
        ("v := 'x'", "d"),
        ("w := 1", "d"),
    ] {
        assert_trace(&after(code, switch), "a=S b=S c=S d=S", &format!("S {leaf}"));
    }
}

#[test]
fn what_upstream_throws_at_a_tick_is_a_fault() {
    for (body, phrase) in [
        (format!("<IfThenElse>{A}</IfThenElse>"), "2 or 3 children"),
        (format!("<IfThenElse>{A}{A}</IfThenElse>"), "condition was skipped"),
        (format!("<WhileDoElse>{A}{A}</WhileDoElse>"), "condition was skipped"),
        (format!("<Parallel success_count='2'>{A}</Parallel>"), "there are 1 children"),
        (format!("<ParallelAll max_failures='2'>{A}</ParallelAll>"), "there are 1 children"),
        (format!("<Switch2>{A}</Switch2>"), "a child for each case"),
        (format!("<Repeat>{A}</Repeat>"), "`num_cycles` is missing"),
    ] {
        assert_says(rehearsal(&body, "a=-").run(1), &["fault at tick 1", phrase]);
    }
}
