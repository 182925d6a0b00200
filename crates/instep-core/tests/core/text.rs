//! Text assets, as people save and mistype them.

use instep_core::{Error, Fx, Setup, Text, fx};
use serde::Deserialize;

use crate::assert_says;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    speed: Fx,
    #[serde(default)]
    health: u16,
}

fn read(text: &str) -> Result<Table, Error> {
    Text::new("kinds.toml", text)?.toml()
}

#[test]
fn how_a_file_was_saved_changes_no_fingerprint() {
    let fingerprint =
        |text: &str| Setup::seeded(1).with_text("a", &Text::new(text, text).unwrap()).fingerprint();
    for saved in
        ["a = 1\r\nb = 2\r\n", "\u{feff}a = 1\nb = 2", "a = 1\nb = 2\n\n \n", "a = 1\rb = 2\r"]
    {
        assert_eq!(fingerprint(saved), fingerprint("a = 1\nb = 2\n"));
    }
    assert_ne!(fingerprint("a = 1\nb = 3\n"), fingerprint("a = 1\nb = 2\n"));
}

#[test]
fn decimals_are_read_without_a_float() {
    // A float has too few bits for this one.
    assert_eq!(
        read("speed = 2_000_000_000.0000000003").unwrap().speed,
        fx!(2000000000) + Fx::DELTA
    );
    let table = read("speed = 15e-1\nhealth = 3").unwrap();
    assert_eq!((table.speed, table.health), (fx!(1.5), 3));
}

#[test]
fn mistakes_have_a_place_a_cause_and_a_fix() {
    assert_says(
        read("speed = 1\nhelth = 2"),
        &["kinds.toml:2:1", "unknown key `helth`", "did you mean `health`?"],
    );
    assert_says(
        read("speed = 1\nhealth = 2.5"),
        &["kinds.toml:2:10", "a whole number from 0 to 65535, found `2.5`"],
    );
    assert_says(read("speed = nan"), &["kinds.toml:1:9", "`nan` is not a decimal number"]);
    assert_says(read(&"#\n".repeat(600_000)), &["kinds.toml:1", "may have 1048576"]);
    assert_says(read("health = 2"), &["missing key `speed`"]);
    assert_says(read(&format!("speed = {}", "[".repeat(100_000))), &["kinds.toml:1"]);
    assert_says(
        Text::new("kinds.toml", b"a = 1\nb = 'caf\xe9'"),
        &["kinds.toml:2:9", "save the file as UTF-8"],
    );
}

#[test]
fn an_error_quotes_little_of_a_long_line() {
    for filler in ["y", "é", " ", "\t1"] {
        let long = filler.repeat(5000);
        for (text, place) in [
            (format!("speed = 1\nhealth = '{long}'"), ":2:10"),
            (format!("'{long}' = 1"), ":1:1"),
            (format!("health = 1 # {long}"), ":1:1"),
            (
                format!("speed = ['{long}', ?, '{long}']"),
                &format!(":1:{}", long.chars().count() + 14),
            ),
        ] {
            let shown = read(&text).unwrap_err().to_string();
            // A tab is shown as four spaces.
            assert!(shown.contains(place) && shown.len() < 2000, "{place}: {shown}");
        }
    }
}

/// This test is built with `toml`'s `preserve_order`, as a host's other crates may turn it on.
#[test]
fn a_tables_keys_come_sorted_whatever_features_the_host_has() {
    let text = "zebra = 1\nant = [{ y = 1, x = 2 }]\n[mole]\nb = 1\na = 2\n";
    let keys = |table: &toml::Table| Vec::from_iter(table.keys().cloned()).join(" ");
    assert_eq!(keys(&text.parse().unwrap()), "zebra ant mole");
    let table: toml::Table = Text::new("zoo.toml", text).unwrap().toml().unwrap();
    let inner = [&table["ant"][0], &table["mole"]].map(|value| keys(value.as_table().unwrap()));
    assert_eq!(
        (keys(&table).as_str(), inner),
        ("ant mole zebra", ["x y", "a b"].map(str::to_owned))
    );
}
