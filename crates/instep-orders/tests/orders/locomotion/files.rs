//! The file of surfaces and classes, and the module's place in a game.

use instep_core::{Game, Setup, Text, Tone};
use instep_space::{Cell, Locomotion, Space, Surfaces};

use super::country::{Command, Country, SURFACES, field, setup};

fn parse(text: &str) -> Result<Surfaces, String> {
    Text::new("s.toml", text)
        .and_then(|text| Surfaces::parse(&text))
        .map_err(|error| error.to_string())
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = format!("{:?}", parse(SURFACES).unwrap());
    for saved in [
        format!("\u{feff}{}", SURFACES.replace('\n', "\r\n")),
        SURFACES.replace("speeds = { water = 1 }", "speeds.water = 1.0 # afloat\nflies = false"),
        SURFACES.replace("[surfaces]", "[surfaces]\nwater = 'W'\nground = '.'"),
        SURFACES.replace("{ water = 1 }", "{ water = 1, ground = 0 }"),
    ] {
        assert_eq!(format!("{:?}", parse(&saved).unwrap()), clean, "{saved}");
    }
}

#[test]
fn a_mistake_names_its_line_and_its_cause() {
    let crowded =
        String::from_iter((1..6).map(|class| format!("[classes.z{class}]\nflies = true\n")));
    for (from, to, line, cause) in [
        ("[surfaces]", "[surface]", 2, "did you mean `surfaces`?"),
        ("\"m\"", "\"mm\"", 4, "one ASCII letter"),
        ("\"m\"", "\"@\"", 4, "is a wall"),
        ("\"m\"", "\"W\"", 4, "`water` has the letter `W`"),
        ("\"m\"", "\"b\"", 4, "`bog` has the letter `b`"),
        ("mud = \"m\"", "water = \"~\"", 4, "`water` has the letter `W`"),
        ("mud = 0.5", "mudd = 0.5", 8, "did you mean `mud`?"),
        ("mud = 0.5", "mud = -0.5", 8, "from 0.01 to 16"),
        ("mud = 0.5", "mud = 50", 8, "from 0.01 to 16"),
        ("mud = 0.5", "mud = 0.1", 8, "more than 12 times"),
        ("speeds = { water = 1 }", "speed = 1", 14, "did you mean `speeds`?"),
        ("speeds = { water = 1 }", "", 13, "can go nowhere"),
        ("speeds = { water = 1 }", "flies = true\nspeeds.water = 1", 14, "has no `speeds`"),
        ("[classes.walker]", "[classes.walker]\nflies = true", 8, "cannot fly"),
        ("flies = true\n", &format!("flies = true\n{crowded}"), 26, "8 classes"),
    ] {
        let message = parse(&SURFACES.replace(from, to)).unwrap_err();
        assert!(
            message.contains(&format!("s.toml:{line}:")) && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn a_map_has_only_the_letters_of_surfaces_and_may_take_over_the_usual_ones() {
    let surfaces = parse("surfaces = { wood = 'T' }").unwrap();
    let read = |row: &str| {
        let map = Text::new("a.map", format!("type octile\nheight 1\nwidth 3\nmap\n{row}"));
        surfaces.read_map(&map.unwrap())
    };
    let terrain = read("TOW").unwrap();
    assert_eq!([0, 1, 2].map(|x| terrain.is_open(Cell::new(x, 0))), [true, false, false]);
    let message = read("Tm.").unwrap_err().to_string();
    assert!(message.contains("a.map:5:2") && message.contains("[surfaces]"), "{message}");
}

#[test]
fn the_viewer_tells_the_surfaces_apart() {
    let paint = |terrain: instep_space::Terrain, (x, letter)| {
        terrain.with_letter(letter, |cell| cell.x == x)
    };
    let scene = Country::new(&(0..).zip(".=mW@".chars()).fold(field(5, 1), paint)).0.scene();
    assert_eq!(
        scene.grids()[0].cells,
        [Tone::Ground, Tone::Road, Tone::Mud, Tone::Water, Tone::Obstacle]
    );
}

#[test]
fn the_module_must_come_before_space_and_needs_no_file() {
    let start = |game: instep_core::GameBuilder<Command>, setup: Setup| {
        game.build()?.start(setup).map(drop)
    };
    let late = Game::builder("late").module(Space::new("map")).module(Locomotion::default());
    let message = start(late, setup(&field(4, 4))).unwrap_err().to_string();
    assert!(message.contains("`Locomotion` before `Space`"), "{message}");

    #[instep_core::command("nothing")]
    struct Nothing;
    let plain =
        Game::<Nothing>::builder("plain").module(Locomotion::default()).module(Space::new("map"));
    plain.build().unwrap().start(setup(&field(4, 4))).unwrap().step(&[]).unwrap();
}
