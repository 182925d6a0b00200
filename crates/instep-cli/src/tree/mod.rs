//! `tree`: checks, tests and shows behaviour trees.

mod cases;
mod trace;

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use instep_behavior::{Catalog, Checked, Outline, Unknown};
use instep_core::{Error, Problem};

use crate::files::{read_asset, read_text};
use crate::output::{OutputKind, Outputs};
use crate::{App, Console, Exit, Failure, Json, json};

#[derive(Subcommand)]
pub(crate) enum Verb {
    /// Report every mistake in tree files, or in the files of a Groot2 project
    Check {
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        assets: Assets,
        /// Give a warning, and not an error, for a node type that the game lacks
        #[arg(long)]
        assume_unknown: bool,
    },
    /// Run trees over scripted leaves, and compare their traces with those expected
    Test(cases::Test),
    /// Show a file's trees
    Show {
        file: PathBuf,
        #[command(flatten)]
        assets: Assets,
        /// Also draw the trees to an SVG file
        #[arg(long, value_name = "FILE")]
        svg: Option<PathBuf>,
        #[command(flatten)]
        outputs: Outputs,
    },
    /// Print the game's node types, as a palette for Groot2
    Model,
    /// Show, tick by tick, how one agent of a replay chose
    Trace(trace::Trace),
}

#[derive(Args)]
pub(crate) struct Assets {
    /// The folder that includes must stay within [default: the file's own]
    #[arg(long = "assets", value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl Assets {
    fn check(&self, file: &Path, catalog: &Catalog, unknown: Unknown) -> Result<Checked, Error> {
        let text = read_text(file)?;
        let (folder, name) = match &self.folder {
            None => (file.parent().unwrap_or(file), file.file_name().map(PathBuf::from)),
            Some(folder) => {
                let real = folder.canonicalize().ok().zip(file.canonicalize().ok());
                (
                    folder.as_path(),
                    real.and_then(|(folder, file)| {
                        file.strip_prefix(folder).map(Path::to_owned).ok()
                    }),
                )
            }
        };
        let name = name.ok_or_else(|| {
            Error::Invalid(format!("{} is not within {}", file.display(), folder.display()))
        })?;
        let name = name.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        catalog.check(&name, unknown, |wanted| {
            if wanted == name { Ok(text.clone()) } else { read_asset(folder, wanted) }
        })
    }
}

impl Verb {
    pub(crate) fn execute<A: App>(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let catalog = &A::catalog();
        match self {
            Verb::Check { files, assets, assume_unknown } => {
                let unknown = if assume_unknown { Unknown::Assume } else { Unknown::Refuse };
                let check = |file: &PathBuf| match assets.check(file, catalog, unknown) {
                    Ok(checked) => report(file, &checked, console),
                    Err(error) => {
                        let errors = match &error {
                            Error::Asset(problems) => problems.iter().map(describe).collect(),
                            _ => vec![
                                json!({ "line": 0, "column": 0, "message": error.to_string() }),
                            ],
                        };
                        console.json(&json!({ "file": file.to_string_lossy(), "trees": 0, "nodes": 0, "errors": errors, "warnings": [] }));
                        console.complain(&error.into())
                    }
                };
                Ok(files.iter().map(check).fold(Exit::Ok, Exit::max))
            }
            Verb::Test(test) => test.execute(console),
            Verb::Show { file, assets, svg, outputs } => {
                let svg = outputs.claim_if(svg.as_deref(), OutputKind::Svg)?;
                let checked = assets.check(&file, catalog, Unknown::Assume)?;
                if checked.problems.iter().any(|problem| !problem.is_warning()) {
                    return Ok(report(&file, &checked, console));
                }
                svg.map(|svg| svg.write(Outline::svg(&checked.outlines).as_bytes())).transpose()?;
                let outlines: Vec<String> =
                    checked.outlines.iter().map(Outline::to_string).collect();
                console.say(outlines.join("\n"));
                console.json(&json!({ "file": file.to_string_lossy(), "trees": outlines }));
                Ok(Exit::Ok)
            }
            Verb::Trace(trace) => trace.execute::<A>(console),
            Verb::Model => {
                console.say(catalog.palette());
                console.json(&json!({ "xml": catalog.palette() }));
                Ok(Exit::Ok)
            }
        }
    }
}

fn describe(problem: &Problem) -> Json {
    let message = problem.help().map_or_else(
        || problem.message().to_owned(),
        |help| format!("{}: {help}", problem.message()),
    );
    json!({ "file": problem.file(), "line": problem.line(), "column": problem.column(), "message": message })
}

fn report(file: &Path, checked: &Checked, console: &mut Console<'_>) -> Exit {
    let [errors, warnings]: [Vec<Json>; 2] = [false, true].map(|is_warning| {
        checked
            .problems
            .iter()
            .filter(|problem| problem.is_warning() == is_warning)
            .map(describe)
            .collect()
    });
    let count =
        |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let counts = [
        count(checked.trees, "tree"),
        count(checked.nodes, "node"),
        count(errors.len(), "error"),
        count(warnings.len(), "warning"),
    ];
    if !console.is_json() {
        checked.problems.iter().for_each(|problem| {
            console.say(problem);
            console.say("");
        });
    }
    console.say(format!("{}: {}", file.display(), counts.join(", ")));
    let exit = if errors.is_empty() { Exit::Ok } else { Exit::Finding };
    console.json(&json!({ "file": file.to_string_lossy(), "trees": checked.trees, "nodes": checked.nodes, "errors": errors, "warnings": warnings }));
    exit
}
