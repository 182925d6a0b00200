//! All of a game's definitions, by name.

use instep_core::Error;
use instep_core::engine::suggestion;

use crate::{Breakable, Definition, HitKind};

/// All of a game's definitions. Systems read it as `Asset<Definitions<L>>`.
pub struct Definitions<L> {
    pub(crate) kinds: Vec<(HitKind, String)>,
    pub(crate) all: Vec<Definition<L>>,
}

impl<L> Definitions<L> {
    /// The definition with this name.
    ///
    /// # Errors
    /// If there is none. The message suggests one.
    pub fn get(&self, name: &str) -> Result<&Definition<L>, Error> {
        self.all.iter().find(|definition| definition.name() == name).ok_or_else(|| {
            let help = suggestion(name, self.names());
            let help = help.as_deref().unwrap_or("the game defines none");
            Error::Invalid(format!("there is no breakable definition `{name}`: {help}"))
        })
    }

    /// The definitions' names, in the order declared.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.all.iter().map(Definition::name)
    }

    /// The kind of hit with this name.
    pub fn kind(&self, name: &str) -> Option<HitKind> {
        self.kinds.iter().find(|(_, known)| known == name).map(|(kind, _)| *kind)
    }

    pub(crate) fn of(&self, breakable: &Breakable) -> Option<&Definition<L>> {
        self.all.iter().find(|definition| definition.name == breakable.definition)
    }
}
