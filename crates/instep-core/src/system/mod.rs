//! Systems: plain functions whose parameters all come from a closed list.
//!
//! From the bottom up: `queues` and `carried` hold messages; `access` says what a system uses;
//! `context` is what it runs in; `param` and `declared` make it; the rest are the parameters.

pub(crate) mod access;
pub(crate) mod carried;
pub(crate) mod chunk;
pub(crate) mod context;
pub(crate) mod declared;
pub(crate) mod fetch;
pub(crate) mod finder;
pub(crate) mod inputs;
pub(crate) mod messages;
pub(crate) mod param;
pub(crate) mod params;
pub(crate) mod query;
pub(crate) mod queues;
pub(crate) mod spawner;
