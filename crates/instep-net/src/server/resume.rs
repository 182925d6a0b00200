//! Reading a match back from its replay.

use std::collections::VecDeque;
use std::io::{Read, Seek};
use std::sync::Arc;

use instep_core::{Command, Error, Game, Input, Snapshot};
use instep_replay::{Frame, Replay, ResumePoint};

use super::seats::Seats;
use super::simulator::Simulator;
use super::{Mode, ServerConfig};
use crate::protocol::MatchIdentity;
use crate::tick_log::{Entry, InputsDigest, Keyframe, TickLog};

/// All that has happened in a match when a server takes it on.
pub(super) struct Past {
    pub(super) simulator: Simulator,
    pub(super) log: TickLog,
    pub(super) seats: Seats,
    /// None for a new match, and for a replay that no server of this version has recorded.
    pub(super) identity: Option<MatchIdentity>,
    /// Ticks that the replay holds without their hashes, if the server is to simulate them.
    pub(super) carried: VecDeque<Vec<Input>>,
}

impl Past {
    /// A match that starts at the simulator's state.
    pub(super) fn none(simulator: Simulator, config: &ServerConfig) -> Result<Past, Error> {
        Ok(Past {
            log: TickLog::new(simulator.keyframe().clone(), InputsDigest::default()),
            simulator,
            seats: Seats::new(config.seats, config.counters_from)?,
            identity: None,
            carried: VecDeque::new(),
        })
    }

    pub(super) fn read<C: Command>(
        game: &Game<C>,
        replay: &mut Replay<impl Read + Seek>,
        config: &ServerConfig,
    ) -> Result<(Past, ResumePoint), Error> {
        let (point, setup) = (replay.resume_point()?, replay.header().setup()?);
        if point.is_finished() && !config.resumes_finished_replay {
            let tick = point.tick();
            return Err(Error::Invalid(format!(
                "the match was finished at tick {tick}, so there is nothing to resume"
            )));
        }
        game.schema(setup.clone())?.admit(replay.header().schema(), "the replay")?;
        let origin = Keyframe::of(&replay.start(game)?.snapshot());
        let sim = match replay.keyframe(point.tick())? {
            Some(keyframe) => {
                game.restore(&with_outcome(keyframe, game, replay).with_setup(setup)?)?
            }
            None => replay.start(game)?,
        };
        let past = Past::none(Simulator::new(game.into(), sim.into()), config)?;
        // The only flaw that can be left is the cut at the end.
        let mut frames = replay.frames_from(origin.tick).map_while(Result::ok);
        Ok((Past::follow(past, origin, &mut frames, &point, config)?, point))
    }

    /// `past` is at the replay's last keyframe, and `frames` follow `origin`, its first state.
    fn follow(
        mut past: Past,
        origin: Keyframe,
        frames: &mut dyn Iterator<Item = Frame>,
        point: &ResumePoint,
        config: &ServerConfig,
    ) -> Result<Past, Error> {
        past.identity = point.identity();
        // The ticks before the keyframe are only for evidence, so they are kept only if they fit.
        let (first, keyframe) = (origin.tick, past.simulator.keyframe().clone());
        let mut digest = InputsDigest::default();
        let mut whole = Some(TickLog::new(origin, digest));
        for frame in frames.take(keyframe.tick.since(first) as usize) {
            past.seats.count_recorded(&frame.inputs)?;
            digest = digest.then(&frame.inputs);
            if let Some(log) = &mut whole {
                log.push(Entry::undated(frame.inputs, Some(frame.hash)));
                whole.take_if(|log| log.weight_after(first) > config.limits.lead_up_bytes);
            }
        }
        past.log = whole.unwrap_or_else(|| TickLog::new(keyframe.clone(), digest));
        past.log.add_keyframe(keyframe);

        for frame in frames {
            past.seats.count_recorded(&frame.inputs)?;
            let inputs = Arc::from(&frame.inputs[..]);
            if config.mode == Mode::Authority {
                frame.check(past.simulator.run_exactly(&inputs)?)?;
            }
            past.log.push(Entry::undated(inputs, Some(frame.hash)));
        }
        for inputs in point.announced() {
            past.seats.count_recorded(inputs)?;
            match config.mode {
                Mode::Authority => past.carried.push_back(inputs.to_vec()),
                Mode::Relay => past.log.push(Entry::undated(inputs, None)),
            }
        }
        Ok(past)
    }
}

/// A keyframe from 0.1 does not say how the match was decided, so the replay is played up to it.
fn with_outcome<C: Command>(
    keyframe: Snapshot,
    game: &Game<C>,
    replay: &mut Replay<impl Read + Seek>,
) -> Snapshot {
    if keyframe.knows_outcome() {
        return keyframe;
    }
    // A relay's replay need not play, if its players were wrong. The match can still go on.
    match replay.find_outcome(game, keyframe.tick()) {
        Ok(Some(outcome)) => keyframe.with_outcome(outcome),
        Ok(None) | Err(_) => keyframe,
    }
}
