//! Comparing two snapshots, down to the field.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;

use super::{Entity, Snapshot};
use crate::schema::value::Step;
use crate::state::shape::Kind;
use crate::{Error, Id, Value};

/// One field that differs between two snapshots.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference<'a> {
    /// The entity; none for a singleton.
    pub id: Option<Id>,
    /// The key of the component or singleton, and the way down to the field: `body.at.x`. It is
    /// empty for an entity without components that only one side has.
    pub path: String,
    /// The value on the left, if it is there.
    pub left: Option<Value<'a>>,
    /// The value on the right, if it is there.
    pub right: Option<Value<'a>>,
}

struct Walk<'v, 'a> {
    id: Option<Id>,
    path: String,
    is_one_schema: bool,
    report: &'v mut dyn FnMut(Difference<'a>),
}

/// Pairs the items of two sequences that both rise by `key`.
fn merge<T, K: Ord>(
    left: impl Iterator<Item = T>,
    right: impl Iterator<Item = T>,
    key: impl Fn(&T) -> K,
    mut visit: impl FnMut(K, Option<T>, Option<T>),
) {
    let (mut left, mut right) = (left.peekable(), right.peekable());
    while let Some(least) = left.peek().into_iter().chain(right.peek()).map(&key).min() {
        let pair =
            (left.next_if(|item| key(item) == least), right.next_if(|item| key(item) == least));
        visit(least, pair.0, pair.1);
    }
}

impl<'a> Walk<'_, 'a> {
    fn roots(
        &mut self,
        left: impl Iterator<Item = (&'a str, Value<'a>)>,
        right: impl Iterator<Item = (&'a str, Value<'a>)>,
    ) {
        merge(
            left,
            right,
            |(key, _)| *key,
            |key, left, right| {
                self.path.replace_range(.., key);
                self.values(left.map(|(_, value)| value), right.map(|(_, value)| value));
            },
        );
    }

    fn values(&mut self, left: Option<Value<'a>>, right: Option<Value<'a>>) {
        let is_explained = left
            .zip(right)
            .is_some_and(|(left, right)| self.inside(left.unwrapped(), right.unwrapped()));
        if !is_explained {
            (self.report)(Difference { id: self.id, path: self.path.clone(), left, right });
        }
    }

    fn step(&mut self, step: Step<'_>, left: Option<Value<'a>>, right: Option<Value<'a>>) {
        let length = self.path.len();
        let _ = write!(self.path, "{step}");
        self.values(left, right);
        self.path.truncate(length);
    }

    /// Reports what differs inside two values. False if they differ as wholes.
    fn inside(&mut self, left: Value<'a>, right: Value<'a>) -> bool {
        match (left.shape.kind(), right.shape.kind()) {
            (Kind::Bool, Kind::Bool) => return left.is_true() == right.is_true(),
            _ if left.bytes == right.bytes && (self.is_one_schema || left.shape == right.shape) => {
            }
            (Kind::Array(..) | Kind::List(_), Kind::Array(..) | Kind::List(_))
            | (Kind::Bits, Kind::Bits) => {
                let index = |(step, _): &(Step<'_>, Value<'_>)| {
                    if let Step::Index(index) = step { *index } else { 0 }
                };
                merge(left.parts(), right.parts(), index, |index, left, right| {
                    self.step(
                        Step::Index(index),
                        left.map(|(_, item)| item),
                        right.map(|(_, item)| item),
                    );
                });
            }
            (Kind::Record(_), Kind::Record(_)) | (Kind::Flags(_), Kind::Flags(_)) => {
                self.by_name(left, right)
            }
            (Kind::Map(_), Kind::Map(_)) => self.by_name(left, right),
            _ => match left.variant().zip(right.variant()) {
                Some(((ours, _), (theirs, _))) if ours == theirs => self.by_name(left, right),
                _ => return left.shape != right.shape && left.to_string() == right.to_string(),
            },
        }
        true
    }

    /// Pairs fields or keys by name, since two builds may have them in another order.
    fn by_name(&mut self, left: Value<'a>, right: Value<'a>) {
        let mut others: BTreeMap<String, (Step<'a>, Value<'a>)> =
            right.parts().map(|part| (part.0.to_string(), part)).collect();
        for (step, part) in left.parts() {
            self.step(step, Some(part), others.remove(&step.to_string()).map(|(_, other)| other));
        }
        others.into_values().for_each(|(step, other)| self.step(step, None, Some(other)));
    }
}

impl Snapshot {
    /// Calls `report` for each field that differs from `other`: singletons first, then entities by
    /// `Id`. A component that only one side has is one difference. The schemas need not be equal.
    ///
    /// # Errors
    /// If the snapshots are of two games.
    pub fn each_difference<'a>(
        &'a self,
        other: &'a Snapshot,
        mut report: impl FnMut(Difference<'a>),
    ) -> Result<(), Error> {
        other.header.schema.require_game(self.game(), "the snapshot")?;
        let mut walk = Walk {
            id: None,
            path: String::new(),
            is_one_schema: self.header.schema == other.header.schema,
            report: &mut report,
        };
        walk.roots(self.singletons(), other.singletons());
        merge(
            self.entities(),
            other.entities(),
            |entity| entity.id(),
            |id, left, right| {
                walk.id = Some(id);
                let components =
                    |side: Option<Entity<'a>>| side.into_iter().flat_map(Entity::components);
                walk.roots(components(left), components(right));
                if left.is_some() != right.is_some() && components(left.or(right)).next().is_none()
                {
                    let bare = |side: Option<Entity<'a>>| side.map(|_| Value::nothing());
                    (walk.report)(Difference {
                        id: Some(id),
                        path: String::new(),
                        left: bare(left),
                        right: bare(right),
                    });
                }
            },
        );
        Ok(())
    }

    /// Every field that differs from `other`, as [`Snapshot::each_difference`] finds them.
    ///
    /// # Errors
    /// If the snapshots are of two games.
    pub fn diff<'a>(&'a self, other: &'a Snapshot) -> Result<Vec<Difference<'a>>, Error> {
        let mut differences = Vec::new();
        self.each_difference(other, |difference| differences.push(difference))?;
        Ok(differences)
    }
}
