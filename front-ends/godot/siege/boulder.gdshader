// Lifts a lobbed shot along its arc. Its first value is the share of its flight that it has made.
shader_type spatial;

void vertex() {
	VERTEX.y += 0.5 + 5.0 * sin(INSTANCE_CUSTOM.x * PI);
}

void fragment() {
	ALBEDO = vec3(0.35);
}
