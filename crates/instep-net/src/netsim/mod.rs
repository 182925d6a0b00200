//! A whole session in one thread, on a simulated network and a virtual clock. It drives the same
//! [`Server`] and [`Client`] as a real transport, and a seed repeats a run exactly.
//!
//! `docs/server.md` has an example, and says what the network models.

// Each imports only from those before it: plan, report, disk, wire, repair_traffic, network, machine.
mod disk;
mod machine;
mod network;
mod plan;
mod repair_traffic;
mod report;
mod wire;

use std::io::Cursor;
use std::sync::Arc;
use std::time::Duration;

use disk::Disk;
use instep_core::{Command, Error, Game, Peer, Player, Setup, Tick, View};
use instep_predict::GameEvent;
use instep_replay::{Build, Recorder, Recording, Replay};
use machine::{Hosts, Machine};
use network::Network;
pub use plan::{Action, Conditions, MAX_PEERS, Plan, QUANTUM};
use report::commands_by_seat;
pub use report::{Commands, Corruption, Desync, PeerReport, Report, VoidCommand};

use crate::{
    Client, ClientEvent, CommandHandle, FieldPath, Link, ResponseTimes, Role, Server, ServerEvent,
    ServerStatus,
};

/// A simulation gives up when the server's tick has stood for this long.
const MAX_STANDSTILL: Duration = Duration::from_secs(600);

/// A simulated session. A method that takes a peer's number panics if there is no such peer.
pub struct Netsim<C> {
    plan: Plan,
    game: Game<C>,
    network: Network,
    machines: Vec<Machine<C>>,
    /// What is yet to happen, by falling tick.
    script: Vec<(Tick, usize, Action)>,
    hosts: Hosts<C>,
    disk: Disk,
    /// When the server last made a tick.
    moved_at: Duration,
}

impl<C: Command> Netsim<C> {
    /// Starts the match on the server. Nobody has connected yet.
    ///
    /// # Errors
    /// If the plan cannot be carried out, or the match does not start.
    pub fn new(game: &Game<C>, setup: Setup, mut plan: Plan) -> Result<Netsim<C>, Error> {
        plan.check()?;
        plan.server.uses_threads = false;
        plan.server.seed.get_or_insert(plan.seed);
        let (sim, disk) = (game.start(setup)?, Disk::default());
        let build = Build::of(&plan.server.program, &plan.server.version, &sim);
        let recording = plan.recording.clone().unwrap_or_else(|| Recording::new(build));
        let recorder = Recorder::start(Box::new(disk.clone()) as _, &sim, recording)?;
        let mut server = Server::new(game, sim, plan.server.clone())?;
        let synced = disk.clone();
        server.record_durably(recorder, move || synced.sync())?;
        let mut script = plan.script.clone();
        script.sort_by_key(|&(tick, ..)| tick);
        script.reverse();
        Ok(Netsim {
            game: game.clone(),
            network: Network::new(server, &plan),
            machines: (0..plan.peers()).map(|peer| Machine::new(peer, game)).collect(),
            script,
            hosts: Hosts::idle(),
            disk,
            moved_at: Duration::ZERO,
            plan,
        })
    }

    /// Calls `bots` after every tick that a player is shown, with [`Client::view`], and submits the
    /// commands that it returns.
    #[must_use]
    pub fn with_bots(mut self, bots: impl FnMut(&View, Player) -> Vec<C> + 'static) -> Self {
        self.hosts.bots = Box::new(bots);
        self
    }

    /// Says which field [`Action::Corrupt`] damages.
    #[must_use]
    pub fn with_drill(
        mut self,
        choose: impl Fn(&View) -> Option<FieldPath> + Send + Sync + 'static,
    ) -> Self {
        self.hosts.drill = Arc::new(choose);
        self
    }

    /// Calls `attach` with a peer's number whenever a new process of that peer has joined.
    #[must_use]
    pub fn with_watchers(mut self, attach: impl FnMut(usize, &mut Peer<C>) + 'static) -> Self {
        self.hosts.on_join = Box::new(attach);
        self
    }

    /// Calls `take` with a peer's number and each event of [`Client::poll_game_event`].
    #[must_use]
    pub fn with_game_events(mut self, take: impl FnMut(usize, GameEvent) + 'static) -> Self {
        self.hosts.on_game_event = Box::new(take);
        self
    }

    /// Ends the match once `is_over` says so, even before the last tick.
    #[must_use]
    pub fn with_outcome(mut self, is_over: impl Fn(&View) -> bool + 'static) -> Self {
        self.hosts.is_over = Box::new(is_over);
        self
    }

    /// Has one peer run another build of the game.
    #[must_use]
    pub fn with_game(mut self, peer: usize, game: &Game<C>) -> Self {
        self.machines[peer].game = game.clone();
        self
    }

    /// Runs to the end. The clients and the events can still be looked at afterwards.
    ///
    /// # Errors
    /// If a drill or a bot's command fails, or the match stands still for ten minutes.
    pub fn run(&mut self) -> Result<Report, Error> {
        self.run_until(u32::MAX)?;
        // The farewells are still on their way.
        while self.network.lines.iter().any(|line| line.connection.is_some() && !line.is_deaf) {
            self.step()?;
        }
        self.report()
    }

    /// Runs until the server has this tick, or the match is over.
    ///
    /// # Errors
    /// As for [`Netsim::run`].
    pub fn run_until(&mut self, tick: u32) -> Result<(), Error> {
        while self.server().tick().get() < tick && self.server().status() != ServerStatus::Over {
            self.step()?;
        }
        Ok(())
    }

    /// Runs for a span of virtual time.
    ///
    /// # Errors
    /// As for [`Netsim::run`].
    pub fn run_for(&mut self, span: Duration) -> Result<(), Error> {
        (0..span.as_micros().div_ceil(QUANTUM.as_micros())).try_for_each(|_| self.step())
    }

    /// The virtual time.
    pub fn now(&self) -> Duration {
        self.network.now
    }

    /// The server, to pause it, issue commands and so on.
    pub fn server(&mut self) -> &mut Server {
        &mut self.network.server
    }

    /// A peer's client, while it has a process. Give it commands through [`Netsim::submit`].
    pub fn client(&mut self, peer: usize) -> Option<&mut Client<C>> {
        self.machines[peer].client.as_mut()
    }

    /// A peer's link, while it has one.
    pub fn link(&self, peer: usize) -> Option<Link> {
        self.network.lines[peer].connection.as_ref().map(|connection| connection.link)
    }

    /// All that the server has told its host so far, other than evidence.
    pub fn server_events(&self) -> &[ServerEvent] {
        &self.network.events
    }

    /// All that the clients have told their hosts so far, each with the peer's number.
    pub fn client_events(&self) -> &[(usize, ClientEvent)] {
        &self.hosts.events
    }

    /// Submits a player's command, and counts it for [`Report::commands`].
    ///
    /// # Errors
    /// As for [`Client::submit`].
    pub fn submit(&mut self, peer: usize, command: &C) -> Result<(), Error> {
        self.machines[peer].submit(command, false).map(drop)
    }

    /// The same as [`Netsim::submit`], with a handle.
    ///
    /// # Errors
    /// As for [`Client::submit`].
    pub fn submit_tracked(&mut self, peer: usize, command: &C) -> Result<CommandHandle, Error> {
        self.machines[peer].submit(command, true)
    }

    /// Makes something happen now.
    pub fn act(&mut self, peer: usize, action: Action) {
        let (machine, line) = (&mut self.machines[peer], &mut self.network.lines[peer]);
        match action {
            Action::Drop | Action::Cut => {
                (line.connection, line.dial_at) = (None, None);
                if action == Action::Drop {
                    machine.kill();
                }
            }
            Action::Leave => machine.client.iter_mut().for_each(Client::leave),
            Action::Join | Action::Rejoin => {
                let is_alive =
                    machine.client.as_ref().is_some_and(|client| client.farewell().is_none());
                let is_cut = is_alive && line.dial_at.is_none();
                (line.connection, line.dial_at) = (None, Some(self.network.now));
                if !is_cut {
                    self.launch(peer);
                }
            }
            Action::Corrupt => machine.plan_drill(Tick::new(0), &self.hosts.drill),
            Action::Partition(span) => self.network.partition(peer, span),
            Action::Slow { tick, restore } => machine.costs = Some([tick, restore]),
            Action::Timed => machine.costs = None,
        }
    }

    /// Kills the server, and resumes it from its replay.
    ///
    /// # Errors
    /// As for [`Server::resume`].
    pub fn restart_server(&mut self) -> Result<(), Error> {
        let (disk, mut config) = (self.disk.clone(), self.plan.server.clone());
        // A real server would draw other salts too.
        config.seed = config.seed.map(|seed| seed ^ self.now().as_micros() as u64);
        let mut replay = Replay::open(Cursor::new(disk.read_from(0)))?;
        let (mut server, point) = Server::resume(&self.game, &mut replay, config)?;
        disk.truncate(point.bytes() as usize);
        server
            .record_durably(Recorder::resume(Box::new(disk.clone()), point), move || disk.sync())?;
        self.network.replace_server(server);
        Ok(())
    }

    /// The same as [`Netsim::restart_server`], but the replay loses all that was not yet synced.
    ///
    /// # Errors
    /// As for [`Server::resume`].
    pub fn cut_power(&mut self) -> Result<(), Error> {
        self.disk.cut_power();
        self.restart_server()
    }

    /// The replay's bytes from `offset` on, for a host that copies it to a file as the match goes.
    #[doc(hidden)]
    pub fn replay_from(&self, offset: usize) -> Vec<u8> {
        self.disk.read_from(offset)
    }

    /// Makes a peer hostile: what `tamper` gives is sent in place of each of its messages.
    #[doc(hidden)]
    pub fn tamper(&mut self, peer: usize, tamper: impl FnMut(Vec<u8>) -> Vec<Vec<u8>> + 'static) {
        self.network.lines[peer].tamper = Some(Box::new(tamper));
    }

    /// Makes a peer stop reading.
    #[doc(hidden)]
    pub fn deafen(&mut self, peer: usize) {
        self.network.lines[peer].is_deaf = true;
    }

    fn launch(&mut self, peer: usize) {
        let mut config = self.plan.client.clone();
        config.pass = plan::keys().pass(self.plan.role(peer));
        self.machines[peer].launch(config);
        for &(tick, other, action) in &self.script {
            if (other, action) == (peer, Action::Corrupt) {
                self.machines[peer].plan_drill(tick, &self.hosts.drill);
            }
        }
    }

    /// One step of the virtual clock: the script, the server, and each peer's frame.
    fn step(&mut self) -> Result<(), Error> {
        let starters = if self.network.now.is_zero() { self.machines.len() } else { 0 };
        for peer in 0..starters {
            if !self.script.iter().any(|&(_, late, action)| (late, action) == (peer, Action::Join))
            {
                self.act(peer, Action::Join);
            }
        }
        self.network.now += QUANTUM;
        self.step_server();
        for machine in &mut self.machines {
            machine.step(&mut self.network, &mut self.hosts, &self.plan)?;
        }
        if self.network.now - self.moved_at > MAX_STANDSTILL + self.plan.server.spectator_delay {
            let tick = self.server().tick();
            return Err(Error::Invalid(format!("the match stands still at tick {tick}")));
        }
        Ok(())
    }

    /// Whether the start need not wait for a peer. It does not wait for one that is late or refused.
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
                // A corruption was planned when the peer's process began.
                if action != Action::Corrupt {
                    self.act(peer, action);
                }
            }
            if status == ServerStatus::Playing
                && self.network.server.view().is_some_and(&self.hosts.is_over)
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

    fn report(&self) -> Result<Report, Error> {
        let (network, replay) = (&self.network, self.disk.read_from(0));
        let (run, mut commands, mut peers) =
            (commands_by_seat(&replay)?, Commands::default(), Vec::new());
        let mut response_times = ResponseTimes::default();
        for (peer, (machine, line)) in self.machines.iter().zip(&network.lines).enumerate() {
            let (client, [live_bytes, bulk_bytes, sent_bytes]) =
                (machine.client.as_ref(), line.bytes);
            let report = PeerReport {
                role: self.plan.role(peer),
                round_trip: line.round_trip,
                state: client.and_then(Client::peer).map(|state| (state.tick(), state.hash())),
                farewell: client.and_then(Client::farewell).cloned(),
                late_ticks: client.map_or(0, |client| client.stats().late_ticks),
                stats: client.map(Client::stats).unwrap_or_default(),
                busy: machine.busy,
                live_bytes,
                bulk_bytes,
                sent_bytes,
            };
            commands.count(&report, machine.lives(), &run);
            machine.lives().iter().for_each(|life| response_times.merge(&life.response_times));
            client.iter().for_each(|client| response_times.merge(client.response_times()));
            peers.push(report);
        }
        let corruptions = self.hosts.events.iter().filter_map(|(peer, event)| match event {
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
            outcome: network.server.outcome().cloned(),
            peers,
            corruptions: corruptions.collect(),
            desyncs: network.desyncs(),
            void_commands: network.void_commands.clone(),
            resyncs: repairs.count() as u32,
            stalled_ticks: network.stalled_ticks,
            commands,
            response_times,
            replay,
        })
    }
}
