//! New bytes for a value: what editing a snapshot puts in its place.

use super::value::Value;
use crate::state::codec::encode;
use crate::state::shape::Kind;
use crate::state::short_fx::ShortFx;
use crate::{BitSet, Fx, Id, Name, suggestion};

impl Value<'_> {
    fn with_truth(self, truth: bool) -> Vec<u8> {
        let bit = self.bit.unwrap_or(0);
        vec![self.bytes[0] & !(1 << bit) | u8::from(truth) << bit]
    }

    /// The bytes of the value that `text` describes.
    pub(crate) fn parsed(self, text: &str) -> Result<Vec<u8>, String> {
        let refusal = |wanted: &str| format!("`{text}` is not {wanted}");
        let mut bytes = Vec::new();
        match self.shape.kind() {
            Kind::Bool => {
                bytes = self.with_truth(text.parse().map_err(|_| refusal("`true` or `false`"))?)
            }
            Kind::Int { signed, bytes: width } => {
                let number: i128 = text.parse().map_err(|_| refusal("a whole number"))?;
                bytes.extend(&number.to_le_bytes()[..usize::from(*width)]);
                if Value::new(self.shape, &bytes).integer(*signed) != number {
                    return Err(refusal("within this field's range"));
                }
            }
            Kind::Row { bytes: width, names } => {
                let by_number = || text.parse().ok().filter(|&row| row < names.len());
                let row = names
                    .iter()
                    .position(|name| name == text)
                    .or_else(by_number)
                    .ok_or_else(|| {
                        let help = suggestion(text, names.iter().map(String::as_str));
                        format!("{}: {}", refusal("a row of the table"), help.unwrap_or_default())
                    })?;
                bytes.extend(&row.to_le_bytes()[..usize::from(*width)]);
            }
            Kind::Fx => bytes = encode(&text.parse::<Fx>().map_err(|error| error.to_string())?),
            Kind::ShortFx => {
                let number = text.parse::<Fx>().map_err(|error| error.to_string())?;
                i16::try_from(number.floor())
                    .map_err(|_| refusal("a number from -32768 up to 32768"))?;
                bytes = encode(&ShortFx::floor_of(number));
            }
            Kind::Option(_) | Kind::MaybeId if text == "None" => {
                self.shape.append_simplest(&mut bytes)
            }
            Kind::Id | Kind::MaybeId => {
                let id = text.trim_start_matches('#').parse().ok().and_then(Id::new);
                bytes = encode(&id.ok_or_else(|| refusal("an id"))?);
            }
            Kind::Name => bytes = encode(&text.parse::<Name>().map_err(|error| error.to_string())?),
            Kind::Text => bytes = encode(&text.to_owned()),
            Kind::Option(inner) => {
                inner.append_simplest(&mut bytes);
                bytes = [vec![1], Value::new(inner, &bytes).parsed(text)?].concat();
            }
            Kind::Choice { variants, .. } => {
                let names = || variants.iter().map(|(name, _)| name.as_str());
                let help = || {
                    format!(
                        "{}: {}",
                        refusal("a variant"),
                        suggestion(text, names()).unwrap_or_default()
                    )
                };
                let tag = names().position(|name| name == text).ok_or_else(help)?;
                self.shape.append_variant(tag as u8, &variants[tag].1, &mut bytes);
            }
            _ => return Err("it has several parts: set them one at a time".to_owned()),
        }
        Ok(bytes)
    }

    /// The bytes of a value as near to this one as can be, but not equal. None for a value that
    /// is no more than its parts.
    pub(crate) fn nudged(self) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        match self.shape.kind() {
            Kind::Bool => bytes = self.with_truth(!self.is_true()),
            Kind::Int { .. } => {
                bytes.extend(self.bytes);
                bytes[0] ^= 1;
            }
            Kind::Row { bytes: width, names } if names.len() > 1 => {
                let next = (self.integer(false) as usize + 1) % names.len();
                bytes.extend(&next.to_le_bytes()[..usize::from(*width)]);
            }
            Kind::Fx => {
                let number = self.typed::<Fx>()?;
                bytes = encode(&number.checked_add(Fx::DELTA).unwrap_or(number - Fx::DELTA));
            }
            Kind::ShortFx => {
                let bits = self.typed::<i32>()?;
                bytes = encode(&bits.checked_add(1).unwrap_or_else(|| bits - 1));
            }
            Kind::Id => {
                let number = self.typed::<Id>()?.get();
                bytes = encode(&if number == 1 { 2 } else { number - 1 });
            }
            Kind::MaybeId => bytes = encode(&u64::from(self.integer(false) == 0)),
            Kind::Name => bytes = encode(&Name::new(if self.bytes[0] == 0 { "x" } else { "" })),
            Kind::Text => bytes = encode(&(self.typed::<String>()? + "x")),
            Kind::Bits => {
                let mut set = self.typed::<BitSet>()?;
                let _ = set.insert(0) || set.remove(0);
                bytes = encode(&set);
            }
            Kind::Option(_) if self.is_true() => self.shape.append_simplest(&mut bytes),
            Kind::Option(inner) => self.shape.append_variant(1, inner, &mut bytes),
            Kind::Choice { variants, .. } if variants.len() > 1 => {
                let tag = (usize::from(self.bytes[0]) + 1) % variants.len();
                self.shape.append_variant(tag as u8, &variants[tag].1, &mut bytes);
            }
            Kind::List(item) => bytes = self.resized(|bytes| item.append_simplest(bytes)),
            Kind::Map(entry) => {
                bytes =
                    self.resized(|bytes| entry.iter().for_each(|half| half.append_simplest(bytes)))
            }
            Kind::Choice { .. }
            | Kind::Row { .. }
            | Kind::Flags(_)
            | Kind::Record(_)
            | Kind::Array(..) => {
                return None;
            }
        }
        Some(bytes)
    }

    /// This list or map without its last item, or with one item if it has none.
    fn resized(self, append_item: impl Fn(&mut Vec<u8>)) -> Vec<u8> {
        let Some(kept) = self.count().checked_sub(1) else {
            let mut bytes = encode(&1u32);
            append_item(&mut bytes);
            return bytes;
        };
        let mut bytes = encode(&(kept as u32));
        if let Some((_, last)) = self.parts().take(kept).last() {
            bytes.extend(&self.bytes[bytes.len()..last.offset - self.offset + last.bytes.len()]);
        }
        bytes
    }
}
