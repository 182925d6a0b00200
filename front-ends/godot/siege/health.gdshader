// A bar over each soldier who is hurt. A soldier's values are its health and its full health.
shader_type spatial;
render_mode unshaded, skip_vertex_transform, depth_test_disabled;

varying float share;

void vertex() {
	share = INSTANCE_CUSTOM.y > 0.0 ? INSTANCE_CUSTOM.x / INSTANCE_CUSTOM.y : 1.0;
	VERTEX = (MODELVIEW_MATRIX * vec4(0.0, 2.6, 0.0, 1.0)).xyz + VERTEX * float(share < 1.0);
}

void fragment() {
	ALBEDO = UV.x < share ? mix(vec3(1.0, 0.2, 0.1), vec3(0.4, 0.9, 0.2), share) : vec3(0.1);
}
