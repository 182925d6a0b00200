//! What writing needs from the file system: real paths, streams, locks, temporary files and syncs.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

use crate::Failure;

/// Linux follows this many links in one path.
const MAX_LINKS: usize = 40;

pub(crate) fn cannot_write(path: &Path, cause: &io::Error) -> Failure {
    Failure::usage(format!("cannot write {}: {cause}", path.display()))
}

/// Where a path leads, with links followed, whether or not the file exists.
pub(crate) fn real_path(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|missing| {
        let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
        let links = std::iter::successors(Some(std::path::absolute(path)?), follow);
        let last = links.take(MAX_LINKS).last().unwrap_or_default();
        let (folder, name) = last.parent().zip(last.file_name()).ok_or(missing)?;
        Ok(fs::canonicalize(folder)?.join(name))
    })
}

/// The number of the open file that a path such as `/dev/stdout` or `/dev/fd/3` names.
fn descriptor(path: &Path) -> Option<u32> {
    match path.to_str().filter(|_| cfg!(unix))? {
        "/dev/stdout" => Some(1),
        "/dev/stderr" => Some(2),
        path => path.strip_prefix("/dev/fd/").or(path.strip_prefix("/proc/self/fd/"))?.parse().ok(),
    }
}

/// Whether a path is written to and never replaced: a pipe, a device, or a file that the shell opened.
pub(super) fn is_stream(path: &Path) -> bool {
    descriptor(path).is_some() || fs::metadata(path).is_ok_and(|it| !it.is_file() && !it.is_dir())
}

pub(super) fn open_stream(path: &Path) -> io::Result<File> {
    // Opening these again would give a second position in the file that the shell sent them to.
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;
        match descriptor(path) {
            Some(1) => return io::stdout().as_fd().try_clone_to_owned().map(File::from),
            Some(2) => return io::stderr().as_fd().try_clone_to_owned().map(File::from),
            _ => {}
        }
    }
    File::options().append(true).open(path)
}

/// A hidden file in the same folder, which takes the old file's permissions unless it is secret.
pub(super) fn temporary_beside(path: &Path, is_secret: bool) -> io::Result<(File, TempPath)> {
    let (target, mut builder) = (real_path(path)?, Builder::new());
    let (builder, folder) = (builder.prefix(".instep-"), target.parent().unwrap_or(&target));
    if is_secret {
        return Ok(builder.tempfile_in(folder)?.into_parts());
    }
    let (file, temporary) = builder.make_in(folder, |path| File::create_new(path))?.into_parts();
    fs::metadata(path).map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
    Ok((file, temporary))
}

/// Makes a new, renamed or removed name survive a power cut.
pub(crate) fn sync_folder_of(path: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    let real = real_path(path)?;
    match File::open(real.parent().unwrap_or(&real)).and_then(|folder| folder.sync_all()) {
        // Windows, some network file systems and write-only folders cannot do it.
        Err(cause) if matches!(cause.kind(), InvalidInput | PermissionDenied | Unsupported) => {
            Ok(())
        }
        done => done,
    }
}

/// Makes a folder and its missing parents.
pub(crate) fn create_folder(path: &Path) -> Result<(), Failure> {
    let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
    let missing: Vec<&Path> = path.ancestors().take_while(is_missing).collect();
    fs::create_dir_all(path)
        .and_then(|()| missing.into_iter().try_for_each(sync_folder_of))
        .map_err(|cause| cannot_write(path, &cause))
}

/// Writes `STEM.EXTENSION` in a folder, or `STEM-2.EXTENSION` and so on if the name is taken.
pub(crate) fn write_new(
    folder: &Path,
    stem: &str,
    extension: &str,
    bytes: &[u8],
) -> Result<PathBuf, Failure> {
    let first = folder.join(format!("{stem}.{extension}"));
    let write = || -> io::Result<PathBuf> {
        let (mut file, mut temporary) = temporary_beside(&first, false)?;
        file.write_all(bytes).and_then(|()| file.sync_all())?;
        let (mut path, mut copies) = (first.clone(), 1u32);
        while let Err(refused) = temporary.persist_noclobber(&path) {
            if refused.error.kind() != io::ErrorKind::AlreadyExists {
                return Err(refused.error);
            }
            (temporary, copies) = (refused.path, copies + 1);
            path = folder.join(format!("{stem}-{copies}.{extension}"));
        }
        sync_folder_of(&path).map(|()| path)
    };
    write().map_err(|cause| cannot_write(&first, &cause))
}

fn is_being_recorded(path: &Path) -> Failure {
    Failure::usage(format!("{} is being recorded by another server or run", path.display()))
}

/// Opens a replay, and keeps other writers out for as long as the file is open.
pub(crate) fn open_to_record(path: &Path, options: &mut OpenOptions) -> Result<File, Failure> {
    // On Windows a lock would keep readers out too.
    #[cfg(windows)]
    {
        const FILE_SHARE_READ: u32 = 1;
        std::os::windows::fs::OpenOptionsExt::share_mode(options, FILE_SHARE_READ);
    }
    let file = options.open(path).map_err(|cause| cannot_write(path, &cause))?;
    // Any other error means that the file system has no locks.
    if cfg!(not(windows)) && matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
        return Err(is_being_recorded(path));
    }
    Ok(file)
}

pub(super) fn require_not_recording(path: &Path) -> Result<(), Failure> {
    const ERROR_SHARING_VIOLATION: i32 = 32;
    let is_held = if cfg!(windows) {
        let opened = File::options().write(true).open(path);
        opened.is_err_and(|cause| cause.raw_os_error() == Some(ERROR_SHARING_VIOLATION))
    } else {
        File::open(path)
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
    };
    if is_held { Err(is_being_recorded(path)) } else { Ok(()) }
}
