//! The deterministic heart of instep: state, systems, the hash, snapshots and the diff.
//!
//! It knows no game. Use it through the `instep` crate.

// The code that the macros write names this crate by its path from outside.
extern crate self as instep_core;

mod builder;
#[doc(hidden)]
pub mod engine;
mod error;
mod game;
mod hash;
mod ids;
mod options;
mod peer;
mod prefetch;
mod problem;
mod rules;
mod runner;
mod scene;
mod schedule;
mod schema;
mod setup;
mod sim;
mod snapshot;
mod state;
mod store;
mod system;
mod text;
mod upgrade;
mod view;

pub use builder::{Builder, Module, Phase};
pub use error::{Error, Fault};
pub use game::{Game, GameBuilder, Validator};
pub use ids::{Fingerprint, Id, Player, RulesVersion, StateHash, Tick};
pub use instep_derive::{
    core_command as command, core_component as component, core_effect as effect,
    core_event as event, core_params as params, core_row as row, core_singleton as singleton,
    core_state as state,
};
pub use instep_math::{Angle, Draws, Fx, ParseFxError, Random, Vec2, Vec3, fx};
pub use options::{MAX_THREADS, RunOptions, VectorLevel};
pub use peer::{Peer, Resync, Watcher};
use problem::suggestion;
pub use problem::{Problem, Problems};
pub use runner::MAX_HANDLER_CALLS;
pub use scene::{Branch, Figure, Form, Grid, Panel, Scene, Tone};
pub use schema::shape::MAX_STATE_DEPTH;
pub use schema::value::Value;
pub use schema::{MAX_STATE_TYPES, Schema};
pub use setup::Setup;
pub use sim::{Sim, Stepped, Stepper, SystemInfo};
#[doc(hidden)]
pub use smallvec::SmallVec;
pub use snapshot::{Difference, Entity, SNAPSHOT_FORMAT, Snapshot};
pub use state::{
    BitSet, Command, Component, Effect, Event, Keyed, Message, Name, Singleton, State,
};
pub use store::bundle::Bundle;
pub use system::fetch::{Fetch, Filter, Holds, HoldsMut, ReadOnly, With, Without};
pub use system::inputs::{Input, Inputs, MAX_COMMAND_BYTES, Presence, Rejected};
pub use system::mail::{PendingMessage, Sent};
pub use system::messages::{AnyOutbox, Effects, Emit, EmitAny, Emitters, Outbox};
pub use system::params::{Asset, Derived, Now, Refresh, Rng, Single, SingleMut};
pub use system::query::Query;
pub use system::spawner::{Leaving, MAX_ENTITIES, Spawner};
pub use system::{Handler, Param, System};
pub use text::{MAX_TOML_BYTES, Spanned, Text};
pub use upgrade::Upgrade;
pub use view::View;

/// What the macros' output names. It is no API.
#[doc(hidden)]
pub mod __macro {
    pub use crate::schema::shape::{Shape, Shaper};
    pub use crate::state::codec::{Malformed, Reader, Sink, is_default, padding};
    pub use crate::system::RawParam;
    pub use crate::system::access::{Access, QueryAccess};
    pub use crate::system::context::Context;
    pub use crate::system::fetch::{RawItem, RawRows};
}
