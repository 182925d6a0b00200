//! The data folder.
//!
//! ```text
//! lock, admin.token, host.keys
//! live/ID                      an empty file, from a match's first ticket to its last farewell
//! matches/ID/match.replay      with result.json and any evidence beside it
//! ```

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use instep_net::quic::random_keys;

use super::report::{MatchId, Report};
use crate::files::{cannot_read, read};
use crate::net::keys::{hex, is_blank};
use crate::output::{
    OutputKind, Outputs, cannot_write, create_folder, open_to_record, sync_folder_of,
};
use crate::{Failure, read_text, write_file};

const LEAST_TOKEN_BYTES: usize = 16;
const MAX_RESULT_BYTES: u64 = 1 << 20;

pub(super) struct DataFolder {
    root: PathBuf,
    _lock: File,
}

impl DataFolder {
    /// Makes the folder if it is missing, and keeps other hosts out of it.
    pub(super) fn open(path: &Path) -> Result<DataFolder, Failure> {
        ["live", "matches"].iter().try_for_each(|name| create_folder(&path.join(name)))?;
        let failed = |cause: io::Error| cannot_write(&path.join("lock"), &cause);
        let root = std::path::absolute(path).map_err(failed)?;
        let lock = File::options().append(true).read(true).create(true).open(root.join("lock"));
        let lock = lock.map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => Ok(DataFolder { root, _lock: lock }),
            Err(TryLockError::WouldBlock) => {
                Err(Failure::usage(format!("another host is using {}", path.display())))
            }
            Err(TryLockError::Error(cause)) => Err(Failure::usage(format!(
                "cannot lock {}, so another host could spoil its replays: {cause}",
                path.display()
            ))),
        }
    }

    pub(super) fn keys(&self) -> PathBuf {
        self.root.join("host.keys")
    }

    /// Reads the admin token, or makes one. No error quotes it.
    pub(super) fn token(&self) -> Result<String, Failure> {
        let path = self.root.join("admin.token");
        if is_blank(&path) {
            let secret = random_keys().map_err(Failure::usage)?.secret();
            Outputs::default().check(&path, OutputKind::Keys)?.write(hex(&secret).as_bytes())?;
        }
        make_private(&path).unwrap_or_else(|cause| {
            tracing::warn!("other users can read {}: {cause}", path.display());
        });
        let token = read_text(&path)?.as_str().trim().to_owned();
        if token.len() < LEAST_TOKEN_BYTES || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Failure::usage(format!(
                "{} must hold one word of at least {LEAST_TOKEN_BYTES} ASCII characters: remove it to get a new token",
                path.display()
            )));
        }
        Ok(token)
    }

    pub(super) fn of_match(&self, id: MatchId) -> PathBuf {
        self.root.join("matches").join(id.to_string())
    }

    pub(super) fn replay(&self, id: MatchId) -> PathBuf {
        self.of_match(id).join("match.replay")
    }

    fn result(&self, id: MatchId) -> PathBuf {
        self.of_match(id).join("result.json")
    }

    fn marker(&self, id: MatchId) -> PathBuf {
        self.root.join("live").join(id.to_string())
    }

    /// Makes a match's folder, and gives its empty replay to `begin`. Once that has made the replay
    /// durable, the match is marked as one to resume. A failure leaves nothing behind.
    pub(super) fn create<T>(
        &self,
        id: MatchId,
        begin: impl FnOnce(File) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let (folder, replay, marker) = (self.of_match(id), self.replay(id), self.marker(id));
        fs::create_dir(&folder).map_err(|cause| cannot_write(&folder, &cause))?;
        let mark = || {
            [&folder, &replay].into_iter().try_for_each(|path| sync_folder_of(path))?;
            File::create(&marker).and_then(|_| sync_folder_of(&marker))
        };
        open_to_record(&replay, File::options().write(true).create_new(true))
            .and_then(begin)
            .and_then(|begun| mark().map(|()| begun).map_err(|it| cannot_write(&marker, &it)))
            .inspect_err(|_| _ = (fs::remove_file(&marker), fs::remove_dir_all(&folder)))
    }

    pub(super) fn save_result(&self, id: MatchId, report: &Report) -> Result<(), Failure> {
        let text = serde_json::to_string_pretty(report).map_err(Failure::usage)? + "\n";
        create_folder(&self.of_match(id))?;
        write_file(&self.result(id), text.as_bytes())
    }

    /// For a match that has its result. A mark that stays only makes the next host look at it.
    pub(super) fn unmark(&self, id: MatchId) {
        let _ = fs::remove_file(self.marker(id));
    }

    /// What was saved when a match ended.
    pub(super) fn report(&self, id: MatchId) -> Option<Report> {
        let path = Some(self.result(id)).filter(|path| path.exists())?;
        let parse = |bytes: Vec<u8>| {
            serde_json::from_slice(&bytes).map_err(|it| format!("{}: {it}", path.display()))
        };
        let report = read(&path, MAX_RESULT_BYTES).map_err(|it| it.to_string()).and_then(parse);
        Some(report.unwrap_or_else(|error| Report::default().failed(error)))
    }

    /// The matches to resume.
    pub(super) fn live(&self) -> Result<Vec<MatchId>, Failure> {
        Ok(self.ids("live")?.collect())
    }

    /// The newest matches that have a folder, among those before an id.
    pub(super) fn newest(
        &self,
        before: MatchId,
        most: usize,
    ) -> Result<BTreeSet<MatchId>, Failure> {
        let mut newest = BTreeSet::new();
        for id in self.ids("matches")?.filter(|&id| id < before) {
            newest.insert(id);
            if newest.len() > most {
                newest.pop_first();
            }
        }
        Ok(newest)
    }

    fn ids(&self, name: &str) -> Result<impl Iterator<Item = MatchId> + use<>, Failure> {
        let path = self.root.join(name);
        let entries = fs::read_dir(&path).map_err(|cause| cannot_read(&path, &cause))?;
        Ok(entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()))
    }
}

/// A group may read it, as that is how Kubernetes shares a secret with a pod.
#[cfg(unix)]
fn make_private(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    match fs::metadata(path)?.permissions().mode() & 0o007 {
        0 => Ok(()),
        _ => fs::set_permissions(path, fs::Permissions::from_mode(0o600)),
    }
}

#[cfg(not(unix))]
fn make_private(_: &Path) -> io::Result<()> {
    Ok(())
}
