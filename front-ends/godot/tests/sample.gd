extends "suite.gd"
## The manual's script, and what the sample does beyond the tests with a window.
## Argument: a path for a replay.

var sample: Node
var orders: Orders


func open(options: Dictionary) -> void:
	scene.free()
	sample = (load("res://main.tscn") as PackedScene).instantiate()
	sample.arguments = PackedStringArray()
	scene = sample
	root.add_child(sample)
	await process_frame
	root.size = Vector2i(1280, 720)
	game = sample.game
	frame = game.get_frame()
	orders = sample.get_node("%Orders")
	sample.start(options)
	game.poll()


func look_at_wall(team: int) -> int:
	for entity: Dictionary in game.get_state({"with": "wall"}).entities:
		var wall: Dictionary = entity.components.wall
		if wall.owner == team:
			orders.camera.centre = Vector2(wall.origin.x, wall.origin.y) + Vector2.ONE / 2
			return entity.id
	return 0


func right_click_the_middle() -> void:
	await process_frame
	await process_frame
	var at := orders.camera.centre
	press(MOUSE_BUTTON_RIGHT, orders.camera.unproject_position(Vector3(at.x, 0.5, at.y)))


func press(button: MouseButton, pixel: Vector2) -> void:
	var click := InputEventMouseButton.new()
	click.button_index = button
	click.pressed = true
	click.position = pixel
	root.push_input(click)


func test_right_clicks_on_walls_and_a_refusal() -> void:
	await open({"stepped": true, "bots": false, "arguments": ["--agents", "240"]})
	var given := []
	orders.given.connect(given.append)
	game.set_sight(-1)
	game.step()
	var own := look_at_wall(0)
	await right_click_the_middle()
	orders.select(Siege.squads(game, 0).keys().slice(0, 1))
	var other := look_at_wall(1)
	await right_click_the_middle()
	game.step()
	expect([given[0].Rebuild.wall, given[1].Order.deed.Attack.target], [own, other])
	expect(not sample.hud.notice.visible)
	orders.submit({"Rebuild": {"wall": other}})
	game.step()
	expect(sample.hud.notice.text, "The order was refused: that is not the sender's wall")


func test_a_host_sees_the_ticket() -> void:
	await open({"host": "127.0.0.1:0", "arguments": ["--agents", "240"]})
	await until_status("waiting")
	expect(sample.card.ticket.is_visible_in_tree())
	expect(sample.card.ticket.text, game.get_tickets()[0].ticket)


func test_a_replay_seeks() -> void:
	var path := OS.get_cmdline_user_args()[0]
	await open({"stepped": true, "record": path, "arguments": ["--agents", "240"]})
	for _tick in 5:
		game.step()
	game.leave()
	sample.start({"replay": path, "stepped": true})
	game.step()
	expect(sample.obey(KEY_PERIOD), OK)
	game.step()
	expect([frame.get_tick() >= 5, sample.hud.hint.text], [true, Hud.HINT_REPLAY])


func test_the_script_of_the_manual_draws_and_orders() -> void:
	var path := ProjectSettings.globalize_path("res://").path_join("../../../docs/bindings.md")
	var script := GDScript.new()
	var code := FileAccess.get_file_as_string(path).get_slice("```gdscript", 1).get_slice("```", 0)
	# The clock is the test's.
	script.source_code = code.replace("game.start({", 'game.start({"stepped": true, "seed": 7, ')
	expect(script.reload(), OK)
	scene.free()
	scene = script.new()
	root.add_child(scene)
	game = scene.game
	game.step()
	expect(scene.multimesh.visible_instance_count > 200)
	var rally: Dictionary = Siege.squads(game, 0).values()[0].rally
	var goal := Vector2(rally.x, rally.y - 12)
	press(MOUSE_BUTTON_LEFT, Vector2(rally.x, rally.y) * 6)
	press(MOUSE_BUTTON_RIGHT, goal * 6)
	var around := Rect2(goal, Vector2.ZERO).grow(2)
	expect(scene.frame.pick_in(around, {"ids": scene.selected}).is_empty())
	while scene.frame.pick_in(around, {"ids": scene.selected}).is_empty():
		if not game.step() or scene.frame.get_tick() > 200:
			expect("they have not come", "")
			break
