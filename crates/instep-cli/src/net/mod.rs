//! `serve`, `host`, `join` and `netsim`.

pub(crate) mod evidence;
mod host;
mod join;
mod keys;
mod log;
mod netsim;
mod prediction;
mod secrecy;
mod serve;
mod serve_loop;
mod stopping;
mod terms;

use clap::Subcommand;

use crate::{App, Console, Exit, Failure};

#[derive(Subcommand)]
pub(crate) enum Verb<A: App> {
    /// Host a match
    Serve(serve::Serve<A>),
    /// Host many matches on one port, for a matchmaker that starts them over HTTP
    Host(host::Host<A>),
    /// Take part in a match, with a ticket from its server
    Join(join::Join),
    /// Play a whole session on a simulated network
    Netsim(netsim::Simulate<A>),
}

impl<A: App> Verb<A> {
    pub(crate) fn execute(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        match self {
            Verb::Serve(serve) => serve.execute(console),
            Verb::Host(host) => host.execute(console),
            Verb::Join(join) => join.execute::<A>(console),
            Verb::Netsim(netsim) => netsim.execute(console),
        }
    }
}
