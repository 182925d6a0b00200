//! What a player can ask for.
//!
//! What a player holds is state, and is sent only when it changes. So a peer that has not heard from
//! a player predicts that the player still holds the same, which is right in most ticks.

use instep::prelude::*;

#[instep::command("command")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// The controls from now on.
    Hold(Controls),
    /// A press happens once, so it is a command of its own and is never repeated.
    Dash,
}

/// They are coarse on purpose: each change is a command, and a rollback on the other peers.
#[instep::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Controls {
    /// The way to run, or none to stop.
    pub steer: Option<Heading>,
    pub aim: Heading,
    pub is_firing: bool,
}

impl Controls {
    /// The command that makes these the controls, unless they are what was sent last.
    pub fn change_from(self, sent: Controls) -> Option<Command> {
        (self != sent).then_some(Command::Hold(self))
    }
}

/// One of 256 directions. Every value is a fair one, so the game needs no validator.
#[instep::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Heading(pub u8);

impl Heading {
    /// The nearest to the direction of a vector.
    pub fn of(way: Vec2) -> Heading {
        Heading((way.angle().to_bits().wrapping_add(1 << 23) >> 24) as u8)
    }

    pub fn angle(self) -> Angle {
        Angle::from_bits(u32::from(self.0) << 24)
    }

    /// A vector of this length, in this direction.
    pub fn times(self, length: Fx) -> Vec2 {
        Vec2::new(length, Fx::ZERO).rotated(self.angle())
    }
}
