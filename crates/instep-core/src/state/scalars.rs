//! Numbers and text as state.

use super::reader::{Malformed, Reader};
use super::shape::{DEGREES, Kind, Shape, Shaper};
use super::traits::Sink;
use crate::versions::Versions;
use crate::{Angle, Fingerprint, Fx, Id, Player, RulesVersion, State, StateHash, Tick, Vec2, Vec3};

macro_rules! integers {
    ($($int:ty $({ $($extra:tt)* })?),*) => {$(
        #[diagnostic::do_not_recommend]
        impl State for $int {
            #[inline(always)]
            fn size(_: Versions) -> Option<usize> {
                Some(size_of::<$int>())
            }

            fn shape(_: Shaper<'_>) -> Shape {
                Shape::new(Kind::Int { signed: <$int>::MIN != 0, bytes: size_of::<$int>() as u8 })
            }

            #[inline(always)]
            fn encode(&self, out: &mut impl Sink) {
                out.put(&self.to_le_bytes());
            }

            #[inline(always)]
            fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed> {
                from.array().map(<$int>::from_le_bytes)
            }

            $($($extra)*)?
        }
    )*};
}

integers!(u16, u32, u64, i8, i16, i32, i64, i128, u8 {
    #[inline(always)]
    fn encode_all(bytes: &[u8], out: &mut impl Sink) {
        out.put(bytes);
    }
});

/// State that is stored as another type, of which not every value need be valid.
macro_rules! stored_as {
    ($($ty:ty as $stored:ty, $shape:expr, $to:expr, $from:expr $(, $number:expr)?;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl State for $ty {
            $(const NUMBER: Option<fn(&Self) -> u64> = Some($number);)?

            #[inline(always)]
            fn size(version: Versions) -> Option<usize> {
                <$stored>::size(version)
            }

            fn shape(shaper: Shaper<'_>) -> Shape {
                let shape: fn(Shaper<'_>) -> Shape = $shape;
                shape(shaper)
            }

            #[inline(always)]
            fn encode(&self, out: &mut impl Sink) {
                if let Some(number) = Self::NUMBER {
                    return out.put_id(number(self));
                }
                let to: fn($ty) -> $stored = $to;
                to(*self).encode(out);
            }

            #[inline(always)]
            fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed> {
                let convert: fn($stored) -> Option<$ty> = $from;
                convert(<$stored>::decode(from)?).ok_or(Malformed::Range)
            }
        }
    )*};
}

fn axes<const N: usize>(names: [&str; N]) -> Shape {
    Shape::record(names.map(|name| (name, Shape::new(Kind::Fx))))
}

fn angle(shaper: Shaper<'_>) -> Shape {
    let steps = u32::shape(shaper);
    if shaper.is_for_text() { Shape::record([(DEGREES, steps)]) } else { steps }
}

stored_as! {
    bool as u8, |_| Shape::new(Kind::Bool), u8::from, |byte| (byte <= 1).then_some(byte == 1);
    Fx as i64, |_| Shape::new(Kind::Fx), Fx::to_bits, |bits| (bits != i64::MIN).then(|| Fx::from_bits(bits));
    Id as u64, |_| Shape::new(Kind::Id), Id::get, Id::new, |id| id.get();
    Angle as u32, angle, Angle::to_bits, |steps| Some(Angle::from_bits(steps));
    Player as u16, u16::shape, |player| player.0, |number| (number <= 255 || number == Player::HOST.0).then_some(Player(number));
    RulesVersion as u32, u32::shape, RulesVersion::get, |number| Some(RulesVersion::new(number));
    StateHash as u64, u64::shape, StateHash::to_bits, |bits| Some(StateHash::from_bits(bits));
    Tick as u32, u32::shape, Tick::get, |steps| Some(Tick::new(steps));
    Vec2 as (Fx, Fx), |_| axes(["x", "y"]), |at| (at.x, at.y), |(x, y)| Some(Vec2::new(x, y));
    Vec3 as (Fx, Fx, Fx), |_| axes(["x", "y", "z"]), |at| (at.x, at.y, at.z), |(x, y, z)| Some(Vec3::new(x, y, z));
}

/// Version 1 of the core stores only the first 64 bits.
#[diagnostic::do_not_recommend]
impl State for Fingerprint {
    fn size(version: Versions) -> Option<usize> {
        Some(if version.core == RulesVersion::FIRST { 8 } else { 32 })
    }

    fn shape(shaper: Shaper<'_>) -> Shape {
        match shaper.version().core {
            RulesVersion::FIRST => u64::shape(shaper),
            _ => <[u8; 32]>::shape(shaper),
        }
    }

    fn encode(&self, out: &mut impl Sink) {
        match out.version().core {
            RulesVersion::FIRST => self.to_bits().encode(out),
            _ => out.put(&self.to_bytes()),
        }
    }

    fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed> {
        match from.version().core {
            RulesVersion::FIRST => u64::decode(from).map(Fingerprint::from_bits),
            _ => from.array().map(Fingerprint::from_bytes),
        }
    }
}

#[diagnostic::do_not_recommend]
impl State for String {
    #[inline(always)]
    fn size(_: Versions) -> Option<usize> {
        None
    }

    fn shape(_: Shaper<'_>) -> Shape {
        Shape::new(Kind::Text)
    }

    fn encode(&self, out: &mut impl Sink) {
        out.count(self.len());
        out.put(self.as_bytes());
    }

    fn decode(from: &mut Reader<'_>) -> Result<Self, Malformed> {
        str::from_utf8(from.counted()?).map(str::to_owned).map_err(|_| Malformed::Text)
    }
}
