//! `--record`, for every command that plays a match.

use std::fs::File;
use std::io;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::Args;
use instep_core::{Error, View};
use instep_replay::{Build, Recorder, Recording};

use crate::output::{Output, OutputKind, Outputs, create_folder};
use crate::{App, Failure};

#[derive(Args)]
pub(crate) struct Record {
    /// Write a replay as the match goes
    #[arg(long = "record", id = "record", value_name = "FILE")]
    path: Option<PathBuf>,
    /// The ticks from one keyframe to the next; 0 leaves them out [default: 200]
    #[arg(long, value_name = "TICKS", requires = "record")]
    keyframes: Option<u32>,
    /// Keep the assets in this folder, by fingerprint, and not in the replay
    #[arg(long, value_name = "DIR", requires = "record")]
    pub(crate) assets: Option<PathBuf>,
    /// A note for the replay's header. Repeatable
    #[arg(long = "note", value_name = "NAME=TEXT", requires = "record", value_parser = parse_note)]
    notes: Vec<(String, String)>,
}

fn parse_note(note: &str) -> Result<(String, String), &'static str> {
    let (name, text) = note.split_once('=').ok_or("a note is NAME=TEXT")?;
    Ok((name.to_owned(), text.to_owned()))
}

impl Record {
    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Checks the replay's path, if `--record` was given.
    pub(crate) fn claim<'a>(
        &'a self,
        outputs: &'a Outputs,
    ) -> Result<Option<ReplayOutput<'a>>, Failure> {
        let output = outputs.claim_if(self.path(), OutputKind::Recording)?;
        Ok(output.map(|output| ReplayOutput { flags: self, outputs, output }))
    }

    /// An error of the recorder's, with the file's name.
    pub(crate) fn failure(&self, error: Error) -> Failure {
        Failure::in_file(self.path().unwrap_or(Path::new("")), error)
    }
}

/// A replay whose path has been checked, and whose file has not been touched.
pub(crate) struct ReplayOutput<'a> {
    flags: &'a Record,
    outputs: &'a Outputs,
    output: Output,
}

impl ReplayOutput<'_> {
    /// Stores the assets if `--assets` asks for it, and gives the file and how to record in it.
    pub(crate) fn create<A: App>(self, view: &View) -> Result<(File, Recording), Failure> {
        let mut recording = Recording::new(Build::of(A::NAME, A::VERSION, view));
        for (name, text) in &self.flags.notes {
            recording = recording.with_note(name, text);
        }
        if let Some(ticks) = self.flags.keyframes {
            recording = recording.with_keyframes(NonZeroU32::new(ticks));
        }
        if let Some(folder) = &self.flags.assets {
            create_folder(folder)?;
            let setup = view.setup();
            for (name, bytes) in setup.assets() {
                let Some(fingerprint) = setup.asset_fingerprint(name) else { continue };
                let path = folder.join(fingerprint.to_string());
                self.outputs.check(&path, OutputKind::Asset)?.write(bytes)?;
            }
            recording = recording.without_assets();
        }
        Ok((self.output.record()?, recording))
    }

    pub(crate) fn start<A: App>(self, view: &View) -> Result<Recorder<File>, Failure> {
        let flags = self.flags;
        let (file, recording) = self.create::<A>(view)?;
        Recorder::start(file, view, recording).map_err(|error| flags.failure(error))
    }
}

/// Waits until what was recorded is on the disk. A pipe or a device has nothing to wait for.
pub(crate) fn sync_data(file: &File) -> io::Result<()> {
    if file.metadata()?.is_file() { file.sync_data() } else { Ok(()) }
}

/// The same as [`sync_data`], with the engine's error.
pub(crate) fn sync(file: &File) -> Result<(), Error> {
    sync_data(file).map_err(|cause| Error::io("cannot write the replay", &cause))
}
