//! What the module reports to the viewer and to `events`: each change of a unit's level.

use std::collections::BTreeMap;

use instep_core::engine::sent;
use instep_core::{Id, View};

use crate::breakable::Despawned;
use crate::{Breakable, Changed, Level, Unit};

/// The last tick's changes, each with its breakable.
fn changes(view: &View) -> impl Iterator<Item = (Changed, &Breakable)> {
    let despawned: BTreeMap<Id, &Breakable> =
        view.events::<Despawned>().map(|gone| (gone.id, &gone.breakable)).collect();
    sent::<Changed>(view).iter().filter_map(move |changed| {
        let id = changed.breakable;
        Some((**changed, view.get::<Breakable>(id).or_else(|| despawned.get(&id).copied())?))
    })
}

/// A unit's level has changed, and the unit stands.
#[instep_core::event("instep.level_changed", sentence = LevelChanged::sentence)]
pub(crate) struct LevelChanged {
    breakable: Id,
    definition: String,
    unit: Unit,
    level: Level,
}

impl LevelChanged {
    pub(crate) fn report(view: &View) -> Vec<LevelChanged> {
        let standing = changes(view).filter(|(changed, of)| changed.level != of.highest());
        let report = |(Changed { breakable, unit, level, .. }, of): (Changed, &Breakable)| {
            LevelChanged { breakable, definition: of.definition().to_owned(), unit, level }
        };
        standing.map(report).collect()
    }

    fn sentence(&self) -> String {
        let piece = format!("piece {} of {} ({})", self.unit.0, self.breakable, self.definition);
        match self.level {
            Level::INTACT => format!("{piece} was rebuilt"),
            Level(level) => format!("{piece} was damaged, to level {level}"),
        }
    }
}

#[instep_core::event("instep.break", sentence = "piece {unit} of {breakable} ({definition}) fell")]
pub(crate) struct Break {
    breakable: Id,
    definition: String,
    unit: Unit,
}

impl Break {
    pub(crate) fn report(view: &View) -> Vec<Break> {
        let gone = changes(view).filter(|(changed, of)| changed.level == of.highest());
        let report = |(Changed { breakable, unit, .. }, of): (Changed, &Breakable)| Break {
            breakable,
            definition: of.definition().to_owned(),
            unit,
        };
        gone.map(report).collect()
    }
}
