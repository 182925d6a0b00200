//! One type of the game's events, as a message.

use std::marker::PhantomData;

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::prelude::*;
use instep::Tick;
use instep::front::MatchEvent;
use instep::predict::{EventId, EventStatus};

use crate::{MatchMessage, MatchSystems};

/// News of one of the game's events. A predicted event comes twice: as predicted, and then as
/// confirmed or cancelled.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct GameMessage<E: instep::Event> {
    /// The event.
    pub event: E,
    /// The same in all news of this event.
    pub id: EventId,
    /// Stop the event's effect if this says cancelled.
    pub status: EventStatus,
    /// Whether this is the first news of it, and so the time to start its effect.
    pub is_new: bool,
    /// When it happened.
    pub tick: Tick,
}

/// Writes a [`GameMessage`] for each event of the type `E`.
pub struct GameMessagePlugin<E>(PhantomData<fn() -> E>);

impl<E> Default for GameMessagePlugin<E> {
    fn default() -> Self {
        GameMessagePlugin(PhantomData)
    }
}

impl<E: instep::Event> Plugin for GameMessagePlugin<E> {
    fn build(&self, app: &mut App) {
        app.add_message::<GameMessage<E>>()
            .add_systems(PreUpdate, sort::<E>.in_set(MatchSystems::Follow));
    }
}

fn sort<E: instep::Event>(
    mut all: MessageReader<MatchMessage>,
    mut sorted: MessageWriter<GameMessage<E>>,
) {
    for message in all.read() {
        if let MatchEvent::Game(news) = &message.0
            && let Some(event) = news.get()
        {
            let (id, status, is_new, tick) = (news.id(), news.status(), news.is_new(), news.tick());
            sorted.write(GameMessage { event, id, status, is_new, tick });
        }
    }
}
