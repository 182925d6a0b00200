//! The duel, for a person to play. Each thing is a Bevy entity, which an observer dresses.

use std::process::ExitCode;

use bevy::prelude::*;
use duel::app::Duel;
use duel::arena::{self, Arena};
use duel::controls::{Command, Controls, Heading};
use duel::events::{Dashed, Downed, Hit};
use duel::fighters::Fighter;
use duel::looks;
use instep::front::to_vec2;
use instep::predict::{EventId, EventStatus};
use instep_bevy::{CurrentMatch, GameMessage, GameMessagePlugin, MatchState, MirrorPlugin, Thing};
use instep_bevy::{to_map, to_world};
use play_shell::{About, Notices, Pointer, team_colour, team_name};

const ABOUT: About = About {
    program: "play-duel",
    title: "The duel",
    goal: "Three hits down a fighter. In the usual arena, the first to seven downs wins.",
    play_keys: &[
        ("W A S D", "Run. The arrows do too."),
        ("Mouse", "Aim, and hold the left button to fire"),
        ("Space", "Dash, through shots"),
    ],
    view_keys: &[],
    side: "player",
    scenario: None,
    last_tick: |view| view.setup().ticks_in(u32::from(view.asset::<Arena>().seconds.get()) * 1000),
};

const FLOOR: Color = Color::srgb_u8(34, 40, 54);
const STONE: Color = Color::srgb_u8(104, 116, 140);
const BURST_SECONDS: f32 = 0.35;

fn main() -> ExitCode {
    play_shell::run::<Duel>(ABOUT, |app: &mut App| {
        app.add_plugins((MirrorPlugin::default(), GameMessagePlugin::<Hit>::default()))
            .add_plugins((
                GameMessagePlugin::<Dashed>::default(),
                GameMessagePlugin::<Downed>::default(),
            ))
            .add_observer(dress)
            .init_resource::<Sent>()
            // The rules let go of a dropped player's controls.
            .add_systems(OnEnter(MatchState::Reconnecting), |mut sent: ResMut<Sent>| {
                *sent = default()
            })
            .add_systems(Startup, build_arena)
            .add_systems(Update, control.run_if(in_state(MatchState::Playing)))
            .add_systems(Update, (show_health, (start_bursts, grow_bursts).chain(), announce));
    })
}

/// A place of the match, in Bevy's world.
fn place_of(at: instep::Vec2) -> Vec2 {
    to_world([at.x, at.y].map(|part| part.to_f64() as f32))
}

/// A shape in one colour, at an offset from its parent.
fn part(assets: &AssetServer, shape: impl Into<Mesh>, colour: Color, at: Vec3) -> impl Bundle {
    let material = MeshMaterial2d(assets.add(ColorMaterial::from(colour)));
    (Mesh2d(assets.add(shape.into())), material, Transform::from_translation(at))
}

fn build_arena(assets: Res<AssetServer>, mut commands: Commands) {
    let (corner, size) = (place_of(arena::SIZE), place_of(arena::SIZE).abs());
    let scaling_mode =
        bevy::camera::ScalingMode::AutoMin { min_width: size.x + 2.0, min_height: size.y + 4.0 };
    let projection = Projection::from(OrthographicProjection {
        scaling_mode,
        ..OrthographicProjection::default_2d()
    });
    let middle = (corner / 2.0).extend(0.0);
    commands.spawn((Camera2d, projection, Transform::from_translation(middle)));
    commands.spawn(part(&assets, Rectangle::from_size(size + 0.4), STONE, middle.with_z(-3.0)));
    commands.spawn(part(&assets, Rectangle::from_size(size), FLOOR, middle.with_z(-2.0)));
    let across =
        (2..size.x as u32).step_by(2).map(|x| (Vec2::new(0.04, size.y), middle.with_x(x as f32)));
    let down = (1..size.y as u32)
        .step_by(2)
        .map(|y| (Vec2::new(size.x, 0.04), middle.with_y(-(y as f32))));
    for (size, at) in across.chain(down) {
        commands.spawn(part(
            &assets,
            Rectangle::from_size(size),
            FLOOR.lighter(0.015),
            at.with_z(-1.0),
        ));
    }
}

/// One of a fighter's lights. It is lit while the fighter's health is above its number.
#[derive(Component)]
struct Light(f32);

/// The plugin has spawned an entity with a `Transform`, and will move it and despawn it.
fn dress(
    added: On<Add, Thing>,
    things: Query<&Thing>,
    (duel, assets): (Res<CurrentMatch<Command>>, Res<AssetServer>),
    mut commands: Commands,
) -> Result {
    let thing = things.get(added.entity)?;
    let (radius, colour) = (thing.size.x / 2.0, team_colour(thing.team));
    let disc = |radius, colour, z| {
        part(&assets, Circle::new(radius).mesh().resolution(48), colour, Vec3::Z * z)
    };
    commands.entity(added.entity).insert(Visibility::default()).with_children(|parts| match thing
        .look
    {
        looks::FIGHTER => {
            if duel.seat() == Some(thing.team) {
                let halo = Annulus::new(radius * 1.35, radius * 1.45);
                parts.spawn(part(&assets, halo, Color::WHITE.with_alpha(0.6), Vec3::Z));
            }
            parts.spawn(part(
                &assets,
                Rectangle::new(0.6, 0.2),
                Color::WHITE,
                Vec3::new(radius, 0.0, 2.0),
            ));
            parts.spawn(disc(radius, colour, 3.0));
            for number in 0..thing.values[1] as u8 {
                let at = Vec2::from_angle(2.2 + 0.94 * f32::from(number)) * radius * 0.55;
                parts.spawn((
                    Light(number.into()),
                    part(&assets, Circle::new(0.1), Color::WHITE, at.extend(4.0)),
                ));
            }
        }
        looks::SHOT => {
            let tail = Triangle2d::new(Vec2::Y * radius, Vec2::X * -1.1, Vec2::Y * -radius);
            parts.spawn(part(&assets, tail, colour.with_alpha(0.5), Vec3::Z * 1.5));
            parts.spawn(disc(radius, colour.lighter(0.25), 5.0));
        }
        _ => {
            parts.spawn(disc(radius, STONE, 6.0));
            parts.spawn(disc(radius - 0.2, STONE.darker(0.08), 7.0));
        }
    });
    Ok(())
}

/// Health is read from the frame, and never counted from hits, so a rollback mends it.
fn show_health(things: Query<&Thing>, mut lights: Query<(&Light, &ChildOf, &mut Visibility)>) {
    for (light, fighter, mut visibility) in &mut lights {
        let is_lit = things.get(fighter.parent()).is_ok_and(|thing| thing.values[0] > light.0);
        visibility.set_if_neq(if is_lit { Visibility::Inherited } else { Visibility::Hidden });
    }
}

/// The controls that the match has from us.
#[derive(Resource, Default, Deref)]
struct Sent(Controls);

/// Sends the controls when they change, and a dash when it is pressed.
fn control(
    duel: Res<CurrentMatch<Command>>,
    (keys, buttons, pointer): (
        Res<ButtonInput<KeyCode>>,
        Res<ButtonInput<MouseButton>>,
        Res<Pointer>,
    ),
    camera: Single<(&Camera, &GlobalTransform)>,
    things: Query<(&Thing, &Transform)>,
    mut sent: ResMut<Sent>,
) {
    use KeyCode::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp, KeyA, KeyD, KeyS, KeyW};
    let Some(seat) = duel.seat().filter(|_| !duel.stats().is_paused) else { return };
    let heading = |way: Vec2| Heading::of(to_vec2(to_map(way)));
    let held = |pair: [KeyCode; 2]| f32::from(keys.any_pressed(pair));
    let way = Vec2::new(
        held([KeyD, ArrowRight]) - held([KeyA, ArrowLeft]),
        held([KeyW, ArrowUp]) - held([KeyS, ArrowDown]),
    );
    let own = things.iter().find(|(thing, _)| thing.look == looks::FIGHTER && thing.team == seat);
    let target =
        camera.0.viewport_to_world_2d(camera.1, pointer.at).ok().filter(|_| pointer.is_inside);
    let controls = Controls {
        steer: (way != Vec2::ZERO).then(|| heading(way)),
        aim: own
            .zip(target)
            .map_or(sent.aim, |((_, own), target)| heading(target - own.translation.xy())),
        is_firing: buttons.pressed(MouseButton::Left) || buttons.just_pressed(MouseButton::Left),
    };
    if controls.change_from(sent.0).is_some_and(|change| duel.submit(change).is_ok()) {
        sent.0 = controls;
    }
    if keys.just_pressed(KeyCode::Space) {
        // It fails only if the match has just ended.
        let _ = duel.submit(Command::Dash);
    }
}

/// A ring that grows and is gone.
#[derive(Component)]
struct Burst {
    cause: EventId,
    seconds: f32,
}

/// Starts an effect at the first news of its event, and stops it if a rollback cancels the event.
fn start_bursts(
    (mut hits, mut dashes): (MessageReader<GameMessage<Hit>>, MessageReader<GameMessage<Dashed>>),
    bursts: Query<(Entity, &Burst)>,
    assets: Res<AssetServer>,
    mut commands: Commands,
) {
    let size = |hit: &Hit| if hit.fighter.is_some() { 1.3 } else { 0.4 };
    let hits = hits.read().map(|it| (it.id, it.status, it.is_new, it.event.at, size(&it.event)));
    let dashes = dashes.read().map(|it| (it.id, it.status, it.is_new, it.event.at, 0.8));
    for (cause, status, is_new, at, size) in hits.chain(dashes) {
        if status == EventStatus::Cancelled {
            for (entity, _) in bursts.iter().filter(|(_, burst)| burst.cause == cause) {
                commands.entity(entity).try_despawn();
            }
        } else if is_new {
            let ring = part(
                &assets,
                Annulus::new(size * 0.85, size),
                Color::WHITE.with_alpha(0.5),
                place_of(at).extend(8.0),
            );
            commands.spawn((Burst { cause, seconds: 0.0 }, ring));
        }
    }
}

fn grow_bursts(
    time: Res<Time>,
    mut bursts: Query<(Entity, &mut Burst, &mut Transform)>,
    mut commands: Commands,
) {
    for (entity, mut burst, mut transform) in &mut bursts {
        burst.seconds += time.delta_secs();
        transform.scale = Vec3::splat((burst.seconds / BURST_SECONDS).sqrt());
        if burst.seconds > BURST_SECONDS {
            commands.entity(entity).try_despawn();
        }
    }
}

/// `Downed` is declared `confirmed`, so it comes once and is never taken back.
fn announce(
    mut downs: MessageReader<GameMessage<Downed>>,
    duel: Res<CurrentMatch<Command>>,
    mut notices: ResMut<Notices>,
) {
    let name = |id| duel.state().and_then(|view| Some(team_name(view.get::<Fighter>(id)?.seat)));
    for down in downs.read() {
        if let Some((by, fighter)) = name(down.event.by).zip(name(down.event.fighter)) {
            notices.post(format!("{by} downed {fighter}"));
        }
    }
}
