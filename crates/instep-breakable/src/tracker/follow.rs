//! How confirmed levels reach a tracker: from a Sim, from a resync, or in updates.

use instep_core::{Error, Meter, Tick};

use super::{Notice, OneShot, Tracker, Update};
use crate::gather::spread;
use crate::ring::Ring;
use crate::{Breakable, Generation, Layout, Raise, Risen};

impl<L: Layout> Tracker<L> {
    /// Applies an update, and returns true. Returns false and ignores the update if its number is not
    /// the highest so far, or if it is a brief update of an older generation.
    ///
    /// A full update sets the generation and levels. The first update plays no one-shots.
    ///
    /// # Errors
    /// If it does not fit this breakable. Nothing changes then.
    pub fn receive(&mut self, update: &Update) -> Result<bool, Error> {
        let Update { number, tick, generation, ref ring, ref levels } = *update;
        self.check(update).map_err(|cause| Error::Corrupt {
            place: format!("the breakable's update {number}"),
            cause,
        })?;
        let is_current = |own| generation == own || generation.is_newer_than(own);
        if self.last_update >= Some(number)
            || (levels.is_none() && !self.generation.is_none_or(is_current))
        {
            return Ok(false);
        }
        self.last_update = Some(number);
        self.learn(generation, ring, levels.as_deref());
        self.played_until = self.played_until.max(Some(tick));
        Ok(true)
    }

    fn check(&self, update: &Update) -> Result<(), String> {
        let count = self.confirmed.len();
        if let Some(levels) = &update.levels {
            if levels.len() != count {
                return Err(format!("it has {} units, and the layout {count}", levels.len()));
            }
            self.definition.table.check_levels(levels)?;
        }
        update.ring.check(&self.definition.table, count, update.tick)
    }

    /// Whether this can go on tracking the breakable that now has its `Id`.
    pub(super) fn fits(&self, breakable: &Breakable) -> bool {
        self.definition.name == breakable.definition && self.count() == breakable.count()
    }

    /// Catches up with the Sim. Raises after the tick `played_until` play.
    pub(super) fn follow(&mut self, breakable: &Breakable, layout: &L, played_until: Tick) {
        let Breakable { generation, ref ring, ref levels, .. } = *breakable;
        if self.layout != *layout {
            self.layout.clone_from(layout);
        }
        // Counted from where the Sim last was, since several rebuilds in one tick can take it
        // more than 127 ahead.
        let last_and_own = self.sim_generation.replace(generation).zip(self.generation);
        let is_behind =
            |(last, own): (_, Generation)| generation.steps_from(last) < own.steps_from(last);
        if self.ahead_until.is_some() && last_and_own.is_some_and(is_behind) {
            return;
        }
        self.ahead_until = None;
        let is_idle = self.generation == Some(generation)
            && ring.iter().next_back().is_none_or(|raise| raise.tick <= played_until)
            && self.confirmed == *levels;
        if !is_idle {
            self.played_until = Some(played_until);
            self.learn(generation, ring, Some(levels));
        }
    }

    /// Readies the tracker to take whatever restored state it follows next.
    pub(super) fn resync(&mut self, restored: &Breakable, layout: &L, old: Option<&Breakable>) {
        self.ahead_until = None;
        if self.layout != *layout {
            // The `Id` may belong to another breakable now, which nothing was predicted for.
            self.start(restored.generation);
            self.confirmed.copy_from_slice(&restored.levels);
            self.show_all();
            return;
        }
        let Some(old) = old else { return };
        for raise in old.ring() {
            let is_undone = if old.generation == restored.generation {
                restored.level(raise.unit) < Some(raise.level)
            } else {
                old.generation.is_newer_than(restored.generation)
            };
            if is_undone {
                self.played.remember(raise.unit, raise.level, raise.impact);
            }
        }
    }

    fn learn(&mut self, generation: Generation, ring: &Ring, levels: Option<&[u8]>) {
        if self.generation != Some(generation) {
            self.start(generation);
        }
        let mut one_shots = Vec::new();
        for raise in ring.iter() {
            let Raise { tick, unit, level, impact, response } = *raise;
            let has_played = self.played.take(raise) || self.predictions.level(unit) >= level;
            let risen = self.confirm(raise);
            if !has_played && self.played_until.is_some_and(|played_until| tick > played_until) {
                one_shots.push(OneShot { unit, level, impact, response, risen });
            }
        }
        if let Some(levels) = levels {
            self.confirmed.copy_from_slice(levels);
        }
        self.predictions.settle(&self.confirmed);
        self.show_all();
        one_shots.into_iter().for_each(|one_shot| self.notices.push(Notice::OneShot(one_shot)));
    }

    /// Repeats a raise on the confirmed levels, since the ring does not say what it gathered.
    fn confirm(&mut self, raise: &Raise) -> Risen {
        let mut risen = Risen([raise.unit].into_iter().collect());
        spread(
            self.definition.rules.gather,
            &self.layout,
            raise.unit,
            raise.level,
            &Meter::default(),
            |unit| {
                let slot = self.confirmed.get_mut(unit.index());
                let Some(slot) = slot.filter(|slot| **slot < raise.level.0) else { return false };
                *slot = raise.level.0;
                if unit != raise.unit {
                    risen.0.push(unit);
                }
                true
            },
        );
        risen
    }
}
