//! The part that is the server, alone or hosting, with the bots.

use std::sync::Arc;
use std::time::Duration;

use instep_core::{Command, Error, Game, Player, Sim, Tick};
#[cfg(feature = "quic")]
use instep_net::quic::Port;
use instep_net::{Keys, Role, Server, ServerConfig, ServerStatus};
use instep_replay::{Build, Recorder, Recording};

use crate::loopback::ServerEnd;
use crate::mailbox::{Mailbox, POLL, Part};
use crate::{Bot, MatchEvent, MatchOptions};

pub(crate) struct Host<C> {
    pub(crate) server: Server,
    loopback: ServerEnd,
    #[cfg(feature = "quic")]
    pub(crate) port: Option<Port>,
    mailbox: Arc<Mailbox>,
    bot: Option<Bot<C>>,
    bot_seats: Vec<u8>,
    /// The seats that are waited for.
    people: usize,
    /// The tick after which the bots last gave commands.
    bots_played: Option<Tick>,
    speed: f64,
}

impl<C: Command> Host<C> {
    pub(crate) fn new(
        (game, sim): (&Game<C>, Sim<C>),
        (keys, loopback): (&Keys, ServerEnd),
        own: Option<u8>,
        mailbox: &Arc<Mailbox>,
        options: &mut MatchOptions<C>,
    ) -> Result<Host<C>, Error> {
        let (seats, bots) = (options.seats, &options.bot_seats);
        if let Some(seat) = bots.iter().chain(&own).find(|&&seat| seat >= seats) {
            return Err(Error::Invalid(format!("there is no seat {seat} among {seats} seats")));
        } else if let Some(own) = own.filter(|own| bots.contains(own)) {
            return Err(Error::Invalid(format!("seat {own} is both this player's and a bot's")));
        }
        let bot_seats: Vec<u8> = (0..seats).filter(|seat| bots.contains(seat)).collect();
        let people = usize::from(seats) - bot_seats.len();
        let mut config = ServerConfig::new(keys, seats);
        (config.program, config.version) = (options.program.clone(), options.version.clone());
        (config.last_tick, config.uses_threads) = (options.last_tick, options.uses_threads);
        if people == 1 && own.is_some() {
            // A player's repairs are limited for the sake of the other players.
            config.limits.repairs = u32::MAX;
        }
        (options.configure_server)(&mut config);
        let recording = Recording::new(Build::of(&options.program, &options.version, &sim));
        let recorder = options.record.take().map(|out| Recorder::start(out, &sim, recording));
        let mut server = Server::new(game, sim, config)?;
        match (recorder.transpose()?, options.synced_file.take()) {
            (Some(recorder), Some(file)) => {
                server.record_durably(recorder, move || file.sync_data())?
            }
            (Some(recorder), None) => server.record(recorder)?,
            (None, _) => {}
        }
        Ok(Host {
            server,
            loopback,
            #[cfg(feature = "quic")]
            port: None,
            mailbox: Arc::clone(mailbox),
            bot: options.bot,
            bot_seats,
            people,
            bots_played: None,
            speed: 1.0,
        })
    }

    fn play_bots(&mut self) {
        let (tick, server) = (Some(self.server.tick()), &mut self.server);
        let Some(bot) = self.bot.filter(|_| server.status() == ServerStatus::Playing) else {
            return;
        };
        if std::mem::replace(&mut self.bots_played, tick) == tick {
            return;
        }
        for &seat in &self.bot_seats {
            let commands = server.view().map(|view| bot(view, Player::new(seat)));
            let commands = commands.iter().flatten();
            let refusal = commands.filter_map(|it| server.issue_for(seat, it).err()).last();
            refusal.into_iter().for_each(|it| self.mailbox.notify(MatchEvent::CommandRefused(it)));
        }
    }

    fn follow_controls(&mut self) {
        let controls = *self.mailbox.controls();
        if controls.is_paused != self.server.is_paused() {
            self.server.set_paused(controls.is_paused);
        }
        if controls.speed != self.speed && self.server.set_speed(controls.speed).is_ok() {
            self.speed = controls.speed;
        }
        let running = self.server.peers().filter(|it| it.is_running && it.role != Role::Spectator);
        if self.server.status() == ServerStatus::Gathering && running.count() == self.people {
            self.server.start();
        }
    }
}

impl<C> Host<C> {
    fn exchange(&mut self) {
        self.loopback.exchange(&mut self.server, self.mailbox.now());
        #[cfg(feature = "quic")]
        self.port.iter_mut().for_each(|port| port.exchange(&mut self.server, self.mailbox.now()));
    }
}

impl<C: Command> Part for Host<C> {
    fn turn(&mut self) -> Duration {
        self.exchange();
        self.follow_controls();
        let has_ticked = self.server.advance(self.mailbox.now());
        self.exchange();
        self.play_bots();
        while let Some(event) = self.server.poll_event() {
            self.mailbox.notify(MatchEvent::Server(event));
        }
        match has_ticked {
            true => Duration::ZERO,
            false => self.server.time_to_wait(self.mailbox.now()).min(POLL),
        }
    }

    #[cfg(feature = "quic")]
    fn wait(&self, longest: Duration) {
        match &self.port {
            Some(port) => port.wait(longest),
            None => std::thread::sleep(longest),
        }
    }
}

impl<C> Drop for Host<C> {
    fn drop(&mut self) {
        self.exchange();
        self.server.close();
        self.exchange();
    }
}
