//! A match's outcome as of one tick of a file, for `info` and `inspect`.

use std::io::{Read, Seek};

use instep_core::{Error, Outcome, Snapshot, Tick};
use instep_replay::Replay;

use crate::App;
use crate::app::game;
use crate::fields::{Fields, fields};
use crate::files::Opened;
use crate::read_options::ReadOptions;

/// None while the match is undecided. An error means that this build cannot tell.
pub(crate) type Found = Result<Option<Outcome>, Error>;

/// The outcome at a tick, or else at the file's last. A file that does not state it is played.
pub(crate) fn find<A: App>(
    opened: &mut Opened,
    tick: Option<Tick>,
    options: &ReadOptions,
) -> Found {
    match opened {
        Opened::Snapshot(snapshot) => in_snapshot::<A>(snapshot, options),
        Opened::Replay(replay) => {
            let tick = tick.unwrap_or(replay.last_tick());
            in_replay::<A>(&mut **replay, tick, options)
        }
        Opened::Evidence(evidence) => {
            in_replay::<A>(&mut evidence.replay()?, evidence.tick, options)
        }
    }
}

fn in_snapshot<A: App>(snapshot: &Snapshot, options: &ReadOptions) -> Found {
    if snapshot.knows_outcome() || snapshot.outcome().is_some() {
        return Ok(snapshot.outcome().cloned());
    }
    let game = options.limits.or_defaults_for(snapshot).apply(&game::<A>()?);
    Ok(game.restore(snapshot)?.outcome().cloned())
}

fn in_replay<A: App>(
    replay: &mut Replay<impl Read + Seek>,
    tick: Tick,
    options: &ReadOptions,
) -> Found {
    // A keyframe needs no game's code.
    match replay.keyframe(tick)?.filter(Snapshot::knows_outcome) {
        Some(state) if state.tick() == tick || state.outcome().is_some() => {
            Ok(state.outcome().cloned())
        }
        _ => replay.find_outcome(&options.game::<A>()?, tick),
    }
}

/// The keys `outcome` and `outcome_tick`, and `outcome_unknown` if this build cannot tell.
pub(crate) fn describe(found: &Found) -> Fields {
    let outcome = found.as_ref().ok().and_then(Option::as_ref);
    let mut fields = fields! {
        "outcome": outcome.map(|outcome| &outcome.text),
        "outcome_tick": outcome.and_then(|outcome| outcome.tick),
    };
    if let Err(cause) = found {
        fields.set("outcome_unknown", cause.to_string());
    }
    fields
}
