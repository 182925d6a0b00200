//! Response tables, good and bad.

use instep_breakable::{BreakRules, HitKind, Level, MAX_RESPONSES};
use instep_core::{Error, RulesVersion};

use crate::assert_says;
use crate::walls::*;

/// Starts a match with this table, and expects one problem for each line and phrase.
#[track_caller]
fn check(table: &str, expected: &[(usize, &str)]) {
    let Err(Error::Asset(problems)) = rules().build().unwrap().start(setup(table)) else {
        panic!("the table should be refused");
    };
    assert_eq!(problems.iter().count(), expected.len(), "{problems}");
    for (problem, &(line, phrase)) in problems.iter().zip(expected) {
        assert_eq!((problem.file(), problem.line()), ("stone.toml", line), "{problem}");
        assert!(problem.to_string().contains(phrase), "`{phrase}` is not in: {problem}");
    }
}

/// A table whose rows are on lines 3, 4 and so on.
fn table(rows: &[impl AsRef<str>]) -> String {
    let rows: String = rows.iter().map(|row| format!("{{ {} }},\n", row.as_ref())).collect();
    format!("highest = 3\nresponse = [\n{rows}]")
}

#[test]
fn a_level_past_the_highest_is_refused_with_its_line() {
    check(&STONE.replace("level = 3", "level = 4"), &[(15, "level 4 is past the highest")]);
    check(&table(&["name = 'a', from = 4, add = 1"]), &[(3, "past the highest")]);
    check("highest = 3\npassable_from = 4", &[(2, "past the highest")]);
}

#[test]
fn an_unknown_kind_is_refused_with_its_line_and_a_suggestion() {
    check(&STONE.replace("heavy", "haevy"), &[(13, "did you mean `heavy`?")]);
}

#[test]
fn a_repeated_row_or_name_is_refused_with_both_lines() {
    let first = "name = 'a', strength = 1, add = 1";
    check(&table(&[first, "name = 'b', strength = 1.0, level = 2"]), &[(4, "the one on line 3")]);
    check(&table(&[first, "name = 'a', add = 1"]), &[(4, "taken on line 3")]);
}

#[test]
fn rows_that_cannot_raise_are_all_refused_at_once() {
    let rows = [
        "name = 'a'",
        "name = 'b', level = 1, add = 1",
        "name = 'c', from = 2, level = 2",
        "name = 'd', add = 0",
        "name = 'e', from = 3, add = 1",
    ];
    let (needs, cannot) = ("one of `level` and `add`", "cannot raise");
    check(&table(&rows), &[(3, needs), (4, needs), (5, cannot), (6, cannot), (7, cannot)]);
}

#[test]
fn bad_settings_and_too_many_rows_are_refused() {
    check("highest = 0", &[(1, "cannot be 0")]);
    check("highest = 1\nring = 0", &[(2, "cannot hold 0")]);
    check("highest = 1\nring = 129", &[(2, "cannot hold 129")]);
    check("highest = 1\nrign = 1", &[(2, "did you mean `ring`?")]);
    check("highest = 1\nalways_blocks = true\npassable_from = 1", &[(3, "contradicts")]);
    let row = |number| format!("name = '{number}', strength = {number}, add = 1");
    let rows: Vec<_> = (0..=MAX_RESPONSES).map(row).collect();
    check(&table(&rows), &[(3 + MAX_RESPONSES, "at most 256")]);
}

#[test]
fn the_row_that_raises_furthest_answers_and_of_equals_the_first() {
    let rows = [
        "name = 'a', add = 1",
        "name = 'b', from = 1, level = 3",
        "name = 'c', strength = 5, add = 9",
    ];
    let definitions = module().load(&setup(&table(&rows))).unwrap();
    let stone = definitions.get("stone").unwrap();
    let answer = |level, strength| {
        let (level, response) = stone.respond(Level(level), &blow(strength))?;
        Some((level.0, stone.response_name(response)?))
    };
    assert_eq!(
        [answer(0, 1), answer(1, 1), answer(0, 5), answer(2, 5), answer(3, 5)],
        [Some((1, "a")), Some((3, "b")), Some((3, "c")), Some((3, "a")), None]
    );
    assert_eq!((definitions.kind("heavy"), definitions.kind("light")), (Some(HEAVY), None));
}

#[test]
fn a_module_that_repeats_itself_or_lacks_an_asset_is_refused() {
    let setup = setup(STONE);
    assert_says(module().kind(HEAVY, "fire").load(&setup), "`fire` repeats");
    assert_says(module().kind(HitKind(9), "blow").load(&setup), "`blow` repeats");
    assert_says(module().define("stone", "stone.toml", BreakRules::new()).load(&setup), "twice");
    assert_says(module().define("wood", "wood.toml", BreakRules::new()).load(&setup), "wood.toml");
}

#[test]
fn a_definition_that_a_patch_adds_needs_its_table_only_in_newer_matches() {
    let second = RulesVersion::new(2);
    let patched = module().since("game", second).define("wood", "wood.toml", BreakRules::new());
    let old = patched.load(&setup(STONE).with_version("game", RulesVersion::FIRST)).unwrap();
    assert!(old.get("stone").is_ok() && old.get("wood").is_err());
    assert_says(patched.load(&setup(STONE).with_version("game", second)), "wood.toml");
    assert_says(patched.load(&setup(STONE)), "wood.toml");
}
