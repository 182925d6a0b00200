//! Watchers, across resyncs that work and that fail.

use instep_core::{Emit, Error, Now, Peer, Phase, Resync, SingleMut, View, Watcher};

use crate::start;

#[instep_core::event("chime")]
struct Chime(u32);

#[instep_core::singleton("hour")]
#[derive(Default)]
struct Hour(u32);

#[derive(Default)]
struct Diary(Vec<String>);

impl Watcher for Diary {
    fn after_tick(&mut self, view: &View) {
        self.0.extend(view.events::<Chime>().map(|chime| format!("chime {}", chime.0)));
    }

    fn after_resync(&mut self, resync: &Resync<'_>) {
        self.0.push(format!(
            "from {:?} to {}",
            resync.abandoned().map(|view| view.tick().get()),
            resync.tick()
        ));
    }
}

fn clock() -> Peer<crate::Nothing> {
    fn chime(now: Now, mut hour: SingleMut<Hour>, mut chimes: Emit<Chime>) {
        hour.0 = now.get();
        chimes.send(Chime(hour.0));
    }
    fn check(view: &View) -> Result<(), Error> {
        if view.single::<Hour>().0 < 24 {
            Ok(())
        } else {
            Err(Error::Invalid("no such hour".into()))
        }
    }
    Peer::new(start(|b| {
        b.singleton::<Hour>()
            .system(Phase::Think, chime)
            .watcher(Diary::default)
            .check_restored(check)
    }))
}

#[test]
fn watchers_keep_their_data_across_a_resync_and_are_told() {
    let mut peer = clock();
    peer.step(&[]).unwrap();
    let saved = peer.snapshot();
    peer.step(&[]).unwrap();
    peer.resync(&saved).unwrap();
    peer.step(&[]).unwrap();
    assert_eq!(
        peer.watcher::<Diary>().unwrap().0,
        ["chime 1", "chime 2", "from Some(2) to 1", "chime 2"]
    );
    assert_eq!(
        Peer::new(peer.restore(&saved).unwrap()).watcher::<Diary>().unwrap().0,
        ["from None to 1"]
    );
}

#[test]
fn a_failed_resync_leaves_everything_as_it_was() {
    let (mut peer, mut twin) = (clock(), clock());
    let mut bad = peer.snapshot();
    bad.set(None, "hour", "99").unwrap();
    assert!(peer.resync(&bad).is_err());
    assert_eq!(peer.step(&[]).unwrap(), twin.step(&[]).unwrap());
    assert_eq!(peer.watcher::<Diary>().unwrap().0, ["chime 1"]);
}
