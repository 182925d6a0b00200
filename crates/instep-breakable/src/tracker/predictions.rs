//! A tracker's record of its predictions, and of the one-shots that have played.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use crate::{Hit, Level, MAX_REMEMBERED_ONE_SHOTS, Raise, Unit};

/// One call's worth of predicting. Predictions may overlap, so that when one ends, its units fall
/// back to the next and not past it.
struct Prediction {
    number: u64,
    struck: Unit,
    until: Duration,
    claims: Vec<(Unit, Level)>,
}

#[derive(Default)]
pub(super) struct Predictions {
    live: Vec<Prediction>,
    /// Every claim of `live`, with its prediction's number, to look up by unit.
    by_unit: BTreeSet<(Unit, Level, u64)>,
    begun: u64,
}

impl Predictions {
    pub(super) fn len(&self) -> usize {
        self.live.len()
    }

    /// The highest level predicted for a unit, or intact.
    pub(super) fn level(&self, unit: Unit) -> Level {
        self.on(unit).next_back().map_or(Level::INTACT, |&(_, level, _)| level)
    }

    fn on(&self, unit: Unit) -> impl DoubleEndedIterator<Item = &(Unit, Level, u64)> {
        self.by_unit.range((unit, Level::INTACT, 0)..=(unit, Level(u8::MAX), u64::MAX))
    }

    pub(super) fn begin(&mut self, struck: Unit, until: Duration) {
        self.begun += 1;
        self.live.push(Prediction { number: self.begun, struck, until, claims: Vec::new() });
    }

    /// Adds a claim to the prediction last begun, and says whether it is new to it.
    pub(super) fn claim(&mut self, unit: Unit, level: Level) -> bool {
        let Some(latest) = self.live.last_mut() else { return false };
        let is_new = self.by_unit.insert((unit, level, latest.number));
        if is_new {
            latest.claims.push((unit, level));
        }
        is_new
    }

    /// Drops the claims that are confirmed, and the predictions left with none.
    pub(super) fn settle(&mut self, confirmed: &[u8]) {
        self.live.retain_mut(|Prediction { number, claims, .. }| {
            let met = claims.extract_if(.., |(unit, level)| confirmed[unit.index()] >= level.0);
            for (unit, level) in met {
                self.by_unit.remove(&(unit, level, *number));
            }
            !claims.is_empty()
        });
    }

    /// Ends the predictions made for a unit, or failing that, those that took it along. Gives
    /// their units.
    pub(super) fn cancel(&mut self, unit: Unit) -> Vec<Unit> {
        let own = self.end(|prediction| prediction.struck == unit);
        if !own.is_empty() {
            return own;
        }
        let holders: Vec<u64> = self.on(unit).map(|&(.., number)| number).collect();
        self.end(|prediction| holders.contains(&prediction.number))
    }

    /// Ends the predictions whose time is up, and gives their units.
    pub(super) fn expire(&mut self, now: Duration) -> Vec<Unit> {
        self.end(|prediction| prediction.until <= now)
    }

    fn end(&mut self, is_over: impl Fn(&Prediction) -> bool) -> Vec<Unit> {
        let mut units = Vec::new();
        for ended in self.live.extract_if(.., |prediction| is_over(prediction)) {
            for (unit, level) in ended.claims {
                self.by_unit.remove(&(unit, level, ended.number));
                units.push(unit);
            }
        }
        units
    }
}

/// One-shots that have played, and whose raise may yet be confirmed: after its prediction has
/// timed out, say, or after a resync has undone it.
#[derive(Default)]
pub(super) struct Played(VecDeque<(Unit, Level, Hit)>);

impl Played {
    pub(super) fn remember(&mut self, unit: Unit, level: Level, impact: Hit) {
        if self.0.contains(&(unit, level, impact)) {
            return;
        }
        if self.0.len() == MAX_REMEMBERED_ONE_SHOTS {
            self.0.pop_front();
        }
        self.0.push_back((unit, level, impact));
    }

    /// Forgets a raise, and says whether it had played.
    pub(super) fn take(&mut self, raise: &Raise) -> bool {
        let key = (raise.unit, raise.level, raise.impact);
        let place = self.0.iter().position(|played| *played == key);
        place.and_then(|place| self.0.remove(place)).is_some()
    }
}
