//! The parameter that gives a tick's commands.

use super::access::{Access, Source};
use super::context::Context;
use super::param::{Param, RawParam};
use crate::{Command, Player, Presence};

/// This tick's commands: decoded, validated, and in the order that the host gave.
pub struct Inputs<'a, C> {
    commands: &'a [(Player, C)],
    presence: &'a [(Player, Presence)],
}

impl<'a, C> Inputs<'a, C> {
    /// Each command, with its sender.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Player, &'a C)> + use<'a, C> {
        self.commands.iter().map(|(sender, command)| (*sender, command))
    }

    /// The players who came or went in this tick.
    pub fn presence(&self) -> impl ExactSizeIterator<Item = (Player, Presence)> + use<'a, C> {
        self.presence.iter().copied()
    }
}

impl<C: Command> Param for Inputs<'_, C> {
    type Raw = ();
    type Item<'a> = Inputs<'a, C>;

    fn declare(access: &mut Access) {
        access.read::<C>(Source::Command);
    }

    fn wrap<'a>((): RawParam<'a, Self>, context: &'a Context) -> Inputs<'a, C> {
        let commands = context.commands.downcast_ref::<Vec<(Player, C)>>();
        Inputs { commands: commands.map_or(&[], Vec::as_slice), presence: &context.presence }
    }
}
