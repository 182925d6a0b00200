//! A required fingerprint is compared in all the bits that it has.

use instep_core::{Fingerprint, RulesVersion, Setup};
use instep_replay::{Recorder, Verdict, Verifier};

use crate::assert_says;
use crate::race::{game, open, play, recording, setup};

fn record(setup: Setup) -> Vec<u8> {
    let mut sim = game().start(setup).unwrap();
    let mut recorder = Recorder::start(Vec::new(), &sim, recording()).unwrap();
    play(&mut sim, &mut recorder, 3);
    recorder.finish().unwrap()
}

/// What a forged asset could have: the same first 64 bits.
fn lookalike(whole: Fingerprint) -> Fingerprint {
    format!("{}{}", &whole.to_string()[..16], "5".repeat(48)).parse().unwrap()
}

#[test]
fn sixty_four_equal_bits_pass_for_a_whole_fingerprint_in_no_format() {
    let (new, old) = (record(setup()), record(setup().with_version("instep", RulesVersion::FIRST)));
    let [whole, short] = [&new, &old].map(|file| open(file).header().fingerprints());
    assert!([whole.setup, whole.rules, whole.assets].iter().all(|one| one.to_string().len() == 64));
    assert!([short.setup, short.rules, short.assets].iter().all(|one| one.to_string().len() == 16));

    let verifier = || Verifier::new(&game());
    let passes = |verifier: Verifier<_>| {
        [&new, &old].map(|file| verifier.verify(&file[..]).verdict() == Verdict::Verified)
    };
    assert_eq!(
        passes(verifier().require_setup([whole.setup]).require_rules([whole.rules])),
        [true, false]
    );
    assert_eq!(
        passes(verifier().require_setup([short.setup]).require_rules([short.rules])),
        [false, true]
    );
    assert_eq!(passes(verifier().require_assets([whole.assets])), [true, true]);
    assert_eq!(passes(verifier().require_assets([short.assets])), [false, true]);
    assert_eq!(passes(verifier().require_setup([lookalike(whole.setup)])), [false, false]);
    assert_eq!(passes(verifier().require_assets([lookalike(whole.assets)])), [false, false]);
    let padded = format!("{:016x}{}", short.rules.to_bits().swap_bytes(), "5".repeat(48));
    assert_eq!(passes(verifier().require_rules([padded.parse().unwrap()])), [false, false]);

    let cut = Fingerprint::from_bits(whole.rules.to_bits());
    assert_says(verifier().require_rules([cut]).verify(&new[..]).error, &["16 digits", "0.1"]);
}
