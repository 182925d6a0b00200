extends "suite.gd"
## Bad input gives an error that names the cause, and careless scripts crash nothing.


func test_calls_without_a_match() -> void:
	var calls: Array[Callable] = [
		game.submit.bind("Stop"),
		game.step,
		game.get_report,
		game.get_tickets,
		game.get_state.bind({}),
		game.set_paused.bind(true),
		game.set_speed.bind(2.0),
		game.seek.bind(1),
		game.set_sight.bind(0),
		game.drill,
	]
	for it in calls:
		game.start({"sead": 1})
		expect_error(it.call(), "call start() first")
	game.poll()
	game.leave()
	expect([game.get_status(), game.get_seat()], ["idle", -1])
	expect(frame.fill_multimesh(MultiMesh.new(), {}), 0)
	expect(frame.pick_at(Vector2.ZERO, 1000.0, {}), 0)
	expect(frame.get_terrain().size, Vector2i.ZERO)


func test_bad_options() -> void:
	expect_error(game.start({"sead": 1}), "sead")
	expect_error(game.start({"seed": -1}), "seed")
	expect_error(game.start({"seed": game}), "options.seed is of type Object")
	expect_error(game.start({"scenario": "res://absent.toml"}), "siege/absent.toml")
	expect_error(game.start({"replay": "res://main.gd"}), "main.gd")
	expect_error(game.start({"record": "res://main.gd"}), "would write over")
	expect_error(game.start({"join": "nonsense"}), "ticket")
	expect_error(game.start({"arguments": ["--help-me"]}), "--help-me")
	expect(game.get_status(), "idle")


func test_bad_commands() -> void:
	start_stepped()
	var march := func(squads: Variant, goal: Variant) -> Error:
		return game.submit({"March": {"squads": squads, "goal": goal}})
	expect_error(game.submit({"Marhc": {}}), "March")
	expect_error(game.submit({"March": {"squads": []}}), "goal")
	expect_error(march.call([10], Vector2(NAN, 1)), "command.March.goal is NaN")
	expect_error(march.call([10], [1, INF]), "command.March.goal[1] is inf")
	expect_error(march.call([10, Color.RED], [1, 1]), "command.March.squads[1] is of type Color")
	expect_error(march.call([1.5], [1, 1]), "1.5")
	expect_error(march.call([-10], [1, 1]), "-10")
	expect_error(march.call([10], '"\n'), "goal")
	var freed := Node.new()
	var holder := [freed]
	freed.free()
	expect_error(march.call(holder, [1, 1]), "squads[0] is of type Object")
	var endless := []
	endless.append(endless)
	expect_error(game.submit(endless), "levels deep")
	expect_error(game.submit({endless: 1}), "key")
	endless.clear()
	var doubled := [1]
	for _level in 30:
		doubled = [doubled, doubled]
	expect_error(game.submit(doubled), "longer than")
	expect(march.call(PackedInt32Array([10]), Vector2i(3, 4)), OK)


func test_bad_queries_and_controls() -> void:
	start_stepped()
	expect_error(game.get_state({"with": "sqaud"}), "squad")
	expect_error(game.get_state({"id": "five"}), "id")
	expect_error(game.set_speed(NAN), "speed")
	expect_error(game.set_sight(256), "not 256")
	expect_error(game.seek(-5), "only a replay")
	expect_error(game.start(SMALL), "call leave() first")
	expect(game.step())
	game.leave()
	expect(game.start(SMALL), OK)
	expect_error(game.step(), "stepped")


func test_bad_filters_and_multimeshes() -> void:
	start_stepped()
	var everywhere := Rect2(0, 0, 1000, 1000)
	expect(frame.pick_in(everywhere, {}).size() > 200)
	for filter: Dictionary in [{"team": [0]}, {"teams": 0}, {"teams": ["blue"]}]:
		expect(frame.pick_in(everywhere, filter).size(), 0)
		expect(frame.fill_multimesh(MultiMesh.new(), filter), 0)
	expect(frame.fill_multimesh(null, {}), 0)
	expect(frame.fill_multimesh(BoxMesh.new(), {}), 0)
	expect(frame.pick_at(Vector2(NAN, NAN), NAN, {}), 0)
	frame.set_area(Rect2(NAN, NAN, INF, -INF))
	expect(game.step())
	expect(frame.pick_in(everywhere, {}).size() > 200)


func test_a_handler_may_leave_or_start_again() -> void:
	var heard := []
	game.terrain_changed.connect(game.leave, CONNECT_ONE_SHOT)
	game.frame_taken.connect(func() -> void: heard.append(game.get_status()))
	start_stepped()
	expect(heard, [])
	game.frame_taken.connect(start_stepped, CONNECT_ONE_SHOT)
	start_stepped()
	expect(heard.size(), 2)
	expect(game.step())


func test_a_handler_may_free_the_node() -> void:
	game.frame_taken.connect(game.queue_free)
	expect(game.start(SMALL), OK)
	while is_instance_valid(game):
		await process_frame
	expect(frame.get_things().has("ids"))


func test_a_script_may_move_the_node() -> void:
	var frames := []
	game.frame_taken.connect(frames.append.bind(1))
	start_stepped()
	root.remove_child(game)
	await process_frame
	await process_frame
	expect(frames.size(), 1)
	root.add_child(game)
	await game.frame_taken
	await process_frame


func test_a_thread_may_start_the_match() -> void:
	var thread := Thread.new()
	thread.start(game.start.bind(SMALL))
	while thread.is_alive():
		await process_frame
	expect(thread.wait_to_finish(), OK)
	await until_status("playing")
