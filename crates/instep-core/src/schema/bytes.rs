//! A schema as files hold it. The only user of bincode.
//!
//! Nothing here is recursive or zero-sized, and all text is borrowed from the input, so a false
//! length can cause neither a large allocation nor a long loop.

use bincode::config::{self, Config};
use serde::{Deserialize, Serialize};

use super::{Entry, MAX_STATE_TYPES, StateSchema};
use crate::state::shape::{Kind, MAX_STATE_DEPTH, Shape, check_name};

fn format() -> impl Config {
    config::standard().with_little_endian().with_fixed_int_encoding()
}

/// A shape, with its parts in the nodes that follow.
#[derive(Serialize, Deserialize)]
pub(crate) enum Node<'a> {
    Bool,
    Int { signed: bool, bytes: u8 },
    Fx,
    Id,
    Name,
    Text,
    Bits,
    Flags(#[serde(borrow)] Vec<&'a str>),
    Record(Vec<&'a str>),
    Choice { names: Vec<&'a str>, padded: bool },
    Option,
    Array(u32),
    List,
    Map,
    ShortFx,
    MaybeId,
    Row { bytes: u8, names: Vec<&'a str> },
}

fn flatten<'a>(shape: &'a Shape, nodes: &mut Vec<Node<'a>>) {
    let names =
        |parts: &'a [(String, Shape)]| parts.iter().map(|(name, _)| name.as_str()).collect();
    let shapes = |parts: &'a [(String, Shape)]| parts.iter().map(|(_, shape)| shape).collect();
    let (node, parts): (Node<'a>, Vec<&Shape>) = match shape.kind() {
        Kind::Bool => (Node::Bool, vec![]),
        &Kind::Int { signed, bytes } => (Node::Int { signed, bytes }, vec![]),
        Kind::Fx => (Node::Fx, vec![]),
        Kind::ShortFx => (Node::ShortFx, vec![]),
        Kind::Id => (Node::Id, vec![]),
        Kind::MaybeId => (Node::MaybeId, vec![]),
        Kind::Row { bytes, names } => {
            (Node::Row { bytes: *bytes, names: names.iter().map(String::as_str).collect() }, vec![])
        }
        Kind::Name => (Node::Name, vec![]),
        Kind::Text => (Node::Text, vec![]),
        Kind::Bits => (Node::Bits, vec![]),
        Kind::Flags(flags) => (Node::Flags(flags.iter().map(String::as_str).collect()), vec![]),
        Kind::Record(fields) => (Node::Record(names(fields)), shapes(fields)),
        Kind::Choice { variants, padded } => {
            (Node::Choice { names: names(variants), padded: *padded }, shapes(variants))
        }
        Kind::Option(inner) => (Node::Option, vec![inner]),
        Kind::Array(item, count) => (Node::Array(*count), vec![item]),
        Kind::List(item) => (Node::List, vec![item]),
        Kind::Map(entry) => (Node::Map, entry.iter().collect()),
    };
    nodes.push(node);
    parts.into_iter().for_each(|part| flatten(part, nodes));
}

fn assemble(nodes: &mut std::vec::IntoIter<Node<'_>>, depth: u32) -> Option<Shape> {
    let node = nodes.next().filter(|_| depth <= MAX_STATE_DEPTH)?;
    let mut part = || assemble(nodes, depth + 1);
    let mut named = |names: Vec<&str>| {
        names.into_iter().map(|name| Some((name.to_owned(), part()?))).collect::<Option<_>>()
    };
    Some(Shape::new(match node {
        Node::Bool => Kind::Bool,
        Node::Int { signed, bytes } => Kind::Int { signed, bytes },
        Node::Fx => Kind::Fx,
        Node::ShortFx => Kind::ShortFx,
        Node::Id => Kind::Id,
        Node::MaybeId => Kind::MaybeId,
        Node::Row { bytes, names } => {
            Kind::Row { bytes, names: names.into_iter().map(str::to_owned).collect() }
        }
        Node::Name => Kind::Name,
        Node::Text => Kind::Text,
        Node::Bits => Kind::Bits,
        Node::Flags(flags) => Kind::Flags(flags.into_iter().map(str::to_owned).collect()),
        Node::Record(names) => Kind::Record(named(names)?),
        Node::Choice { names, padded } => Kind::Choice { variants: named(names)?, padded },
        Node::Option => Kind::Option(Box::new(part()?)),
        Node::Array(count) => Kind::Array(Box::new(part()?), count),
        Node::List => Kind::List(Box::new(part()?)),
        Node::Map => Kind::Map(Box::new([part()?, part()?])),
    }))
}

pub(crate) type FlatEntries<'a> = Vec<(&'a str, Vec<Node<'a>>)>;

pub(crate) fn flat_entries(entries: &[Entry]) -> FlatEntries<'_> {
    let mut flat: Vec<_> = entries.iter().map(|entry| (entry.key.as_str(), Vec::new())).collect();
    entries.iter().zip(&mut flat).for_each(|(entry, (_, nodes))| flatten(&entry.shape, nodes));
    flat
}

pub(crate) fn read_entries(flat: FlatEntries<'_>) -> Result<Vec<Entry>, String> {
    if flat.len() > MAX_STATE_TYPES || !flat.is_sorted_by(|a, b| a.0 < b.0) {
        return Err("the schema's keys are too many, or out of order".to_owned());
    }
    let read = |(key, nodes): (&str, Vec<Node<'_>>)| {
        check_name(key).map_err(|cause| format!("in the schema, {cause}"))?;
        let nodes = &mut nodes.into_iter();
        let shape =
            assemble(nodes, 0).filter(|_| nodes.len() == 0).ok_or("its parts do not add up");
        let shape = shape.and_then(|shape| shape.check_layout(0).map(|()| shape));
        shape
            .map(|shape| Entry { key: key.to_owned(), shape })
            .map_err(|cause| format!("in the schema of `{key}`, {cause}"))
    };
    flat.into_iter().map(read).collect()
}

pub(crate) fn append(plain: &impl Serialize, to: &mut Vec<u8>) {
    bincode::serde::encode_into_std_write(plain, to, format())
        .expect("writing plain data to memory cannot fail");
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, String> {
    let (plain, length) = bincode::serde::borrow_decode_from_slice(bytes, format())
        .map_err(|cause| format!("it does not decode: {cause}"))?;
    if length == bytes.len() { Ok(plain) } else { Err("bytes are left over".to_owned()) }
}

pub(crate) fn write_schema(state: &StateSchema, command: &Entry) -> Vec<u8> {
    let lists = [&state.components, &state.singletons, std::slice::from_ref(command)];
    let mut bytes = Vec::new();
    append(&(&state.game, lists.map(flat_entries)), &mut bytes);
    bytes
}

pub(crate) fn read_schema(bytes: &[u8]) -> Result<(StateSchema, Entry), String> {
    let (game, lists): (&str, [FlatEntries<'_>; 3]) = parse(bytes)?;
    let [components, singletons, commands] = lists.map(read_entries);
    let [command] = commands?.try_into().map_err(|_| "it has not one type of command")?;
    Ok((
        StateSchema { game: game.to_owned(), components: components?, singletons: singletons? },
        command,
    ))
}
