//! What a game's state consists of, as files record it.

pub(crate) mod bytes;
mod change;
mod check;
mod random;
pub(crate) mod value;
pub(crate) mod whole;

use crate::Error;
use crate::state::shape::{Kind, Shape};

/// How many components, and how many singletons, a game can have.
pub const MAX_STATE_TYPES: usize = 1024;

/// One component or singleton.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) key: String,
    pub(crate) shape: Shape,
}

/// Both lists are in key order, so the order of registration changes no hash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StateSchema {
    pub(crate) game: String,
    pub(crate) components: Vec<Entry>,
    pub(crate) singletons: Vec<Entry>,
}

pub(crate) fn position(entries: &[Entry], key: &str) -> Option<usize> {
    entries.binary_search_by(|entry| entry.key.as_str().cmp(key)).ok()
}

impl StateSchema {
    /// `what` is the file or peer that has this schema.
    pub(crate) fn require_game(&self, game: &str, what: &str) -> Result<(), Error> {
        let refusal = || format!("{what} is of the game `{}`, not `{game}`", self.game);
        if self.game == game { Ok(()) } else { Err(Error::Incompatible(refusal())) }
    }

    /// Refuses a schema that is not this one, naming everything that differs.
    pub(crate) fn admit(&self, theirs: &StateSchema, what: &str) -> Result<(), Error> {
        theirs.require_game(&self.game, what)?;
        let mut differences = Vec::new();
        for (ours, theirs) in
            [(&self.components, &theirs.components), (&self.singletons, &theirs.singletons)]
        {
            compare_parts("", &parts_of(ours), &parts_of(theirs), &mut differences);
        }
        refuse(&differences, what)
    }
}

fn refuse(differences: &[String], what: &str) -> Result<(), Error> {
    let refusal = || format!("{what} has another schema: {}", differences.join("; "));
    if differences.is_empty() { Ok(()) } else { Err(Error::Incompatible(refusal())) }
}

fn parts_of(entries: &[Entry]) -> Vec<(&str, &Shape)> {
    entries.iter().map(|entry| (entry.key.as_str(), &entry.shape)).collect()
}

fn compare_parts(
    prefix: &str,
    ours: &[(&str, &Shape)],
    theirs: &[(&str, &Shape)],
    differences: &mut Vec<String>,
) {
    for (name, shape) in ours {
        match theirs.iter().find(|(other, _)| other == name) {
            Some((_, other)) => compare(&format!("{prefix}{name}"), shape, other, differences),
            None => differences.push(format!("it lacks `{prefix}{name}`")),
        }
    }
    let extra = theirs.iter().filter(|(name, _)| ours.iter().all(|(other, _)| other != name));
    differences.extend(extra.map(|(name, _)| format!("this game lacks `{prefix}{name}`")));
}

fn compare(path: &str, ours: &Shape, theirs: &Shape, differences: &mut Vec<String>) {
    fn borrowed(parts: &[(String, Shape)]) -> Vec<(&str, &Shape)> {
        parts.iter().map(|(name, shape)| (name.as_str(), shape)).collect()
    }
    let before = differences.len();
    match (ours.kind(), theirs.kind()) {
        _ if ours == theirs => return,
        (Kind::Record(ours), Kind::Record(theirs))
        | (Kind::Choice { variants: ours, .. }, Kind::Choice { variants: theirs, .. }) => {
            compare_parts(&format!("{path}."), &borrowed(ours), &borrowed(theirs), differences);
        }
        (Kind::Option(ours), Kind::Option(theirs)) => compare(path, ours, theirs, differences),
        (Kind::List(ours), Kind::List(theirs)) => {
            compare(&format!("{path}[]"), ours, theirs, differences)
        }
        _ => {}
    }
    if differences.len() == before {
        differences.push(format!("`{path}` has another type or order"));
    }
}
