//! The game plays, its peers agree, and its front end is not misled by prediction.

use std::collections::BTreeSet;
use std::sync::mpsc;
use std::time::Duration;

use duel::app::Duel;
use duel::arena::Arena;
use duel::controls::{Command, Controls, Heading};
use duel::events::Hit;
use duel::fighters::{Fighter, HEALTH};
use duel::stage::{Look, Stage};
use duel::{bot, rules};
use instep::cli::App;
use instep::hunt::Hunt;
use instep::net::PredictionConfig;
use instep::net::netsim::{Action, Netsim, Plan};
use instep::predict::{EventStatus, Predictor, PredictorOptions};
use instep::prelude::*;
use instep::{AnySim, Input, Presence};

const EAST: Heading = Heading(0);
const NORTH: Heading = Heading(64);
const WEST: Heading = Heading(128);

fn start(seed: u64, fighters: u8) -> Sim<Command> {
    rules::game().unwrap().start(rules::setup(seed, fighters).unwrap()).unwrap()
}

fn bots(view: &View) -> Vec<(Player, Command)> {
    let of = |seat| bot::commands(view, seat).into_iter().map(move |it| (Player::new(seat), it));
    (0..Duel::players(view)).flat_map(of).collect()
}

fn fighter(view: &View, seat: u8) -> &Fighter {
    view.iter::<&Fighter>().find(|fighter| fighter.seat == seat).unwrap()
}

fn firing(aim: Heading) -> Command {
    Command::Hold(Controls { steer: None, aim, is_firing: true })
}

/// Plays a match of bots to its end.
fn winner(seed: u64, fighters: u8) -> u8 {
    let mut sim = start(seed, fighters);
    while sim.outcome().is_none() {
        sim.step(&bots(&sim)).unwrap();
        assert!(sim.iter::<&Fighter>().all(|it| !sim.asset::<Arena>().is_solid(it.at)));
    }
    sim.iter::<&Fighter>().find(|fighter| fighter.score == 7).expect("time has run out").seat
}

#[test]
fn bots_fight_to_the_end_and_every_seat_can_win() {
    for fighters in 2..=4 {
        let mut winners = BTreeSet::new();
        let have_all_won = (1..20).any(|seed| {
            winners.insert(winner(seed, fighters));
            winners.len() == usize::from(fighters)
        });
        assert!(have_all_won, "of {fighters}, only {winners:?}");
    }
}

#[test]
fn controls_are_held_until_their_player_changes_them_or_goes() {
    let mut sim = start(1, 2);
    let running = Controls { steer: Some(NORTH), ..Controls::default() };
    sim.step(&[(Player::new(0), Command::Hold(running))]).unwrap();
    (0..40).for_each(|_| _ = sim.step(&[]).unwrap());
    assert_eq!((fighter(&sim, 0).at.x.round(), fighter(&sim, 0).at.y.round()), (3, 8));
    sim.step_inputs(&[Input::presence(0, Presence::Dropped)]).unwrap();
    (0..10).for_each(|_| _ = sim.step(&[]).unwrap());
    assert_eq!(fighter(&sim, 0).velocity, Vec2::ZERO);
}

#[test]
fn a_bad_arena_is_refused_with_its_line() {
    let text = "downs_to_win = 1\nseconds = 9\npillars = [{ x = 3, y = 3, radius = 1 }]";
    let refusal = Arena::parse(&Text::new("mine.toml", text).unwrap()).err().unwrap().to_string();
    assert!(refusal.contains("mine.toml:3") && refusal.contains("corner"), "{refusal}");
}

#[test]
fn the_hunter_finds_nothing() {
    Hunt::new(&rules::game().unwrap(), rules::setup(1, 4).unwrap(), 900)
        .with_bots(bots)
        .assert_clean();
}

#[test]
fn a_player_who_desyncs_is_repaired() {
    let plan = Plan::new(3, 600).at(300, 1, Action::Corrupt);
    let netsim = Netsim::new(&rules::game().unwrap(), rules::setup(1, 3).unwrap(), plan).unwrap();
    let report = netsim.with_bots(Duel::bot).with_drill(Duel::drill).run().unwrap();
    assert!(report.is_in_agreement());
    assert_eq!(report.resyncs, 1);
}

struct HitLog(mpsc::Sender<(Tick, Hit)>);

impl Watcher for HitLog {
    fn after_tick(&mut self, view: &View) {
        view.events().for_each(|hit| self.0.send((view.tick(), *hit)).unwrap());
    }
}

#[test]
fn on_a_bad_network_most_hits_are_foreseen_and_the_confirmed_ones_are_the_true_ones() {
    let mut plan = Plan::new(4, 900);
    plan.conditions.round_trip = Duration::from_millis(60)..=Duration::from_millis(120);
    (plan.conditions.jitter, plan.conditions.loss) = (Duration::from_millis(15), 0.05);
    plan.client.prediction = Some(PredictionConfig::new(12));
    let ((log, true_hits), (tell, told)) = (mpsc::channel(), mpsc::channel());
    let report = Netsim::new(&rules::game().unwrap(), rules::setup(1, 4).unwrap(), plan)
        .unwrap()
        .with_bots(Duel::bot)
        .with_watchers(move |number, peer| {
            if number == 0 {
                peer.watch(HitLog(log.clone()));
            }
        })
        .with_game_events(move |number, event| {
            if let (0, Some(hit)) = (number, event.get::<Hit>()) {
                tell.send((event, hit)).unwrap();
            }
        })
        .run()
        .unwrap();
    assert!(report.is_in_agreement());

    let told = Vec::from_iter(told.try_iter());
    let with = |status| told.iter().filter(move |(event, _)| event.status() == status);
    let confirmed = with(EventStatus::Confirmed).map(|(event, hit)| (event.tick(), *hit));
    assert_eq!(Vec::from_iter(confirmed), Vec::from_iter(true_hits.try_iter()));
    let predicted = with(EventStatus::Predicted).count();
    let cancelled = with(EventStatus::Cancelled).count();
    let unforeseen = with(EventStatus::Confirmed).filter(|(event, _)| event.is_new()).count();
    println!("{predicted} predicted, {cancelled} cancelled, {unforeseen} unforeseen");
    assert_eq!(with(EventStatus::Confirmed).count() - unforeseen + cancelled, predicted);
    assert!(cancelled > 0 && (cancelled + unforeseen) * 3 < predicted);
}

/// Seat 0's screen, in a match of three. Seat 2 stands due east of it.
struct Screen {
    verified: AnySim,
    predictor: Predictor,
    stage: Stage,
}

impl Screen {
    fn new() -> Screen {
        let verified = AnySim::from(start(1, 3));
        let options = PredictorOptions::default();
        let predictor = Predictor::new(&verified, Some(Player::new(0)), |_, _| (), options);
        Screen { verified, predictor, stage: Stage::default() }
    }

    fn inputs(&self, commands: &[(u8, Command)]) -> Vec<Input> {
        let sim = self.verified.sim::<Command>().unwrap();
        commands.iter().map(|(seat, it)| sim.encode(Player::new(*seat), it).unwrap()).collect()
    }

    fn verify(&mut self, commands: &[(u8, Command)]) {
        let inputs = self.inputs(commands);
        self.verified.step_inputs(&inputs).unwrap();
        self.predictor.confirm(&self.verified, &inputs);
    }

    /// Predicts some ticks, of which the first has these commands, and draws.
    fn frame(&mut self, ticks: usize, commands: &[(u8, Command)]) {
        let mut known = vec![Vec::new(); ticks];
        known[0] = self.inputs(commands);
        self.predictor.predict(&self.verified, &known);
        self.stage.rename(&self.predictor.take_renames());
        while let Some(event) = self.predictor.poll_event() {
            self.stage.hear(&event);
        }
        self.stage.show(self.predictor.view().unwrap());
    }

    fn count(&self, look: Look) -> usize {
        self.stage.effects.values().filter(|effect| effect.look == look).count()
    }
}

#[test]
fn a_shot_that_is_fired_late_under_another_id_keeps_its_sprite_and_sounds_once() {
    let mut screen = Screen::new();
    screen.frame(1, &[(0, firing(EAST))]);
    assert_eq!((screen.stage.sprites.len(), screen.count(Look::Flash)), (4, 1));
    screen.verify(&[(1, firing(WEST))]);
    screen.frame(3, &[(0, firing(EAST))]);
    let shots = screen.stage.sprites.values().skip(3).map(|it| (it.at.y.round(), it.since.get()));
    assert_eq!(Vec::from_iter(shots), [(15, 4), (3, 1)]);
    assert_eq!(screen.count(Look::Flash), 2);
}

#[test]
fn a_hit_that_was_dodged_is_taken_back() {
    let mut screen = Screen::new();
    screen.verify(&[(0, firing(EAST))]);
    while screen.count(Look::Blood) == 0 {
        screen.verify(&[]);
        screen.frame(5, &[]);
        assert!(screen.verified.tick().get() < 90, "the shot has missed");
    }
    assert_eq!(fighter(screen.predictor.view().unwrap(), 2).health, HEALTH - 1);
    let dodging = Command::Hold(Controls { steer: Some(NORTH), ..Controls::default() });
    screen.verify(&[(2, dodging), (2, Command::Dash)]);
    screen.frame(5, &[]);
    assert_eq!(fighter(screen.predictor.view().unwrap(), 2).health, HEALTH);
    (0..8).for_each(|_| screen.verify(&[]));
    screen.frame(5, &[]);
    assert_eq!((screen.count(Look::Blood), screen.count(Look::Streak)), (0, 1));
}
