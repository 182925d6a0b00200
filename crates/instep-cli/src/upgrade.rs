//! `upgrade`: brings a save to this build's newest rules.

use std::path::PathBuf;

use clap::Args;
use instep_core::Error;

use crate::files::read_snapshot;
use crate::match_options::{MatchOptions, setup_differences};
use crate::output::{OutputKind, Outputs};
use crate::{App, Console, Exit, Failure, json};

#[derive(Args)]
pub(crate) struct Upgrade<A: App> {
    /// The old save
    #[arg(value_name = "SNAPSHOT")]
    file: PathBuf,
    #[command(flatten)]
    options: MatchOptions<A>,
    /// Where to write the new one
    #[arg(long, value_name = "FILE")]
    save: PathBuf,
    #[command(flatten)]
    outputs: Outputs,
}

impl<A: App> Upgrade<A> {
    pub(crate) fn execute(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        self.outputs.protect_input(&self.file, &self.save)?;
        let output = self.outputs.claim(&self.save, OutputKind::Snapshot)?;
        let old = read_snapshot(&self.file)?;
        let in_file = |error| Failure::in_file(&self.file, error);
        let saved = old
            .setup()
            .ok_or_else(|| in_file(Error::Invalid("it was saved without its Setup".to_owned())))?;
        let setup = self.options.setup_after(saved)?.with_newest_rules();
        let game = self.options.limits.or_defaults_for(&old).apply(&self.options.game(1)?);
        let sim = game.upgrade(&old, setup).map_err(|error| match error {
            Error::Asset(_) => error.into(),
            _ => in_file(error),
        })?;
        output.write(&sim.snapshot().to_bytes())?;
        let changes = setup_differences(saved, sim.setup());
        console.json(&json!({ "tick": sim.tick(), "old_hash": old.hash(), "hash": sim.hash(), "changes": changes }));
        changes.iter().for_each(|change| console.say(change));
        console.say(format!(
            "tick {} had the hash {}, and has {}",
            sim.tick(),
            old.hash(),
            sim.hash()
        ));
        Ok(Exit::Ok)
    }
}
