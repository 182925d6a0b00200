//! Turns what a designer wrote into the bytes of a value, by that value's shape.
//!
//! A value comes as layers: what the furthest base says, up to what the prototype itself says. The
//! fields of structs merge. For all else, the last layer counts.

use std::collections::BTreeSet;

use super::document::{Content, Node};
use super::place::Points;
use crate::state::codec::encode;
use crate::state::shape::{Kind, Shape};
use crate::state::short_fx::ShortFx;
use crate::{Angle, BitSet, Id, Name, Problem, State, Value};

/// The most that all prototypes and placed entities may hold together, with what each takes from its
/// base. Every value counts for 16 bytes more than it holds.
pub const MAX_PROTOTYPE_BYTES: usize = 64 << 20;

/// What each value counts for toward that limit.
pub(super) const VALUE_BYTES: usize = 16;

/// A value to be read, and what to blame if none of it was written.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub(super) shape: &'a Shape,
    pub(super) layers: &'a [&'a Node],
    pub(super) default: Option<Value<'a>>,
    pub(super) path: &'a str,
    pub(super) owner: &'a Node,
}

pub(super) struct Literal<'a> {
    pub(super) points: &'a Points,
    /// Whether fields may be missing, as in an abstract prototype.
    pub(super) is_partial: bool,
    /// Whether it is a command, which is written as a [`Value`] is: with `Id`s, and an angle in steps.
    pub(super) is_in_match: bool,
    /// What is left of [`MAX_PROTOTYPE_BYTES`].
    pub(super) budget: &'a mut usize,
    pub(super) bytes: Vec<u8>,
}

/// Takes `bytes` from what is left of [`MAX_PROTOTYPE_BYTES`].
pub(super) fn spend(budget: &mut usize, bytes: usize, blamed: &Node) -> Result<(), Problem> {
    *budget = budget.saturating_sub(bytes);
    if *budget > 0 {
        return Ok(());
    }
    Err(blamed.problem(format!(
        "the prototypes and placed entities hold more than {MAX_PROTOTYPE_BYTES} bytes in all"
    )))
}

fn has_fields(shape: &Shape, names: &[&str]) -> bool {
    matches!(shape.kind(), Kind::Record(fields) if fields.iter().map(|field| &field.0).eq(names))
}

fn is_point(shape: &Shape) -> bool {
    let Kind::Record(fields) = shape.kind() else { return false };
    has_fields(shape, &["x", "y"]) && fields.iter().all(|(_, axis)| *axis.kind() == Kind::Fx)
}

/// Whether a list can stand for these fields: a tuple's, or coordinates.
fn is_positional(fields: &[(String, Shape)]) -> bool {
    fields.iter().all(|(name, _)| ["x", "y", "z", "0", "1", "2", "3"].contains(&name.as_str()))
}

/// `fire_arrow` and `FireArrow` are one variant.
fn folded(name: &str) -> String {
    name.replace(['_', '-', ' '], "").to_lowercase()
}

impl Literal<'_> {
    fn put(&mut self, value: &impl State, blamed: &Node) -> Result<(), Problem> {
        self.put_bytes(&encode(value), blamed)
    }

    fn put_bytes(&mut self, bytes: &[u8], blamed: &Node) -> Result<(), Problem> {
        self.bytes.extend(bytes);
        spend(self.budget, bytes.len(), blamed)
    }

    /// Reads one node, which takes nothing from a base.
    fn item(&mut self, shape: &Shape, node: &Node, path: &str) -> Result<(), Problem> {
        self.read(Wanted { shape, layers: &[node], default: None, path, owner: node })
    }

    pub(super) fn read(&mut self, wanted: Wanted<'_>) -> Result<(), Problem> {
        let Wanted { shape, layers, path, owner, .. } = wanted;
        spend(self.budget, VALUE_BYTES * layers.len().max(1), owner)?;
        let Some(&node) = layers.last() else { return self.left_out(wanted) };
        match shape.kind() {
            Kind::Bool => match node.content {
                Content::Bool(truth) => self.put(&truth, node),
                _ => Err(node.is_not(path, "`true` or `false`")),
            },
            &Kind::Int { signed, bytes } => {
                let high = i128::MAX >> (128 - 8 * u32::from(bytes) - u32::from(!signed));
                let whole = node.whole(path, if signed { -high - 1 } else { 0 }, high)?;
                self.put_bytes(&whole.to_le_bytes()[..bytes.into()], node)
            }
            Kind::Fx => self.put(&node.number(path)?, node),
            Kind::ShortFx => match node.number(path)? {
                number if number.floor() == i32::from(number.floor() as i16) => {
                    self.put(&ShortFx::floor_of(number), node)
                }
                _ => Err(node.is_not(path, "from -32768 to 32767")),
            },
            Kind::Name => {
                let name = node.name(path)?.parse::<Name>();
                self.put(&name.map_err(|cause| node.problem(cause.to_string()))?, node)
            }
            Kind::Text => {
                let words = node.as_text().ok_or_else(|| node.is_not(path, "text in quotes"))?;
                self.put(&words.to_owned(), node)
            }
            Kind::Row { bytes, names } => {
                let name = node.name(path)?;
                spend(self.budget, names.len() / 8, node)?;
                let unknown = || {
                    let problem = node.problem(format!("`{path}` cannot be `{name}`"));
                    problem.suggesting(name, names.iter().map(String::as_str))
                };
                let row = names.iter().position(|known| known == name).ok_or_else(unknown)?;
                self.put_bytes(&row.to_le_bytes()[..(*bytes).into()], node)
            }
            Kind::Bits => {
                let mut set = BitSet::default();
                for item in node.items(path)? {
                    set.insert(item.whole(path, 0, u16::MAX.into())? as u32);
                }
                self.put(&set, node)
            }
            Kind::MaybeId if node.is_null() => self.put(&None::<Id>, node),
            Kind::Id | Kind::MaybeId if self.is_in_match => self.put(&node.id(path)?, node),
            Kind::Id | Kind::MaybeId | Kind::Flags(_) => {
                Err(node
                    .problem(format!("`{path}` exists only in a match, so a file cannot set it")))
            }
            Kind::Record(steps) if shape.is_angle() && self.is_in_match => {
                let Some(degrees) = node.get("degrees") else {
                    let help = "an angle is in steps of 2^32 to the turn, or `{\"degrees\": 90}`";
                    return self.item(&steps[0].1, node, path).map_err(|it| it.with_help(help));
                };
                node.allow_keys(path, &["degrees"])?;
                self.put(&Angle::from_degrees(degrees.number(path)?), node)
            }
            Kind::Record(_) if shape.is_angle() => {
                self.put(&Angle::from_degrees(node.number(path)?), node)
            }
            Kind::Record(_) if is_point(shape) && !matches!(node.content, Content::Table(_)) => {
                self.put(&self.points.point(node, path)?, node)
            }
            Kind::Record(fields) => self.record(fields, &[], wanted),
            Kind::Choice { variants, .. } => self.choice(variants, node, wanted),
            Kind::Option(inner) => self.option(inner, wanted),
            Kind::Array(item, count) => {
                match node.items(path)? {
                    items if items.len() == *count as usize => {
                        items.iter().try_for_each(|node| self.item(item, node, path))
                    }
                    items => Err(node
                        .problem(format!("`{path}` must have {count} items, not {}", items.len()))),
                }
            }
            Kind::List(item) if is_point(item) && node.as_text().is_some() => {
                self.put(&self.points.named(node)?.to_vec(), node)
            }
            Kind::List(item) => self.list(item, node, path),
            Kind::Map(entry) if self.is_in_match && node.entries(path).is_ok() => {
                self.map(entry, node, path)
            }
            Kind::Map(entry) if entry[1].size() == Some(0) => self.list(&entry[0], node, path),
            Kind::Map(entry) => self.map(entry, node, path),
        }
    }

    fn left_out(&mut self, wanted: Wanted<'_>) -> Result<(), Problem> {
        let Wanted { shape, default, path, owner, .. } = wanted;
        if let Some(default) = default {
            return self.put_bytes(default.bytes, owner);
        }
        let is_optional = matches!(
            shape.kind(),
            Kind::Bool
                | Kind::MaybeId
                | Kind::Option(_)
                | Kind::List(_)
                | Kind::Map(_)
                | Kind::Bits
        );
        if is_optional || self.is_partial || shape.size() == Some(0) {
            let mut simplest = Vec::new();
            shape.append_simplest(&mut simplest);
            return self.put_bytes(&simplest, owner);
        }
        Err(match shape.kind() {
            _ if self.is_in_match => owner.problem(format!("`{path}` is missing")),
            Kind::Id => {
                owner.problem(format!("`{path}` is an `Id`, which a file cannot hold")).with_help(
                    "make the field an `Option<Id>`, or give this component to `instantiate`",
                )
            }
            _ => owner
                .problem(format!("`{path}` is missing"))
                .with_help("write it here, or in a prototype that this one extends"),
        })
    }

    /// Reads a struct, of which the `private` fields cannot be written.
    pub(super) fn record(
        &mut self,
        fields: &[(String, Shape)],
        private: &[&str],
        wanted: Wanted<'_>,
    ) -> Result<(), Problem> {
        let Wanted { layers, default, path, .. } = wanted;
        let names = fields.iter().map(|(name, _)| name.as_str());
        let known = Vec::from_iter(names.filter(|name| !private.contains(name)));
        for layer in layers {
            match &layer.content {
                Content::Bool(true) => {}
                Content::List(items) if private.is_empty() && is_positional(fields) => {
                    if items.len() != fields.len() {
                        let (wanted, found) = (fields.len(), items.len());
                        return Err(layer
                            .problem(format!("`{path}` must have {wanted} items, not {found}")));
                    }
                }
                Content::Table(_) => layer.allow_keys(path, &known)?,
                Content::Text(_) if is_point(wanted.shape) => {
                    let help = "write both numbers, or the name of another point";
                    return Err(layers[layers.len() - 1]
                        .problem(format!(
                            "`{path}` is a named point in the base, so it has no parts"
                        ))
                        .with_help(help));
                }
                _ => {
                    let help = match (layer.is(false), known.first()) {
                        (true, _) if !self.is_in_match => {
                            "to leave out a base's component, name it in `without = [..]`"
                                .to_owned()
                        }
                        (_, Some(_)) => format!("its keys are `{}`", known.join("`, `")),
                        (_, None) => "it has nothing to set: write `{}`".to_owned(),
                    };
                    return Err(layer.is_not(path, "a table, in `{ .. }`").with_help(help));
                }
            }
        }
        let owner = layers.last().copied().unwrap_or(wanted.owner);
        let mut defaults = default.into_iter().flat_map(Value::parts).map(|(_, part)| part);
        for (index, (name, shape)) in fields.iter().enumerate() {
            let layers = Vec::from_iter(layers.iter().filter_map(|layer| match &layer.content {
                Content::List(items) => items.get(index),
                _ => layer.get(name),
            }));
            let (layers, path) = (&layers[..], &format!("{path}.{name}"));
            self.read(Wanted { shape, layers, default: defaults.next(), path, owner })?;
        }
        Ok(())
    }

    /// Reads `"Variant"` or `{ Variant = .. }`. A base counts as long as it has the same variant.
    fn choice(
        &mut self,
        variants: &[(String, Shape)],
        node: &Node,
        wanted: Wanted<'_>,
    ) -> Result<(), Problem> {
        let path = wanted.path;
        let names = || variants.iter().map(|(name, _)| name.as_str());
        let (mut chosen, mut layers) = (None, Vec::new());
        for layer in wanted.layers {
            let (key, value) = match &layer.content {
                Content::Text(_) => (*layer, None),
                Content::Table(entries) if entries.len() == 1 => {
                    (&entries[0].key, Some(&entries[0].value))
                }
                _ => {
                    return Err(layer.is_not(
                        path,
                        &format!("one of `{}`", Vec::from_iter(names()).join("`, `")),
                    ));
                }
            };
            let written = key.name(path)?;
            let exact = names().position(|name| name == written);
            let plain = folded(written);
            let tag = exact.or_else(|| names().position(|name| folded(name) == plain));
            let tag = tag.ok_or_else(|| key.unknown(&format!("`{path}` named"), names()))?;
            if chosen.replace(tag) != Some(tag) {
                layers.clear();
            }
            layers.extend(value);
        }
        let tag = chosen.unwrap_or(0);
        let (name, shape) = &variants[tag];
        self.put(&(tag as u8), node)?;
        let inner = Wanted {
            shape,
            layers: &layers,
            default: None,
            path: &format!("{path}.{name}"),
            owner: node,
        };
        self.read(inner)?;
        self.put_bytes(&vec![0; wanted.shape.padding(shape)], node)
    }

    /// `false` or `null` is none, and drops what the bases said.
    fn option(&mut self, shape: &Shape, wanted: Wanted<'_>) -> Result<(), Problem> {
        let is_none =
            |layer: &&Node| layer.is_null() || layer.is(false) && *shape.kind() != Kind::Bool;
        let layers = wanted.layers.rsplit(is_none).next().unwrap_or_default();
        if layers.is_empty() {
            return self.left_out(Wanted { default: None, ..wanted });
        }
        self.put(&true, wanted.owner)?;
        let is_nested = matches!(shape.kind(), Kind::Option(_) | Kind::MaybeId);
        if let Some(inner) = layers[0].get("Some").filter(|_| is_nested && self.is_in_match) {
            layers[0].allow_keys(wanted.path, &["Some"])?;
            return self.item(shape, inner, wanted.path);
        }
        let default =
            wanted.default.filter(|it| it.is_true() && matches!(shape.kind(), Kind::Record(_)));
        self.read(Wanted { shape, layers, default: default.map(Value::unwrapped), ..wanted })
    }

    fn list(&mut self, item: &Shape, node: &Node, path: &str) -> Result<(), Problem> {
        let items = node.items(path)?;
        self.put(&(items.len() as u32), node)?;
        items.iter().try_for_each(|node| self.item(item, node, path))
    }

    /// A map's keys and values. A command can list them in pairs, since a key of JSON is only text.
    fn entries<'n>(&self, node: &'n Node, path: &str) -> Result<Vec<[&'n Node; 2]>, Problem> {
        let pair = |item: &'n Node| match item.items(path) {
            Ok([key, value]) => Ok([key, value]),
            _ => Err(item.problem(format!("each entry of `{path}` must be `[key, value]`"))),
        };
        match &node.content {
            Content::List(items) if self.is_in_match => items.iter().map(pair).collect(),
            _ => Ok(node.entries(path)?.iter().map(|it| [&it.key, &it.value]).collect()),
        }
    }

    fn map(&mut self, [key, value]: &[Shape; 2], node: &Node, path: &str) -> Result<(), Problem> {
        let (entries, mut seen) = (self.entries(node, path)?, BTreeSet::new());
        self.put(&(entries.len() as u32), node)?;
        for [key_node, value_node] in entries {
            let start = self.bytes.len();
            self.item(key, key_node, path)?;
            if !seen.insert(self.bytes[start..].to_vec()) {
                return Err(key_node.problem(format!("`{path}` has this key twice")));
            }
            self.item(value, value_node, path)?;
        }
        Ok(())
    }
}
