//! Desyncs on purpose, to see that they are found and repaired.

use std::sync::Arc;

use instep_core::{AnySim, Error, Id, Tick, View};

/// One field of a match's state, for a [drill](crate::Client::drill) to damage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldPath {
    /// The entity; none for a singleton.
    pub id: Option<Id>,
    /// The path, as a diff shows it.
    pub path: String,
}

impl FieldPath {
    /// A field of an entity's component, such as `squad.strength`.
    pub fn of_entity(id: Id, path: &str) -> FieldPath {
        FieldPath { id: Some(id), path: path.to_owned() }
    }

    /// A field of a singleton.
    pub fn of_singleton(path: &str) -> FieldPath {
        FieldPath { id: None, path: path.to_owned() }
    }
}

pub(crate) type Choose = Arc<dyn Fn(&View) -> Option<FieldPath> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Drills(Vec<(Tick, Choose)>);

impl Drills {
    pub(crate) fn plan(&mut self, tick: Tick, choose: Choose) {
        self.0.push((tick, choose));
    }

    /// Runs a drill if one is due. Only one runs in a tick, since two could undo each other.
    pub(super) fn run(&mut self, peer: &mut AnySim) -> Option<Result<FieldPath, Error>> {
        let (_, choose) = self.0.remove(self.0.iter().position(|(from, _)| *from <= peer.tick())?);
        let none = || Error::Invalid("the game names no field to damage".to_owned());
        Some(choose(peer).ok_or_else(none).and_then(|field| {
            let mut snapshot = peer.snapshot();
            snapshot.nudge(field.id, &field.path)?;
            peer.resync(&snapshot).map(|()| field)
        }))
    }
}
