//! `netsim`: a whole session on a simulated network.

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use instep_core::Tick;
use instep_net::netsim::{Action, Commands, Netsim, Plan, Report};
use instep_net::{Mode, Role, ServerStatus};

use super::evidence;
use super::prediction::{self, PredictionFlags};
use crate::fields::fields;
use crate::match_options::MatchOptions;
use crate::output::{Outputs, cannot_write};
use crate::record::{Record, sync};
use crate::{App, Console, Exit, Failure, outcome};

/// On a longer round trip than this, the handshake outlasts the server's patience.
const MAX_ROUND_TRIP_MS: u64 = 4000;

type When = (usize, u32);

#[derive(Args)]
pub(crate) struct Simulate<A: App> {
    #[command(flatten)]
    options: MatchOptions<A>,
    /// Run exactly to this tick, whoever has won [default: to the match's end]
    #[arg(long, value_name = "N")]
    ticks: Option<u32>,
    /// The number of seats [default: the game's own]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    players: Option<u8>,
    /// The number of spectators. As peers, they are numbered after the seats
    #[arg(long, value_name = "N", default_value_t = 0)]
    spectators: u16,
    /// Each peer's round trip is drawn from this
    #[arg(long, value_name = "MS..MS", default_value = "40..120", value_parser = parse_round_trip)]
    rtt: RangeInclusive<Duration>,
    /// Each packet takes up to this much longer
    #[arg(long, value_name = "MS", default_value_t = 10)]
    jitter: u16,
    /// The share of packets that are lost, up to 90
    #[arg(long, value_name = "PERCENT", default_value = "0", value_parser = parse_percent)]
    loss: f64,
    /// Each peer's bandwidth, in each direction
    #[arg(long, value_name = "KBIT/S", default_value_t = 20_000, value_parser = clap::value_parser!(u32).range(1..))]
    bandwidth: u32,
    /// Carry only the reliable lanes, as a transport without datagrams does
    #[arg(long)]
    no_datagrams: bool,
    #[command(flatten)]
    prediction: PredictionFlags,
    /// Pass no command on before its tick, as with `serve --no-forwarding`
    #[arg(long)]
    no_forwarding: bool,
    /// Leave the simulation to the players, and simulate only where they have no majority
    #[arg(long)]
    relay: bool,
    #[command(flatten)]
    record: Record,
    /// Save evidence of each desync, and of each command that panics, in this folder
    #[arg(long, value_name = "DIR")]
    evidence: Option<PathBuf>,
    /// Kill this peer's process at this tick. Repeatable, as are the next four
    #[arg(long, value_name = "P@TICK", value_parser = parse_when)]
    drop: Vec<When>,
    /// Cut its connection, and leave its process running
    #[arg(long, value_name = "P@TICK", value_parser = parse_when)]
    cut: Vec<When>,
    /// Bring it back
    #[arg(long, value_name = "P@TICK", value_parser = parse_when)]
    rejoin: Vec<When>,
    /// Keep it away until then
    #[arg(long, value_name = "P@TICK", value_parser = parse_when)]
    join: Vec<When>,
    /// Damage a lasting field of its state
    #[arg(long, value_name = "P@TICK", value_parser = parse_when)]
    corrupt: Vec<When>,
    /// Never renew the salt, as with `serve --fixed-salt`
    #[arg(long)]
    fixed_salt: bool,
    /// Start sequence numbers here, to see them wrap
    #[arg(long, value_name = "N", default_value_t = 0)]
    counters_from: u32,
    #[command(flatten)]
    outputs: Outputs,
}

fn parse_round_trip(text: &str) -> Result<RangeInclusive<Duration>, String> {
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    let [least, most] =
        [least, most].map(|end| end.trim().parse().ok().filter(|&ms| ms <= MAX_ROUND_TRIP_MS));
    let range = least.zip(most).filter(|(least, most)| least <= most);
    range
        .map(|(least, most)| Duration::from_millis(least)..=Duration::from_millis(most))
        .ok_or_else(|| {
            format!("give milliseconds up to {MAX_ROUND_TRIP_MS}, the least first, as in `40..300`")
        })
}

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let percent = text
        .trim()
        .trim_end_matches('%')
        .parse()
        .ok()
        .filter(|percent| (0.0..=90.0).contains(percent));
    percent.map(|percent: f64| percent / 100.0).ok_or("give a percentage from 0 to 90")
}

fn parse_when(text: &str) -> Result<When, &'static str> {
    let parse =
        |(peer, tick): (&str, &str)| Some((peer.trim().parse().ok()?, tick.trim().parse().ok()?));
    text.split_once('@').and_then(parse).ok_or("give a peer and a tick, as in `1@300`")
}

/// How many commands ran, and why that is not all that were given.
fn describe_run(commands: &Commands) -> String {
    let Commands { given, run, unfinished, wronged_seats, .. } = commands;
    match given.saturating_sub(run + unfinished) {
        _ if !wronged_seats.is_empty() => {
            format!("{run}, but not once each and in order for the seats {wronged_seats:?}")
        }
        0 => format!("{run}: all that were given in time"),
        gone => format!("{run}: all that were given in time, but for {gone} of players who left"),
    }
}

impl<A: App> Simulate<A> {
    pub(crate) fn execute(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let replay = self.record.claim(&self.outputs)?;
        let (game, setup) = (self.options.game(1)?, self.options.setup()?);
        let first = game.start(setup.clone())?;
        let mut plan = self.plan(self.players.unwrap_or(A::players(&first)), setup.seed());
        plan.check()?;
        self.ticks.map_or(Ok(()), |last| self.require_within(Tick::new(last)))?;
        evidence::prepare(self.evidence.as_deref())?;
        let (file, recording) = replay.map(|it| it.create::<A>(&first)).transpose()?.unzip();
        plan.recording = recording;
        drop(first);

        let is_open_ended = self.ticks.is_none();
        let mut session = Netsim::new(&game, setup, plan)?
            .with_bots(A::bot)
            .with_drill(A::drill)
            .with_outcome(move |view| is_open_ended && view.outcome().is_some());
        let progress = console.progress(self.ticks);
        let mut written = 0;
        let mut write = |session: &Netsim<A::Command>| {
            let Some((mut file, path)) = file.as_ref().zip(self.record.path()) else {
                return Ok(());
            };
            let bytes = session.replay_from(written);
            written += bytes.len();
            file.write_all(&bytes).map_err(|cause| cannot_write(path, &cause))
        };
        while session.server().status() < ServerStatus::Ending {
            let tick = session.server().tick().get();
            progress.set_position(tick.into());
            let ran = session.run_until(tick + 1);
            write(&session)?;
            ran?;
        }
        let report = session.run();
        drop(progress);
        write(&session)?;
        file.as_ref().map(sync).transpose().map_err(|error| self.record.failure(error))?;
        let report = report?;
        let exit = self.report(&report, console)?;
        self.require_within(session.server().tick())?;
        self.tell_of_missed_drills(&report, console);
        Ok(exit)
    }

    /// Each step, with the flag that asked for it.
    fn script(&self) -> impl Iterator<Item = (&'static str, When, Action)> {
        let lists = [
            ("--drop", &self.drop, Action::Drop),
            ("--cut", &self.cut, Action::Cut),
            ("--join", &self.join, Action::Join),
            ("--rejoin", &self.rejoin, Action::Rejoin),
            ("--corrupt", &self.corrupt, Action::Corrupt),
        ];
        lists
            .into_iter()
            .flat_map(|(flag, list, action)| list.iter().map(move |&when| (flag, when, action)))
    }

    fn require_within(&self, last: Tick) -> Result<(), Failure> {
        match self.script().find(|&(_, (_, tick), _)| tick > last.get()) {
            Some((flag, (peer, tick), _)) => Err(Failure::usage(format!(
                "`{flag} {peer}@{tick}` is past the match's last tick, {last}"
            ))),
            None => Ok(()),
        }
    }

    /// Whether a peer is there to be damaged depends on the network, so this fails nothing.
    fn tell_of_missed_drills(&self, report: &Report, console: &mut Console<'_>) {
        let mut missed = self.corrupt.clone();
        missed.sort_unstable();
        for done in &report.corruptions {
            let is_its = |&(peer, tick): &When| peer == done.peer && tick <= done.tick.get();
            missed.iter().rposition(is_its).map(|place| missed.remove(place));
        }
        for (peer, tick) in missed {
            let text = format!("`--corrupt {peer}@{tick}` did nothing: the peer was away");
            console.complain(&Failure::usage(text));
        }
    }

    fn plan(&self, players: u8, seed: u64) -> Plan {
        let mut plan = Plan::new(players, 0);
        (plan.seed, plan.spectators) = (seed, self.spectators);
        let (server, conditions) = (&mut plan.server, &mut plan.conditions);
        (server.program, server.version) = (A::NAME.to_owned(), A::VERSION.to_owned());
        (plan.client.program, plan.client.version) = (A::NAME.to_owned(), A::VERSION.to_owned());
        server.mode = if self.relay { Mode::Relay } else { Mode::Authority };
        (server.last_tick, server.counters_from) = (self.ticks.map(Tick::new), self.counters_from);
        server.salt_period.take_if(|_| self.fixed_salt);
        server.limits.spectators = server.limits.spectators.max(self.spectators.into());
        server.limits.handshakes += usize::from(players) + usize::from(self.spectators);
        (conditions.round_trip, conditions.loss) = (self.rtt.clone(), self.loss);
        (conditions.has_datagrams, server.forwards_commands) =
            (!self.no_datagrams, !self.no_forwarding);
        plan.client.prediction = self.prediction.config();
        conditions.jitter = Duration::from_millis(self.jitter.into());
        conditions.bits_per_second = u64::from(self.bandwidth) * 1000;
        self.script().fold(plan, |plan, (_, (peer, tick), action)| plan.at(tick, peer, action))
    }

    fn report(&self, report: &Report, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let mut rows = Vec::new();
        for desync in &report.desyncs {
            let (role, tick) = (report.peers[desync.peer].role, desync.tick);
            let kept = self.evidence.as_deref().zip(desync.evidence.as_deref());
            let path = kept
                .map(|(folder, bytes)| evidence::save(folder, "desync", role, tick, bytes))
                .transpose()?;
            let repair = desync.repaired_in.map(|time| {
                format!(
                    "playing again after {} ms and {} bytes",
                    time.as_millis(),
                    desync.repair_bytes
                )
            });
            let short_of_it = if desync.restored_in.is_some() {
                "restored, and never caught up"
            } else {
                "not repaired"
            };
            let path = path.map(|path| path.display().to_string()).unwrap_or_default();
            rows.push([
                format!("{role} diverged at tick {tick}"),
                repair.unwrap_or_else(|| short_of_it.to_owned()),
                path,
            ]);
        }
        for void in &report.void_commands {
            let kept = self.evidence.as_deref().zip(void.evidence.as_deref());
            let role = Role::Player(void.seat);
            let save = |(folder, bytes)| evidence::save(folder, "fault", role, void.tick, bytes);
            let path = kept.map(save).transpose()?.map(|path| path.display().to_string());
            let what = format!("a command of {role} is void");
            rows.push([what, void.fault.to_string(), path.unwrap_or_default()]);
        }
        let hashes: Vec<_> = report.finishers().filter_map(|peer| Some(peer.state?.1)).collect();
        let mut summary = fields! {
            "tick": report.tick,
            "hash": report.hash,
            "hashes": &hashes,
            "desyncs": report.desyncs.len(),
            "resyncs": report.resyncs,
            "repair_bytes": report.repair_bytes(),
            "repair_ms": report.repair_time().as_millis() as u64,
            "stalled_ticks": report.stalled_ticks,
            "late_ticks": report.peers.iter().map(|peer| u64::from(peer.late_ticks)).sum::<u64>(),
            "commands_given": report.commands.given,
            "commands_run": report.commands.run,
            "commands_after_end": report.commands.unfinished,
            "void_commands": report.void_commands.len(),
        };
        let clients: Vec<_> = report.peers.iter().map(|peer| peer.stats.clone()).collect();
        summary.append(prediction::describe(&clients, &report.response_times));
        summary.append(outcome::describe(&Ok(report.outcome.clone())));
        if !console.is_json() {
            let agreeing = hashes.iter().filter(|&&hash| hash == report.hash).count();
            summary.set("hashes", format!("{agreeing} of {} peers agree", hashes.len()));
            summary.set("commands_run", describe_run(&report.commands));
        }
        console.table(&rows);
        console.show(&summary);
        if let Some(fault) = &report.fault {
            return Err(Failure { exit: Exit::Fault, ..fault.clone().into() });
        }
        for (number, peer) in report.peers.iter().enumerate().filter(|(_, peer)| !peer.is_content())
        {
            let why = peer.farewell.as_ref().map(ToString::to_string).unwrap_or_default();
            console.complain(&Failure::usage(format!("peer {number} is out of the match: {why}")));
        }
        if !report.has_players() {
            console.complain(&Failure::usage("no player was left at the end, to agree with"));
        }
        Ok(if report.is_in_agreement() { Exit::Ok } else { Exit::Finding })
    }
}
