//! The parameter that gives a tick's commands.

use super::access::{Access, Source};
use super::context::{Context, lock};
use super::param::{Param, RawParam};
use crate::observer::Act;
use crate::{Command, Player, Presence};

/// This tick's commands: decoded, validated, and in the order that the host gave.
pub struct Inputs<'a, C> {
    commands: &'a [(Player, C)],
    presence: &'a [(Player, Presence)],
    context: &'a Context,
}

/// Tells the spawner whose command is being obeyed, for as long as a loop over them lasts.
struct Cause<'a>(&'a Context);

impl Cause<'_> {
    fn set(&self, sender: Option<Player>) {
        lock(&self.0.pending).births.cause = sender;
    }
}

impl Drop for Cause<'_> {
    fn drop(&mut self) {
        self.set(None);
    }
}

impl<'a, C> Inputs<'a, C> {
    /// Each command, with its sender.
    #[track_caller]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Player, &'a C)> + use<'a, C> {
        if !self.commands.is_empty() {
            self.context.meter.note(Act::Read);
        }
        let cause = Cause(self.context);
        self.commands.iter().map(move |(sender, command)| {
            cause.set(Some(*sender));
            (*sender, command)
        })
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
        let commands = commands.map_or(&[][..], Vec::as_slice);
        Inputs { commands, presence: &context.presence, context }
    }
}
