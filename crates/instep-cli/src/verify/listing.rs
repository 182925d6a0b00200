//! From paths to the files that are to be verified.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use instep_core::Error;
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::xxh3_64;

use crate::Failure;
use crate::files::cannot_read;
use crate::output::real_path;

pub(super) struct Listed {
    pub(super) path: PathBuf,
    /// What decides its shard: its name below the folder that was given. So a file keeps its shard
    /// when others come and go, and wherever the folder is mounted.
    pub(super) shard_key: u64,
    /// Why it is not even opened.
    pub(super) refusal: Option<Error>,
    /// Whether it may be a folder, with files of any shard.
    pub(super) may_hold_more: bool,
}

/// The names and sizes of all the files, in short. Shards that agree in this divided the same ones.
pub(super) fn digest(files: &[Listed]) -> String {
    let of_file = |file: &Listed| {
        let size = file.path.metadata().map_or(0, |metadata| metadata.len());
        xxh3_64([file.shard_key, size].map(u64::to_le_bytes).as_flattened())
    };
    let sum = files.iter().map(of_file).fold(0, u64::wrapping_add);
    format!("{} files, {sum:016x}", files.len())
}

/// Every file once, in order. Hidden files are passed over, and so are `ours`.
pub(super) fn list(paths: &[PathBuf], ours: &[&PathBuf]) -> Result<Vec<Listed>, Failure> {
    let ours: Vec<PathBuf> = ours.iter().filter_map(|path| real_path(path).ok()).collect();
    let is_wanted = |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0
            || !is_hidden && !real_path(entry.path()).is_ok_and(|real| ours.contains(&real))
    };
    let mut files = Vec::new();
    for root in paths {
        for entry in WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_wanted)
        {
            let (path, refusal, may_hold_more) = match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                // A pipe that merely lies in a folder would block for ever.
                Ok(entry) if entry.depth() > 0 && !entry.file_type().is_file() => {
                    let cause =
                        format!("cannot read {}: it is no ordinary file", entry.path().display());
                    (entry.into_path(), Some(Error::Invalid(cause)), false)
                }
                Ok(entry) => (entry.into_path(), None, false),
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    let is_folder = path.is_dir() && error.loop_ancestor().is_none();
                    let may_hold_more = error.depth() == 0 || is_folder;
                    let refusal = match error.io_error() {
                        Some(cause) => cannot_read(&path, cause),
                        None => Error::Invalid(format!("cannot read {}: {error}", path.display())),
                    };
                    (path, Some(refusal), may_hold_more)
                }
            };
            files.push(Listed { shard_key: shard_key(&path, root), path, refusal, may_hold_more });
        }
    }
    let mut seen = BTreeSet::new();
    files.retain(|file| seen.insert(real_path(&file.path).unwrap_or_else(|_| file.path.clone())));
    if files.is_empty() {
        return Err(Failure::usage(format!(
            "there is no file to verify in {}",
            paths[0].display()
        )));
    }
    Ok(files)
}

fn shard_key(path: &Path, root: &Path) -> u64 {
    let below =
        path.strip_prefix(root).ok().filter(|_| path != root).or(path.file_name().map(Path::new));
    let parts: Vec<_> = below.unwrap_or(path).iter().map(|part| part.to_string_lossy()).collect();
    xxh3_64(parts.join("/").as_bytes())
}
