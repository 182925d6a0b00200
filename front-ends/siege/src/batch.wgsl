// Draws the shapes of batch.rs: each vertex fetches its shape from a buffer.
#import bevy_sprite::mesh2d_view_bindings::view

const BOX: u32 = 1000u;
const DISC: u32 = 1001u;
const WHITE = vec3(0.95, 0.95, 0.93);
const WOOD = vec3(0.60, 0.42, 0.24);

struct Shape {
    centre: vec2<f32>,
    half_size: vec2<f32>,
    angle: f32,
    kind: u32,
    colour: u32,
    edge: f32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<storage, read> shapes: array<Shape>;
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var sprites: texture_2d_array<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(2) var sprite_sampler: sampler;

struct Corner {
    @builtin(position) position: vec4<f32>,
    // From the shape's centre. It and `half_size` are in pixels.
    @location(0) offset: vec2<f32>,
    @location(1) @interpolate(flat) half_size: vec2<f32>,
    @location(2) @interpolate(flat) colour: vec4<f32>,
    @location(3) @interpolate(flat) kind: u32,
    @location(4) @interpolate(flat) edge: f32,
}

@vertex
fn vertex(@location(0) corner: vec3<f32>) -> Corner {
    let shape = shapes[u32(corner.z)];
    let pixels_per_metre = view.clip_from_world[0][0] * view.viewport.z / 2.0;
    // A box or a disc needs room for its soft edge.
    let margin = select(0.0, 1.0 / pixels_per_metre, shape.kind >= BOX);
    let offset = corner.xy * (shape.half_size + margin);
    let way = vec2(cos(shape.angle), sin(shape.angle));
    let at = shape.centre + offset.x * way + offset.y * vec2(-way.y, way.x);
    return Corner(
        view.clip_from_world * vec4(at.x, -at.y, 1.0, 1.0),
        offset * pixels_per_metre,
        shape.half_size * pixels_per_metre,
        unpack4x8unorm(shape.colour),
        shape.kind,
        shape.edge,
    );
}

@fragment
fn fragment(in: Corner) -> @location(0) vec4<f32> {
    let is_sprite = in.kind < BOX;
    let uv = in.offset / in.half_size * 0.5 + 0.5;
    let inks = textureSample(sprites, sprite_sampler, uv, select(0u, in.kind, is_sprite));
    let painted = (in.colour.rgb * inks.r + WHITE * inks.g + WOOD * inks.b) / max(inks.a, 0.004);

    let beyond = abs(in.offset) - in.half_size;
    let outside = select(max(beyond.x, beyond.y), length(in.offset) - in.half_size.x, in.kind == DISC);
    let hollow = select(1.0, saturate(0.5 + outside + in.edge), in.edge > 0.0);
    let plain = vec4(in.colour.rgb, saturate(0.5 - outside) * hollow);

    let colour = select(plain, vec4(painted, inks.a), is_sprite);
    return vec4(pow(saturate(colour.rgb), vec3(2.2)), colour.a * in.colour.a);
}
