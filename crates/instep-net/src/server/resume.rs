//! Going on with a match from its replay.

use std::io::{Read, Seek};
use std::time::Duration;

use instep_core::{Command, Error, Game, Input, Presence};
use instep_replay::{Frame, Replay, ResumePoint};

use super::{Server, ServerConfig};
use crate::log::{Entry, Keyframe, Log};

impl Server {
    /// Hosts a match again from where its replay stops. With the same passes and
    /// [`ServerConfig::counters_from`], its players come back and lose no command. The clock starts
    /// once they have, or once one has and [`Limits::silence`](crate::Limits::silence) has passed.
    ///
    /// To go on recording, give the point to `Recorder::resume`, and that to [`Server::record`].
    ///
    /// # Errors
    /// If the replay is damaged, does not fit the game, or has more seats than the config.
    pub fn resume<C: Command>(
        game: &Game<C>,
        replay: &mut Replay<impl Read + Seek>,
        config: ServerConfig,
    ) -> Result<(Server, ResumePoint), Error> {
        let point = replay.resume_point()?;
        let setup = replay.header().setup()?;
        game.schema(setup.clone())?.admit(replay.header().schema(), "the replay")?;
        let sim = match replay.keyframe(point.tick())? {
            Some(keyframe) => game.restore(&keyframe.with_setup(setup)?)?,
            None => replay.start(game)?,
        };
        let mut server = Server::new(game, sim, config)?;
        let origin = Keyframe::of(&replay.start(game)?.snapshot());
        server.read_back(&mut replay.frames_from(origin.tick), origin, &point)?;
        Ok((server, point))
    }

    fn read_back(
        &mut self,
        frames: &mut dyn Iterator<Item = Result<Frame, Error>>,
        origin: Keyframe,
        point: &ResumePoint,
    ) -> Result<(), Error> {
        let entry =
            |inputs: &[Input], hash| Entry { inputs: inputs.into(), hash, due: Duration::ZERO };
        let (first, mut past) = (origin.tick, Some(Log::new(origin)));
        // The only flaw that can be left is the cut at the end.
        for frame in frames.map_while(Result::ok) {
            self.count(&frame.inputs)?;
            if frame.tick > self.agreed {
                if !self.is_relay() {
                    frame.check(self.engine.run(&frame.inputs)?)?;
                }
                self.log.push(entry(&frame.inputs, Some(frame.hash)));
                self.agreed = frame.tick;
            } else if let Some(log) = &mut past {
                log.push(entry(&frame.inputs, Some(frame.hash)));
                past.take_if(|log| log.weight_after(first) > self.config.limits.lead_up_bytes);
            }
            // The ticks before the keyframe are only for evidence.
            if let Some(mut log) = past.take_if(|log| log.head() == self.agreed) {
                self.log
                    .newest_keyframe()
                    .into_iter()
                    .for_each(|last| log.add_keyframe(last.clone()));
                self.log = log;
            }
        }
        for inputs in point.announced() {
            self.count(inputs)?;
            if self.is_relay() {
                self.log.push(entry(inputs, None));
            } else {
                self.clock.carried.push_back(inputs.to_vec());
            }
        }
        self.clock.is_resuming = self.seats.iter().any(|seat| seat.is_present);
        Ok(())
    }

    /// A command's number is its place among its seat's in the replay.
    fn count(&mut self, inputs: &[Input]) -> Result<(), Error> {
        let seats = self.seats.len();
        for input in inputs {
            if let Some(number) = input.sender().seat() {
                let seat = self.seats.get_mut(usize::from(number)).ok_or_else(|| {
                    Error::Invalid(format!(
                        "the replay has a seat {number}, and the match only {seats} seats"
                    ))
                })?;
                seat.recorded = seat.recorded.wrapping_add(1);
                seat.accepted = seat.recorded;
                continue;
            }
            for (number, seat) in (0..=u8::MAX).zip(&mut self.seats) {
                let says = |presence| *input == Input::presence(number, presence);
                let is_gone = says(Presence::Left) || says(Presence::Dropped);
                seat.is_present = says(Presence::Joined) || (seat.is_present && !is_gone);
            }
        }
        Ok(())
    }
}
