//! The flags by which `serve` and `host` decide what players may know.

use std::time::Duration;

use clap::Args;
use instep_net::{Keys, ServerConfig};

use crate::App;

#[derive(Args)]
pub(super) struct Secrecy {
    /// Keep spectators this far behind the players
    #[arg(long, value_name = "SECONDS", default_value_t = 0)]
    spectator_delay: u16,
    /// Never renew the salt, so that the seed decides every random number and players can foresee them
    #[arg(long)]
    fixed_salt: bool,
    /// Pass no command on to predicting players before its tick, so that no cheat can answer it in that tick
    #[arg(long)]
    no_forwarding: bool,
}

impl Secrecy {
    /// A config that has no seats yet.
    pub(super) fn config<A: App>(&self, keys: &Keys) -> ServerConfig {
        let mut config = ServerConfig::new(keys, 0);
        (config.program, config.version) = (A::NAME.to_owned(), A::VERSION.to_owned());
        config.salt_period.take_if(|_| self.fixed_salt);
        config.forwards_commands = !self.no_forwarding;
        config.spectator_delay = Duration::from_secs(self.spectator_delay.into());
        config
    }
}
