// Colours the ground by its cells, and darkens the ground and the trees under fog.
shader_type spatial;
render_mode specular_disabled;

uniform sampler2D terrain : hint_default_black, filter_nearest;
uniform sampler2D fog : hint_default_black, filter_nearest;

// By InstepFrame's codes: ground, obstacle, water, road and mud; then fog and unexplored, as shades.
const vec4 TONES[7] = {
	vec4(0.36, 0.48, 0.25, 1.0), vec4(0.22, 0.34, 0.2, 1.0), vec4(0.2, 0.4, 0.47, 1.0),
	vec4(0.64, 0.56, 0.41, 1.0), vec4(0.42, 0.35, 0.25, 1.0), vec4(0.0, 0.0, 0.0, 0.72),
	vec4(0.0, 0.0, 0.0, 0.52)
};

varying vec2 place;
// A tree's colour. The ground has none.
varying vec4 leaves;

int code(sampler2D layer, ivec2 cell) {
	cell = clamp(cell, ivec2(0), textureSize(layer, 0) - 1);
	return min(int(round(texelFetch(layer, cell, 0).r * 255.0)), 6);
}

// Mixes the four nearest cells. Sharpness favours the kind that has most weight, so edges run as diagonals.
vec4 blend(sampler2D layer, vec2 at, float sharpness) {
	ivec2 cell = ivec2(floor(at - 0.5));
	vec2 far = fract(at - 0.5);
	vec2 near = 1.0 - far;
	ivec4 codes = ivec4(
		code(layer, cell), code(layer, cell + ivec2(1, 0)),
		code(layer, cell + ivec2(0, 1)), code(layer, cell + ivec2(1, 1))
	);
	vec4 weights = vec4(near.x * near.y, far.x * near.y, near.x * far.y, far.x * far.y);
	vec4 sum = vec4(0.0);
	float total = 0.0;
	for (int i = 0; i < 4; i++) {
		float of_kind = dot(weights, vec4(equal(codes, ivec4(codes[i]))));
		float weight = weights[i] * pow(of_kind + 0.001, sharpness);
		sum += TONES[codes[i]] * weight;
		total += weight;
	}
	return sum / total;
}

void vertex() {
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xz;
	leaves = INSTANCE_CUSTOM;
}

void fragment() {
	vec2 ripple = sin(place.yx * 1.7 + sin(place * 0.9) * 2.0);
	vec3 ground = blend(terrain, place + ripple * 0.15, 6.0).rgb * (1.0 + 0.02 * ripple.x * ripple.y);
	ALBEDO = mix(ground, leaves.rgb, leaves.a) * blend(fog, place, 0.0).a;
}
