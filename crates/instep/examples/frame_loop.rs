//! A client that predicts, in a game's frame loop, over QUIC. A server on another thread gives it a
//! match to join.
//!
//! `cargo run -p instep --features quic --example frame_loop`.

use std::error::Error;
use std::thread;
use std::time::{Duration, Instant};

use instep::net::quic::{Dialer, Identity, Listener, Ticket, random_keys};
use instep::net::{
    Client, ClientConfig, ClientEvent, ClientStatus, PredictionConfig, Role, Server, ServerConfig,
};
use instep::predict::EventStatus;
use instep::{Emit, Fx, Game, Inputs, Phase, Setup, SingleMut, Tick, View, Watcher};

const FRAME: Duration = Duration::from_micros(16_667);

#[instep::command("push")]
struct Push(Fx);

#[instep::singleton("cart")]
#[derive(Default)]
struct Cart {
    at: Fx,
    speed: Fx,
}

#[instep::event("creaked")]
struct Creaked;

fn roll(pushes: Inputs<Push>, mut cart: SingleMut<Cart>, mut creaked: Emit<Creaked>) {
    pushes.iter().for_each(|_| creaked.send(Creaked));
    cart.speed = pushes.iter().fold(cart.speed, |speed, (_, push)| speed + push.0);
    cart.at = cart.at + cart.speed;
}

/// A watcher hears only of verified ticks, so no wrong guess can set a record.
#[derive(Default)]
struct TopSpeed(Fx);

impl Watcher for TopSpeed {
    fn after_tick(&mut self, view: &View) {
        self.0 = self.0.max(view.single::<Cart>().speed);
    }
}

fn play(game: &Game<Push>, ticket: &Ticket) -> Result<(), Box<dyn Error>> {
    let mut config = ClientConfig::new(ticket.pass.clone());
    config.prediction = Some(PredictionConfig::new(8));
    let mut client = Client::new(game, config);
    let (mut dialer, start) = (Dialer::new(ticket)?, Instant::now());
    // Where the cart was shown at the last two ticks.
    let (mut before, mut after) = (0.0, 0.0);
    for frame in 0.. {
        let now = start.elapsed();
        dialer.exchange(&mut client, now);
        // Input comes first, so that it is in this frame's tick.
        if client.status() == ClientStatus::Playing && frame % 30 == 0 {
            client.submit(&Push(Fx::HALF))?;
        }
        if client.advance(now) > 0 {
            before = after;
        }
        dialer.exchange(&mut client, now);

        while let Some(event) = client.poll_event() {
            match (event, client.peer_mut()) {
                (ClientEvent::Joined { .. }, Some(peer)) => peer.watch(TopSpeed::default()),
                (ClientEvent::Desync { tick, .. }, _) => {
                    let Some(own_side) = client.evidence()? else { continue };
                    std::fs::write(format!("tick-{tick}.evidence"), own_side.to_bytes()?)?;
                }
                _ => {}
            }
        }
        // A game that keeps `Id`s would apply `client.take_renames()` to them here.
        while let Some(event) = client.poll_game_event() {
            match event.status() {
                EventStatus::Cancelled => println!("fade out sound {}", event.id().get()),
                _ if event.is_new() => println!("play sound {}: {}", event.id().get(), event.key()),
                _ => {}
            }
        }
        if let Some(farewell) = client.farewell() {
            println!("{farewell}");
            if let Some(TopSpeed(speed)) = client.peer().and_then(|peer| peer.watcher()) {
                println!("the top speed was {speed}");
            }
            break;
        }
        if let Some(view) = client.view() {
            after = view.single::<Cart>().at.to_f64();
            let at = before + (after - before) * f64::from(client.fraction(now));
            println!("frame {frame:3}: the cart is at {at:.2}");
        }
        thread::sleep(FRAME);
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let game =
        Game::<Push>::builder("cart").singleton::<Cart>().system(Phase::Move, roll).build()?;
    let (keys, identity) = (random_keys()?, Identity::generate()?);
    let listener = Listener::bind("127.0.0.1:0", &identity)?;
    let (address, certificate) = (listener.address().to_string(), identity.fingerprint());
    let ticket = Ticket::new(address, certificate, keys.pass(Role::Player(0)));

    let mut config = ServerConfig::new(&keys, 1);
    config.last_tick = Some(Tick::new(30));
    let mut server = Server::new(&game, game.start(Setup::seeded(1))?, config)?;
    let mut port = listener.open(keys.match_id())?;
    thread::spawn(move || {
        let start = Instant::now();
        while server.status() != instep::net::ServerStatus::Over {
            port.wait(server.time_to_wait(start.elapsed()));
            port.exchange(&mut server, start.elapsed());
            server.advance(start.elapsed());
            port.exchange(&mut server, start.elapsed());
        }
    });
    play(&game, &ticket)
}
