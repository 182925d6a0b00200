extends SceneTree
## Joins a match with no window, and prints what happens. Arguments: TICKET [TICK_TO_DESYNC_AT]

var game := InstepMatch.new()
var drill_tick := -1


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	if arguments.size() > 1:
		drill_tick = arguments[1].to_int()
	root.add_child(game)
	game.frame_taken.connect(_on_frame_taken)
	game.match_event.connect(func(event: Dictionary) -> void: print("event ", event.kind))
	game.status_changed.connect(_on_status_changed)
	if arguments.is_empty() or game.start({"join": arguments[0]}) != OK:
		quit(2)


func _on_frame_taken() -> void:
	if drill_tick >= 0 and game.get_frame().get_tick() >= drill_tick:
		drill_tick = -1
		game.drill()


func _on_status_changed(status: String) -> void:
	print("status ", status)
	if status == "over":
		var state := game.get_state({})
		print("end %d %s" % [state.tick, state.hash])
		quit(0)
	elif status == "failed":
		printerr(game.get_report().text)
		quit(1)
