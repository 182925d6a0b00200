//! Learning what became of a command.

use std::io::Cursor;

use instep_core::{Player, Tick};
use instep_net::netsim::{Action, Netsim, Report};
use instep_net::{ClientEvent, CommandHandle, Fate, Mode};
use instep_replay::Replay;

use crate::herd::*;

const REFUSED: Call = Call::Share(101);

pub(crate) fn fates(session: &Netsim<Call>, peer: usize) -> Vec<(CommandHandle, Fate)> {
    let fates = session.client_events().iter().filter_map(|(who, event)| match event {
        ClientEvent::CommandSettled { command, fate, .. } if *who == peer => {
            Some((*command, fate.clone()))
        }
        _ => None,
    });
    fates.collect()
}

/// The tick of each of a seat's commands in the replay.
pub(crate) fn ticks(report: &Report, seat: u8) -> Vec<Tick> {
    let mut replay = Replay::open(Cursor::new(&report.replay)).unwrap();
    let frames = replay.frames_from(Tick::new(0)).map(Result::unwrap);
    let inputs = frames.flat_map(|it| it.inputs.into_iter().map(move |input| (it.tick, input)));
    inputs.filter(|(_, input)| input.sender() == Player::new(seat)).map(|(tick, _)| tick).collect()
}

#[test]
fn a_handle_tells_the_tick_or_the_refusal() {
    for (mode, window) in MODES.into_iter().flat_map(|mode| [(mode, None), (mode, Some(8))]) {
        let plan = window.into_iter().fold(plan(mode, 3, 100), predicting);
        let (mut session, mut handles) = (quiet(plan, 4), Vec::new());
        for (tick, call) in
            [(20, Call::Note(1)), (20, REFUSED), (50, Call::Panic), (100, Call::Hide)]
        {
            session.run_until(tick).unwrap();
            // Neither these nor another seat's refusals are taken for the tracked one.
            (0..2).for_each(|peer| session.submit(peer, &REFUSED).unwrap());
            handles.push(session.submit_tracked(0, &call).unwrap());
        }
        let ticks = ticks(&session.run().unwrap(), 0);
        let refused = |tick, reason: &str| Fate::Refused { tick, reason: reason.to_owned() };
        let expected = [
            Fate::Ran { tick: ticks[1] },
            refused(ticks[3], "too many parts"),
            refused(ticks[5], "it is void, because running it made the game panic"),
            Fate::NeverRan,
        ];
        assert_eq!(
            fates(&session, 0),
            Vec::from_iter(handles.into_iter().zip(expected)),
            "{mode:?}"
        );
    }
}

#[test]
fn a_command_in_a_tick_that_a_snapshot_skips_has_its_fate_from_the_server() {
    for mode in MODES {
        let plan = plan(mode, 3, 400).at(22, 0, Action::Cut).at(300, 0, Action::Rejoin);
        let mut session = quiet(plan, 4);
        session.run_until(20).unwrap();
        [Call::Note(1), REFUSED].iter().for_each(|it| _ = session.submit_tracked(0, it).unwrap());
        session.run_until(299).unwrap();
        assert_eq!(fates(&session, 0), []);
        let tick = ticks(&agreed(&mut session), 0)[0];
        let expected = match mode {
            Mode::Relay => [Fate::Unseen { tick }, Fate::Unseen { tick }],
            _ => [Fate::Ran { tick }, Fate::Refused { tick, reason: "too many parts".to_owned() }],
        };
        assert!(fates(&session, 0).into_iter().map(|(_, fate)| fate).eq(expected), "{mode:?}");
    }
}

#[test]
fn a_power_cut_never_makes_a_fate_untrue() {
    for (mode, cut_at) in MODES.into_iter().flat_map(|mode| (30..35).map(move |tick| (mode, tick)))
    {
        let mut plan = plan(mode, 2, 100);
        plan.conditions.round_trip = ms(10)..=ms(10);
        // The snapshot is so slow that the lost commands run again before it has come.
        plan.conditions.bits_per_second = 200_000;
        let mut session = quiet(plan, 1000);
        for tick in 20..cut_at {
            session.run_until(tick).unwrap();
            session.submit_tracked(0, &Call::Note(tick)).unwrap();
        }
        session.cut_power().unwrap();
        let ticks = ticks(&agreed(&mut session), 0);
        let told: Vec<_> =
            fates(&session, 0).iter().map(|(_, fate)| fate.tick().unwrap()).collect();
        assert_eq!(told, ticks, "{mode:?}, {cut_at}");
    }
}

#[test]
fn a_client_that_leaves_says_that_it_cannot_tell() {
    let mut session = quiet(plan(Mode::Authority, 2, 50), 4);
    session.run_until(20).unwrap();
    let handle = session.submit_tracked(0, &Call::Note(1)).unwrap();
    session.act(0, Action::Leave);
    agreed(&mut session);
    assert_eq!(fates(&session, 0), [(handle, Fate::Unknown)]);
}
