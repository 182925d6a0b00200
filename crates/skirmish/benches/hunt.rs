//! Times `hunt` against `run`, on a siege with one bug for each variation, late in the match.
//!
//! This program is both: it times itself as that game's command line.

#![allow(clippy::disallowed_types, clippy::disallowed_methods, reason = "these are the bugs")]

use std::path::Path;
use std::process::{Command as Process, ExitCode};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use instep::Error;
use instep::cli::{App, NoExtras, clap};
use instep::prelude::*;
use skirmish::{Command, Options, Skirmish, Soldier};

const AGENTS: u32 = 10_000;
const LATE: u32 = 5000;

static HAS_PLAYED: AtomicBool = AtomicBool::new(false);
static HAS_LOBBY: AtomicBool = AtomicBool::new(false);
static HAS_VIEW: AtomicBool = AtomicBool::new(false);

/// The variation that exposes it.
struct Bug(String);

#[derive(Default)]
struct Age(u32);

fn strike_late(
    bug: Asset<Bug>,
    age: Derived<Age>,
    now: Now,
    mut soldiers: Query<(Id, &mut Soldier)>,
) {
    if now.get() != LATE {
        return;
    }
    let (first, off_thread, caller) =
        (AtomicU64::new(0), AtomicBool::new(false), std::thread::current().id());
    soldiers.for_each(|(id, _)| {
        let _ = first.compare_exchange(0, id.get(), Relaxed, Relaxed);
        off_thread.fetch_or(std::thread::current().id() != caller, Relaxed);
    });
    let damage = match bug.0.as_str() {
        "process" => HAS_PLAYED.swap(true, Relaxed).into(),
        "replay" => HAS_LOBBY.load(Relaxed).into(),
        "view" => HAS_VIEW.load(Relaxed).into(),
        "threads" => off_thread.into_inner().into(),
        "order" => first.into_inner() as u16,
        // The worst kind: only a reference that has played from the start has its side of it.
        _ => u16::from(age.0 >= LATE),
    };
    soldiers
        .iter_mut()
        .take(1)
        .for_each(|(_, soldier)| soldier.health = soldier.health.wrapping_add(damage));
}

struct Late;

impl Module for Late {
    fn key(&self) -> &str {
        "late"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, setup: &Setup) -> Result<(), Error> {
        builder.asset(Bug(setup.setting("bug")?.unwrap_or_default()));
        builder
            .derived::<Age, _>(Phase::Sense, |mut age: Refresh<Age>| age.0 += 1)
            .system(Phase::Resolve, strike_late);
        Ok(())
    }
}

#[derive(clap::Args, Default, PartialEq)]
struct Planted {
    #[arg(long)]
    bug: Option<String>,
}

impl App for Late {
    const NAME: &'static str = "late";
    const VERSION: &'static str = "1";
    const ABOUT: &'static str = "A siege with a late bug";

    type Command = Command;
    type Options = Planted;
    type Extras = NoExtras;

    fn game() -> Result<Game<Command>, Error> {
        skirmish::game()?.with_module(Late)
    }

    fn setup(_: Option<&Path>, seed: Option<u64>, options: &Planted) -> Result<Setup, Error> {
        HAS_LOBBY.store(true, Relaxed);
        let setup = skirmish::setup(None, seed, &Options { agents: Some(AGENTS), map: None })?;
        Ok(setup.with_setting("bug", options.bug.as_deref().unwrap_or_default()))
    }

    fn players(view: &View) -> u8 {
        Skirmish::players(view)
    }

    fn bot(view: &View, player: Player) -> Vec<Command> {
        Skirmish::bot(view, player)
    }

    fn local_view(peer: &mut Peer<Command>, player: Player) {
        Skirmish::local_view(peer, player);
        HAS_VIEW.store(true, Relaxed);
    }
}

/// The seconds that a command line takes, and what it prints.
fn time(line: &str, folder: &Path) -> (f64, serde_json::Value) {
    let (began, mut process) = (Instant::now(), Process::new(std::env::current_exe().unwrap()));
    let output = process
        .args(line.split(' '))
        .args(["--threads=1", "--json", &format!("--ticks={LATE}")])
        .current_dir(folder)
        .output()
        .unwrap();
    (began.elapsed().as_secs_f64(), serde_json::from_slice(&output.stdout).unwrap())
}

fn main() -> ExitCode {
    if std::env::args().nth(1).is_some_and(|word| word == "run" || word == "hunt") {
        return instep::cli::main::<Late>();
    }
    let folder = tempfile::tempdir().unwrap();
    let mut before = time("run", folder.path()).0;
    for variation in ["process", "replay", "cache", "restore", "order", "threads", "view"] {
        let (hunting, found) = time(
            &format!("hunt --bug {variation} --vary {variation} --rebuild-every 50 --no-shrink"),
            folder.path(),
        );
        let finding = &found["findings"][0];
        assert!(
            finding["tick"] == LATE
                && finding["system"] == "late/strike_late"
                && finding["path"] == "soldier.health",
            "{found}"
        );
        let after = time("run", folder.path()).0;
        println!(
            "{variation:8} {hunting:.1} s, {:.2} times the plain runs before and after it",
            2.0 * hunting / (before + after)
        );
        before = after;
    }
    ExitCode::SUCCESS
}
