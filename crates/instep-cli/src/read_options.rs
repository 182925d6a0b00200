//! The state at a tick, from whichever kind of file has it.

use std::path::{Path, PathBuf};

use clap::Args;
use instep_core::{Error, Fingerprint, Game, Id, Snapshot, Tick};
use instep_replay::{FileKind, MAX_ASSET_BYTES, Playback};

use crate::app::game;
use crate::files::{Opened, ReplayFile, open_any, read};
use crate::limits::Limits;
use crate::{App, Console, Exit, Failure};

/// What every command that plays a replay needs to know.
#[derive(Args)]
pub(crate) struct ReadOptions {
    /// Where the assets are that a replay left out
    #[arg(long, value_name = "DIR")]
    pub(crate) assets: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) limits: Limits,
}

pub(crate) fn parse_id(text: &str) -> Result<Id, &'static str> {
    text.trim_start_matches('#')
        .parse()
        .ok()
        .and_then(Id::new)
        .ok_or("an id is a whole number, from 1")
}

impl ReadOptions {
    pub(crate) fn game<A: App>(&self) -> Result<Game<A::Command>, Error> {
        Ok(self.limits.or_replay_defaults().apply(&game::<A>()?))
    }

    pub(crate) fn asset_finder(
        &self,
    ) -> impl Fn(Fingerprint) -> Option<Vec<u8>> + Send + Sync + use<> {
        let folder = self.assets.clone();
        move |fingerprint| {
            read(&folder.as_ref()?.join(fingerprint.to_string()), MAX_ASSET_BYTES as u64).ok()
        }
    }

    /// Opens a file. A replay is given the assets that it left out, if their folder is named.
    pub(crate) fn open(&self, path: &Path) -> Result<Opened, Failure> {
        let mut opened = open_any(path)?;
        if let Opened::Snapshot(snapshot) = &opened {
            self.limits.admit(snapshot).map_err(|error| Failure::in_file(path, error))?;
        }
        if let (Opened::Replay(replay), Some(_)) = (&mut opened, &self.assets) {
            replay
                .supply_assets(self.asset_finder())
                .map_err(|error| Failure::in_file(path, error))?;
        }
        Ok(opened)
    }

    pub(crate) fn open_replay(&self, path: &Path) -> Result<ReplayFile, Failure> {
        match self.open(path)? {
            Opened::Replay(replay) => Ok(*replay),
            other => Err(other.is_not(FileKind::Replay, path)),
        }
    }

    /// The state at a tick, or else at the file's last. Of evidence, it is that of one side.
    pub(crate) fn state<A: App>(
        &self,
        opened: Opened,
        tick: Option<Tick>,
        side: usize,
    ) -> Result<Snapshot, Error> {
        let kind = opened.kind().name();
        let (state, setup) = match opened {
            Opened::Snapshot(snapshot) => (snapshot, None),
            Opened::Replay(replay) => {
                let (tick, setup) = (tick.unwrap_or(replay.last_tick()), replay.header().setup());
                (self.replay_state::<A>(*replay, tick)?, setup.ok())
            }
            Opened::Evidence(evidence) => {
                let side = &evidence.sides[side];
                let missing =
                    || Error::Invalid(format!("the state of `{}` was not caught", side.name));
                (
                    side.snapshot.clone().ok_or_else(missing)?,
                    evidence.replay()?.header().setup().ok(),
                )
            }
        };
        self.limits.admit(&state)?;
        match (tick.filter(|&tick| tick != state.tick()), setup) {
            (Some(tick), _) => Err(Error::Invalid(format!(
                "the {kind} is of tick {}, so it has no tick {tick}",
                state.tick()
            ))),
            (None, Some(setup)) => state.with_setup(setup),
            (None, None) => Ok(state),
        }
    }

    /// A keyframe needs no game's code.
    fn replay_state<A: App>(&self, mut replay: ReplayFile, tick: Tick) -> Result<Snapshot, Error> {
        replay.require(tick)?;
        let is_stored = replay.keyframes().any(|other| other == tick);
        match is_stored.then(|| replay.keyframe(tick)).transpose()?.flatten() {
            Some(keyframe) => Ok(keyframe),
            None => Ok(Playback::at(&self.game::<A>()?, replay, tick)?.snapshot()),
        }
    }
}

/// Why a replay stops early. What lies before that is still shown.
pub(crate) fn flaw(opened: &Opened, path: &Path) -> Option<Failure> {
    let Opened::Replay(replay) = opened else { return None };
    replay.flaw().map(|flaw| stops_early(path, replay.last_tick(), flaw))
}

pub(crate) fn stops_early(path: &Path, last: Tick, flaw: &Error) -> Failure {
    let cause = match flaw {
        Error::Truncated { .. } => "it is cut short".to_owned(),
        other => other.to_string(),
    };
    let text = format!("warning: {} stops at tick {last}: {cause}", path.display());
    Failure { text, ..flaw.clone().into() }
}

/// Tells of each, and gives the highest exit code.
pub(crate) fn complain_of(
    failures: impl IntoIterator<Item = Option<Failure>>,
    console: &mut Console<'_>,
) -> Exit {
    failures
        .into_iter()
        .flatten()
        .map(|failure| console.complain(&failure))
        .fold(Exit::Ok, Exit::max)
}
