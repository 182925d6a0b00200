//! A folder of evidence files.

use std::path::{Path, PathBuf};

use instep_core::Tick;
use instep_net::Role;

use crate::Failure;
use crate::output::{create_folder, write_new};

/// Made before the match, so that a bad path shows before any evidence is lost to it.
pub(crate) fn prepare(folder: Option<&Path>) -> Result<(), Failure> {
    folder.map_or(Ok(()), create_folder)
}

/// Writes a file whole, under a name that no other has. `kind` is `desync`, `fault` or `own-side`.
pub(crate) fn save(
    folder: &Path,
    kind: &str,
    role: Role,
    tick: Tick,
    bytes: &[u8],
) -> Result<PathBuf, Failure> {
    let stem = format!("{kind}-tick-{tick}-{}", role.to_string().replace(' ', "-"));
    write_new(folder, &stem, "evidence", bytes)
}

/// Saves a server's evidence, and logs where.
pub(super) fn keep(
    folder: &Path,
    is_of_command: bool,
    role: Role,
    tick: Tick,
    bytes: &[u8],
) -> Result<(), Failure> {
    let path = save(folder, if is_of_command { "fault" } else { "desync" }, role, tick, bytes)?;
    tracing::info!("evidence is in {}", path.display());
    Ok(())
}
