extends Node3D
## Draws soldiers, towers, shots and flags. Each look is one MultiMesh, which the frame fills.

var by_look: Dictionary[int, MultiMesh] = {}
var look_names := PackedStringArray()
var rings: MultiMesh
var bars: MultiMesh

@onready var game: InstepMatch = %Match
@onready var orders: Orders = %Orders


func _ready() -> void:
	game.frame_taken.connect(draw.bind(game.get_frame()))


func draw(frame: InstepFrame) -> void:
	if frame.get_look_names() != look_names or not rings:
		look_names = frame.get_look_names()
		make_batches()
	for look in by_look:
		var is_shot := look in [Siege.Look.ARROW, Siege.Look.BOULDER]
		frame.fill_multimesh(by_look[look], {"looks": [look]}, 1.0 if is_shot else 0.0)
	frame.fill_multimesh(rings, {"ids": orders.soldiers})
	frame.fill_multimesh(bars, {"looks": range(Siege.Look.FIXTURE, look_names.size())})


func make_batches() -> void:
	for batch in get_children():
		batch.queue_free()
	by_look.clear()
	for look in range(1, look_names.size()):
		if look == Siege.Look.BOULDER:
			by_look[look] = add_batch(shaded(Models.ball(0.35), preload("boulder.gdshader")))
		elif look not in Siege.WALLS:
			by_look[look] = add_batch(Models.of(look_names[look]))
	var ring := Models.ring(0.62, 0.8)
	ring.material = Models.glow(Orders.MOVING)
	rings = add_batch(ring)
	var bar := QuadMesh.new()
	bar.size = Vector2(0.8, 0.14)
	bars = add_batch(shaded(bar, preload("health.gdshader")))


func add_batch(mesh: Mesh) -> MultiMesh:
	var batch := MultiMeshInstance3D.new()
	batch.multimesh = Models.multimesh(mesh)
	add_child(batch)
	return batch.multimesh


func shaded(mesh: PrimitiveMesh, shader: Shader) -> Mesh:
	var material := ShaderMaterial.new()
	material.shader = shader
	mesh.material = material
	return mesh
