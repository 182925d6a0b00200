//! Knowing a predicted entity again, whatever `Id` a rollback gives it.
//!
//! Each predicted entity gets an alias: an `Id` that no match issues. What is kept from one tick to
//! the next, such as an event or a held command, names the entity by that alias.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use foldhash::HashMap;
use instep_core::engine::{Likeness, list_births};
use instep_core::{Id, Tick, View};

use crate::ledger::{Ledger, print_of};
use crate::renames::Renames;

/// Aliases start here, and `Id`s that name nothing have the bit below set.
const FIRST_ALIAS: u64 = 1 << 63;
/// A host that leaves more renames than this untaken gets them as one range.
const MAX_UNTAKEN: usize = 1 << 16;

/// An `Id` that no entity will ever have. Different ones stay different.
pub(crate) fn nobody(id: Id) -> Id {
    Id::new((id.get() | FIRST_ALIAS >> 1) & !FIRST_ALIAS).unwrap_or(id)
}

/// Whether a name is an `Id` that a match can issue, and is above `last`.
fn is_issued_after(name: Id, last: u64) -> bool {
    name.get() > last && name.get() < FIRST_ALIAS >> 1
}

/// A name, or one that names nothing if it is an `Id` after `kept_ids`.
pub(crate) fn unless_taken_back(name: Id, kept_ids: u64) -> Id {
    if is_issued_after(name, kept_ids) { nobody(name) } else { name }
}

#[derive(Default)]
struct Binding {
    /// None while no tick that stands has spawned it.
    id: Option<Id>,
    /// The `Id` that it had when the host could last look.
    shown: Option<Id>,
    is_confirmed: bool,
}

/// Which `Id` each alias has now.
#[derive(Default)]
pub(crate) struct Aliases {
    bindings: HashMap<Id, Binding>,
    by_id: HashMap<Id, Id>,
    /// No `Id` below this has an alias, which spares nearly all of an army the look-up.
    lowest: u64,
    issued: u64,
    /// The aliases whose `Id` may have changed since the host could last look.
    touched: Vec<Id>,
}

impl Aliases {
    /// The name to keep an entity under: its alias, if it has one.
    pub(crate) fn name_of(&self, id: Id) -> Id {
        if id.get() < self.lowest { id } else { self.by_id.get(&id).copied().unwrap_or(id) }
    }

    /// The `Id` that a name stands for now, if it stands for any.
    fn find(&self, name: Id) -> Option<Id> {
        if is_issued_after(name, 0) { Some(name) } else { self.bindings.get(&name)?.id }
    }

    /// The same, in the state that the host can look at.
    pub(crate) fn find_shown(&self, name: Id) -> Option<Id> {
        if is_issued_after(name, 0) { Some(name) } else { self.bindings.get(&name)?.shown }
    }

    /// Whether a name stands for an entity that the host's state lacks, or has under another `Id`.
    /// Verified ticks had issued `verified_ids` when that state was predicted.
    pub(crate) fn is_unshown(&self, name: Id, verified_ids: u64) -> bool {
        is_issued_after(name, verified_ids)
            || self.bindings.get(&name).is_some_and(|it| it.id.is_some() && it.shown != it.id)
    }

    /// The `Id` that a name stands for now, or else one that names nothing.
    pub(crate) fn id_of(&self, name: Id) -> Id {
        self.find(name).unwrap_or_else(|| nobody(name))
    }

    /// Whether a name's `Id` can no longer change.
    pub(crate) fn is_settled(&self, name: Id) -> bool {
        self.bindings.get(&name).is_none_or(|binding| binding.is_confirmed)
    }

    /// What a name becomes when the aliases of confirmed entities are retired, and the `Id`s after
    /// `kept_ids` are taken back.
    pub(crate) fn after_retiring(&self, name: Id, kept_ids: u64) -> Id {
        unless_taken_back(
            self.find(name).filter(|_| self.is_settled(name)).unwrap_or(name),
            kept_ids,
        )
    }

    /// Each `Id` that has an alias now, with that alias.
    pub(crate) fn to_map(&self) -> HashMap<Id, Id> {
        self.by_id.clone()
    }

    fn issue(&mut self) -> Id {
        self.issued += 1;
        Id::new(FIRST_ALIAS + self.issued).expect("it is above 0")
    }

    fn bind(&mut self, alias: Id, id: Id, is_confirmed: bool) {
        self.lowest = if self.by_id.is_empty() { id.get() } else { self.lowest.min(id.get()) };
        self.by_id.insert(id, alias);
        let binding = self.bindings.entry(alias).or_default();
        (binding.id, binding.is_confirmed) = (Some(id), is_confirmed);
        self.touched.push(alias);
    }

    fn unbind(&mut self, alias: Id) {
        if let Some(id) = self.bindings.get_mut(&alias).and_then(|binding| binding.id.take()) {
            self.by_id.remove(&id);
            self.touched.push(alias);
        }
    }
}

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

    /// The confirmed entities that still have an alias.
    pub(crate) fn retirable(&self) -> usize {
        self.aliases.bindings.len() - self.unsettled()
    }

    /// What retiring them has to go through.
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
        let mut twins = HashMap::<u64, u64>::default();
        for (id, likeness) in &mut births {
            likeness.ids.retain(|other| *other < *id);
            *twins.entry(print_of(likeness)).or_default() += 1;
        }
        for (id, likeness) in births {
            let count = twins[&print_of(&likeness)];
            let likeness = Likeness {
                digest: likeness.digest,
                ids: likeness.ids.iter().map(|&other| self.aliases.name_of(other)).collect(),
            };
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
            if let Some(was) = self.aliases.bindings.remove(&alias).and_then(|it| it.shown) {
                self.untaken.entry(was).or_insert(alias);
            }
        }
    }

    /// Notes the renames up to now, since the host can look at the state.
    pub(crate) fn show(&mut self) {
        for alias in self.aliases.touched.drain(..) {
            if let Some(binding) = self.aliases.bindings.get_mut(&alias)
                && let Some(was) = std::mem::replace(&mut binding.shown, binding.id)
                && binding.id != Some(was)
            {
                self.untaken.entry(was).or_insert(alias);
            }
        }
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

    /// Drops the aliases of confirmed entities, once shown. All else that keeps names must have been
    /// renamed by [`Aliases::after_retiring`].
    pub(crate) fn retire(&mut self, kept_ids: u64) {
        let aliases = &mut self.aliases;
        let rename = |name| aliases.after_retiring(name, kept_ids);
        self.ledger.rename(rename, |_| {});
        self.untaken.values_mut().for_each(|name| *name = rename(*name));
        aliases.bindings.retain(|_, binding| !binding.is_confirmed);
        aliases.by_id.retain(|_, alias| aliases.bindings.contains_key(alias));
        aliases.lowest = aliases.by_id.keys().min().map_or(u64::MAX, |id| id.get());
    }
}
