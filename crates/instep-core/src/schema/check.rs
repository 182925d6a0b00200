//! Checking bytes against a shape.

use std::slice::ChunksExact;

use crate::state::reader::{Malformed, Reader};
use crate::state::shape::{Kind, Shape, Shaper};
use crate::versions::Versions;
use crate::{BitSet, Fx, Id, Name, State};

impl Shape {
    /// The shape of a type under a rules version.
    ///
    /// # Errors
    /// If the type is recursive or too deep, or holds a `RowId`.
    pub fn of<T: State>(version: Versions) -> Result<Shape, String> {
        Shaper::run(version, &[], T::shape)
    }

    /// Reads past one value, checking it.
    ///
    /// # Errors
    /// If the bytes are not a value of this shape.
    #[inline]
    pub fn check(&self, from: &mut Reader<'_>) -> Result<(), Malformed> {
        let are_clear =
            |(spare, bytes)| u128::from_ne_bytes(spare) & u128::from_ne_bytes(bytes) == 0;
        let next = from.rest().first_chunk().copied();
        match self.size() {
            Some(size) if self.is_plain || self.spare_bits.zip(next).is_some_and(are_clear) => {
                from.take(size).map(drop)
            }
            _ => self.check_parts(from),
        }
    }

    fn check_parts(&self, from: &mut Reader<'_>) -> Result<(), Malformed> {
        match self.kind() {
            Kind::Bool => bool::decode(from).map(drop),
            Kind::Int { bytes, .. } => from.take(usize::from(*bytes)).map(drop),
            Kind::Row { bytes, names } => {
                let number = from.take(usize::from(*bytes))?;
                let row = number.iter().rfold(0, |row, &byte| row << 8 | usize::from(byte));
                if row < names.len() { Ok(()) } else { Err(Malformed::Row) }
            }
            Kind::Fx => Fx::decode(from).map(drop),
            Kind::ShortFx => i32::decode(from).map(drop),
            Kind::Id => Id::decode(from).map(drop),
            Kind::MaybeId => u64::decode(from).map(drop),
            Kind::Name => Name::decode(from).map(drop),
            Kind::Text => String::decode(from).map(drop),
            Kind::Bits => BitSet::decode(from).map(drop),
            Kind::Flags(names) => match from.take(names.len().div_ceil(8))? {
                [.., last] if names.len() % 8 != 0 && last >> (names.len() % 8) != 0 => {
                    Err(Malformed::Padding)
                }
                _ => Ok(()),
            },
            Kind::Record(fields) => fields.iter().try_for_each(|(_, field)| field.check(from)),
            Kind::Choice { variants, .. } => {
                let (_, variant) =
                    variants.get(usize::from(from.byte()?)).ok_or(Malformed::Variant)?;
                variant.check(from)?;
                from.zeros(self.padding(variant))
            }
            Kind::Option(inner) if bool::decode(from)? => inner.check(from),
            Kind::Option(inner) => from.zeros(inner.size().unwrap_or(0)),
            Kind::Array(item, count) => item.check_many(*count as usize, from),
            Kind::List(item) => item.check_many(from.count()?, from),
            Kind::Map(entry) => (0..from.count()?)
                .try_for_each(|_| entry.iter().try_for_each(|half| half.check(from))),
        }
    }

    pub(crate) fn check_many(&self, count: usize, from: &mut Reader<'_>) -> Result<(), Malformed> {
        match self.size() {
            Some(size) if self.is_plain => from.take(size.saturating_mul(count)).map(drop),
            _ => (0..count).try_for_each(|_| self.check(from)),
        }
    }

    /// Whether a value of this shape, which has a fixed size, starts `offset` bytes into each of
    /// the rows. It goes field by field, so that the shape is walked once for them all.
    pub(crate) fn is_in_every(&self, rows: &ChunksExact<'_, u8>, offset: usize) -> bool {
        let cells = || rows.clone().map(|row| &row[offset..]);
        let none_is = |bad: u64| cells().all(|cell| cell.first_chunk() != Some(&bad.to_le_bytes()));
        match self.kind() {
            _ if self.is_plain => true,
            Kind::Bool => cells().all(|cell| cell[0] <= 1),
            Kind::Fx => none_is(i64::MIN.cast_unsigned()),
            Kind::Id => none_is(0),
            Kind::Choice { variants, .. } if self.size() == Some(1) => {
                cells().all(|cell| usize::from(cell[0]) < variants.len())
            }
            Kind::Row { bytes: 1, names } => cells().all(|cell| usize::from(cell[0]) < names.len()),
            Kind::Record(fields) => {
                let check = |offset, (_, field): &(String, Shape)| {
                    field.is_in_every(rows, offset).then_some(offset + field.size()?)
                };
                fields.iter().try_fold(offset, check).is_some()
            }
            _ => cells().all(|cell| self.check_parts(&mut Reader::plain(cell)).is_ok()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Reader, Shape, Versions};

    #[test]
    fn a_short_record_is_checked_as_its_fields_are_whichever_bit_is_set() {
        for flags in [1, 8, 11, 73, 80, 81] {
            let parts = [
                Shape::of::<(u8, bool)>(Versions::ALL).unwrap(),
                Shape::flags(Vec::from_iter((0..flags).map(|flag| format!("flag_{flag}")))),
                Shape::of::<(bool, u16, bool)>(Versions::ALL).unwrap(),
            ];
            let shape = Shape::record(["a", "b", "c"].into_iter().zip(parts));
            assert_eq!(shape.spare_bits.is_some(), flags <= 80);
            let size = shape.size().unwrap();
            for bit in 0..8 * 20 {
                let mut bytes = [0; 20];
                bytes[bit / 8] = 1 << (bit % 8);
                // With fewer than sixteen bytes left, it goes field by field.
                let by_parts = shape.check_parts(&mut Reader::plain(&bytes[..size]));
                assert_eq!(shape.check(&mut Reader::plain(&bytes)), by_parts, "{flags} {bit}");
            }
        }
    }
}
