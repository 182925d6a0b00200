extends SceneTree
## Runs the sample for a test, and writes the texts that it shows to a file.
## Arguments: those of the sample, and then --size WxH --fps N --transcript FILE

var transcript: FileAccess
var last_line := ""


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	Engine.max_fps = arguments[-3].to_int()
	transcript = FileAccess.open(arguments[-1], FileAccess.WRITE)
	var sample := (load("res://main.tscn") as PackedScene).instantiate()
	sample.arguments = arguments.slice(0, -6)
	root.add_child(sample)


func _process(_delta: float) -> bool:
	var texts := {}
	for label: Label in root.find_children("*", "Label", true, false):
		if label.is_visible_in_tree():
			texts[label.name] = label.text
	if JSON.stringify(texts) != last_line:
		last_line = JSON.stringify(texts)
		transcript.store_line(last_line)
		transcript.flush()
	return false
