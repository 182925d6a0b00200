extends SceneTree
## Plays a scripted match, and prints each tick's hash. Arguments: SCRIPT REPLAY


func _initialize() -> void:
	var game := InstepMatch.new()
	var arguments := OS.get_cmdline_user_args()
	var lines := Array(FileAccess.get_file_as_string(arguments[0]).split("\n", false))
	var options: Dictionary = JSON.parse_string(lines.pop_front())
	var result := game.start(options.merged({"record": arguments[1]}))
	while result == OK:
		while (
			result == OK
			and lines
			and lines[0].get_slice(" ", 0).to_int() == game.get_frame().get_tick()
		):
			result = game.submit(JSON.parse_string(lines.pop_front().split(" ", true, 1)[1]))
		if not game.step():
			break
		var state := game.get_state({})
		print("%d %s" % [state.tick, state.hash])
	game.free()
	quit(result)
