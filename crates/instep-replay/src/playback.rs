//! Playing a replay again, forwards and back.

use std::io::{Read, Seek};
use std::ops::Deref;

use instep_core::engine::set_outcome;
use instep_core::{Command, Error, Game, Outcome, Peer, Sim, Snapshot, Tick, Watcher};

use crate::replay::ends_early;
use crate::{Frame, Replay};

/// A match that follows a replay. It dereferences to its [`Peer`], whose watchers hear of a seek
/// as they do of a resync. Every tick that it plays is checked against the recorded hash.
pub struct Playback<C, R> {
    game: Game<C>,
    replay: Replay<R>,
    peer: Peer<C>,
    /// Whether the file has been read up to just the peer's tick.
    is_in_place: bool,
    /// Whether the peer's state is the recorded one.
    is_sound: bool,
    /// The outcome of a format 1 file, once playing has found it.
    found: Option<Outcome>,
}

impl<C: Command, R: Read + Seek> Playback<C, R> {
    /// A playback at the replay's first tick.
    ///
    /// # Errors
    /// As for [`Playback::at`].
    pub fn new(game: &Game<C>, replay: Replay<R>) -> Result<Playback<C, R>, Error> {
        let first = replay.first_tick();
        Playback::at(game, replay, first)
    }

    /// A playback at a tick. It costs one restore, and the ticks since the last keyframe.
    ///
    /// # Errors
    /// If the replay does not fit the game, lacks that tick, is damaged on the way, or diverges.
    pub fn at(game: &Game<C>, mut replay: Replay<R>, tick: Tick) -> Result<Playback<C, R>, Error> {
        replay.require(tick)?;
        let keyframe = replay.keyframe(tick)?;
        let peer = Peer::new(replay.checked_sim(game, keyframe)?);
        let mut playback = Playback {
            game: game.clone(),
            replay,
            peer,
            is_in_place: true,
            is_sound: true,
            found: None,
        };
        playback.recall_outcome();
        playback.play_to(tick)?;
        Ok(playback)
    }

    /// The replay.
    pub fn replay(&self) -> &Replay<R> {
        &self.replay
    }

    /// The replay, to read elsewhere in it.
    pub fn replay_mut(&mut self) -> &mut Replay<R> {
        self.is_in_place = false;
        &mut self.replay
    }

    /// As [`Peer::watch`].
    pub fn watch(&mut self, watcher: impl Watcher) {
        self.peer.watch(watcher);
    }

    /// The peer, to play on from here with other commands.
    pub fn into_peer(self) -> Peer<C> {
        self.peer
    }

    /// Plays the next tick, and gives it; none after the last of a whole replay.
    ///
    /// # Errors
    /// A flaw in the file, a fault, or `Diverged`. After those two, the state is as this build made
    /// it, and the next call starts again from a keyframe.
    pub fn step(&mut self) -> Result<Option<Frame>, Error> {
        if !self.is_sound {
            self.seek(self.peer.tick())?;
        }
        let frame = if std::mem::replace(&mut self.is_in_place, true) {
            self.replay.entries.next_frame()?
        } else {
            self.replay.frames_from(self.peer.tick() + 1).next().transpose()?
        };
        let Some(frame) = frame else { return Ok(None) };
        let checked =
            self.peer.step_inputs(&frame.inputs).and_then(|stepped| frame.check(stepped.hash));
        self.is_sound = checked.is_ok();
        checked.map(|()| Some(frame))
    }

    /// Goes to a tick. It costs at most one restore, and the ticks since the last keyframe.
    ///
    /// # Errors
    /// As for [`Playback::at`].
    pub fn seek(&mut self, tick: Tick) -> Result<(), Error> {
        self.replay.require(tick)?;
        let (now, nearest) =
            (self.peer.tick(), self.replay.keyframes().rfind(|&other| other <= tick));
        if !self.is_sound || tick < now || nearest > Some(now) {
            self.is_in_place = false;
            let state = match self.replay.keyframe(tick)? {
                Some(keyframe) => keyframe,
                None => self.replay.start(&self.game)?.snapshot(),
            };
            self.peer.resync(&state)?;
            (self.is_in_place, self.is_sound) = (true, true);
            self.recall_outcome();
        }
        self.play_to(tick)
    }

    /// A keyframe of format 1 does not say when its match was decided, and the score may have changed
    /// since. So the first seek to a decided keyframe plays the file from its start.
    fn recall_outcome(&mut self) {
        let is_in_doubt = self.peer.outcome().is_some_and(|outcome| outcome.tick.is_none());
        if is_in_doubt && self.found.is_none() {
            self.is_in_place = false;
            // A flaw before the keyframe does not stop the seek. The outcome then has no tick.
            self.found = self.replay.find_outcome(&self.game, self.peer.tick()).ok().flatten();
        }
        if let Some(found) = self.found.clone().filter(|found| found.tick <= Some(self.peer.tick()))
        {
            set_outcome(&mut self.peer, found);
        }
    }

    fn play_to(&mut self, tick: Tick) -> Result<(), Error> {
        while self.peer.tick() < tick {
            self.step()?.ok_or_else(|| ends_early(tick))?;
        }
        Ok(())
    }
}

impl<R: Read + Seek> Replay<R> {
    /// A Sim at the first tick, from the Setup or the starting save, and never from a keyframe.
    ///
    /// # Errors
    /// If the replay does not fit the game, or this build starts it with another hash.
    pub fn start<C: Command>(&self, game: &Game<C>) -> Result<Sim<C>, Error> {
        self.checked_sim(game, None)
    }

    /// The match's outcome as of a tick: what the game said when it was first decided.
    ///
    /// It plays from the last keyframe before that tick. The keyframes of a format 1 file do not say
    /// whether the match was decided, so such a file is played from its start.
    ///
    /// # Errors
    /// As for [`Playback::at`].
    pub fn find_outcome<C: Command>(
        &mut self,
        game: &Game<C>,
        tick: Tick,
    ) -> Result<Option<Outcome>, Error> {
        self.require(tick)?;
        if !game.has_outcome() {
            return Ok(None);
        }
        let keyframe = self.keyframe(tick)?.filter(Snapshot::knows_outcome);
        let mut sim = self.checked_sim(game, keyframe)?;
        let mut frames = self.frames_from(sim.tick() + 1);
        while sim.outcome().is_none() && sim.tick() < tick {
            let frame = frames.next().ok_or_else(|| ends_early(tick))??;
            frame.check(sim.step_inputs(&frame.inputs)?.hash)?;
        }
        Ok(sim.outcome().cloned())
    }

    /// A Sim at a keyframe, or else at the first tick, whatever its hash.
    #[doc(hidden)]
    pub fn sim<C: Command>(
        &self,
        game: &Game<C>,
        keyframe: Option<Snapshot>,
    ) -> Result<Sim<C>, Error> {
        self.entries.sim(game, keyframe)
    }

    fn checked_sim<C: Command>(
        &self,
        game: &Game<C>,
        keyframe: Option<Snapshot>,
    ) -> Result<Sim<C>, Error> {
        let sim = self.sim(game, keyframe)?;
        if sim.tick() == self.first_tick() {
            self.entries.first_frame().check(sim.hash())?;
        }
        Ok(sim)
    }
}

impl<C, R> Deref for Playback<C, R> {
    type Target = Peer<C>;

    fn deref(&self) -> &Peer<C> {
        &self.peer
    }
}
