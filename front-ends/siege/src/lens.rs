//! The camera: panning, zooming, and taking only the things in view.

use bevy::input::mouse::{AccumulatedMouseScroll, MouseScrollUnit};
use bevy::prelude::*;
use instep::front;
use instep::space::{Body, Terrain};
use instep_bevy::{ShownFrame, to_world};
use play_shell::{Act, Gesture, Notices, Pointer, team_name};
use skirmish::Keep;

use crate::Siege;

const PAN_PIXELS_PER_SECOND: f32 = 900.0;
const ZOOM_PER_NOTCH: f32 = 1.2;
const MOST_PIXELS_PER_METRE: f32 = 40.0;
/// The metres from the window's top to its bottom, at first.
const FIRST_HEIGHT: f32 = 54.0;
/// Soldiers this near to a keep are of its army.
const ARMY_RADIUS: f32 = 75.0;

/// What the window shows of the map.
#[derive(Resource)]
pub(crate) struct Lens {
    pub(crate) centre: Vec2,
    pub(crate) pixels_per_metre: f32,
    window: Vec2,
}

impl Lens {
    /// The place on the map under a pixel.
    pub(crate) fn place(&self, pixel: Vec2) -> Vec2 {
        self.centre + (pixel - self.window / 2.0) / self.pixels_per_metre
    }

    pub(crate) fn area(&self) -> Rect {
        Rect::from_center_size(self.centre, self.window / self.pixels_per_metre)
    }

    /// The metres that some pixels cover.
    pub(crate) fn metres(&self, pixels: f32) -> f32 {
        pixels / self.pixels_per_metre
    }
}

/// A place of the match, to draw at.
pub(crate) fn place_of(at: instep::Vec2) -> Vec2 {
    Vec2::new(at.x.to_f64() as f32, at.y.to_f64() as f32)
}

pub(crate) fn middle_of(places: impl Iterator<Item = Vec2>) -> Option<Vec2> {
    let (sum, count) = places.fold((Vec2::ZERO, 0.0), |(sum, count), at| (sum + at, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

pub(crate) fn plugin(app: &mut App) {
    app.insert_resource(Lens { centre: Vec2::ZERO, pixels_per_metre: 1.0, window: Vec2::ONE });
    // Shapes have soft edges of their own.
    app.add_systems(Startup, |mut commands: Commands| _ = commands.spawn((Camera2d, Msaa::Off)));
    app.add_systems(Update, change_sight);
}

/// Looks at the player's own army, once. A spectator sees a whole field.
pub(crate) fn find_army(
    siege: Res<Siege>,
    window: Single<&Window>,
    mut lens: ResMut<Lens>,
    mut is_done: Local<bool>,
) {
    let Some(state) = siege.state().filter(|_| !*is_done) else { return };
    *is_done = true;
    let is_own = |team| siege.seat().is_none_or(|seat| seat == team);
    let home =
        state.iter::<&Keep>().find(|keep| is_own(keep.owner)).map(|keep| place_of(keep.centre));
    let wider = if siege.seat().is_some() { 1.0 } else { 2.0 };
    let army =
        state.iter::<&Body>().filter(|body| is_own(body.team)).map(|body| place_of(body.at()));
    let army = army.filter(|at| home.is_none_or(|home| at.distance(home) < ARMY_RADIUS * wider));
    lens.centre = middle_of(army).or(home).unwrap_or_default();
    lens.pixels_per_metre = window.height() / (FIRST_HEIGHT * wider);
    let terrain = state.asset::<Terrain>();
    let map = Vec2::new(terrain.width().into(), terrain.height().into());
    let inset = (window.size() / lens.pixels_per_metre).min(map) / 2.0;
    lens.centre = lens.centre.clamp(inset, map - inset);
}

pub(crate) fn steer(
    (keys, buttons): (Res<ButtonInput<KeyCode>>, Res<ButtonInput<MouseButton>>),
    (wheel, pointer, time): (Res<AccumulatedMouseScroll>, Res<Pointer>, Res<Time<Real>>),
    (window, frame): (Single<&Window>, Res<ShownFrame>),
    mut lens: ResMut<Lens>,
    mut grabbed: Local<Vec2>,
) {
    lens.window = window.size().max(Vec2::ONE);
    let held = |key| f32::from(keys.pressed(key) || keys.just_pressed(key));
    let way = Vec2::new(
        held(KeyCode::ArrowRight) - held(KeyCode::ArrowLeft),
        held(KeyCode::ArrowDown) - held(KeyCode::ArrowUp),
    );
    let step = way * lens.metres(PAN_PIXELS_PER_SECOND) * time.delta_secs().min(0.25);
    lens.centre += step;

    // What is under the pointer stays there, through a zoom or a drag.
    if buttons.just_pressed(MouseButton::Middle) || !buttons.pressed(MouseButton::Middle) {
        *grabbed = lens.place(pointer.at);
    }
    let notches = match wheel.unit {
        MouseScrollUnit::Line => wheel.delta.y,
        MouseScrollUnit::Pixel => wheel.delta.y / MouseScrollUnit::SCROLL_UNIT_CONVERSION_FACTOR,
    };
    let map = UVec2::new(frame.terrain().width(), frame.terrain().height()).as_vec2();
    if map.x > 0.0 {
        let least = (lens.window / map).min_element().min(MOST_PIXELS_PER_METRE) * 0.9;
        let zoomed = lens.pixels_per_metre * ZOOM_PER_NOTCH.powf(notches);
        lens.pixels_per_metre = zoomed.clamp(least, MOST_PIXELS_PER_METRE);
        let slipped = *grabbed - lens.place(pointer.at);
        // The minimap covers a corner, so the view may go a little past the map's edge.
        let inset = (lens.area().half_size() * 0.8).min(map / 2.0);
        lens.centre = (lens.centre + slipped).clamp(inset, map - inset);
    }
}

pub(crate) fn aim(
    lens: Res<Lens>,
    mut frame: ResMut<ShownFrame>,
    camera: Single<(&mut Transform, &mut Projection), With<Camera2d>>,
) {
    let (mut transform, mut projection) = camera.into_inner();
    transform.translation = to_world(lens.centre.into()).extend(0.0);
    if let Projection::Orthographic(projection) = &mut *projection {
        projection.scale = lens.metres(1.0);
    }
    // It is the next frame's area, and the camera may have moved by then.
    let area = lens.area().inflate(lens.area().height() / 4.0);
    frame.set_area(Some(front::Rect::between(area.min.into(), area.max.into())));
}

/// Those who have no seat can see what each team sees.
fn change_sight(
    mut gestures: MessageReader<Gesture>,
    siege: Res<Siege>,
    mut notices: ResMut<Notices>,
    mut team: Local<Option<u8>>,
) {
    for _ in
        gestures.read().filter(|it| it.act == Act::Key(KeyCode::KeyV) && siege.seat().is_none())
    {
        *team = team.map_or(Some(0), |team| (team == 0).then_some(1));
        siege.set_sight(*team);
        notices.post(team.map_or("You see everything".to_owned(), |it| {
            format!("You see what {} sees", team_name(it))
        }));
    }
}
