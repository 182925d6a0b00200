class_name Hud
extends Control
## The score, the clock, the selection, and news of the match.

## The score is read this seldom, since that hashes the state.
const SCORE_TICKS := 10
const HINT := "Click or drag: select  |  E: everyone  |  Arrows, wheel: look"
const HINT_SELECTED := "Right-click: move or attack  |  A: attack-move  |  S: stop  |  H: hold"
const HINT_AIMING := "Click where to attack. Esc cancels."
const HINT_WATCHING := "Arrows, wheel: look  |  Ctrl+Q: quit"
const HINT_REPLAY := "Arrows, wheel: look  |  P: pause  |  Comma, period: seek"

## Those that the match was started with.
var options := {}
var scored_tick := -SCORE_TICKS

@onready var game: InstepMatch = %Match
@onready var orders: Orders = %Orders
@onready var scores: Array[Label] = [%Blue, %Orange]
@onready var clock: Label = %Clock
@onready var selection: Label = %Selection
@onready var hint: Label = %Hint
@onready var network: Label = %Network
@onready var notice: Label = %Notice
@onready var notice_timer: Timer = $NoticeTimer


func _ready() -> void:
	game.frame_taken.connect(refresh)
	game.match_event.connect(_on_match_event)
	game.status_changed.connect(_on_status_changed)
	orders.refused.connect(post)
	notice_timer.timeout.connect(notice.hide)
	for team in scores.size():
		scores[team].add_theme_color_override("font_color", Siege.TEAM_COLORS[team])
	notice.hide()
	hide()


func post(text: String) -> void:
	notice.text = Siege.sentence(text)
	notice.show()
	notice_timer.start()


func refresh() -> void:
	var has_state := game.get_status() not in ["connecting", "failed"]
	visible = has_state and not game.get_frame().get_look_names().is_empty()
	if not visible:
		return
	var report := game.get_report()
	var status: String = "paused" if report.is_paused else report.status
	network.text = "%s  |  repairs %d" % [status.capitalize(), report.resyncs]
	if options.has("join"):
		network.text += "  |  round trip %d ms" % report.round_trip_ms
	selection.visible = not orders.soldiers.is_empty()
	selection.text = (
		"Squads selected: %d, of %d soldiers" % [orders.squads.size(), orders.soldiers.size()]
	)
	hint.text = HINT_AIMING if orders.is_aiming else HINT_SELECTED if selection.visible else HINT
	if not orders.can_order():
		hint.text = HINT_REPLAY if options.has("replay") else HINT_WATCHING
	if absi(game.get_frame().get_tick() - scored_tick) >= SCORE_TICKS:
		show_score(game.get_state({}))


func show_score(state: Dictionary) -> void:
	scored_tick = state.tick
	var points: Array = state.score.rows[0][1]
	for team in scores.size():
		var whose := " (you)" if team == game.get_seat() else ""
		scores[team].text = "%s%s %d" % [Siege.TEAM_NAMES[team], whose, points[team]]
	var seconds := ceili(maxf(float(state.settings.ticks) - state.tick, 0.0) / state.tick_rate)
	clock.text = "%d:%02d" % [floori(seconds / 60.0), seconds % 60]


func _on_match_event(event: Dictionary) -> void:
	# What the server says of this player, the player's own peer says too.
	if event.seat != game.get_seat():
		post(event.text)


func _on_status_changed(_status: String) -> void:
	scored_tick = -SCORE_TICKS
