//! A host is killed at random and has its disk fill, while every player gives numbered commands.
//!
//! With `INSTEP_SMALL_DISK=DIR`, the data is in that folder, and its file system is really filled.
//! Otherwise the host's limit on a file's size stands in for that.

use std::fs::{self, File};
use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use instep::net::quic::{Dialer, Ticket};
use instep::net::{Client, ClientConfig, ClientEvent, ClientStatus, Fate, Reason, Role};
use instep::replay::Replay;
use instep::{Draws, Id, Input, Player, Random, Tick};
use serde_json::json;
use tempfile::TempDir;

use super::{Booking, Host, Process, check_replay, folder, replay_of};
use crate::network::process::DEADLINE;
use crate::program::Folder;

struct Seat {
    client: Client<skirmish::Command>,
    dialer: Dialer,
    given: Vec<Input>,
    fates: Vec<Fate>,
}

impl Seat {
    fn step(&mut self, now: Duration) {
        let Seat { client, dialer, given, fates } = self;
        dialer.exchange(client, now);
        let ticks = std::iter::from_fn(|| client.step(now).then_some(())).count();
        for _ in 0..if client.status() == ClientStatus::Playing { ticks } else { 0 } {
            // The game refuses it, and the replay keeps it.
            let wall = Id::new((1 << 32) + given.len() as u64).unwrap();
            let command = skirmish::Command::Rebuild { wall };
            let sender = Player::new(client.role().and_then(Role::seat).unwrap());
            given.push(client.peer().unwrap().encode(sender, &command).unwrap());
            client.submit_tracked(&command).unwrap();
        }
        dialer.exchange(client, now);
        while let Some(event) = client.poll_event() {
            if let ClientEvent::CommandSettled { fate, .. } = event {
                fates.push(fate);
            }
        }
    }

    fn has_ended(&self) -> bool {
        self.client.status() == ClientStatus::Ended
    }
}

struct Players {
    start: Instant,
    matches: Vec<(Booking, Vec<Seat>)>,
}

impl Players {
    /// One match in four is a relay, and one in five ends by itself while the host is in trouble.
    fn new(host: &Host, count: u32) -> Players {
        let game = skirmish::game().unwrap();
        let seat = |ticket: &String| {
            let ticket: Ticket = ticket.parse().unwrap();
            let mut dialer = Dialer::new(&ticket).unwrap();
            dialer.set_patience(DEADLINE);
            let client = Client::new(&game, ClientConfig::new(ticket.pass));
            Seat { client, dialer, given: Vec::new(), fates: Vec::new() }
        };
        let book = |number: u32| {
            let (relay, ticks) = (number % 4 == 1, (number % 5 == 2).then_some(number * 20));
            let request = json!({ "scenario": "long.toml", "relay": relay, "ticks": ticks });
            let booking = host.api.create(&request);
            let seats = booking.tickets.iter().map(seat).collect();
            (booking, seats)
        };
        Players { start: Instant::now(), matches: (0..count).map(book).collect() }
    }

    fn seats(&self) -> impl Iterator<Item = &Seat> {
        self.matches.iter().flat_map(|(_, seats)| seats)
    }

    #[track_caller]
    fn play_until(&mut self, host: &Host, is_done: &dyn Fn(&Players) -> bool) {
        let began = Instant::now();
        while !is_done(self) {
            assert!(began.elapsed() < DEADLINE, "{}", host.process.log());
            let step = |seat: &mut Seat| seat.step(self.start.elapsed());
            std::thread::scope(|scope| {
                for (_, seats) in &mut self.matches {
                    scope.spawn(move || seats.iter_mut().for_each(step));
                }
            });
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Until each has given a new command, and has been told that it is on the disk.
    #[track_caller]
    fn play_on(&mut self, host: &Host) {
        let given = Vec::from_iter(self.seats().map(|seat| seat.given.len()));
        self.play_until(host, &|players| {
            players.seats().zip(&given).all(|(it, &given)| it.fates.len() > given || it.has_ended())
        });
    }

    /// Every replay plays as far as it says, and has each command in the tick that its giver was told.
    fn check_replays(&self, folder: &Folder, is_final: bool) {
        for (booking, seats) in &self.matches {
            let path = replay_of(booking);
            let found = folder.run(&format!("verify {path} --json")).objects().remove(0);
            assert!(found["verdict"] == "verified" || found["verdict"] == "truncated", "{found}");
            let mut replay = Replay::open(File::open(folder.path(&path)).unwrap()).unwrap();
            let frames = Vec::from_iter(replay.frames_from(Tick::new(0)).map_while(Result::ok));
            assert_eq!(found["tick"], frames.len());
            // A relay's newest ticks lack their hashes.
            let point = replay.resume_point().unwrap();
            let ticks = frames.iter().map(|frame| &frame.inputs[..]).chain(point.announced());
            let inputs =
                (1..).zip(ticks).flat_map(|(tick, all)| all.iter().map(move |it| (tick, it)));
            let inputs = Vec::from_iter(inputs);
            for (number, seat) in (0..).zip(seats) {
                let own = inputs.iter().filter(|(_, input)| input.sender() == Player::new(number));
                let (ticks, ran): (Vec<u32>, Vec<Input>) =
                    own.map(|&(tick, input)| (tick, input.clone())).unzip();
                assert!(seat.given.starts_with(&ran), "{path}: a command is lost or doubled");
                let told = Vec::from_iter(seat.fates.iter().map_while(Fate::tick).map(Tick::get));
                assert!(ticks.starts_with(&told), "{path}: {ticks:?} against {told:?}");
                if is_final {
                    // On a slow machine, a short match can end before a player has caught up.
                    assert!(!ran.is_empty() || seat.client.last_tick().is_some(), "{path}");
                    let late = vec![Fate::NeverRan; seat.given.len() - ran.len()];
                    assert_eq!(seat.fates[ran.len()..], late);
                }
            }
        }
    }
}

/// Starts a host for which a file that is too large is an error, and no signal.
fn start(folder: &Folder) -> Host<'_> {
    let [out, log] = ["host.out", "host.log"].map(|it| File::create(folder.path(it)).unwrap());
    let line = "trap '' XFSZ; exec \"$0\" host --data data --scenarios scenarios --json";
    let mut shell = Command::new("sh");
    shell.args(["-c", line, env!("CARGO_BIN_EXE_instep")]).current_dir(folder.path(""));
    let child = shell.stdout(out).stderr(log).spawn().unwrap();
    Host::of(Process { folder, name: "host".to_owned(), child })
}

fn set_full(host: &Host, small_disk: Option<&TempDir>, is_full: bool) {
    match small_disk.map(|disk| disk.path().join("ballast")) {
        Some(path) if is_full => {
            let mut zeros = io::Read::take(io::repeat(0), 1 << 30);
            let filled = io::copy(&mut zeros, &mut File::create(path).unwrap());
            assert_eq!(filled.unwrap_err().kind(), io::ErrorKind::StorageFull);
        }
        Some(path) => fs::remove_file(path).unwrap(),
        None => {
            let limit = format!("--fsize={}:", if is_full { "0" } else { "unlimited" });
            let pid = format!("--pid={}", host.process.child.id());
            assert!(Command::new("prlimit").args([pid, limit]).status().unwrap().success());
        }
    }
}

/// Plays until the disk has refused every replay, and for some ticks more.
fn fill_the_disk(host: &Host, small_disk: Option<&TempDir>, players: &mut Players) {
    set_full(host, small_disk, true);
    players.play_until(host, &|_| {
        let live = host.api.ask("GET /matches?live", "").json(200);
        live.as_array().unwrap().iter().all(|report| report["error"].is_string())
    });
    assert!(host.api.metric("failing_replays") > 0.0);
    host.api.ask("POST /matches", "").json(503);
    let given = players.matches[0].1[0].given.len();
    players.play_until(host, &|players| players.matches[0].1[0].given.len() > given + 5);
}

fn survive(matches: u32, kills: u32, seed: u64) {
    let (folder, mut draws) = (folder(), Draws::seeded(seed).purpose("kills"));
    let small_disk = std::env::var_os("INSTEP_SMALL_DISK").map(|it| TempDir::new_in(it).unwrap());
    let small_disk = small_disk.as_ref();
    if let Some(disk) = small_disk {
        std::os::unix::fs::symlink(disk.path(), folder.path("data")).unwrap();
    }
    let mut host = start(&folder);
    let mut players = Players::new(&host, matches);
    players.play_on(&host);
    fill_the_disk(&host, small_disk, &mut players);
    set_full(&host, small_disk, false);
    players.play_on(&host);

    let worst = draws.below(kills);
    for kill in 0..kills {
        // Some kills come while the players are still on their way back.
        let until = Instant::now() + Duration::from_millis(draws.below(300 * kills).into());
        players.play_until(&host, &|_| Instant::now() >= until);
        if kill == worst {
            fill_the_disk(&host, small_disk, &mut players);
        }
        drop(host);
        players.check_replays(&folder, false);
        host = start(&folder);
        if kill == worst {
            set_full(&host, small_disk, false);
        }
    }
    players.play_on(&host);
    let bookings = Vec::from_iter(players.matches.iter().map(|(booking, _)| booking.id.clone()));
    std::thread::scope(|scope| {
        for id in &bookings {
            let api = &host.api;
            scope.spawn(move || api.ask(&format!("DELETE /matches/{id}"), ""));
        }
        players.play_until(&host, &|players| players.seats().all(Seat::has_ended));
    });
    for (booking, seats) in &players.matches {
        let report = host.wait_for(booking, "over");
        check_replay(&folder, booking, &report);
        for Seat { client, .. } in seats {
            let farewell = client.farewell().unwrap();
            assert_eq!(farewell.reason, Reason::Finished, "{}: {farewell}", booking.id);
            assert_eq!(report["hash"], client.peer().unwrap().hash().to_string());
            assert_eq!(client.stats().resyncs, 0);
        }
    }
    players.check_replays(&folder, true);
    let run: usize = players.seats().map(|it| it.fates.iter().filter_map(Fate::tick).count()).sum();
    println!("seed {seed}: {matches} matches, {kills} kills, {run} commands that each ran once");
}

#[test]
fn a_host_with_no_match_is_not_ready_once_its_disk_has_refused_one() {
    let folder = folder();
    let host = start(&folder);
    for (is_full, codes) in [(true, [503, 503]), (false, [201, 200])] {
        set_full(&host, None, is_full);
        let made = host.api.ask("POST /matches", r#"{"scenario": "short.toml"}"#);
        assert_eq!([made.code, host.api.ask("GET /healthz?ready", "").code], codes);
    }
}

#[test]
fn two_matches_survive_a_full_disk_and_a_kill() {
    survive(2, 1, 0);
}

#[test]
#[ignore = "a seed takes a minute: `just soak-host` runs it"]
fn twenty_matches_survive_a_full_disk_and_ten_kills() {
    let seeds = std::env::var("INSTEP_SEEDS").map_or(1, |seeds| seeds.parse().unwrap());
    (0..seeds).for_each(|seed| survive(20, 10, seed));
}
