//! Runs an instep match in a Bevy app. It needs no renderer.
//!
//! | In instep | In Bevy |
//! |---|---|
//! | The [`Match`](instep::front::Match) | The resource [`CurrentMatch`] |
//! | Its status | The state [`MatchState`] |
//! | Its frame | The resource [`ShownFrame`], and with [`MirrorPlugin`] an entity for each [`Thing`] |
//! | Its events | The messages [`MatchMessage`], and [`GameMessage`] for one type of event |
//!
//! ```
//! use bevy_app::{App, Update};
//! use bevy_ecs::prelude::*;
//! use duel::controls::Command;
//! use duel::events::Dashed;
//! use instep::front::{Match, MatchOptions};
//! use instep_bevy::{CurrentMatch, GameMessage, GameMessagePlugin, MatchPlugin, MirrorPlugin, Thing};
//!
//! fn dress(added: On<Add, Thing>, things: Query<&Thing>) {
//!     println!("give {:?} a sprite", things.get(added.entity));
//! }
//!
//! fn whoosh(mut dashes: MessageReader<GameMessage<Dashed>>) {
//!     dashes.read().filter(|dash| dash.is_new).for_each(|dash| println!("{:?}", dash.event.at));
//! }
//!
//! let game = duel::rules::game()?;
//! let sim = game.start(duel::rules::setup(1, 2)?)?;
//! App::new()
//!     .add_plugins((MatchPlugin::<Command>::default(), MirrorPlugin::default()))
//!     .add_plugins(GameMessagePlugin::<Dashed>::default())
//!     .insert_resource(CurrentMatch::new(Match::alone(&game, sim, MatchOptions::default())?))
//!     .add_observer(dress)
//!     .add_systems(Update, whoosh)
//!     .run();
//! # Ok::<(), instep::Error>(())
//! ```

// From the bottom up. A file imports only from the lines above its own.
//
//   axes, state         from the map to Bevy's world; the status
//   plugin              the match, its frame and its events
//   messages, mirror    events by type; an entity for each thing

mod axes;
mod messages;
mod mirror;
mod plugin;
mod state;

pub use axes::{to_map, to_world};
pub use messages::{GameMessage, GameMessagePlugin};
pub use mirror::{Jumped, MirrorPlugin, Mirrors, Thing};
pub use plugin::{CurrentMatch, MatchMessage, MatchPlugin, MatchSystems, ShownFrame};
pub use state::MatchState;
