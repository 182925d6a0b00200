//! Definitions: a response table with the game's rules, under a name.

use std::sync::Arc;

use instep_core::{Error, Meter, Name, SmallVec};

use crate::response_table::{RaiseRequest, ResponseTable};
use crate::{Breakable, GatherRule, Generation, Hit, Layout, Level, MAX_UNITS, Response, Unit};

/// What a breakable is made of: its levels, its responses and its rules. Cloning is cheap.
#[doc(alias = "Material")]
#[derive(Clone)]
pub struct Definition<L> {
    pub(crate) name: Name,
    pub(crate) table: Arc<ResponseTable>,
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

    /// The new level and the row that the table gives for a hit on a unit at `level`. `None` if the
    /// hit does nothing.
    pub fn respond(&self, level: Level, hit: &Hit) -> Option<(Level, Response)> {
        self.table.respond(level, hit)
    }

    /// The row with this name.
    pub fn response(&self, name: &str) -> Option<Response> {
        self.table.response(name)
    }

    /// A row's name.
    pub fn response_name(&self, response: Response) -> Option<&str> {
        self.table.response_name(response)
    }
}

impl<L: Layout> Definition<L> {
    /// Makes a breakable with an intact unit for each unit of the layout. Spawn the two together.
    ///
    /// # Errors
    /// If the layout has more than [`MAX_UNITS`].
    pub fn lay_out(&self, layout: &L, generation: Generation) -> Result<Breakable, Error> {
        Ok(Breakable::new(self.name, &self.table, checked_count(layout)?, generation))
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

/// Decides what a hit raises, in place of the response table.
pub type HitRule<L> = fn(ruling: &mut Ruling<'_, L>);

/// The code that goes with a response table. Rules are plain functions, so they hold no state.
pub struct BreakRules<L> {
    pub(crate) gather: Option<GatherRule<L>>,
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
    /// The default rules: the table decides each hit, and no unit takes others with it.
    pub fn new() -> BreakRules<L> {
        BreakRules { gather: None, hit: |ruling| ruling.respond(ruling.unit, ruling.hit) }
    }

    /// Sets the rule for which units rise together.
    #[must_use]
    pub fn gather(self, rule: GatherRule<L>) -> BreakRules<L> {
        BreakRules { gather: Some(rule), ..self }
    }

    /// Sets the rule that decides what a hit raises, in place of the table.
    #[must_use]
    pub fn hit(self, rule: HitRule<L>) -> BreakRules<L> {
        BreakRules { hit: rule, ..self }
    }
}

pub(crate) type RaiseRequests = SmallVec<[RaiseRequest; 4]>;

/// One hit, as a [`HitRule`] sees it. What the rule raises takes effect when it returns, in order.
#[doc(alias = "HitContext")]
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
    meter: &'a Meter,
    requests: RaiseRequests,
}

impl<'a, L> Ruling<'a, L> {
    /// Runs the definition's hit rule.
    pub(crate) fn decide(
        definition: &'a Definition<L>,
        layout: &'a L,
        levels: &'a [u8],
        unit: Unit,
        hit: Hit,
        meter: &'a Meter,
    ) -> RaiseRequests {
        let mut ruling =
            Ruling { layout, definition, unit, hit, levels, meter, requests: RaiseRequests::new() };
        (definition.rules.hit)(&mut ruling);
        ruling.requests
    }

    /// A unit's level before the hit: confirmed in the Sim, and shown in a tracker.
    pub fn level(&self, unit: Unit) -> Option<Level> {
        self.levels.get(unit.index()).copied().map(Level)
    }

    /// Raises a unit as the table says for `hit`, such as a copy of this one that distance has
    /// weakened.
    pub fn respond(&mut self, unit: Unit, hit: Hit) {
        self.meter.charge(self.definition.table.search_work());
        let answer = self.level(unit).and_then(|level| self.definition.respond(level, &hit));
        if let Some((level, response)) = answer {
            self.raise(unit, level, Some(response));
        }
    }

    /// Raises a unit, and what it gathers. A raise that would be refused is ignored.
    pub fn raise(&mut self, unit: Unit, level: Level, response: Option<Response>) {
        self.meter.charge(1);
        self.requests.push(RaiseRequest { unit, level, response });
    }
}
