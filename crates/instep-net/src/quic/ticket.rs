//! All that a peer needs to join a match, as one string.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use instep_core::Error;
use instep_core::engine::{decode, encode};

use crate::Pass;

const PREFIX: &str = "instep1-";
/// Enough to tell a slip in copying from a wrong secret.
const CHECK_BYTES: usize = 4;

/// Where a server is, how to know it, and a pass for one seat. Its `Display` is the ticket, with
/// the secret; its `Debug` leaves that out.
#[instep_core::state]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias("invite", "join code", "connect token"))]
pub struct Ticket {
    /// A host and a port.
    pub address: String,
    /// The server's [`Identity::fingerprint`](super::Identity::fingerprint).
    pub certificate: [u8; 32],
    /// The seat, and the secret that proves the right to it.
    pub pass: Pass,
}

impl Ticket {
    /// A ticket to the server at this address, whose certificate has this fingerprint.
    pub fn new(address: impl Into<String>, certificate: [u8; 32], pass: Pass) -> Ticket {
        Ticket { address: address.into(), certificate, pass }
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = encode(self);
        let check = blake3::hash(&bytes);
        bytes.extend(&check.as_bytes()[..CHECK_BYTES]);
        write!(f, "{PREFIX}{}", URL_SAFE_NO_PAD.encode(bytes))
    }
}

/// White space, and a byte order mark, are passed over. An error never quotes the text.
impl FromStr for Ticket {
    type Err = Error;

    fn from_str(text: &str) -> Result<Ticket, Error> {
        let text: String =
            text.chars().filter(|&c| !c.is_whitespace() && c != '\u{feff}').collect();
        let none = || Error::Invalid(format!("that is no ticket: a ticket starts with `{PREFIX}`"));
        let bytes =
            URL_SAFE_NO_PAD.decode(text.strip_prefix(PREFIX).ok_or_else(none)?).unwrap_or_default();
        let whole = bytes.split_last_chunk::<CHECK_BYTES>();
        let sound = whole.filter(|(body, check)| blake3::hash(body).as_bytes().starts_with(*check));
        sound.and_then(|(body, _)| decode(body).ok()).ok_or_else(|| {
            Error::Invalid("the ticket is damaged or cut short: copy all of it again".to_owned())
        })
    }
}
