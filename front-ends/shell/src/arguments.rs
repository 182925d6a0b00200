//! From the command line to a running match.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bevy::prelude::Resource;
use clap::{Args, CommandFactory, FromArgMatches, Parser};
use instep::cli::{App as Rules, Failure, OutputKind, Outputs};
use instep::front::{Match, MatchOptions};
use instep::net::Role;
use instep::net::quic::Ticket;
use instep::replay::Replay;

use crate::about::{About, team_name};
use crate::window::Screen;

/// The arguments that only a new match takes.
const OF_NEW_MATCH: [&str; 5] = ["scenario", "seed", "host", "lag", "record"];

/// Starts a match that has been planned.
type Start<'a, C> = Box<dyn FnOnce() -> Result<Match<C>, Failure> + 'a>;

#[derive(Parser)]
#[command(version)]
pub(crate) struct Arguments<O: Args> {
    /// A scenario file [default: the game's own]
    scenario: Option<PathBuf>,
    /// The match's seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    options: O,
    /// Play against people, and print a ticket for each. Without it, bots take the other seats
    #[arg(long)]
    host: bool,
    /// Where to listen. Other machines need your own address and a port, such as 192.168.1.5:7777
    #[arg(long, value_name = "ADDR", requires = "host", default_value = "127.0.0.1:0")]
    listen: String,
    /// The address to put in tickets [default: where it listens]
    #[arg(long, value_name = "HOST:PORT", requires = "host")]
    advertise: Option<String>,
    /// Write the tickets here, one to a line, and do not print them
    #[arg(long, value_name = "FILE", requires = "host")]
    tickets: Option<PathBuf>,
    /// Join a match, or rejoin it
    #[arg(long, value_name = "TICKET", conflicts_with_all = OF_NEW_MATCH)]
    join: Option<String>,
    /// Watch a replay
    #[arg(long, value_name = "FILE", conflicts_with_all = OF_NEW_MATCH, conflicts_with = "join")]
    watch: Option<PathBuf>,
    /// Play as if the server were this far away, there and back
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = clap::value_parser!(u64).range(..=2000))]
    lag: u64,
    /// Record the match as a replay
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    pub(crate) screen: Screen,
}

/// How this window takes part.
#[derive(Resource, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Alone,
    Hosting,
    Joined,
    Replay,
}

impl<O: Args + Default + PartialEq> Arguments<O> {
    /// Ends the process if the command line is wrong, or asks for help.
    pub(crate) fn read(about: &About) -> Self {
        let command = Self::command().name(about.program).about(about.goal).long_about(None);
        Self::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
    }

    pub(crate) fn mode(&self) -> Mode {
        match (&self.join, &self.watch) {
            (Some(_), _) => Mode::Joined,
            (_, Some(_)) => Mode::Replay,
            _ if self.host => Mode::Hosting,
            _ => Mode::Alone,
        }
    }

    /// Reads and checks all that the arguments name. It writes nothing.
    pub(crate) fn plan<R: Rules<Options = O>>(
        &self,
        about: &About,
    ) -> Result<Start<'_, R::Command>, Failure> {
        let (game, mut options) = (R::game()?, MatchOptions::default());
        (options.program, options.version) = (R::NAME.to_owned(), R::VERSION.to_owned());
        if matches!(self.mode(), Mode::Joined | Mode::Replay) && self.options != O::default() {
            return Err(Failure::usage("a match that you join or watch has its own options"));
        }
        if let Some(ticket) = &self.join {
            ticket.parse::<Ticket>()?;
            return Ok(Box::new(move || Ok(Match::join(&game, ticket, options)?)));
        }
        if let Some(path) = &self.watch {
            let unread = |cause| Failure::usage(format!("cannot read {}: {cause}", path.display()));
            let in_file = |error| Failure::in_file(path, error);
            let replay =
                Replay::open(BufReader::new(File::open(path).map_err(unread)?)).map_err(in_file)?;
            return Ok(Box::new(move || Match::replay(&game, replay, options).map_err(in_file)));
        }

        let scenario = self.scenario.as_deref().or(about.scenario.map(Path::new));
        let sim = game.start(R::setup(scenario, self.seed, &self.options)?)?;
        let claim = |path: &Option<PathBuf>, kind| {
            path.as_deref().map(|path| self.outputs.claim(path, kind)).transpose()
        };
        let tickets = claim(&self.tickets, OutputKind::Tickets)?;
        let replay = claim(&self.record, OutputKind::Recording)?;
        options.seats = R::players(&sim);
        options.bot = Some(R::bot);
        options.added_round_trip = Duration::from_millis(self.lag);
        options.advertise.clone_from(&self.advertise);
        Ok(Box::new(move || {
            if let Some(replay) = replay {
                options.record_to_file(replay.record()?);
            }
            if !self.host {
                return Ok(Match::alone(&game, sim, options)?);
            }
            let running = Match::host(&game, sim, &self.listen, options)?;
            let lines = running.tickets().iter().map(|(_, ticket)| format!("{ticket}\n"));
            match tickets {
                Some(file) => file.write(String::from_iter(lines).as_bytes())?,
                None => self.invite(running.tickets()),
            }
            Ok(running)
        }))
    }

    fn invite(&self, tickets: &[(Role, String)]) {
        for (role, ticket) in tickets {
            let who = role.seat().map_or("Each spectator", team_name);
            println!("{who} starts the game with:\n  --join {ticket}");
        }
        if self.advertise.is_none() && self.listen.starts_with("127.") {
            println!(
                "These work on this machine only. For others, add `--listen YOUR-ADDRESS:7777`."
            );
        }
    }
}
