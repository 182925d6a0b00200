//! The command line, as a library. A game implements [`App`], calls [`main`], and has every
//! command in `docs/cli.md`.

// From the bottom up. A file imports only from the groups above its own, and from files before it
// in its group.
//   Printing and errors: exit, fields, console, differences
//   Files and signals:   files, output, signals
//   The game:            app
//   Shared flags:        limits, match_options, read_options, outcome, record, shard_report, batch
//   The commands:        info, hunt, explain, and then the rest, which do not use each other
//   For instep-embed:    engine

mod app;
mod batch;
mod bench;
mod console;
mod csharp;
mod diff;
mod differences;
#[doc(hidden)]
pub mod engine;
mod events;
mod exit;
mod explain;
mod fields;
mod files;
mod hunt;
mod info;
mod inspect;
mod limits;
mod match_options;
mod merge;
mod net;
mod outcome;
mod output;
mod read_options;
mod record;
mod run;
mod shard_report;
mod signals;
mod tree;
mod upgrade;
mod verify;
mod view;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

pub use app::{App, NoExtras, NoOptions};
#[doc(hidden)]
pub use bench::percentile;
pub use clap;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;
pub use console::Console;
pub use exit::{Exit, Failure};
pub use files::{read_asset, read_text};
pub use output::{Output, OutputKind, Outputs, write_file};
pub use serde_json::{Value as Json, json};

#[derive(Parser)]
#[command(after_help = exit::HELP)]
struct Arguments<A: App> {
    /// Print JSON only, one object a line
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    verb: Verb<A>,
}

#[derive(Subcommand)]
enum Verb<A: App> {
    /// Play a match, with a bot in each seat
    Run(run::Run<A>),
    /// Time a match's ticks, its hash, a snapshot and a restore
    Bench(bench::Bench<A>),
    /// Check that replays give the hashes that they record
    Verify(verify::Verify),
    /// Describe a snapshot, a replay or evidence
    Info(info::Info),
    /// Show the state in a snapshot, a replay or evidence
    Inspect(inspect::Inspect),
    /// List what happened in a replay: the game's events, and the engine's
    Events(events::Events),
    /// Compare two snapshots or replays, down to the field
    Diff(diff::Diff),
    /// Look for desyncs: play a match again with variations, and report what differs
    Hunt(hunt::Hunt<A>),
    /// Find what caused the desync in an evidence file
    Explain(explain::Explain),
    /// Join the reports of a job's shards, and name those that are missing
    Merge(merge::Merge),
    /// Upgrade a save to the newest rules, and to a scenario's assets
    Upgrade(upgrade::Upgrade<A>),
    #[command(flatten)]
    Net(net::Verb<A>),
    /// Show a replay, a snapshot or evidence in a browser
    View(view::ViewFile),
    /// Check, test and show behaviour trees
    #[command(subcommand)]
    Tree(tree::Verb),
    /// Write the game's commands and events as C# types
    #[command(name = "csharp")]
    CSharp(csharp::CSharp<A>),
    /// Print a completion script for a shell
    Completions { shell: Shell },
    #[command(flatten)]
    Extra(A::Extras),
}

/// Runs the command line of this process.
pub fn main<A: App>() -> ExitCode {
    // A fault is reported once, with its tick and system. Its place in the code is of use too.
    std::panic::set_hook(Box::new(|panic| {
        let backtrace = std::backtrace::Backtrace::capture();
        let trace = if backtrace.status() == std::backtrace::BacktraceStatus::Captured {
            format!("\n{backtrace}")
        } else {
            String::new()
        };
        let _ = writeln!(io::stderr(), "{}{trace}", console::printable(&panic.to_string()));
    }));
    let (mut out, mut err) = (io::BufWriter::new(io::stdout()), io::stderr());
    let (is_terminal, program) =
        (err.is_terminal(), std::env::current_exe().ok().map(OsString::from));
    execute::<A>(std::env::args_os(), &mut out, &mut err, is_terminal, program).into()
}

/// Runs one command, for a test, and writes to the given streams. The first argument is the
/// program's name.
///
/// `hunt` then runs all its twins in this process.
pub fn run<A: App>(
    arguments: impl IntoIterator<Item: Into<OsString> + Clone>,
    out: &mut dyn Write,
    err: &mut dyn Write,
) -> Exit {
    execute::<A>(arguments, out, err, false, None)
}

fn command<A: App>() -> clap::Command {
    Arguments::<A>::command().name(A::NAME).version(A::VERSION).about(A::ABOUT)
}

fn completions(shell: Shell, mut command: clap::Command, console: &mut Console<'_>) -> Exit {
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(shell, &mut command, name, &mut script);
    // The console lets no control character through.
    let script = String::from_utf8_lossy(&script).replace('\t', "    ");
    console.say(&script);
    console.json(&json!({ "script": script }));
    Exit::Ok
}

fn execute<A: App>(
    arguments: impl IntoIterator<Item: Into<OsString> + Clone>,
    out: &mut dyn Write,
    err: &mut dyn Write,
    is_terminal: bool,
    program: Option<OsString>,
) -> Exit {
    let parsed = command::<A>()
        .try_get_matches_from(arguments)
        .and_then(|typed| Ok((Arguments::<A>::from_arg_matches(&typed)?, typed)));
    let (Arguments { json, verb }, typed) = match parsed {
        Ok(arguments) => arguments,
        Err(usage) if usage.use_stderr() => {
            let _ = write!(err, "{usage}");
            return Exit::Usage;
        }
        Err(help) => {
            return write!(out, "{help}")
                .and_then(|()| out.flush())
                .map_or(Exit::Usage, |()| Exit::Ok);
        }
    };
    let mut console = Console::new(out, err, json, is_terminal);
    let result = match verb {
        Verb::Run(run) => run.execute(&mut console),
        Verb::Bench(bench) => bench.execute(&mut console),
        Verb::Info(info) => info.execute::<A>(&mut console),
        Verb::Inspect(inspect) => inspect.execute::<A>(&mut console),
        Verb::Events(events) => events.execute::<A>(&mut console),
        Verb::Diff(diff) => diff.execute::<A>(&mut console),
        Verb::Verify(verify) => verify.execute::<A>(&mut console),
        Verb::Hunt(hunt) => {
            hunt.execute(typed.subcommand().map_or(&typed, |(_, own)| own), program, &mut console)
        }
        Verb::Explain(explain) => explain.execute::<A>(program, &mut console),
        Verb::Merge(merge) => merge.execute(&mut console),
        Verb::Upgrade(upgrade) => upgrade.execute(&mut console),
        Verb::Net(verb) => verb.execute(&mut console),
        Verb::View(view) => view.execute::<A>(program, &mut console),
        Verb::Tree(verb) => verb.execute::<A>(&mut console),
        Verb::CSharp(csharp) => csharp.execute(&mut console),
        Verb::Completions { shell } => Ok(completions(shell, command::<A>(), &mut console)),
        Verb::Extra(extra) => A::run_extra(extra, &mut console),
    };
    console.finish(result)
}
