//! `serve`: hosts one match over QUIC.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use instep_core::Game;
use instep_net::quic::parse_address;
use instep_net::{Role, Server, ServerConfig};
use instep_replay::Recorder;

use super::evidence;
use super::keys::KeyFile;
use super::log::LogFlags;
use super::secrecy::Secrecy;
use super::serve_loop::ServeLoop;
use super::terms::{self, Terms};
use crate::match_options::MatchOptions;
use crate::output::{Output, OutputKind, Outputs, cannot_write, open_to_record, real_path};
use crate::read_options::ReadOptions;
use crate::record::{Record, ReplayOutput, sync_data};
use crate::signals::Signals;
use crate::{App, Console, Exit, Failure, json};

#[derive(Args)]
pub(crate) struct Serve<A: App> {
    #[command(flatten)]
    options: MatchOptions<A>,
    /// Run exactly to this tick, whoever has won [default: to the match's end]
    #[arg(long, value_name = "N")]
    ticks: Option<u32>,
    /// The number of seats [default: the game's own]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    players: Option<u8>,
    /// Where to listen [default: the key file's address, or a free port on loopback]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// The address to put in tickets [default: where it listens]
    #[arg(long, value_name = "HOST:PORT", value_parser = parse_address)]
    advertise: Option<String>,
    /// Write a ticket for each seat, and then one for spectators [default: print them]
    #[arg(long, value_name = "FILE")]
    tickets: Option<PathBuf>,
    /// Keep the key, the secrets and the address in this file, or use those that it has
    #[arg(long, value_name = "FILE")]
    keys: Option<PathBuf>,
    #[command(flatten)]
    record: Record,
    /// Save evidence of each desync, and of each command that panics, in this folder
    #[arg(long, value_name = "DIR")]
    evidence: Option<PathBuf>,
    /// Leave the simulation to the players, and simulate only where they have no majority
    #[arg(long)]
    relay: bool,
    /// Go on with the unfinished match in a replay, and keep recording in that file
    #[arg(long, value_name = "REPLAY")]
    resume: Option<PathBuf>,
    /// Run this many times as fast
    #[arg(long, value_name = "X", default_value_t = 1.0, value_parser = parse_speed)]
    speed: f64,
    #[command(flatten)]
    secrecy: Secrecy,
    #[command(flatten)]
    log: LogFlags,
    #[command(flatten)]
    outputs: Outputs,
}

fn parse_speed(text: &str) -> Result<f64, String> {
    let (least, most) = Server::SPEEDS.into_inner();
    let speed = text.trim().parse().ok().filter(|speed| Server::SPEEDS.contains(speed));
    speed.ok_or_else(|| format!("a speed is a number from {least} to {most}"))
}

impl<A: App> Serve<A> {
    pub(crate) fn execute(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let (_log, mut signals) = (self.log.start(), Signals::listen()?);
        [&self.resume, &self.keys]
            .into_iter()
            .flatten()
            .try_for_each(|it| self.outputs.reserve(it))?;
        let tickets = self.outputs.claim_if(self.tickets.as_deref(), OutputKind::Tickets)?;
        let replay =
            if self.records_in_place() { None } else { self.record.claim(&self.outputs)? };
        let game = self.options.game(1)?;
        let mut keys = KeyFile::open(self.keys.as_deref(), self.resume.is_some())?;
        self.keys.as_deref().map(|path| keys.check(path, &self.outputs)).transpose()?;
        evidence::prepare(self.evidence.as_deref())?;
        // Whatever can fail for a slip in the options comes before a file is touched.
        let (listener, address) = keys.bind(self.listen.as_deref(), self.advertise.as_deref())?;
        let mut port = listener.open(keys.keys.match_id()).map_err(Failure::usage)?;
        let mut config = self.secrecy.config::<A>(&keys.keys);
        config.gathers_evidence = self.evidence.is_some();
        let mut server = match &self.resume {
            Some(path) => self.resumed(&game, path, replay, &mut config)?,
            None => self.started(&game, replay, &mut config)?,
        };
        server.set_speed(self.speed)?;
        self.keys.as_deref().map(|path| keys.save(path, &self.outputs)).transpose()?;
        hand_out(&keys, &address, config.seats, tickets, console)?;
        tracing::info!("listening on {}", listener.address());
        let host = ServeLoop::new(server, self.evidence, config.spectator_delay);
        Ok(signals.during(|signals| host.run(&mut port, signals, console)))
    }

    /// Whether `--record` names the replay that is resumed.
    fn records_in_place(&self) -> bool {
        let paths = self.record.path().zip(self.resume.as_deref());
        paths.is_some_and(|(record, resume)| real_path(record).ok() == real_path(resume).ok())
    }

    fn started(
        &self,
        game: &Game<A::Command>,
        replay: Option<ReplayOutput<'_>>,
        config: &mut ServerConfig,
    ) -> Result<Server, Failure> {
        let sim = game.start(self.options.setup()?)?;
        let seats = self.players.or(Some(A::players(&sim)));
        Terms { seats, is_relay: Some(self.relay), last_tick: self.ticks }.apply(config);
        let mut started = None;
        if let Some(replay) = replay {
            let (file, recording) = replay.create::<A>(&sim)?;
            let recording = terms::note(recording, config);
            let file = Arc::new(file);
            let recorder = Recorder::start(Box::new(Arc::clone(&file)) as _, &sim, recording);
            started = Some((recorder.map_err(|error| self.record.failure(error))?, file));
        }
        let mut server = Server::new(game, sim, config.clone())?;
        if let Some((recorder, file)) = started {
            let attached = server.record_durably(recorder, move || sync_data(&file));
            attached.map_err(|error| self.record.failure(error))?;
        }
        Ok(server)
    }

    fn resumed(
        &self,
        game: &Game<A::Command>,
        path: &Path,
        copy: Option<ReplayOutput<'_>>,
        config: &mut ServerConfig,
    ) -> Result<Server, Failure> {
        let reading =
            ReadOptions { assets: self.record.assets.clone(), limits: self.options.limits };
        // The match was not limited in entities while it was live.
        let limits = reading.limits.or_replay_defaults().with_entities_of(reading.limits);
        let game = &limits.apply(game);
        let (mut replay, in_file) =
            (reading.open_replay(path)?, |error| Failure::in_file(path, error));
        let is_copied = copy.is_some();
        let mut file = open_to_record(path, File::options().read(true).write(!is_copied))?;
        let (setup, was) = (replay.header().setup().map_err(in_file)?, Terms::of(replay.header()));
        self.options.require_same(&setup, path)?;
        let other_seats = self.players.zip(was.seats).is_some_and(|(given, was)| given != was);
        if other_seats || self.relay && was.is_relay == Some(false) {
            return Err(Failure::usage(format!(
                "{} was served with other `--players` or `--relay`: leave them out",
                path.display()
            )));
        }
        if self.keys.is_none() {
            tracing::warn!(
                "without `--keys`, the tickets that the players hold are no longer good"
            );
        }
        let seats = self.players.or(was.seats);
        // Only a replay that no server made leaves this to the game.
        let first = (seats.is_none() || is_copied)
            .then(|| replay.start(game))
            .transpose()
            .map_err(in_file)?;
        let seats = seats.or(first.as_deref().map(A::players));
        let is_relay = was.is_relay.or(Some(self.relay));
        Terms { seats, is_relay, last_tick: self.ticks.or(was.last_tick) }.apply(config);
        config.resumes_finished_replay = is_copied;
        let (mut server, point) =
            Server::resume(game, &mut replay, config.clone()).map_err(in_file)?;
        if let Some(last) = self.ticks.filter(|&last| last < server.tick().get()) {
            let (path, tick) = (path.display(), server.tick());
            return Err(Failure::usage(format!(
                "{path} is at tick {tick}, which is past `--ticks {last}`"
            )));
        }
        let copy = copy.zip(first).map(|(copy, first)| copy.create::<A>(&first));
        let written = match copy.transpose()? {
            Some((mut copy, _)) => io::copy(&mut file.take(point.bytes()), &mut copy).map(|_| copy),
            None => {
                file.set_len(point.bytes()).and_then(|()| file.seek(SeekFrom::End(0))).map(|_| file)
            }
        };
        let out =
            written.map_err(|cause| cannot_write(self.record.path().unwrap_or(path), &cause))?;
        let out = Arc::new(out);
        let recorder = Recorder::resume(Box::new(Arc::clone(&out)) as _, point);
        server.record_durably(recorder, move || sync_data(&out)).map_err(in_file)?;
        tracing::info!("resuming at tick {}", server.tick());
        Ok(server)
    }
}

fn hand_out(
    keys: &KeyFile,
    address: &str,
    seats: u8,
    file: Option<Output>,
    console: &mut Console<'_>,
) -> Result<(), Failure> {
    let ticket = |role: Role| [role.to_string(), keys.ticket(address, keys.keys.pass(role))];
    let rows: Vec<[String; 2]> =
        (0..seats).map(Role::Player).chain([Role::Spectator]).map(ticket).collect();
    let tickets: Vec<&str> = rows.iter().map(|[_, ticket]| ticket.as_str()).collect();
    if let Some(file) = file {
        return file.write((tickets.join("\n") + "\n").as_bytes());
    }
    console.json(&json!({ "address": address, "tickets": tickets }));
    console.table(&rows);
    console.flush();
    Ok(())
}
