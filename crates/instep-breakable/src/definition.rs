//! Definitions: a response table with the game's rules, under a name.

use std::sync::Arc;

use instep_core::engine::suggestion;
use instep_core::{Error, Name};

use crate::rules::Rise;
use crate::table::Table;
use crate::{
    BreakRules, Breakable, Generation, Hit, HitKind, Layout, Level, MAX_UNITS, Refusal, Response,
};

/// What a breakable is made of: its levels, its responses and its rules. Cloning is cheap.
#[derive(Clone)]
pub struct Definition<L> {
    pub(crate) name: Name,
    pub(crate) table: Arc<Table>,
    pub(crate) rules: BreakRules<L>,
}

impl<L> Definition<L> {
    /// The name that the game gave it.
    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    /// The level at which a unit is gone.
    pub fn highest(&self) -> Level {
        self.table.highest
    }

    /// What the table makes of a hit on a unit at `level`, if that raises it.
    pub fn respond(&self, level: Level, hit: &Hit) -> Option<(Level, Response)> {
        self.table.respond(level, hit)
    }

    /// The row with this name.
    pub fn response(&self, name: &str) -> Option<Response> {
        self.table.rows.iter().position(|row| row.name == name).map(|place| Response(place as u8))
    }

    /// A row's name.
    pub fn response_name(&self, response: Response) -> Option<&str> {
        self.table.rows.get(response.index()).map(|row| row.name.as_str())
    }

    /// Checks that a raise names a unit, a level and a response that exist.
    pub(crate) fn check(&self, count: usize, rise: Rise) -> Result<(), Refusal> {
        if rise.unit.index() >= count {
            return Err(Refusal::BadUnit(rise.unit));
        }
        if rise.level == Level::INTACT || rise.level > self.highest() {
            return Err(Refusal::BadLevel(rise.level));
        }
        let unknown = rise.response.filter(|response| response.index() >= self.table.rows.len());
        unknown.map_or(Ok(()), |response| Err(Refusal::BadResponse(response)))
    }

    /// Checks that a raise would change something.
    pub(crate) fn admit(&self, levels: &[u8], rise: Rise) -> Result<(), Refusal> {
        self.check(levels.len(), rise)?;
        let present = Level(levels[rise.unit.index()]);
        if present < rise.level { Ok(()) } else { Err(Refusal::AlreadyAt(present)) }
    }
}

impl<L: Layout> Definition<L> {
    /// Intact units for a layout. Spawn the two together.
    ///
    /// # Errors
    /// If the layout has more than [`MAX_UNITS`].
    pub fn lay_out(&self, layout: &L, generation: Generation) -> Result<Breakable, Error> {
        Ok(Breakable::new(self, checked_count(layout)?, generation))
    }
}

pub(crate) fn checked_count(layout: &impl Layout) -> Result<usize, Error> {
    match layout.count() {
        count @ ..=MAX_UNITS => Ok(count as usize),
        count => Err(Error::Invalid(format!(
            "a breakable has at most {MAX_UNITS} units, and this layout has {count}"
        ))),
    }
}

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
