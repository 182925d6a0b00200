//! Reading files within limits, and replacing them whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use instep_core::{Error, Snapshot, Text};
use instep_replay::{Evidence, FileKind, Replay};
use tempfile::TempPath;

use crate::Failure;

/// The largest text file. The largest map fits with room to spare.
const MAX_TEXT_BYTES: u64 = 32 << 20;
/// The largest snapshot or evidence file.
pub(crate) const MAX_WHOLE_FILE_BYTES: u64 = 1 << 30;

pub(crate) fn cannot_read(path: &Path, cause: &io::Error) -> Error {
    Error::io(format!("cannot read {}", path.display()), cause)
}

pub(crate) fn open(path: &Path) -> Result<BufReader<File>, Error> {
    File::open(path).map(BufReader::new).map_err(|cause| cannot_read(path, &cause))
}

pub(crate) fn read(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    read_rest(open(path)?, path, limit)
}

fn read_rest(file: BufReader<File>, path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    let too_large = || {
        Error::Invalid(format!(
            "cannot read {}: it is larger than {} MiB",
            path.display(),
            limit >> 20
        ))
    };
    let length = file.get_ref().metadata().map_or(0, |metadata| metadata.len());
    if length > limit {
        return Err(too_large());
    }
    // A pipe or a device has no length, so the limit is kept while reading too.
    let mut bytes = Vec::with_capacity(length as usize);
    let length =
        file.take(limit + 1).read_to_end(&mut bytes).map_err(|cause| cannot_read(path, &cause))?;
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

pub(crate) type ReplayFile = Replay<BufReader<File>>;

/// Any of instep's own files, told by its first bytes.
pub(crate) enum Opened {
    Snapshot(Snapshot),
    Replay(Box<ReplayFile>),
    Evidence(Box<Evidence>),
}

impl Opened {
    pub(crate) fn kind(&self) -> FileKind {
        match self {
            Opened::Snapshot(_) => FileKind::Snapshot,
            Opened::Replay(_) => FileKind::Replay,
            Opened::Evidence(_) => FileKind::Evidence,
        }
    }

    /// The failure of a command that needs another kind of file.
    pub(crate) fn is_not(&self, wanted: FileKind, path: &Path) -> Failure {
        let (path, found, wanted) = (path.display(), self.kind().name(), wanted.name());
        Failure::usage(format!("{path} is an instep {found} file, and no {wanted}"))
    }
}

pub(crate) fn open_any(path: &Path) -> Result<Opened, Failure> {
    let mut file = open(path)?;
    let kind = FileKind::of(file.fill_buf().map_err(|cause| cannot_read(path, &cause))?);
    let whole = |file| read_rest(file, path, MAX_WHOLE_FILE_BYTES);
    let opened = match kind {
        Some(FileKind::Replay) => Replay::open(file).map(|replay| Opened::Replay(replay.into())),
        Some(FileKind::Evidence) => {
            Evidence::from_bytes(&whole(file)?).map(|evidence| Opened::Evidence(evidence.into()))
        }
        Some(FileKind::Hashes) => {
            Err(Error::Invalid("it holds exported hashes: give it to `hunt --compare`".to_owned()))
        }
        _ => Snapshot::from_bytes(&whole(file)?).map(Opened::Snapshot),
    };
    opened.map_err(|error| match error {
        Error::Invalid(_) if kind.is_none() => Failure::usage(format!(
            "{} is not an instep snapshot, replay or evidence file: it does not start as they do",
            path.display()
        )),
        _ => Failure::in_file(path, error),
    })
}

pub(crate) fn read_snapshot(path: &Path) -> Result<Snapshot, Failure> {
    match open_any(path)? {
        Opened::Snapshot(snapshot) => Ok(snapshot),
        other => Err(other.is_not(FileKind::Snapshot, path)),
    }
}

/// Opens a file to record in. It is written as the match goes, so it cannot be replaced at the end.
pub(crate) fn create_replay(path: &Path, force: bool) -> Result<File, Failure> {
    let opened =
        for_recording().write(true).create(true).truncate(false).create_new(!force).open(path);
    let file = opened.map_err(|cause| match cause.kind() {
        io::ErrorKind::AlreadyExists => Failure::usage(format!(
            "{} is there already: pass `--force` to record over it",
            path.display()
        )),
        _ => cannot_write(path, &cause),
    })?;
    // A device or a pipe has nothing to cut. A file is cut only once it is known to be free.
    if path.is_file() {
        lock(&file, path)?;
        file.set_len(0).map_err(|cause| cannot_write(path, &cause))?;
    }
    Ok(file)
}

/// How to open a replay that is then given to [`lock`].
pub(crate) fn for_recording() -> fs::OpenOptions {
    #[cfg(windows)]
    {
        const FILE_SHARE_READ: u32 = 1;
        std::os::windows::fs::OpenOptionsExt::share_mode(&mut File::options(), FILE_SHARE_READ)
            .clone()
    }
    #[cfg(not(windows))]
    File::options()
}

/// Two processes that write one replay would ruin it.
pub(crate) fn lock(file: &File, path: &Path) -> Result<(), Failure> {
    // There a lock would shut out readers too, so the way that it was opened keeps writers out.
    if cfg!(windows) {
        return Ok(());
    }
    match file.try_lock() {
        Err(fs::TryLockError::WouldBlock) => Err(Failure::usage(format!(
            "{} is being recorded by another server or run",
            path.display()
        ))),
        // Not every file system has locks.
        _ => Ok(()),
    }
}

/// Where a path leads, with links followed, whether or not the file is there yet.
pub(crate) fn real_path(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|missing| {
        let absolute = std::path::absolute(path)?;
        let (folder, name) = absolute.parent().zip(absolute.file_name()).ok_or(missing)?;
        Ok(fs::canonicalize(folder)?.join(name))
    })
}

/// Writes a file, or replaces it whole or not at all.
///
/// # Errors
/// If it cannot be written.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    Output::create(path)?.commit_with(bytes)
}

/// Refuses to write over a file that has another use.
pub(crate) fn require_other(output: &Path, input: &Path) -> Result<(), Failure> {
    match real_path(output).ok().zip(real_path(input).ok()) {
        Some((output, real)) if output == real => Err(Failure::usage(format!(
            "that would write over {}, which is the same file: name another",
            input.display()
        ))),
        _ => Ok(()),
    }
}

/// Refuses to put anything in place of a file of one of these kinds.
pub(crate) fn spare(path: &Path, kinds: &[FileKind]) -> Result<(), Failure> {
    let mut start = [0; FileKind::MAGIC_BYTES];
    // Reading a pipe would take from it.
    let is_read =
        path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    match FileKind::of(&start).filter(|kind| is_read && kinds.contains(kind)) {
        Some(kind) => Err(Failure::usage(format!(
            "that would write over the {} in {}: name another file",
            kind.name(),
            path.display()
        ))),
        None => Ok(()),
    }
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

    /// The same for a report or a picture, which must not take the place of a match's files.
    pub(crate) fn create_report(path: &Path) -> Result<Output, Failure> {
        spare(path, &[FileKind::Snapshot, FileKind::Replay, FileKind::Evidence])?;
        Output::create(path)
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

pub(crate) fn cannot_write(path: &Path, cause: &io::Error) -> Failure {
    Failure::usage(format!("cannot write {}: {cause}", path.display()))
}
