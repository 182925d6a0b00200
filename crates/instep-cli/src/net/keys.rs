//! The key file: all that a server needs, with its replay, to be the same server again.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::Path;

use instep_net::Keys;
use instep_net::quic::{Identity, random_keys};
use tempfile::NamedTempFile;

use super::address;
use crate::files::{Output, cannot_write, real_path};
use crate::{Failure, Json, json, read_text};

pub(super) struct KeyFile {
    pub(super) keys: Keys,
    pub(super) identity: Identity,
    /// Where the server listened, and what its tickets said.
    pub(super) listen: Option<String>,
    pub(super) advertise: Option<String>,
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

fn unhex(text: &str) -> Option<Vec<u8>> {
    let digits: Vec<u32> =
        text.trim().chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    let (pairs, odd) = digits.as_chunks();
    odd.is_empty().then(|| pairs.iter().map(|[high, low]| (high * 16 + low) as u8).collect())
}

impl KeyFile {
    pub(super) fn generate() -> Result<KeyFile, Failure> {
        let failed = |cause| Failure::usage(format!("cannot make keys: {cause}"));
        let (keys, identity) =
            (random_keys().map_err(failed)?, Identity::generate().map_err(failed)?);
        Ok(KeyFile { keys, identity, listen: None, advertise: None })
    }

    /// No error quotes the file.
    pub(super) fn read(path: &Path) -> Result<KeyFile, Failure> {
        let wrong =
            |cause: String| Failure::usage(format!("{} is no key file: {cause}", path.display()));
        let file: Json = serde_json::from_str(read_text(path)?.as_str())
            .map_err(|cause| wrong(format!("line {} is not JSON", cause.line())))?;
        let bytes = |name: &str| {
            file[name]
                .as_str()
                .and_then(unhex)
                .ok_or_else(|| wrong(format!("`{name}` must be there, in hex")))
        };
        let secret = bytes("secret")?
            .try_into()
            .map_err(|_| wrong("`secret` must be 32 bytes".to_owned()))?;
        let listen = file["listen"].as_str().map(str::to_owned);
        let advertise = file["advertise"].as_str().map(address::parse).transpose();
        let advertise = advertise.map_err(|help| wrong(format!("for `advertise`, {help}")))?;
        let identity = Identity::new(bytes("certificate")?, bytes("key")?);
        Ok(KeyFile { keys: Keys::new(secret), identity, listen, advertise })
    }

    pub(super) fn write(&self, path: &Path) -> Result<(), Failure> {
        let file = json!({
            "listen": self.listen,
            "advertise": self.advertise,
            "secret": hex(&self.keys.secret()),
            "certificate": hex(&self.identity.certificate),
            "key": hex(&self.identity.key),
        });
        write_private(path, &format!("{file:#}\n"))
    }
}

/// Replaces a file whole, with one that only its owner can read.
pub(super) fn write_private(path: &Path, text: &str) -> Result<(), Failure> {
    if path.exists() && !path.is_file() {
        return Output::create(path)?.commit_with(text.as_bytes());
    }
    let write = || -> io::Result<()> {
        let target = real_path(path)?;
        let mut file = NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist(target)?;
        Ok(())
    };
    write().map_err(|cause| cannot_write(path, &cause))
}

/// Finds out whether a file could be written, and changes nothing.
pub(super) fn require_writable(path: &Path) -> Result<(), Failure> {
    // To open a pipe and close it again would end its reader's input.
    let is_stream = path.exists() && !path.is_file() && !path.is_dir();
    if is_stream { Ok(()) } else { Output::create_report(path).map(drop) }
}
