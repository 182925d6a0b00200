//! The state of one breakable.

use instep_core::{Id, Name, Tick, Vec3};

use crate::response_table::ResponseTable;
use crate::ring::Ring;
use crate::{Generation, Layout, Level, Raise, Trace, Unit, layout};

/// A destructible object: a set of units, and the damage level of each, which takes one byte.
///
/// [`Definition::lay_out`](crate::Definition::lay_out) makes one, and only a [`Breaker`](crate::Breaker) changes it.
#[doc(alias("Destructible", "Destructable"))]
#[instep_core::component("breakable")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breakable {
    pub(crate) definition: Name,
    // These two repeat the definition, so that reading needs no asset.
    highest: Level,
    passable_from: Option<Level>,
    pub(crate) generation: Generation,
    pub(crate) ring: Ring,
    // Bare bytes, which are hashed and saved as one run.
    pub(crate) levels: Vec<u8>,
}

/// A breakable that was raised and despawned in one tick, as it was last. Trackers would otherwise
/// never see that raise.
#[instep_core::event("instep.breakable_despawned", unlisted)]
pub(crate) struct Despawned {
    pub(crate) id: Id,
    pub(crate) breakable: Breakable,
}

impl Breakable {
    pub(crate) fn new(
        definition: Name,
        table: &ResponseTable,
        count: usize,
        generation: Generation,
    ) -> Breakable {
        Breakable {
            definition,
            highest: table.highest,
            passable_from: table.passable_from,
            generation,
            ring: Ring::default(),
            levels: vec![0; count],
        }
    }

    /// The name of its definition.
    pub fn definition(&self) -> &str {
        self.definition.as_str()
    }

    /// How many units it has.
    pub fn count(&self) -> u32 {
        self.levels.len() as u32
    }

    /// The level at which a unit is gone.
    pub fn highest(&self) -> Level {
        self.highest
    }

    /// Its generation, which changes each time it is rebuilt.
    pub fn generation(&self) -> Generation {
        self.generation
    }

    /// A unit's level, or `None` if there is no such unit.
    #[inline]
    pub fn level(&self, unit: Unit) -> Option<Level> {
        self.levels.get(unit.index()).copied().map(Level)
    }

    /// Every unit with its level, by rising index.
    pub fn levels(&self) -> impl ExactSizeIterator<Item = (Unit, Level)> {
        (0..self.count()).zip(&self.levels).map(|(index, &level)| (Unit(index), Level(level)))
    }

    /// Every unit's level, as one run of bytes.
    #[doc(hidden)]
    pub fn level_bytes(&self) -> &[u8] {
        &self.levels
    }

    /// Whether a unit blocks movement. False if there is no such unit.
    #[inline]
    pub fn blocks(&self, unit: Unit) -> bool {
        self.level(unit).is_some_and(|level| self.blocks_at(level))
    }

    /// Whether a unit at this level would block movement.
    #[inline]
    pub fn blocks_at(&self, level: Level) -> bool {
        self.passable_from.is_none_or(|passable| level < passable)
    }

    /// The latest raises of this generation, oldest first.
    pub fn ring(&self) -> impl DoubleEndedIterator<Item = &Raise> + ExactSizeIterator {
        self.ring.iter()
    }

    /// Where a ray first meets a unit that is not gone. It tests every unit, so a system that
    /// casts many rays should charge the [`Meter`](instep_core::Meter) with [`Breakable::count`].
    #[doc(alias = "raycast")]
    pub fn cast(&self, layout: &impl Layout, from: Vec3, to: Vec3) -> Option<Trace> {
        let standing = self.levels().filter(|&(_, level)| level < self.highest);
        layout::cast(layout, standing.map(|(unit, _)| unit), from, to)
    }

    /// Checks restored state against its definition.
    pub(crate) fn check(&self, table: &ResponseTable, now: Tick) -> Result<(), String> {
        if (self.highest, self.passable_from) != (table.highest, table.passable_from) {
            return Err(format!(
                "its levels are not those of `{}`: `highest` or `passable_from` differs",
                self.definition
            ));
        }
        table.check_levels(&self.levels)?;
        self.ring.check(table, self.levels.len(), now)?;
        match self.ring.iter().find(|raise| self.level(raise.unit) < Some(raise.level)) {
            Some(raise) => Err(format!("unit {} is lower than its ring says", raise.unit.0)),
            None => Ok(()),
        }
    }
}
