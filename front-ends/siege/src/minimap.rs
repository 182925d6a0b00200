//! The whole map in a corner, with the armies in sight and the camera's view.

use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bevy::ui::UiGlobalTransform;
use instep::front::{self, Frame};
use instep::{NO_TEAM, Tone};
use instep_bevy::ShownFrame;
use play_shell::{area_of, panel, team_colour};

use crate::batch::paint;
use crate::ground::{canvas, cell_at, light, map_size};
use crate::lens::Lens;

/// Its longer side, on the screen and in texels.
const SIDE: f32 = 240.0;
const TEXELS: f32 = 120.0;
const REFRESH_SECONDS: f32 = 0.2;

#[derive(Component, Default)]
pub(crate) struct Minimap {
    teams: Vec<u8>,
    wait_seconds: f32,
}

#[derive(Component)]
struct Viewport;

/// Finds places by the minimap.
#[derive(bevy::ecs::system::SystemParam)]
pub(crate) struct Chart<'w, 's> {
    node: Query<'w, 's, (&'static ComputedNode, &'static UiGlobalTransform), With<Minimap>>,
    window: Single<'w, 's, &'static Window>,
}

impl Chart<'_, '_> {
    /// The place on the map that the minimap shows at a pixel, if it is there.
    pub(crate) fn place(&self, frame: &Frame, pixel: Vec2) -> Option<Vec2> {
        let area = area_of(self.node.single().ok()?, &self.window);
        (area.contains(pixel) && !area.is_empty())
            .then(|| (pixel - area.min) / area.size() * map_size(frame))
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, (spawn.run_if(not(any_with_component::<Minimap>)), repaint, show_view));
}

fn spawn(frame: Res<ShownFrame>, mut images: ResMut<Assets<Image>>, mut commands: Commands) {
    let map = map_size(&frame);
    if map.x == 0.0 {
        return;
    }
    let shape = map / map.max_element();
    let image =
        images.add(canvas((shape * TEXELS).ceil().as_uvec2(), TextureFormat::Rgba8UnormSrgb));
    let position_type = PositionType::Absolute;
    let viewport = (
        Viewport,
        Node { position_type, border: UiRect::all(px(1.5)), ..default() },
        BorderColor::all(Color::WHITE),
    );
    let picture = Node { width: px(shape.x * SIDE), height: px(shape.y * SIDE), ..default() };
    let picture = (Minimap::default(), picture, ImageNode::new(image), children![viewport]);
    let corner = Node {
        position_type,
        left: px(10),
        bottom: px(10),
        padding: UiRect::all(px(5)),
        ..default()
    };
    commands.spawn((panel(corner), children![picture]));
}

fn repaint(
    (frame, time): (Res<ShownFrame>, Res<Time<Real>>),
    minimap: Single<(&mut Minimap, &ImageNode)>,
    mut images: ResMut<Assets<Image>>,
) {
    let (mut minimap, node) = minimap.into_inner();
    minimap.wait_seconds -= time.delta_secs();
    if minimap.wait_seconds > 0.0 {
        return;
    }
    minimap.wait_seconds = REFRESH_SECONDS;
    let Some(mut image) = images.get_mut(&node.image) else { return };
    let (size, map) = (image.size(), map_size(&frame));
    minimap.teams.resize(size.element_product() as usize, NO_TEAM);
    frame.minimap(front::Rect::between([0.0; 2], map.into()), size.x as usize, &mut minimap.teams);
    let texels = image.data.iter_mut().flat_map(|bytes| bytes.chunks_mut(4));
    for ((texel, &team), index) in texels.zip(&minimap.teams).zip(0..) {
        let place =
            (UVec2::new(index % size.x, index / size.x).as_vec2() + 0.5) / size.as_vec2() * map;
        let colour = if team == NO_TEAM { ground(&frame, place) } else { paint(team_colour(team)) };
        texel.copy_from_slice(&colour);
    }
}

fn ground(frame: &Frame, place: Vec2) -> [u8; 4] {
    let cell = cell_at(frame, place);
    let colour = match frame.terrain().cells().get(cell).copied().and_then(Tone::from_code) {
        Some(Tone::Water) => [44.0, 92.0, 124.0],
        Some(Tone::Road) => [176.0, 158.0, 118.0],
        Some(Tone::Mud) => [104.0, 92.0, 62.0],
        Some(Tone::Obstacle) => [42.0, 74.0, 44.0],
        _ => [100.0, 132.0, 72.0],
    };
    let [red, green, blue] = colour.map(|part| (part * 0.85 * light(frame, cell)) as u8);
    [red, green, blue, 255]
}

fn show_view(lens: Res<Lens>, frame: Res<ShownFrame>, mut node: Single<&mut Node, With<Viewport>>) {
    let map = map_size(&frame);
    let area = lens.area().intersect(Rect::from_corners(Vec2::ZERO, map));
    let (corner, size) = (area.min / map * 100.0, area.size() / map * 100.0);
    let (left, top, width, height) =
        (percent(corner.x), percent(corner.y), percent(size.x), percent(size.y));
    let moved = Node { left, top, width, height, ..(**node).clone() };
    node.set_if_neq(moved);
}
