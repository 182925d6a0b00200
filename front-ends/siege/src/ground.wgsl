// Paints the ground of ground.rs. Noise bends the cells' edges, so that no grid shows.
#import bevy_sprite::{mesh2d_vertex_output::VertexOutput, mesh2d_view_bindings::globals}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var surfaces: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var cell_sampler: sampler;
@group(#{MATERIAL_BIND_GROUP}) @binding(2) var light: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(3) var noise: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(4) var noise_sampler: sampler;

// From -0.5 to 0.5, with a new value at each whole number.
fn noise_at(at: vec2<f32>) -> vec4<f32> {
    return textureSampleLevel(noise, noise_sampler, at / 64.0, 0.0) - 0.5;
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let size = vec2<f32>(textureDimensions(surfaces));
    let at = in.uv * size;
    // Detail that is smaller than a pixel would only flicker.
    let detail = saturate(1.5 - 5.0 * dpdx(at.x));
    let broad = noise_at(vec2(at.x + at.y * 0.5, at.y - at.x * 0.5) * 0.11);
    let fine = noise_at(vec2(at.x - at.y * 0.6, at.y + at.x * 0.6) * 0.9) * detail;
    let bent = (at + fine.xy * 0.55) / size;
    let cell = textureSampleLevel(surfaces, cell_sampler, bent, 0.0);
    let has = smoothstep(vec4(0.35), vec4(0.6), cell);

    var colour = mix(vec3(0.36, 0.50, 0.27), vec3(0.46, 0.57, 0.30), broad.x + 0.5);
    colour = mix(colour, vec3(0.41, 0.36, 0.24) + broad.y * 0.06, has.b);
    colour = mix(colour, vec3(0.72, 0.64, 0.47), has.g);
    colour = mix(colour, vec3(0.17, 0.29, 0.17), has.a);
    colour *= 1.0 + fine.z * 0.09;

    // Water over mud is a ford, and a road over water is a bridge.
    let ripple = sin(at.y * 2.2 + fine.w * 5.0 + broad.z * 9.0 - globals.time * 1.6) * detail;
    var water = mix(vec3(0.40, 0.62, 0.66), vec3(0.15, 0.36, 0.52), smoothstep(0.55, 1.0, cell.r));
    water = mix(water, vec3(0.42, 0.58, 0.57), cell.b) + smoothstep(0.75, 1.0, ripple) * 0.035;
    colour = mix(colour, vec3(0.70, 0.66, 0.48), smoothstep(0.0, 0.4, cell.r) * 0.7);
    colour = mix(colour, water, has.r);
    let planks = vec3(0.58, 0.43, 0.27) * (1.0 - 0.25 * step(0.8, fract(at.x * 1.25)) * detail);
    colour = mix(colour, planks * (0.55 + 0.45 * cell.g), has.r * has.g);

    let lit = textureSampleLevel(light, cell_sampler, bent, 0.0).r;
    colour = mix(vec3(dot(colour, vec3(0.33))) * vec3(0.85, 0.95, 1.15), colour, lit) * lit;
    return vec4(pow(saturate(colour), vec3(2.2)), 1.0);
}
