//! Terrain and fog: one quad, and a texel for each cell. Only cells that change are painted again.

use bevy::asset::{RenderAssetUsages, embedded_asset};
use bevy::image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor};
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, Extent3d, TextureDimension, TextureFormat};
use bevy::shader::ShaderRef;
use bevy::sprite_render::{Material2d, Material2dPlugin};
use instep::Tone;
use instep::front::{Frame, Layer};
use instep::space::Terrain;
use instep_bevy::{ShownFrame, to_world};

use crate::Siege;

const NOISE_SIDE: u32 = 64;
/// The letters of bridges and fords in the battle's map. A frame has them as road and mud.
const OVER_WATER: [u8; 2] = *b"bf";

#[derive(Asset, TypePath, AsBindGroup, Clone)]
struct GroundMaterial {
    /// Water, road, mud and woods.
    #[texture(0)]
    #[sampler(1)]
    surfaces: Handle<Image>,
    #[texture(2)]
    light: Handle<Image>,
    #[texture(3)]
    #[sampler(4)]
    noise: Handle<Image>,
}

impl Material2d for GroundMaterial {
    fn fragment_shader() -> ShaderRef {
        "embedded://play_siege/ground.wgsl".into()
    }
}

#[derive(Resource)]
struct Ground {
    material: GroundMaterial,
    letters: Vec<u8>,
    is_painted: bool,
}

pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "ground.wgsl");
    app.add_plugins(Material2dPlugin::<GroundMaterial>::default());
    app.add_systems(Update, (lay.run_if(not(resource_exists::<Ground>)), repaint).chain());
}

/// The map's width and height, which are 0 until a match is shown.
pub(crate) fn map_size(frame: &Frame) -> Vec2 {
    UVec2::new(frame.terrain().width(), frame.terrain().height()).as_vec2()
}

/// The index in a layer of the cell that is nearest to a place.
pub(crate) fn cell_at(frame: &Frame, place: Vec2) -> usize {
    let cell = place.min(map_size(frame) - 1.0).as_uvec2();
    (cell.y * frame.terrain().width() + cell.x) as usize
}

/// How bright a cell is: 1 if it is seen now.
pub(crate) fn light(frame: &Frame, cell: usize) -> f32 {
    match frame.fog().cells().get(cell).copied().and_then(Tone::from_code) {
        Some(Tone::Unexplored) => 0.42,
        Some(Tone::Fog) => 0.64,
        _ => 1.0,
    }
}

/// Four bytes that look random, and are the same for the same number.
pub(crate) fn scatter(number: u32) -> [u8; 4] {
    let mix = |it: u32| (it ^ (it >> 15)).wrapping_mul(0x9E37_79B1);
    mix(mix(mix(number.wrapping_add(1)))).to_be_bytes()
}

/// A black image that can be painted later.
pub(crate) fn canvas(size: UVec2, format: TextureFormat) -> Image {
    let size = Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
    let black = vec![0; format.components().into()];
    Image::new_fill(size, TextureDimension::D2, &black, format, RenderAssetUsages::default())
}

fn lay(
    siege: Res<Siege>,
    frame: Res<ShownFrame>,
    assets: Res<AssetServer>,
    mut commands: Commands,
) {
    let size = map_size(&frame);
    let Some(state) = siege.state().filter(|_| size.x > 0.0) else { return };
    let map = state.asset::<Terrain>().to_string();
    let letters =
        map.lines().skip_while(|&line| line != "map").skip(1).flat_map(str::bytes).collect();

    let mut noise = canvas(UVec2::splat(NOISE_SIDE), TextureFormat::Rgba8Unorm);
    noise.data = Some((0..NOISE_SIDE * NOISE_SIDE).flat_map(scatter).collect());
    let mut tiling = ImageSamplerDescriptor::linear();
    tiling.set_address_mode(ImageAddressMode::Repeat);
    noise.sampler = ImageSampler::Descriptor(tiling);
    let material = GroundMaterial {
        surfaces: assets.add(canvas(size.as_uvec2(), TextureFormat::Rgba8Unorm)),
        light: assets.add(canvas(size.as_uvec2(), TextureFormat::R8Unorm)),
        noise: assets.add(noise),
    };
    commands.spawn((
        Mesh2d(assets.add(Rectangle::from_size(size).into())),
        MeshMaterial2d(assets.add(material.clone())),
        Transform::from_translation(to_world((size / 2.0).into()).extend(0.0)),
    ));
    commands.insert_resource(Ground { material, letters, is_painted: false });
}

fn repaint(
    frame: Res<ShownFrame>,
    mut ground: If<ResMut<Ground>>,
    mut images: ResMut<Assets<Image>>,
) {
    let Ground { material, letters, is_painted } = &mut **ground;
    if !images.contains(&material.surfaces) || !images.contains(&material.light) {
        return;
    }
    let is_first = !std::mem::replace(is_painted, true);
    let mut update = |image: &Handle<Image>, layer: &Layer, paint: &dyn Fn(usize, &mut [u8])| {
        let is_whole = is_first || layer.is_whole();
        if (is_whole || !layer.changed().is_empty())
            && let Some(mut image) = images.get_mut(image)
            && let Some(bytes) = &mut image.data
        {
            let all = 0..if is_whole { frame.terrain().cells().len() } else { 0 };
            all.chain(layer.changed().iter().map(|&cell| cell as usize))
                .for_each(|cell| paint(cell, bytes));
        }
    };
    update(&material.light, frame.fog(), &|cell, bytes| {
        bytes[cell] = (light(&frame, cell) * 255.0) as u8
    });
    update(&material.surfaces, frame.terrain(), &|cell, bytes| {
        let is = |tone: Tone| frame.terrain().cells()[cell] == tone.code();
        let is_wet = is(Tone::Water) || OVER_WATER.contains(&letters[cell]);
        let parts = [is_wet, is(Tone::Road), is(Tone::Mud), is(Tone::Obstacle)];
        bytes[cell * 4..][..4].copy_from_slice(&parts.map(|is_there| u8::from(is_there) * 255));
    });
}
