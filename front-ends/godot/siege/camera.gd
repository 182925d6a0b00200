class_name FieldCamera
extends Camera3D
## Looks down on the field from the south, so that a box on the screen is a rectangle on the map.

const ZOOM_STEP := 1.15
## The least and the most metres from the top of the window to its bottom.
const SIZES := Vector2(12, 160)
## Half a soldier's height, which is where people click.
const CLICK_PLANE := Plane(Vector3.UP, 0.5)
## Things this far outside the window can still reach into it, by their height or their shadows.
const MARGIN := 6.0

var centre := Vector2.ZERO
var map_size := Vector2.ZERO
var has_found_army := false

@onready var game: InstepMatch = %Match


func _ready() -> void:
	game.terrain_changed.connect(_on_terrain_changed)
	game.status_changed.connect(_on_status_changed)


func _process(delta: float) -> void:
	centre += Input.get_vector("ui_left", "ui_right", "ui_up", "ui_down") * size * delta
	centre = centre.clamp(Vector2.ZERO, map_size)
	position = Vector3(centre.x, 0, centre.y) + basis.z * (size + MARGIN)
	far = 2.0 * (size + MARGIN)
	var corner := to_map(Vector2.ZERO)
	var area := Rect2(corner, to_map(get_viewport().get_visible_rect().size) - corner)
	game.get_frame().set_area(area.grow(MARGIN))


func _unhandled_input(event: InputEvent) -> void:
	var motion := event as InputEventMouseMotion
	if motion and motion.button_mask & MOUSE_BUTTON_MASK_MIDDLE:
		centre -= to_map(motion.position) - to_map(motion.position - motion.relative)
	var button := event as InputEventMouseButton
	if button and button.pressed and button.button_index == MOUSE_BUTTON_WHEEL_UP:
		size = maxf(size / ZOOM_STEP, SIZES.x)
	elif button and button.pressed and button.button_index == MOUSE_BUTTON_WHEEL_DOWN:
		size = minf(size * ZOOM_STEP, SIZES.y)


## The place on the map under a point of the window.
func to_map(pixel: Vector2) -> Vector2:
	var from := project_ray_origin(pixel)
	var way := project_ray_normal(pixel)
	var point := from - way * CLICK_PLANE.distance_to(from) / way.y
	return Vector2(point.x, point.z)


func _on_terrain_changed() -> void:
	map_size = game.get_frame().get_terrain().size


func _on_status_changed(status: String) -> void:
	if status in ["over", "failed"]:
		has_found_army = false
	elif status in ["waiting", "playing"] and not has_found_army:
		has_found_army = true
		centre = find_army()


## The middle of the places where this player's squads gather, or of everyone's.
func find_army() -> Vector2:
	var sum := Vector2.ZERO
	var squads := Siege.squads(game, game.get_seat())
	for squad: Dictionary in squads.values():
		sum += Vector2(squad.rally.x, squad.rally.y)
	return sum / maxi(squads.size(), 1)
