//! How agents get past each other and settle. Each rule is tried over many cases, which the newest
//! rules must all pass and version 1 must not.

mod blocked_ground;
mod passing;
mod scenes;
mod settling;
mod walks;
mod yard;
