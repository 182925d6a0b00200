//! Every mistake in a file is refused with its line.

use instep::prelude::*;
use instep::{Draws, Error};

use crate::game::*;

fn problems(units: &str, level: &str) -> Vec<instep::Problem> {
    match start(units, level).map(drop) {
        Err(Error::Asset(problems)) => problems.iter().cloned().collect(),
        other => panic!("{other:?} for\n{units}\n{level}"),
    }
}

/// Each case replaces some text. The one mistake must be on that line, with these words.
fn check(file: &str, cases: &[(&str, &str, &str)]) {
    let mut failures = Vec::new();
    for &(right, wrong, words) in cases {
        let original = if file == "units.toml" { UNITS } else { LEVEL };
        let line = 1 + original[..original.find(right).expect(right)].matches('\n').count();
        let edited = original.replacen(right, wrong, 1);
        let found =
            if file == "units.toml" { problems(&edited, LEVEL) } else { problems(UNITS, &edited) };
        let is_right = |it: &instep::Problem| {
            (it.file(), it.line()) == (file, line) && it.to_string().contains(words)
        };
        if !matches!(&found[..], [one] if is_right(one)) {
            let shown = Vec::from_iter(found.iter().map(ToString::to_string)).join("\n");
            failures.push(format!("{wrong}: wanted line {line} and {words:?}, got\n{shown}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn a_wrong_field_type_or_name_in_a_prototype_shows_its_line() {
    check(
        "units.toml",
        &[
            ("lookout = {", "lokout = {", "did you mean `lookout`?"),
            ("speed = 3.2", "sped = 3.2", "did you mean `speed`?"),
            ("speed = 3.2", "speed = \"fast\"", "`mover.speed` must be a number"),
            ("speed = 3.2", "speed = -1", "`speed` must be from 0 to 80, not -1"),
            ("speed = 3.2", "speed = nan", "`mover.speed` must be from"),
            ("speed = 3.2", "speed = \"3,2\"", "such as 1.5"),
            ("radius = 0.35", "radius = 35", "to 1.5, not 35"),
            ("radius = 0.35", "radius_128ths = 44", "unknown key `radius_128ths`"),
            ("radius = 0.35", "team = 1", "`body.radius` is missing"),
            ("{ radius = 0.35 }", "0.35", "its keys are `radius`, `team`"),
            ("{ range = 7 }", "{ range = 300 }", "from 0 to 8, not 300"),
            ("{ range = 7 }", "{ range = 7.5 }", "a whole number"),
            ("= 1410", "= 4000000000", "`cooldown_msec` is too long"),
            ("= 70", "= 1.000", "a whole number from 0 to 65535"),
            ("= 70", "= 2024-01-01", "not `2024-01-01`"),
            ("= -5", "= -129", "from -128 to 127"),
            ("game.bounty", "game.bonty", "did you mean `game.bounty`?"),
            ("percent = 25", "percent = 101", "from 0 to 100"),
            ("fire_arrow", "fire_arow", "did you mean `FireArrow`?"),
            ("\"bronze\"", "\"brnze\"", "did you mean `bronze`?"),
            ("\"bronze\"", "1", "a name in quotes"),
            ("\"Bowman\"", "7", "text in quotes"),
            ("[\"tower\",", "[\"walker\",", "cannot be `walker`"),
            ("speed = 3.2", "speed = 3,2", "a decimal has a point"),
            ("health.full = 70", "health.full = 70,5", "a decimal has a point"),
            ("[9, true]", "[9]", "must have 2 items, not 1"),
            ("\"ranged\"", "\"a tag of far more than thirty-two bytes\"", "at most 32 bytes"),
            ("slots = [9, 1]", "target = 4", "exists only in a match"),
            ("\"north\"", "\"nort\"", "did you mean `north`?"),
            ("extends = \"archer\"", "extends = \"archr\"", "did you mean `archer`?"),
            ("extends = \"archer\"", "extends = \"veteran\"", "extends itself"),
            ("extends = \"archer\"", "extends = [\"archer\"]", "a name in quotes"),
            ("\"luck\"]", "\"footprint\"]", "its base has no `footprint`"),
            ("weapon.lobbed = true", "weapon = false", "`without = [..]`"),
            ("weapon.lobbed = true", "weapon.lobbed = 1", "`true` or `false`"),
            ("weapon.lobbed = true", "errand.leash = 1", "nothing to set"),
            ("weapon.lobbed = true", "move_to = {}", "only the engine can set `move_to`"),
            ("weapon.lobbed = true", "member = {}", "is an `Id`"),
            ("\"Walker\"", "\"Waker\"", "did you mean `Walker`?"),
            ("points.home", "points.hom", "did you mean `home`?"),
            ("home = \"gate\"", "home = \"north\"", "is a path"),
            ("[[1, 1]]", "[[3, 1]]", "outside the footprint"),
            ("abstract = true", "abstract = \"yes\"", "`true` or `false`"),
            ("[prototype.tower]", "[prototypes.tower]", "did you mean `prototype`?"),
            ("[prototype.tower]", "[tower]", "`[prototype.NAME]`"),
            ("\"Bowman\"", "\u{201c}Bowman\u{201d}", "curly quote"),
        ],
    );
}

#[test]
fn a_mistake_in_a_level_shows_its_line() {
    check(
        "level.toml",
        &[
            ("[2.5, 3]", "[2,5, 3]", "must have 2 numbers, not 3"),
            ("[2.5, 3]", "[32, 3]", "off the map"),
            ("[2.5, 3]", "\"gat\"", "did you mean `gate`?"),
            ("team = 1", "team = 256", "from 0 to 255"),
            ("team = 1", "tean = 1", "did you mean `team`?"),
            ("\"archer\"", "\"Archer\"", "did you mean `archer`?"),
            ("\"archer\"", "\"walker\"", "abstract"),
            ("health.lost", "health.lots", "did you mean `lost`?"),
            (
                "[[place]]\nprototype = \"archer\"\nat = [2.5, 3]",
                "[[place]]\nprototype = \"archer\"",
                "`at` is missing",
            ),
            (
                "\"archer\"",
                "\"archer\"\nwith.without = [\"health\"]",
                "has `Luck` but not `Health`",
            ),
            (
                "\"tower\"",
                "\"tower\"\nwith.mind.tree = \"Walker\"",
                "no `Orders`, which its tree `Walker` needs",
            ),
            ("[points]", "[prototype.tower]\n[points]", "already a prototype `tower`"),
        ],
    );
}

#[test]
fn several_mistakes_are_reported_together() {
    let units = UNITS.replace("speed", "sped").replace("= 70", "= -70").replace("width", "wide");
    assert_eq!(Vec::from_iter(problems(&units, LEVEL).iter().map(|it| it.line())), [4, 13, 35]);
}

#[test]
fn a_small_file_cannot_ask_for_unbounded_work() {
    let chain = (0..40).map(|at| format!("[prototype.p{}]\nextends = \"p{at}\"\n", at + 1));
    let chain = format!("[prototype.p0]\n{}", String::from_iter(chain));
    assert!(problems(&chain, "")[0].message().contains("more than 32"));

    let base = format!(
        "[prototype.base.kit]\nblow = \"Plain\"\nmetal = \"iron\"\ntitle = \"{}\"\n",
        "a".repeat(500_000)
    );
    let heirs = (0..5000).map(|at| format!("[prototype.p{at}]\nextends = \"base\"\n"));
    assert!(
        problems(&(base + &String::from_iter(heirs)), "")[0].message().contains("bytes in all")
    );
}

#[test]
fn no_edit_of_a_file_panics() {
    let pieces = [
        "", "[", "]", "{}", "[]", "\"\"", "-1", "1e99", "true", "false", ".", "\n", "=", "\"gate\"",
    ];
    let (mut draws, mut loaded) = (Draws::seeded(1), 0);
    let words = Vec::from_iter(UNITS.split_inclusive([' ', '\n']));
    for _ in 0..600 {
        let mut edited = words.clone();
        let mut word = || draws.below(words.len() as u32) as usize;
        let (at, from) = (word(), word());
        edited[at] = if from % 2 == 0 { pieces[from / 2 % pieces.len()] } else { words[from] };
        match start(edited.concat(), LEVEL) {
            Ok(mut sim) => loaded += usize::from(sim.step(&[]).is_ok()),
            Err(error) => assert!(matches!(error, Error::Asset(_)), "{error}"),
        }
    }
    assert!(loaded > 5, "{loaded}");
}

#[test]
fn a_placed_entity_that_no_restore_would_accept_shows_its_place() {
    let found = problems(UNITS, &LEVEL.replace("health.lost = 4", "health.lost = 71"));
    let line = 1 + LEVEL[..LEVEL.find("[[place]]\nprototype = \"veteran").unwrap()].lines().count();
    assert_eq!((found.len(), found[0].file(), found[0].line()), (1, "level.toml", line));
    assert!(found[0].to_string().contains("it is dead"), "{}", found[0]);
}
