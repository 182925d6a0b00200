//! What a repair or a power cut does to a predicting client's events, and to the `Id`s in its commands.

use std::cell::RefCell;
use std::rc::Rc;

use instep_core::Tick;
use instep_net::netsim::{Action, Netsim, QUANTUM, Report};
use instep_net::{ClientStatus, Fate, Mode};
use instep_predict::EventStatus::{self, Cancelled, Confirmed, Predicted};
use instep_predict::GameEvent;

use crate::handles::{fates, ticks};
use crate::herd::*;

/// What seat 0 is told.
#[derive(Clone, Default)]
struct Told(Rc<RefCell<Vec<GameEvent>>>);

impl Told {
    fn of(session: Netsim<Call>) -> (Netsim<Call>, Told) {
        let told = Told::default();
        let events = Rc::clone(&told.0);
        let take = move |peer, event| events.borrow_mut().extend((peer == 0).then_some(event));
        (session.with_game_events(take), told)
    }

    fn with(&self, status: EventStatus) -> Vec<(Tick, News)> {
        let events = self.0.borrow();
        let events = events.iter().filter(|it| it.status() == status);
        events.filter_map(|it| Some((it.tick(), it.get()?))).collect()
    }

    fn statuses(&self) -> Vec<EventStatus> {
        self.0
            .borrow()
            .iter()
            .filter(|it| it.get::<News>().is_some())
            .map(GameEvent::status)
            .collect()
    }
}

fn run_while(session: &mut Netsim<Call>, mut goes_on: impl FnMut(&mut Netsim<Call>) -> bool) {
    while goes_on(session) {
        assert!(session.now() < ms(60_000), "it never happened");
        session.run_for(QUANTUM).unwrap();
    }
}

fn status(session: &mut Netsim<Call>) -> ClientStatus {
    session.client(0).unwrap().status()
}

fn news_of(report: &Report) -> Vec<News> {
    plain_run(report).into_values().flatten().collect()
}

/// Seat 0 pokes the newest post that it sees, and gives that post's place.
fn poke_newest(session: &mut Netsim<Call>) -> u32 {
    let client = session.client(0).unwrap();
    let _ = client.take_renames();
    let Some(call @ Call::Poke(_, place)) = poke(client.view().unwrap()) else { panic!("no post") };
    session.submit_tracked(0, &call).unwrap();
    place
}

fn has_verified_post(session: &mut Netsim<Call>) -> bool {
    poke(session.client(0).unwrap().peer().unwrap()).is_some()
}

/// A match on a short round trip, whose replay has just been synced.
fn just_synced(mode: Mode) -> Netsim<Call> {
    let mut plan = predicting(plan(mode, 3, 140), 8);
    plan.conditions.round_trip = ms(10)..=ms(10);
    let mut session = quiet(plan, 4);
    session.run_until(40).unwrap();
    session.submit_tracked(2, &Call::Share(1)).unwrap();
    run_while(&mut session, |it| fates(it, 2).is_empty());
    session
}

#[test]
fn a_relays_peer_confirms_every_event_before_its_desync_and_no_false_one() {
    let plan = predicting(plan(Mode::Relay, 3, 160), 8).at(50, 0, Action::Corrupt);
    let (mut session, told) = Told::of(chatty(plan, 4));
    let plain = plain_run(&agreed(&mut session));
    let all = plain.iter().flat_map(|(tick, news)| news.iter().map(|it| (*tick, it.clone())));
    let (confirmed, all) = (told.with(Confirmed), Vec::from_iter(all));
    let skipped =
        Vec::from_iter(all.iter().filter(|it| !confirmed.contains(it)).map(|it| it.0.get()));
    assert!(skipped.iter().all(|tick| (50..60).contains(tick)), "{skipped:?}");
    assert_eq!(confirmed.len() + skipped.len(), all.len(), "one is false, or came twice");
    let pace = |(_, news): &(Tick, News)| match news {
        News::Noted { pace, .. } => *pace,
        News::Poked { .. } => unreachable!(),
    };
    assert!(told.with(Cancelled).iter().any(|it| pace(it) != pace(&all[0])), "none was false");
}

#[test]
fn an_event_that_a_power_cut_moves_is_played_once_and_confirmed_once() {
    for mode in MODES {
        let (mut session, told) = Told::of(just_synced(mode));
        session.submit(0, &Call::Note(1)).unwrap();
        run_while(&mut session, |it| diary(it, 0).notes.is_empty());
        assert_eq!(told.statuses(), [Predicted]);
        let ran = diary(&mut session, 0).notes[0].0;
        session.cut_power().unwrap();
        assert!(session.server().tick().get() < ran);
        let report = agreed(&mut session);
        assert_eq!(told.statuses(), [Predicted, Confirmed], "{mode:?}");
        assert_eq!(told.with(Confirmed)[0].0, ticks(&report, 0)[0]);
    }
}

#[test]
fn an_event_that_a_power_cut_undoes_is_cancelled() {
    for mode in MODES {
        let (mut session, told) = Told::of(just_synced(mode));
        session.submit(1, &Call::Note(1)).unwrap();
        run_while(&mut session, |it| diary(it, 0).notes.is_empty());
        session.act(1, Action::Drop);
        session.cut_power().unwrap();
        assert_eq!(news_of(&agreed(&mut session)), []);
        assert_eq!(told.statuses(), [Predicted, Cancelled], "{mode:?}");
    }
}

#[test]
fn an_unforeseen_event_is_told_with_its_tick_and_confirmed_within_a_sync() {
    for mode in MODES {
        let mut plan = predicting(plan(mode, 3, 140), 8);
        plan.server.forwards_commands = false;
        let (mut session, told) = Told::of(quiet(plan, 4));
        for note in 0..5 {
            session.run_until(20 + 21 * note).unwrap();
            session.server().issue(&Call::Note(note)).unwrap();
            run_while(&mut session, |it| diary(it, 0).notes.len() == note as usize);
            let told_of = |status| told.with(status).len();
            assert!(told.0.borrow().iter().filter(|it| it.is_new()).count() > note as usize);
            session.run_for(ms(205)).unwrap();
            assert_eq!((told_of(Confirmed), told_of(Cancelled)), (note as usize + 1, 0));
        }
    }
}

#[test]
fn a_command_waits_for_its_predicted_entity_and_runs_once_on_that_entity() {
    for (mode, is_cut) in MODES.into_iter().flat_map(|mode| [(mode, false), (mode, true)]) {
        let mut plan = predicting(plan(mode, 3, 140), 8);
        plan.server.forwards_commands = false;
        let mut session = quiet(plan, 4);
        session.run_until(40).unwrap();
        // The host's post takes the `Id` that seat 0's is predicted to have.
        session.server().issue(&Call::Post(9)).unwrap();
        session.submit_tracked(0, &Call::Post(1)).unwrap();
        // By then the server has the post, and seat 0 has not heard of its tick.
        session.run_for(ms(70)).unwrap();
        assert_eq!(poke_newest(&mut session), 1);
        session.submit_tracked(0, &Call::Share(1)).unwrap();
        assert_eq!(session.client(0).unwrap().predictor().unwrap().stats().held_commands, 2);
        if is_cut {
            [Action::Cut, Action::Rejoin].into_iter().for_each(|it| session.act(0, it));
        }
        let report = agreed(&mut session);
        assert_eq!(
            news_of(&report),
            [News::Poked { meant: 1, found: Some(1) }],
            "{mode:?}, {is_cut}"
        );
        let ran = ticks(&report, 0).into_iter().map(|tick| Fate::Ran { tick });
        assert!(fates(&session, 0).into_iter().map(|it| it.1).eq(ran));
    }
}

#[test]
fn a_command_that_is_sent_again_never_names_the_heir_of_a_lost_id() {
    for mode in MODES {
        let mut session = just_synced(mode);
        session.submit(1, &Call::Post(1)).unwrap();
        run_while(&mut session, |it| !has_verified_post(it));
        poke_newest(&mut session);
        let Some(Call::Poke(id, _)) = poke(session.client(0).unwrap().view().unwrap()) else {
            panic!()
        };
        session.act(1, Action::Drop);
        session.cut_power().unwrap();
        session.server().issue(&Call::Post(2)).unwrap();
        let report = agreed(&mut session);
        assert_eq!(poke(session.client(0).unwrap().view().unwrap()), Some(Call::Poke(id, 2)));
        assert_eq!(news_of(&report), [News::Poked { meant: 1, found: None }], "{mode:?}");
    }
}

#[test]
fn a_command_never_keeps_an_id_from_a_tick_that_a_relay_finds_wrong() {
    let plan = predicting(plan(Mode::Relay, 3, 140), 8).at(40, 0, Action::Corrupt);
    let mut session = quiet(plan, 4);
    session.run_until(40).unwrap();
    (1..=3).for_each(|place| session.server().issue(&Call::Post(place)).unwrap());
    run_while(&mut session, |it| !has_verified_post(it));
    let wrong = poke(session.client(0).unwrap().peer().unwrap());
    poke_newest(&mut session);
    let report = agreed(&mut session);
    assert_ne!(poke(session.client(0).unwrap().peer().unwrap()), wrong);
    let Some(Call::Poke(_, meant)) = wrong else { panic!() };
    assert_eq!(news_of(&report), [News::Poked { meant, found: None }]);
}

#[test]
fn the_picture_never_goes_back_for_a_repair_and_events_do_not_wait_for_it() {
    for mode in MODES {
        let mut plan = predicting(plan(mode, 3, 160), 8).at(60, 0, Action::Corrupt);
        (plan.conditions.round_trip, plan.server.forwards_commands) = (ms(300)..=ms(300), false);
        let (mut session, told) = Told::of(chatty(plan, 4));
        session.run_until(40).unwrap();
        let (mut shown, mut confirmed_meanwhile) = (Tick::default(), Vec::new());
        while session.server().tick().get() < 100 {
            session.run_for(QUANTUM).unwrap();
            let now = session.client(0).unwrap().view().unwrap().tick();
            assert!(now >= shown, "{mode:?}: from {shown} to {now}");
            shown = now;
            if status(&mut session) == ClientStatus::Loading {
                confirmed_meanwhile = told.with(Confirmed);
            }
        }
        assert_eq!(confirmed_meanwhile.last().map(|it| it.0.get()), Some(59), "{mode:?}");
        assert_eq!(agreed(&mut session).resyncs, 1);
    }
}
