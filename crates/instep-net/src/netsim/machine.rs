//! One peer's machine: its process, and the time that its work takes.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use instep_core::{Command, Error, Game, Peer, Player, Tick, View};

use super::network::Network;
use super::report::Life;
use super::{Plan, QUANTUM};
use crate::client::Choose;
use crate::{Client, ClientConfig, ClientEvent, ClientStatus, Role};

/// The ticks for which a peer remembers when it ran them.
const REMEMBERED_TICKS: usize = 1024;

type Bots<C> = Box<dyn FnMut(&View, Player) -> Vec<C>>;
type OnJoin<C> = Box<dyn FnMut(usize, &mut Peer<C>)>;

/// What every peer's host does, and what they have all been told.
pub(super) struct Hosts<C> {
    pub(super) bots: Bots<C>,
    pub(super) on_join: OnJoin<C>,
    pub(super) drill: Choose,
    pub(super) is_over: Box<dyn Fn(&View) -> bool>,
    pub(super) events: Vec<(usize, ClientEvent)>,
}

impl<C> Hosts<C> {
    pub(super) fn idle() -> Hosts<C> {
        Hosts {
            bots: Box::new(|_, _| Vec::new()),
            on_join: Box::new(|_, _| {}),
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
    /// The time for a tick, and for a restore.
    pub(super) costs: [Duration; 2],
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
            costs: [Duration::ZERO; 2],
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
        (self.client, self.diverged) = (Some(Client::new(&self.game, config)), None);
        self.lives.push(Life::default());
    }

    pub(super) fn plan_drill(&mut self, tick: Tick, choose: &Choose) {
        self.client.iter_mut().for_each(|client| client.session.drill(tick, Arc::clone(choose)));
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
            let has_ticked = self.busy_until <= now
                && self.client.as_mut().is_some_and(|client| client.step(now));
            if has_ticked {
                self.after_tick(now, hosts)?;
            }
            self.take_events(network, hosts)?;
            if !has_ticked {
                break;
            }
        }
        let (Some(client), Some(life)) = (&mut self.client, self.lives.last_mut()) else {
            return Ok(());
        };
        life.confirmed = life.given.len().saturating_sub(client.stats().unconfirmed_commands);
        if let Some((tick, since)) =
            self.diverged.take_if(|_| client.status() == ClientStatus::Playing)
            && let Some(desync) = network.desync(self.number, tick)
        {
            desync.repaired_in = Some(now - since);
        }
        if self.busy_until <= now {
            network.send_up(self.number, &mut client.session);
        }
        Ok(())
    }

    fn after_tick(&mut self, now: Duration, hosts: &mut Hosts<C>) -> Result<(), Error> {
        let Some(client) = &mut self.client else { return Ok(()) };
        let (Some(view), Some(role)) = (client.peer(), client.role()) else { return Ok(()) };
        self.busy_until += self.costs[0];
        self.ran_at.drain(..self.ran_at.len().saturating_sub(REMEMBERED_TICKS));
        self.ran_at.push_back((view.tick(), now));
        if view.fault().is_some() {
            return Ok(());
        }
        let commands = role.seat().map(|seat| (hosts.bots)(view, Player::new(seat)));
        if (hosts.is_over)(view) {
            client.declare_over();
        }
        commands.iter().flatten().try_for_each(|command| self.submit(command))
    }

    fn take_events(&mut self, network: &mut Network, hosts: &mut Hosts<C>) -> Result<(), Error> {
        let Some(client) = &mut self.client else { return Ok(()) };
        while let Some(event) = client.poll_event() {
            match &event {
                ClientEvent::Joined { .. } => {
                    self.busy_until += self.costs[1];
                    if let Some(joined) = client.peer_mut() {
                        (hosts.on_join)(self.number, joined);
                    }
                }
                ClientEvent::Repaired { .. } => {
                    self.busy_until += self.costs[1];
                    let done_at = network.now.max(self.busy_until);
                    if let Some((tick, since)) = self.diverged
                        && let Some(desync) = network.desync(self.number, tick)
                    {
                        desync.restored_in = Some(done_at - since);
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
        Ok(())
    }
}
