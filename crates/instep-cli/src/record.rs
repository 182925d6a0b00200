//! `--record`, for every command that plays a match.

use std::fs::{self, File};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::Args;
use instep_core::{Fingerprint, View};
use instep_replay::{Build, Recorder, Recording};

use crate::files::{cannot_write, create_replay, write_file};
use crate::{App, Failure};

#[derive(Args)]
pub(crate) struct Record {
    /// Write a replay as the match goes
    #[arg(long = "record", id = "record", value_name = "FILE")]
    path: Option<PathBuf>,
    /// Record over a file that is there
    #[arg(long, requires = "record")]
    force: bool,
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

pub(crate) fn build<A: App>(view: &View) -> Build {
    Build::of(A::NAME, A::VERSION, view)
}

impl Record {
    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The file, if one is wanted, and how to record in it. Any assets have been put by.
    pub(crate) fn create(
        &self,
        build: Build,
        view: &View,
    ) -> Result<Option<(File, Recording)>, Failure> {
        let Some(path) = &self.path else { return Ok(None) };
        let mut recording = self
            .notes
            .iter()
            .fold(Recording::new(build), |recording, (name, text)| recording.with_note(name, text));
        if let Some(ticks) = self.keyframes {
            recording = recording.with_keyframes(NonZeroU32::new(ticks));
        }
        if let Some(folder) = &self.assets {
            fs::create_dir_all(folder).map_err(|cause| cannot_write(folder, &cause))?;
            for (_, bytes) in view.setup().assets() {
                write_file(&folder.join(Fingerprint::of(bytes).to_string()), bytes)?;
            }
            recording = recording.without_assets();
        }
        Ok(Some((create_replay(path, self.force)?, recording)))
    }

    pub(crate) fn start<A: App>(&self, view: &View) -> Result<Option<Recorder<File>>, Failure> {
        let start = |(file, recording)| {
            Recorder::start(file, view, recording).map_err(|error| self.failure(error))
        };
        self.create(build::<A>(view), view)?.map(start).transpose()
    }

    /// An error of the recorder's, with the file's name.
    pub(crate) fn failure(&self, error: instep_core::Error) -> Failure {
        Failure::in_file(self.path().unwrap_or(Path::new("")), error)
    }
}
