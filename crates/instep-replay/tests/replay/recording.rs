//! Recording, and what a verdict says of the result.

use std::io::{self, Write};

use instep_core::{Fingerprint, Player, RulesVersion, Tick};
use instep_replay::{Fingerprints, Mark, Recorder, Verdict, Verifier};
use xxhash_rust::xxh3::xxh3_64;

use crate::assert_says;
use crate::race::{
    Order, TICK_RATE, game, inputs, open, play, recorded, recording, setup, start, verify,
};

#[test]
fn a_recorded_match_verifies_to_the_live_hash_with_its_outcome() {
    let (file, hashes) = recorded(recording().with_note("map", "oval"), 30);
    let found = Verifier::new(&game())
        .with_outcome(|view| {
            (view.tick().get() == 30).then(|| format!("{} ran", view.entity_count()))
        })
        .verify(&file[..]);
    assert_eq!(
        (found.verdict(), found.last_good),
        (Verdict::Verified, Some((Tick::new(30), hashes[30])))
    );
    assert_eq!(
        (found.outcome.unwrap().as_str(), found.header.unwrap().notes()["map"].as_str()),
        ("5 ran", "oval")
    );
}

#[test]
fn the_format_is_pinned() {
    for (version, pinned) in [(1, "96d407730b32bad5"), (2, "8353851da398313e")] {
        let mut sim =
            game().start(setup().with_version("instep", RulesVersion::new(version))).unwrap();
        let mut recorder =
            Recorder::start(Vec::new(), &sim, recording().with_keyframes(None)).unwrap();
        play(&mut sim, &mut recorder, 9);
        assert_eq!(format!("{:016x}", xxh3_64(&recorder.finish().unwrap())), pinned);
    }
}

#[test]
fn what_is_written_never_lacks_a_second_of_play() {
    let mut sim = start();
    let mut recorder = Recorder::start(Vec::new(), &sim, recording().with_keyframes(None)).unwrap();
    for tick in 1..30 {
        play(&mut sim, &mut recorder, tick);
        assert!(tick - verify(recorder.get_ref()).last_good.unwrap().0.get() < TICK_RATE);
    }
}

/// A disk that is full for one write, partway through it.
struct Disk(Vec<u8>, Option<usize>);

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = self.1.map_or(bytes.len(), |size| size - self.0.len());
        if room == 0 {
            self.1 = None;
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.0.write(&bytes[..room.min(bytes.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn after_a_full_disk_nothing_more_is_written_and_the_beginning_verifies() {
    let (mut sim, size) = (start(), recorded(recording(), 20).0.len());
    let mut recorder = Recorder::start(Disk(Vec::new(), Some(size)), &sim, recording()).unwrap();
    let step = |_| {
        let inputs = inputs(&sim);
        sim.step_inputs(&inputs).unwrap();
        recorder.record(&inputs, &sim).err().map(|error| (sim.tick(), error))
    };
    let (tick, error) = (0..60).find_map(step).unwrap();
    assert_says(Some(error), &["cannot write the replay"]);
    assert!(recorder.mark(Mark::new(tick, "late", "")).is_err());
    let found = verify(&recorder.get_ref().0);
    assert_eq!((found.verdict(), recorder.get_ref().0.len()), (Verdict::Truncated, size));
    assert!(tick.since(found.last_good.unwrap().0) <= TICK_RATE);
}

#[test]
fn a_recording_that_was_cut_anywhere_goes_on_to_a_whole_replay() {
    let (file, hashes) = recorded(recording(), 20);
    for length in (file.len() / 2..=file.len()).rev().step_by(13) {
        let point = open(&file[..length]).resume_point().unwrap();
        let mut sim = start();
        (0..point.tick().get()).for_each(|_| _ = sim.step_inputs(&inputs(&sim)).unwrap());
        let mut recorder = Recorder::resume(file[..point.bytes() as usize].to_vec(), point);
        play(&mut sim, &mut recorder, 20);
        let found = verify(&recorder.finish().unwrap());
        assert_eq!(
            (found.verdict(), found.last_good),
            (Verdict::Verified, Some((Tick::new(20), hashes[20])))
        );
    }
}

#[test]
fn a_tail_of_zeros_is_a_cut_and_zeros_before_more_bytes_are_damage() {
    let (file, _) = recorded(recording(), 20);
    for length in file.len() / 2..file.len() - 8 {
        let cut = open(&file[..length]).resume_point().unwrap();
        for total in [file.len(), length + 4096] {
            let mut torn = file[..length].to_vec();
            torn.resize(total, 0);
            let point = open(&torn).resume_point().unwrap();
            // A piece that lost nothing but zeros is whole again.
            assert!(point.bytes() >= cut.bytes() && !point.is_finished());
            assert_eq!(torn[..point.bytes() as usize], file[..point.bytes() as usize]);
            assert_eq!(verify(&torn).verdict(), Verdict::Truncated);
        }
        let holed = [&file[..length], &[0; 4096], &[1]].concat();
        assert_says(open(&holed).resume_point().err(), &["corrupt"]);
    }
    assert!(open(&file).resume_point().unwrap().is_finished());
}

#[test]
fn announced_commands_are_kept_before_their_hashes_come() {
    let (mut sim, mut hashes) = (start(), Vec::new());
    let mut recorder = Recorder::start(Vec::new(), &sim, recording()).unwrap();
    for _ in 0..6 {
        recorder.announce(&inputs(&sim)).unwrap();
        hashes.push(sim.step_inputs(&inputs(&sim)).unwrap().hash);
    }
    recorder.confirm(hashes[0]).and_then(|()| recorder.flush()).unwrap();
    let point = open(recorder.get_ref()).resume_point().unwrap();
    assert_eq!(
        (point.tick().get(), point.announced().map(<[_]>::len).collect()),
        (1, vec![1, 0, 0, 2, 0])
    );
    let mut recorder = Recorder::resume(recorder.get_ref().clone(), point);
    hashes[1..].iter().for_each(|&hash| recorder.confirm(hash).unwrap());
    assert_says(recorder.confirm(hashes[0]).err(), &["no tick is waiting"]);
    assert_eq!(verify(&recorder.finish().unwrap()).last_good, Some((Tick::new(6), hashes[5])));
}

#[test]
fn a_match_that_faulted_faults_again() {
    let mut sim = start();
    let mut recorder = Recorder::start(Vec::new(), &sim, recording()).unwrap();
    play(&mut sim, &mut recorder, 3);
    let inputs = [sim.encode(Player::new(0), &Order::Trip).unwrap()];
    sim.step_inputs(&inputs).unwrap_err();
    recorder.fault(&inputs, sim.fault().unwrap()).unwrap();
    let found = verify(&recorder.finish().unwrap());
    assert_eq!((found.verdict(), found.last_good.unwrap().0.get()), (Verdict::Fault, 3));
    assert_says(found.error, &["tick 4", "race/launch", "a runner tripped"]);
}

#[test]
fn assets_that_were_left_out_are_found_by_fingerprint_and_checked() {
    let (file, _) = recorded(recording().without_assets(), 5);
    let track = Fingerprint::of(b"oval");
    assert_says(verify(&file).error, &["the asset `track`", &track.to_string()]);
    let with = |bytes: &'static [u8]| {
        Verifier::new(&game())
            .with_assets(move |wanted| (wanted == track).then(|| bytes.to_vec()))
            .verify(&file[..])
    };
    assert_eq!(
        (with(b"oval").verdict(), with(b"loop").verdict()),
        (Verdict::Verified, Verdict::Corrupt)
    );
}

#[test]
fn an_honest_match_under_other_rules_or_from_a_save_lacks_the_required_fingerprint() {
    let ours = Fingerprints::of(start().setup());
    let verdicts = |sim: instep_core::Sim<Order>| {
        let (file, verifier) =
            (Recorder::start(Vec::new(), &sim, recording()).unwrap().finish().unwrap(), || {
                Verifier::new(&game())
            });
        let verifiers = [
            verifier(),
            verifier().require_setup([ours.setup]),
            verifier().require_rules([ours.rules]),
            verifier().require_assets([ours.assets]),
        ];
        verifiers.map(|verifier| verifier.verify(&file[..]).verdict() == Verdict::Verified)
    };
    let with = |setup| verdicts(game().start(setup).unwrap());
    assert_eq!(with(setup()), [true; 4]);
    assert_eq!(with(setup().with_seed(4)), [true, false, true, true]);
    assert_eq!(with(setup().with_setting("laps", 1)), [true, false, false, true]);
    assert_eq!(with(setup().with_bytes("track", &b"short"[..])), [true, false, false, false]);
    let mut doctored = start().snapshot();
    doctored.set(None, "crowd.cheers", "1000").unwrap();
    assert_eq!(verdicts(game().restore(&doctored).unwrap()), [true, false, false, true]);
}
