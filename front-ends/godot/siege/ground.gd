extends MeshInstance3D
## The terrain and the fog, as one texel for each cell, and a tree on every other obstacle.

var paint := ShaderMaterial.new()

@onready var game: InstepMatch = %Match
@onready var trees: MultiMeshInstance3D = $Trees


func _ready() -> void:
	paint.shader = preload("ground.gdshader")
	material_override = paint
	trees.material_override = paint
	trees.multimesh = Models.multimesh(Models.cone(1.0, 2.6))
	game.terrain_changed.connect(_on_terrain_changed)
	game.fog_changed.connect(func() -> void: upload("fog", game.get_frame().get_fog()))


## A layer with no cells gives no texture, which the shader takes for open ground in plain sight.
func upload(parameter: String, layer: Dictionary) -> void:
	var size: Vector2i = layer.size
	var texture: ImageTexture = null
	if layer.cells:
		var image := Image.create_from_data(size.x, size.y, false, Image.FORMAT_R8, layer.cells)
		if not layer.is_whole:
			(paint.get_shader_parameter(parameter) as ImageTexture).update(image)
			return
		texture = ImageTexture.create_from_image(image)
	paint.set_shader_parameter(parameter, texture)


func plant(cells: PackedByteArray, width: int) -> void:
	var random := RandomNumberGenerator.new()
	random.seed = 1
	trees.multimesh.instance_count = cells.count(InstepFrame.OBSTACLE)
	var count := 0
	var cell := cells.find(InstepFrame.OBSTACLE)
	while cell >= 0:
		var foot := Vector2i(cell % width, floori(float(cell) / width))
		if (foot.x + foot.y) % 2 == 0:
			var grown := random.randf_range(0.7, 1.1)
			var at := Vector3(foot.x + random.randf(), 1.3 * grown, foot.y + random.randf())
			var green := Color.from_hsv(random.randf_range(0.27, 0.38), 0.6, 0.5)
			trees.multimesh.set_instance_transform(count, Transform3D(Basis() * grown, at))
			trees.multimesh.set_instance_color(count, Color.WHITE)
			trees.multimesh.set_instance_custom_data(count, green)
			count += 1
		cell = cells.find(InstepFrame.OBSTACLE, cell + 1)
	trees.multimesh.visible_instance_count = count


func _on_terrain_changed() -> void:
	var terrain := game.get_frame().get_terrain()
	var plane := PlaneMesh.new()
	plane.size = terrain.size
	plane.center_offset = Vector3(plane.size.x, 0, plane.size.y) / 2.0
	mesh = plane
	upload("terrain", terrain)
	plant(terrain.cells, terrain.size.x)
