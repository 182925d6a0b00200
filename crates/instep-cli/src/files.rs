//! Reading files within limits, and replacing them whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use instep::{Error, Snapshot, Text};
use tempfile::TempPath;

use crate::Failure;

/// The largest text file. The largest map fits with room to spare.
const MAX_TEXT_BYTES: u64 = 32 << 20;
/// The largest snapshot.
const MAX_SNAPSHOT_BYTES: u64 = 1 << 30;

fn read(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    let refusal = |cause: &dyn std::fmt::Display| {
        Error::Invalid(format!("cannot read {}: {cause}", path.display()))
    };
    let too_large = || refusal(&format!("it is larger than {} MiB", limit >> 20));
    let file = File::open(path).map_err(|cause| refusal(&cause))?;
    let length = file.metadata().map_or(0, |metadata| metadata.len());
    if length > limit {
        return Err(too_large());
    }
    // A pipe or a device has no length, so the limit is kept while reading too.
    let mut bytes = Vec::with_capacity(length as usize);
    let length = file.take(limit + 1).read_to_end(&mut bytes).map_err(|cause| refusal(&cause))?;
    if length as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Reads a text file of at most 32 MiB.
///
/// # Errors
/// If it cannot be read, is too large, or is not UTF-8.
pub fn read_text(path: &Path) -> Result<Text, Error> {
    Text::new(&path.display().to_string(), read(path, MAX_TEXT_BYTES)?)
}

/// Reads the text file `name` in a folder of assets, for a file that includes another.
///
/// # Errors
/// As for [`read_text`], or if a link leads out of the folder.
pub fn read_asset(folder: &Path, name: &str) -> Result<Text, Error> {
    let path = folder.join(name);
    match (fs::canonicalize(folder.join(".")), fs::canonicalize(&path)) {
        (Ok(folder), Ok(real)) if !real.starts_with(&folder) => {
            Err(Error::Invalid(format!("{} links to outside the assets", path.display())))
        }
        _ => read_text(&path),
    }
}

pub(crate) fn read_snapshot(path: &Path) -> Result<Snapshot, Failure> {
    Snapshot::from_bytes(&read(path, MAX_SNAPSHOT_BYTES)?)
        .map_err(|error| Failure::in_file(path, error))
}

/// Where a path leads, with links followed, whether or not the file is there yet.
pub(crate) fn real_path(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|missing| {
        let absolute = std::path::absolute(path)?;
        let (folder, name) = absolute.parent().zip(absolute.file_name()).ok_or(missing)?;
        Ok(fs::canonicalize(folder)?.join(name))
    })
}

/// A file being written. Until [`Output::commit`], whatever was at its path is untouched.
pub(crate) struct Output {
    path: PathBuf,
    file: BufWriter<File>,
    /// None for a device or a pipe, which is written to and never replaced.
    replacing: Option<(TempPath, PathBuf)>,
}

impl Output {
    /// Made before the work begins, so that a bad path wastes none of it.
    pub(crate) fn create(path: &Path) -> Result<Output, Failure> {
        let open = || -> io::Result<_> {
            let existing = fs::metadata(path).ok();
            if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
                return Ok((File::options().write(true).open(path)?, None));
            }
            let target = real_path(path)?;
            let create = |path: &Path| File::options().write(true).create_new(true).open(path);
            let folder = target.parent().unwrap_or(&target);

            let (file, temporary) =
                tempfile::Builder::new().prefix(".instep-").make_in(folder, create)?.into_parts();
            existing.map_or(Ok(()), |metadata| file.set_permissions(metadata.permissions()))?;
            Ok((file, Some((temporary, target))))
        };
        let (file, replacing) = open().map_err(|cause| cannot_write(path, &cause))?;
        Ok(Output { path: path.to_owned(), file: BufWriter::new(file), replacing })
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.file.write_all(bytes).map_err(|cause| cannot_write(&self.path, &cause))
    }

    pub(crate) fn commit(mut self) -> Result<(), Failure> {
        let done = self.file.flush().and_then(|()| match self.replacing {
            Some((temporary, target)) => {
                self.file.get_ref().sync_all().and_then(|()| Ok(temporary.persist(target)?))
            }
            None => Ok(()),
        });
        done.map_err(|cause| cannot_write(&self.path, &cause))
    }

    pub(crate) fn commit_with(mut self, bytes: &[u8]) -> Result<(), Failure> {
        self.write(bytes)?;
        self.commit()
    }
}

fn cannot_write(path: &Path, cause: &io::Error) -> Failure {
    Failure::usage(format!("cannot write {}: {cause}", path.display()))
}
