//! `view`: serves a page for a replay, a snapshot or evidence.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Args;
use instep_replay::Evidence;
use instep_viewer::Viewer;

use crate::files::Opened;
use crate::read_options::{ReadOptions, complain_of, flaw};
use crate::signals::Signals;
use crate::{App, Console, Exit, Failure, json};

#[derive(Args)]
pub(crate) struct ViewFile {
    file: PathBuf,
    /// The loopback address to serve on. Port 0 takes any free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", value_parser = parse_address)]
    listen: SocketAddr,
    #[command(flatten)]
    reading: ReadOptions,
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let numeric = text.trim().replacen("localhost:", "127.0.0.1:", 1);
    numeric.parse().map_err(|_| "an address is such as 127.0.0.1:8080")
}

/// What the file itself says. A verdict takes fresh runs, which the page does not wait for.
fn finding<A: App>(evidence: &Evidence) -> Vec<(&str, String)> {
    let notes = evidence.notes.iter().map(|(label, text)| (label.as_str(), text.clone()));
    let mut lines = Vec::from_iter(notes);
    lines.sort_by_key(|(label, _)| (*label != "system", *label == "reproduce"));
    if !evidence.is_first_tick {
        let caveat = "the first tick that differed was lost, so these differences have spread";
        lines.insert(0, ("caveat", caveat.to_owned()));
    }
    if !evidence.notes.contains_key("system") {
        let hint = format!("`{} explain` runs it afresh, to name the side and the system", A::NAME);
        lines.push(("cause", hint));
    }
    lines
}

impl ViewFile {
    pub(crate) fn execute<A: App>(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let (opened, game) = (self.reading.open(&self.file)?, self.reading.game::<A>()?);
        let exit = complain_of([flaw(&opened, &self.file)], console);
        let name = self.file.file_name().unwrap_or_default().to_string_lossy();
        let viewer = match opened {
            Opened::Snapshot(snapshot) => Viewer::snapshot(&name, snapshot, Some(&game)),
            Opened::Replay(replay) => Viewer::replay(&name, *replay, Some(&game))
                .map_err(|error| Failure::in_file(&self.file, error))?,
            Opened::Evidence(evidence) => {
                Viewer::evidence(&name, &evidence, Some(&game), &finding::<A>(&evidence))
            }
        };
        let server = viewer
            .listen(self.listen)
            .map_err(|cause| Failure::usage(format!("cannot serve on {}: {cause}", self.listen)))?;
        // Before the URL is printed, so that a signal sent on seeing it is heard.
        let mut signals = Signals::listen()?;
        console.json(&json!({ "url": server.url() }));
        console.say(format!("{} is at {} until Ctrl-C", self.file.display(), server.url()));
        console.flush();
        signals.wait();
        Ok(exit)
    }
}
