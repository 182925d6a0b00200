//! Who may sit where.

use std::fmt;

/// What a peer is in a match.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Role {
    /// The player in this seat, counted from 0.
    Player(u8),
    /// A peer that runs the match, but gives no commands and has no vote.
    Spectator,
}

impl Role {
    /// The seat, for a player.
    pub fn seat(self) -> Option<u8> {
        match self {
            Role::Player(seat) => Some(seat),
            Role::Spectator => None,
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Role::Player(seat) => write!(f, "seat {seat}"),
            Role::Spectator => f.write_str("spectator"),
        }
    }
}

/// The credential that a client joins a match with. The transport must keep it private.
#[doc(alias("Credential", "Token", "ConnectToken"))]
#[instep_core::state]
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pass {
    /// The match that the pass is for, among those that share an address.
    pub match_id: u64,
    /// The secret that [`ServerConfig::admit`](crate::ServerConfig::admit) checks.
    pub secret: Vec<u8>,
}

impl Pass {
    /// A pass with a secret of the host's own. [`Keys::pass`] makes the usual ones.
    pub fn new(match_id: u64, secret: Vec<u8>) -> Pass {
        Pass { match_id, secret }
    }
}

impl fmt::Debug for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a pass for match {:016x}", self.match_id)
    }
}

/// The secret from which a match's id and all its passes are derived.
#[derive(Clone)]
pub struct Keys([u8; 32]);

impl Keys {
    /// Keys from 32 random bytes. Whoever has one of their passes can join any match that uses them.
    pub fn new(secret: [u8; 32]) -> Keys {
        Keys(secret)
    }

    /// The bytes to keep, in private, for resuming the match.
    pub fn secret(&self) -> [u8; 32] {
        self.0
    }

    /// The match's id, which is not secret.
    pub fn match_id(&self) -> u64 {
        let digest = blake3::keyed_hash(&self.0, b"match");
        u64::from_le_bytes(std::array::from_fn(|place| digest.as_bytes()[place]))
    }

    /// The pass for a seat, or the one that all spectators share.
    pub fn pass(&self, role: Role) -> Pass {
        let role = instep_core::engine::encode(&role);
        let proof = blake3::keyed_hash(&self.0, &role);
        Pass { match_id: self.match_id(), secret: [&role[..], proof.as_bytes()].concat() }
    }

    /// The role that a pass with this secret gives, if the secret is valid.
    pub fn role(&self, secret: &[u8]) -> Option<Role> {
        let (role, proof) = secret.split_last_chunk::<32>()?;
        // BLAKE3's comparison takes the same time wherever the difference is.
        (blake3::keyed_hash(&self.0, role) == *proof)
            .then(|| instep_core::engine::decode(role).ok())?
    }
}

impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the keys of match {:016x}", self.match_id())
    }
}
