//! A game and a match whose command type is erased.

use std::any::Any;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::{
    Command, Error, Fault, Game, Input, Peer, Schema, Setup, Sim, Snapshot, Stepped, Tick, View,
};

/// A [`Sim`] or a [`Peer`] of any game. It dereferences to a [`View`].
///
/// Use it in code that must not depend on a game's command type, such as a server, a tool or a
/// binding for another language. It takes commands as encoded [`Input`]s. Make one with `from`, or
/// with an [`AnyGame`].
#[doc(alias("DynSim", "erased"))]
pub struct AnySim(Box<dyn ErasedSim>);

impl AnySim {
    /// Runs one tick, as [`Sim::step_inputs`] does. A Peer then calls its watchers.
    ///
    /// # Errors
    /// A fault, now or earlier.
    pub fn step_inputs(&mut self, inputs: &[Input]) -> Result<Stepped, Error> {
        self.0.step_inputs(inputs)
    }

    /// Builds a new Sim from a snapshot of this match, as [`Sim::restore`] does. It has no watchers.
    ///
    /// # Errors
    /// If the snapshot is of another match, or is damaged.
    pub fn restore(&self, snapshot: &Snapshot) -> Result<AnySim, Error> {
        self.0.restore(snapshot)
    }

    /// Runs one tick without the hash, as [`Sim::step_unhashed`] does.
    ///
    /// # Errors
    /// A fault, now or earlier; or if this is a Peer, whose watchers follow only the real match.
    pub fn step_unhashed(&mut self, inputs: &[Input]) -> Result<Tick, Error> {
        self.0.step_unhashed(inputs)
    }

    /// Makes a second Sim in the same state, as [`Sim::fork`] does. It has no watchers.
    ///
    /// # Errors
    /// As for [`Sim::fork`].
    pub fn fork(&self) -> Result<AnySim, Error> {
        self.0.fork()
    }

    /// Takes on the state of another Sim or Peer of this match, as [`Sim::copy_from`] does.
    ///
    /// # Errors
    /// As for [`Sim::copy_from`]; or if this is a Peer, whose watchers follow only the real match.
    pub fn copy_from(&mut self, original: &AnySim) -> Result<(), Error> {
        self.0.copy_from(original)
    }

    /// Replaces the state with a snapshot of this match. A Peer then tells its watchers.
    ///
    /// # Errors
    /// As for [`AnySim::restore`]. The state is then unchanged.
    pub fn resync(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        self.0.resync(snapshot)
    }

    /// The fault that stopped the match, if there was one.
    pub fn fault(&self) -> Option<&Fault> {
        self.0.fault()
    }

    /// The same match as a Peer, with the watchers that the game's modules give it. A Peer is unchanged.
    #[must_use]
    pub fn into_peer(self) -> AnySim {
        self.0.into_peer()
    }

    /// The Sim, or a Peer's Sim, if `C` is the game's command type.
    pub fn sim<C: Command>(&self) -> Option<&Sim<C>> {
        (&*self.0 as &dyn Any).downcast_ref().or_else(|| self.peer().map(Deref::deref))
    }

    /// The Peer, if this is one and `C` is the game's command type.
    pub fn peer<C: Command>(&self) -> Option<&Peer<C>> {
        (&*self.0 as &dyn Any).downcast_ref()
    }

    /// The same as [`AnySim::peer`], to add or change watchers.
    pub fn peer_mut<C: Command>(&mut self) -> Option<&mut Peer<C>> {
        (&mut *self.0 as &mut dyn Any).downcast_mut()
    }
}

impl Deref for AnySim {
    type Target = View;

    fn deref(&self) -> &View {
        self.0.view()
    }
}

impl fmt::Debug for AnySim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<C: Command> From<Sim<C>> for AnySim {
    fn from(sim: Sim<C>) -> AnySim {
        AnySim(Box::new(sim))
    }
}

impl<C: Command> From<Peer<C>> for AnySim {
    fn from(peer: Peer<C>) -> AnySim {
        AnySim(Box::new(peer))
    }
}

/// A [`Game`] with any command type. It makes [`AnySim`]s, and is cheap to clone.
#[derive(Clone)]
#[doc(alias("DynGame", "erased"))]
pub struct AnyGame(Arc<dyn ErasedGame>);

impl AnyGame {
    /// Starts a match, as [`Game::start`] does.
    ///
    /// # Errors
    /// As for [`Game::start`].
    pub fn start(&self, setup: Setup) -> Result<AnySim, Error> {
        self.0.start(setup)
    }

    /// Restores a snapshot that has its Setup, as [`Game::restore`] does.
    ///
    /// # Errors
    /// As for [`Game::restore`].
    pub fn restore(&self, snapshot: &Snapshot) -> Result<AnySim, Error> {
        self.0.restore(snapshot)
    }

    /// The schema of a match with this Setup, as [`Game::schema`] gives it.
    ///
    /// # Errors
    /// As for [`Game::schema`].
    pub fn schema(&self, setup: Setup) -> Result<Schema, Error> {
        self.0.schema(setup)
    }
}

impl fmt::Debug for AnyGame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<C: Command> From<&Game<C>> for AnyGame {
    fn from(game: &Game<C>) -> AnyGame {
        AnyGame(Arc::new(game.clone()))
    }
}

trait ErasedSim: Any + Send + Sync + fmt::Debug {
    fn view(&self) -> &View;
    fn fault(&self) -> Option<&Fault>;
    fn step_inputs(&mut self, inputs: &[Input]) -> Result<Stepped, Error>;
    fn restore(&self, snapshot: &Snapshot) -> Result<AnySim, Error>;
    fn resync(&mut self, snapshot: &Snapshot) -> Result<(), Error>;
    fn into_peer(self: Box<Self>) -> AnySim;
    fn fork(&self) -> Result<AnySim, Error>;

    fn step_unhashed(&mut self, _: &[Input]) -> Result<Tick, Error> {
        Err(only_for_a_sim("step_unhashed"))
    }

    fn copy_from(&mut self, _: &AnySim) -> Result<(), Error> {
        Err(only_for_a_sim("copy_from"))
    }
}

fn only_for_a_sim(method: &str) -> Error {
    Error::Invalid(format!("`{method}` would pass a Peer's watchers by: call it on a `fork()`"))
}

impl<C: Command> ErasedSim for Sim<C> {
    fn view(&self) -> &View {
        self
    }

    fn fault(&self) -> Option<&Fault> {
        Sim::fault(self)
    }

    fn step_inputs(&mut self, inputs: &[Input]) -> Result<Stepped, Error> {
        Sim::step_inputs(self, inputs)
    }

    fn restore(&self, snapshot: &Snapshot) -> Result<AnySim, Error> {
        Sim::restore(self, snapshot).map(AnySim::from)
    }

    fn resync(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        Sim::restore(self, snapshot).map(|restored| *self = restored)
    }

    fn into_peer(self: Box<Self>) -> AnySim {
        Peer::new(*self).into()
    }

    fn fork(&self) -> Result<AnySim, Error> {
        Sim::fork(self).map(AnySim::from)
    }

    fn step_unhashed(&mut self, inputs: &[Input]) -> Result<Tick, Error> {
        Sim::step_unhashed(self, inputs)
    }

    fn copy_from(&mut self, original: &AnySim) -> Result<(), Error> {
        let refusal = || Error::Incompatible("the Sim to copy is of another game".to_owned());
        Sim::copy_from(self, original.sim().ok_or_else(refusal)?)
    }
}

impl<C: Command> ErasedSim for Peer<C> {
    fn view(&self) -> &View {
        self
    }

    fn fault(&self) -> Option<&Fault> {
        Sim::fault(self)
    }

    fn step_inputs(&mut self, inputs: &[Input]) -> Result<Stepped, Error> {
        Peer::step_inputs(self, inputs)
    }

    fn restore(&self, snapshot: &Snapshot) -> Result<AnySim, Error> {
        Sim::restore(self, snapshot).map(AnySim::from)
    }

    fn resync(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        Peer::resync(self, snapshot)
    }

    fn into_peer(self: Box<Self>) -> AnySim {
        AnySim(self)
    }

    fn fork(&self) -> Result<AnySim, Error> {
        Sim::fork(self).map(AnySim::from)
    }
}

trait ErasedGame: Send + Sync + fmt::Debug {
    fn start(&self, setup: Setup) -> Result<AnySim, Error>;
    fn restore(&self, snapshot: &Snapshot) -> Result<AnySim, Error>;
    fn schema(&self, setup: Setup) -> Result<Schema, Error>;
}

impl<C: Command> ErasedGame for Game<C> {
    fn start(&self, setup: Setup) -> Result<AnySim, Error> {
        Game::start(self, setup).map(AnySim::from)
    }

    fn restore(&self, snapshot: &Snapshot) -> Result<AnySim, Error> {
        Game::restore(self, snapshot).map(AnySim::from)
    }

    fn schema(&self, setup: Setup) -> Result<Schema, Error> {
        Game::schema(self, setup)
    }
}
