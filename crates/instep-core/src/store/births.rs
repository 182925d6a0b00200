//! What each of a tick's new entities was spawned with. Prediction knows an entity again by it,
//! when a rollback has given the entity another `Id`.

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::state::marked::Marked;
use crate::{Id, Keyed, Player, State};

/// What tells one event, or one new entity, from another.
#[derive(Clone, Debug, Default)]
pub struct Likeness {
    /// A hash of the types, and of the fields that count but for their `Id`s.
    pub digest: u64,
    /// The `Id`s in those fields.
    pub ids: SmallVec<[Id; 2]>,
}

impl Likeness {
    pub(crate) fn add(&mut self, marked: &Marked) {
        self.digest = marked.digest(self.digest);
        self.ids.extend(marked.ids());
    }

    pub(crate) fn add_fields(&mut self, value: &impl Keyed) {
        let mut marked = Marked::default();
        value.identify(&mut marked);
        self.add(&marked);
    }
}

/// One new entity.
pub struct Birth {
    id: Id,
    likeness: Likeness,
    /// Whether a component has `#[identity]` fields. Only such fields count then.
    is_named: bool,
    /// The digest of its cause alone, which counts whatever is marked.
    cause: u64,
}

impl Birth {
    pub(crate) fn add<T: Keyed>(&mut self, component: &T) {
        if T::HAS_IDENTITY && !self.is_named {
            self.likeness = Likeness { digest: self.cause, ..Likeness::default() };
            self.is_named = true;
        }
        if T::HAS_IDENTITY == self.is_named {
            self.likeness.digest = xxh3_64_with_seed(T::KEY.as_bytes(), self.likeness.digest);
            self.likeness.add_fields(component);
        }
    }

    pub(crate) fn add_value(&mut self, value: &impl State) {
        if !self.is_named {
            self.likeness.add(&Marked::of(value));
        }
    }
}

/// The births of this tick, by rising `Id`. Nothing is noted until prediction asks.
#[derive(Default)]
pub(crate) struct Births {
    pub(crate) is_on: bool,
    /// The sender of the command that the running system is at. What two players spawn alike is
    /// told apart by it.
    pub(crate) cause: Option<Player>,
    born: Vec<Birth>,
}

impl Births {
    pub(crate) fn begin(&mut self, id: Id) {
        if self.is_on {
            let cause = Marked::of(&self.cause).digest(0);
            let likeness = Likeness { digest: cause, ..Likeness::default() };
            self.born.push(Birth { id, likeness, is_named: false, cause });
        }
    }

    /// The birth of an entity, if it is noted.
    pub(crate) fn of(&mut self, id: Id) -> Option<&mut Birth> {
        let place = id.get().checked_sub(self.born.first()?.id.get())?;
        self.born.get_mut(usize::try_from(place).ok()?)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Id, &Likeness)> {
        self.born.iter().map(|birth| (birth.id, &birth.likeness))
    }

    pub(crate) fn clear(&mut self) {
        self.born.clear();
    }
}
