//! `instep new`, and the rules of the game that it makes. `just front-ends new-game` builds one.

use std::fs;
use std::path::Path;
use std::process::Command;

use instep::Input;
use instep::Presence::{Dropped, Joined, Left};
use instep::cli::App;
use instep::hunt::Hunt;
use instep::prelude::*;
use serde_json::{Value, json};

use crate::app::GameApp;
use crate::program::{Folder, repository};
use crate::{bot, rules, units};

#[path = "../../crates/skirmish/template/tests/determinism.rs"]
mod determinism;

/// Makes a game. The arguments may hold spaces.
#[track_caller]
fn make(folder: &Folder, arguments: &[&str]) -> Value {
    let output = folder.command("new --json").args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn cargo(game: &Path, line: &str) -> Vec<u8> {
    let output =
        Command::new(env!("CARGO")).args(line.split(' ')).current_dir(game).output().unwrap();
    let said = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && !said[1].contains("unused"), "cargo {line}: {said:?}");
    output.stdout
}

/// A game's packages, as Cargo reads their manifests.
#[track_caller]
fn packages(game: &Path) -> Vec<Value> {
    let metadata = cargo(game, "metadata --no-deps --offline --format-version 1");
    serde_json::from_slice::<Value>(&metadata).unwrap()["packages"].as_array().unwrap().clone()
}

#[track_caller]
fn dependency(game: &Path, name: &str) -> Value {
    let packages = packages(game);
    let mut all = packages.iter().flat_map(|it| it["dependencies"].as_array().unwrap());
    all.find(|it| it["name"] == name).unwrap().clone()
}

/// All that is in a folder and in those below it.
fn contents(folder: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            found.extend(contents(&entry.path()).iter().map(|inner| format!("{name}/{inner}")));
        }
        found.push(name);
    }
    found.sort();
    found
}

/// A checkout that has only the facade's manifest.
fn write_engine(folder: &Folder, top: &str) {
    folder.write(&format!("{top}/crates/instep/Cargo.toml"), "package.name = \"instep\"\n");
    folder.write(&format!("{top}/crates/instep/src/lib.rs"), "");
}

#[test]
fn a_game_has_the_engines_lints_and_only_the_parts_that_were_asked_for() {
    let folder = Folder::new();
    assert_eq!(make(&folder, &["games/g"]), json!({ "path": "games/g", "name": "g" }));
    let game = folder.path("games/g");
    assert_eq!(packages(&game).len(), 1);
    let engine = dependency(&game, "instep");
    assert_eq!(engine["req"], concat!("^", env!("CARGO_PKG_VERSION")));
    assert_eq!(engine["features"], json!(["cli"]));
    let lints = fs::read(repository().join("clippy.toml")).unwrap();
    assert_eq!(folder.read("games/g/clippy.toml"), lints);
    assert_eq!(folder.text("games/g/Cargo.toml").matches("overflow-checks = true").count(), 2);
    assert!(folder.text("games/g/.github/workflows/ci.yml").contains("hunt"));
    assert!(folder.text("games/g/.gitignore").contains("/target"));
    assert!(!folder.text("games/g/README.md").contains("g-window"));

    folder.run("new both --bevy --c").expect(0, &["cargo run -p both-window"]);
    assert_eq!(packages(&folder.path("both")).len(), 3);
    assert!(folder.text("both/README.md").contains("cargo run -p both-window -- --host"));
}

#[test]
fn every_file_of_the_template_is_made_is_formatted_and_would_be_packaged() {
    let folder = Folder::new();
    make(&folder, &[&"long".repeat(30), "--bevy", "--c"]);
    let game = folder.path(&"long".repeat(30));
    // A minimal install of Rust has no rustfmt. `.ci/run` installs it.
    let rustfmt = Command::new(env!("CARGO")).args(["fmt", "--version"]).output().unwrap();
    for member in ["", "window", "c"].into_iter().filter(|_| rustfmt.status.success()) {
        cargo(&game.join(member), "fmt --check");
    }
    let made = contents(&game);
    for name in contents(&repository().join("crates/skirmish/template")) {
        assert!(!name.split('/').any(|it| it.starts_with('.') || it == "Cargo.toml"), "{name}");
        assert!(!name.ends_with(".rs") || made.contains(&name), "{name} is not made");
    }
    for path in made.iter().map(|name| game.join(name)).filter(|path| path.is_file()) {
        assert!(!fs::read_to_string(&path).unwrap().contains("my-game"), "{}", path.display());
    }
}

#[test]
fn any_folders_name_gives_a_package_even_inside_another_workspace() {
    let folder = Folder::new();
    folder.write("Cargo.toml", "[workspace]\n");
    for (given, name) in [
        ("Tower Wars!", "tower-wars"),
        ("my_game-2", "my-game-2"),
        ("2048", "game-2048"),
        ("match", "match"),
        ("instep", "game-instep"),
        ("instep-core", "game-instep-core"),
        ("bevy", "game-bevy"),
        ("test", "game-test"),
        ("core", "game-core"),
        ("build", "game-build"),
        ("游戏", "game"),
    ] {
        assert_eq!(make(&folder, &[given, "--bevy", "--c"])["name"], name);
        assert!(packages(&folder.path(given)).iter().any(|it| it["name"] == name), "{given}");
    }
    assert_eq!(folder.text("Cargo.toml"), "[workspace]\n");

    fs::create_dir(folder.path("Here")).unwrap();
    let output = folder.command("new .").current_dir(folder.path("Here")).output().unwrap();
    assert!(output.status.success());
    assert_eq!(packages(&folder.path("Here"))[0]["name"], "here");
}

#[test]
fn nothing_is_replaced_and_a_failure_leaves_nothing() {
    let folder = Folder::new();
    folder.write("used/src/main.rs", "mine");
    folder.write("file", "mine");
    write_engine(&folder, "engine");
    let before = contents(&folder.path(""));
    for (line, says) in [
        ("new used", "used is not empty"),
        ("new absent/../used", "is not empty"),
        ("new used --force", "main.rs: a file has that name"),
        ("new file", "a file has that name"),
        ("new file/g", "a file has that name"),
        ("new a/g --instep absent", "cannot use `--instep absent`"),
        ("new a/g --instep used", "no checkout of instep"),
        ("new a/g --instep engine --bevy", "front-ends/instep-bevy/Cargo.toml"),
        ("new a/g --instep git@localhost:instep.git", "ssh://HOST/PATH"),
        ("new a/g --instep ftp://localhost/instep", "a git URL is"),
    ] {
        folder.run(line).expect(2, &[says]);
        assert_eq!(contents(&folder.path("")), before, "{line}");
    }
    assert_eq!([folder.text("used/src/main.rs"), folder.text("file")], ["mine"; 2]);

    folder.write("clone/LICENSE", "mine");
    make(&folder, &["clone", "--force"]);
    assert_eq!(folder.text("clone/LICENSE"), "mine");
    assert_eq!(packages(&folder.path("clone")).len(), 1);
}

#[test]
fn the_engine_comes_from_a_checkout_or_from_git() {
    let folder = Folder::new();
    let real = |path: &Path| path.canonicalize().unwrap();
    let path_of = |game, name| {
        real(Path::new(dependency(&folder.path(game), name)["path"].as_str().unwrap()))
    };
    make(&folder, &["all", "--bevy", "--c", "--instep", repository().to_str().unwrap()]);
    assert_eq!(path_of("all", "instep-bevy"), real(&repository().join("front-ends/instep-bevy")));
    assert_eq!(path_of("all", "instep-c"), real(&repository().join("crates/instep-c")));

    let odd = if cfg!(windows) { "it's my-game @rust@" } else { "a \"b\" \\n\n my-game @rust@" };
    write_engine(&folder, odd);
    let facade = format!("{odd}/crates/instep");
    for (game, given) in [("top", odd), ("facade", &facade)] {
        make(&folder, &[game, "--instep", given]);
        assert_eq!(path_of(game, "instep"), real(&folder.path(&facade)));
    }

    make(&folder, &["cloned", "--c", "--instep", "file:///srv/instep.git"]);
    for name in ["instep", "instep-c"] {
        let source = &dependency(&folder.path("cloned"), name)["source"];
        assert_eq!(source, "git+file:///srv/instep.git");
    }
}

#[test]
fn the_bots_recruit_the_readmes_unit_and_one_of_them_wins() {
    let read = |name| {
        fs::read_to_string(repository().join("crates/skirmish/template").join(name)).unwrap()
    };
    let (folder, readme) = (Folder::new(), read("README.md"));
    let knight = readme.split("```").find_map(|block| block.strip_prefix("toml")).unwrap();
    folder.write("units.toml", read("assets/units.toml") + knight);
    let setup = GameApp::setup(Some(&folder.path("units.toml")), None, &Default::default());
    let mut sim = GameApp::game().unwrap().start(setup.unwrap()).unwrap();
    let mut said = String::new();
    while sim.outcome().is_none() {
        let of = |player| bot::commands(&sim, player).into_iter().map(move |it| (player, it));
        let commands = Vec::from_iter((0..GameApp::players(&sim)).map(Player::new).flat_map(of));
        sim.step(&commands).unwrap();
        said.extend(sim.all_events().map(|event| event.text()));
    }
    assert!(said.contains("recruited the knight #") && said.contains("was killed by #"));
    assert!(sim.outcome().unwrap().text.ends_with("wins"));

    let field = GameApp::drill(&sim).unwrap();
    sim.snapshot().nudge(field.id, &field.path).unwrap();
}

#[test]
fn no_made_up_command_makes_the_game_panic() {
    Hunt::new(&rules::game().unwrap(), rules::setup(1, None).unwrap(), 200)
        .with_variations(&[])
        .with_fuzzing()
        .assert_clean();
}

#[test]
fn a_player_is_absent_from_leaving_until_rejoining() {
    let mut sim = rules::game().unwrap().start(rules::setup(1, None).unwrap()).unwrap();
    for (change, is_absent) in [(Joined, false), (Dropped, true), (Joined, false), (Left, true)] {
        sim.step_inputs(&[Input::presence(1, change)]).unwrap();
        assert_eq!(Vec::from_iter(&sim.single::<units::Absent>().0) == [&1], is_absent);
    }
}
