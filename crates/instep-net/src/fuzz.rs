//! Ways for a fuzzer to reach a server and a client that are past their handshake. It is no API.
//!
//! The bytes are a byte of flags, and then messages, each after its length as a little-endian
//! `u16`. A tick passes after each. Flag 1 makes the match a relay, flag 2 has the honest
//! traffic that follows be delivered as well, and flag 4 has the clients predict.

use std::time::Duration;

use instep_core::{Command, Error, Game, Setup};

use crate::{
    Client, ClientConfig, Keys, Lane, Link, Mode, PredictionConfig, Role, Server, ServerConfig,
};

const MAX_MESSAGES: usize = 64;

struct Harness<C> {
    now: Duration,
    server: Server,
    clients: Vec<(Link, Client<C>)>,
}

impl<C: Command> Harness<C> {
    /// Three players, some ticks into their match.
    fn new(game: &Game<C>, setup: Setup, flags: u8) -> Result<Harness<C>, Error> {
        let keys = Keys::new([0; 32]);
        let mut config = ServerConfig::new(&keys, 3);
        (config.uses_threads, config.seed) = (false, Some(0));
        config.mode = if flags & 1 != 0 { Mode::Relay } else { Mode::Authority };
        let mut server = Server::new(game, game.start(setup)?, config)?;
        let seat = |seat| {
            let mut config = ClientConfig::new(keys.pass(Role::Player(seat)));
            // No clock is read, so that an input repeats.
            let prediction =
                PredictionConfig { stopwatch: Duration::default, ..PredictionConfig::new(8) };
            config.prediction = (flags & 4 != 0).then_some(prediction);
            let mut client = Client::new(game, config);
            client.connect(Duration::ZERO);
            (server.connect(Duration::ZERO), client)
        };
        let clients = (0..3).map(seat).collect();
        let mut harness = Harness { now: Duration::ZERO, server, clients };
        (0..6).for_each(|_| harness.turn(true));
        Ok(harness)
    }

    fn turn(&mut self, has_seat_0: bool) {
        self.now += self.server.period();
        while self.server.advance(self.now) {}
        for (link, client) in &mut self.clients[usize::from(!has_seat_0)..] {
            for lane in [Lane::Live, Lane::Bulk] {
                while let Some(message) = self.server.poll_transmit(*link, lane) {
                    client.receive(self.now, &message);
                }
            }
            self.server.poll_datagram(*link).iter().for_each(|it| client.receive(self.now, it));
            client.advance(self.now);
            for lane in [Lane::Live, Lane::Bulk] {
                while let Some(message) = client.poll_transmit(lane) {
                    self.server.receive(self.now, *link, &message);
                }
            }
            client
                .poll_datagram(self.now)
                .iter()
                .for_each(|it| self.server.receive(self.now, *link, it));
        }
    }
}

fn split(bytes: &[u8]) -> (u8, impl Iterator<Item = &[u8]>) {
    let (&flags, mut rest) = bytes.split_first().unwrap_or((&0, &[]));
    let messages = std::iter::from_fn(move || {
        let (length, after) = rest.split_first_chunk()?;
        let message;
        (message, rest) = after.split_at(usize::from(u16::from_le_bytes(*length)).min(after.len()));
        Some(message)
    });
    (flags, messages.take(MAX_MESSAGES))
}

/// Gives a server the messages as seat 0's.
///
/// # Errors
/// If the match does not start.
///
/// # Panics
/// If either of the two honest players is harmed.
pub fn server<C: Command>(game: &Game<C>, setup: Setup, bytes: &[u8]) -> Result<(), Error> {
    let (flags, messages) = split(bytes);
    let mut harness = Harness::new(game, setup, flags)?;
    for message in messages {
        harness.server.receive(harness.now, harness.clients[0].0, message);
        harness.turn(flags & 2 != 0);
    }
    harness.server.end();
    // A command that panics takes a relay some turns to void.
    (0..MAX_MESSAGES).for_each(|_| harness.turn(false));
    harness.server.close();
    harness.turn(false);
    for (_, honest) in &harness.clients[1..] {
        let state = honest.peer().map(|peer| (peer.tick(), peer.hash()));
        let is_unharmed = state == Some(harness.server.agreed()) && honest.stats().resyncs == 0;
        assert!(
            is_unharmed || harness.server.fault().is_some(),
            "an honest player ended at {state:?}"
        );
    }
    Ok(())
}

/// Gives a client the messages as its server's.
///
/// # Errors
/// If the match does not start.
pub fn client<C: Command>(game: &Game<C>, setup: Setup, bytes: &[u8]) -> Result<(), Error> {
    let (flags, messages) = split(bytes);
    let mut harness = Harness::new(game, setup, flags)?;
    for message in messages {
        let (_, client) = &mut harness.clients[0];
        client.receive(harness.now, message);
        client.advance(harness.now);
        let _ = (client.fraction(harness.now), client.time_to_wait(harness.now), client.evidence());
        let _ = (client.stats(), client.poll_datagram(harness.now));
        harness.turn(flags & 2 != 0);
    }
    Ok(())
}
