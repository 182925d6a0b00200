//! One peer's machine: its process, and the time that its work takes.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use instep_core::{Command, Error, Game, Peer, Player, Tick, View};
use instep_predict::GameEvent;

use super::network::Network;
use super::report::Life;
use super::{Plan, QUANTUM};
use crate::client::{Choose, system_time};
use crate::{Client, ClientConfig, ClientEvent, ClientStatus, CommandHandle, Role};

/// The ticks for which a peer remembers when it ran them.
const REMEMBERED_TICKS: usize = 1024;

type Bots<C> = Box<dyn FnMut(&View, Player) -> Vec<C>>;
type OnJoin<C> = Box<dyn FnMut(usize, &mut Peer<C>)>;

/// What every peer's host does, and what they have all been told.
pub(super) struct Hosts<C> {
    pub(super) bots: Bots<C>,
    pub(super) on_join: OnJoin<C>,
    pub(super) on_game_event: Box<dyn FnMut(usize, GameEvent)>,
    pub(super) drill: Choose,
    pub(super) is_over: Box<dyn Fn(&View) -> bool>,
    pub(super) events: Vec<(usize, ClientEvent)>,
}

impl<C> Hosts<C> {
    pub(super) fn idle() -> Hosts<C> {
        Hosts {
            bots: Box::new(|_, _| Vec::new()),
            on_join: Box::new(|_, _| {}),
            on_game_event: Box::new(|_, _| {}),
            drill: Arc::new(|_| None),
            is_over: Box::new(|_| false),
            events: Vec::new(),
        }
    }
}

pub(super) struct Machine<C> {
    number: usize,
    pub(super) game: Game<C>,
    pub(super) client: Option<Client<C>>,
    /// The time for a tick, and for a restore. None if its work is timed.
    pub(super) costs: Option<[Duration; 2]>,
    /// The time that its work has taken.
    pub(super) busy: Duration,
    lives: Vec<Life>,
    busy_until: Duration,
    ran_at: VecDeque<(Tick, Duration)>,
    /// The first wrong tick and when it was run, until the peer has caught up again.
    diverged: Option<(Tick, Duration)>,
}

impl<C: Command> Machine<C> {
    pub(super) fn new(number: usize, game: &Game<C>) -> Machine<C> {
        Machine {
            number,
            game: game.clone(),
            client: None,
            costs: Some([Duration::ZERO; 2]),
            busy: Duration::ZERO,
            lives: Vec::new(),
            busy_until: Duration::ZERO,
            ran_at: VecDeque::new(),
            diverged: None,
        }
    }

    pub(super) fn lives(&self) -> &[Life] {
        &self.lives
    }

    /// Starts a new process.
    pub(super) fn launch(&mut self, config: ClientConfig) {
        self.kill();
        let client = self.client.insert(Client::new(&self.game, config));
        (client.session.commands.released, self.diverged) = (Some(Vec::new()), None);
        self.lives.push(Life::default());
    }

    pub(super) fn kill(&mut self) {
        self.note_released();
        if let Some((client, life)) = self.client.take().zip(self.lives.last_mut()) {
            life.response_times = client.response_times().clone();
        }
    }

    /// A command that named a predicted entity goes out with that entity's true `Id`.
    fn note_released(&mut self) {
        let (Some(client), Some(life)) = (&mut self.client, self.lives.last_mut()) else { return };
        let released = client.session.commands.released.iter_mut().flat_map(|it| it.drain(..));
        for (serial, input) in released {
            life.given.get_mut(serial as usize).into_iter().for_each(|it| it.clone_from(&input));
        }
    }

    fn work_for(&mut self, time: Duration) {
        (self.busy_until, self.busy) = (self.busy_until + time, self.busy + time);
    }

    /// Takes one step of the client, and the time that it costs. Says whether a tick was shown.
    fn step_client(&mut self, now: Duration, plan: &Plan) -> bool {
        let Some(client) = &mut self.client else { return false };
        let tick_cost = self.costs.map(|[tick, _]| tick);
        client.session.stopwatch.assumed_tick = tick_cost;
        let read = plan.client.prediction.as_ref().map(|it| it.stopwatch);
        let read = || tick_cost.map_or_else(read.unwrap_or(system_time), |_| Duration::ZERO);
        let head = |client: &Client<C>| client.peer().map(|peer| peer.tick().get());
        let (first, before, start) = (head(client), client.ticks_run(), read());
        let has_ticked = client.step(now);
        let (ticks, time) = ((client.ticks_run() - before) as u32, read().saturating_sub(start));
        if let Some((first, last)) = first.zip(head(client)).filter(|_| ticks > 0) {
            self.ran_at.drain(..self.ran_at.len().saturating_sub(REMEMBERED_TICKS));
            self.ran_at.extend((first..last).map(|before| (Tick::new(before + 1), now)));
        }
        self.work_for(tick_cost.map_or(time, |tick| tick * ticks));
        has_ticked
    }

    pub(super) fn plan_drill(&mut self, tick: Tick, choose: &Choose) {
        self.client
            .iter_mut()
            .for_each(|client| client.session.drills.plan(tick, Arc::clone(choose)));
    }

    pub(super) fn submit(&mut self, command: &C, is_tracked: bool) -> Result<CommandHandle, Error> {
        let (Some(client), Some(life)) = (&mut self.client, self.lives.last_mut()) else {
            return Err(Error::Invalid("that peer has no process".to_owned()));
        };
        let handle = client.give(command, is_tracked)?;
        if let Some((seat, peer)) = client.role().and_then(Role::seat).zip(client.peer()) {
            life.given.push(peer.encode(Player::new(seat), command)?);
        }
        Ok(handle)
    }

    /// Runs one frame.
    pub(super) fn step(
        &mut self,
        network: &mut Network,
        hosts: &mut Hosts<C>,
        plan: &Plan,
    ) -> Result<(), Error> {
        let (now, Some(client)) = (network.now, &mut self.client) else { return Ok(()) };
        network.deliver_down(self.number, &mut client.session, plan);
        if self.busy_until > now {
            return Ok(());
        }
        // What it did in its last spell of work leaves only now.
        network.send_up(self.number, &mut client.session);
        self.busy_until = self.busy_until.max(now - QUANTUM);
        for _ in 0..plan.client.ticks_per_frame {
            let has_ticked = self.busy_until <= now && self.step_client(now, plan);
            if has_ticked {
                self.after_tick(hosts)?;
            }
            self.take_events(network, hosts)?;
            if !has_ticked {
                break;
            }
        }
        self.note_released();
        let (Some(client), Some(life)) = (&mut self.client, self.lives.last_mut()) else {
            return Ok(());
        };
        life.confirmed = life.given.len().saturating_sub(client.stats().unconfirmed_commands);
        if let Some((tick, since)) =
            self.diverged.take_if(|_| client.status() == ClientStatus::Playing)
            && let Some(desync) = network.desync(self.number, tick)
        {
            desync.repaired_in = Some(now - since);
            desync.cover(now);
        }
        if self.busy_until <= now {
            network.send_up(self.number, &mut client.session);
        }
        Ok(())
    }

    fn after_tick(&mut self, hosts: &mut Hosts<C>) -> Result<(), Error> {
        let Some(client) = &mut self.client else { return Ok(()) };
        // A bot holds no `Id` from one tick to the next.
        let _ = client.take_renames();
        let (Some(verified), Some(view)) = (client.peer(), client.view()) else { return Ok(()) };
        if verified.fault().is_some() {
            return Ok(());
        }
        let seat = client.role().and_then(Role::seat);
        let commands = seat.map(|seat| (hosts.bots)(view, Player::new(seat)));
        if (hosts.is_over)(verified) {
            client.declare_over();
        }
        commands.iter().flatten().try_for_each(|command| self.submit(command, false).map(drop))
    }

    fn take_events(&mut self, network: &mut Network, hosts: &mut Hosts<C>) -> Result<(), Error> {
        let Some(client) = &mut self.client else { return Ok(()) };
        let (restore_cost, mut restores) = (self.costs.unwrap_or_default()[1], 0);
        while let Some(event) = client.poll_event() {
            match &event {
                ClientEvent::Joined { .. } => {
                    restores += 1;
                    if let Some(joined) = client.peer_mut() {
                        (hosts.on_join)(self.number, joined);
                    }
                }
                ClientEvent::Repaired { .. } => {
                    restores += 1;
                    let done_at = network.now.max(self.busy_until + restore_cost * restores);
                    if let Some((tick, since)) = self.diverged
                        && let Some(desync) = network.desync(self.number, tick)
                    {
                        desync.restored_in = Some(done_at - since);
                        [since, done_at].into_iter().for_each(|moment| desync.cover(moment));
                    }
                }
                ClientEvent::Desync { tick } => {
                    self.diverged = self.ran_at.iter().rfind(|(ran, _)| ran == tick).copied();
                }
                ClientEvent::Drilled { damage: Err(error), .. } => return Err(error.clone()),
                _ => {}
            }
            hosts.events.push((self.number, event));
        }
        while let Some(event) = client.poll_game_event() {
            (hosts.on_game_event)(self.number, event);
        }
        self.work_for(restore_cost * restores);
        Ok(())
    }
}
