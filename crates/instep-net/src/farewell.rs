//! Why a connection, or a peer's part in a match, ended.

use std::fmt;

use crate::limits::MAX_TEXT_BYTES;

/// Why a peer was disconnected, or why its part in a match ended.
#[doc(alias("Disconnect", "DisconnectReason", "CloseReason", "ShutdownCause"))]
#[instep_core::state]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Farewell {
    /// The kind of cause.
    pub reason: Reason,
    /// The cause in words, to log or to show.
    pub text: String,
}

/// The kinds of [`Farewell`].
#[doc(alias = "DisconnectCause")]
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The match is over, and the peer has its last tick with the right hash.
    Finished,
    /// The protocol, the game, the schema, a rules version or the match itself differs.
    Incompatible,
    /// The pass is not valid for this match.
    Refused,
    /// The server has no room just now. A client tries again.
    Busy,
    /// Nothing was heard for too long. A client tries again.
    Silent,
    /// Another client connected with the same seat's pass.
    Replaced,
    /// The peer desynced more often than [`Limits::repairs`](crate::Limits::repairs) allows.
    Diverging,
    /// The peer went past a limit.
    Limit,
    /// A message was malformed, out of order or false.
    Protocol,
    /// A tick panicked, and no player's command was the cause.
    Fault,
    /// The server stopped before the peer had the last tick.
    Stopped,
    /// The host kicked the peer.
    Kicked,
    /// The peer chose to leave.
    Left,
    /// The transport lost the link.
    Lost,
}

impl Farewell {
    pub(crate) fn new(reason: Reason, text: impl fmt::Display) -> Farewell {
        Farewell { reason, text: tidy(&text.to_string()) }
    }

    pub(crate) fn protocol(text: impl fmt::Display) -> Farewell {
        Farewell::new(Reason::Protocol, text)
    }

    pub(crate) fn out_of_turn(what: &str) -> Farewell {
        Farewell::protocol(format!("the server sent a {what} out of turn"))
    }

    pub(crate) fn another_match() -> Farewell {
        let text = "the server now hosts another match: it was started afresh, and not resumed";
        Farewell::new(Reason::Incompatible, text)
    }

    pub(crate) fn limit(text: impl fmt::Display) -> Farewell {
        Farewell::new(Reason::Limit, text)
    }
}

impl fmt::Display for Farewell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Makes a peer's text short, and fit for one line of a log.
pub(crate) fn tidy(text: &str) -> String {
    let text = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
    text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect()
}
