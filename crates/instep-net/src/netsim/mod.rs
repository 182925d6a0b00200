//! A whole session in one thread, on a simulated network and a virtual clock. It drives the same
//! [`Server`] and [`Client`] as a real transport, and a seed repeats a run exactly.
//!
//! `docs/server.md` has an example, and says what the network models.

mod network;
mod plan;
mod report;
mod stepping;
mod wire;

use std::io::Cursor;
use std::sync::Arc;
use std::time::Duration;

use instep_core::{Command, Error, Game, Peer, Player, Setup, Tick, View};
use instep_replay::{Build, Recorder, Recording, Replay};
use network::{Disk, Network};
pub use plan::{Action, Conditions, MAX_PEERS, Plan};
pub use report::{Commands, Corruption, Desync, PeerReport, Report};
use stepping::Machine;

use crate::{Client, ClientEvent, FieldPath, Link, Server, ServerEvent, ServerStatus};

/// The virtual clock moves in steps of this length, each of which is a frame for every client.
pub const QUANTUM: Duration = Duration::from_millis(5);

type Bots<C> = Box<dyn FnMut(&View, Player) -> Vec<C>>;
type OnJoin<C> = Box<dyn FnMut(usize, &mut Peer<C>)>;
type Drill = Arc<dyn Fn(&View) -> Option<FieldPath> + Send + Sync>;

/// A simulated session. A method that takes a peer's number panics if there is no such peer.
pub struct Netsim<C> {
    plan: Plan,
    game: Game<C>,
    network: Network,
    machines: Vec<Machine<C>>,
    /// What is yet to happen, by falling tick.
    script: Vec<(Tick, usize, Action)>,
    bots: Bots<C>,
    on_join: OnJoin<C>,
    drill: Drill,
    outcome: Box<dyn Fn(&View) -> bool>,
    client_events: Vec<(usize, ClientEvent)>,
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
        let (sim, disk) = (game.start(setup)?, Disk::default());
        let build = Build::of(&plan.server.program, &plan.server.version, &sim);
        let recording = plan.recording.clone().unwrap_or_else(|| Recording::new(build));
        let recorder = Recorder::start(Box::new(disk.clone()) as _, &sim, recording)?;
        let mut server = Server::new(game, sim, plan.server.clone())?;
        server.record(recorder)?;
        let mut script = plan.script.clone();
        script.sort_by_key(|&(tick, ..)| tick);
        script.reverse();
        Ok(Netsim {
            game: game.clone(),
            network: Network::new(server, disk, &plan),
            machines: (0..plan.peers()).map(|_| Machine::new(game)).collect(),
            script,
            bots: Box::new(|_, _| Vec::new()),
            on_join: Box::new(|_, _| {}),
            drill: Arc::new(|_| None),
            outcome: Box::new(|_| false),
            client_events: Vec::new(),
            moved_at: Duration::ZERO,
            plan,
        })
    }

    /// Gives each player the commands that `bots` makes after every tick that it runs.
    #[must_use]
    pub fn with_bots(self, bots: impl FnMut(&View, Player) -> Vec<C> + 'static) -> Self {
        Netsim { bots: Box::new(bots), ..self }
    }

    /// Says which field [`Action::Corrupt`] damages.
    #[must_use]
    pub fn with_drill(
        self,
        choose: impl Fn(&View) -> Option<FieldPath> + Send + Sync + 'static,
    ) -> Self {
        Netsim { drill: Arc::new(choose), ..self }
    }

    /// Calls `attach` with a peer's number whenever a process of that peer first has the match.
    #[must_use]
    pub fn with_watchers(self, attach: impl FnMut(usize, &mut Peer<C>) + 'static) -> Self {
        Netsim { on_join: Box::new(attach), ..self }
    }

    /// Ends the match once `is_over` says so, even before the last tick.
    #[must_use]
    pub fn with_outcome(self, is_over: impl Fn(&View) -> bool + 'static) -> Self {
        Netsim { outcome: Box::new(is_over), ..self }
    }

    /// Gives one peer a build of its own.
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

    /// The server, to do a host's part.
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
        &self.client_events
    }

    /// Gives a player's command, and keeps account of it.
    ///
    /// # Errors
    /// As for [`Client::submit`].
    pub fn submit(&mut self, peer: usize, command: &C) -> Result<(), Error> {
        self.machines[peer].submit(command)
    }

    /// Makes something happen now.
    pub fn act(&mut self, peer: usize, action: Action) {
        let (machine, line) = (&mut self.machines[peer], &mut self.network.lines[peer]);
        match action {
            Action::Drop | Action::Cut => {
                (line.connection, line.dial_at) = (None, None);
                machine.client.take_if(|_| action == Action::Drop);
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
            Action::Corrupt => self.plant(peer, Tick::new(0)),
            Action::Partition(span) => self.network.partition(peer, span),
            Action::Slow { tick, restore } => machine.costs = [tick, restore],
        }
    }

    /// Kills the server, and resumes it from its replay.
    ///
    /// # Errors
    /// As for [`Server::resume`].
    pub fn restart_server(&mut self) -> Result<(), Error> {
        let disk = self.network.disk.clone();
        let mut replay = Replay::open(Cursor::new(disk.with(|file| file.clone())))?;
        let (mut server, point) =
            Server::resume(&self.game, &mut replay, self.plan.server.clone())?;
        disk.with(|file| file.truncate(point.bytes() as usize));
        server.record(Recorder::resume(Box::new(disk), point))?;
        self.network.replace_server(server);
        Ok(())
    }

    /// The replay's bytes from `offset` on, for a host that copies it to a file as the match goes.
    #[doc(hidden)]
    pub fn replay_from(&self, offset: usize) -> Vec<u8> {
        self.network.disk.with(|file| file.get(offset..).unwrap_or_default().to_vec())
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
}
