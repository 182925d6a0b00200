extends MultiMeshInstance3D
## Draws each unit of each wall as a block, which darkens and sags as it is hit, and then falls.

const COLORS := {"Stone": Models.STONE, "Gate": Models.WOOD, "Glass": Color(0.7, 0.9, 0.95)}

## By the wall's id.
var colors: Dictionary[int, Color] = {}

@onready var game: InstepMatch = %Match


func _ready() -> void:
	var block := Models.box(1, 1, 1)
	block.material = Models.paint(Models.TEAM)
	multimesh = Models.multimesh(block)
	game.units_changed.connect(_on_units_changed)


func _on_units_changed() -> void:
	var units := game.get_frame().get_units()
	if not units.is_whole:
		for row: int in units.changed:
			lay(units, row)
			if units.levels[row] == units.highest[row]:
				crumble(units.mins[row].lerp(units.maxes[row], 0.5), colors[units.ids[row]])
		return
	multimesh.instance_count = units.ids.size()
	if units.ids.is_empty():
		return
	for entity: Dictionary in game.get_state({"with": "wall"}).get("entities", []):
		var wall: Dictionary = entity.components.wall
		colors[entity.id] = COLORS[wall.material].lerp(Siege.TEAM_COLORS[wall.owner], 0.15)
	for row in multimesh.instance_count:
		lay(units, row)


func lay(units: Dictionary, row: int) -> void:
	var bounds := AABB(units.mins[row], units.maxes[row] - units.mins[row])
	var damage: float = float(units.levels[row]) / units.highest[row]
	var luck := hash(bounds) % 100 / 100.0
	var size := bounds.size * (0.96 - 0.25 * damage)
	var centre := bounds.get_center()
	if damage == 1.0:
		# What has fallen lies about the wall's foot.
		size = bounds.size * Vector3(0.4, 0.25, 0.3)
		centre = (
			Vector3(centre.x, 0.1, centre.z) + Vector3.RIGHT.rotated(Vector3.UP, luck * TAU) * 0.6
		)
	var turn := Basis(Vector3.UP, (luck - 0.5) * damage * damage * 2.0)
	multimesh.set_instance_transform(row, Transform3D(turn.scaled_local(size), centre))
	multimesh.set_instance_color(row, colors[units.ids[row]].darkened(0.15 * luck + 0.4 * damage))


## Levels say that a unit fell, and not events, so that nothing crumbles under the fog.
func crumble(at: Vector3, color: Color) -> void:
	var chips := CPUParticles3D.new()
	chips.mesh = Models.box(0.25, 0.25, 0.25)
	chips.material_override = Models.paint(color)
	chips.position = at
	chips.one_shot = true
	chips.explosiveness = 1.0
	chips.direction = Vector3.UP
	chips.initial_velocity_min = 3.0
	chips.initial_velocity_max = 6.0
	chips.finished.connect(chips.queue_free)
	add_child(chips)
