//! Target acquisition: each lookout that is due finds its nearest enemy.
//!
//! From the bottom up: `observer`, `scalar`, `kernel`, `search`, this file.

mod kernel;
mod observer;
mod scalar;
mod search;

use instep_core::{Derived, Id, Now, Query, Stagger, Tick, Workers, prefetch};
pub(crate) use observer::Observer;
use search::Enemy;
pub(crate) use search::find_enemies;

use crate::clearance::Size;
use crate::{Body, Crowd, Ground, Lookout};

/// A lookout looks once in this many ticks.
const LOOK_PERIOD: u32 = 8;
const IDS_AHEAD: usize = 256;

#[inline(always)]
fn is_due(id: Id, now: Tick) -> bool {
    Stagger::of_batch(id).is_due(now, LOOK_PERIOD)
}

pub(crate) fn acquire_targets(
    mut lookouts: Query<'_, (&Body, &mut Lookout)>,
    ground: Derived<'_, Ground>,
    crowd: Derived<'_, Crowd>,
    (now, workers): (Now, Workers<'_>),
) {
    let instructions = workers.vector().instructions();
    let (crowd, clearance, now) = (&*crowd, &ground.clearance, *now);
    // Each step is taken for all before the next, so that the waits for memory overlap. Lists are
    // written always and kept sometimes, since a branch on who is in them would often be missed.
    lookouts.for_each_chunk(|chunk| {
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
        let (mut observers, mut looking) = (vec![Observer::default(); due], 0);
        for place in 0..due {
            let row = rows[place];
            let (body, lookout) = (&bodies[row as usize], &mut lookouts[row as usize]);
            let observer = Observer::new(
                crowd,
                body,
                lookout.range,
                lookout.rival.and(Some(lookout.distance_16ths)),
            );
            (rows[looking], observers[looking]) = (row, observer);
            looking += usize::from(observer.may_see_enemy(crowd));
            clearance.prefetch(body.at.cell());
            lookout.forget();
        }
        for (&row, enemy) in
            rows.iter().zip(find_enemies(crowd, &observers[..looking], instructions))
        {
            let (body, lookout) = (&bodies[row as usize], &mut lookouts[row as usize]);
            let is_seen =
                |enemy: &Enemy| clearance.is_straight(body.at.cell(), enemy.at.cell(), Size::Small);
            if let Some(enemy) = enemy.filter(is_seen) {
                (lookout.rival, lookout.distance_16ths) = (Some(enemy.id), enemy.distance_16ths);
            }
        }
    });
}
