//! Two real processes play the duel over QUIC, each through a proxy that delays and drops packets.

#![allow(clippy::disallowed_types, clippy::disallowed_methods, reason = "it is no game's code")]

use std::fs::{self, File};
use std::net::{SocketAddr, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

const DEADLINE: Duration = Duration::from_secs(120);
const ONE_WAY_MS: u64 = 50;
const JITTER_MS: u64 = 10;
const LOSS_PERCENT: u64 = 5;

/// Stands between one player and the server, until it is dropped.
struct Proxy {
    address: SocketAddr,
    dropped: Arc<AtomicU32>,
}

impl Proxy {
    fn new(server: SocketAddr, mut seed: u64) -> Proxy {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_nonblocking(true).unwrap();
        let proxy = Proxy { address: socket.local_addr().unwrap(), dropped: Arc::default() };
        let dropped = Arc::downgrade(&proxy.dropped);
        let mut below = move |bound: u64| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) % bound
        };
        thread::spawn(move || {
            let (mut player, mut packets, mut buffer) = (None, Vec::new(), [0; 2048]);
            while let Some(dropped) = dropped.upgrade() {
                while let Ok((length, from)) = socket.recv_from(&mut buffer) {
                    let to = if from == server { player } else { Some(server) };
                    player = if from == server { player } else { Some(from) };
                    let delay = Duration::from_millis(ONE_WAY_MS + below(JITTER_MS));
                    match to.filter(|_| below(100) >= LOSS_PERCENT) {
                        Some(to) => {
                            packets.push((Instant::now() + delay, to, buffer[..length].to_vec()))
                        }
                        None => _ = dropped.fetch_add(1, Ordering::Relaxed),
                    }
                }
                for (_, to, packet) in packets.extract_if(.., |(due, ..)| *due <= Instant::now()) {
                    // One that cannot be sent is one more that is lost.
                    let _ = socket.send_to(&packet, to);
                }
                thread::sleep(Duration::from_millis(1));
            }
        });
        proxy
    }
}

/// A running `duel`. It is killed when it is dropped.
struct Process {
    child: Child,
    files: PathBuf,
}

impl Process {
    fn start(folder: &Path, name: &str, line: &str) -> Process {
        let files = folder.join(name);
        let [out, log] = ["out", "log"].map(|it| File::create(files.with_extension(it)).unwrap());
        let mut command = Command::new(env!("CARGO_BIN_EXE_duel"));
        command.args(line.split_whitespace()).arg("--json").current_dir(folder);
        Process { child: command.stdout(out).stderr(log).spawn().unwrap(), files }
    }

    fn read(&self, kind: &str) -> String {
        fs::read_to_string(self.files.with_extension(kind)).unwrap()
    }

    fn wait_for<T>(&mut self, mut find: impl FnMut(&mut Process) -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            if let Some(found) = find(self) {
                return found;
            }
            assert!(start.elapsed() < DEADLINE, "{}", self.read("log"));
            thread::sleep(Duration::from_millis(20));
        }
    }

    fn finish(&mut self) -> Value {
        let status = self.wait_for(|process| process.child.try_wait().unwrap());
        assert!(status.success(), "{}{}", self.read("log"), self.read("out"));
        serde_json::from_str(&self.read("out")).unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn two_players_predict_through_delay_and_loss_and_end_in_agreement() {
    let folder = tempfile::tempdir().unwrap();
    let start = |name: &str, line: &str| Process::start(folder.path(), name, line);
    let mut server = start("server", "serve --ticks 300 --tickets tickets --record a.replay");
    let address = server.wait_for(|server| {
        let log = server.read("log");
        log.split_once("listening on ")?.1.split_once('\n')?.0.trim().parse().ok()
    });
    let tickets = fs::read_to_string(folder.path().join("tickets")).unwrap();
    let mut players = [(0, ""), (1, "--corrupt-at 100")].map(|(seat, drill)| {
        let (proxy, ticket) =
            (Proxy::new(address, seat as u64), tickets.lines().nth(seat).unwrap());
        let line = format!("join {ticket} --addr {} --bot --predict 16 {drill}", proxy.address);
        (start(&format!("seat-{seat}"), &line), proxy)
    });

    let (last, verified) = (server.finish(), start("verify", "verify a.replay").finish());
    assert_eq!([&last["tick"], &last["hash"]], [&300.into(), &verified["hash"]]);
    for (seat, (player, proxy)) in players.iter_mut().enumerate() {
        let own = player.finish();
        println!("{own}");
        assert_eq!([&own["hash"], &own["resyncs"]], [&last["hash"], &seat.into()], "{own}");
        assert!(own["rollbacks"].as_u64() > Some(0) && proxy.dropped.load(Ordering::Relaxed) > 0);
        // Only prediction can show a command in less than a round trip.
        assert!(own["response_ms_p50"].as_u64().unwrap() < 2 * ONE_WAY_MS, "{own}");
    }
}
