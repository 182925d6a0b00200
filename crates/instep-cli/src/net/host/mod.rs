//! `host`: many matches on one port, started over HTTP.

// Each file imports only from those on the lines above it:
//
// report, request, metrics   what is asked and said of a match; what is counted
// folder, disk               where files lie, and the threads that wait for them
// spool, write_queue         one match's replay, and its other files
// workers, roster, site      the threads that step matches; which there are; all that they share
// runner, launcher           one match; starting and resuming it
// api, http                  the routes, and their socket

mod api;
mod disk;
mod folder;
mod http;
mod launcher;
mod metrics;
mod report;
mod request;
mod roster;
mod runner;
mod site;
mod spool;
mod workers;
mod write_queue;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use clap::{Args, value_parser};
use instep_net::quic::parse_address;

use self::api::Api;
use self::disk::Disk;
use self::folder::DataFolder;
use self::http::AdminSocket;
use self::launcher::{AppRules, Launcher, Rules};
use self::metrics::HostMetrics;
use self::request::RequestLimits;
use self::roster::Roster;
use self::site::Site;
use self::spool::Spool;
use self::workers::Workers;
use super::keys::KeyFile;
use super::log::LogFlags;
use super::secrecy::Secrecy;
use crate::fields::fields;
use crate::match_options::MatchOptions;
use crate::output::{Outputs, cannot_write};
use crate::signals::Signals;
use crate::{App, Console, Exit, Failure};

/// How often the main thread looks for a signal, or for the end of a drain.
const POLL: Duration = Duration::from_millis(20);
/// The time that a match's farewells are given to arrive.
const FAREWELL_TIME: Duration = Duration::from_secs(1);
/// After the last match of a drain, the API answers for this long, so that its result can be had.
const LAST_ANSWERS: Duration = Duration::from_secs(1);

#[derive(Args)]
pub(crate) struct Host<A: App> {
    #[command(flatten)]
    flags: HostFlags,
    #[command(flatten)]
    options: MatchOptions<A>,
    #[command(flatten)]
    secrecy: Secrecy,
}

#[derive(Args)]
struct HostFlags {
    /// The folder for replays, evidence, the keys and the admin token
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// The folder of the scenarios that a request can name
    #[arg(long, value_name = "DIR")]
    scenarios: Option<PathBuf>,
    /// Where to listen for players, on UDP [default: as last time, or a free port on loopback]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// The address to put in tickets [default: as last time, or where it listens]
    #[arg(long, value_name = "HOST:PORT", value_parser = parse_address)]
    advertise: Option<String>,
    /// Where to listen for the matchmaker, on HTTP
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    admin: String,
    /// Refuse a new match while there are this many [default: 75 for each worker, up to 250]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_matches: Option<u32>,
    /// The most seats that a request can ask for
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = value_parser!(u8).range(1..))]
    max_players: u8,
    /// The most ticks that a match can have
    #[arg(long, value_name = "N", default_value_t = 10_000_000, value_parser = value_parser!(u32).range(1..))]
    max_ticks: u32,
    /// End a match whose players have not all come in this time, or have all been away for it
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = value_parser!(u32).range(1..))]
    patience: u32,
    /// The threads that step matches [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=256))]
    workers: Option<u16>,
    /// The most syncs that running matches share in a second
    #[arg(long, value_name = "N", default_value_t = 250, value_parser = value_parser!(u32).range(1..))]
    syncs_per_second: u32,
    #[command(flatten)]
    log: LogFlags,
    // Each match has a new folder, so there is nothing for `--force` to replace.
    #[command(flatten)]
    outputs: Outputs,
}

impl<A: App> Host<A> {
    pub(crate) fn execute(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let Host { flags, options, secrecy } = self;
        if options.describes_match() {
            // A slip in the defaults shows now, and not in every answer.
            options.setup()?;
        }
        let (game, options) = (options.game(1)?, Box::leak(Box::new(options)));
        flags.run(Box::new(AppRules::<A> { game, options, secrecy }), console)
    }
}

/// The small sieges that fill three quarters of each worker's core, or else the one thread that
/// carries all packets.
fn default_capacity(workers: usize) -> u32 {
    workers.saturating_mul(75).min(250) as u32
}

impl HostFlags {
    fn run(self, rules: Box<dyn Rules>, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let metrics = Arc::new(HostMetrics::new().map_err(Failure::usage)?);
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let threads = self.workers.map_or(cores, usize::from);
        let max_matches = self.max_matches.unwrap_or(default_capacity(threads));
        metrics.capacity.set(max_matches.into());
        let _log = self.log.start_buffered(metrics.dropped_log_lines.clone())?;
        let mut signals = Signals::listen()?;
        if let Some(path) = self.scenarios.as_deref().filter(|path| !path.is_dir()) {
            return Err(Failure::usage(format!("{} is no folder of scenarios", path.display())));
        }
        let folder = DataFolder::open(&self.data)?;
        let (token, live) = (folder.token()?, folder.live()?);
        let mut keys = KeyFile::open(Some(&folder.keys()), !live.is_empty())?;
        let admin = AdminSocket::bind(&self.admin)?;
        let site = Arc::new(Site {
            disk: Disk::start(self.syncs_per_second, threads + 1)?,
            workers: Workers::start(threads)?,
            roster: Roster::new(max_matches as usize),
            patience: Duration::from_secs(self.patience.into()),
            max_ticks: self.max_ticks,
            parting: Mutex::default(),
            disk_refused_at: Mutex::default(),
            folder,
            metrics,
        });
        let (listener, address) = keys.bind(self.listen.as_deref(), self.advertise.as_deref())?;
        let (scenarios, listen) = (self.scenarios, listener.address());
        let limits = RequestLimits { scenarios, players: self.max_players, ticks: self.max_ticks };
        let launcher = Launcher { site: Arc::clone(&site), rules, limits, keys, listener, address };
        launcher.resume_all(&live, threads)?;
        launcher.keys.save(&site.folder.keys(), &self.outputs)?;

        let url = format!("http://{}", admin.address);
        let admin = admin.serve(Api::new(launcher, &token)?)?;
        signals.during(|signals| {
            tracing::info!("listening on {listen}, and for the matchmaker on {url}");
            console.show(&fields! { "admin": url, "listen": listen.to_string() });
            console.flush();
            if !drain(&site, signals) {
                return Ok(leave(&site, console));
            }
            admin.stop();
            site.unmark_parted(Duration::ZERO);
            site.workers.close();
            site.disk.close();
            Ok(Exit::Ok)
        })
    }
}

/// Waits for a signal, and then for the matches to end. Says whether they did before another came.
fn drain(site: &Site, signals: &mut Signals) -> bool {
    let wait = || {
        site.unmark_parted(FAREWELL_TIME);
        thread::sleep(POLL);
    };
    while !signals.take() {
        wait();
    }
    site.roster.drain();
    site.metrics.draining.set(1);
    let matches = site.roster.len();
    tracing::info!("draining: waiting for {matches} matches, unless asked again");
    while site.roster.len() > 0 {
        if signals.take() {
            return false;
        }
        wait();
    }
    if matches > 0 {
        thread::sleep(LAST_ANSWERS);
    }
    true
}

/// Syncs the matches for the next host to resume. Their threads and ports are left to the end of the
/// process: a port that closed before the socket would turn its players away for good.
fn leave(site: &Site, console: &mut Console<'_>) -> Exit {
    let mut exit = Exit::Ok;
    for (id, entry) in site.roster.entries() {
        if let Some(Err(cause)) = entry.spool.get().map(Spool::save) {
            exit = console.complain(&cannot_write(&site.folder.replay(id), &cause));
        }
    }
    tracing::info!("stopping: {} matches are left to resume", site.roster.len());
    exit
}
