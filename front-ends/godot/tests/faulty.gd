extends "suite.gd"
## A game that panics gives errors, and Godot goes on.


func test_a_panic_in_the_setup_is_an_error() -> void:
	expect_error(game.start({"seed": 13}), "the seed is unlucky")
	expect(game.get_status(), "idle")


func test_a_panic_in_a_step_is_an_error() -> void:
	start_stepped({})
	while game.step():
		pass
	expect_error(game.step(), "the floor gave way")


func test_a_panic_on_the_thread_of_the_match_fails_it() -> void:
	expect(game.start({}), OK)
	await until_status("failed")
	expect(game.get_report().cause, "fault")
	expect("the floor gave way" in game.get_report().text)


func test_a_number_that_is_too_large_for_an_int_comes_as_its_digits() -> void:
	start_stepped({})
	expect(game.get_state({}).singletons.hoard.gold, "18446744073709551615")
