//! Breakables that stand on the map: their units block, until they fall.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use instep_breakable::{Breakable, Changed, Layout, Unit};
use instep_core::{
    Builder, Error, Fx, Id, Looks, Meter, Module, Phase, Query, RulesVersion, Sent, Setup, Vec2,
    View,
};
use instep_space::{Cell, Footprint};

use crate::ChaseAttack;

/// The module that keeps a breakable's [`Footprint`] in step with its units: a cell is blocked
/// while any unit over it blocks. The game also needs [`task_module`](crate::task_module).
#[doc(alias = "DestructibleObstacle")]
pub struct Walls<L>(PhantomData<fn(L)>);

impl<L> Default for Walls<L> {
    fn default() -> Self {
        Walls(PhantomData)
    }
}

/// The first and the last cell under a unit.
fn corners(layout: &impl Layout, unit: Unit) -> (Cell, Cell) {
    let bounds = layout.bounds(unit);
    let low = Cell::of(bounds.min.truncate());
    let high = Cell::of(bounds.max.truncate() - Vec2::new(Fx::DELTA, Fx::DELTA));
    (low, Cell { x: high.x.max(low.x), y: high.y.max(low.y) })
}

impl<L: Layout> Walls<L> {
    /// The footprint to spawn a breakable with. `None` if it has no units, or spans more than 255
    /// cells either way.
    pub fn footprint(layout: &L, breakable: &Breakable) -> Option<Footprint> {
        let around = |(a, b): (Cell, Cell), (c, d): (Cell, Cell)| {
            (Cell { x: a.x.min(c.x), y: a.y.min(c.y) }, Cell { x: b.x.max(d.x), y: b.y.max(d.y) })
        };
        let (low, high) =
            breakable.levels().map(|(unit, _)| corners(layout, unit)).reduce(around)?;
        let side = |low: i16, high: i16| u8::try_from(i32::from(high) - i32::from(low) + 1).ok();
        let mut footprint = Footprint::new(low, side(low.x, high.x)?, side(low.y, high.y)?);
        redraw(&mut footprint, layout, breakable, (low, high), &Meter::default());
        Some(footprint)
    }
}

/// Opens a rectangle of cells, and closes those that a standing unit is over.
fn redraw(
    footprint: &mut Footprint,
    layout: &impl Layout,
    breakable: &Breakable,
    area: (Cell, Cell),
    meter: &Meter,
) {
    let clip = |(low, high): (Cell, Cell)| {
        (
            Cell { x: low.x.max(area.0.x), y: low.y.max(area.0.y) },
            Cell { x: high.x.min(area.1.x), y: high.y.min(area.1.y) },
        )
    };
    let mut work = u64::from(breakable.count());
    let mut set_gaps = |(low, high): (Cell, Cell), is_gap| {
        for cell in low.through(high) {
            footprint.set_gap(cell, is_gap);
            work += 1;
        }
    };
    set_gaps(area, true);
    for (unit, _) in breakable.levels().filter(|&(unit, _)| breakable.blocks(unit)) {
        set_gaps(clip(corners(layout, unit)), false);
    }
    meter.charge(work);
}

fn follow_units<L: Layout>(
    changed: &Sent<Changed>,
    mut walls: Query<'_, (&L, &Breakable, &mut Footprint)>,
    meter: Meter,
) {
    if let Some((layout, breakable, footprint)) = walls.get_mut(changed.breakable)
        && breakable.blocks_at(changed.level) != breakable.blocks_at(changed.previous)
    {
        redraw(footprint, layout, breakable, corners(layout, changed.unit), &meter);
    }
}

/// Opens the cells of units that `on_start` or `on_upgrade` broke. `follow_units` hears of those only
/// at the end of the first tick, after agents have looked for routes.
fn open_breaches<L: Layout>(mut walls: Query<'_, (&L, &Breakable, &mut Footprint)>, meter: Meter) {
    for (layout, breakable, footprint) in walls.iter_mut() {
        for (unit, _) in breakable.levels().filter(|&(unit, _)| !breakable.blocks(unit)) {
            redraw(footprint, layout, breakable, corners(layout, unit), &meter);
        }
    }
}

/// It comes before the errands, so that no blow lands on a unit that has fallen.
fn watch_units(mut chases: Query<'_, &mut ChaseAttack>, breakables: Query<'_, &Breakable>) {
    chases.for_each(|chase| {
        if let Some((unit, _)) = chase.unit
            && let Some(breakable) = breakables.get(chase.target)
        {
            chase.is_unit_gone =
                breakable.level(unit).is_none_or(|level| level == breakable.highest());
        }
    });
}

fn show<L: Layout>(_: &View, looks: &mut Looks<'_>) {
    looks.each::<(Id, &L, &Breakable)>(|looks, (id, layout, breakable)| {
        let state = (breakable.highest().0, breakable.generation().0.into());
        looks.units(id, state, breakable.level_bytes(), |unit| {
            let bounds = layout.bounds(Unit(unit));
            [bounds.min, bounds.max]
        });
    });
}

impl<L: Layout> Module for Walls<L> {
    fn key(&self) -> &str {
        "walls"
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::FIRST..=RulesVersion::new(2)
    }

    fn build(&self, builder: &mut Builder, version: RulesVersion, _: &Setup) -> Result<(), Error> {
        if version > RulesVersion::FIRST {
            builder.after_setup(open_breaches::<L>);
        }
        builder
            .system(Phase::Think, watch_units)
            .handler(Phase::Cleanup, follow_units::<L>)
            .looks(show::<L>);
        Ok(())
    }
}
