//! One step of the virtual clock: the script, the server, and each peer's frame.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use instep_core::{Command, Error, Game, Player, Tick};

use super::report::{Life, commands_by_seat};
use super::{Action, Commands, Corruption, Netsim, PeerReport, QUANTUM, Report, plan};
use crate::{Client, ClientEvent, ClientStatus, Role, ServerEvent, ServerStatus};

/// A simulation gives up when the server's tick has stood for this long.
const MAX_STANDSTILL: Duration = Duration::from_secs(600);
/// The ticks for which a peer remembers when it ran them.
const REMEMBERED_TICKS: usize = 1024;

/// One peer's machine.
pub(super) struct Machine<C> {
    pub(super) game: Game<C>,
    pub(super) client: Option<Client<C>>,
    /// The time for a tick, and for a restore.
    pub(super) costs: [Duration; 2],
    lives: Vec<Life>,
    busy_until: Duration,
    ran_at: VecDeque<(Tick, Duration)>,
    /// The first wrong tick and when it was run, until the peer is level again.
    diverged: Option<(Tick, Duration)>,
}

impl<C: Command> Machine<C> {
    pub(super) fn new(game: &Game<C>) -> Machine<C> {
        Machine {
            game: game.clone(),
            client: None,
            costs: [Duration::ZERO; 2],
            lives: Vec::new(),
            busy_until: Duration::ZERO,
            ran_at: VecDeque::new(),
            diverged: None,
        }
    }

    pub(super) fn submit(&mut self, command: &C) -> Result<(), Error> {
        let (Some(client), Some(life)) = (&mut self.client, self.lives.last_mut()) else {
            return Err(Error::Invalid("that peer has no process".to_owned()));
        };
        client.submit(command)?;
        if let Some((seat, peer)) = client.role().and_then(Role::seat).zip(client.peer()) {
            life.given.push(peer.encode(Player::new(seat), command)?);
        }
        Ok(())
    }
}

impl<C: Command> Netsim<C> {
    pub(super) fn launch(&mut self, peer: usize) {
        let mut config = self.plan.client.clone();
        config.pass = plan::keys().pass(self.plan.role(peer));
        let machine = &mut self.machines[peer];
        (machine.client, machine.diverged) = (Some(Client::new(&machine.game, config)), None);
        machine.lives.push(Life::default());
        let is_its = |&&(_, other, action): &&_| (other, action) == (peer, Action::Corrupt);
        let ticks: Vec<Tick> = self.script.iter().filter(is_its).map(|&(tick, ..)| tick).collect();
        ticks.into_iter().for_each(|tick| self.plant(peer, tick));
    }

    pub(super) fn plant(&mut self, peer: usize, tick: Tick) {
        let choose = Arc::clone(&self.drill);
        if let Some(client) = self.client(peer) {
            client.drill(tick, move |view| choose(view));
        }
    }

    pub(super) fn step(&mut self) -> Result<(), Error> {
        for peer in
            (0..self.machines.len()).filter(|_| self.network.now.is_zero()).collect::<Vec<_>>()
        {
            if !self.script.iter().any(|&(_, late, action)| (late, action) == (peer, Action::Join))
            {
                self.act(peer, Action::Join);
            }
        }
        self.network.now += QUANTUM;
        self.step_server();
        (0..self.machines.len()).try_for_each(|peer| self.step_client(peer))?;
        if self.network.now - self.moved_at > MAX_STANDSTILL + self.plan.server.spectator_delay {
            return Err(Error::Invalid(format!(
                "the match stands still at tick {}",
                self.server().tick()
            )));
        }
        Ok(())
    }

    /// Whether the start need not wait for a peer. One who is late, or was turned away, is let be.
    fn is_settled(&self, peer: usize) -> bool {
        let is_in =
            |link| self.network.server.peers().any(|seen| seen.link == link && seen.is_running);
        self.plan.role(peer) == Role::Spectator
            || self.machines[peer].client.as_ref().is_none_or(|client| client.farewell().is_some())
            || self.link(peer).is_some_and(is_in)
    }

    fn step_server(&mut self) {
        self.network.deliver_up();
        let is_first_start =
            self.server().status() == ServerStatus::Gathering && self.moved_at.is_zero();
        if is_first_start && (0..self.machines.len()).all(|peer| self.is_settled(peer)) {
            self.server().start();
        }
        let now = self.network.now;
        loop {
            let (tick, status) = (self.server().tick(), self.server().status());
            while let Some((_, peer, action)) =
                self.script.pop_if(|(due, ..)| *due <= tick && status > ServerStatus::Gathering)
            {
                // A corruption was planted when the peer's process began.
                if action != Action::Corrupt {
                    self.act(peer, action);
                }
            }
            if status == ServerStatus::Playing
                && self.network.server.view().is_some_and(&self.outcome)
            {
                self.server().end();
            }
            if !self.server().advance(now) {
                break;
            }
            self.moved_at = now;
        }
        self.network.send_down(self.moved_at == now);
        self.network.take_events();
    }

    fn step_client(&mut self, peer: usize) -> Result<(), Error> {
        let (now, machine) = (self.network.now, &mut self.machines[peer]);
        let Some(client) = &mut machine.client else { return Ok(()) };
        self.network.deliver_down(peer, &mut client.session, &self.plan);
        if machine.busy_until > now {
            return Ok(());
        }
        // What it did in its last spell of work leaves only now.
        self.network.send_up(peer, &mut client.session);
        machine.busy_until = machine.busy_until.max(now - QUANTUM);
        for _ in 0..self.plan.client.ticks_per_frame {
            let machine = &mut self.machines[peer];
            let has_ticked = machine.busy_until <= now
                && machine.client.as_mut().is_some_and(|client| client.step(now));
            if has_ticked {
                self.after_tick(peer)?;
            }
            self.take_client_events(peer)?;
            if !has_ticked {
                break;
            }
        }
        let machine = &mut self.machines[peer];
        let (Some(client), Some(life)) = (&mut machine.client, machine.lives.last_mut()) else {
            return Ok(());
        };
        life.confirmed = life.given.len().saturating_sub(client.stats().unconfirmed_commands);
        if let Some((tick, since)) =
            machine.diverged.take_if(|_| client.status() == ClientStatus::Playing)
            && let Some(desync) = self.network.desync(peer, tick)
        {
            desync.repaired_in = Some(now - since);
        }
        if machine.busy_until <= now {
            self.network.send_up(peer, &mut client.session);
        }
        Ok(())
    }

    fn after_tick(&mut self, peer: usize) -> Result<(), Error> {
        let machine = &mut self.machines[peer];
        let Some(client) = &mut machine.client else { return Ok(()) };
        let (Some(view), Some(role)) = (client.peer(), client.role()) else { return Ok(()) };
        machine.busy_until += machine.costs[0];
        machine.ran_at.drain(..machine.ran_at.len().saturating_sub(REMEMBERED_TICKS));
        machine.ran_at.push_back((view.tick(), self.network.now));
        if view.fault().is_some() {
            return Ok(());
        }
        let commands = role.seat().map(|seat| (self.bots)(view, Player::new(seat)));
        if (self.outcome)(view) {
            client.declare_over();
        }
        commands.iter().flatten().try_for_each(|command| machine.submit(command))
    }

    fn take_client_events(&mut self, peer: usize) -> Result<(), Error> {
        let machine = &mut self.machines[peer];
        let Some(client) = &mut machine.client else { return Ok(()) };
        while let Some(event) = client.poll_event() {
            match &event {
                ClientEvent::Joined { .. } => {
                    machine.busy_until += machine.costs[1];
                    client.peer_mut().into_iter().for_each(|joined| (self.on_join)(peer, joined));
                }
                ClientEvent::Repaired { .. } => {
                    machine.busy_until += machine.costs[1];
                    let done_at = self.network.now.max(machine.busy_until);
                    if let Some((tick, since)) = machine.diverged
                        && let Some(desync) = self.network.desync(peer, tick)
                    {
                        desync.restored_in = Some(done_at - since);
                    }
                }
                ClientEvent::Desync { tick } => {
                    machine.diverged = machine.ran_at.iter().rfind(|(ran, _)| ran == tick).copied();
                }
                ClientEvent::Drilled { damage: Err(error), .. } => return Err(error.clone()),
                _ => {}
            }
            self.client_events.push((peer, event));
        }
        Ok(())
    }

    pub(super) fn report(&self) -> Result<Report, Error> {
        let network = &self.network;
        let replay = network.disk.with(|file| file.clone());
        let (run, mut commands, mut peers) =
            (commands_by_seat(&replay)?, Commands::default(), Vec::new());
        for (peer, (machine, line)) in self.machines.iter().zip(&network.lines).enumerate() {
            let (client, [live_bytes, bulk_bytes, sent_bytes]) =
                (machine.client.as_ref(), line.bytes);
            let report = PeerReport {
                role: self.plan.role(peer),
                round_trip: line.round_trip,
                state: client.and_then(Client::peer).map(|state| (state.tick(), state.hash())),
                farewell: client.and_then(Client::farewell).cloned(),
                late_ticks: client.map_or(0, |client| client.stats().late_ticks),
                live_bytes,
                bulk_bytes,
                sent_bytes,
            };
            commands.count(&report, &machine.lives, &run);
            peers.push(report);
        }
        let corruptions = self.client_events.iter().filter_map(|(peer, event)| match event {
            ClientEvent::Drilled { tick, damage: Ok(damage) } => {
                Some(Corruption { peer: *peer, tick: *tick, damage: damage.clone() })
            }
            _ => None,
        });
        let repairs =
            network.events.iter().filter(|event| matches!(event, ServerEvent::Repaired { .. }));
        let (tick, hash) = network.server.agreed();
        Ok(Report {
            tick,
            hash,
            fault: network.server.fault().cloned(),
            peers,
            corruptions: corruptions.collect(),
            desyncs: network.desyncs.clone(),
            resyncs: repairs.count() as u32,
            stalled_ticks: network.stalled_ticks,
            commands,
            replay,
        })
    }
}
