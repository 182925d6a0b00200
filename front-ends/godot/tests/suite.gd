extends SceneTree
## Runs each `test_` function of the script that extends it, with a new node, and prints what fails.

const SMALL := {"seed": 7, "arguments": ["--agents", "200"]}

## What is freed after a test: the node, or a scene that the test has put in its place.
var scene: Node
var game: InstepMatch
var frame: InstepFrame


func _initialize() -> void:
	for method: Dictionary in get_script().get_script_method_list():
		if method.name.begins_with("test_"):
			game = InstepMatch.new()
			frame = game.get_frame()
			scene = game
			root.add_child(game)
			await call(method.name)
			if is_instance_valid(scene):
				scene.free()
			print("ran ", method.name)
	quit()


func expect(found: Variant, wanted: Variant = true) -> void:
	if typeof(found) != typeof(wanted) or found != wanted:
		print("FAILED: %s is not %s, at %s" % [found, wanted, get_stack().slice(1)])


func expect_error(result: Variant, cause: String) -> void:
	expect(result == FAILED if result is int else not result)
	if cause not in game.get_error_text():
		expect(game.get_error_text(), cause)


func start_stepped(options := SMALL) -> void:
	game.leave()
	expect(game.start(options.merged({"stepped": true})), OK)
	game.poll()


func until_status(status: String, node := game) -> void:
	while node.get_status() not in [status, "failed"]:
		await process_frame
	expect(node.get_status(), status)
	await process_frame
