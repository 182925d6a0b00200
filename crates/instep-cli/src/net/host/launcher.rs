//! Starting a match, and resuming those that a killed host has left.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use instep_core::{Error, Game, View};
use instep_net::quic::{Listener, Port, random_keys};
use instep_net::{Keys, Role, Server, ServerConfig};
use instep_replay::{Build, Recorder, Recording, Replay, ResumePoint};

use super::disk::lock;
use super::report::{MatchId, Report, Status};
use super::request::{MatchRequest, Refusal, RequestLimits};
use super::runner::{Opened, Runner};
use super::site::Site;
use super::spool::Spool;
use crate::files::{ReplayFile, open};
use crate::match_options::MatchOptions;
use crate::net::keys::KeyFile;
use crate::net::log;
use crate::net::secrecy::Secrecy;
use crate::net::terms::{self, Terms};
use crate::output::{cannot_write, open_to_record};
use crate::{App, Failure};

/// Is shown a new match's first state and the game's number of seats. Gives the server's config.
type Prepare<'a> = &'a mut dyn FnMut(&View, u8) -> Result<ServerConfig, Error>;

/// The little that depends on the game's types.
pub(super) trait Rules: Send + Sync {
    fn config(&self, keys: &Keys) -> ServerConfig;

    fn start(&self, from: (Option<&Path>, Option<u64>), prepare: Prepare) -> Result<Server, Error>;

    fn resume(
        &self,
        replay: &mut ReplayFile,
        config: ServerConfig,
    ) -> Result<(Server, ResumePoint), Error>;
}

pub(super) struct AppRules<A: App> {
    pub(super) game: Game<A::Command>,
    /// A game's own options can be shared between threads, but need not be sendable.
    pub(super) options: &'static MatchOptions<A>,
    pub(super) secrecy: Secrecy,
}

impl<A: App> Rules for AppRules<A> {
    fn config(&self, keys: &Keys) -> ServerConfig {
        let mut config = self.secrecy.config::<A>(keys);
        config.uses_threads = false;
        // `--patience` decides that, for relays too.
        config.limits.abandonment = Duration::MAX;
        config
    }

    fn start(&self, from: (Option<&Path>, Option<u64>), prepare: Prepare) -> Result<Server, Error> {
        let sim = self.game.start(self.options.setup_of(from.0, from.1)?)?;
        let config = prepare(&sim, A::players(&sim))?;
        Server::new(&self.game, sim, config)
    }

    fn resume(
        &self,
        replay: &mut ReplayFile,
        config: ServerConfig,
    ) -> Result<(Server, ResumePoint), Error> {
        Server::resume(&self.game, replay, config)
    }
}

pub(super) struct Launcher {
    pub(super) site: Arc<Site>,
    pub(super) rules: Box<dyn Rules>,
    pub(super) limits: RequestLimits,
    pub(super) keys: KeyFile,
    pub(super) listener: Listener,
    /// The address for tickets.
    pub(super) address: String,
}

pub(super) struct Started {
    pub(super) id: MatchId,
    pub(super) tickets: Vec<String>,
    pub(super) spectator_ticket: String,
}

impl Launcher {
    /// A match's keys follow from the host's, so no match has a secret of its own on the disk.
    fn keys_of(&self, id: MatchId) -> Keys {
        Keys::new(blake3::keyed_hash(&self.keys.keys.secret(), &id.0.to_le_bytes()).into())
    }

    fn port(&self, id: MatchId) -> Result<Port, Failure> {
        let (match_id, waker) = (self.keys_of(id).match_id(), self.site.workers.waker(id));
        self.listener.open_with_waker(match_id, waker).map_err(Failure::usage)
    }

    /// The match is on the disk when this returns.
    pub(super) fn start(&self, request: &MatchRequest) -> Result<Started, Refusal> {
        let (site, unavailable) = (&self.site, |it: Failure| Refusal::Unavailable(it.to_string()));
        let scenario = request.scenario(&self.limits).map_err(Refusal::BadRequest)?;
        let random = random_keys().map_err(Failure::usage).map_err(unavailable)?;
        let id = MatchId::now(random.match_id());
        let admitted = site.check_disk().and_then(|()| site.roster.admit(id));
        let (place, _inside) = (admitted.map_err(Refusal::Unavailable)?, id.span().entered());
        let (keys, port) = (self.keys_of(id), self.port(id).map_err(unavailable)?);
        let (mut config, spool) = (self.rules.config(&keys), self.spool(0));
        let mut recorder = None;
        let mut prepare = |first: &View, seats| {
            let seats = request.players.or(Some(seats));
            Terms { seats, is_relay: request.relay, last_tick: request.ticks }.apply(&mut config);
            let recording = Recording::new(Build::of(&config.program, &config.version, first));
            let out = Box::new(spool.clone());
            recorder = Some(Recorder::start(out as _, first, terms::note(recording, &config))?);
            Ok(config.clone())
        };
        let started = self.rules.start((scenario.as_deref(), request.seed), &mut prepare);
        let recorded = started.and_then(|mut server| {
            let record = |recorder| server.record_on(recorder, Arc::new(spool.clone()));
            recorder.map_or(Ok(()), record).map(|()| server)
        });
        let server = recorded.map_err(|it| Refusal::BadRequest(Failure::from(it).to_string()))?;
        let failed = |cause| cannot_write(&site.folder.replay(id), &cause);
        let created = site.folder.create(id, |file| spool.attach(file).map_err(failed));
        *lock(&site.disk_refused_at) = created.is_err().then(Instant::now);
        created.map_err(unavailable)?;

        let ticket = |role| self.keys.ticket(&self.address, keys.pass(role));
        let tickets = (0..config.seats).map(Role::Player).map(ticket).collect();
        tracing::info!(players = config.seats, "the match is gathering");
        site.metrics.started.inc();
        Runner::launch(site, place, port, Opened { server, config, spool, saved: None });
        Ok(Started { id, tickets, spectator_ticket: ticket(Role::Spectator) })
    }

    fn spool(&self, length: u64) -> Spool {
        Spool::new(length, Arc::clone(&self.site.disk), Arc::clone(&self.site.metrics))
    }

    /// Each match plays on as soon as it is read.
    pub(super) fn resume_all(&self, ids: &[MatchId], threads: usize) -> Result<(), Failure> {
        // A player who finds no port is told that the ticket is no good, so all are opened first.
        let ports = ids.iter().map(|&id| Ok((id, self.port(id)?)));
        let ports = Mutex::new(ports.collect::<Result<Vec<_>, Failure>>()?);
        let next = || lock(&ports).pop();
        let work = || std::iter::from_fn(next).for_each(|(id, port)| self.resume(id, port));
        thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(log::inherit(work)))));
        Ok(())
    }

    fn resume(&self, id: MatchId, port: Port) {
        let (site, _inside) = (&self.site, id.span().entered());
        let (saved, mut report) = (site.folder.report(id), Report::default());
        let has_failed = saved.as_ref().is_some_and(|saved| saved.status == Status::Failed);
        if has_failed || matches!(site.folder.of_match(id).try_exists(), Ok(false)) {
            return site.folder.unmark(id);
        }
        let reopen = AssertUnwindSafe(|| self.reopen(id, saved.clone(), &mut report));
        match catch_unwind(reopen).unwrap_or_else(|_| Err(Failure::usage("its server panicked"))) {
            Ok(opened) => {
                tracing::info!("resuming at tick {}", opened.server.tick());
                site.metrics.resumed.inc_by(saved.is_none().into());
                Runner::launch(site, site.roster.readmit(id), port, opened);
            }
            Err(_) if saved.is_some() => site.folder.unmark(id),
            Err(failure) => {
                let error = format!("the match cannot be resumed: {failure}");
                tracing::error!("{error}");
                site.metrics.failed.inc();
                site.roster.strand(id, report.failed(error));
            }
        }
    }

    /// `report` gets what the replay says, in case the rest fails.
    fn reopen(
        &self,
        id: MatchId,
        saved: Option<Report>,
        report: &mut Report,
    ) -> Result<Opened, Failure> {
        let path = &self.site.folder.replay(id);
        let (in_file, failed) = (|it| Failure::in_file(path, it), |it| cannot_write(path, &it));
        let file = open_to_record(path, File::options().write(true))?;
        let mut replay = Replay::open(open(path)?).map_err(in_file)?;
        let mut config = self.rules.config(&self.keys_of(id));
        Terms::of(replay.header()).apply(&mut config);
        (report.players, report.tick) = (config.seats, replay.last_tick().get());
        let has_ended = saved.is_some()
            || (replay.flaw().is_none() && replay.resume_point().map_err(in_file)?.is_finished());
        if has_ended {
            (config.resumes_finished_replay, config.last_tick) = (true, Some(replay.last_tick()));
        }
        let (mut server, point) =
            self.rules.resume(&mut replay, config.clone()).map_err(in_file)?;
        let spool = self.spool(point.bytes());
        if !has_ended {
            file.set_len(point.bytes()).map_err(failed)?;
            let recorder = Recorder::resume(Box::new(spool.clone()) as _, point);
            server.record_on(recorder, Arc::new(spool.clone())).map_err(in_file)?;
        }
        spool.attach(file).map_err(failed)?;
        Ok(Opened { server, config, spool, saved })
    }
}
