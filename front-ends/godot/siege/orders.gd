class_name Orders
extends Node3D
## From clicks and keys to a selection of squads, and to commands for them.

## A command has gone to the match.
signal given(command: Dictionary)
## An order was not given, for this reason.
signal refused(reason: String)

const MOVING := Color("96ff96")
const FIGHTING := Color("ff465a")
## A press and a release that are nearer than this are a click. A click may miss by as much.
const CLICK_PIXELS := 6.0
## The selected squads' members are read again this often.
const LISTING_TICKS := 10

var squads: Array[int] = []
## The living members of those squads.
var soldiers := PackedInt64Array()
## Whether the next click is an attack-move.
var is_aiming := false
var pressed_at := Vector2.INF
var listed_tick := 0

@onready var game: InstepMatch = %Match
@onready var frame := game.get_frame()
@onready var camera: FieldCamera = %Camera
@onready var box: Control = $Box


func _ready() -> void:
	game.frame_taken.connect(_on_frame_taken)
	game.game_event.connect(_on_game_event)


func _unhandled_input(event: InputEvent) -> void:
	if not can_order():
		return
	var mouse := event as InputEventMouse
	if event is InputEventMouseMotion and pressed_at.is_finite():
		var drag := Rect2(pressed_at, mouse.position - pressed_at).abs()
		box.position = drag.position
		box.size = drag.size
		box.show()
	elif event is InputEventMouseButton:
		use_button(event as InputEventMouseButton)
	elif event is InputEventKey and event.is_pressed() and not event.is_echo():
		use_key(event as InputEventKey)


func can_order() -> bool:
	return game.get_seat() >= 0 and game.get_status() not in ["connecting", "over", "failed"]


func use_button(event: InputEventMouseButton) -> void:
	match [event.button_index, event.pressed]:
		[MOUSE_BUTTON_LEFT, true] when is_aiming:
			is_aiming = event.shift_pressed
			send_to(event, "AttackMove")
		[MOUSE_BUTTON_LEFT, true]:
			pressed_at = event.position
		[MOUSE_BUTTON_LEFT, false] when pressed_at.is_finite():
			select_between(pressed_at, event.position, event.shift_pressed)
			pressed_at = Vector2.INF
			box.hide()
		[MOUSE_BUTTON_RIGHT, true] when squads:
			is_aiming = false
			send_to(event, "Move")
		[MOUSE_BUTTON_RIGHT, true]:
			var wall := pick(event.position, {"teams": [game.get_seat()], "looks": Siege.WALLS})
			if wall:
				submit({"Rebuild": {"wall": wall}})


func use_key(event: InputEventKey) -> void:
	match event.keycode:
		KEY_ESCAPE when is_aiming:
			is_aiming = false
		KEY_ESCAPE:
			select([])
		KEY_A:
			is_aiming = not squads.is_empty()
		KEY_S:
			order("Stop", false)
		KEY_H:
			order("Hold", event.shift_pressed)
		KEY_E:
			select(Siege.squads(game, game.get_seat()).keys())


func pick(pixel: Vector2, filter: Dictionary) -> int:
	var place := camera.to_map(pixel)
	var slack := place.distance_to(camera.to_map(pixel + Vector2.RIGHT * CLICK_PIXELS))
	return frame.pick_at(place, slack, filter)


func select_between(from: Vector2, to: Vector2, keeps_others: bool) -> void:
	var own := {"teams": [game.get_seat()], "looks": Siege.soldier_looks(frame)}
	var corner := camera.to_map(from)
	var picked := frame.pick_in(Rect2(corner, camera.to_map(to) - corner), own)
	if from.distance_to(to) < CLICK_PIXELS:
		picked = [pick(to, own)]
	picked.sort()
	var is_picked := func(id: int) -> bool: return picked.bsearch(id) != picked.bsearch(id, false)
	var chosen := squads.duplicate() if keeps_others else []
	var own_squads := Siege.squads(game, game.get_seat())
	for id in own_squads:
		if own_squads[id].members.any(is_picked):
			chosen.append(id)
	select(chosen)


## Takes as many of these squads as one command can name.
func select(chosen: Array) -> void:
	var kept: Array[int] = []
	soldiers.clear()
	for squad: int in chosen:
		if squad not in kept:
			var members: Array = Siege.components(game, squad).get("squad", {}).get("members", [])
			if members and soldiers.size() + members.size() <= Siege.MAX_SOLDIERS:
				kept.append(squad)
				soldiers.append_array(members)
	squads = kept
	is_aiming = is_aiming and not kept.is_empty()


## Attacks the enemy under the pointer, or else goes there in the way that `deed` names.
func send_to(click: InputEventMouseButton, deed: String) -> void:
	var place := camera.to_map(click.position).clamp(
		Vector2.ZERO, camera.map_size - Vector2.ONE / 2
	)
	var solid := Siege.soldier_looks(frame) + Siege.WALLS + [Siege.Look.FIXTURE]
	var target := pick(click.position, {"teams": [1 - game.get_seat()], "looks": solid})
	order(
		{"Attack": {"target": target, "at": place}} if target else {deed: place},
		click.shift_pressed
	)
	mark(place, MOVING if deed == "Move" and not target else FIGHTING)


func order(deed: Variant, is_queued: bool) -> void:
	select(squads)
	if soldiers:
		submit({"Order": {"soldiers": soldiers, "deed": deed, "is_queued": is_queued}})


func submit(command: Dictionary) -> void:
	if game.submit(command) == OK:
		given.emit(command)
	else:
		refused.emit(game.get_error_text())


func mark(place: Vector2, color: Color) -> void:
	var ring := MeshInstance3D.new()
	ring.mesh = Models.ring(1.3, 1.6)
	ring.material_override = Models.glow(color)
	ring.position = Vector3(place.x, FieldCamera.CLICK_PLANE.d, place.y)
	add_child(ring)
	var tween := ring.create_tween()
	tween.tween_property(ring, "scale", Vector3.ONE * 0.1, 0.6)
	tween.tween_callback(ring.queue_free)


func _on_game_event(event: Dictionary) -> void:
	if event.type == "instep.rejected" and event.is_new and event.value.sender == game.get_seat():
		refused.emit("The order was refused: " + event.value.reason)


## Soldiers die and are recruited, so the state says who is in a squad. No event need be counted.
func _on_frame_taken() -> void:
	if not can_order():
		select([])
		pressed_at = Vector2.INF
		box.hide()
	elif absi(frame.get_tick() - listed_tick) >= LISTING_TICKS:
		listed_tick = frame.get_tick()
		select(squads)
