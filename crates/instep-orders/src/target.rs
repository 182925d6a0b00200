//! A ChaseAttack's target: where it is, and whether it is still there.

use instep_core::{Fx, Id, Meter, Query, Vec2, Without, fx};
use instep_space::{Body, Cell, Footprint, Ground};
use instep_task::{Progress, Reason, Task};

use crate::{ChaseAttack, ChaseEvent, Untargetable};

pub(crate) type Targets<'a> =
    Query<'a, (Option<&'static Body>, Option<&'static Footprint>), Without<Untargetable>>;

pub(crate) type Target<'a> = (Option<&'a Body>, Option<&'a Footprint>);

/// What a pursuer strikes at.
#[derive(Clone, Copy)]
pub(crate) struct AimPoint<'a> {
    /// A body's centre, or else the nearest point.
    pub(crate) at: Vec2,
    pub(crate) radius: Fx,
    pub(crate) base: Base<'a>,
}

/// The cells that a target stands on, if it has sides to walk round to.
#[derive(Clone, Copy)]
pub(crate) enum Base<'a> {
    None,
    Building(&'a Footprint),
    Unit([Vec2; 2]),
}

impl Base<'_> {
    /// The nearest place at which it has open ground on a side that is not among the bits of
    /// `tried`, and that side's bit.
    #[cold]
    pub(crate) fn next_side(
        self,
        from: Vec2,
        tried: u8,
        ground: &Ground,
        meter: &Meter,
    ) -> Option<(u8, Vec2)> {
        let base: Vec<Cell> = match self {
            Base::None => return None,
            Base::Building(footprint) => footprint.blocked().collect(),
            Base::Unit([min, max]) => {
                // No footprint is wider.
                let max = Vec2::new(max.x.min(min.x + fx!(255)), max.y.min(min.y + fx!(255)));
                Cell::of(min).through(Cell::of(max - Vec2::new(Fx::DELTA, Fx::DELTA))).collect()
            }
        };
        meter.charge(4 * base.len() as u64);
        let sides = [(1, (-1, 0)), (2, (1, 0)), (4, (0, -1)), (8, (0, 1))];
        let bare =
            sides.into_iter().filter(|(bit, _)| tried & bit == 0).flat_map(|(bit, (dx, dy))| {
                let is_bare = move |cell: &&Cell| ground.is_open(cell.offset(dx, dy));
                base.iter().filter(is_bare).map(move |cell| (bit, cell.nearest_point(from)))
            });
        bare.min_by_key(|(_, point)| (*point - from).length_key())
    }
}

/// Of a target that has both, the footprint counts: its body lies within, out of reach.
#[inline]
pub(crate) fn locate<'a>(
    (body, footprint): Target<'a>,
    from: Vec2,
    unit: Option<[Vec2; 2]>,
    meter: &Meter,
) -> Option<AimPoint<'a>> {
    if let Some([min, max]) = unit {
        let nearest = |at: Fx, min: Fx, max: Fx| at.min(max - Fx::DELTA).max(min);
        let at = Vec2::new(nearest(from.x, min.x, max.x), nearest(from.y, min.y, max.y));
        return Some(AimPoint { at, radius: Fx::ZERO, base: Base::Unit([min, max]) });
    }
    footprint.inspect(|footprint| meter.charge(footprint.search_work()));
    match footprint.and_then(|footprint| Some((footprint, footprint.nearest_point(from)?))) {
        Some((footprint, at)) => {
            Some(AimPoint { at, radius: Fx::ZERO, base: Base::Building(footprint) })
        }
        None => {
            body.map(|body| AimPoint { at: body.at(), radius: body.radius(), base: Base::None })
        }
    }
}

/// Ends the tasks whose targets are gone, or no longer valid.
pub(crate) fn watch_targets(
    chases: Query<'_, (Id, &Task, &ChaseAttack)>,
    targets: Targets<'_>,
    all: Query<'_, Id>,
    mut progress: Progress<'_>,
    meter: Meter,
) {
    let blocks_any = |footprint: &Footprint| {
        meter.charge(footprint.search_work());
        footprint.blocked().next().is_some()
    };
    for (id, _, chase) in chases.iter().filter(|(_, task, _)| task.ended().is_none()) {
        let is_gone = match targets.get(chase.target) {
            _ if chase.is_unit_gone => true,
            Some((Some(_), _)) => continue,
            Some(_) if chase.unit.is_some() => continue,
            Some((_, Some(footprint))) if blocks_any(footprint) => continue,
            Some((_, Some(_))) => true,
            _ => !all.contains(chase.target),
        };
        let (event, reason) = if is_gone {
            (ChaseEvent::TargetGone, Reason::Done)
        } else {
            (ChaseEvent::TargetLost, Reason::TargetLost)
        };
        progress.report::<ChaseAttack>(id, None, &event);
        progress.end(id, reason);
    }
}
