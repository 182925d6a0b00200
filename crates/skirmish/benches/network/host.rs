//! A real `instep host` under load. Its players are in this process. They do not simulate, but they
//! report every tick, and give the commands that the siege's bots gave in a match of the same seed.

use std::error::Error;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use instep::cli::App;
use instep::net::quic::load::{self, Played, Script};
use instep::prelude::*;
use serde_json::json;
use skirmish::{Options, Skirmish};
use tempfile::TempDir;

use crate::Outcome;
use crate::matchmaker::{Booking, Matchmaker};

pub(crate) const MATCHES: usize = 250;
pub(crate) const TICKS: u32 = 1200;
pub(crate) const SHORT_MATCHES: usize = 2000;
const SHORT_TICKS: u32 = 20;
/// The short matches run this many at a time.
const WAVE: usize = 50;
const PLAYERS: u8 = 4;
const AGENTS: u32 = 200;
const SEEDS: u64 = 8;
/// Linux gives processor time in these.
const JIFFIES_PER_SECOND: f64 = 100.0;

type Fallible<T> = Result<T, Box<dyn Error>>;

struct Host {
    process: Child,
    api: Matchmaker,
    ticks: u32,
    /// For each seed, each seat's commands.
    scripts: Vec<Vec<Script>>,
    _data: TempDir,
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn scripts(seed: u64, ticks: u32) -> Fallible<Vec<Script>> {
    let options = Options { agents: Some(AGENTS), map: None };
    let mut sim = skirmish::game()?.start(skirmish::setup(None, Some(seed), &options)?)?;
    let (mut scripts, mut inputs) = (vec![Vec::new(); PLAYERS.into()], Vec::new());
    for _ in 0..ticks {
        sim.step_inputs(&std::mem::take(&mut inputs))?;
        for (player, script) in (0..PLAYERS).map(Player::new).zip(&mut scripts) {
            let commands = Skirmish::bot(&sim, player);
            let own = commands.iter().map(|command| sim.encode(player, command));
            let own = own.collect::<Result<Vec<_>, _>>()?;
            script.push(own.iter().map(|input| input.bytes().to_vec()).collect());
            inputs.extend(own);
        }
    }
    Ok(scripts.into_iter().map(Script::from).collect())
}

/// The processor time that a process has used, in seconds.
fn busy_seconds(pid: u32) -> Fallible<f64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let user_and_system = stat.rsplit(')').next().unwrap_or_default().split(' ').skip(12).take(2);
    Ok(user_and_system.map(str::parse::<f64>).sum::<Result<f64, _>>()? / JIFFIES_PER_SECOND)
}

impl Host {
    fn start(matches: usize, ticks: u32) -> Fallible<Host> {
        let scripts = (0..SEEDS).map(|seed| scripts(seed, ticks)).collect::<Fallible<_>>()?;
        // The system's own temporary folder may be in memory.
        let data = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
        let line = format!("host --json --quiet --agents {AGENTS} --max-matches {matches} --data");
        let mut command = Command::new(env!("CARGO_BIN_EXE_instep"));
        let mut process =
            command.args(line.split(' ')).arg(data.path()).stdout(Stdio::piped()).spawn()?;
        let mut announced = String::new();
        BufReader::new(process.stdout.as_mut().ok_or("no pipe")?).read_line(&mut announced)?;
        let api = Matchmaker::new(&announced, data.path());
        Ok(Host { process, api, ticks, scripts, _data: data })
    }

    /// `VmRSS` is the memory that it has now, and `VmHWM` the most that it has had.
    fn megabytes(&self, key: &str) -> Fallible<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let line = status.lines().find(|line| line.starts_with(key));
        let kibibytes = line.and_then(|line| line.split_whitespace().nth(1)).ok_or("no memory")?;
        Ok(kibibytes.parse::<f64>()? * 1.024e-3)
    }

    /// Plays so many matches at once, to their ends. Also gives the bytes of their replays.
    fn play(&self, matches: usize) -> Fallible<(Vec<Played>, u64)> {
        let (mut bookings, mut seats) = (Vec::<Booking>::new(), Vec::new());
        for (seed, scripts) in self.scripts.iter().enumerate().cycle().take(matches) {
            let request = json!({ "seed": seed, "players": PLAYERS, "ticks": self.ticks });
            let booking = self.api.create(&request);
            for (ticket, script) in booking.tickets.iter().zip(scripts) {
                seats.push((ticket.parse()?, script.clone()));
            }
            bookings.push(booking);
        }
        let (played, mut bytes) = (load::play(&skirmish::game()?, seats)?, 0);
        for booking in &bookings {
            while self.api.report(booking)["status"] == "running" {
                thread::sleep(Duration::from_millis(20));
            }
            let report = self.api.report(booking);
            if report["status"] != "over" || report["tick"] != self.ticks {
                return Err(format!("a match went wrong: {report}").into());
            }
            bytes += fs::metadata(report["replay"].as_str().ok_or("no replay")?)?.len();
        }
        Ok((played, bytes))
    }
}

pub(crate) fn load(matches: usize, ticks: u32) -> Outcome {
    let host = Host::start(matches, ticks)?;
    let (idle, own_before) = (host.megabytes("VmRSS")?, busy_seconds(std::process::id())?);
    let began = Instant::now();
    let (played, replay_bytes) = host.play(matches)?;
    let wall = began.elapsed().as_secs_f64();
    let (busy, own) = (busy_seconds(host.process.id())?, busy_seconds(std::process::id())?);

    let rates = played.iter().map(|it| f64::from(it.ticks) / it.span.as_secs_f64());
    let longest_gap = played.iter().map(|it| it.longest_gap).max().ok_or("nobody played")?;
    println!(
        "{matches} matches of {PLAYERS} players and {AGENTS} agents, for {ticks} ticks. The slowest \
         player got {:.2} ticks a second, of 20. The longest wait for a tick was {longest_gap:.0?}.",
        rates.fold(f64::MAX, f64::min),
    );
    let (count, seconds, metric) =
        (matches as f64, f64::from(ticks) / 20.0, |it| host.api.metric(it));
    println!(
        "Matches of {seconds:.0} s took {wall:.0} s in all: the rest is by how much their starts were \
         spread. The host used {:.2} cores, and the players {:.2}. A tick's own work took {:.0} µs.",
        busy / wall,
        (own - own_before) / wall,
        1e6 * metric("tick_seconds_sum") / metric("tick_seconds_count"),
    );
    let each_second = |total: f64| total / seconds / count;
    println!(
        "A match needs {:.2} ms of processor time a second, and {:.2} MB of memory. It sends \
         {:.0} kB to its joiners, and then sends {:.1} kB and gets {:.1} kB of messages a second. \
         Its replay grows by {:.1} kB a second. The host made {:.0} syncs a second.",
        each_second(busy * 1e3),
        (host.megabytes("VmHWM")? - idle) / count,
        metric("bulk_sent_bytes_total") / 1e3 / count,
        each_second(metric("live_sent_bytes_total") / 1e3),
        each_second(metric("received_bytes_total") / 1e3),
        each_second(replay_bytes as f64 / 1e3),
        metric("sync_seconds_count") / seconds,
    );
    Ok(())
}

pub(crate) fn memory(matches: usize) -> Outcome {
    let host = Host::start(WAVE, SHORT_TICKS)?;
    for done in (WAVE..=matches).step_by(WAVE) {
        host.play(WAVE)?;
        if done % 200 == 0 {
            let files = fs::read_dir(format!("/proc/{}/fd", host.process.id()))?.count();
            let memory = host.megabytes("VmRSS")?;
            println!("After {done} matches the host has {memory:.1} MB, and {files} open files.");
        }
    }
    Ok(())
}
