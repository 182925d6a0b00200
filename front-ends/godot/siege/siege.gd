class_name Siege
## What the siege's rules call things. The looks are those of `crates/skirmish/src/looks.rs`.

enum Look { ARROW = 1, BOULDER, STONE, GATE, GLASS, KEEP, PRIZE, FIXTURE, FIRST_SOLDIER }

## The most soldiers that one command can name.
const MAX_SOLDIERS := 4096
const WALLS: Array[int] = [Look.STONE, Look.GATE, Look.GLASS]
const TEAM_NAMES: Array[String] = ["Blue", "Orange"]
const TEAM_COLORS: Array[Color] = [Color("4296ff"), Color("ff7030")]


## The rules' and the engine's texts start in lower case.
static func sentence(text: String) -> String:
	return text.left(1).to_upper() + text.substr(1)


static func soldier_looks(frame: InstepFrame) -> Array:
	return range(Look.FIRST_SOLDIER, frame.get_look_names().size())


## The squads of a team, by id. With -1, those of both.
static func squads(game: InstepMatch, team: int) -> Dictionary[int, Dictionary]:
	var found: Dictionary[int, Dictionary] = {}
	for entity: Dictionary in game.get_state({"with": "squad"}).get("entities", []):
		if team in [-1, entity.components.squad.team]:
			found[entity.id] = entity.components.squad
	return found


## An entity's components, by key. One that is gone has none.
static func components(game: InstepMatch, id: int) -> Dictionary:
	var entities: Array = game.get_state({"id": id}).get("entities", [])
	return entities[0].components if entities else {}
