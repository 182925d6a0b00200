//! Where an entity is put, and the points that a map names.

use std::collections::BTreeMap;

use super::document::{Content, Entry, Node};
use crate::{Angle, Problem, Vec2};

/// Where a prototype is spawned, for which team, and which way it faces. What is `None` stays as the
/// prototype has it. A `Vec2` converts to one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The position of its centre, in metres.
    pub at: Option<Vec2>,
    /// Its team.
    pub team: Option<u8>,
    /// Its heading.
    pub facing: Option<Angle>,
}

impl Place {
    /// A position.
    pub fn at(at: Vec2) -> Place {
        Place { at: Some(at), ..Place::default() }
    }

    /// The same, for a team.
    #[must_use]
    pub fn with_team(self, team: u8) -> Place {
        Place { team: Some(team), ..self }
    }

    /// The same, with a heading.
    #[must_use]
    pub fn with_facing(self, facing: Angle) -> Place {
        Place { facing: Some(facing), ..self }
    }
}

impl From<Vec2> for Place {
    fn from(at: Vec2) -> Place {
        Place::at(at)
    }
}

/// The points and paths that `[points]` names. It is an asset: take `Asset<Points>` in a system.
#[doc(alias("waypoints", "markers", "spawn points"))]
#[derive(Clone, Debug, Default)]
pub struct Points(BTreeMap<String, Vec<Vec2>>);

impl Points {
    /// The point with this name, or the start of the path.
    pub fn get(&self, name: &str) -> Option<Vec2> {
        self.path(name)?.first().copied()
    }

    /// The path with this name. A single point is a path of one.
    pub fn path(&self, name: &str) -> Option<&[Vec2]> {
        self.0.get(name).map(Vec::as_slice)
    }

    /// Every name and its points, in the order of the names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[Vec2])> {
        self.0.iter().map(|(name, path)| (name.as_str(), path.as_slice()))
    }

    pub(super) fn add(&mut self, entry: &Entry) -> Result<(), Problem> {
        let name = entry.name();
        let is_number = |node: &Node| node.number(name).is_ok();
        let path = match &entry.value.content {
            Content::List(items) if items.first().is_some_and(|first| !is_number(first)) => {
                items.iter().map(|item| self.point(item, name)).collect::<Result<_, _>>()?
            }
            _ => vec![self.point(&entry.value, name)?],
        };
        match self.0.insert(name.to_owned(), path) {
            None => Ok(()),
            Some(_) => Err(entry.key.problem(format!("there is already a point `{name}`"))),
        }
    }

    /// The path that a text names.
    pub(super) fn named(&self, node: &Node) -> Result<&[Vec2], Problem> {
        let path = node.as_text().and_then(|name| self.path(name));
        path.ok_or_else(|| node.unknown("point", self.0.keys().map(String::as_str)))
    }

    /// Reads `[x, y]`, `{ x = .., y = .. }` or a point's name.
    pub(super) fn point(&self, node: &Node, path: &str) -> Result<Vec2, Problem> {
        let refusal = || node.is_not(path, "a point, as `[x, y]` or by its name");
        let (x, y) = match &node.content {
            Content::Text(name) => {
                let &[point] = self.named(node)? else {
                    return Err(
                        node.problem(format!("`{name}` is a path, and `{path}` is one point"))
                    );
                };
                return Ok(point);
            }
            Content::List(items) if items.len() == 2 => (&items[0], &items[1]),
            Content::List(items) => {
                let count = items.len();
                let problem = node.problem(format!("`{path}` must have 2 numbers, not {count}"));
                return Err(problem.with_help("a decimal has a point, as in `[1.5, 2]`"));
            }
            Content::Table(_) => {
                node.allow_keys(path, &["x", "y"])?;
                node.get("x").zip(node.get("y")).ok_or_else(refusal)?
            }
            _ => return Err(refusal()),
        };
        Ok(Vec2::new(x.number(path)?, y.number(path)?))
    }
}

/// How long a chain of points can be, of which each is only another's name.
const MAX_ALIASES: usize = 32;

/// The entries of `[points]`, each after the points that it names.
pub(super) fn named_first(entries: &[Entry]) -> Vec<&Entry> {
    let values = BTreeMap::from_iter(entries.iter().map(|entry| (entry.name(), &entry.value)));
    let rank = |node: &Node| match &node.content {
        Content::List(items) if items.iter().any(|item| item.number("").is_err()) => usize::MAX,
        _ => std::iter::successors(Some(node), |node| values.get(node.as_text()?).copied())
            .take(MAX_ALIASES)
            .count(),
    };
    let mut ordered = Vec::from_iter(entries);
    ordered.sort_by_cached_key(|entry| rank(&entry.value));
    ordered
}
