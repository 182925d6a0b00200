//! Chains of breaks: the units that rise together with one that was raised.

use instep_core::{Meter, SmallVec};

use crate::{Level, Unit};

/// Names the units that rise with one that has just reached a level, such as the stones resting
/// on it. It is then asked about each of those that rose, so it need name only neighbours.
pub type GatherRule<L> = fn(layout: &L, unit: Unit, level: Level, gathered: &mut Gathered);

/// Collects the units that a [`GatherRule`] names.
pub struct Gathered(SmallVec<[Unit; 16]>);

impl Gathered {
    /// Names a unit. It is ignored if there is no such unit, or the unit is already at that level or higher.
    pub fn add(&mut self, unit: Unit) {
        self.0.push(unit);
    }
}

/// Offers `unit` to `lift`, and then, breadth first, what each lifted unit gathers.
///
/// `lift` must accept a unit at most once, which is what ends a cycle.
pub(crate) fn spread<L>(
    gather: Option<GatherRule<L>>,
    layout: &L,
    unit: Unit,
    level: Level,
    meter: &Meter,
    mut lift: impl FnMut(Unit) -> bool,
) {
    let (true, Some(gather)) = (lift(unit), gather) else { return };
    let (mut queue, mut next) = (Gathered(SmallVec::new()), 0);
    let gather = |unit, queue: &mut Gathered| {
        let before = queue.0.len();
        gather(layout, unit, level, queue);
        meter.charge((queue.0.len() - before) as u64);
    };
    gather(unit, &mut queue);
    while let Some(&unit) = queue.0.get(next) {
        next += 1;
        if lift(unit) {
            gather(unit, &mut queue);
        }
    }
}
