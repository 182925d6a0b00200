//! Snapshots as files: whole, damaged and forged.

use instep_core::{Error, Game, RulesVersion, Setup, Snapshot};
use proptest::prelude::{ProptestConfig, any, proptest};
use proptest::test_runner::RngSeed;
use xxhash_rust::xxh3::xxh3_64;

use crate::zoo::{zoo, zoo_under};
use crate::{Nothing, assert_says, game, start};

/// Makes the checksums right again, as a forger would.
pub(crate) fn reseal(bytes: &mut [u8]) {
    let header_end = 60 + u64::from_le_bytes(bytes[20..28].try_into().unwrap()) as usize;
    for (at, section) in [(28, 60..header_end), (44, header_end..bytes.len()), (52, 0..52)] {
        let checksum = xxh3_64(&bytes[section]);
        bytes[at..at + 8].copy_from_slice(&checksum.to_le_bytes());
    }
}

#[test]
fn a_restored_state_gives_the_same_bytes() {
    let sim = zoo();
    let bytes = sim.snapshot().to_bytes();
    let restored = sim.restore(&Snapshot::from_bytes(&bytes).unwrap()).unwrap();
    assert_eq!(restored.snapshot().to_bytes(), bytes);
}

#[test]
fn the_format_is_pinned() {
    for (version, pinned) in
        [(1, "85ecbd33b9574041 a2ad87d9b88d3ac0"), (2, "e3f9ff91fd0fb574 2adfb9f2ec418ad2")]
    {
        let snapshot =
            zoo_under(Setup::seeded(1).with_version("instep", RulesVersion::new(version)))
                .snapshot();
        assert_eq!(format!("{} {:016x}", snapshot.hash(), xxh3_64(&snapshot.to_bytes())), pinned);
    }
}

#[test]
fn every_cut_is_truncated_and_every_flipped_bit_is_corrupt() {
    let bytes = zoo().snapshot().to_bytes();
    for place in 8..bytes.len() {
        assert!(
            matches!(Snapshot::from_bytes(&bytes[..place]), Err(Error::Truncated { .. })),
            "{place}"
        );
        let mut flipped = bytes.clone();
        flipped[place] ^= 1 << (place % 8);
        assert!(matches!(Snapshot::from_bytes(&flipped), Err(Error::Corrupt { .. })), "{place}");
    }
    assert_says(Snapshot::from_bytes(b"hello"), &["not an instep snapshot"]);
}

#[test]
fn a_newer_format_is_named() {
    let mut bytes = zoo().snapshot().to_bytes();
    bytes[8] = 9;
    reseal(&mut bytes);
    assert!(
        matches!(Snapshot::from_bytes(&bytes), Err(Error::Incompatible(cause)) if cause.contains("format version 9"))
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_forgery_is_refused_or_holds_the_same_state(changes in proptest::collection::vec(any::<(usize, u8)>(), 1..3)) {
        let sim = zoo();
        let mut bytes = sim.snapshot().to_bytes();
        for (place, byte) in changes {
            let place = 60 + place % (bytes.len() - 60);
            bytes[place] = byte;
        }
        reseal(&mut bytes);
        if let Ok(forged) = Snapshot::from_bytes(&bytes) {
            // Only names in the header can change unseen. They must still be safe to show.
            assert_eq!(forged.hash(), sim.hash());
            let _ = format!("{:?}", forged.diff(&sim.snapshot()));
            assert!(!matches!(sim.restore(&forged), Err(Error::Fault(_))));
        }
    }
}

#[test]
fn another_game_schema_or_setup_is_named() {
    #[instep_core::component("animal")]
    struct Animal {
        at: u8,
        wings: u8,
    }

    let snapshot = zoo().snapshot();
    let other = Game::<Nothing>::builder("chess").build().unwrap();
    assert_says(other.restore(&snapshot), &["`test`", "`chess`"]);
    let phrases = [
        "`animal.at` has another type",
        "it lacks `animal.wings`",
        "this game lacks `diary`",
        "this game lacks `weather`",
    ];
    assert_says(game(|b| b.component::<Animal>()).restore(&snapshot), &phrases);

    let reseeded = game(|b| b).start(Setup::seeded(2)).unwrap().snapshot().without_setup();
    assert_says(start(|b| b).restore(&reseeded), &["Setup"]);
    assert_says(game(|b| b).restore(&reseeded), &["without its Setup"]);
}

#[test]
fn renaming_a_type_or_reordering_registration_changes_nothing() {
    #[instep_core::component("a")]
    struct Old(u8);
    #[instep_core::component("a")]
    struct New(u8);
    #[instep_core::component("b")]
    struct Other;

    let old = start(|b| {
        b.component::<Old>()
            .component::<Other>()
            .on_start(|mut s: instep_core::Spawner| _ = s.spawn((Old(1), Other)))
    });
    let new = start(|b| {
        b.component::<Other>()
            .component::<New>()
            .on_start(|mut s: instep_core::Spawner| _ = s.spawn((Other, New(1))))
    });
    assert_eq!(old.snapshot().to_bytes(), new.snapshot().to_bytes());
}
