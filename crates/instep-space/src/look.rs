//! Tells each lookout that is due what the crowd step saw.

use instep::engine::map_chunks;
use instep::{Derived, Id, Now, Query};

use crate::ground::Size;
use crate::{Body, Cell, Crowd, Ground, LOOK_PERIOD, Lookout};

pub(crate) fn look(
    mut lookouts: Query<'_, (&Body, &mut Lookout)>,
    ground: Derived<'_, Ground>,
    crowd: Derived<'_, Crowd>,
    now: Now,
) {
    map_chunks(&mut lookouts, |mut chunk| {
        let (group, mut due, mut count) =
            (crowd.group_from(chunk.id(0)), vec![0; chunk.len() + 1], 0);
        for row in 0..chunk.len() {
            due[count] = row as u32;
            count += usize::from(chunk.id(row).is_due(*now, LOOK_PERIOD));
        }
        // All are fetched before any is judged, so that the waits for memory overlap.
        let mut fetch = |&row: &u32| {
            let (row, id) = (row as usize, chunk.id(row as usize));
            let (body, lookout) = chunk.row(row);
            lookout.forget();
            crowd
                .slot(group, row, id, body.at)
                .and_then(|slot| crowd.rival(slot))
                .map(|&(rival, other)| (row, rival, other))
        };
        let sightings: Vec<(usize, Id, Body)> =
            due[..count].iter().filter_map(&mut fetch).collect();
        for (row, rival, other) in sightings {
            let (body, lookout) = chunk.row(row);
            if ground.clearance.is_straight(Cell::of(body.at), Cell::of(other.at), Size::Small) {
                lookout.rival = Some(rival);
                lookout.distance_16ths =
                    (body.at.distance(other.at) * 16).floor().min(u8::MAX.into()) as u8;
            }
        }
    });
}
