//! Seams for the layer that embeds a game in other languages. They are no API.

use std::io::Read;
use std::path::Path;
use std::time::Instant;

use clap::Parser;
use instep_core::{Error, Game, Setup, Tick};
use instep_net::Role;
use instep_replay::{Replay, Verifier};

use crate::match_options::MatchOptions;
use crate::net::evidence;
use crate::read_options::ReadOptions;
use crate::verify::verdict::FileVerdict;
use crate::{App, Exit, Failure, Json};

/// The words that describe a match on the command line: a scenario, `--seed`, `--threads`, the limits
/// and the game's own options.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
pub struct MatchWords<A: App> {
    #[command(flatten)]
    options: MatchOptions<A>,
}

impl<A: App> MatchWords<A> {
    /// Parses them.
    ///
    /// # Errors
    /// If one is unknown, or has a wrong value.
    pub fn read(words: &[String]) -> Result<MatchWords<A>, Failure> {
        MatchWords::try_parse_from(words).map_err(|error| {
            let text = error.to_string();
            let cause = text.split("\n\nUsage:").next().unwrap_or_default();
            Failure { exit: Exit::Usage, text: cause.trim_end().to_owned() }
        })
    }

    /// Whether any says what the match is.
    pub fn describes_match(&self) -> bool {
        self.options.describes_match()
    }

    /// The game, on one thread unless the words ask for more.
    ///
    /// # Errors
    /// If it does not build.
    pub fn game(&self) -> Result<Game<A::Command>, Error> {
        self.options.game(1)
    }

    /// The Setup.
    ///
    /// # Errors
    /// As for [`App::setup`].
    pub fn setup(&self) -> Result<Setup, Error> {
        self.options.setup()
    }

    /// Opens a replay, and gives the game with the limits for a stranger's file.
    ///
    /// # Errors
    /// If the file is no replay.
    #[expect(clippy::type_complexity, reason = "an alias would be one more name")]
    pub fn open_replay(
        &self,
        path: &Path,
    ) -> Result<(Game<A::Command>, Replay<std::io::BufReader<std::fs::File>>), Failure> {
        let reading = ReadOptions { assets: None, limits: self.options.limits };
        Ok((reading.limits.or_replay_defaults().apply(&self.game()?), reading.open_replay(path)?))
    }
}

/// What `verify --json` says of a replay, without the file's name.
///
/// # Errors
/// If the game does not build.
pub fn verify<A: App>(replay: &mut dyn Read) -> Result<Json, Error> {
    let (began, found) = (Instant::now(), Verifier::new(&crate::app::game::<A>()?).verify(replay));
    let mut json = FileVerdict::of(Path::new(""), &found, began).json;
    json.as_object_mut().map(|fields| fields.remove("file"));
    Ok(json)
}

/// Makes a folder for evidence, if one is named.
///
/// # Errors
/// If it cannot be made.
pub fn prepare_evidence(folder: Option<&Path>) -> Result<(), Failure> {
    evidence::prepare(folder)
}

/// Saves evidence as `serve` does, and gives the file's path.
///
/// # Errors
/// If it cannot be written.
pub fn save_evidence(
    folder: &Path,
    kind: &str,
    (role, tick): (Role, Tick),
    bytes: &[u8],
) -> Result<std::path::PathBuf, Failure> {
    evidence::save(folder, kind, role, tick, bytes)
}
