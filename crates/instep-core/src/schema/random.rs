//! Random commands, made from their shape; and the variants that a command has.

use std::collections::BTreeSet;

use super::value::Value;
use super::whole::Schema;
use crate::input::Decoded;
use crate::state::reader::Reader;
use crate::state::shape::{Kind, NAME_BYTES, Shape};
use crate::{Draws, Id, Input, Player, Random};

/// Once a command is this long, its lists are empty.
const FULL_BYTES: usize = 4096;
const LENGTHS: [u32; 12] = [0, 1, 1, 1, 1, 1, 1, 2, 2, 3, 8, 100];
const TEXTS: [&str; 7] = ["", "a", "0", "-1", "1,5", "a b", "ß∞"];
/// One number in this many is extreme.
const EXTREME: u32 = 4;
/// One `Id` in this many may name no entity.
const STRAY: u32 = 12;

struct Maker<'a> {
    draws: &'a mut Draws,
    /// Live entities, by the components that they have.
    groups: &'a [Vec<Id>],
    /// The group that the present list takes its entities from.
    group: Option<&'a [Id]>,
    bytes: Vec<u8>,
}

impl<'a> Maker<'a> {
    fn pick<T: Copy + Default>(&mut self, items: &[T]) -> T {
        self.draws.pick(items).copied().unwrap_or_default()
    }

    fn put(&mut self, number: i128, bytes: usize) {
        self.bytes.extend(&number.to_le_bytes()[..bytes]);
    }

    fn zeros(&mut self, count: usize) {
        self.bytes.resize(self.bytes.len() + count, 0);
    }

    /// A number from `least` to `most`. An ordinary one is a small multiple of `one`.
    fn number(&mut self, least: i128, most: i128, one: i128) -> i128 {
        if self.draws.below(EXTREME) == 0 {
            let any = i128::from(self.draws.bits().cast_signed());
            let any = if least < 0 { any % most } else { any & most };
            return self.pick(&[least, most, most - 1, most / 2 + 1, 0, 1, -1, any]).max(least);
        }
        let scale = self.pick(&[2, 4, 16, 32, 64, 256]);
        let fraction = i128::from(self.draws.bits()) % one * i128::from(self.draws.below(2));
        (i128::from(self.draws.below(scale)) * one + fraction).min(most)
    }

    fn any_group(&mut self) -> Option<&'a [Id]> {
        self.draws.pick(self.groups).map(Vec::as_slice)
    }

    fn id(&mut self) -> i128 {
        let group = self.group.or_else(|| self.any_group()).unwrap_or_default();
        let live = self.draws.pick(group).map_or(1, |id| id.get());
        if self.draws.below(STRAY) > 0 {
            return live.into();
        }
        let earlier = 1 + self.draws.bits() % live;
        self.pick(&[earlier, earlier, live.saturating_add(1000), u64::MAX]).into()
    }

    fn variant(&mut self, whole: &Shape, variants: &[(String, Shape)], number: usize) {
        let (tag, (_, variant)) = (number % variants.len(), &variants[number % variants.len()]);
        self.bytes.push(tag as u8);
        self.value(variant);
        self.zeros(whole.padding(variant));
    }

    fn value(&mut self, shape: &Shape) {
        let (size, is_set) = (shape.size().unwrap_or(0), self.draws.below(2) == 1);
        match shape.kind() {
            Kind::Bool => self.bytes.push(is_set.into()),
            Kind::Int { signed, .. } => {
                let most = i128::MAX >> (127 + usize::from(*signed) - 8 * size);
                let number = self.number(if *signed { -most - 1 } else { 0 }, most, 1);
                self.put(number, size);
            }
            Kind::Fx | Kind::ShortFx => {
                let most = i128::MAX >> (128 - 8 * size);
                let number = self.number(-most, most, 1 << (4 * size));
                self.put(number, size);
            }
            Kind::MaybeId if !is_set => self.zeros(size),
            Kind::Id | Kind::MaybeId => {
                let id = self.id();
                self.put(id, size);
            }
            Kind::Row { names, .. } => {
                let row = self.draws.below(names.len() as u32);
                self.put(row.into(), size);
            }
            Kind::Name => {
                let text = self.pick(&TEXTS);
                self.bytes.extend(text.as_bytes());
                self.zeros(NAME_BYTES - text.len());
            }
            Kind::Text => {
                let text = self.pick(&TEXTS).repeat(self.pick(&LENGTHS) as usize);
                self.put(text.len() as i128, size_of::<u32>());
                self.bytes.extend(text.as_bytes());
            }
            Kind::Bits => {
                let byte = 1 + self.draws.below(u8::MAX.into()) as u8;
                self.put(is_set.into(), size_of::<u32>());
                self.bytes.extend(is_set.then_some(byte));
            }
            Kind::Flags(names) => {
                for eight in names.chunks(8) {
                    self.bytes.push(self.draws.below(1 << eight.len()) as u8);
                }
            }
            Kind::Record(fields) => fields.iter().for_each(|(_, field)| self.value(field)),
            Kind::Choice { variants, .. } => {
                let number = self.draws.below(variants.len() as u32);
                self.variant(shape, variants, number as usize);
            }
            Kind::Option(inner) => {
                self.bytes.push(is_set.into());
                if is_set { self.value(inner) } else { self.zeros(inner.size().unwrap_or(0)) }
            }
            Kind::Array(item, count) => (0..*count).for_each(|_| self.value(item)),
            Kind::List(item) => {
                let count = if self.bytes.len() < FULL_BYTES { self.pick(&LENGTHS) } else { 0 };
                let (group, outer) = (self.any_group(), self.group);
                self.put(count.into(), size_of::<u32>());
                self.group = group;
                (0..count).for_each(|_| self.value(item));
                self.group = outer;
            }
            // Only the type knows the order of its keys.
            Kind::Map(entry) => {
                self.put(is_set.into(), size_of::<u32>());
                entry.iter().filter(|_| is_set).for_each(|half| self.value(half));
            }
        }
    }
}

fn below(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

fn list_variants(shape: &Shape, path: &str, into: &mut BTreeSet<String>) {
    match shape.kind() {
        Kind::Choice { variants, .. } => {
            for (name, variant) in variants {
                list_variants(variant, &below(path, name), into);
                into.insert(below(path, name));
            }
        }
        Kind::Record(fields) => fields.iter().for_each(|(_, it)| list_variants(it, path, into)),
        Kind::Option(item) | Kind::Array(item, _) | Kind::List(item) => {
            list_variants(item, path, into)
        }
        Kind::Map(entry) => list_variants(&entry[1], path, into),
        _ => {}
    }
}

fn strike_variants(value: Value<'_>, path: &str, from: &mut BTreeSet<String>) {
    let value = value.unwrapped();
    match value.variant().filter(|_| matches!(value.shape.kind(), Kind::Choice { .. })) {
        Some((name, inner)) => {
            from.remove(&below(path, name));
            strike_variants(inner, &below(path, name), from);
        }
        None => value.parts().for_each(|(_, part)| strike_variants(part, path, from)),
    }
}

impl Schema {
    /// What the paths of the command's variants start with: its key, unless it is an enum.
    fn command_root(&self) -> &str {
        if let Kind::Choice { .. } = self.command.shape.kind() { "" } else { &self.command.key }
    }

    /// A random command, of the variant with this number if the command is an enum. Most of its
    /// `Id`s are from `groups`, and some of its numbers are extreme.
    #[doc(hidden)]
    pub fn random_command(
        &self,
        sender: Player,
        variant: usize,
        groups: &[Vec<Id>],
        draws: &mut Draws,
    ) -> Input {
        let (mut maker, shape) =
            (Maker { draws, groups, group: None, bytes: Vec::new() }, &self.command.shape);
        match shape.kind() {
            Kind::Choice { variants, .. } => maker.variant(shape, variants, variant),
            _ => maker.value(shape),
        }
        Input::of_command(sender, &maker.bytes)
    }

    /// Every variant that a command can have, and those within it: `Order`, `Order.Attack`.
    #[doc(hidden)]
    pub fn command_variants(&self) -> BTreeSet<String> {
        let root = self.command_root();
        let mut all = BTreeSet::from_iter((!root.is_empty()).then(|| root.to_owned()));
        list_variants(&self.command.shape, root, &mut all);
        all
    }

    /// Removes from such a set the variants that an input has.
    #[doc(hidden)]
    pub fn strike_variants(&self, input: &Input, from: &mut BTreeSet<String>) {
        let shape = &self.command.shape;
        let command = |bytes| shape.check(&mut Reader::plain(bytes)).map(|()| bytes);
        if let Ok(Decoded::Game(bytes)) = input.decode(command) {
            from.remove(self.command_root());
            strike_variants(Value::new(shape, bytes), self.command_root(), from);
        }
    }
}
