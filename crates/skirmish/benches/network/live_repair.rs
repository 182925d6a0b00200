//! Repairs by the real clock, since the simulated server's work takes no time. A server with its own
//! background threads and one client on a second thread are joined by a delay line.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use instep::cli::App;
use instep::net::{
    Client, ClientConfig, ClientEvent, ClientStatus, Keys, Lane, Reason, Role, Server,
    ServerConfig, ServerEvent, ServerStatus,
};
use instep::prelude::*;
use skirmish::{Command, Skirmish};

use crate::Outcome;

pub(crate) const ROUND_TRIP: Duration = Duration::from_millis(100);
pub(crate) const BITS_PER_SECOND: u64 = 20_000_000;

/// They are at every distance from the history's copies, and clear of the keyframes.
const WRONG_TICKS: [u32; 5] = [100, 161, 222, 283, 344];
/// The ticks from a wrong one on that count as during its repair, or that of its evidence.
const REPAIR_TICKS: u32 = 30;
/// Before it, the client is still joining.
const FIRST_TIMED_TICK: u32 = 40;
const LAST_TICK: u32 = 399;
const NAP: Duration = Duration::from_millis(1);

/// One direction of the link: its messages, each with when it arrives.
#[derive(Default)]
struct Wire(Mutex<VecDeque<(Duration, Vec<u8>)>>);

impl Wire {
    fn send(&self, now: Duration, mut poll: impl FnMut(Lane) -> Option<Vec<u8>>) {
        let (mut queue, soonest) = (self.0.lock().unwrap(), now + ROUND_TRIP / 2);
        while let Some(message) = poll(Lane::Live).or_else(|| poll(Lane::Bulk)) {
            let on_line = Duration::from_secs(8 * message.len() as u64) / BITS_PER_SECOND as u32;
            let free_at = queue.back().map_or(soonest, |last| soonest.max(last.0));
            queue.push_back((free_at + on_line, message));
        }
    }

    fn receive(&self, now: Duration) -> Option<Vec<u8>> {
        let arrived = self.0.lock().unwrap().pop_front_if(|(arrival, _)| *arrival <= now);
        arrived.map(|(_, message)| message)
    }
}

/// What the server's thread did for one tick.
struct Served {
    /// When the tick was handed to the transport.
    sent_at: Duration,
    /// The time to make the tick, and for what the server did next, which is copying if that is due.
    /// None if the server was behind, and made another tick too.
    costs: Option<[Duration; 2]>,
}

/// Gives each tick, and how many repairs were by difference.
fn serve(mut server: Server, start: Instant, [up, down]: &[Wire; 2]) -> (Vec<Served>, usize) {
    let (link, mut ticks, mut repairs) = (server.connect(start.elapsed()), Vec::new(), 0);
    while server.status() != ServerStatus::Over {
        let now = start.elapsed();
        std::iter::from_fn(|| up.receive(now)).for_each(|it| server.receive(now, link, &it));
        let has_ticked = server.advance(now);
        down.send(start.elapsed(), |lane| server.poll_transmit(link, lane));
        let sent_at = start.elapsed();
        if has_ticked {
            let has_ticked_again = server.advance(now);
            let (making, after) = (sent_at - now, start.elapsed() - sent_at);
            if has_ticked_again {
                ticks.push(Served { sent_at, costs: None });
                ticks.push(Served { sent_at: sent_at + after, costs: None });
            } else {
                ticks.push(Served { sent_at, costs: Some([making, after]) });
            }
        }
        let is_repair =
            |it: &ServerEvent| matches!(it, ServerEvent::Repaired { is_by_difference: true, .. });
        repairs += std::iter::from_fn(|| server.poll_event()).filter(is_repair).count();
        thread::sleep(server.time_to_wait(start.elapsed()).min(NAP));
    }
    down.send(start.elapsed(), |lane| server.poll_transmit(link, lane));
    (ticks, repairs)
}

/// Gives the time of each repair, from the start of the wrong tick until the client has caught up.
fn play(
    client: &mut Client<Command>,
    start: Instant,
    [up, down]: &[Wire; 2],
) -> Result<Vec<Duration>, instep::Error> {
    let (mut repairs, mut wrong_since) = (Vec::new(), None);
    WRONG_TICKS.into_iter().for_each(|tick| client.drill(Tick::new(tick), Skirmish::drill));
    client.connect(start.elapsed());
    while !matches!(client.status(), ClientStatus::Ended | ClientStatus::Offline) {
        let now = start.elapsed();
        std::iter::from_fn(|| down.receive(now)).for_each(|it| client.receive(now, &it));
        let has_ticked = client.step(now);
        up.send(start.elapsed(), |lane| client.poll_transmit(lane));
        while let Some(event) = client.poll_event() {
            wrong_since =
                wrong_since.or(matches!(event, ClientEvent::Desync { .. }).then_some(now));
        }
        let is_level = client.status() == ClientStatus::Playing;
        repairs.extend(wrong_since.take_if(|_| is_level).map(|since| start.elapsed() - since));
        match client.peer().filter(|_| has_ticked) {
            Some(view) => {
                Skirmish::bot(view, Player::new(0)).iter().try_for_each(|it| client.submit(it))?;
            }
            None => thread::sleep(NAP),
        }
    }
    Ok(repairs)
}

fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn print_ticks(ticks: &[Served], period: Duration) {
    let (mut usual, mut meanwhile) = (Vec::new(), Vec::new());
    let (mut making, mut after) = (Duration::ZERO, Duration::ZERO);
    let first_due = ticks[0].sent_at - ticks[0].costs.unwrap_or_default()[0];
    for (tick, served) in (1..).zip(ticks).filter(|(tick, _)| *tick >= FIRST_TIMED_TICK) {
        let delay = served.sent_at.saturating_sub(first_due + period * (tick - 1));
        if WRONG_TICKS.iter().any(|&wrong| (wrong..wrong + REPAIR_TICKS).contains(&tick)) {
            meanwhile.push(delay);
        } else {
            usual.push(delay);
            let costs = served.costs.unwrap_or_default();
            (making, after) = (making + costs[0], after + costs[1]);
        }
    }
    println!("From when a tick is due until it is sent. The target is no later during a repair.");
    for (name, mut delays) in [("usually", usual), ("during a repair", meanwhile)] {
        delays.sort_unstable();
        let [median, high, most] =
            [50, 95, 100].map(|it| ms(delays[(delays.len() - 1) * it / 100]));
        println!("{name:15}  median {median:5.1} ms, 95% {high:5.1} ms, longest {most:5.1} ms");
    }
    let share = 100.0 * after.div_duration_f64(making);
    println!("Keeping the history: {share:.1}% of the server's tick. The target is 15%.");
}

pub(crate) fn measure(setup: &Setup) -> Outcome {
    let (game, keys) = (skirmish::game()?, Keys::new([0; 32]));
    let mut config = ServerConfig::new(&keys, 1);
    config.last_tick = Some(Tick::new(LAST_TICK));
    let server = Server::new(&game, game.start(setup.clone())?, config)?;
    let mut client = Client::new(&game, ClientConfig::new(keys.pass(Role::Player(0))));
    let (period, start, wires) = (server.period(), Instant::now(), Default::default());
    let (served, repairs) = thread::scope(|scope| {
        let served = scope.spawn(|| serve(server, start, &wires));
        let repairs = play(&mut client, start, &wires);
        (served.join(), repairs)
    });
    let (ticks, by_difference) = served.map_err(|_| "the server panicked")?;
    if client.farewell().is_none_or(|last| last.reason != Reason::Finished) {
        return Err(format!("the client did not finish: {:?}", client.farewell()).into());
    }
    let repairs: Vec<_> = repairs?.into_iter().map(|time| time.as_millis()).collect();
    println!(
        "One wrong field, {} times, {by_difference} by difference: level after {repairs:?} ms. The target is 600.",
        WRONG_TICKS.len()
    );
    print_ticks(&ticks, period);
    Ok(())
}
