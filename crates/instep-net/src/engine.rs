//! A game with its command type put out of sight, so that the session is compiled once for all.

use std::any::Any;
use std::sync::Arc;

use instep_core::{Command, Error, Game, Input, RunOptions, Setup, Sim, Snapshot, StateHash, View};
use instep_replay::Build;

/// A Sim of any game.
pub(crate) trait Engine: Any + Send {
    fn view(&self) -> &View;

    fn run(&mut self, inputs: &[Input]) -> Result<StateHash, Error>;
}

impl<C: Command> Engine for Sim<C> {
    fn view(&self) -> &View {
        self
    }

    fn run(&mut self, inputs: &[Input]) -> Result<StateHash, Error> {
        self.step_inputs(inputs).map(|stepped| stepped.hash)
    }
}

/// Makes a Sim of one match, on any thread: from a snapshot, or with none from the Setup.
pub(crate) type Restorer =
    Arc<dyn Fn(Option<Snapshot>) -> Result<Box<dyn Engine>, Error> + Send + Sync>;

pub(crate) fn restorer<C: Command>(game: &Game<C>, setup: &Setup) -> Restorer {
    let (game, setup) = (game.clone(), setup.clone());
    Arc::new(move |snapshot| match snapshot {
        Some(snapshot) => Ok(Box::new(game.restore(&snapshot.with_setup(setup.clone())?)?)),
        None => Ok(Box::new(game.start(setup.clone())?)),
    })
}

/// As [`Build::of`], for a peer that has no match yet.
pub(crate) fn build(program: &str, version: &str, options: &RunOptions) -> Build {
    let mut build = Build::default();
    build.program = program.to_owned();
    build.version = version.to_owned();
    build.platform = format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS);
    build.vector = options.vector().name();
    build
}
