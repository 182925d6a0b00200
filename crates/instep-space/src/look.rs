//! Lets each lookout that is due find its nearest rival.

use instep_core::engine::{Identity, Stored, map_chunks, prefetch, staggered};
use instep_core::{Derived, Now, Query, Tick};

use crate::body::LOOK_PERIOD;
use crate::clearance::Size;
use crate::crowd::{Eye, Rival};
use crate::{Body, Crowd, Ground, Lookout};

const IDS_AHEAD: usize = 256;

#[inline(always)]
fn is_due(Identity(id): Identity, now: Tick) -> bool {
    staggered(now, id).is_multiple_of(LOOK_PERIOD)
}

pub(crate) fn look(
    mut lookouts: Query<'_, (&Body, &mut Lookout)>,
    ground: Derived<'_, Ground>,
    crowd: Derived<'_, Crowd>,
    now: Now,
) {
    let (crowd, clearance, now) = (&*crowd, &ground.clearance, *now);
    // Each step is taken for all before the next, so that the waits for memory overlap. Lists are
    // written always and kept sometimes, since a branch on who is in them would often be missed.
    map_chunks(&mut lookouts, |chunk| {
        let (ids, (bodies, lookouts)) = chunk.into_columns();
        let (mut rows, mut due) = (vec![0u32; ids.len()], 0);
        for (row, &id) in (0..).zip(ids) {
            prefetch(ids, row as usize + IDS_AHEAD);
            rows[due] = row;
            due += usize::from(is_due(id, now));
        }
        for &row in &rows[..due] {
            prefetch(bodies, row as usize);
            prefetch(lookouts, row as usize);
        }
        let (mut eyes, mut looking) = (vec![Eye::default(); due], 0);
        for place in 0..due {
            let row = rows[place];
            let (Stored(body), Stored(lookout)) =
                (&bodies[row as usize], &mut lookouts[row as usize]);
            let eye =
                crowd.eye(body, lookout.range, lookout.rival.and(Some(lookout.distance_16ths)));
            (rows[looking], eyes[looking]) = (row, eye);
            looking += usize::from(crowd.may_have_rival(eye));
            clearance.prefetch(body.at.cell());
            lookout.forget();
        }
        for (&row, rival) in rows.iter().zip(crowd.find_rivals(&eyes[..looking])) {
            let (Stored(body), Stored(lookout)) =
                (&bodies[row as usize], &mut lookouts[row as usize]);
            let is_seen =
                |rival: &Rival| clearance.is_straight(body.at.cell(), rival.at.cell(), Size::Small);
            if let Some(rival) = rival.filter(is_seen) {
                (lookout.rival, lookout.distance_16ths) = (Some(rival.id), rival.distance_16ths);
            }
        }
    });
}
