//! `view`: opens a page for a replay, a snapshot or evidence.

use std::path::PathBuf;

use clap::Args;

use crate::{App, Console, Exit, Failure};

#[derive(Args)]
pub(crate) struct ViewFile {
    file: PathBuf,
}

impl ViewFile {
    pub(crate) fn execute<A: App>(self, _: &mut Console<'_>) -> Result<Exit, Failure> {
        Err(Failure::usage(format!("{} has no viewer for {}", A::NAME, self.file.display())))
    }
}
