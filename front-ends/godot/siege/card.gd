class_name Card
extends PanelContainer
## The card in the middle of the window: the menu, what the match waits for, and how it ended.

## The player wants a match with these options.
signal chosen(options: Dictionary)

const GOAL := "Have more points when the clock runs out. Kills score, and so does holding ground."
const WAITS := {
	"connecting": "Connecting",
	"waiting": "Waiting for the other players",
	"reconnecting": "The connection is lost. Reconnecting",
}

@onready var game: InstepMatch = %Match
@onready var title: Label = %Title
@onready var detail: Label = %Detail
@onready var ticket: LineEdit = %Ticket
@onready var buttons: Control = %Buttons
@onready var alone: Button = %Alone


func _ready() -> void:
	game.status_changed.connect(_on_status_changed)
	alone.pressed.connect(func() -> void: chosen.emit({}))
	(%Join as Button).pressed.connect(join)
	ticket.text_submitted.connect(join.unbind(1))
	show_menu("The siege", GOAL)


func join() -> void:
	chosen.emit({"join": ticket.text.strip_edges()})


func show_menu(heading: String, text: String) -> void:
	show_words(heading, text)
	ticket.show()
	buttons.show()
	alone.grab_focus()


func show_words(heading: String, text: String) -> void:
	title.text = heading
	detail.text = Siege.sentence(text)
	detail.visible = not text.is_empty()
	ticket.hide()
	buttons.hide()
	show()


func show_outcome(outcome: String) -> void:
	var heading := "The match is over"
	if game.get_seat() >= 0 and " wins" in outcome:
		heading = "Victory" if "team %d wins" % game.get_seat() in outcome else "Defeat"
	for team in Siege.TEAM_NAMES.size():
		outcome = outcome.replace("team %d" % team, Siege.TEAM_NAMES[team])
	ticket.clear()
	show_menu(heading, outcome)


func _on_status_changed(status: String) -> void:
	var report := game.get_report()
	if status == "over":
		show_outcome(report.outcome if report.outcome else "")
	elif status == "failed":
		show_menu("The match cannot go on", report.text)
	elif status == "waiting" and game.get_tickets():
		show_words(WAITS[status], "Copy this ticket, and send it to the other player.")
		ticket.text = game.get_tickets()[0].ticket
		ticket.show()
	elif status in WAITS:
		show_words(WAITS[status], "")
	else:
		hide()
