//! The small typed numbers that everything else is keyed by.

use std::fmt;
use std::num::NonZeroU64;
use std::ops::Add;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// An entity's identity: the same on every peer, and never reused within a match.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Id(NonZeroU64);

impl Id {
    /// The `Id` with this number. Numbers start at 1.
    #[inline]
    pub fn new(number: u64) -> Option<Id> {
        NonZeroU64::new(number).map(Id)
    }

    /// Its number.
    #[inline]
    pub fn get(self) -> u64 {
        self.0.get()
    }

    /// True on one tick in every `period`, a different one for neighbouring ids. It spreads work
    /// that need not be done every tick.
    #[inline]
    pub fn is_due(self, now: Tick, period: u32) -> bool {
        (self.get() as u32).wrapping_add(now.get()).is_multiple_of(period)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A point in a match. Tick 0 is the state before the first step.
#[crate::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Tick(u32);

impl Tick {
    /// The tick after this many steps.
    #[inline]
    pub const fn new(steps: u32) -> Tick {
        Tick(steps)
    }

    /// The number of steps before it.
    #[inline]
    pub const fn get(self) -> u32 {
        self.0
    }

    /// The ticks that have passed since `earlier`; 0 if it lies ahead.
    #[inline]
    pub const fn since(self, earlier: Tick) -> u32 {
        self.0.saturating_sub(earlier.0)
    }
}

/// That many ticks later. It saturates.
impl Add<u32> for Tick {
    type Output = Tick;
    #[inline]
    fn add(self, ticks: u32) -> Tick {
        Tick(self.0.saturating_add(ticks))
    }
}

impl fmt::Display for Tick {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Who sent a command: a seat, counted from 0, or the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Player(pub(crate) u16);

impl Player {
    /// The host, who is no player.
    pub const HOST: Player = Player(u16::MAX);

    /// The player in this seat.
    pub const fn new(seat: u8) -> Player {
        Player(seat as u16)
    }

    /// The seat; none for the host.
    pub fn seat(self) -> Option<u8> {
        u8::try_from(self.0).ok()
    }
}

/// A version of one module's rules, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RulesVersion(u32);

impl RulesVersion {
    /// A module that a patch adds starts its versions here. Matches from before it, whose Setups do
    /// not name it, then run without it.
    pub const ABSENT: RulesVersion = RulesVersion(0);
    /// The version that every module starts with.
    pub const FIRST: RulesVersion = RulesVersion(1);

    /// The version with this number.
    pub const fn new(number: u32) -> RulesVersion {
        RulesVersion(number)
    }

    /// Its number.
    #[inline]
    pub const fn get(self) -> u32 {
        self.0
    }
}

impl fmt::Display for RulesVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

macro_rules! digest {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// It shows as 16 hex digits.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u64);

        impl $name {
            /// The value with these bits.
            pub const fn from_bits(bits: u64) -> $name {
                $name(bits)
            }

            /// Its bits.
            pub const fn to_bits(self) -> u64 {
                self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&format!("{:016x}", self.0))
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<$name, Error> {
                let digits = text.trim();
                let is_hex = digits.len() == 16 && digits.bytes().all(|b| b.is_ascii_hexdigit());
                let bits = u64::from_str_radix(digits, 16).ok().filter(|_| is_hex);
                bits.map($name).ok_or_else(|| Error::Invalid(format!("`{text}` is not 16 hex digits")))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }
    };
}

digest! {
    /// The hash of all state at one tick. It finds accidents; it proves no honesty.
    StateHash
}

digest! {
    /// The hash of something that a match never changes: an asset, or the whole Setup. It is 64
    /// bits of BLAKE3, so a cheat cannot make other rules that have a given one.
    Fingerprint
}

impl Fingerprint {
    /// The fingerprint of some bytes.
    pub fn of(bytes: &[u8]) -> Fingerprint {
        let digest = blake3::hash(bytes);
        Fingerprint(u64::from_le_bytes(std::array::from_fn(|place| digest.as_bytes()[place])))
    }
}
