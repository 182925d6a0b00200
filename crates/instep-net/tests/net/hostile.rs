//! One bad peer among honest ones. It must cost them nothing, and the server little memory.

use instep_core::engine::encode;
use instep_core::{Draws, Input, Player, Random, StateHash, Tick};
use instep_net::fuzz::{INJECT, PREDICTS, RELAY, Victim, WAIT};
use instep_net::netsim::{Action, Netsim, Plan, QUANTUM, Report};
use instep_net::protocol::{
    CommandDatagram, Frame, Parcel, PastCommands, Piece, Preview, TickDatagram, ToClient, ToServer,
};
use instep_net::{MAX_CLIENT_MESSAGE_BYTES, MAX_DATAGRAM_BYTES, Mode, Reason, ServerEvent};
use instep_replay::wire::{pack_snapshot, unpack_snapshot};

use crate::herd::*;
use crate::scripts::{play, step};

const VILLAIN: usize = 0;
const MAX_HELD_BYTES: usize = 2 << 20;

/// Lets seat 0 do its worst from tick 20 on. A spectator comes at tick 40.
#[track_caller]
fn survive(
    mode: Mode,
    last_tick: u32,
    villainy: impl FnOnce(&mut Netsim<Call>),
) -> (Report, Vec<String>) {
    survive_in(plan(mode, 4, last_tick), villainy)
}

#[track_caller]
fn survive_in(plan: Plan, villainy: impl FnOnce(&mut Netsim<Call>)) -> (Report, Vec<String>) {
    let (mode, last_tick) = (plan.server.mode, plan.server.last_tick.unwrap().get());
    let mut plan = plan.at(40, 4, Action::Join);
    (plan.spectators, plan.conditions.bits_per_second) = (1, 1_000_000_000);
    plan.client.silence = ms(1_000_000);
    let mut session = chatty(plan, 20);
    session.run_until(20).unwrap();
    villainy(&mut session);
    while session.server().tick().get() < last_tick {
        session.run_for(QUANTUM).unwrap();
        assert!(session.server().peers().all(|peer| peer.held_bytes < MAX_HELD_BYTES));
    }
    let report = session.run().unwrap();
    assert_verifies(&report);
    assert!(
        report.desyncs.iter().all(|desync| desync.peer == VILLAIN) && report.stalled_ticks == 0
    );
    assert!(report.commands.wronged_seats.iter().all(|&seat| usize::from(seat) == VILLAIN));
    for honest in &report.peers[1..] {
        assert_eq!(
            (honest.state, honest.late_ticks),
            (Some((report.tick, report.hash)), 0),
            "{mode:?}"
        );
    }
    let reasons = session.server_events().iter().filter_map(|event| match event {
        ServerEvent::Left { farewell, .. } if farewell.reason != Reason::Finished => {
            Some(farewell.text.clone())
        }
        _ => None,
    });
    (report, reasons.collect())
}

#[track_caller]
fn assert_dropped_for(
    reason: Reason,
    words: &str,
    message: impl Fn(u32) -> Vec<u8> + Copy + 'static,
    count: u32,
) {
    for mode in MODES {
        let (report, _) = survive(mode, 100, |session| {
            let mut flood = Some((0..count).map(message));
            session.tamper(VILLAIN, move |own| {
                [own].into_iter().chain(flood.take().into_iter().flatten()).collect()
            });
        });
        assert_told(&report, VILLAIN, reason, words);
    }
}

#[test]
fn garbage_costs_the_honest_nothing() {
    assert_dropped_for(Reason::Protocol, "cannot be read", |seed| noise(seed.into(), 300), 50);
    assert_dropped_for(Reason::Protocol, "cannot be read", |_| Vec::new(), 1);
}

#[test]
fn an_oversized_message_costs_the_honest_nothing() {
    assert_dropped_for(
        Reason::Limit,
        "a message is past",
        |_| vec![2; MAX_CLIENT_MESSAGE_BYTES + 1],
        1,
    );
}

#[test]
fn a_flood_of_commands_costs_the_honest_nothing() {
    for (mode, length) in
        MODES.into_iter().flat_map(|mode| [1, 60_000].map(|length| (mode, length)))
    {
        let (report, _) = survive(mode, 100, |session| {
            forge(session, VILLAIN, move |message| match message {
                ToServer::Command { number, .. } => {
                    let command =
                        |more| ToServer::Command { number: number + more, bytes: vec![9; length] };
                    (0..(1_000_000 / length as u32).min(20_000)).map(command).collect()
                }
                other => vec![other],
            });
        });
        assert_told(&report, VILLAIN, Reason::Limit, "commands");
        assert!(report.peers[1].live_bytes < 100_000, "{}", report.peers[1].live_bytes);
    }
}

#[test]
fn floods_of_other_messages_cost_the_honest_nothing() {
    assert_dropped_for(Reason::Limit, "side messages", |_| encode(&ToServer::Say(vec![1])), 100);
    assert_dropped_for(Reason::Limit, "more replies", |_| encode(&ToServer::Lack { ask: 9 }), 100);
    assert_dropped_for(
        Reason::Limit,
        "more replies",
        |_| encode(&ToServer::Over { epoch: 0, tick: None }),
        100,
    );
    let piece =
        |ask| Piece { parcel: Parcel::Answer { ask }, total_bytes: u32::MAX, bytes: vec![0; 100] };
    assert_dropped_for(
        Reason::Limit,
        "not asked for",
        move |ask| encode(&ToServer::Piece(piece(ask))),
        1,
    );
    assert_dropped_for(
        Reason::Protocol,
        "came in place of",
        |_| encode(&ToServer::Command { number: 3, bytes: vec![] }),
        1,
    );
}

fn datagram(first: u32, commands: Vec<(Tick, Vec<u8>)>) -> ToServer {
    let (received, probes) = (Tick::new(u32::MAX), vec![u64::MAX]);
    ToServer::Datagram(CommandDatagram { epoch: 0, received, probes, first, commands })
}

#[test]
fn floods_of_probes_and_datagrams_cost_the_honest_nothing() {
    let probe = |sent: u32| encode(&ToServer::Probe { sent_micros: sent.into() });
    assert_dropped_for(Reason::Limit, "datagrams and probes", probe, 11_000);
    let empty = |first| encode(&datagram(first, Vec::new()));
    assert_dropped_for(Reason::Limit, "datagrams and probes", empty, 11_000);
    let long = |_| encode(&datagram(0, vec![(Tick::new(0), vec![0; MAX_DATAGRAM_BYTES])]));
    assert_dropped_for(Reason::Limit, "of 1100 bytes", long, 1);
}

#[test]
fn a_flood_of_early_commands_is_not_passed_on_to_the_honest() {
    for (mode, is_in_datagrams) in MODES.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let (report, _) = survive_in(predicting(plan(mode, 4, 100), 8), |session| {
            forge(session, VILLAIN, move |message| match message {
                ToServer::Timed { number: first, .. } => {
                    let (tick, bytes) = (Tick::new(u32::MAX), vec![9; 1000]);
                    let command = |number| match is_in_datagrams {
                        true => datagram(number, vec![(tick, bytes.clone())]),
                        false => ToServer::Timed { number, tick, bytes: bytes.clone() },
                    };
                    (first..first + 2000).map(command).collect()
                }
                other => vec![other],
            });
        });
        assert_told(&report, VILLAIN, Reason::Limit, "commands");
        assert!(report.peers[1].live_bytes < 300_000, "{}", report.peers[1].live_bytes);
    }
}

#[test]
fn mangled_messages_of_a_predicting_peer_cost_the_honest_nothing() {
    for seed in 0..8 {
        survive_in(predicting(plan(MODES[seed as usize % 2], 4, 120), 8), |session| {
            let mut draws = Draws::seeded(seed);
            session.tamper(VILLAIN, move |mut message| {
                let place = draws.below(message.len() as u32) as usize;
                message[place] ^= u8::from(draws.below(20) == 0) << draws.below(8);
                vec![message]
            });
        });
    }
}

#[test]
fn a_servers_wildest_times_and_ticks_do_not_panic_a_predicting_client() {
    let mut draws = Draws::seeded(2);
    for round in 0..200u8 {
        let mut bytes = vec![PREDICTS | (round & RELAY), WAIT, 3, WAIT, 1];
        for _ in 0..10 {
            let wide = *draws.pick(&[0, 1, 400_000, 1 << 62, 1 << 63, u64::MAX]).unwrap();
            let (tick, number) =
                (Tick::new(*draws.pick(&[0, 6, 7, 8, u32::MAX]).unwrap()), wide as u32);
            let input = Input::from_bytes(Player::new(draws.below(5) as u8), vec![0; 6]);
            let frame = Frame { tick, due_micros: wide, hash: None, inputs: vec![input.clone()] };
            let (frames, preview) = (vec![frame], Preview { tick, place: number, input });
            let commands = PastCommands { next: number, fates: Vec::new() };
            let message = encode(&match draws.below(9) {
                0 | 1 => ToClient::Trip { micros: wide.cast_signed() },
                2 | 3 => ToClient::Pace { period_micros: wide, is_paused: round.is_multiple_of(5) },
                4 => ToClient::Preview(preview),
                5 if round.is_multiple_of(3) => ToClient::Restore {
                    epoch: 0,
                    tick,
                    head: tick,
                    inputs: Default::default(),
                    commands,
                },
                _ => ToClient::Datagram(TickDatagram {
                    epoch: 0,
                    accepted: number,
                    frames,
                    previews: vec![preview],
                }),
            });
            bytes.extend(step(&[INJECT], &message));
        }
        play(Victim::Client, &bytes);
    }
}

#[test]
fn a_pong_must_give_its_pings_time() {
    for shift in [-1, 1, 100_000, i64::MAX] {
        let (report, _) = survive(Mode::Relay, 100, |session| {
            forge(session, VILLAIN, move |message| match message {
                ToServer::Pong { sent_micros, rollbacks, resimulated_ticks } => {
                    let sent_micros = sent_micros.wrapping_add_signed(shift);
                    vec![ToServer::Pong { sent_micros, rollbacks, resimulated_ticks }]
                }
                other => vec![other],
            });
        });
        assert_told(&report, VILLAIN, Reason::Protocol, "answers no ping");
    }
}

#[test]
fn false_hashes_cost_the_honest_nothing() {
    for mode in MODES {
        let (report, _) = survive(mode, 200, |session| {
            forge(session, VILLAIN, |message| match message {
                ToServer::Report { epoch, tick, .. } => {
                    vec![ToServer::Report { epoch, tick, hash: StateHash::from_bits(1) }]
                }
                other => vec![other],
            });
        });
        assert_told(&report, VILLAIN, Reason::Diverging, "after 5 repairs");
        // Its true state does not have the hash that it claimed, so it is not taken for evidence.
        assert!(evidence(&report, 0).sides[1].snapshot.is_none());
    }
}

#[test]
fn a_false_snapshot_reaches_nobody() {
    let cheat: fn(Vec<u8>) -> Vec<u8> = |packed| {
        let mut state = unpack_snapshot(&packed).unwrap();
        state.nudge(instep_core::Id::new(1), "walker.at").unwrap();
        pack_snapshot(&state)
    };
    for falsify in [cheat, |packed| noise(1, packed.len())] {
        let (report, _) = survive(Mode::Relay, 120, |session| {
            forge(session, VILLAIN, move |message| match message {
                ToServer::Piece(Piece { parcel, bytes, .. }) => {
                    let bytes = falsify(bytes);
                    vec![ToServer::Piece(Piece { parcel, total_bytes: bytes.len() as u32, bytes })]
                }
                other => vec![other],
            });
        });
        assert_told(&report, VILLAIN, Reason::Protocol, "a false snapshot");
    }
}

#[test]
fn a_snapshot_that_is_withheld_or_endless_is_sought_elsewhere() {
    for (total_bytes, is_dropped) in [(1 << 20, false), (u32::MAX, true)] {
        let (_, reasons) = survive(Mode::Relay, 200, |session| {
            forge(session, VILLAIN, move |message| match message {
                ToServer::Piece(piece) => vec![ToServer::Piece(Piece { total_bytes, ..piece })],
                other => vec![other],
            });
        });
        assert_eq!(reasons.iter().any(|why| why.contains("a parcel has")), is_dropped);
    }
}

#[test]
fn a_supplier_who_stalls_and_fills_every_tick_does_not_stop_the_clock() {
    let mut plan = plan(Mode::Relay, 4, 700).at(40, 4, Action::Join);
    (plan.spectators, plan.conditions.bits_per_second) = (1, 1_000_000_000);
    let (mut session, mut asked) = (chatty(plan, 20), None);
    session.run_until(20).unwrap();
    forge(&mut session, VILLAIN, move |message| match message {
        ToServer::Command { number, .. } => {
            vec![ToServer::Command { number, bytes: vec![9; 8100] }]
        }
        ToServer::Piece(piece) => {
            asked = Some(piece.parcel);
            Vec::new()
        }
        ToServer::Report { tick, .. } if tick.get() % 40 == 0 => {
            let piece = |parcel| {
                ToServer::Piece(Piece { parcel, total_bytes: 1 << 24, bytes: vec![0; 16 << 10] })
            };
            asked.map(piece).into_iter().chain([message]).collect()
        }
        other => vec![other],
    });
    session.run_for(ms(50 * 620)).unwrap();
    let tick = session.server().tick().get();
    let is_waiting = session.client(4).unwrap().peer().is_none();
    assert!(tick >= 639 && is_waiting, "at tick {tick}");
    let report = session.run().unwrap();
    assert_verifies(&report);
    assert!(report.peers[1..].iter().all(|peer| peer.state == Some((report.tick, report.hash))));
}

#[test]
fn a_seat_that_withheld_a_snapshot_is_not_asked_first_on_its_next_link() {
    let plan = plan(Mode::Relay, 4, 200).at(30, 3, Action::Corrupt).at(60, VILLAIN, Action::Cut);
    let mut session = quiet(plan.at(65, VILLAIN, Action::Rejoin).at(150, 3, Action::Corrupt), 20);
    let (seen, told) = std::sync::mpsc::channel();
    forge(&mut session, VILLAIN, move |message| match message {
        ToServer::Piece(Piece { parcel: Parcel::Answer { ask }, .. }) => {
            seen.send(None).unwrap();
            vec![ToServer::Lack { ask }]
        }
        ToServer::Report { tick, .. } => {
            seen.send(Some(tick.get())).unwrap();
            vec![message]
        }
        other => vec![other],
    });
    assert_eq!(agreed(&mut session).resyncs, 2);
    // Its reports show when it was asked.
    let told: Vec<Option<u32>> = told.try_iter().collect();
    let (before, after) = told.split_at(told.iter().position(|&tick| tick == Some(100)).unwrap());
    assert!(before.contains(&None) && !after.contains(&None), "{told:?}");
}

#[test]
fn a_peer_that_never_reads_costs_the_honest_nothing() {
    for mode in MODES {
        let (_, reasons) = survive(mode, 300, |session| session.deafen(VILLAIN));
        assert!(reasons[0].contains("nothing was heard"), "{reasons:?}");
    }
}

#[test]
fn one_that_never_reads_and_keeps_talking_is_dropped_for_its_lag_or_its_queue() {
    for (chat_bytes, words) in [(0, "fell more than 60s behind"), (4000, "bytes unread")] {
        let mut plan = plan(Mode::Authority, 2, 1400);
        plan.client.silence = ms(1_000_000);
        let mut session = quiet(plan, 4);
        session.run_until(20).unwrap();
        session.deafen(VILLAIN);
        let link = session.link(VILLAIN).unwrap();
        for tick in 21..1400 {
            session.run_until(tick).unwrap();
            let _ = session.client(VILLAIN).unwrap().say(b"still here");
            session.server().say(link, &vec![0; chat_bytes]).unwrap();
            assert!(session.server().peers().all(|peer| peer.held_bytes < MAX_HELD_BYTES));
        }
        let is_why = |event: &ServerEvent| matches!(event, ServerEvent::Left { farewell, .. } if farewell.text.contains(words));
        assert!(session.server_events().iter().any(is_why));
        assert_eq!(session.run().unwrap().peers[1].late_ticks, 0);
    }
}

#[test]
fn mangled_messages_cost_the_honest_nothing() {
    for (mode, seed) in MODES.into_iter().flat_map(|mode| (0..12).map(move |seed| (mode, seed))) {
        survive(mode, 160, |session| {
            let mut draws = Draws::seeded(seed);
            session.act(VILLAIN, Action::Corrupt);
            session.tamper(VILLAIN, move |mut message| {
                let place = draws.below(message.len() as u32) as usize;
                message[place] ^= u8::from(draws.below(20) == 0) << draws.below(8);
                vec![message; if draws.below(40) == 0 { 2 * draws.below(2) as usize } else { 1 }]
            });
        });
    }
}

#[test]
fn arbitrary_messages_panic_neither_a_server_nor_a_client() {
    // The lengths of the messages that have a fixed one, so that many of these are well formed.
    const LENGTHS: [usize; 9] = [1, 5, 9, 10, 13, 17, 18, 22, 26];
    let mut draws = Draws::seeded(1);
    for round in 0..400 {
        let mut bytes = vec![round as u8, WAIT, 3];
        for _ in 0..4 {
            let length = *draws.pick(&LENGTHS).unwrap();
            bytes.extend([INJECT, length as u8, draws.below(22) as u8]);
            bytes.extend((1..length).map(|place| {
                [0, draws.below(9) as u8, 255]
                    [usize::from(place % 4 == 1) + usize::from(round % 9 == 0)]
            }));
        }
        play(Victim::Server, &bytes);
        play(Victim::Client, &bytes);
    }
}

#[test]
fn one_who_withholds_the_last_hash_does_not_keep_the_others() {
    for (mode, wait) in [(Mode::Authority, 300), (Mode::Relay, 5300)] {
        let mut session = quiet(plan(mode, 3, 40), 4);
        forge(&mut session, VILLAIN, |message| match message {
            ToServer::Report { tick, .. } if tick.get() == 40 => Vec::new(),
            other => vec![other],
        });
        session.run_until(40).unwrap();
        session.run_for(ms(wait)).unwrap();
        assert_eq!(session.client(1).unwrap().farewell().unwrap().reason, Reason::Finished);
    }
}
