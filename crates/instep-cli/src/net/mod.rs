//! `serve`, `join` and `netsim`.

use clap::Subcommand;

use crate::matches::Match;
use crate::{App, Console, Exit, Failure};

#[derive(Subcommand)]
pub(crate) enum Verb<A: App> {
    /// Host a match
    Serve(Match<A>),
}

impl<A: App> Verb<A> {
    pub(crate) fn execute(self, _: &mut Console<'_>) -> Result<Exit, Failure> {
        Err(Failure::usage("this build has no server"))
    }
}
