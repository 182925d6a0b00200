//! Adds what each team sees now to what it has seen.

use instep_core::{Derived, Id, Meter, Query, SingleMut};
use instep_space::Footprint;

use crate::bitmap::STRIP;
use crate::{Appearance, Explored, Fog, LastSeen};

type Building<'a> = (Id, &'a Footprint, Option<&'a Appearance>);

pub(crate) fn explore(
    mut explored: SingleMut<'_, Explored>,
    fog: Derived<'_, Fog>,
    buildings: Query<'_, (Id, &Footprint, Option<&Appearance>)>,
    meter: Meter,
) {
    explored.fit(fog.size());
    let (buildings, bytes) = (Vec::from_iter(buildings.iter()), explored.bytes_per_team() as u64);
    let mut work = meter.batch();
    for team in fog.teams() {
        if explored.teams().all(|known| known != team) {
            meter.allocate(bytes);
        }
        let (memory, sights) = (explored.memory(team), fog.sights(team).count() as u64);
        work.charge(sights * bytes / 128 + buildings.len() as u64);
        fog.sights(team).for_each(|seen| memory.add(seen));
        let sees = |footprint: &Footprint| {
            work.charge(sights * (1 + u64::from(footprint.area()) / (4 * STRIP as u64)));
            fog.sees_footprint(team, footprint)
        };
        remember(&mut memory.buildings, &buildings, sees, &meter);
    }
}

/// Both lists are by rising `Id`.
fn remember(
    remembered: &mut Vec<LastSeen>,
    buildings: &[Building<'_>],
    mut sees: impl FnMut(&Footprint) -> bool,
    meter: &Meter,
) {
    let mut old = std::mem::take(remembered).into_iter().peekable();
    remembered.reserve(old.len());
    for &(id, footprint, appearance) in buildings {
        // A building that has gone is forgotten once its place is seen.
        while let Some(gone) = old.next_if(|seen| seen.id < id) {
            remembered.extend(Some(gone).filter(|gone| !sees(&gone.footprint)));
        }
        let (last, appearance) =
            (old.next_if(|seen| seen.id == id), appearance.map_or(0, |it| it.0));
        let is_true =
            |last: &LastSeen| last.footprint == *footprint && last.appearance == appearance;
        remembered.extend(if last.as_ref().is_some_and(is_true) {
            last
        } else if sees(footprint) {
            meter.allocate(size_of::<u64>() as u64 + footprint.search_work() / 8);
            Some(LastSeen { id, footprint: footprint.clone(), appearance })
        } else {
            last.filter(|last| !sees(&last.footprint))
        });
    }
    remembered.extend(old.filter(|gone| !sees(&gone.footprint)));
}
