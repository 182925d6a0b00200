//! A ChaseAttack's target: where it is, and whether it is still there.

use instep_core::engine::Finder;
use instep_core::{Fx, Id, Meter, Query, Vec2, Without, fx};
use instep_space::{Body, Cell, Footprint};
use instep_task::{Progress, Reason, Task};

use crate::{ChaseAttack, ChaseEvent, Untargetable};

type Shapes = (Option<&'static Body>, Option<&'static Footprint>);

pub(crate) type Targets<'a> = Query<'a, Shapes, Without<Untargetable>>;

pub(crate) type Target<'a> = (Option<&'a Body>, Option<&'a Footprint>);

#[inline(always)]
pub(crate) fn find<'a>(targets: &Finder<'a, Shapes>, id: Id) -> Option<Target<'a>> {
    let (&(bodies, footprints), row) = targets.find(id)?;
    Some((bodies.map(|bodies| &bodies[row]), footprints.map(|footprints| &footprints[row])))
}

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

impl<'a> AimPoint<'a> {
    #[inline]
    pub(crate) fn of_body(body: &Body) -> AimPoint<'a> {
        AimPoint { at: body.at(), radius: body.radius(), base: Base::None }
    }

    /// What would be struck at from another place.
    #[inline]
    pub(crate) fn moved_to(self, from: Vec2, meter: &Meter) -> AimPoint<'a> {
        match self.base {
            Base::None => None,
            Base::Building(footprint) => locate((None, Some(footprint)), from, None, meter),
            Base::Unit(corners) => locate((None, None), from, Some(corners), meter),
        }
        .unwrap_or(self)
    }

    /// The top left and bottom right cells that hold every such point.
    pub(crate) fn cells(self) -> (Cell, Cell) {
        match self.base {
            Base::None => (Cell::of(self.at), Cell::of(self.at)),
            Base::Building(footprint) => {
                let (origin, width) = (footprint.origin(), i32::from(footprint.width()));
                (origin, origin.offset(width - 1, i32::from(footprint.height()) - 1))
            }
            Base::Unit([min, max]) => {
                // No footprint is wider.
                let side = |min: Fx, max: Fx| max.clamp(min, min + fx!(255));
                let max = Vec2::new(side(min.x, max.x), side(min.y, max.y));
                (Cell::of(min), Cell::of(max))
            }
        }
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
        None => body.map(AimPoint::of_body),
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
