//! Places in the source, and which of them are the game's own.

use std::fmt;
use std::panic::Location;

/// The engine's crates whose code runs in a tick, without their prefix.
const ENGINE: [&str; 9] =
    ["core", "math", "space", "vision", "task", "behavior", "breakable", "orders", "physics"];

/// Stands for the path of a function that a line passes as an argument.
pub const ARGUMENT: &str = "_";

/// A place in a source file.
#[instep_core::state]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLine {
    /// The file, as the compiler was given it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// The Rust path of the function that is meant, if this line only names or uses it. It is `_`
    /// for the function that the line passes as an argument.
    pub function: Option<String>,
}

impl SourceLine {
    pub(crate) fn of(site: &Location<'_>) -> SourceLine {
        let (file, line, column) = (site.file().to_owned(), site.line(), site.column());
        SourceLine { file, line, column, function: None }
    }

    pub(crate) fn of_argument(site: &Location<'_>) -> SourceLine {
        SourceLine { function: Some(ARGUMENT.to_owned()), ..SourceLine::of(site) }
    }

    /// The same line, standing for a function. A closure has no name to be found by.
    pub(crate) fn standing_for(self, function: &str) -> SourceLine {
        let is_named = is_game_function(function) && !function.ends_with('}');
        SourceLine { function: is_named.then(|| function.to_owned()), ..self }
    }
}

/// `file:line`.
impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Whether a file is neither the engine's nor the standard library's.
pub(crate) fn is_game_file(file: &str) -> bool {
    let mut folders = file.rsplit(['/', '\\']).skip_while(|&folder| folder != "src").skip(1);
    let Some(package) = folders.next() else { return true };
    // In a registry, a version follows the name.
    let name = package.strip_prefix("instep-").and_then(|rest| rest.split('-').next());
    !name.is_some_and(|name| ENGINE.contains(&name)) && folders.next() != Some("library")
}

pub(crate) fn is_game_function(path: &str) -> bool {
    let name = path.trim_start_matches('<').strip_prefix("instep_");
    !name.and_then(|rest| rest.split("::").next()).is_some_and(|name| ENGINE.contains(&name))
}
