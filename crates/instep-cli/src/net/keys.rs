//! The key file: all that a server needs, with its replay, to be the same server again.

use std::fmt::Write as _;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::{fs, io};

use instep_net::quic::{Identity, Listener, Ticket, parse_address, random_keys};
use instep_net::{Keys, Pass};

use crate::fields::fields;
use crate::output::{OutputKind, Outputs};
use crate::{Failure, Json, read_text};

pub(super) struct KeyFile {
    pub(super) keys: Keys,
    pub(super) identity: Identity,
    /// Where the server listened, and what its tickets said.
    pub(super) listen: Option<String>,
    pub(super) advertise: Option<String>,
    /// Those two as they were read. None for new keys.
    stored_addresses: Option<[Option<String>; 2]>,
}

pub(super) fn hex(bytes: &[u8]) -> String {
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
    fn generate() -> Result<KeyFile, Failure> {
        let failed = |cause| Failure::usage(format!("cannot make keys: {cause}"));
        let (keys, identity) =
            (random_keys().map_err(failed)?, Identity::generate().map_err(failed)?);
        Ok(KeyFile { keys, identity, listen: None, advertise: None, stored_addresses: None })
    }

    /// No error quotes the file.
    fn read(path: &Path) -> Result<KeyFile, Failure> {
        let wrong = |cause: String| {
            Failure::usage(format!("{} is not a key file: {cause}", path.display()))
        };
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
        let advertise = file["advertise"].as_str().map(parse_address).transpose();
        let advertise = advertise.map_err(|help| wrong(format!("for `advertise`, {help}")))?;
        let identity = Identity::new(bytes("certificate")?, bytes("key")?);
        let stored_addresses = Some([listen.clone(), advertise.clone()]);
        Ok(KeyFile { keys: Keys::new(secret), identity, listen, advertise, stored_addresses })
    }

    /// Reads the file if it holds keys or the match is resumed, and otherwise makes new keys.
    pub(super) fn open(path: Option<&Path>, is_resumed: bool) -> Result<KeyFile, Failure> {
        match path.filter(|path| is_resumed || !is_blank(path)) {
            Some(path) => KeyFile::read(path),
            None => KeyFile::generate(),
        }
    }

    /// Stores new keys, or new addresses for old ones. A file that cannot be written, such as a
    /// mounted secret, is left as it is.
    pub(super) fn save(&self, path: &Path, outputs: &Outputs) -> Result<(), Failure> {
        let file = fields! {
            "listen": &self.listen,
            "advertise": &self.advertise,
            "secret": hex(&self.keys.secret()),
            "certificate": hex(&self.identity.certificate),
            "key": hex(&self.identity.key),
        };
        let text = serde_json::to_string_pretty(&file).map_err(Failure::usage)? + "\n";
        let write = || outputs.check(path, OutputKind::Keys)?.write(text.as_bytes());
        let Some([listen, advertise]) = &self.stored_addresses else { return write() };
        let is_writable =
            fs::metadata(path).is_ok_and(|file| file.is_file() && !file.permissions().readonly());
        let is_current = (listen, advertise) == (&self.listen, &self.advertise);
        let is_kept = is_current || (is_writable && write().is_ok());
        if !is_kept {
            tracing::warn!(
                "{} is read-only, so it does not keep this address: to resume, give `--listen` and `--advertise` again",
                path.display()
            );
        }
        Ok(())
    }

    /// Listens where it is told to, or else where it did before. Also gives the address for tickets.
    pub(super) fn bind(
        &mut self,
        listen: Option<&str>,
        advertise: Option<&str>,
    ) -> Result<(Listener, String), Failure> {
        let wanted = listen.or(self.listen.as_deref()).unwrap_or("127.0.0.1:0").trim();
        // A command that is given again must come back to the port that it got.
        let is_any_port = |kept: &&str| {
            wanted
                .strip_suffix(":0")
                .is_some_and(|host| kept.rsplit_once(':').is_some_and(|(was, _)| was == host))
        };
        let wanted = self.listen.as_deref().filter(is_any_port).unwrap_or(wanted);
        let listener = Listener::bind(wanted, &self.identity)
            .map_err(|cause| Failure::usage(format!("cannot listen on {wanted}: {cause}")))?;
        let mut address: SocketAddr = listener.address();
        self.listen = Some(address.to_string());
        self.advertise = advertise.map(str::to_owned).or(self.advertise.take());
        if address.ip().is_unspecified() && self.advertise.is_none() {
            tracing::warn!(
                "the tickets say loopback: give `--advertise`, or have players give `--addr`"
            );
            address.set_ip(if address.is_ipv4() {
                Ipv4Addr::LOCALHOST.into()
            } else {
                Ipv6Addr::LOCALHOST.into()
            });
        }
        Ok((listener, self.advertise.clone().unwrap_or(address.to_string())))
    }

    pub(super) fn ticket(&self, address: &str, pass: Pass) -> String {
        Ticket::new(address, self.identity.fingerprint(), pass).to_string()
    }

    /// Checks that [`KeyFile::save`] can store new keys.
    pub(super) fn check(&self, path: &Path, outputs: &Outputs) -> Result<(), Failure> {
        match self.stored_addresses {
            Some(_) => Ok(()),
            None => outputs.check(path, OutputKind::Keys).map(drop),
        }
    }
}

/// Whether a path has no file, or an empty one.
pub(super) fn is_blank(path: &Path) -> bool {
    match fs::metadata(path) {
        Ok(file) => file.is_file() && file.len() == 0,
        Err(cause) => cause.kind() == io::ErrorKind::NotFound,
    }
}
