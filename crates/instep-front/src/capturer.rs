//! Making each capture from the one before.

use std::sync::Arc;
use std::time::Duration;

use instep_core::View;
use instep_core::engine::{FIRST_SCENERY, LooksCache};
use instep_predict::Renames;

use crate::capture::Capture;
use crate::motion::Change;
use crate::pairing::Pairing;
use crate::sight::Memory;
use crate::{Frame, Motion};

/// How a state came after the one that was captured before it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    /// By one tick, which is to take this long on screen.
    Tick(Duration),
    /// By a rollback, by catching up, or not at all.
    Correction,
    /// As a correction, but with a restore.
    Resync,
    /// By a seek. Nothing glides.
    Cut,
}

/// Makes frames of a Sim that its caller steps. It is public only so that it can be timed.
pub struct Capturer {
    looks: LooksCache,
    /// Whose sight the newest capture has.
    team: Option<u8>,
    memory: Memory,
    pairing: Pairing,
    newest: Arc<Capture>,
    /// Earlier captures, whose memory is used again once no frame has them.
    spares: Vec<Arc<Capture>>,
    /// No thing had a greater `Id`. A fresh one below it may be a thing that has come back.
    highest_id: u64,
}

impl Capturer {
    /// One that has captured nothing.
    pub fn new(motion: Motion) -> Capturer {
        Capturer {
            looks: LooksCache::default(),
            team: None,
            memory: Memory::default(),
            pairing: Pairing::default(),
            newest: Arc::new(Capture { motion: Arc::new(motion), ..Capture::default() }),
            spares: Vec::new(),
            highest_id: 0,
        }
    }

    /// Captures the tick that a Sim has just run, and takes a frame from half way through it.
    pub fn draw(&mut self, view: &View, team: Option<u8>, frame: &mut Frame) {
        let period = period_of(view);
        let now = period * view.tick().get();
        self.capture(view, team, (Step::Tick(period), Renames::default()), || now);
        frame.follow(Some(Arc::clone(&self.newest)), now + period / 2);
    }

    pub(crate) fn team(&self) -> Option<u8> {
        self.team
    }

    pub(crate) fn newest(&self) -> &Arc<Capture> {
        &self.newest
    }

    pub(crate) fn capture(
        &mut self,
        view: &View,
        team: Option<u8>,
        (step, renames): (Step, Renames),
        clock: impl FnOnce() -> Duration,
    ) {
        let free = self.spares.iter_mut().position(|spare| Arc::get_mut(spare).is_some());
        let mut next = free.map(|place| self.spares.swap_remove(place)).unwrap_or_default();
        let (old, new) = (&*self.newest, Arc::get_mut(&mut next).expect("no frame has it"));
        (new.serial, new.tick) = (old.serial + 1, view.tick());
        new.motion = Arc::clone(&old.motion);
        self.looks.draw(view, team, &mut new.picture);
        if (std::mem::replace(&mut self.team, team) != team) | (step == Step::Cut) {
            self.memory.forget();
        }
        self.memory.apply(&mut new.picture, &mut new.visibility);
        self.pairing.pair(&old.picture, &new.picture, [&renames].into_iter());

        let (ids, Pairing { stretches, fresh, .. }) = (&new.picture.things.ids, &self.pairing);
        let entities = || fresh.iter().map(|&row| ids[row]).filter(|id| id.get() < FIRST_SCENERY);
        // A frame that skips the ticks in which a thing was away must hear that it has jumped.
        let mut jumped: Vec<_> = entities().filter(|id| id.get() <= self.highest_id).collect();
        self.highest_id = entities().fold(self.highest_id, |highest, id| highest.max(id.get()));
        let change = Change {
            old: (&old.picture.things, &old.glide),
            new: &new.picture,
            stretches,
            fresh,
            now: clock(),
            motion: &old.motion,
        };
        match step {
            Step::Tick(period) => new.glide.tick(&change, period, &mut jumped),
            Step::Correction | Step::Resync => new.glide.correct(&change, &mut jumped),
            Step::Cut => new.glide.rest(ids.len()),
        }
        new.history.extend(&old.history, new.serial, renames, jumped);
        if step == Step::Cut {
            new.history.cut = new.serial;
        }
        if matches!(step, Step::Cut | Step::Resync) {
            new.history.resync = new.serial;
        }
        self.spares.push(std::mem::replace(&mut self.newest, next));
    }
}

/// The time between ticks, at the speed that the Setup says.
pub(crate) fn period_of(view: &View) -> Duration {
    Duration::from_secs(1) / u32::from(view.setup().tick_rate().get())
}
