//! From JSON to what starts a match. Each way of starting one takes only the keys that it uses.

use std::path::{Path, PathBuf};
use std::time::Duration;

use instep_cli::engine::{MatchWords, prepare_evidence};
use instep_cli::{App, Failure, OutputKind, Outputs};
use instep_core::{Error, Game, Sim, Tick};
use instep_front::MatchOptions;

use crate::object::Object;

/// A scenario, a seed and the rest, as the command line has them.
pub(crate) fn words<A: App>(object: &mut Object) -> Result<MatchWords<A>, Failure> {
    let mut words = Vec::new();
    for key in ["seed", "threads"] {
        words.extend(object.take::<u64>(key)?.map(|number| format!("--{key}={number}")));
    }
    words.extend(object.take::<Vec<String>>("arguments")?.unwrap_or_default());
    words.extend(object.take("scenario")?.into_iter().flat_map(|path| ["--".to_owned(), path]));
    MatchWords::read(&words)
}

/// The options that every way has.
pub(crate) fn common<A: App>() -> MatchOptions<A::Command> {
    let mut options = MatchOptions::default();
    (options.program, options.version) = (A::NAME.to_owned(), A::VERSION.to_owned());
    options
}

/// A match that this peer is to serve. Nothing has been written or opened for it yet.
pub(crate) struct NewMatch<A: App> {
    words: MatchWords<A>,
    seats: Option<u8>,
    record: Option<PathBuf>,
    pub(crate) evidence: Option<PathBuf>,
    pub(crate) options: MatchOptions<A::Command>,
}

impl<A: App> NewMatch<A> {
    pub(crate) fn read(
        object: &mut Object,
        words: MatchWords<A>,
        mut options: MatchOptions<A::Command>,
    ) -> Result<NewMatch<A>, Failure> {
        options.bot = object.take("bots")?.unwrap_or(true).then_some(A::bot);
        options.last_tick = object.take("last_tick")?.map(Tick::new);
        if object.take("fixed_salt")? == Some(true) {
            options.configure_server = |config| config.salt_period = None;
        }
        let (seats, record) = (object.take("seats")?, object.take("record")?);
        let evidence = object.take("evidence")?;
        Ok(NewMatch { words, seats, record, evidence, options })
    }

    /// Reads the keys of a match that others join.
    pub(crate) fn read_open(&mut self, object: &mut Object) -> Result<(), Failure> {
        self.options.bot_seats = object.take("bot_seats")?.unwrap_or_default();
        self.options.advertise = object.take("advertise")?;
        Ok(())
    }

    /// Reads the keys of a match in which this peer plays.
    pub(crate) fn read_seat(&mut self, object: &mut Object) -> Result<(), Failure> {
        self.options.seat = object.take("seat")?.unwrap_or(0);
        let lag = object.take::<u16>("lag_ms")?.unwrap_or(0);
        self.options.added_round_trip = Duration::from_millis(lag.into());
        Ok(())
    }

    /// Starts the Sim, opens the replay, and hands them on. If that fails, it leaves no file.
    pub(crate) fn start<T>(
        self,
        run: impl FnOnce(
            &Game<A::Command>,
            Sim<A::Command>,
            MatchOptions<A::Command>,
        ) -> Result<T, Error>,
    ) -> Result<T, Failure> {
        let (game, mut options) = (self.words.game()?, self.options);
        let sim = game.start(self.words.setup()?)?;
        options.seats = self.seats.unwrap_or_else(|| A::players(&sim));
        prepare_evidence(self.evidence.as_deref())?;
        let made = self.record.as_deref().filter(|path| path.symlink_metadata().is_err());
        self.record.as_deref().map(open_record).transpose()?.into_iter().for_each(|file| {
            options.record_to_file(file);
        });
        Ok(run(&game, sim, options).inspect_err(|_| _ = made.map(std::fs::remove_file))?)
    }
}

fn open_record(path: &Path) -> Result<std::fs::File, Failure> {
    if path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
        // The command line's own refusal speaks of `--force`.
        let path = path.display();
        return Err(Failure::usage(format!("`record` would write over {path}: name another file")));
    }
    Outputs::default().claim(path, OutputKind::Recording)?.record()
}
