extends "suite.gd"
## What the node and its frame give a script.

const BATTLE := {"scenario": "res://../../siege/battle.toml", "arguments": ["--agents", "240"]}


class Subclass:
	extends InstepMatch

	func _process(_delta: float) -> void:
		pass


func test_a_multimesh_has_each_thing_in_2d_and_3d() -> void:
	start_stepped(BATTLE)
	game.set_sight(-1)
	game.step()
	frame.set_team_colors([Color.RED, Color.BLUE])
	var things := frame.get_things()
	var row: int = things.teams.rfind(1)
	while things.facings[row] == 0.0:
		row = things.teams.rfind(1, row - 1)
	var at: Vector2 = things.places[row]
	var size: Vector2 = things.sizes[row]
	var values: Vector4 = things.values[row]
	var one := {"ids": [things.ids[row]]}

	var flat := MultiMesh.new()
	expect(frame.fill_multimesh(flat, {}), things.ids.size())
	expect(flat.visible_instance_count, things.ids.size())
	expect(frame.fill_multimesh(flat, one, 3.0), 1)
	var t := Transform2D(things.facings[row], Vector2(3, 3), 0, at)
	expect_near(flat.buffer, [t.x.x, t.y.x, 0, at.x, t.x.y, t.y.y, 0, at.y])

	var solid := MultiMesh.new()
	solid.transform_format = MultiMesh.TRANSFORM_3D
	solid.use_colors = true
	solid.use_custom_data = true
	expect(frame.fill_multimesh(solid, one), 1)
	var b := Basis(Vector3.DOWN, things.facings[row]) * size.x
	var rows := [b.x.x, b.y.x, b.z.x, at.x, b.x.y, b.y.y, b.z.y, 0, b.x.z, b.y.z, b.z.z, at.y]
	expect_near(solid.buffer, rows + [0, 0, 1, 1, values.x, values.y, values.z, values.w])
	expect(frame.fill_multimesh(solid, {"teams": [1]}), things.teams.count(1))
	expect(frame.fill_multimesh(solid, {"ids": []}), 0)
	expect(solid.visible_instance_count, 0)


func expect_near(found: PackedFloat32Array, wanted: Array) -> void:
	expect(found.size(), wanted.size())
	for index in found.size():
		if absf(found[index] - wanted[index]) > 0.0001:
			expect(Array(found), wanted)


func test_picking_and_the_area() -> void:
	start_stepped()
	var things := frame.get_things()
	var row: int = things.looks.find(Siege.Look.FIRST_SOLDIER)
	var at: Vector2 = things.places[row]
	var id: int = things.ids[row]
	expect(frame.pick_at(at, 5.0, {}), id)
	expect(frame.pick_at(at, 0.0, {"teams": [1 - things.teams[row]]}), 0)
	var near := frame.pick_in(Rect2(at + Vector2(2, 2), Vector2(-4, -4)), {})
	expect(id in near and near.size() > 1 and near.size() < 100)
	frame.set_area(Rect2(at, Vector2.ZERO).grow(2))
	game.poll()
	expect(frame.get_things().ids, near)
	expect(frame.get_changes().vanished.size(), things.ids.size() - near.size())
	frame.clear_area()
	game.poll()
	expect(frame.get_changes().appeared.size(), things.ids.size() - near.size())


func test_terrain_and_fog() -> void:
	var heard := []
	game.terrain_changed.connect(heard.append.bind("terrain"))
	game.fog_changed.connect(heard.append.bind("fog"))
	start_stepped(BATTLE)
	var terrain := frame.get_terrain()
	expect([terrain.size, terrain.is_whole, heard], [Vector2i(160, 96), true, ["terrain", "fog"]])
	expect(terrain.cells[0], InstepFrame.OBSTACLE)
	expect(terrain.cells[48 * 160 + 40], InstepFrame.ROAD)
	expect(frame.get_fog().cells[48 * 160 + 40], InstepFrame.GROUND)
	expect(frame.get_fog().cells[48 * 160 + 140], InstepFrame.UNEXPLORED)
	game.set_sight(1)
	game.step()
	expect(frame.get_fog().cells[48 * 160 + 140], InstepFrame.GROUND)
	expect(heard, ["terrain", "fog", "fog"])


func test_a_wall_breaks_with_an_event_and_a_level() -> void:
	var broken := []
	var fallen := []
	game.game_event.connect(
		func(event: Dictionary) -> void:
			if event.type == "wall_broke" and event.is_new:
				broken.append(event.value.wall)
	)
	game.units_changed.connect(
		func() -> void:
			var units := frame.get_units()
			for row: int in units.changed:
				if units.levels[row] == units.highest[row]:
					fallen.append(units.ids[row])
	)
	start_stepped()
	var units := frame.get_units()
	var corner: Dictionary = Siege.components(game, units.ids[0]).wall.origin
	expect(units.mins[0], Vector3(corner.x, 0, corner.y))
	while broken.is_empty() and game.step():
		pass
	expect(broken[0] in fallen)


func test_hosting_joining_and_a_replay() -> void:
	var replay: String = OS.get_cmdline_user_args()[0]
	var statuses := []
	game.status_changed.connect(statuses.append)
	expect(game.start(SMALL.merged({"host": "127.0.0.1:0", "last_tick": 20, "record": replay})), OK)
	await until_status("waiting")
	var guest := Subclass.new()
	root.add_child(guest)
	expect(guest.start({"join": game.get_tickets()[0].ticket}), OK)
	await until_status("over", guest)
	await until_status("over")
	expect("waiting" in statuses and "playing" in statuses and statuses[-1] == "over")
	expect([game.get_seat(), guest.get_seat(), guest.get_frame().get_tick()], [0, 1, 20])
	var last: Variant = game.get_state({}).hash
	expect(guest.get_state({}).hash, last)
	guest.free()

	game.leave()
	game.poll()
	expect(statuses[-1], "idle")
	start_stepped({"replay": replay})
	expect(game.seek(1 << 40), OK)
	game.step()
	expect([game.get_seat(), game.get_state({}).hash], [-1, last])


func test_a_click_becomes_the_nearest_fixed_point_number() -> void:
	start_stepped(SMALL.merged({"record": OS.get_cmdline_user_args()[1]}))
	expect(game.submit({"March": {"squads": [], "goal": Vector2(30.1, 1e-7)}}), OK)
	expect(game.submit({"March": {"squads": [], "goal": [30.1, 2]}}), OK)
	expect(game.submit({"March": {"squads": [], "goal": Vector2i(16_777_217, -3)}}), OK)
	game.step()
	game.step()
