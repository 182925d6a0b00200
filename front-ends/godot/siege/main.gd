extends Node3D
## Starts the match that the command line or the card asks for, and has the keys that act on it.

const SCENARIO := "res://../../siege/battle.toml"
const SEEK_TICKS := 200

var arguments := OS.get_cmdline_user_args()

@onready var game: InstepMatch = %Match
@onready var card: Card = %Card
@onready var hud: Hud = %Hud


func _ready() -> void:
	game.get_frame().set_team_colors(Siege.TEAM_COLORS)
	card.chosen.connect(start)
	if arguments:
		start(read_arguments())


func _unhandled_key_input(event: InputEvent) -> void:
	var key := event as InputEventKey
	if not key.pressed or key.echo:
		return
	if key.keycode == KEY_Q and key.is_command_or_control_pressed():
		get_tree().quit()
	elif game.get_status() != "idle" and obey(key.keycode) != OK:
		hud.post(game.get_error_text())


func start(options: Dictionary) -> void:
	if not (options.has("join") or options.has("replay")):
		options.get_or_add("scenario", SCENARIO)
	hud.options = options
	if game.start(options) != OK:
		card.show_menu("The match cannot start", game.get_error_text())


func obey(key: Key) -> Error:
	var report := game.get_report()
	match key:
		KEY_P:
			return game.set_paused(not report.is_paused)
		KEY_MINUS, KEY_EQUAL:
			return game.set_speed(report.speed * (0.5 if key == KEY_MINUS else 2.0))
		KEY_COMMA, KEY_PERIOD:
			return game.seek(report.tick + (-SEEK_TICKS if key == KEY_COMMA else SEEK_TICKS))
		KEY_F9:
			return game.drill()
	return OK


## The words that name no option of a match are the siege's own, such as `--agents 200`.
func read_arguments() -> Dictionary:
	var options := {}
	var words := Array(arguments)
	while words:
		var word: String = words.pop_front()
		if words and word in ["--host", "--advertise", "--join"]:
			options[word.trim_prefix("--")] = words.pop_front()
		elif words and word in ["--scenario", "--record", "--replay"]:
			var path: String = words.pop_front()
			# Godot has moved to the project's folder.
			var from := OS.get_environment("PWD") if path.is_relative_path() else ""
			options[word.trim_prefix("--")] = from.path_join(path)
		elif word == "--no-bot":
			options.bots = false
		else:
			options.get_or_add("arguments", []).append(word)
	return options
