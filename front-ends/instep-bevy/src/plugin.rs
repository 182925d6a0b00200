//! The match as a resource, and taking its frame, its events and its status.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_state::app::{AppExtStates, StatesPlugin};
use bevy_state::prelude::NextState;
use bevy_time::{Real, Time};
use instep::Command;
use instep::front::{Frame, Match, MatchEvent};

use crate::MatchState;

/// Follows the [`CurrentMatch`] of a game whose commands are `C`. Add it after `DefaultPlugins`.
pub struct MatchPlugin<C>(PhantomData<fn() -> C>);

impl<C> Default for MatchPlugin<C> {
    fn default() -> Self {
        MatchPlugin(PhantomData)
    }
}

impl<C: Command> Plugin for MatchPlugin<C> {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<StatesPlugin>() {
            app.add_plugins(StatesPlugin);
        }
        app.init_state::<MatchState>()
            .init_resource::<ShownFrame>()
            .add_message::<MatchMessage>()
            .configure_sets(PreUpdate, (MatchSystems::Take, MatchSystems::Follow).chain())
            .add_systems(PreUpdate, take::<C>.in_set(MatchSystems::Take));
    }
}

/// The plugins' systems, which run in `PreUpdate`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatchSystems {
    /// Takes the frame, the events and the status.
    Take,
    /// Mirrors the frame, and sorts the events by type.
    Follow,
}

/// The match. Insert it at any time, and remove or replace it to leave the match.
#[derive(Resource)]
pub struct CurrentMatch<C: Command>(Match<C>);

impl<C: Command> CurrentMatch<C> {
    /// The plugin takes this match's events, so do not poll them yourself.
    pub fn new(running: Match<C>) -> Self {
        CurrentMatch(running)
    }
}

impl<C: Command> Deref for CurrentMatch<C> {
    type Target = Match<C>;

    fn deref(&self) -> &Match<C> {
        &self.0
    }
}

/// The frame to draw now. It is empty while there is no match. To take only what the camera sees,
/// call [`Frame::set_area`] on it. A new match starts with no area.
#[derive(Resource, Default)]
pub struct ShownFrame {
    frame: Frame,
    /// The matches that have been left. An `Id` means nothing from one to the next.
    pub(crate) matches_left: u64,
}

impl Deref for ShownFrame {
    type Target = Frame;

    fn deref(&self) -> &Frame {
        &self.frame
    }
}

impl DerefMut for ShownFrame {
    fn deref_mut(&mut self) -> &mut Frame {
        &mut self.frame
    }
}

/// Any event of the match: the game's, the client's or the server's.
#[derive(Message, Clone, Debug)]
pub struct MatchMessage(pub MatchEvent);

fn take<C: Command>(
    current: Option<Res<CurrentMatch<C>>>,
    time: Option<Res<Time<Real>>>,
    mut frame: ResMut<ShownFrame>,
    mut messages: MessageWriter<MatchMessage>,
    mut next: ResMut<NextState<MatchState>>,
    mut had_match: Local<bool>,
) {
    // Nothing can write a match, so one that has changed is another.
    if *had_match && current.as_ref().is_none_or(Res::is_changed) {
        *frame = ShownFrame { frame: Frame::default(), matches_left: frame.matches_left + 1 };
    }
    *had_match = current.is_some();
    let Some(current) = current else {
        return NextState::set_if_neq(&mut next, MatchState::NoMatch);
    };
    if let Some(time) = time {
        current.advance(time.elapsed());
    }
    // The status is read first, so that a match that is over has given all its events.
    NextState::set_if_neq(&mut next, MatchState::from(&current.status()));
    current.take_frame(&mut frame);
    messages.write_batch(std::iter::from_fn(|| current.poll_event()).map(MatchMessage));
}
