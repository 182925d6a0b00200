//! One process, with one port and one thread for all its servers, hosts 100 sieges in real time.
//! Their 400 players are in a second process, on loopback. One match is made to panic.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use instep::cli::App;
use instep::net::quic::{Dialer, Identity, Listener, Ticket, random_keys};
use instep::net::{
    Client, ClientConfig, ClientStatus, Reason, Role, Server, ServerConfig, ServerStatus,
};
use instep::prelude::*;
use skirmish::{Options, Skirmish};

use crate::Outcome;

const MATCHES: u64 = 100;
const PLAYERS: u8 = 4;
const AGENTS: u32 = 200;
const TICKS: u32 = 400;
const FRAME: Duration = Duration::from_millis(5);

/// Panics halfway through the match that has the seed 0.
struct Doom;

impl Module for Doom {
    fn key(&self) -> &str {
        "doom"
    }

    fn build(
        &self,
        builder: &mut Builder,
        _: RulesVersion,
        setup: &Setup,
    ) -> Result<(), instep::Error> {
        if setup.seed() == 0 {
            builder.system(Phase::Move, |now: Now| assert!(now.get() < TICKS / 2, "as planned"));
        }
        Ok(())
    }
}

pub(crate) fn measure() -> Outcome {
    let (game, identity) = (skirmish::game()?.with_module(Doom)?, Identity::generate()?);
    let listener = Listener::bind("127.0.0.1:0", &identity)?;
    let (mut matches, mut tickets) = (Vec::new(), String::new());
    for seed in 0..MATCHES {
        let (keys, options) = (random_keys()?, Options { agents: Some(AGENTS), map: None });
        let mut config = ServerConfig::new(&keys, PLAYERS);
        config.last_tick = Some(Tick::new(TICKS));
        let server =
            Server::new(&game, game.start(skirmish::setup(None, Some(seed), &options)?)?, config)?;
        matches.push((server, listener.open(keys.match_id())?, Vec::new()));
        for pass in (0..PLAYERS).map(|seat| keys.pass(Role::Player(seat))) {
            let (address, certificate) = (listener.address().to_string(), identity.fingerprint());
            tickets += &format!("{}\n", Ticket::new(address, certificate, pass));
        }
    }
    let mut players =
        Command::new(std::env::current_exe()?).arg("players").stdin(Stdio::piped()).spawn()?;
    players.stdin.take().ok_or("no pipe")?.write_all(tickets.as_bytes())?;

    let (start, mut asleep) = (Instant::now(), Duration::ZERO);
    while matches.iter().any(|(server, ..)| server.status() != ServerStatus::Over)
        && players.try_wait()?.is_none()
    {
        let round = Instant::now();
        for (server, port, ticked_at) in &mut matches {
            port.exchange(server, start.elapsed());
            while server.advance(start.elapsed()) {
                ticked_at.push(start.elapsed());
            }
            port.exchange(server, start.elapsed());
            while server.poll_event().is_some() {}
        }
        let rest = FRAME.saturating_sub(round.elapsed());
        thread::sleep(rest);
        asleep += rest;
    }
    let busy = 1.0 - asleep.div_duration_f64(start.elapsed());
    let is_well = players.wait()?.success();
    let (faulted, sound): (Vec<_>, Vec<_>) =
        matches.iter().partition(|(server, ..)| server.fault().is_some());
    let rate = |ticked_at: &[Duration]| {
        Some(
            f64::from(TICKS - 1)
                / (*ticked_at.get(TICKS as usize - 1)? - ticked_at[0]).as_secs_f64(),
        )
    };
    let slowest =
        sound.iter().map(|(.., ticked_at)| rate(ticked_at).unwrap_or(0.0)).fold(f64::MAX, f64::min);
    let mut gaps: Vec<Duration> =
        sound.iter().flat_map(|(.., at)| at.windows(2).map(|pair| pair[1] - pair[0])).collect();
    gaps.sort_unstable();
    println!(
        "{} matches ran and {} faulted. The slowest made {slowest:.2} ticks a second, of 20. 99% of ticks came within {:?} of the last. The servers' thread was busy {:.0}% of the time.",
        sound.len(),
        faulted.len(),
        gaps.get(gaps.len() * 99 / 100).ok_or("no ticks")?,
        busy * 100.0,
    );
    if is_well && faulted.len() == 1 { Ok(()) } else { Err("a match went wrong".into()) }
}

/// The players' process. It reads its tickets from standard input.
pub(crate) fn play() -> Outcome {
    let (game, mut players) = (skirmish::game()?.with_module(Doom)?, Vec::new());
    for line in io::stdin().lines() {
        let ticket: Ticket = line?.parse()?;
        players.push((
            Client::new(&game, ClientConfig::new(ticket.pass.clone())),
            Dialer::new(&ticket)?,
        ));
    }
    let start = Instant::now();
    while players.iter().any(|(client, _)| client.status() != ClientStatus::Ended) {
        // One tick each a round, so that on a busy machine all fall behind alike and none falls silent.
        let mut is_idle = true;
        for (client, dialer) in &mut players {
            dialer.exchange(client, start.elapsed());
            if client.step(start.elapsed()) {
                is_idle = false;
                let seat = client.role().and_then(Role::seat).map(Player::new);
                let orders =
                    client.peer().zip(seat).map(|(view, player)| Skirmish::bot(view, player));
                orders.iter().flatten().try_for_each(|order| client.submit(order))?;
            }
            dialer.exchange(client, start.elapsed());
        }
        if is_idle {
            thread::sleep(FRAME);
        }
    }
    let count = |reason| {
        players
            .iter()
            .filter(|(client, _)| client.farewell().is_some_and(|last| last.reason == reason))
            .count()
    };
    let (finished, faulted) = (count(Reason::Finished), count(Reason::Fault));
    println!(
        "{finished} players finished on the right hash, and {faulted} were told of the fault."
    );
    let mut farewells = players.iter().filter_map(|(client, _)| client.farewell());
    let lost = farewells.find(|last| !matches!(last.reason, Reason::Finished | Reason::Fault));
    lost.map_or(Ok(()), |last| Err(format!("a player was lost: {last}").into()))
}
