//! Every file that a command writes goes through here, so that one rule decides what it may replace.

mod disk;
mod kind;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use clap::Args;
use tempfile::TempPath;

pub(crate) use self::disk::{
    cannot_write, create_folder, open_to_record, real_path, sync_folder_of, write_new,
};
use self::disk::{is_stream, open_stream, require_not_recording, temporary_beside};
pub(crate) use self::kind::CSHARP_HEADING;
pub use self::kind::OutputKind;
use crate::Failure;

/// The `--force` flag, and the rule for what a command may replace.
///
/// An output replaces only a file of its own [`OutputKind`]. An empty file, a pipe and a device can
/// always be written. With `--force`, any file is replaced, except one that is being recorded or
/// that is another output of the same command.
///
/// Add it to a game's own subcommand with `#[command(flatten)]`.
#[derive(Args, Debug, Default)]
#[command(about = None, long_about = None)]
#[doc(alias("force", "overwrite", "clobber"))]
pub struct Outputs {
    /// Replace an output file, whatever it holds
    #[arg(long)]
    force: bool,
    /// The real paths of the outputs so far.
    #[arg(skip)]
    claimed: Mutex<BTreeSet<PathBuf>>,
}

impl Outputs {
    /// Checks that `path` may be written, and changes nothing. Call it before the command's work.
    ///
    /// # Errors
    /// If the rule forbids it, or the folder cannot be written.
    pub fn claim(&self, path: &Path, kind: OutputKind) -> Result<Output, Failure> {
        self.reserve(path)?;
        self.check(path, kind)
    }

    /// The same as [`Outputs::claim`] for a file in a folder, which is made if it is missing.
    ///
    /// # Errors
    /// If the rule forbids it, or the folder cannot be made or written.
    pub fn claim_in(&self, folder: &Path, name: &str, kind: OutputKind) -> Result<Output, Failure> {
        create_folder(folder)?;
        self.claim(&folder.join(name), kind)
    }

    /// Claims the file of an optional flag.
    pub(crate) fn claim_if(
        &self,
        path: Option<&Path>,
        kind: OutputKind,
    ) -> Result<Option<Output>, Failure> {
        path.map(|path| self.claim(path, kind)).transpose()
    }

    /// Keeps every later output away from a file that the command needs.
    pub(crate) fn reserve(&self, path: &Path) -> Result<(), Failure> {
        let Some(real) = real_path(path).ok().filter(|_| !is_stream(path)) else { return Ok(()) };
        if self.claimed.lock().unwrap_or_else(PoisonError::into_inner).insert(real) {
            return Ok(());
        }
        Err(Failure::usage(format!(
            "{} is named twice: one output would write over the same file as another",
            path.display()
        )))
    }

    /// Applies the rule to what is at `path` now.
    pub(crate) fn check(&self, path: &Path, kind: OutputKind) -> Result<Output, Failure> {
        let output = Output { path: path.to_owned(), kind: Some(kind), force: self.force };
        output.require_replaceable()?;
        if !is_stream(path) {
            // Proves that the folder takes files.
            temporary_beside(path, false).map_err(|cause| cannot_write(path, &cause))?;
        }
        Ok(output)
    }

    /// Refuses to replace the file that an output is made from, unless `--force` is given.
    pub(crate) fn protect_input(&self, input: &Path, output: &Path) -> Result<(), Failure> {
        let real = real_path(input).ok().filter(|_| !is_stream(input));
        if self.force || real.is_none() || real != real_path(output).ok() {
            return Ok(());
        }
        Err(Failure::usage(format!(
            "that would write over {}, the same file that is being read: name another, or pass `--force`",
            input.display()
        )))
    }
}

/// A path that [`Outputs::claim`] has allowed. Nothing is written until [`Output::write`].
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
    /// None for [`write_file`].
    kind: Option<OutputKind>,
    force: bool,
}

impl Output {
    /// The path, as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes the file whole or not at all, and syncs it to the disk.
    ///
    /// # Errors
    /// If it cannot be written, or a file that must not be replaced has appeared at its path.
    pub fn write(self, bytes: &[u8]) -> Result<(), Failure> {
        let signed = self.kind.map(|kind| kind.sign(bytes)).transpose();
        let signed = signed.map_err(|error| Failure::in_file(&self.path, error))?;
        let mut file = self.open()?;
        file.write(signed.as_deref().unwrap_or(bytes))?;
        file.commit()
    }

    /// Starts a file that is written in parts.
    pub(crate) fn open(self) -> Result<PendingFile, Failure> {
        let is_secret = self.kind.is_some_and(OutputKind::is_secret);
        let opened = if is_stream(&self.path) {
            open_stream(&self.path).map(|file| (file, None))
        } else {
            temporary_beside(&self.path, is_secret).map(|(file, path)| (file, Some(path)))
        };
        let (file, temporary) = opened.map_err(|cause| cannot_write(&self.path, &cause))?;
        Ok(PendingFile { output: self, file: BufWriter::new(file), temporary })
    }

    /// Opens the file itself, empty and locked, for a replay that must survive a crash.
    ///
    /// # Errors
    /// If the file cannot be opened, or is being recorded.
    pub fn record(self) -> Result<File, Failure> {
        let (path, failed) = (&self.path, |cause| cannot_write(&self.path, &cause));
        if is_stream(path) {
            return open_stream(path).map_err(failed);
        }
        // The file is emptied only once the lock shows that nobody else writes it.
        let file = open_to_record(path, File::options().write(true).create(true))?;
        self.require_own_kind()?;
        file.set_len(0).and_then(|()| sync_folder_of(path)).map_err(failed)?;
        Ok(file)
    }

    /// Removes an earlier file of this kind, so that a run that is killed leaves no stale one.
    pub(crate) fn remove_stale(&self) -> Result<(), Failure> {
        let is_stale = !is_stream(&self.path)
            && self.kind.is_some_and(|kind| kind.is_of(&self.path).unwrap_or(false));
        if !is_stale {
            return Ok(());
        }
        let remove = |real: PathBuf| fs::remove_file(&real).and_then(|()| sync_folder_of(&real));
        real_path(&self.path).and_then(remove).map_err(|cause| cannot_write(&self.path, &cause))
    }

    fn require_replaceable(&self) -> Result<(), Failure> {
        if self.path.is_dir() {
            return Err(cannot_write(&self.path, &io::ErrorKind::IsADirectory.into()));
        }
        if is_stream(&self.path) {
            return Ok(());
        }
        require_not_recording(&self.path)?;
        self.require_own_kind()
    }

    fn require_own_kind(&self) -> Result<(), Failure> {
        let has_content = fs::metadata(&self.path).is_ok_and(|file| file.len() > 0);
        match self.kind.filter(|_| has_content && !self.force) {
            Some(kind) if !kind.is_of(&self.path).unwrap_or(false) => {
                Err(Failure::usage(kind.refusal(&self.path)))
            }
            _ => Ok(()),
        }
    }
}

/// An output that is being written. The old file is untouched until [`PendingFile::commit`].
pub(crate) struct PendingFile {
    output: Output,
    file: BufWriter<File>,
    /// None for a pipe or a device, which is written directly.
    temporary: Option<TempPath>,
}

impl PendingFile {
    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.file.write_all(bytes).map_err(|cause| cannot_write(&self.output.path, &cause))
    }

    pub(crate) fn commit(mut self) -> Result<(), Failure> {
        let path = &self.output.path;
        let failed = |cause| cannot_write(path, &cause);
        self.file.flush().map_err(failed)?;
        let Some(temporary) = self.temporary else { return Ok(()) };
        self.file.get_ref().sync_all().map_err(failed)?;
        // The work may have taken hours, and another process may have used the path since.
        if let Err(refusal) = self.output.require_replaceable() {
            let kept = temporary.keep().map_err(|error| failed(error.error))?;
            return Err(Failure::usage(format!("{refusal}. The output is in {}", kept.display())));
        }
        let rename = |real: PathBuf| temporary.persist(&real).map_err(io::Error::from);
        real_path(path).and_then(rename).and_then(|()| sync_folder_of(path)).map_err(failed)
    }
}

/// Writes a file whole or not at all, in place of whatever is there. For a path that the user
/// names, use [`Outputs`], which checks what it replaces.
///
/// # Errors
/// If it cannot be written, or is being recorded.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let output = Output { path: path.to_owned(), kind: None, force: true };
    output.require_replaceable()?;
    output.write(bytes)
}
