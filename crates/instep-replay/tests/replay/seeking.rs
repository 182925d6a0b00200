//! Going to any tick of a replay.

use instep_core::{Draws, Error, Random, Resync, Tick, View, Watcher};
use instep_replay::{Playback, Recorder, Verdict};

use crate::assert_says;
use crate::race::{
    KEYFRAME_TICKS, game, game_with, open, play, recorded, recording, start, verify,
};

#[derive(Default)]
struct Cost {
    steps: u32,
    restores: u32,
}

impl Watcher for Cost {
    fn after_tick(&mut self, _: &View) {
        self.steps += 1;
    }

    fn after_resync(&mut self, _: &Resync<'_>) {
        self.restores += 1;
    }
}

#[test]
fn any_seek_gives_that_tick_for_one_restore_and_less_than_one_interval() {
    let (file, hashes) = recorded(recording(), 60);
    // The second has lost its index.
    for file in [&file[..], &file[..file.len() - 1]] {
        let (mut playback, mut draws) =
            (Playback::new(&game(), open(file)).unwrap(), Draws::seeded(1));
        playback.watch(Cost::default());
        let mut before = (0, playback.watcher::<Cost>().unwrap().restores);
        for _ in 0..200 {
            let tick = draws.below(61);
            playback.seek(Tick::new(tick)).unwrap();
            let &Cost { steps, restores } = playback.watcher().unwrap();
            assert_eq!((playback.tick().get(), playback.hash()), (tick, hashes[tick as usize]));
            assert!(steps - before.0 < KEYFRAME_TICKS && restores - before.1 <= 1);
            before = (steps, restores);
            if tick % 3 == 0 {
                playback.replay_mut().keyframe(Tick::new(draws.below(61))).unwrap();
            }
        }
    }
}

#[test]
fn without_keyframes_a_seek_plays_from_the_start() {
    let (file, hashes) = recorded(recording().with_keyframes(None), 20);
    let mut playback = Playback::at(&game(), open(&file), Tick::new(20)).unwrap();
    assert_eq!((playback.replay().keyframes().count(), playback.step().unwrap()), (0, None));
    playback.seek(Tick::new(7)).unwrap();
    assert_eq!(playback.hash(), hashes[7]);
    assert_says(playback.seek(Tick::new(21)).err(), &["ticks 0 to 20", "no tick 21"]);
}

#[test]
fn a_replay_can_start_from_a_save() {
    let (mut sim, hashes) = (start(), recorded(recording(), 30).1);
    let mut earlier = Recorder::start(Vec::new(), &sim, recording()).unwrap();
    play(&mut sim, &mut earlier, 11);
    let mut recorder = Recorder::start(Vec::new(), &sim, recording()).unwrap();
    play(&mut sim, &mut recorder, 30);
    let file = recorder.finish().unwrap();
    assert_eq!(verify(&file).last_good, Some((Tick::new(30), hashes[30])));
    let mut playback = Playback::at(&game(), open(&file), Tick::new(25)).unwrap();
    playback.seek(Tick::new(13)).unwrap();
    assert_eq!(playback.hash(), hashes[13]);
    assert_says(playback.seek(Tick::new(10)).err(), &["ticks 11 to 30"]);

    let excerpt = open(&file).copy_until(Tick::new(17), true, Vec::new()).unwrap();
    assert_eq!(
        (verify(&excerpt).verdict(), open(&excerpt).keyframes().map(Tick::get).collect()),
        (Verdict::Verified, vec![11, 16])
    );
}

#[test]
fn a_playback_says_where_it_diverges_and_can_still_go_to_a_keyframe() {
    let (file, hashes) = recorded(recording(), 40);
    let mut playback = Playback::new(&game_with::<30>(), open(&file)).unwrap();
    assert!(
        matches!(playback.seek(Tick::new(39)), Err(Error::Diverged { tick, .. }) if tick == Tick::new(33))
    );
    playback.seek(Tick::new(32)).unwrap();
    assert_eq!(playback.hash(), hashes[32]);
}
