//! `csharp`: writes a game's commands and events as types for the C# binding.

mod declarations;
mod names;
mod types;

use std::path::PathBuf;

use clap::Args;
use instep_core::Keyed;
use instep_core::engine::MatchTypes;

use self::declarations::source;
use self::names::{is_identifier, pascal_case};
use crate::match_options::MatchOptions;
use crate::output::{OutputKind, Outputs};
use crate::{App, Console, Exit, Failure, json};

#[derive(Args)]
pub(crate) struct CSharp<A: App> {
    #[command(flatten)]
    options: MatchOptions<A>,
    /// The namespace of the types [default: the game's name]
    #[arg(long, value_name = "NAME", value_parser = parse_namespace)]
    namespace: Option<String>,
    /// Write them to this file [default: print them]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
}

fn parse_namespace(text: &str) -> Result<String, &'static str> {
    let is_good = text.split('.').all(is_identifier);
    is_good.then(|| text.to_owned()).ok_or("a namespace is such as `Studio.Game`")
}

impl<A: App> CSharp<A> {
    pub(crate) fn execute(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let out = self.outputs.claim_if(self.out.as_deref(), OutputKind::CSharp)?;
        let game = self.options.game(1)?;
        // Which modules a match has, and so which events, depends on its Setup.
        let types = MatchTypes::of(&*game.start(self.options.setup()?)?);
        let namespace = self.namespace.unwrap_or_else(|| pascal_case(game.name()));
        let command = (A::Command::KEY, &types.command_shape::<A::Command>()?);
        let source = source(&namespace, command, types.event_shapes().collect());
        match out {
            Some(out) => out.write(source.as_bytes())?,
            None => {
                console.say(&source);
                console.json(&json!({ "source": source }));
            }
        }
        Ok(Exit::Ok)
    }
}
