//! A server in a studio's own loop, over its own transport. Here that is a pair of queues for each
//! player; it could as well be Steam's sockets. One player is corrupted, and is repaired.
//!
//! `cargo run -p instep --example embedded_server`.

use std::collections::VecDeque;
use std::time::Duration;

use instep::net::{
    Client, ClientConfig, FieldPath, Keys, Lane, Link, Role, Server, ServerConfig, ServerEvent,
};
use instep::{Error, Game, Inputs, Phase, Setup, SingleMut, Tick};

#[instep::command("bid")]
struct Bid(u32);

#[instep::singleton("pot")]
#[derive(Default)]
struct Pot {
    coins: u32,
}

fn collect(bids: Inputs<Bid>, mut pot: SingleMut<Pot>) {
    pot.coins = bids.iter().fold(pot.coins, |coins, (_, bid)| coins.saturating_add(bid.0));
}

/// The studio's transport: whole messages, once each and in order.
struct Connection {
    link: Link,
    up: VecDeque<Vec<u8>>,
    down: VecDeque<Vec<u8>>,
}

/// How many messages it takes before it has delivered any.
const ROOM: usize = 64;

fn server_frame(server: &mut Server, connections: &mut [Connection], now: Duration) {
    for connection in &mut *connections {
        connection.up.drain(..).for_each(|message| server.receive(now, connection.link, &message));
    }
    while server.advance(now) {}
    for Connection { link, down, .. } in connections {
        for lane in [Lane::Live, Lane::Bulk] {
            while down.len() < ROOM
                && let Some(message) = server.poll_transmit(*link, lane)
            {
                down.push_back(message);
            }
        }
        // A real transport would close the connection once `server.is_open(*link)` is false.
    }
    while let Some(event) = server.poll_event() {
        match event {
            ServerEvent::Desync { role, tick, .. } => println!("{role} diverged at tick {tick}"),
            ServerEvent::Repaired { role, .. } => println!("{role} is repaired"),
            ServerEvent::Evidence { bytes, .. } => println!("{} bytes of evidence", bytes.len()),
            _ => {}
        }
    }
}

/// What would happen on a player's machine.
fn player_frame(
    client: &mut Client<Bid>,
    connection: &mut Connection,
    now: Duration,
) -> Result<(), Error> {
    connection.down.drain(..).for_each(|message| client.receive(now, &message));
    if client.advance(now) > 0 {
        client.submit(&Bid(1))?;
    }
    for lane in [Lane::Live, Lane::Bulk] {
        connection.up.extend(std::iter::from_fn(|| client.poll_transmit(lane)));
    }
    Ok(())
}

fn main() -> Result<(), Error> {
    let game =
        Game::<Bid>::builder("pot").singleton::<Pot>().system(Phase::Input, collect).build()?;
    // Real keys are 32 random bytes, and each player is sent its pass in private.
    let keys = Keys::new([7; 32]);
    let mut config = ServerConfig::new(&keys, 2);
    config.last_tick = Some(Tick::new(40));
    let mut server = Server::new(&game, game.start(Setup::seeded(1))?, config)?;

    let start = std::time::Instant::now();
    let mut clients =
        [0, 1].map(|seat| Client::new(&game, ClientConfig::new(keys.pass(Role::Player(seat)))));
    let mut connections = clients.each_mut().map(|client| {
        client.connect(start.elapsed());
        Connection {
            link: server.connect(start.elapsed()),
            up: VecDeque::new(),
            down: VecDeque::new(),
        }
    });
    clients[1].drill(Tick::new(10), |_| Some(FieldPath::of_singleton("pot.coins")));

    while clients.iter().any(|client| client.farewell().is_none()) {
        server_frame(&mut server, &mut connections, start.elapsed());
        for (client, connection) in clients.iter_mut().zip(&mut connections) {
            player_frame(client, connection, start.elapsed())?;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    let (tick, hash) = server.agreed();
    assert!(clients.iter().all(|client| client.peer().is_some_and(|peer| peer.hash() == hash)));
    println!("all agree on {hash} at tick {tick}");
    Ok(())
}
