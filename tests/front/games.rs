//! The sample games' looks: one description for frames and the viewer, fog, walls, and a frame's cost.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use instep::breakables::Breakable;
use instep::cli::App;
use instep::front::{Capturer, Frame, Match, Motion, Rect};
use instep::prelude::*;
use instep::replay::{Build, Recorder, Recording};
use instep::space::{Body, Cell};
use instep::vision::{Explored, Fog};
use instep::{Form, Input, Tone};
use skirmish::{Options, Skirmish, looks};

use crate::screen::{File, Screen, options};

fn siege(scenario: Option<&str>, agents: u32) -> Sim<skirmish::Command> {
    let options = Options { agents: Some(agents), map: None };
    let setup = skirmish::setup(scenario.map(Path::new), Some(1), &options).unwrap();
    skirmish::game().unwrap().start(setup).unwrap()
}

/// Runs a tick with the game's bots, and gives their commands.
fn step<A: App>(sim: &mut Sim<A::Command>) -> Vec<Input> {
    let of = |player| A::bot(sim, player).into_iter().map(move |command| (player, command));
    let commands = Vec::from_iter((0..A::players(sim)).map(Player::new).flat_map(of));
    let inputs = sim.encode_all(&commands).unwrap();
    sim.step_inputs(&inputs).unwrap();
    inputs
}

/// Plays some ticks, checks frames against the viewer's scene, and gives the looks that were shown.
fn looks_of<A: App>(mut sim: Sim<A::Command>, ticks: u32) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for _ in 0..ticks / 40 {
        (0..40).for_each(|_| _ = step::<A>(&mut sim));
        let (mut frame, scene) = (Frame::default(), sim.scene());
        Capturer::new(Motion::default()).draw(&sim, None, &mut frame);
        let rows: BTreeMap<Id, usize> = frame.ids().iter().copied().zip(0..).collect();
        assert_eq!(rows.len(), frame.len(), "an entity is shown twice");
        let mut discs = BTreeSet::new();
        for figure in scene.figures() {
            let (Some(id), Form::Disc(at, radius)) = (figure.id, &figure.form) else { continue };
            let [x, y, side] = [at.x, at.y, *radius * 2].map(|it| it.to_f64() as f32);
            assert_eq!((frame.places()[rows[&id]], frame.sizes()[rows[&id]]), ([x, y], [side; 2]));
            assert_eq!(figure.tone, Tone::Team(frame.teams()[rows[&id]]));
            assert!(discs.insert(id), "the viewer draws {id} twice");
        }
        assert!(sim.iter::<(Id, &Body)>().all(|(id, _)| discs.contains(&id)));
        let cells = scene.grids()[0].cells.iter().map(|tone| tone.code());
        assert!(cells.eq(frame.terrain().cells().iter().copied()));
        names.extend(
            frame.looks().iter().map(|&look| frame.look_names()[usize::from(look)].clone()),
        );
    }
    names
}

#[track_caller]
fn assert_has(names: &BTreeSet<String>, wanted: &str) {
    assert!(wanted.split(' ').all(|name| names.contains(name)), "{names:?}");
    assert!(!names.contains(""), "something has no look, beside {names:?}");
}

#[test]
fn each_game_says_once_how_it_looks() {
    fn plain<A: App>() -> Sim<A::Command> {
        A::game().unwrap().start(A::setup(None, None, &Default::default()).unwrap()).unwrap()
    }
    use duel::app::Duel;
    use economy::app::Economy;
    assert_has(&looks_of::<Duel>(plain::<Duel>(), 200), "fighter shot pillar");
    assert_has(&looks_of::<Economy>(plain::<Economy>(), 80), "worker factory mine");
    assert_has(&looks_of::<Skirmish>(siege(None, 200), 40), "stone gate keep");
    let battle = looks_of::<Skirmish>(siege(Some("assets/battle.toml"), 200), 600);
    assert_has(&battle, "archer swordsman arrow stone gate fixture prize");
}

#[test]
fn a_player_sees_what_its_team_does() {
    let (game, mut options) = (skirmish::game().unwrap(), options());
    options.bot = Some(Skirmish::bot);
    let mut screen = Screen::alone(&game, siege(Some("assets/battle.toml"), 200), options);
    screen.running.set_speed(5.0).unwrap();
    let (mut enemies_seen, mut enemies_hidden, mut fog_changes) = (0, 0, 0);
    while screen.tick() < 500 {
        screen.skip(19);
        screen.draw();
        let (state, frame) = (screen.running.state().unwrap(), screen.frame());
        let (fog, explored) = (state.derived::<Fog>().unwrap(), state.single::<Explored>());
        for (id, body) in state.iter::<(Id, &Body)>() {
            let is_shown = screen.mirror.sprites.contains_key(&id);
            assert_eq!(is_shown, fog.sees_body(0, body), "{id} at tick {}", state.tick());
            *if is_shown { &mut enemies_seen } else { &mut enemies_hidden } += u32::from(body.team);
        }
        for (index, &code) in (0..).zip(frame.fog().cells()).step_by(7) {
            let width = frame.fog().width() as i32;
            let cell = Cell::new(index % width, index / width);
            let dark = if explored.has_seen(0, cell) { Tone::Fog } else { Tone::Unexplored };
            assert_eq!(
                code,
                if fog.sees(0, cell) { Tone::Ground } else { dark }.code(),
                "{cell:?}"
            );
        }
        fog_changes += frame.fog().changed().len();
    }
    assert!(enemies_seen > 0 && enemies_hidden > 0 && fog_changes > 0);
    let soldier = screen.frame().looks().iter().position(|&look| look >= looks::FIRST_SOLDIER);
    let state = screen.running.state().unwrap();
    assert!(looks::squad_of(&state, screen.frame().ids()[soldier.unwrap()]).is_some());

    let known_units = screen.frame().units().len();
    screen.running.set_sight(None);
    screen.draw();
    let state = screen.running.state().unwrap();
    assert!(state.iter::<(Id, &Body)>().all(|(id, _)| screen.mirror.sprites.contains_key(&id)));
    assert!(screen.frame().fog().cells().is_empty());
    assert!((1..screen.frame().units().len()).contains(&known_units), "it knew {known_units}");
}

#[test]
fn the_levels_of_walls_come_as_changes() {
    let (game, mut sim) = (skirmish::game().unwrap(), siege(None, 200));
    let file = File::default();
    let mut recorder =
        Recorder::start(file.clone(), &sim, Recording::new(Build::default())).unwrap();
    while sim.single::<skirmish::Tally>().units_broken < 3 {
        recorder.record(&step::<Skirmish>(&mut sim), &sim).unwrap();
        assert!(sim.tick().get() < 3000, "no wall has fallen");
    }
    recorder.finish().unwrap();
    let (mut screen, mut changes) =
        (Screen::new(Match::replay(&game, file.open(), options()).unwrap()), 0);
    screen.running.set_speed(25.0).unwrap();
    screen.draw_until(|screen| {
        changes += screen.frame().units().changed().len();
        screen.frame().tick() == sim.tick()
    });
    let units = screen.frame().units();
    let shown =
        (0..units.len()).map(|row| (units.ids()[row], units.numbers()[row], units.levels()[row]));
    let levels = sim
        .iter::<(Id, &Breakable)>()
        .flat_map(|(id, wall)| wall.levels().map(move |(unit, level)| (id, unit.0, level.0)));
    assert_eq!(BTreeSet::from_iter(shown), BTreeSet::from_iter(levels));
    assert!(changes >= 3 && units.bounds().iter().all(|it| it[3] - it[0] == 1.0));
}

#[test]
fn a_steady_frame_allocates_nothing() {
    let area = Rect::between([0.0; 2], [9999.0; 2]);
    for (scenario, area) in [(None, None), (Some("assets/battle.toml"), Some(area))] {
        let (mut sim, mut frame) = (siege(scenario, 200), Frame::default());
        let mut capturer = Capturer::new(Motion::default());
        frame.set_area(area);
        let allocations = Vec::from_iter((0..40).map(|_| {
            step::<Skirmish>(&mut sim);
            allocation_counter::measure(|| capturer.draw(&sim, Some(0), &mut frame)).count_total
        }));
        assert!(
            allocations[0] > 0 && allocations[25..] == [0; 15],
            "{scenario:?}: {allocations:?}"
        );
        assert!(frame.len() >= 100);
    }
}
