//! The script language, beyond the small integers of the recorded cases.

use crate::{assert_board, assert_refused, assert_says, rehearsal, tree};

fn script(code: &str) -> String {
    instep_behavior::Sketch::new("Script").with("code", code).to_string()
}

#[test]
fn expressions_have_these_values() {
    for (code, value) in [
        ("7 / 2", "3.5"),
        ("0.25 * 3 - 1", "-0.25"),
        ("1.5e2", "150"),
        ("0.5 + 0.00000001 == 0.5", "0"),
        ("9007199254740993 + 2", "9007199254740995"),
        ("9007199254740993 > 0.5", "1"),
        ("0x1e+2", "32"),
        ("0X1E+2", "32"),
        ("6 / 2 & 1", "1"),
        ("1 | 2 == 3", "1"),
        ("1 | 1 ^ 1", "0"),
        ("3 > 2 > 1", "1"),
        ("1 || 0 && 0", "1"),
        ("'a' .. 'b' + \"c\"", "abc"),
        ("1..2", "12"),
        ("'n' .. 0.5", "n0.5"),
        ("'10' > 9", "1"),
        ("'10' > '9'", "0"),
        ("1 ? 2 : 1 / 0", "2"),
    ] {
        assert_board(&script(&format!("x := {code}")), "", &format!("x={value}"));
    }
}

#[test]
fn logic_does_not_short_circuit() {
    assert_board(&script("0 && (x := 1); 1 || (y := 2);"), "", "x=1 y=2");
}

#[test]
fn a_variable_keeps_the_kind_of_its_first_value() {
    assert_board(&script("x := 1; x = 8 / 2; y := 1 + 1; y /= 4"), "", "x=4 y=0.5");
    assert_says(rehearsal(&script("x := 1; x = 3.5"), "").run(1), &["holds integers"]);
    assert_says(rehearsal(&script("x := 'a'; x = 1"), "").run(1), &["holds text"]);
}

#[test]
fn these_are_faults() {
    for (code, phrase) in [
        ("x = 1", "create it with `:=`"),
        ("x := y", "`y` has no value"),
        ("1 / 0.0", "divided by zero"),
        ("'1' + 1", "not a number"),
        ("'a' < 1", "cannot be compared"),
        ("1.5 & 1", "not a whole number"),
        ("9223372036854775807 + 1", "overflows"),
        ("3000000000 * 0.5", "overflows"),
        ("3000000000 / 1", "overflows"),
        ("(-9223372036854775807 - 1) / -1", "overflows"),
        (&format!("x := 'a'{}", "; x += x".repeat(13)), "longer than 4096"),
    ] {
        assert_says(rehearsal(&script(code), "").run(1), &["fault at tick 1", phrase]);
    }
}

#[test]
fn these_do_not_load() {
    for (code, phrase) in [
        ("", "cannot be empty"),
        ("5 % 2", "no `%`"),
        ("(1", "expected `)`"),
        ("1 +", "the script ends"),
        ("'é", "no closing"),
        ("1 := 2", "only a variable"),
        ("99999999999999999999", "not a 64-bit integer"),
    ] {
        assert_refused(&script(code), phrase);
    }
    assert_refused("<AlwaysSuccess _skipIf=''/>", "the script ends");
}

#[test]
fn a_fault_names_tree_node_line_and_agent() {
    let body =
        format!("<SubTree ID='Inner'/>|||\n{}", tree("Inner", "\n<Script name='sums' code='x'/>"));
    let phrases = ["tree `Inner`", "Script `sums`", "(tree:3)", "agent #1"];
    assert_says(rehearsal(&body, "").run(1), &phrases);
}

#[test]
fn a_subtree_s_literals_are_integers_reals_or_text() {
    let inner = tree("T", &script("@x := (i += 1) .. r * 2 .. t"));
    assert_board(
        &format!("<SubTree ID='T' i='3' r='0.25' t='true'/>|||{inner}"),
        "",
        "x=40.5true | x=50.5true",
    );
}
