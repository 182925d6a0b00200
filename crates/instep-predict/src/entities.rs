//! Knowing a predicted entity again, whatever `Id` a rollback gives it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use foldhash::{HashMap, HashMapExt};
use instep_core::engine::{Likeness, list_births};
use instep_core::{Id, Tick, View};

use crate::aliases::Aliases;
use crate::ledger::{Ledger, print_of};
use crate::renames::Renames;

/// A host that leaves more renames than this untaken gets them as one range.
const MAX_UNTAKEN: usize = 1 << 16;

pub(crate) struct Entities {
    pub(crate) aliases: Aliases,
    /// The alias of each entity that is not settled, and how many like it its tick spawned.
    ledger: Ledger<(Id, u64)>,
    /// The aliases of those that may have been spawned, but cannot be told from their like.
    lost: Vec<Id>,
    tolerance_ticks: u32,
    /// Each `Id` that no longer names what the host saw under it, and the name of that entity.
    untaken: BTreeMap<Id, Id>,
    forgotten: Option<RangeInclusive<Id>>,
}

impl Entities {
    pub(crate) fn new(tolerance_ticks: u32) -> Entities {
        // A spawn that is earlier than predicted is more likely a sibling than the same entity.
        let ledger = Ledger::new(tolerance_ticks, 0);
        let (aliases, lost, untaken) = Default::default();
        Entities { aliases, ledger, lost, tolerance_ticks, untaken, forgotten: None }
    }

    pub(crate) fn unsettled(&self) -> usize {
        self.ledger.len() + self.lost.len()
    }

    /// What retiring aliases has to go through.
    pub(crate) fn kept(&self) -> usize {
        self.ledger.len() + self.untaken.len()
    }

    pub(crate) fn abandon(&mut self, through: Tick) {
        self.ledger.abandon(through, |&(alias, _)| self.aliases.unbind(alias));
    }

    /// Takes the entities that a tick has spawned.
    pub(crate) fn admit(&mut self, view: &View, is_verified: bool) {
        if is_verified && !self.ledger.has_abandoned() {
            return;
        }
        let mut births = Vec::new();
        list_births(view, &mut births);
        // Twins can only be matched in their order, which holds only if there are as many as before.
        let mut twins = HashMap::<u64, u64>::with_capacity(births.len());
        for (id, likeness) in &mut births {
            likeness.ids.retain(|other| *other < *id);
            *twins.entry(print_of(likeness)).or_default() += 1;
        }
        let has_twins = twins.len() < births.len();
        for (id, mut likeness) in births {
            let count = if has_twins { twins[&print_of(&likeness)] } else { 1 };
            likeness.ids.iter_mut().for_each(|other| *other = self.aliases.name_of(*other));
            let known = self.claim(view.tick(), &likeness, count);
            let Some(alias) = known.or_else(|| (!is_verified).then(|| self.aliases.issue())) else {
                continue;
            };
            self.aliases.bind(alias, id, is_verified);
            if !is_verified {
                self.ledger.push(view.tick(), likeness, (alias, count));
            }
        }
    }

    /// The alias of one of `count` like entities, if as many were predicted.
    fn claim(&mut self, tick: Tick, likeness: &Likeness, count: u64) -> Option<Id> {
        let (alias, predicted) = self.ledger.claim(tick, likeness)?;
        if predicted == count {
            return Some(alias);
        }
        // Any of those in reach may be among these, so no later spawn may pass for one of them.
        let others = std::iter::from_fn(|| self.ledger.claim(tick, likeness));
        self.lost.extend(others.map(|(other, _)| other).chain([alias]));
        None
    }

    /// Gives up on the entities of the ticks up to this one, which may have spawned them unseen.
    pub(crate) fn skip(&mut self, through: Tick) {
        self.expire(through + self.tolerance_ticks);
    }

    /// Gives up on the entities that are lost, or that no tick after this can spawn.
    pub(crate) fn expire(&mut self, verified: Tick) {
        self.ledger.expire(verified, |(alias, _)| self.lost.push(alias));
        for alias in self.lost.drain(..) {
            if let Some(was) = self.aliases.give_up(alias) {
                self.untaken.entry(was).or_insert(alias);
            }
        }
    }

    /// Notes the renames up to now, since the host can look at the state.
    pub(crate) fn show(&mut self) {
        self.aliases.show(|was, alias| _ = self.untaken.entry(was).or_insert(alias));
    }

    /// Bounds the renames that the host has had its chance to take.
    pub(crate) fn trim_untaken(&mut self) {
        if self.untaken.len() > MAX_UNTAKEN {
            std::mem::take(&mut self.untaken).into_keys().for_each(|id| self.forget(id));
        }
    }

    /// Widens the range of `Id`s that count as undone.
    pub(crate) fn forget(&mut self, id: Id) {
        let (low, high) = self.forgotten.take().map_or((id, id), RangeInclusive::into_inner);
        self.forgotten = Some(low.min(id)..=high.max(id));
    }

    /// Whether the host may mean either of two entities by an `Id`.
    pub(crate) fn is_ambiguous(&self, id: Id) -> bool {
        self.untaken.contains_key(&id) || self.is_forgotten(id)
    }

    fn is_forgotten(&self, id: Id) -> bool {
        self.forgotten.as_ref().is_some_and(|ids| ids.contains(&id))
    }

    pub(crate) fn take_renames(&mut self) -> Renames {
        let changed = std::mem::take(&mut self.untaken)
            .into_iter()
            .map(|(was, name)| (was, self.aliases.find_shown(name)))
            .filter(|&(was, now)| now != Some(was) && !self.is_forgotten(was))
            .collect();
        Renames { changed, forgotten: self.forgotten.take() }
    }

    /// Drops the settled aliases, once shown. All else that keeps names must have been renamed by
    /// [`Aliases::after_retiring`].
    pub(crate) fn retire(&mut self, kept_ids: u64) {
        let rename = |name| self.aliases.after_retiring(name, kept_ids);
        self.ledger.rename(rename, |_| {});
        self.untaken.values_mut().for_each(|name| *name = rename(*name));
        self.aliases.retire();
    }
}
