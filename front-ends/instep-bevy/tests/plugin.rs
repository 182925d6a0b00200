//! The plugin in an app with no window, on a match with no threads and a clock that the test turns.

use std::collections::BTreeSet;
use std::io::{Cursor, Read, Seek};
use std::time::Duration;

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_state::prelude::*;
use bevy_time::{Real, Time, TimePlugin, TimeUpdateStrategy};
use bevy_transform::components::Transform;
use duel::controls::{Command, Controls, Heading};
use duel::events::Fired;
use duel::looks::{FIGHTER, PILLAR, SHOT};
use instep::Tick;
use instep::front::{Match, MatchOptions};
use instep::predict::EventStatus;
use instep::replay::Replay;
use instep_bevy::{CurrentMatch, GameMessage, GameMessagePlugin, Jumped, MatchPlugin, MatchState};
use instep_bevy::{MirrorPlugin, Mirrors, ShownFrame, Thing};

#[derive(Resource, Default)]
struct Seen {
    dressed: Vec<u16>,
    shots: Vec<GameMessage<Fired>>,
    jumps: Vec<Entity>,
    starts: u32,
}

fn app(mirror: MirrorPlugin) -> App {
    let mut app = App::new();
    let dress = |added: On<Add, Thing>,
                 mut things: Query<(&Thing, &mut Transform)>,
                 mut seen: ResMut<Seen>| {
        let (thing, mut transform) = things.get_mut(added.entity).unwrap();
        seen.dressed.push(thing.look);
        transform.translation.z = 7.0;
    };
    let hear = |mut shots: MessageReader<GameMessage<Fired>>, mut seen: ResMut<Seen>| {
        seen.shots.extend(shots.read().cloned())
    };
    app.add_plugins((
        TimePlugin,
        MatchPlugin::<Command>::default(),
        mirror,
        GameMessagePlugin::<Fired>::default(),
    ))
    .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 60))
    .init_resource::<Seen>()
    .add_observer(dress)
    .add_observer(|jump: On<Jumped>, mut seen: ResMut<Seen>| seen.jumps.push(jump.entity))
    .add_systems(OnEnter(MatchState::Playing), |mut seen: ResMut<Seen>| seen.starts += 1)
    .add_systems(Update, hear);
    app
}

fn options() -> MatchOptions<Command> {
    let mut options = MatchOptions::default();
    options.uses_threads = false;
    options
}

fn alone(options: MatchOptions<Command>) -> CurrentMatch<Command> {
    let game = duel::rules::game().unwrap();
    let sim = game.start(duel::rules::setup(1, 2).unwrap()).unwrap();
    CurrentMatch::new(Match::alone(&game, sim, options).unwrap())
}

fn current(app: &App) -> &Match<Command> {
    app.world().resource::<CurrentMatch<Command>>()
}

fn state(app: &App) -> MatchState {
    *app.world().resource::<State<MatchState>>().get()
}

fn things(app: &mut App) -> Vec<(Entity, Thing, Transform)> {
    let mut query = app.world_mut().query::<(Entity, &Thing, &Transform)>();
    query.iter(app.world()).map(|(entity, thing, transform)| (entity, *thing, *transform)).collect()
}

/// Runs frames, and checks after each that the entities are the frame's rows.
fn run(app: &mut App, frames: u32) {
    for _ in 0..frames {
        app.update();
        let things = things(app);
        let (frame, mirrors) =
            (app.world().resource::<ShownFrame>(), app.world().resource::<Mirrors>());
        assert_eq!(things.len(), frame.len());
        for (entity, thing, transform) in things {
            let row = frame.ids().iter().position(|&id| id == thing.id).unwrap();
            let ([x, y], (sin, cos)) = (frame.places()[row], frame.facings()[row].sin_cos());
            assert_eq!(
                (transform.translation, mirrors.get(thing.id)),
                (Vec3::new(x, -y, 7.0), Some(entity))
            );
            assert!(transform.right().distance(Vec3::new(cos, -sin, 0.0)) < 1e-4);
            assert_eq!((thing.look, thing.values), (frame.looks()[row], frame.values()[row]));
        }
    }
}

#[test]
fn the_status_is_a_state_from_before_a_match_until_after_it() {
    let (mut app, mut options) = (app(MirrorPlugin::default()), options());
    run(&mut app, 2);
    assert_eq!(state(&app), MatchState::NoMatch);
    options.last_tick = Some(Tick::new(60));
    app.insert_resource(alone(options));
    run(&mut app, 40);
    assert_eq!((state(&app), app.world().resource::<Seen>().starts), (MatchState::Playing, 1));
    run(&mut app, 100);
    assert_eq!((state(&app), things(&mut app).len()), (MatchState::Over, 7));

    // The next has a frame already, with the same `Id`s.
    let next = alone(self::options());
    (0..10).for_each(|_| next.advance(app.world().resource::<Time<Real>>().elapsed()));
    app.insert_resource(next);
    run(&mut app, 1);
    assert_eq!(app.world().resource::<Seen>().dressed.len(), 14);
    run(&mut app, 30);
    assert_eq!(state(&app), MatchState::Playing);
    assert!(app.world().resource::<ShownFrame>().tick().get() < 50);
    app.world_mut().remove_resource::<CurrentMatch<Command>>();
    run(&mut app, 1);
    assert_eq!((state(&app), things(&mut app).len()), (MatchState::NoMatch, 0));
}

#[test]
fn each_shot_is_dressed_once_and_told_once_while_both_sides_fire() {
    let (mut app, mut options) = (app(MirrorPlugin::default()), options());
    options.bot = Some(|view, player| duel::bot::commands(view, player.seat().unwrap()));
    app.insert_resource(alone(options));
    run(&mut app, 20);
    let controls = Controls { steer: Some(Heading(20)), aim: Heading(10), is_firing: true };
    current(&app).submit(Command::Hold(controls)).unwrap();
    run(&mut app, 600);

    let seen = app.world().resource::<Seen>();
    let new = Vec::from_iter(seen.shots.iter().filter(|it| it.is_new).map(|it| it.id));
    assert!(new.len() > 20 && BTreeSet::from_iter(&new).len() == new.len());
    assert!(seen.shots.iter().any(|it| it.status == EventStatus::Confirmed));
    let dressed = |look| seen.dressed.iter().filter(|&&it| it == look).count();
    // A shot at a wall's foot is gone before a frame shows it.
    assert!(
        (new.len() / 2..=new.len()).contains(&dressed(SHOT)),
        "{} of {}",
        dressed(SHOT),
        new.len()
    );
    assert_eq!(dressed(PILLAR), 5);
}

#[test]
fn only_the_looks_that_are_wanted_are_mirrored_and_a_despawned_one_stays_away() {
    let mut app = app(MirrorPlugin { wants: |look| look == FIGHTER });
    app.insert_resource(alone(options()));
    (0..20).for_each(|_| app.update());
    let fighters = things(&mut app);
    assert_eq!((fighters.len(), app.world().resource::<ShownFrame>().len()), (2, 7));
    app.world_mut().despawn(fighters[0].0);
    (0..5).for_each(|_| app.update());
    assert_eq!(things(&mut app).len(), 1);
}

fn recorded() -> Replay<impl Read + Seek + Send + 'static> {
    let (mut app, mut options) = (app(MirrorPlugin::default()), options());
    let mut file = tempfile::tempfile().unwrap();
    options.bot = Some(|view, player| duel::bot::commands(view, player.seat().unwrap()));
    options.record = Some(Box::new(file.try_clone().unwrap()));
    app.insert_resource(alone(options));
    run(&mut app, 200);
    drop(app);
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
    Replay::open(Cursor::new(bytes)).unwrap()
}

#[test]
fn a_seek_keeps_a_fighters_entity_and_says_that_it_jumped() {
    let (mut app, game) = (app(MirrorPlugin::default()), duel::rules::game().unwrap());
    app.insert_resource(CurrentMatch::new(Match::replay(&game, recorded(), options()).unwrap()));
    run(&mut app, 10);
    let is_bot =
        |(_, thing, _): &(Entity, Thing, Transform)| thing.look == FIGHTER && thing.team == 1;
    let (before, ..) = things(&mut app).into_iter().find(is_bot).unwrap();
    assert_eq!(app.world().resource::<Seen>().jumps, []);
    current(&app).seek(Tick::new(120)).unwrap();
    run(&mut app, 10);
    assert_eq!(things(&mut app).into_iter().find(is_bot).unwrap().0, before);
    assert!(app.world().resource::<Seen>().jumps.contains(&before));
}

#[test]
fn it_depends_on_no_renderer() {
    let tree = std::process::Command::new(env!("CARGO"))
        .args([
            "tree",
            "--offline",
            "--package",
            "instep-bevy",
            "--edges",
            "normal",
            "--prefix",
            "none",
        ])
        .output()
        .unwrap();
    let crates = String::from_utf8(tree.stdout).unwrap();
    assert!(crates.contains("bevy_state "), "{}", String::from_utf8_lossy(&tree.stderr));
    for large in ["bevy_render ", "bevy_asset ", "bevy_window ", "wgpu", "winit", "quinn"] {
        assert!(!crates.contains(large), "{large}");
    }
}
