//! The handshake, passes, and what the game and the host hear of peers.

use std::sync::Arc;

use instep_core::{Fingerprint, Game, Player, Presence};
use instep_net::netsim::{Action, Netsim};
use instep_net::protocol::ToServer;
use instep_net::{
    Client, ClientEvent, ClientStatus, Keys, Link, Mode, Reason, Role, ServerConfig, ServerEvent,
};

use crate::herd::*;

#[test]
fn a_refusal_names_the_protocol_game_rules_or_schema_that_differs() {
    let other = Game::<Call>::builder("flock").module(Herd::Sound).build().unwrap();
    let mut session = quiet(plan(Mode::Authority, 5, 20), 4)
        .with_game(1, &other)
        .with_game(2, &Herd::OlderRules.game())
        .with_game(3, &Herd::OtherSchema.game());
    session.tamper(4, |mut hello| {
        hello[1] = 1;
        // Another version may well have other fields.
        hello.truncate(11);
        vec![hello]
    });
    let report = session.run().unwrap();
    assert_told(&report, 0, Reason::Finished, "tick 20");
    assert_told(&report, 1, Reason::Incompatible, "the game `herd`, and the client `flock`");
    assert_told(
        &report,
        2,
        Reason::Incompatible,
        "version 2 of `herd`, and the client has versions 1 to 1",
    );
    assert_told(&report, 3, Reason::Incompatible, "extra");
    assert_told(&report, 4, Reason::Incompatible, "protocol 2, and the client protocol 1");
    let is_heard = |event: &ServerEvent| matches!(event, ServerEvent::Left { farewell, .. } if farewell.text.contains("extra"));
    assert!(session.server_events().iter().any(is_heard));
    assert_eq!(diary(&mut session, 0).presence, [(Player::new(0), Presence::Joined)]);
}

#[test]
fn a_joiner_is_sent_only_the_assets_that_it_lacks() {
    let (map, sound): (Arc<[u8]>, _) = (noise(1, 100_000).into(), noise(2, 30_000));
    let bulk_bytes = |assets| {
        let mut plan = plan(Mode::Authority, 1, 5);
        plan.client.assets = assets;
        let setup = setup(4).with_bytes("map", map.clone()).with_bytes("sound", sound.clone());
        let mut session = Netsim::new(&Herd::Sound.game(), setup, plan).unwrap();
        let report = agreed(&mut session);
        assert_eq!(session.client(0).unwrap().peer().unwrap().setup().bytes("map").unwrap(), &*map);
        report.peers[0].bulk_bytes / 10_000
    };
    assert_eq!([bulk_bytes(vec![]), bulk_bytes(vec![noise(3, 9).into(), map.clone()])], [13, 3]);
}

#[test]
fn joining_leaving_and_dropping_reach_the_game_and_the_replay() {
    for mode in MODES {
        let mut plan = plan(mode, 3, 320).at(20, 1, Action::Leave).at(30, 2, Action::Drop).at(
            280,
            2,
            Action::Rejoin,
        );
        plan.spectators = 1;
        let mut session = chatty(plan, 4);
        agreed(&mut session);
        let seen: Vec<_> = diary(&mut session, 3)
            .presence
            .iter()
            .map(|(who, what)| (who.seat().unwrap(), *what))
            .collect();
        assert!(seen[..3].iter().all(|(_, what)| *what == Presence::Joined));
        assert_eq!(seen[3..], [(1, Presence::Left), (2, Presence::Dropped), (2, Presence::Joined)]);
    }
}

#[test]
fn the_host_gives_commands_as_no_player() {
    for mode in MODES {
        let mut session = quiet(plan(mode, 1, 20), 4);
        session.run_until(5).unwrap();
        session.server().issue(&Call::Note(77)).unwrap();
        let forged = instep_core::Input::from_bytes(Player::new(0), vec![0]);
        assert!(session.server().issue_input(forged).is_err());
        agreed(&mut session);
        assert_eq!(diary(&mut session, 0).notes, [(6, Player::HOST, 77)]);
    }
}

#[test]
fn side_messages_pass_through_the_host_and_are_not_recorded() {
    let mut session = quiet(plan(Mode::Authority, 2, 40), 4);
    session.run_until(5).unwrap();
    session.client(0).unwrap().say(b"good luck, have fun").unwrap();
    session.run_until(10).unwrap();
    let Some(ServerEvent::Message { role: Role::Player(0), bytes, .. }) =
        session.server_events().last().cloned()
    else {
        panic!("the host heard nothing");
    };
    let link = session.link(1).unwrap();
    session.server().say(link, &bytes).unwrap();
    let report = agreed(&mut session);
    let is_heard = |(peer, event): &(usize, ClientEvent)| matches!(event, ClientEvent::Message { bytes: text, .. } if *text == bytes && *peer == 1);
    assert!(session.client_events().iter().any(is_heard));
    assert_eq!(report.replay, agreed(&mut quiet(plan(Mode::Authority, 2, 40), 4)).replay);
}

#[test]
fn a_delayed_spectator_never_sees_a_tick_early_even_as_it_joins() {
    for mode in MODES {
        let mut plan = plan(mode, 2, 700).at(610, 3, Action::Join);
        (plan.spectators, plan.server.spectator_delay) = (2, ms(5000));
        let mut session = chatty(plan, 4);
        for tick in [150, 400, 630, 690] {
            session.run_until(tick).unwrap();
            for spectator in if tick > 610 { 2..4 } else { 2..3 } {
                let behind = tick - tick_of(&mut session, spectator);
                assert!((100..105).contains(&behind), "{mode:?}: {behind} behind at {tick}");
            }
        }
        assert_eq!(agreed(&mut session).finishers().count(), 4);
    }
}

fn reason(client: &Client<Call>) -> Option<Reason> {
    client.farewell().map(|farewell| farewell.reason)
}

#[test]
fn no_pass_no_entry_and_one_seats_pass_opens_no_other() {
    let keys = Keys::new([1; 32]);
    let mut room = Room::new(ServerConfig::new(&keys, 2));
    let changed = |change: fn(&mut Vec<u8>)| {
        let mut pass = keys.pass(Role::Player(0));
        change(&mut pass.secret);
        pass
    };
    let wrong = [
        Keys::new([2; 32]).pass(Role::Player(0)),
        keys.pass(Role::Player(2)),
        changed(Vec::clear),
        changed(|secret| secret[1] = 1),
        changed(|secret| secret[20] ^= 1),
    ];
    for pass in wrong {
        let client = room.enter(pass);
        assert!(reason(client) == Some(Reason::Refused) && client.peer().is_none());
    }
    assert_eq!(room.enter(keys.pass(Role::Player(1))).role(), Some(Role::Player(1)));
    assert_eq!(room.server.peers().count(), 1);
}

#[test]
fn a_second_use_of_a_seats_pass_replaces_the_first() {
    let keys = Keys::new([1; 32]);
    let mut room = Room::new(ServerConfig::new(&keys, 2));
    for role in [Role::Player(0), Role::Spectator, Role::Spectator, Role::Player(0)] {
        assert_eq!(room.enter(keys.pass(role)).status(), ClientStatus::Playing);
    }
    let reasons: Vec<_> = room.clients.iter().map(|(_, client)| reason(client)).collect();
    assert_eq!(reasons, [Some(Reason::Replaced), None, None, None]);
}

#[test]
fn a_studio_says_who_may_sit_where() {
    let keys = Keys::new([1; 32]);
    let mut config = ServerConfig::new(&keys, 2);
    config.admit = Arc::new(|token| {
        if token == b"account 7" { Ok(Role::Player(1)) } else { Err("banned".to_owned()) }
    });
    let mut room = Room::new(config);
    let pass = instep_net::Pass::new(keys.match_id(), b"account 7".into());
    assert_eq!(room.enter(pass).role(), Some(Role::Player(1)));
    assert_eq!(room.enter(keys.pass(Role::Player(0))).farewell().unwrap().text, "banned");
}

#[test]
fn handshakes_spectators_and_joins_have_limits() {
    let keys = Keys::new([1; 32]);
    let mut config = ServerConfig::new(&keys, 2);
    (config.limits.handshakes, config.limits.spectators, config.limits.joins_per_minute) =
        (4, 1, 3);
    let mut room = Room::new(config);
    let idle: Vec<Link> = (0..10_000).map(|_| room.server.connect(ms(0))).collect();
    assert!(idle.iter().filter(|&&link| room.server.is_open(link)).count() <= 4 + 7);
    let roles = [Role::Spectator, Role::Spectator].into_iter().chain([Role::Player(0); 4]);
    let admitted: Vec<bool> =
        roles.map(|role| room.enter(keys.pass(role)).status() == ClientStatus::Playing).collect();
    assert_eq!(admitted, [true, false, true, true, true, false]);
    // A refusal for want of room neither ends the newcomer's part nor unseats the holder.
    assert_eq!(
        [4, 5].map(|place| room.clients[place].1.status()),
        [ClientStatus::Playing, ClientStatus::Offline]
    );
    room.server.advance(ms(11_000));
    room.server.advance(ms(14_000));
    assert!(!idle.iter().any(|&link| room.server.is_open(link)));
}

#[test]
fn secrets_stay_out_of_replays_evidence_and_debug_output() {
    let secret = std::rc::Rc::new(std::cell::RefCell::new(Vec::new()));
    let (mut session, seen) =
        (chatty(plan(Mode::Authority, 1, 80).at(10, 0, Action::Corrupt), 4), secret.clone());
    forge(&mut session, 0, move |message| {
        if let ToServer::Hello(hello) = &message {
            seen.replace(hello.pass.secret[2..].to_vec());
            assert!(!format!("{hello:?}").contains(&format!("{:?}", hello.pass.secret)));
        }
        vec![message]
    });
    let report = agreed(&mut session);
    for file in [&report.replay, report.desyncs[0].evidence.as_ref().unwrap()] {
        assert!(!file.windows(32).any(|window| window == *secret.borrow()));
    }
    assert_eq!(secret.borrow().len(), 32);
}

#[test]
fn the_host_reads_each_peers_round_trip_lag_bytes_and_resyncs() {
    let slow = Action::Slow { tick: ms(100), restore: ms(0) };
    let mut session =
        chatty(plan(Mode::Authority, 3, 200).at(10, 1, Action::Corrupt).at(0, 2, slow), 4);
    session.run_until(100).unwrap();
    let mut peers: Vec<_> = session.server().peers().collect();
    peers.sort_by_key(|peer| peer.role);
    assert!((ms(100)..ms(115)).contains(&peers[0].round_trip), "{peers:?}");
    assert!(peers[0].lag_ticks <= 3 && (45..60).contains(&peers[2].lag_ticks), "{peers:?}");
    assert_eq!(peers.iter().map(|peer| peer.resyncs).collect::<Vec<_>>(), [0, 1, 0]);
    assert!(peers[1].bulk_bytes_sent > peers[0].bulk_bytes_sent && peers[0].live_bytes_sent > 2200);
    assert!(peers[1].bytes_received > 1700);
}

#[test]
fn players_of_one_match_do_not_join_another_with_the_same_keys_and_setup() {
    for (mode, ticks) in MODES.into_iter().flat_map(|mode| [(mode, 0), (mode, 30)]) {
        let keys = Keys::new([1; 32]);
        let mut config = ServerConfig::new(&keys, 1);
        (config.mode, config.uses_threads) = (mode, false);
        let [mut first, mut second] = [config.clone(), config].map(Room::new);
        for room in [&mut first, &mut second] {
            room.enter(keys.pass(Role::Player(0)));
            room.run_ticks(ticks);
        }
        let farewell = second.admit(first.clients.remove(0).1).farewell().unwrap();
        assert!(farewell.reason == Reason::Incompatible && farewell.text.contains("another match"));
        // Nor does it unseat the rightful player.
        assert_eq!(second.clients[0].1.status(), ClientStatus::Playing);
    }
}

#[test]
fn an_asset_is_left_out_only_if_all_bits_of_its_fingerprint_are_the_same() {
    let map = noise(1, 100_000);
    let real = Fingerprint::of(&map).to_string();
    let twin: Fingerprint = format!("{}{}", &real[..16], "1".repeat(48)).parse().unwrap();
    let setup = setup(4).with_bytes("map", map);
    let mut session = Netsim::new(&Herd::Sound.game(), setup, plan(Mode::Authority, 1, 5)).unwrap();
    forge(&mut session, 0, move |mut message| {
        if let ToServer::Hello(hello) = &mut message {
            hello.assets.push(twin);
        }
        vec![message]
    });
    assert!(agreed(&mut session).peers[0].bulk_bytes > 100_000);
}

#[test]
fn a_hello_with_as_many_assets_as_count_is_within_the_limit() {
    let mut plan = plan(Mode::Authority, 1, 5);
    plan.client.assets = (0..5000).map(|seed| noise(seed, 9).into()).collect();
    agreed(&mut quiet(plan, 4));
}
