//! The game's own rules for a definition, which the Sim and the trackers both run.

use instep_core::SmallVec;

use crate::{Definition, Hit, Level, Response, Unit};

/// Names the units that rise with one that has just reached a level, such as the stones resting
/// on it. It is then asked about each of those that rose, so it need name only neighbours.
pub type GatherRule<L> = fn(layout: &L, unit: Unit, level: Level, gathered: &mut Gathered);

/// Decides what a hit raises, in place of the response table.
pub type HitRule<L> = fn(ruling: &mut Ruling<'_, L>);

/// The code that goes with a response table. Rules are plain functions, so they hold no state.
pub struct BreakRules<L> {
    gather: Option<GatherRule<L>>,
    hit: HitRule<L>,
}

impl<L> Clone for BreakRules<L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L> Copy for BreakRules<L> {}

impl<L> Default for BreakRules<L> {
    fn default() -> Self {
        BreakRules::new()
    }
}

impl<L> BreakRules<L> {
    /// The table decides each hit, and every unit rises alone.
    pub fn new() -> BreakRules<L> {
        BreakRules { gather: None, hit: |ruling| ruling.respond(ruling.unit, ruling.hit) }
    }

    /// Sets the rule for which units rise together.
    #[must_use]
    pub fn gather(self, rule: GatherRule<L>) -> BreakRules<L> {
        BreakRules { gather: Some(rule), ..self }
    }

    /// Replaces the table's decision.
    #[must_use]
    pub fn hit(self, rule: HitRule<L>) -> BreakRules<L> {
        BreakRules { hit: rule, ..self }
    }

    /// Offers `unit` to `lift`, and then, breadth first, what each lifted unit gathers.
    ///
    /// `lift` must accept a unit at most once, which is what ends a cycle.
    pub(crate) fn spread(
        &self,
        layout: &L,
        unit: Unit,
        level: Level,
        mut lift: impl FnMut(Unit) -> bool,
    ) {
        let (true, Some(gather)) = (lift(unit), self.gather) else { return };
        let (mut queue, mut next) = (Gathered(SmallVec::new()), 0);
        gather(layout, unit, level, &mut queue);
        while let Some(&unit) = queue.0.get(next) {
            next += 1;
            if lift(unit) {
                gather(layout, unit, level, &mut queue);
            }
        }
    }
}

/// Takes the units that a [`GatherRule`] names.
pub struct Gathered(SmallVec<[Unit; 16]>);

impl Gathered {
    /// Names a unit. A bad index is passed over, as is a unit at that level or higher.
    pub fn add(&mut self, unit: Unit) {
        self.0.push(unit);
    }
}

/// A raise that is asked for, and not yet checked.
#[derive(Clone, Copy)]
pub(crate) struct Rise {
    pub(crate) unit: Unit,
    pub(crate) level: Level,
    pub(crate) response: Option<Response>,
}

pub(crate) type Rises = SmallVec<[Rise; 4]>;

/// One hit, as a [`HitRule`] sees it. What the rule raises takes effect when it returns, in order.
pub struct Ruling<'a, L> {
    /// The breakable's layout.
    pub layout: &'a L,
    /// The breakable's definition.
    pub definition: &'a Definition<L>,
    /// The unit that was struck.
    pub unit: Unit,
    /// What struck it.
    pub hit: Hit,
    levels: &'a [u8],
    rises: Rises,
}

impl<'a, L> Ruling<'a, L> {
    /// Runs the definition's hit rule.
    pub(crate) fn decide(
        definition: &'a Definition<L>,
        layout: &'a L,
        levels: &'a [u8],
        unit: Unit,
        hit: Hit,
    ) -> Rises {
        let mut ruling = Ruling { layout, definition, unit, hit, levels, rises: Rises::new() };
        (definition.rules.hit)(&mut ruling);
        ruling.rises
    }

    /// A unit's level before the hit: confirmed in the Sim, and shown in a tracker.
    pub fn level(&self, unit: Unit) -> Option<Level> {
        self.levels.get(unit.index()).copied().map(Level)
    }

    /// Raises a unit as the table says for `hit`, such as a copy of this one that distance has
    /// weakened.
    pub fn respond(&mut self, unit: Unit, hit: Hit) {
        let answer = self.level(unit).and_then(|level| self.definition.respond(level, &hit));
        if let Some((level, response)) = answer {
            self.raise(unit, level, Some(response));
        }
    }

    /// Raises a unit, and what it gathers. A raise that would be refused is passed over.
    pub fn raise(&mut self, unit: Unit, level: Level, response: Option<Response>) {
        self.rises.push(Rise { unit, level, response });
    }
}
