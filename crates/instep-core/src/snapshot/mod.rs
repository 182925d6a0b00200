//! All state at one tick, in a form that needs no game's code to read.

pub(crate) mod body;
pub(crate) mod diff;
mod edit;
pub(crate) mod file;
pub(crate) mod hash;
pub(crate) mod header;
pub(crate) mod parts;

use std::sync::Arc;

use self::body::Body;
use self::header::Header;
use crate::clock::Clock;
use crate::outcome::Decision;
use crate::schema::{self, StateSchema};
use crate::state::codec::decode;
use crate::{Error, Fingerprint, Id, Keyed, Outcome, Setup, StateHash, Tick, Value};

/// All state at one tick, with its schema. Equal states give byte-identical snapshots.
#[cfg_attr(not(doctest), doc = include_str!("../../doc/snapshot.md"))]
#[doc(alias("save", "savegame", "serialize"))]
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) header: Header,
    pub(crate) hash: StateHash,
    pub(crate) body: Body,
}

/// One entity in a snapshot.
#[derive(Clone, Copy)]
pub struct Entity<'a> {
    schema: &'a StateSchema,
    table: &'a body::Table,
    row: usize,
}

impl<'a> Entity<'a> {
    /// Its `Id`.
    pub fn id(self) -> Id {
        self.table.ids[self.row]
    }

    /// Its components, by key.
    pub fn components(self) -> impl Iterator<Item = (&'a str, Value<'a>)> {
        self.table.components.iter().zip(&self.table.columns).map(move |(&place, column)| {
            let entry = &self.schema.components[usize::from(place)];
            (entry.key.as_str(), Value::new(&entry.shape, column.row(self.row)))
        })
    }
}

impl Snapshot {
    /// The name of the game.
    pub fn game(&self) -> &str {
        &self.header.schema.game
    }

    /// The tick that the state is at.
    pub fn tick(&self) -> Tick {
        self.clock().unwrap_or_default().tick
    }

    /// The hash of the state.
    pub fn hash(&self) -> StateHash {
        self.hash
    }

    /// The match's Setup, unless it was left out.
    pub fn setup(&self) -> Option<&Setup> {
        self.header.setup.as_deref()
    }

    /// The fingerprint of the Setup, whether or not that was left out.
    pub fn setup_fingerprint(&self) -> Fingerprint {
        self.header.fingerprint
    }

    /// How the match ended, if it had been decided by this tick. A snapshot from instep 0.1 does not
    /// say: restore it, and ask [`View::outcome`](crate::View::outcome).
    pub fn outcome(&self) -> Option<&Outcome> {
        self.header.decision.outcome()
    }

    /// Whether it says that the match is undecided, or when it was decided.
    #[doc(hidden)]
    pub fn knows_outcome(&self) -> bool {
        self.header.decision == Decision::Undecided
            || self.outcome().is_some_and(|outcome| outcome.tick.is_some())
    }

    /// Whether the two hold the same state of the same match, byte for byte. Their Setups and
    /// outcomes are not compared.
    #[doc(hidden)]
    pub fn has_state_of(&self, other: &Snapshot) -> bool {
        let (ours, theirs) = (&self.header, &other.header);
        (ours.fingerprint, &ours.schema, &self.body)
            == (theirs.fingerprint, &theirs.schema, &other.body)
    }

    /// This snapshot with the outcome that was found by playing up to it.
    #[doc(hidden)]
    #[must_use]
    pub fn with_outcome(self, outcome: Outcome) -> Snapshot {
        Snapshot { header: Header { decision: Decision::Decided(outcome), ..self.header }, ..self }
    }

    /// This snapshot without its Setup, which is smaller. Use it for a peer that has the Setup already.
    #[must_use]
    pub fn without_setup(self) -> Snapshot {
        Snapshot { header: Header { setup: None, ..self.header }, ..self }
    }

    /// This snapshot with its Setup put back.
    ///
    /// # Errors
    /// If that is another match's Setup.
    pub fn with_setup(self, setup: Setup) -> Result<Snapshot, Error> {
        self.require_setup(setup.fingerprint())?;
        Ok(Snapshot { header: Header { setup: Some(Arc::new(setup)), ..self.header }, ..self })
    }

    pub(crate) fn require_setup(&self, ours: Fingerprint) -> Result<(), Error> {
        let theirs = self.header.fingerprint;
        let refusal = || {
            format!("the snapshot is of a match with the Setup {theirs}, and this one has {ours}")
        };
        if theirs == ours { Ok(()) } else { Err(Error::Incompatible(refusal())) }
    }

    /// The length of the state's encoding, ids included.
    pub fn state_bytes(&self) -> u64 {
        self.body.state_bytes() as u64
    }

    /// The singletons, by key.
    pub fn singletons(&self) -> impl Iterator<Item = (&str, Value<'_>)> {
        let values = self.header.schema.singletons.iter().zip(&self.body.singletons);
        values.map(|(entry, bytes)| (entry.key.as_str(), Value::new(&entry.shape, bytes)))
    }

    /// Every component's key, with the number of entities that have it.
    pub fn component_counts(&self) -> impl Iterator<Item = (&str, u64)> {
        (0..).zip(&self.header.schema.components).map(|(place, entry)| {
            let tables = self.body.tables.iter().filter(|table| table.components.contains(&place));
            (entry.key.as_str(), tables.map(|table| table.ids.len() as u64).sum())
        })
    }

    /// The entities, by rising `Id`.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = Entity<'_>> {
        let rows = |table| {
            (0..body::Table::len(table)).map(move |row| Entity {
                schema: &self.header.schema,
                table,
                row,
            })
        };
        let mut entities: Vec<Entity<'_>> = self.body.tables.iter().flat_map(rows).collect();
        entities.sort_by_key(|entity| entity.id());
        entities.into_iter()
    }

    /// One entity.
    pub fn entity(&self, id: Id) -> Option<Entity<'_>> {
        self.body.find(id).map(|(table, row)| Entity {
            schema: &self.header.schema,
            table: &self.body.tables[table],
            row,
        })
    }

    /// The value at a path such as `soldier.health`: of an entity, or of a singleton.
    pub fn value(&self, id: Option<Id>, path: &str) -> Option<Value<'_>> {
        self.locate(id, path).map(|(.., value)| value)
    }

    /// The component or singleton that a path starts with, and the value that it ends at.
    fn locate(&self, id: Option<Id>, path: &str) -> Option<(&str, Value<'_>, Value<'_>)> {
        self.roots(id)
            .into_iter()
            .find_map(|(key, root)| Some((key, root, root.at(path.strip_prefix(key)?)?)))
    }

    fn roots(&self, id: Option<Id>) -> Vec<(&str, Value<'_>)> {
        match id {
            Some(id) => self.entity(id).into_iter().flat_map(Entity::components).collect(),
            None => self.singletons().collect(),
        }
    }

    fn clock(&self) -> Option<Clock> {
        decode(&self.body.singletons[schema::position(&self.header.schema.singletons, Clock::KEY)?])
            .ok()
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "snapshot of `{}` at tick {} with hash {}", self.game(), self.tick(), self.hash)
    }
}
