//! A folder of evidence files.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use instep_core::Tick;
use instep_net::Role;
use tempfile::Builder;

use crate::Failure;
use crate::files::cannot_write;

/// Made before the match, so that a bad path shows before any evidence is lost to it.
pub(super) fn prepare(folder: Option<&Path>) -> Result<(), Failure> {
    folder.map_or(Ok(()), |folder| {
        fs::create_dir_all(folder).map_err(|cause| cannot_write(folder, &cause))
    })
}

/// Writes a file whole, under a name that no other has. `kind` is `desync`, or `own-side`.
pub(super) fn save(
    folder: &Path,
    kind: &str,
    role: Role,
    tick: Tick,
    bytes: &[u8],
) -> Result<PathBuf, Failure> {
    let stem = format!("{kind}-tick-{tick}-{}", role.to_string().replace(' ', "-"));
    let write = || -> io::Result<PathBuf> {
        let mut file =
            Builder::new().prefix(".instep-").make_in(folder, |path| fs::File::create_new(path))?;
        file.write_all(bytes)?;
        let (mut path, mut copies) = (folder.join(format!("{stem}.evidence")), 1u32);
        while let Err(refused) = file.persist_noclobber(&path) {
            if refused.error.kind() != io::ErrorKind::AlreadyExists {
                return Err(refused.error);
            }
            (file, copies) = (refused.file, copies + 1);
            path = folder.join(format!("{stem}-{copies}.evidence"));
        }
        Ok(path)
    };
    write().map_err(|cause| cannot_write(&folder.join(format!("{stem}.evidence")), &cause))
}
