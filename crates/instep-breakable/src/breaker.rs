//! Changing breakables inside a tick.

use instep_core::{Asset, Emit, Fx, Id, Meter, Now, Query, SmallVec, Tick};

use crate::gather::spread;
use crate::response_table::RaiseRequest;
use crate::{
    Breakable, Definition, Definitions, Generation, Hit, HitKind, Layout, Level, Raise, Refusal,
    Response, Ruling, Trace, Unit,
};

/// How many levels a rebuild looks through in one unit of work on the meter.
const LEVELS_A_UNIT: u32 = 8;

/// A confirmed level changed: up by a raise, or down to intact by a new generation.
///
/// The effects of one raise come together: first for its own unit, then for the gathered units,
/// nearest first.
#[instep_core::effect("breakable.changed")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changed {
    /// The entity.
    pub breakable: Id,
    /// The unit.
    pub unit: Unit,
    /// Its level after this change. A later change in the same tick may have moved it again.
    pub level: Level,
    /// Its level before.
    pub previous: Level,
}

/// The units that rose together, in the order that they did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Risen(pub(crate) SmallVec<[Unit; 4]>);

impl Risen {
    /// Whether anything changed.
    pub fn any(&self) -> bool {
        !self.0.is_empty()
    }

    /// The units. One that a hit rule raised twice is there twice.
    pub fn units(&self) -> &[Unit] {
        &self.0
    }
}

/// The system parameter that changes breakables. Each change applies at once, and sends [`Changed`].
///
/// It writes `Breakable` and reads `L`. Systems that read `Changed` through `Effects` must run
/// after the last one that takes a `Breaker`; a handler of `Changed` may take one itself.
#[doc(alias = "damage")]
#[instep_core::params]
pub struct Breaker<'a, L: Layout> {
    breakables: Query<'a, (&'static mut Breakable, &'static L)>,
    definitions: Asset<'a, Definitions<L>>,
    changes: Emit<'a, Changed>,
    now: Now,
    meter: Meter,
}

impl<'a, L: Layout> Breaker<'a, L> {
    /// A breakable and its layout, to read.
    #[track_caller]
    pub fn get(&mut self, id: Id) -> Option<(&Breakable, &L)> {
        self.breakables.get_mut(id).map(|(breakable, layout)| (&*breakable, layout))
    }

    /// Raises a unit to a level, and the units that it gathers.
    ///
    /// # Errors
    /// For a bad entity, index, level or response, or a unit already at that level or higher.
    #[track_caller]
    pub fn raise(
        &mut self,
        id: Id,
        unit: Unit,
        level: Level,
        impact: Hit,
        response: Option<Response>,
    ) -> Result<Risen, Refusal> {
        let mut target = self.target(id)?;
        target.raise(RaiseRequest { unit, level, response }, impact)?;
        Ok(target.risen)
    }

    /// Strikes a unit. The definition decides what rises, which may be nothing.
    ///
    /// # Errors
    /// For a bad entity or index.
    #[track_caller]
    pub fn hit(&mut self, id: Id, unit: Unit, hit: Hit) -> Result<Risen, Refusal> {
        let mut target = self.target(id)?;
        target.breakable.level(unit).ok_or(Refusal::BadUnit(unit))?;
        let levels = &target.breakable.levels;
        for &request in
            &Ruling::decide(target.definition, target.layout, levels, unit, hit, target.meter)
        {
            // A rule may name units that an earlier raise has gathered.
            let _ = target.raise(request, hit);
        }
        Ok(target.risen)
    }

    /// Strikes the unit that a ray met, with [`Trace::hit`].
    ///
    /// # Errors
    /// As for [`Breaker::hit`].
    #[track_caller]
    pub fn hit_trace(
        &mut self,
        id: Id,
        trace: &Trace,
        strength: Fx,
        kind: HitKind,
    ) -> Result<Risen, Refusal> {
        self.hit(id, trace.unit, trace.hit(strength, kind))
    }

    /// If `generation` is newer, makes every unit intact and empties the ring. Returns whether it was
    /// newer.
    ///
    /// # Errors
    /// For a bad entity.
    #[track_caller]
    pub fn apply_generation(&mut self, id: Id, generation: Generation) -> Result<bool, Refusal> {
        let Target { breakable, changes, meter, .. } = self.target(id)?;
        if !generation.is_newer_than(breakable.generation) {
            return Ok(false);
        }
        meter.charge(u64::from(breakable.count() / LEVELS_A_UNIT));
        for (unit, previous) in breakable.levels().filter(|&(_, level)| level != Level::INTACT) {
            changes.send(Changed { breakable: id, unit, level: Level::INTACT, previous });
        }
        breakable.generation = generation;
        breakable.levels.fill(0);
        breakable.ring.clear();
        Ok(true)
    }

    #[inline]
    #[track_caller]
    fn target(&mut self, id: Id) -> Result<Target<'_, 'a, L>, Refusal> {
        let (breakable, layout) = self.breakables.get_mut(id).ok_or(Refusal::NotBreakable(id))?;
        let definition = self.definitions.of(breakable).ok_or(Refusal::NotBreakable(id))?;
        // A restore would refuse this state, so the mistake is shown where it is first met.
        assert!(
            layout.count() == breakable.count(),
            "the layout of entity {id} no longer has the count that its units were laid out with"
        );
        let (changes, now, meter) = (&mut self.changes, *self.now, &self.meter);
        Ok(Target {
            id,
            breakable,
            layout,
            definition,
            changes,
            now,
            meter,
            risen: Risen::default(),
        })
    }
}

/// One breakable, for the length of one call.
struct Target<'b, 'a, L> {
    id: Id,
    breakable: &'b mut Breakable,
    layout: &'b L,
    definition: &'b Definition<L>,
    changes: &'b mut Emit<'a, Changed>,
    now: Tick,
    meter: &'b Meter,
    risen: Risen,
}

impl<L> Target<'_, '_, L> {
    fn raise(&mut self, request: RaiseRequest, impact: Hit) -> Result<(), Refusal> {
        let Breakable { levels, ring, .. } = self.breakable;
        self.definition.table.check_change(levels, request)?;
        let RaiseRequest { unit, level, response } = request;
        spread(self.definition.rules.gather, self.layout, unit, level, self.meter, |unit| {
            let Some(slot) = levels.get_mut(unit.index()).filter(|slot| **slot < level.0) else {
                return false;
            };
            let previous = Level(std::mem::replace(slot, level.0));
            self.changes.send(Changed { breakable: self.id, unit, level, previous });
            self.risen.0.push(unit);
            true
        });
        ring.push(
            Raise { tick: self.now, unit, level, impact, response },
            self.definition.table.ring,
        );
        Ok(())
    }
}
