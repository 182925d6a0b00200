//! `join`: takes part in a match over QUIC.

use std::io::{self, BufRead, Read};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use instep_core::{Player, RunOptions, Tick};
use instep_net::quic::{Dialer, Ticket, parse_address};
use instep_net::{Client, ClientConfig, ClientEvent, ClientStatus, FieldPath, Reason, Role};

use super::evidence;
use super::log::LogFlags;
use super::prediction::{self, PredictionFlags};
use crate::app::game;
use crate::fields::fields;
use crate::limits::Limits;
use crate::output::Outputs;
use crate::signals::Signals;
use crate::{App, Console, Exit, Failure, outcome};

/// A ticket is far shorter.
const MAX_TICKET_BYTES: u64 = 64 << 10;
/// A server that was never reached is more likely a wrong address than a restart.
const FIRST_PATIENCE: Duration = Duration::from_secs(8);

#[derive(Args)]
pub(crate) struct Join {
    /// A ticket from the server. With `-` it is read from standard input, where no other user sees it
    ticket: String,
    /// Let a bot give this seat's commands
    #[arg(long)]
    bot: bool,
    /// Connect here, in place of the ticket's address
    #[arg(long, value_name = "HOST:PORT", value_parser = parse_address)]
    addr: Option<String>,
    #[command(flatten)]
    prediction: PredictionFlags,
    /// A drill: damage a lasting field of this peer's state at this tick. Repeatable
    #[arg(long, value_name = "TICK")]
    corrupt_at: Vec<u32>,
    /// Where this peer's side of a desync is kept, until the server has it
    #[arg(long, value_name = "DIR", default_value = ".")]
    evidence: PathBuf,
    /// How long to try to reach a server that was lost
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    patience: u32,
    /// The number of threads. It changes no hash
    #[arg(long, value_name = "N", default_value_t = 1)]
    threads: usize,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    log: LogFlags,
    // Evidence always takes a new name, so there is nothing for `--force` to replace.
    #[command(flatten)]
    _outputs: Outputs,
}

impl Join {
    pub(crate) fn execute<A: App>(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let (_log, mut signals) = (self.log.start(), Signals::listen()?);
        let ticket = self.ticket()?;
        let game = game::<A>()?.with_options(RunOptions::default().with_threads(self.threads)?);
        let game = self.limits.apply(&game);
        evidence::prepare(Some(&self.evidence))?;
        let mut config = ClientConfig::new(ticket.pass.clone());
        (config.program, config.version) = (A::NAME.to_owned(), A::VERSION.to_owned());
        config.prediction = self.prediction.config();
        let mut client = Client::new(&game, config);
        self.corrupt_at.iter().for_each(|&tick| client.drill(Tick::new(tick), A::drill));
        let mut dialer = Dialer::new(&ticket)
            .map_err(|cause| Failure::usage(format!("cannot connect: {cause}")))?;
        signals.during(|signals| self.run::<A>(&mut client, &mut dialer, signals, console))?;
        report::<A>(&client, console)
    }

    fn run<A: App>(
        &self,
        client: &mut Client<A::Command>,
        dialer: &mut Dialer,
        signals: &mut Signals,
        console: &mut Console<'_>,
    ) -> Result<(), Failure> {
        let patience = Duration::from_secs(self.patience.into());
        dialer.set_patience(patience.min(FIRST_PATIENCE));
        let (start, mut own_sides) = (Instant::now(), Vec::new());
        while client.status() != ClientStatus::Ended {
            dialer.exchange(client, start.elapsed());
            if client.step(start.elapsed()) {
                self.play::<A>(client)?;
            }
            // Nothing here draws them.
            while client.poll_game_event().is_some() {}
            if signals.take() {
                client.leave();
            }
            dialer.exchange(client, start.elapsed());
            while let Some(event) = client.poll_event() {
                if matches!(event, ClientEvent::Joined { .. }) {
                    dialer.set_patience(patience);
                }
                if let Err(failure) = self.take::<A>(event, client, &mut own_sides) {
                    console.complain(&failure);
                }
            }
            if client.status() != ClientStatus::Ended {
                dialer.wait(client.time_to_wait(start.elapsed()));
            }
        }
        // A relay's last word can be that this peer diverged.
        client.step(start.elapsed());
        while let Some(event) = client.poll_event() {
            self.take::<A>(event, client, &mut own_sides)?;
        }
        own_sides
            .iter()
            .for_each(|(_, path)| tracing::warn!("this side of a desync is in {}", path.display()));
        Ok(())
    }

    fn ticket(&self) -> Result<Ticket, Failure> {
        let mut text = self.ticket.clone();
        if text == "-" {
            text.clear();
            let read = io::stdin().lock().take(MAX_TICKET_BYTES).read_line(&mut text);
            read.map_err(|cause| Failure::usage(format!("cannot read the ticket: {cause}")))?;
        }
        let mut ticket: Ticket = text.parse()?;
        ticket.address = self.addr.clone().unwrap_or(ticket.address);
        Ok(ticket)
    }

    fn play<A: App>(&self, client: &mut Client<A::Command>) -> Result<(), Failure> {
        // A bot holds no `Id` from one tick to the next.
        let _ = client.take_renames();
        let verified = client.peer().filter(|peer| peer.fault().is_none());
        let Some((verified, view)) = verified.zip(client.view()) else { return Ok(()) };
        let seat = client.role().and_then(Role::seat).filter(|_| self.bot);
        let commands = seat.map(|seat| A::bot(view, Player::new(seat))).unwrap_or_default();
        // A relay then stops its clock at once, and not only when it has checked the outcome.
        if verified.outcome().is_some() {
            client.declare_over();
        }
        Ok(commands.iter().try_for_each(|command| client.submit(command))?)
    }

    fn take<A: App>(
        &self,
        event: ClientEvent,
        client: &mut Client<A::Command>,
        own_sides: &mut Vec<(Tick, PathBuf)>,
    ) -> Result<(), Failure> {
        match event {
            ClientEvent::Joined { role, tick, .. } => {
                tracing::info!(tick = tick.get(), "joined as {role}");
                if let Some((peer, seat)) = client.peer_mut().zip(role.seat()) {
                    A::local_view(peer, Player::new(seat));
                }
            }
            ClientEvent::Desync { tick, .. } => {
                tracing::warn!(tick = tick.get(), "this peer has diverged");
                if let Some((own, role)) = client.evidence()?.zip(client.role()) {
                    own_sides.push((
                        tick,
                        evidence::save(&self.evidence, "own-side", role, tick, &own.to_bytes()?)?,
                    ));
                }
            }
            ClientEvent::EvidenceKept { tick, .. } => {
                own_sides.retain(|(own, path)| *own != tick || std::fs::remove_file(path).is_err());
            }
            ClientEvent::CommandVoided { fault, .. } => {
                tracing::warn!("a command of this player's is void: {fault}");
            }
            ClientEvent::Repaired { tick, .. } => tracing::info!(tick = tick.get(), "repaired"),
            ClientEvent::Drilled { tick, damage, .. } => {
                let FieldPath { id, path } = damage?;
                tracing::info!(
                    tick = tick.get(),
                    "the drill has damaged `{path}`{}",
                    id.map(|id| format!(" of {id}")).unwrap_or_default()
                );
            }
            ClientEvent::Disconnected(why) => tracing::warn!("reconnecting: {why}"),
            _ => {}
        }
        Ok(())
    }
}

fn report<A: App>(client: &Client<A::Command>, console: &mut Console<'_>) -> Result<Exit, Failure> {
    if let Some(peer) = client.peer() {
        let mut report =
            fields! { "tick": peer.tick(), "hash": peer.hash(), "resyncs": client.stats().resyncs };
        report.append(prediction::describe(&[client.stats()], client.response_times()));
        report.append(outcome::describe(&Ok(peer.outcome().cloned())));
        console.show(&report);
        console.flush();
    }
    let Some(farewell) = client.farewell() else { return Ok(Exit::Ok) };
    let (exit, what) = match farewell.reason {
        Reason::Finished | Reason::Left => return Ok(Exit::Ok),
        Reason::Incompatible => (Exit::Incompatible, "cannot join"),
        Reason::Refused => (Exit::Usage, "cannot join"),
        Reason::Fault => (Exit::Fault, "the match has ended"),
        _ if client.peer().is_none() => (Exit::Usage, "cannot join"),
        _ => (Exit::Finding, "this peer is out of the match"),
    };
    Err(Failure { exit, ..Failure::usage(format!("{what}: {farewell}")) })
}
