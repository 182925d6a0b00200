//! A name for each predicted entity that no rollback changes.
//!
//! An alias is an `Id` that no match issues. What is kept from one tick to the next, such as an event
//! or a held command, names the entity by it. Aliases and `Id`s are both issued in turn, so both are
//! kept in lists, which a rollback walks in order.

use std::collections::VecDeque;

use instep_core::Id;

/// Aliases start here, and `Id`s that name nothing have the bit below set.
const FIRST_ALIAS: u64 = 1 << 63;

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

/// `Id`s in rising order, each with an alias.
#[derive(Default)]
pub(crate) struct ById(Vec<(Id, Id)>);

impl ById {
    pub(crate) fn get(&self, id: Id) -> Option<Id> {
        // Nearly all of an army is older than any of them.
        self.0.first().filter(|(first, _)| id >= *first)?;
        self.search(id).ok().map(|place| self.0[place].1)
    }

    fn set(&mut self, id: Id, alias: Id) {
        match self.search(id) {
            Ok(place) => self.0[place].1 = alias,
            Err(place) => self.0.insert(place, (id, alias)),
        }
    }

    /// The `Id`s of predicted ticks come last, and have no gaps.
    fn search(&self, id: Id) -> Result<usize, usize> {
        let from_end = self.0.last().and_then(|(last, _)| last.get().checked_sub(id.get()));
        let guess = (self.0.len() as u64).checked_sub(from_end.ok_or(self.0.len())? + 1);
        match guess.map(|place| place as usize) {
            Some(place) if self.0[place].0 == id => Ok(place),
            _ => self.0.binary_search_by_key(&id, |(id, _)| *id),
        }
    }
}

#[derive(Default)]
struct Binding {
    /// None while no tick that stands has spawned it.
    id: Option<Id>,
    /// The `Id` that it had when the host could last look.
    shown: Option<Id>,
    /// Whether it is confirmed, or given up on.
    is_settled: bool,
}

/// Which `Id` each alias has now.
#[derive(Default)]
pub(crate) struct Aliases {
    bindings: VecDeque<Binding>,
    /// How many aliases came before those.
    dropped: u64,
    /// The last alias that had each `Id`. It need not have it still.
    by_id: ById,
    /// The aliases whose `Id` may have changed since the host could last look.
    touched: Vec<Id>,
    /// How many have been settled since the last were retired.
    retirable: usize,
}

impl Aliases {
    fn place(&self, name: Id) -> Option<usize> {
        usize::try_from(name.get().checked_sub(FIRST_ALIAS + self.dropped)?).ok()
    }

    fn binding(&self, name: Id) -> Option<&Binding> {
        self.bindings.get(self.place(name)?)
    }

    fn binding_mut(&mut self, name: Id) -> Option<&mut Binding> {
        self.place(name).and_then(|place| self.bindings.get_mut(place))
    }

    /// The name to keep an entity under: its alias, if it has one.
    pub(crate) fn name_of(&self, id: Id) -> Id {
        self.by_id.get(id).filter(|&alias| self.find(alias) == Some(id)).unwrap_or(id)
    }

    /// The `Id` that a name stands for now, if it stands for any.
    fn find(&self, name: Id) -> Option<Id> {
        if is_issued_after(name, 0) { Some(name) } else { self.binding(name)?.id }
    }

    /// The same, in the state that the host can look at.
    pub(crate) fn find_shown(&self, name: Id) -> Option<Id> {
        if is_issued_after(name, 0) { Some(name) } else { self.binding(name)?.shown }
    }

    /// The `Id` that a name stands for now, or else one that names nothing.
    pub(crate) fn id_of(&self, name: Id) -> Id {
        self.find(name).unwrap_or_else(|| nobody(name))
    }

    /// Whether a name stands for an entity that the host's state lacks, or has under another `Id`.
    /// Verified ticks had issued `verified_ids` when that state was predicted.
    pub(crate) fn is_unshown(&self, name: Id, verified_ids: u64) -> bool {
        is_issued_after(name, verified_ids)
            || self.binding(name).is_some_and(|it| it.id.is_some() && it.shown != it.id)
    }

    /// Whether a name's `Id` can no longer change.
    pub(crate) fn is_settled(&self, name: Id) -> bool {
        self.binding(name).is_none_or(|binding| binding.is_settled)
    }

    /// Each `Id` that has an alias now.
    pub(crate) fn bound(&self) -> ById {
        let is_bound = |&(id, alias): &(Id, Id)| self.find(alias) == Some(id);
        ById(self.by_id.0.iter().copied().filter(is_bound).collect())
    }

    pub(crate) fn issue(&mut self) -> Id {
        let number = FIRST_ALIAS + self.dropped + self.bindings.len() as u64;
        self.bindings.push_back(Binding::default());
        Id::new(number).expect("it is above 0")
    }

    pub(crate) fn bind(&mut self, alias: Id, id: Id, is_confirmed: bool) {
        let Some(binding) = self.binding_mut(alias) else { return };
        (binding.id, binding.is_settled) = (Some(id), is_confirmed);
        self.by_id.set(id, alias);
        self.touched.push(alias);
        self.retirable += usize::from(is_confirmed);
    }

    pub(crate) fn unbind(&mut self, alias: Id) {
        if self.binding_mut(alias).and_then(|binding| binding.id.take()).is_some() {
            self.touched.push(alias);
        }
    }

    /// Settles an alias as naming nothing. Gives the `Id` that the host saw it under, if any.
    pub(crate) fn give_up(&mut self, alias: Id) -> Option<Id> {
        self.retirable += 1;
        let gone = Binding { is_settled: true, ..Binding::default() };
        std::mem::replace(self.binding_mut(alias)?, gone).shown
    }

    /// Takes the present `Id`s to be those that the host sees. `changed` gets each `Id` that the host
    /// saw before and that its alias has lost, with that alias.
    pub(crate) fn show(&mut self, mut changed: impl FnMut(Id, Id)) {
        while let Some(alias) = self.touched.pop() {
            if let Some(binding) = self.binding_mut(alias)
                && let Some(was) = std::mem::replace(&mut binding.shown, binding.id)
                && binding.id != Some(was)
            {
                changed(was, alias);
            }
        }
    }

    /// How many settled aliases are still kept.
    pub(crate) fn retirable(&self) -> usize {
        self.retirable
    }

    /// What a name becomes when the settled aliases are retired, and the `Id`s after `kept_ids` are
    /// taken back.
    pub(crate) fn after_retiring(&self, name: Id, kept_ids: u64) -> Id {
        let name = self.find(name).filter(|_| self.is_settled(name)).unwrap_or(name);
        unless_taken_back(name, kept_ids)
    }

    /// Has the settled aliases name nothing. All that keeps names must have been renamed by
    /// [`Aliases::after_retiring`].
    pub(crate) fn retire(&mut self) {
        let settled = self.bindings.iter_mut().filter(|binding| binding.is_settled);
        settled.for_each(|binding| (binding.id, binding.shown) = (None, None));
        while self.bindings.pop_front_if(|binding| binding.is_settled).is_some() {
            self.dropped += 1;
        }
        (self.by_id, self.retirable) = (self.bound(), 0);
    }
}
