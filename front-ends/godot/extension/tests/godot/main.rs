//! Runs the scripts of `../tests` in Godot, which is `$GODOT` or `godot`. `../check` runs these tests,
//! once `../build` has readied the project.

mod headless;
mod window;

use std::fs::File;
use std::path::{Path, PathBuf};

use instep::StateHash;
use instep::embed::{EmbeddedGame, EmbeddedServer};
use instep::prelude::*;
use instep::replay::{Playback, Replay, Verifier};
use skirmish::{Command, Skirmish};

const SIEGE: EmbeddedGame = EmbeddedGame::of::<Skirmish>();

fn godot() -> String {
    std::env::var("GODOT").unwrap_or_else(|_| "godot".to_owned())
}

/// The path of a file in `front-ends/godot`.
fn source(path: &str) -> String {
    format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))
}

fn text(path: PathBuf) -> String {
    path.into_os_string().into_string().unwrap()
}

fn first_ticket(server: &EmbeddedServer) -> String {
    server.tickets()[0]["ticket"].as_str().unwrap().to_owned()
}

/// How many repairs a server has made since it was last asked.
fn repairs(server: &EmbeddedServer) -> usize {
    std::iter::from_fn(|| server.poll_event()).filter(|it| it["kind"] == "peer_repaired").count()
}

/// Verifies a replay, and gives its last tick and hash.
fn verify(replay: impl AsRef<Path>) -> (Tick, StateHash) {
    let found = Verifier::new(&skirmish::game().unwrap()).verify(File::open(replay).unwrap());
    assert!(found.error.is_none(), "{:?}", found.error);
    found.last_good.unwrap()
}

fn last_state(replay: impl AsRef<Path>) -> Peer<Command> {
    let (tick, _) = verify(&replay);
    let replay = Replay::open(File::open(replay).unwrap()).unwrap();
    Playback::at(&skirmish::game().unwrap(), replay, tick).unwrap().into_peer()
}
