//! What the module reports to the viewer and to `events`: each change of a unit's level.

use std::collections::BTreeMap;

use instep_core::engine::sent;
use instep_core::{Id, View};

use crate::breakable::Despawned;
use crate::{Breakable, Changed, Level, Unit};

/// The last tick's changes, each with whether it took its unit to the highest level.
fn changes(view: &View) -> impl Iterator<Item = (Changed, bool)> {
    let despawned: BTreeMap<Id, &Breakable> =
        view.events::<Despawned>().map(|gone| (gone.id, &gone.breakable)).collect();
    sent::<Changed>(view).iter().map(move |changed| {
        let id = changed.breakable;
        let breakable = view.get(id).or_else(|| despawned.get(&id).copied());
        (**changed, breakable.map(Breakable::highest) == Some(changed.level))
    })
}

/// A unit's level has changed, and the unit stands.
#[instep_core::event("instep.level_changed", sentence = LevelChanged::sentence)]
pub(crate) struct LevelChanged {
    breakable: Id,
    unit: Unit,
    level: Level,
}

impl LevelChanged {
    pub(crate) fn report(view: &View) -> Vec<LevelChanged> {
        let report = |(Changed { breakable, unit, level, .. }, is_gone): (Changed, bool)| {
            (!is_gone).then_some(LevelChanged { breakable, unit, level })
        };
        changes(view).filter_map(report).collect()
    }

    fn sentence(&self) -> String {
        let (unit, breakable) = (self.unit.0, self.breakable);
        match self.level {
            Level::INTACT => format!("unit {unit} of {breakable} was rebuilt"),
            Level(level) => format!("unit {unit} of {breakable} was damaged, to level {level}"),
        }
    }
}

#[instep_core::event("instep.break", sentence = "unit {unit} of {breakable} broke and fell")]
pub(crate) struct Break {
    breakable: Id,
    unit: Unit,
}

impl Break {
    pub(crate) fn report(view: &View) -> Vec<Break> {
        let report = |(Changed { breakable, unit, .. }, is_gone): (Changed, bool)| {
            is_gone.then_some(Break { breakable, unit })
        };
        changes(view).filter_map(report).collect()
    }
}
