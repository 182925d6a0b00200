//! Target acquisition: each lookout that is due finds its nearest enemy.
//!
//! From the bottom up: `observer`, `scalar`, `kernel`, `search`, `visible`, `far`, this file.

mod far;
mod kernel;
mod observer;
mod scalar;
mod search;
mod visible;

use fearless_simd::{Level, dispatch};
use instep_core::{Derived, Id, Now, Query, Stagger, Tick, Workers, prefetch};
pub(crate) use observer::Observer;
use search::AHEAD;
#[cfg(test)]
pub(crate) use search::each_enemy;
pub(crate) use search::{Enemy, find_enemies};
use visible::nearest_visible;

use crate::steering::block::{BLOCK, LaneSet};
use crate::{Body, Cell, Crowd, Ground, Lookout, Neighbour};

/// A lookout looks once in this many ticks.
const LOOK_PERIOD: u32 = 8;

/// Bodies are stored by squares whose side is two to the power of this, in metres.
const DISTRICT_SHIFT: u32 = 5;

/// Puts neighbours together in storage, and among them those who look in the same tick.
#[inline]
pub(crate) fn storage_key(id: Id, body: &Body) -> u32 {
    let Cell { x, y } = body.at.cell();
    let [column, row] = [x, y].map(|at| u32::from(at as u16) >> DISTRICT_SHIFT);
    let turn = Stagger::of_batch(id).ticks_until_due(Tick::default(), LOOK_PERIOD) - 1;
    (row << (u16::BITS - DISTRICT_SHIFT) | column) * LOOK_PERIOD + turn
}

impl Lookout {
    /// Whether this entity's lookout looks in this tick.
    #[inline(always)]
    pub fn is_due(id: Id, now: Tick) -> bool {
        Stagger::of_batch(id).is_due(now, LOOK_PERIOD)
    }

    /// The places of the ids whose lookouts look in this tick.
    #[doc(hidden)]
    pub fn due_rows(ids: &[Id], now: Tick, workers: Workers<'_>) -> Vec<u32> {
        let mut rows = Vec::with_capacity(ids.len() / LOOK_PERIOD as usize + BLOCK);
        let level = workers.vector().instructions().unwrap_or(Level::baseline());
        dispatch!(level, _simd => for (start, ids) in (0..).step_by(BLOCK).zip(ids.chunks(BLOCK)) {
            (0..BLOCK).step_by(8).for_each(|place| prefetch(ids, 4 * BLOCK + place));
            let mut flags = [0; BLOCK];
            flags.iter_mut().zip(ids).for_each(|(flag, &id)| *flag = Lookout::is_due(id, now).into());
            LaneSet::flagged(&flags, ids.len()).for_each(|place| rows.push(start + place as u32));
        });
        rows
    }

    /// Looks again, and finds the nearest enemy in sight that passes `filter`. Call it in the Sense
    /// phase when the look [is due](Lookout::is_due) and found somebody who should be overlooked, such as
    /// an ally. It is several times slower than the usual look.
    pub fn look_for(
        &mut self,
        body: &Body,
        (crowd, ground): (&Crowd, &Ground),
        filter: impl Fn(&Neighbour) -> bool,
    ) {
        self.note(nearest_visible((body, self.range), (crowd, ground), None, &filter));
    }

    #[inline(always)]
    fn note(&mut self, enemy: Option<Enemy>) {
        (self.rival, self.distance_16ths) =
            enemy.map_or((None, 0), |enemy| (Some(enemy.id), enemy.distance_16ths));
    }
}

pub(crate) fn acquire_targets(
    lookouts: Query<'_, (&Body, &mut Lookout)>,
    ground: Derived<'_, Ground>,
    crowd: Derived<'_, Crowd>,
    (now, workers): (Now, Workers<'_>),
) {
    look_all(lookouts, (&crowd, &ground), (*now, workers), |body, range, nearest| {
        match ground.sight().obstacle(body.at(), nearest.at.to_vec2(), &ground.meter) {
            None => Some(nearest),
            wall => nearest_visible((body, range), (&crowd, &ground), wall, &|_| true),
        }
    });
}

/// `seen` is given a body, its range and its nearest enemy, and says whom the body sees.
#[inline(always)]
pub(crate) fn look_all(
    mut lookouts: Query<'_, (&Body, &mut Lookout)>,
    (crowd, ground): (&Crowd, &Ground),
    (now, workers): (Tick, Workers<'_>),
    seen: impl Fn(&Body, u8, Enemy) -> Option<Enemy> + Sync,
) {
    let clearance = ground.sight();
    // Lists are written always and kept sometimes, since a branch on who is in them would often be missed.
    lookouts.for_each_chunk(|chunk| {
        let (ids, (bodies, lookouts)) = chunk.into_columns();
        let due = Lookout::due_rows(ids, now, workers);
        let (mut rows, mut observers) = (vec![0; due.len()], vec![Observer::default(); due.len()]);
        let mut looking = 0;
        for (place, &row) in due.iter().enumerate() {
            let later = *due.get(place + 2 * AHEAD).unwrap_or(&row) as usize;
            prefetch(bodies, later);
            prefetch(lookouts, later);
            let (body, lookout) = (&bodies[row as usize], &mut lookouts[row as usize]);
            let last = lookout.rival.and(Some(lookout.distance_16ths));
            let observer = Observer::new(crowd, body, lookout.range, last);
            (rows[looking], observers[looking]) = (row, observer);
            looking += usize::from(observer.may_see_enemy(crowd));
            clearance.prefetch(body.at.cell());
            lookout.forget();
        }
        for (&row, enemy) in rows.iter().zip(find_enemies(crowd, &observers[..looking])) {
            let (body, lookout) = (&bodies[row as usize], &mut lookouts[row as usize]);
            lookout.note(enemy.and_then(|enemy| seen(body, lookout.range, enemy)));
        }
    });
}
