//! A Sim and its watchers.

use std::any::Any;
use std::fmt;
use std::ops::Deref;

use crate::{Command, Error, Input, Player, Resync, Sim, Snapshot, Stepped, View, Watcher};

/// A [`Sim`] and its watchers. A Peer can replace its Sim with a restored one, which is a resync,
/// while the watchers keep their data.
#[cfg_attr(not(doctest), doc = include_str!("../doc/peer.md"))]
pub struct Peer<C> {
    pub(crate) sim: Sim<C>,
    watchers: Vec<Box<dyn Watcher>>,
}

impl<C: Command> Peer<C> {
    /// A peer with the watchers that the game's modules give it.
    pub fn new(sim: Sim<C>) -> Peer<C> {
        let factories = sim.rules().watchers.clone();
        let mut peer = Peer { sim, watchers: Vec::new() };
        factories.iter().for_each(|make| peer.attach(make()));
        peer
    }

    /// Adds a watcher. If the match is past its start, or was restored, the watcher's
    /// [`after_resync`](Watcher::after_resync) is called at once.
    pub fn watch(&mut self, watcher: impl Watcher) {
        self.attach(Box::new(watcher));
    }

    fn attach(&mut self, mut watcher: Box<dyn Watcher>) {
        if !self.sim.is_fresh() {
            watcher.after_resync(&Resync { restored: &self.sim, abandoned: None });
        }
        self.watchers.push(watcher);
    }

    /// The first watcher of a type.
    pub fn watcher<W: Watcher>(&self) -> Option<&W> {
        self.watchers.iter().find_map(|watcher| (&**watcher as &dyn Any).downcast_ref())
    }

    /// The first watcher of a type, to change, and the match for it to read.
    pub fn watcher_mut<W: Watcher>(&mut self) -> Option<(&mut W, &View)> {
        let watcher = self
            .watchers
            .iter_mut()
            .find_map(|watcher| (&mut **watcher as &mut dyn Any).downcast_mut())?;
        Some((watcher, &self.sim))
    }

    /// As [`Sim::step`], and then tells the watchers.
    ///
    /// # Errors
    /// As for [`Sim::step`].
    pub fn step(&mut self, commands: &[(Player, C)]) -> Result<Stepped, Error> {
        self.step_inputs(&self.sim.encode_all(commands)?)
    }

    /// As [`Sim::step_inputs`], and then tells the watchers.
    ///
    /// # Errors
    /// As for [`Sim::step_inputs`].
    pub fn step_inputs(&mut self, inputs: &[Input]) -> Result<Stepped, Error> {
        let stepped = self.sim.step_inputs(inputs)?;
        self.watchers.iter_mut().for_each(|watcher| watcher.after_tick(&self.sim));
        Ok(stepped)
    }

    /// Replaces the state with a snapshot of this match, and then tells the watchers.
    ///
    /// # Errors
    /// As for [`Sim::restore`]. The old Sim then runs on untouched, and no watcher is told.
    pub fn resync(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        let restored = self.sim.restore(snapshot)?;
        let abandoned = std::mem::replace(&mut self.sim, restored);
        let resync = Resync { restored: &self.sim, abandoned: Some(&abandoned) };
        self.watchers.iter_mut().for_each(|watcher| watcher.after_resync(&resync));
        Ok(())
    }
}

impl<C> fmt::Debug for Peer<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Peer").field("sim", &self.sim).finish_non_exhaustive()
    }
}

impl<C> Deref for Peer<C> {
    type Target = Sim<C>;

    fn deref(&self) -> &Sim<C> {
        &self.sim
    }
}
