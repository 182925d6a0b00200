//! Matches on their own threads, and over QUIC on loopback.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use instep::front::{Cause, Frame, Match, MatchOptions, Status};
use instep::net::quic::Ticket;
use instep::net::{Keys, Role};
use instep::prelude::*;
use instep::replay::{Playback, Replay};

use crate::dots::{Order, STALLS, drill, game, id, start};
use crate::screen::Mirror;
use crate::ways::{cause, outcome};

#[track_caller]
fn wait(running: &Match<Order>, mut is_done: impl FnMut(&Status) -> bool) {
    let start = Instant::now();
    while !is_done(&running.status()) {
        assert!(start.elapsed() < Duration::from_secs(30), "it is still {running:?}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn is_playing(status: &Status) -> bool {
    *status == Status::Playing
}

fn join(ticket: &str) -> Match<Order> {
    Match::join(&game(), ticket, MatchOptions::default()).unwrap()
}

#[test]
fn frames_and_state_can_be_taken_while_a_tick_does_not_end() {
    let sim = start(&[([0.0; 2], [1.0, 0.0])]);
    let running = Match::alone(&game(), sim, MatchOptions::default()).unwrap();
    wait(&running, is_playing);
    STALLS.store(1, Ordering::SeqCst);
    running.submit(Order::Stall).unwrap();
    wait(&running, |_| STALLS.load(Ordering::SeqCst) > 1);
    let take = || {
        let mut frame = Frame::default();
        running.take_frame(&mut frame);
        running.submit(Order::Win).unwrap();
        (frame.len(), running.state().map(|state| state.entity_count()), running.status())
    };
    let taken = std::thread::scope(|scope| scope.spawn(take).join());
    STALLS.store(0, Ordering::SeqCst);
    assert_eq!(taken.unwrap(), (1, Some(1), Status::Playing));
    wait(&running, |status| outcome(status) == Some("won"));
}

#[test]
fn a_guest_is_repaired_comes_back_by_its_ticket_and_sees_the_hosts_outcome() {
    let (file, mut options) = (tempfile::NamedTempFile::new().unwrap(), MatchOptions::default());
    (options.seats, options.bot_seats) = (3, vec![1]);
    options.record_to_file(file.reopen().unwrap());
    let sim = start(&[([0.0; 2], [0.0; 2])]);
    let host = Match::host(&game(), sim, "127.0.0.1:0", options).unwrap();
    let [(Role::Player(2), ticket), (Role::Spectator, _)] = host.tickets() else {
        panic!("there are {} tickets", host.tickets().len())
    };
    wait(&host, |status| *status == Status::Waiting);

    let guest = join(ticket);
    wait(&guest, is_playing);
    assert!(guest.seat() == Some(2) && guest.set_paused(true).is_err());
    guest.drill(drill).unwrap();
    wait(&guest, |status| is_playing(status) && guest.stats().client.resyncs == 1);
    drop(guest);

    let guest = join(ticket);
    wait(&guest, is_playing);
    guest.submit(Order::Shift(id(1), Vec2::from_ints(9, 0))).unwrap();
    guest.submit(Order::Win).unwrap();
    let hashes = [&host, &guest].map(|peer| {
        wait(peer, |status| outcome(status) == Some("won"));
        let mut mirror = Mirror::default();
        mirror.take(peer);
        assert_eq!(mirror.place(id(1)), [9.0, 0.0]);
        peer.state().unwrap().hash()
    });
    drop(host);
    let mut playback = Playback::new(&game(), Replay::open(file).unwrap()).unwrap();
    while playback.step().unwrap().is_some() {}
    assert_eq!(hashes, [playback.hash(); 2]);
}

#[test]
fn a_wrong_ticket_and_a_lost_server_each_have_their_cause() {
    let host = Match::host(&game(), start(&[]), "127.0.0.1:0", MatchOptions::default()).unwrap();
    let ticket = host.tickets()[0].1.clone();
    let cut_short = Match::join(&game(), &ticket[..40], MatchOptions::default()).unwrap_err();
    assert!(cut_short.to_string().contains("cut short"), "{cut_short}");

    let mut stale: Ticket = ticket.parse().unwrap();
    stale.pass = Keys::new([1; 32]).pass(Role::Player(1));
    let stranger = join(&stale.to_string());
    wait(&stranger, |status| cause(status).is_some());
    assert_eq!(cause(&stranger.status()), Some(Cause::Refused), "{stranger:?}");

    let guest = join(&ticket);
    wait(&guest, is_playing);
    drop(host);
    wait(&guest, |status| cause(status).is_some());
    assert_eq!(cause(&guest.status()), Some(Cause::Lost), "{guest:?}");
}

#[test]
fn a_frame_shows_nothing_of_the_last_match_while_the_next_has_no_state() {
    let sim = start(&[([0.0; 2], [0.0; 2])]);
    let host = Match::host(&game(), sim, "127.0.0.1:0", MatchOptions::default()).unwrap();
    let mut frame = Frame::default();
    wait(&host, |_| {
        host.take_frame(&mut frame);
        frame.len() == 1
    });
    let mut stale: Ticket = host.tickets()[0].1.parse().unwrap();
    stale.pass = Keys::new([1; 32]).pass(Role::Player(1));
    join(&stale.to_string()).take_frame(&mut frame);
    assert_eq!((frame.len(), frame.vanished().len()), (0, 1));
    join(&stale.to_string()).take_frame(&mut frame);
    assert!(frame.vanished().is_empty() && !frame.units().is_whole());
}

#[test]
fn an_address_that_nobody_could_dial_is_put_in_no_ticket() {
    for address in ["nonsense", "0.0.0.0:7000", "example.org:0"] {
        let mut options = MatchOptions::default();
        options.advertise = Some(address.to_owned());
        let error = Match::host(&game(), start(&[]), "127.0.0.1:0", options).unwrap_err();
        assert!(error.to_string().contains("for `advertise`, give"), "{error}");
    }
}
