//! Reads and prints `Fx` as decimal text.
//!
//! Scripts put printed numbers in the state, so the printing is our own: an upgrade of a dependency
//! must not change it.

use std::fmt;
use std::str::FromStr;

use fixed::types::I32F32;
use serde::de::{self, Deserialize, Deserializer};

use crate::fx::{FRACTION_BITS as BITS, Fx};

/// Ten places tell all fractions apart.
const SHORTEST_PLACES: u32 = 10;

/// Whether text is digits, perhaps with a sign, a point and an exponent.
fn is_decimal(text: &str) -> bool {
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let [number, exponent] =
        [number, exponent].map(|part| part.strip_prefix(['+', '-']).unwrap_or(part));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let has_digits = whole.len() + fraction.len() > 0 && !exponent.is_empty();
    has_digits && [whole, fraction, exponent].into_iter().all(is_digits)
}

/// The quotient, rounded to the nearest, and from halfway to the even one.
fn divide(number: u128, by: u128) -> u128 {
    let (quotient, twice_rest) = (number / by, number % by * 2);
    quotient + u128::from(twice_rest > by || twice_rest == by && quotient % 2 == 1)
}

/// A magnitude's whole part and its first places, rounded.
fn rounded(magnitude: u64, places: u32) -> (u128, u128) {
    let (whole, fraction) = (u128::from(magnitude >> BITS), u128::from(magnitude as u32));
    if places == 0 {
        return (divide(magnitude.into(), 1 << BITS), 0);
    }
    let digits = divide(fraction * 5u128.pow(places), 1 << (BITS - places));
    (whole + digits / 10u128.pow(places), digits % 10u128.pow(places))
}

/// The shortest decimal that reads back as the same number, or one of the precision asked for.
impl fmt::Display for Fx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let magnitude = self.to_bits().unsigned_abs();
        let reads_back = |&places: &u32| {
            let (whole, digits) = rounded(magnitude, places);
            (whole << BITS) + divide(digits << BITS, 10u128.pow(places)) == u128::from(magnitude)
        };
        let shortest = || (0..SHORTEST_PLACES).find(reads_back).unwrap_or(SHORTEST_PLACES);
        let wanted = f.precision().unwrap_or_else(|| shortest() as usize);
        // Past that many places, there are only zeros.
        let places = wanted.min(BITS as usize);
        let text = match rounded(magnitude, places as u32) {
            (whole, _) if places == 0 => whole.to_string(),
            (whole, digits) => format!("{whole}.{digits:0places$}{}", "0".repeat(wanted - places)),
        };
        f.pad_integral(self.to_bits() >= 0, "", &text)
    }
}

impl fmt::Debug for Fx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Text that is not an [`Fx`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a decimal number between -2147483647 and 2147483647")]
pub struct ParseFxError(String);

/// Reads a decimal, such as `-1.5`, `.5` or `2e-3`, to the nearest `Fx`, without floats.
impl FromStr for Fx {
    type Err = ParseFxError;

    fn from_str(text: &str) -> Result<Fx, ParseFxError> {
        let number = is_decimal(text).then(|| I32F32::from_str(text).ok()).flatten();
        let number = number.filter(|&number| number != I32F32::MIN);
        number
            .map(|number| Fx::from_bits(number.to_bits()))
            .ok_or_else(|| ParseFxError(text.to_owned()))
    }
}

/// Takes whole numbers and decimal text. A float is refused, since it has already been rounded.
impl<'de> Deserialize<'de> for Fx {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Fx, D::Error> {
        struct Decimal;

        impl de::Visitor<'_> for Decimal {
            type Value = Fx;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a number")
            }

            fn visit_i64<E: de::Error>(self, whole: i64) -> Result<Fx, E> {
                self.visit_str(&whole.to_string())
            }

            fn visit_u64<E: de::Error>(self, whole: u64) -> Result<Fx, E> {
                self.visit_str(&whole.to_string())
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Fx, E> {
                text.parse().map_err(E::custom)
            }
        }

        deserializer.deserialize_any(Decimal)
    }
}
