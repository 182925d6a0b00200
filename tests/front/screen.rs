//! A front end without a window. It keeps what it knows by a frame's changes alone, and checks that.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use instep::Command;
use instep::front::{Frame, Layer, Match, MatchEvent, MatchOptions, Status};
use instep::prelude::*;
use instep::replay::Replay;

pub(crate) const FRAME: Duration = Duration::from_millis(10);

/// Without threads, and with no real time in the prediction's budget.
pub(crate) fn options<C>() -> MatchOptions<C> {
    let mut options = MatchOptions::default();
    (options.uses_threads, options.prediction.stopwatch) = (false, || Duration::ZERO);
    options.configure_server = |config| config.seed = Some(1);
    options
}

#[derive(Clone, Default)]
pub(crate) struct File(Arc<Mutex<Vec<u8>>>);

impl File {
    pub(crate) fn bytes(&self) -> Vec<u8> {
        self.0.lock().unwrap().clone()
    }

    pub(crate) fn open(&self) -> Replay<Cursor<Vec<u8>>> {
        Replay::open(Cursor::new(self.bytes())).unwrap()
    }
}

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct Mirror {
    pub frame: Frame,
    /// Each thing's first value when it appeared.
    pub sprites: BTreeMap<Id, f32>,
    terrain: Vec<u8>,
    fog: Vec<u8>,
    levels: Vec<u8>,
}

fn patch(copy: &mut Vec<u8>, (is_whole, changed): (bool, &[u32]), all: &[u8]) {
    if is_whole {
        all.clone_into(copy);
    }
    for &place in changed {
        let old = std::mem::replace(&mut copy[place as usize], all[place as usize]);
        assert_ne!(old, all[place as usize], "{place} has not changed");
    }
    assert!(copy == all, "a change was left out");
}

impl Mirror {
    pub(crate) fn take<C: Command>(&mut self, running: &Match<C>) {
        running.take_frame(&mut self.frame);
        let Mirror { frame, sprites, .. } = self;
        frame.vanished().iter().for_each(|id| _ = sprites.remove(id).expect("it was there"));
        let rename = |(was, now): &(Id, Id)| (*now, sprites.remove(was).expect("it was there"));
        let renamed: Vec<_> = frame.renamed().iter().map(rename).collect();
        let rows = frame.appeared().iter().map(|&row| row as usize);
        let appeared = rows.map(|row| (frame.ids()[row], frame.values()[row][0]));
        for (id, sprite) in renamed.into_iter().chain(appeared) {
            assert_eq!(sprites.insert(id, sprite), None, "{id} is there twice");
        }
        let ids = BTreeSet::from_iter(frame.ids());
        assert!(sprites.keys().eq(ids.iter().copied()), "{sprites:?} are not {ids:?}");
        let [looks, teams] = [frame.looks().len(), frame.teams().len()];
        let rows = [ids.len(), looks, teams, frame.facings().len(), frame.sizes().len()];
        assert_eq!(rows, [frame.len(); 5]);

        let follow = |copy, it: &Layer| patch(copy, (it.is_whole(), it.changed()), it.cells());
        follow(&mut self.terrain, frame.terrain());
        follow(&mut self.fog, frame.fog());
        let units = frame.units();
        patch(&mut self.levels, (units.is_whole(), units.changed()), units.levels());
    }

    pub(crate) fn row(&self, id: Id) -> Option<usize> {
        self.frame.ids().iter().position(|&it| it == id)
    }

    pub(crate) fn place(&self, id: Id) -> [f32; 2] {
        self.frame.places()[self.row(id).expect("it is shown")]
    }

    pub(crate) fn has_jumped(&self, id: Id) -> bool {
        self.frame.jumped().iter().any(|&row| self.frame.ids()[row as usize] == id)
    }
}

pub(crate) struct Screen<C> {
    pub running: Match<C>,
    pub mirror: Mirror,
    pub now: Duration,
    pub events: Vec<MatchEvent>,
    /// Each status that it has had, in order.
    pub statuses: Vec<Status>,
}

impl<C: Command> Screen<C> {
    pub(crate) fn new(running: Match<C>) -> Screen<C> {
        let (statuses, mirror) = (vec![running.status()], Mirror::default());
        Screen { running, mirror, now: Duration::ZERO, events: Vec::new(), statuses }
    }

    /// One that has played for long enough to know its round trip.
    pub(crate) fn alone(game: &Game<C>, sim: Sim<C>, options: MatchOptions<C>) -> Screen<C> {
        let mut screen = Screen::new(Match::alone(game, sim, options).unwrap());
        screen.draw_until(|screen| screen.tick() >= 20);
        screen
    }

    pub(crate) fn frame(&self) -> &Frame {
        &self.mirror.frame
    }

    pub(crate) fn tick(&self) -> u32 {
        self.frame().tick().get()
    }

    pub(crate) fn give(&self, command: C) {
        self.running.submit(command).unwrap();
    }

    /// Lets the time of some frames pass, and takes none.
    pub(crate) fn skip(&mut self, frames: u32) {
        for _ in 0..frames {
            self.now += FRAME;
            self.running.advance(self.now);
            self.events.extend(std::iter::from_fn(|| self.running.poll_event()));
            self.statuses.push(self.running.status());
            self.statuses.dedup();
        }
    }

    pub(crate) fn draw(&mut self) {
        self.skip(1);
        self.mirror.take(&self.running);
    }

    /// Gives the number of frames that it took.
    #[track_caller]
    pub(crate) fn draw_until(&mut self, mut is_done: impl FnMut(&Screen<C>) -> bool) -> u32 {
        for frames in 1..5000 {
            self.draw();
            if is_done(self) {
                return frames;
            }
        }
        panic!("it never came to pass, by tick {}: {:?}", self.tick(), self.statuses);
    }
}
