//! Many shapes in few draws. Each frame, systems push shapes, and they go to the GPU as 32 bytes
//! each. No shape is a Bevy entity.

use bevy::asset::{RenderAssetUsages, embedded_asset};
use bevy::camera::visibility::NoFrustumCulling;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::render::storage::ShaderBuffer;
use bevy::shader::ShaderRef;
use bevy::sprite_render::{AlphaMode2d, Material2d, Material2dPlugin};

use crate::sprites::{self, Art};

/// The shapes in one draw.
const CHUNK: usize = 4096;

/// The kinds of shape that are no sprite. `batch.wgsl` has the same numbers.
const BOX: u32 = 1000;
const DISC: u32 = 1001;

/// A shape on the map, in metres.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Shape {
    centre: [f32; 2],
    half_size: [f32; 2],
    angle: f32,
    kind: u32,
    colour: [u8; 4],
    /// For a box or a disc: the width of its edge in pixels, or 0 to fill it.
    edge: f32,
}

/// A colour as a shape holds it. Make it once, outside a loop over an army.
pub(crate) fn paint(colour: Color) -> [u8; 4] {
    colour.to_srgba().to_u8_array()
}

impl Shape {
    fn new(kind: u32, centre: Vec2, half_size: Vec2, colour: [u8; 4]) -> Shape {
        Shape {
            centre: centre.into(),
            half_size: half_size.into(),
            angle: 0.0,
            kind,
            colour,
            edge: 0.0,
        }
    }

    pub(crate) fn sprite(art: Art, centre: Vec2, half_side: f32, colour: [u8; 4]) -> Shape {
        Shape::new(art as u32, centre, Vec2::splat(half_side), colour)
    }

    pub(crate) fn disc(centre: Vec2, radius: f32, colour: [u8; 4]) -> Shape {
        Shape::new(DISC, centre, Vec2::splat(radius), colour)
    }

    pub(crate) fn rect(area: Rect, colour: [u8; 4]) -> Shape {
        Shape::new(BOX, area.center(), area.half_size(), colour)
    }

    pub(crate) fn line(from: Vec2, to: Vec2, width: f32, colour: [u8; 4]) -> Shape {
        let half_size = Vec2::new(from.distance(to), width) / 2.0;
        Shape::new(BOX, from.midpoint(to), half_size, colour).turned((to - from).to_angle())
    }

    pub(crate) fn turned(self, angle: f32) -> Shape {
        Shape { angle, ..self }
    }

    pub(crate) fn outlined(self, pixels: f32) -> Shape {
        Shape { edge: pixels, ..self }
    }

    pub(crate) fn faded(mut self, opacity: f32) -> Shape {
        self.colour[3] = (f32::from(self.colour[3]) * opacity.min(1.0)) as u8;
        self
    }
}

/// This frame's shapes, each over those before it.
#[derive(Resource, Default, Deref, DerefMut)]
pub(crate) struct Batch(Vec<Shape>);

#[derive(Asset, TypePath, AsBindGroup, Clone)]
pub(crate) struct ShapeMaterial {
    #[storage(0, read_only)]
    shapes: Handle<ShaderBuffer>,
    #[texture(1, dimension = "2d_array")]
    #[sampler(2)]
    sprites: Handle<Image>,
}

impl Material2d for ShapeMaterial {
    fn vertex_shader() -> ShaderRef {
        "embedded://play_siege/batch.wgsl".into()
    }

    fn fragment_shader() -> ShaderRef {
        Self::vertex_shader()
    }

    fn alpha_mode(&self) -> AlphaMode2d {
        AlphaMode2d::Blend
    }
}

#[derive(Resource)]
pub(crate) struct Chunks {
    quads: Handle<Mesh>,
    sprites: Handle<Image>,
    spawned: Vec<(Entity, Handle<ShaderBuffer>)>,
}

pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "batch.wgsl");
    app.add_plugins(Material2dPlugin::<ShapeMaterial>::default()).init_resource::<Batch>();
    let world = app.world_mut();
    let (quads, sprites) = (world.add_asset(quads()), world.add_asset(sprites::texture()));
    app.insert_resource(Chunks { quads, sprites, spawned: Vec::new() });
}

/// A quad for each shape of a chunk. A vertex holds its corner, and in z its shape's number.
fn quads() -> Mesh {
    let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
    let vertices = (0..CHUNK).flat_map(|shape| corners.map(|[x, y]| [x, y, shape as f32]));
    let indices =
        (0..CHUNK as u16).flat_map(|shape| [0, 2, 1, 0, 3, 2].map(|corner| shape * 4 + corner));
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, Vec::from_iter(vertices))
        .with_inserted_indices(Indices::U16(indices.collect()))
}

pub(crate) fn upload(
    (mut batch, mut chunks): (ResMut<Batch>, ResMut<Chunks>),
    mut buffers: ResMut<Assets<ShaderBuffer>>,
    mut materials: ResMut<Assets<ShapeMaterial>>,
    mut shown: Query<&mut Visibility>,
    mut commands: Commands,
) {
    // A buffer that keeps its size keeps its binding. A shape of no size draws nothing.
    let wanted = batch.len().div_ceil(CHUNK);
    batch.resize(wanted * CHUNK, bytemuck::Zeroable::zeroed());
    // One spare is kept ready, since a new material takes a frame to show.
    while chunks.spawned.len() <= wanted {
        let shapes = buffers.add(ShaderBuffer::with_size(CHUNK * size_of::<Shape>(), default()));
        let material = ShapeMaterial { shapes: shapes.clone(), sprites: chunks.sprites.clone() };
        let drawn = (Mesh2d(chunks.quads.clone()), MeshMaterial2d(materials.add(material)));
        let layer = Transform::from_xyz(0.0, 0.0, 1.0 + chunks.spawned.len() as f32);
        chunks.spawned.push((commands.spawn((drawn, layer, NoFrustumCulling)).id(), shapes));
    }
    let mut filled = batch.chunks(CHUNK);
    for (entity, buffer) in &chunks.spawned {
        let shapes = filled.next();
        if let Ok(mut visibility) = shown.get_mut(*entity) {
            visibility.set_if_neq(if shapes.is_some() {
                Visibility::Visible
            } else {
                Visibility::Hidden
            });
        }
        if let Some(shapes) = shapes
            && let Some(mut buffer) = buffers.get_mut(buffer)
        {
            let bytes = buffer.data.get_or_insert_default();
            bytes.clear();
            bytes.extend_from_slice(bytemuck::cast_slice(shapes));
        }
    }
    batch.clear();
}
