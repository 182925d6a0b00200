//! The real transport, on loopback.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use instep_core::Tick;
use instep_net::quic::{Dialer, Identity, Listener, Port, Ticket, random_keys};
use instep_net::{
    Client, ClientConfig, ClientStatus, Keys, PredictionConfig, Reason, Role, Server, ServerConfig,
    ServerStatus,
};

use crate::herd::*;

#[path = "../../src/quic/congestion.rs"]
mod congestion;

const DEADLINE: Duration = Duration::from_secs(60);

struct Site {
    start: Instant,
    identity: Identity,
    listener: Listener,
    matches: Vec<(Server, Port)>,
    peers: Vec<(Client<Call>, Dialer)>,
}

impl Site {
    fn new() -> Site {
        let identity = Identity::generate().unwrap();
        let listener = Listener::bind("127.0.0.1:0", &identity).unwrap();
        Site { start: Instant::now(), identity, listener, matches: Vec::new(), peers: Vec::new() }
    }

    /// A match of two, which ticks until the test ends it.
    fn host(&mut self, walkers: u32) -> Keys {
        let (keys, game) = (random_keys().unwrap(), Herd::Sound.game());
        let mut server =
            Server::new(&game, game.start(setup(walkers)).unwrap(), ServerConfig::new(&keys, 2))
                .unwrap();
        server.set_speed(5.0).unwrap();
        self.matches.push((server, self.listener.open(keys.match_id()).unwrap()));
        keys
    }

    fn ticket(&self, keys: &Keys, seat: u8) -> Ticket {
        let (address, certificate) =
            (self.listener.address().to_string(), self.identity.fingerprint());
        Ticket::new(address, certificate, keys.pass(Role::Player(seat)))
    }

    fn join(&mut self, ticket: &Ticket) {
        let client = Client::new(&Herd::Sound.game(), ClientConfig::new(ticket.pass.clone()));
        self.peers.push((client, Dialer::new(ticket).unwrap()));
    }

    /// Joins by a name that only `resolver` knows. The first attempt must succeed.
    fn join_by_name(
        &mut self,
        keys: &Keys,
        seat: u8,
        resolver: impl Fn() -> Vec<SocketAddr> + Send + Sync + 'static,
    ) {
        let mut ticket = self.ticket(keys, seat);
        ticket.address = "server.invalid:1".to_owned();
        let client = Client::new(&Herd::Sound.game(), ClientConfig::new(ticket.pass.clone()));
        let mut dialer = Dialer::with_resolver(&ticket, move |_| Ok(resolver())).unwrap();
        dialer.set_patience(Duration::ZERO);
        self.peers.push((client, dialer));
    }

    #[track_caller]
    fn run_until_playing(&mut self) {
        self.run_until(|site| {
            assert!(site.reasons().iter().all(Option::is_none), "{:?}", site.reasons());
            site.peers.iter().all(|(client, _)| client.status() == ClientStatus::Playing)
        });
    }

    #[track_caller]
    fn run_until(&mut self, mut is_done: impl FnMut(&Site) -> bool) {
        while !is_done(self) {
            let now = self.start.elapsed();
            assert!(now < DEADLINE, "{:?}", self.reasons());
            for (server, port) in &mut self.matches {
                port.exchange(server, now);
                server.advance(now);
                port.exchange(server, now);
            }
            for (client, dialer) in &mut self.peers {
                client.advance(now);
                dialer.exchange(client, now);
            }
            std::thread::sleep(ms(2));
        }
    }

    fn finish(&mut self) -> Vec<Option<Reason>> {
        self.matches.iter_mut().for_each(|(server, _)| server.end());
        self.run_until(|site| {
            site.peers.iter().all(|(client, _)| client.status() == ClientStatus::Ended)
        });
        self.reasons()
    }

    fn reasons(&self) -> Vec<Option<Reason>> {
        self.peers.iter().map(|(client, _)| client.farewell().map(|last| last.reason)).collect()
    }
}

#[test]
fn datagrams_cross_quic_for_a_client_that_predicts() {
    let mut site = Site::new();
    let keys = site.host(4);
    let (ticket, plain) = (site.ticket(&keys, 0), site.ticket(&keys, 1));
    let mut config = ClientConfig::new(ticket.pass.clone());
    config.prediction = Some(PredictionConfig::new(8));
    site.peers.push((Client::new(&Herd::Sound.game(), config), Dialer::new(&ticket).unwrap()));
    site.join(&plain);
    // The server repeats ticks only once it has had a datagram, and that at least doubles its bytes.
    site.run_until(|site| {
        let server = &site.matches[0].0;
        let sent = |seat| server.peers().find(|it| it.role == Role::Player(seat));
        let [predicting, plain] = [0, 1].map(|seat| sent(seat).map_or(0, |it| it.live_bytes_sent));
        server.tick().get() > 50 && predicting > 2 * plain
    });
    assert_eq!(site.finish(), [Some(Reason::Finished); 2]);
}

#[test]
fn matches_share_a_port_and_a_fault_ends_only_one() {
    let mut site = Site::new();
    for walkers in [4, 5000, 6] {
        let keys = site.host(walkers);
        (0..2).for_each(|seat| site.join(&site.ticket(&keys, seat)));
    }
    site.peers[3].0.drill(Tick::new(10), drill);
    site.run_until(|site| {
        site.matches.iter().all(|(server, _)| server.status() == ServerStatus::Playing)
    });
    site.matches[0].0.issue(&Call::Panic).unwrap();
    site.run_until(|site| {
        site.matches[0].0.status() == ServerStatus::Over && site.matches[1].0.resyncs() == 1
    });
    let later = site.matches[2].0.tick() + 20;
    site.run_until(|site| site.matches[2].0.tick() > later);
    let [fault, finished] = [Reason::Fault, Reason::Finished].map(Some);
    assert_eq!(site.finish(), [fault, fault, finished, finished, finished, finished]);
    for (place, (client, _)) in site.peers.iter().enumerate().skip(2) {
        assert_eq!(client.peer().unwrap().hash(), site.matches[place / 2].0.agreed().1);
    }
}

#[test]
fn a_wrong_ticket_a_wrong_certificate_and_stray_packets_cost_the_honest_nothing() {
    let mut site = Site::new();
    let keys = site.host(4);
    (0..2).for_each(|seat| site.join(&site.ticket(&keys, seat)));
    site.run_until(|site| site.matches[0].0.status() == ServerStatus::Playing);
    let mut forged = site.ticket(&keys, 0);
    forged.pass.secret[9] ^= 1;
    let certificate = Identity::generate().unwrap().fingerprint();
    for ticket in [
        forged,
        site.ticket(&random_keys().unwrap(), 0),
        Ticket::new(site.ticket(&keys, 0).address, certificate, keys.pass(Role::Player(0))),
    ] {
        site.join(&ticket);
    }
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    for seed in 0..50 {
        socket.send_to(&noise(seed, 1200), site.listener.address()).unwrap();
    }
    site.run_until(|site| site.reasons()[2..].iter().all(Option::is_some));
    let [refused, finished] = [Reason::Refused, Reason::Finished].map(Some);
    assert_eq!(site.finish(), [finished, finished, refused, refused, refused]);
    for ((client, _), words) in
        site.peers[2..].iter().zip(["secret", "no match", "another certificate"])
    {
        assert!(client.farewell().unwrap().text.contains(words));
    }
    assert_eq!(site.peers[0].0.peer().unwrap().single::<Diary>().presence.len(), 2);
}

#[test]
fn a_slow_lookup_and_dead_or_foreign_addresses_keep_nobody_out() {
    let (mut site, foreign) = (Site::new(), Site::new());
    let (keys, silent) = (site.host(4), UdpSocket::bind("127.0.0.1:0").unwrap());
    let good = site.listener.address();
    site.join_by_name(&keys, 0, move || {
        // Longer than an address has to answer.
        std::thread::sleep(Duration::from_secs(4));
        vec![good]
    });
    let all = vec![silent.local_addr().unwrap(), foreign.listener.address(), good];
    site.join_by_name(&keys, 1, move || all.clone());
    site.run_until_playing();
    assert_eq!(site.finish(), [Some(Reason::Finished); 2]);
}

#[test]
fn the_address_that_worked_is_used_again_when_the_name_no_longer_resolves() {
    let mut site = Site::new();
    let (keys, good, lookups) =
        (site.host(4), site.listener.address(), Arc::<AtomicU32>::default());
    let count = Arc::clone(&lookups);
    site.join_by_name(&keys, 0, move || {
        Vec::from_iter((count.fetch_add(1, Ordering::Relaxed) == 0).then_some(good))
    });
    site.join(&site.ticket(&keys, 1));
    site.run_until_playing();
    site.peers[0].1.set_patience(DEADLINE);
    site.peers[0].0.disconnect();
    site.run_until(|_| lookups.load(Ordering::Relaxed) > 1);
    site.run_until_playing();
    assert_eq!(site.finish(), [Some(Reason::Finished); 2]);
}

/// A mapped address needs the same socket option as `[::]`, and stays on loopback.
#[test]
fn an_ipv6_socket_takes_ipv4() {
    let mut site = Site::new();
    site.listener = Listener::bind("[::ffff:127.0.0.1]:0", &site.identity).unwrap();
    let (keys, port) = (site.host(4), site.listener.address().port());
    (0..2).for_each(|seat| {
        site.join_by_name(&keys, seat, move || vec![([127, 0, 0, 1], port).into()])
    });
    site.run_until_playing();
}

#[test]
fn a_certificate_without_its_key_is_of_no_use() {
    let [one, other] = [(); 2].map(|()| Identity::generate().unwrap());
    assert!(Listener::bind("127.0.0.1:0", &Identity::new(one.certificate, other.key)).is_err());
}

#[test]
fn a_ticket_survives_pasting_and_a_slip_is_noticed() {
    let pass = Keys::new([3; 32]).pass(Role::Spectator);
    let ticket = Ticket::new("[::1]:4000", [5; 32], pass);
    let text = ticket.to_string();
    assert!(
        !text.contains(char::is_whitespace)
            && !format!("{ticket:?}").contains(&format!("{:?}", ticket.pass.secret))
    );
    assert_eq!(
        format!("\u{feff} {}\r\n{}\r\n", &text[..40], &text[40..]).parse::<Ticket>().unwrap(),
        ticket
    );
    for place in 0..text.len() {
        let swapped = if &text[place..=place] == "A" { "B" } else { "A" };
        for slip in [&text[..place], &[&text[..place], swapped, &text[place + 1..]].concat()] {
            assert!(!slip.parse::<Ticket>().unwrap_err().to_string().contains(&text[20..30]));
        }
    }
}

fn trusting(site: &Site) -> quinn::ClientConfig {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(site.identity.certificate.clone().into()).unwrap();
    #[allow(deprecated, reason = "it takes the one provider that is built in")]
    let mut tls =
        rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    tls.alpn_protocols = vec![b"instep".into()];
    quinn::ClientConfig::new(Arc::new(
        quinn::crypto::rustls::QuicClientConfig::try_from(tls).unwrap(),
    ))
}

#[test]
fn the_congestion_window_has_a_floor_only_once_a_datagram_is_sent() {
    let (site, mut transport) = (Site::new(), quinn::TransportConfig::default());
    transport.congestion_controller_factory(Arc::new(congestion::CubicWithFloor));
    let mut config = trusting(&site);
    config.transport_config(Arc::new(transport));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let endpoint = quinn::Endpoint::client("127.0.0.1:0".parse().unwrap()).unwrap();
        let connecting = endpoint.connect_with(config, site.listener.address(), "instep");
        let connection = connecting.unwrap().await.unwrap();
        let window_after_losses = || {
            let (mut controller, now) = (connection.congestion_state(), Instant::now());
            controller.on_congestion_event(now, now, true, 1200);
            controller.window()
        };
        assert!(window_after_losses() < 4 << 10);
        congestion::send_datagram(&connection, vec![0]);
        assert_eq!(window_after_losses(), 16 << 10);
    });
}

/// Gets in as a spectator, writes `after` on the live stream, and never reads. It stays until what
/// it gives is dropped.
fn intrude(site: &Site, keys: &Keys, after: Vec<u8>) -> tokio::sync::oneshot::Sender<()> {
    let mut client =
        Client::new(&Herd::Sound.game(), ClientConfig::new(keys.pass(Role::Spectator)));
    client.connect(ms(0));
    let hello = client.poll_transmit(instep_net::Lane::Live).unwrap();
    let bytes = [&(hello.len() as u32).to_le_bytes()[..], &hello, &after].concat();
    let config = trusting(site);
    let (address, (stop, stopped)) =
        (site.listener.address(), tokio::sync::oneshot::channel::<()>());
    let intrusion = async move {
        let endpoint = quinn::Endpoint::client("127.0.0.1:0".parse().unwrap()).unwrap();
        let connection = endpoint.connect_with(config, address, "instep").unwrap().await.unwrap();
        let (mut out, _unread) = connection.open_bi().await.unwrap();
        out.write_all(&bytes).await.unwrap();
        let _ = stopped.await;
    };
    std::thread::spawn(|| {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap()
            .block_on(intrusion)
    });
    stop
}

#[test]
fn an_oversized_message_garbage_and_a_peer_that_never_reads_are_dropped_over_quic() {
    let mut site = Site::new();
    let keys = site.host(4);
    (0..2).for_each(|seat| site.join(&site.ticket(&keys, seat)));
    site.run_until(|site| site.matches[0].0.status() == ServerStatus::Playing);
    for (after, words) in [
        (vec![255; 4], "a message is past"),
        (vec![1, 0, 0, 0, 99], "cannot be read"),
        (vec![], "bytes unread"),
    ] {
        let (_intruder, mut dropped_for) = (intrude(&site, &keys, after), None);
        while dropped_for.is_none() {
            let server = &mut site.matches[0].0;
            let intruder = server.peers().find(|peer| peer.role == Role::Spectator);
            for _ in 0..50 {
                intruder.iter().for_each(|peer| server.say(peer.link, &[0; 4000]).unwrap());
            }
            while let Some(event) = server.poll_event() {
                if let instep_net::ServerEvent::Left { farewell, .. } = event {
                    dropped_for = Some(farewell.text);
                }
            }
            let next = server.tick() + 1;
            site.run_until(|site| site.matches[0].0.tick() >= next);
        }
        assert!(dropped_for.as_ref().unwrap().contains(words), "{dropped_for:?}");
    }
    assert_eq!(site.finish(), [Some(Reason::Finished); 2]);
}
