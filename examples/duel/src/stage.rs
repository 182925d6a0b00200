//! A front end's side of prediction, for any engine. Where this keeps a struct, yours would keep a
//! node, a sound or a particle system.
//!
//! After each of the client's `advance`s, in this order: [`Stage::rename`], [`Stage::hear`] for each
//! event, and [`Stage::show`].

use std::collections::BTreeMap;

use instep::predict::{EventId, EventStatus, GameEvent, Renames};
use instep::prelude::*;

use crate::events::{Dashed, Downed, Fired, Hit};
use crate::fighters::Fighter;
use crate::shots::Shot;

const EFFECT_TICKS: u32 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sprite {
    pub at: Vec2,
    /// When it appeared. A shot's trail grows from then on, so it must outlive a rollback.
    pub since: Tick,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    Flash,
    Streak,
    Sparks,
    Blood,
}

/// A sound with its particles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    pub look: Look,
    pub at: Vec2,
    pub since: Tick,
}

#[derive(Debug, Default)]
pub struct Stage {
    pub sprites: BTreeMap<Id, Sprite>,
    pub effects: BTreeMap<EventId, Effect>,
    /// The announcer's last call.
    pub call: Option<Downed>,
}

impl Stage {
    /// Moves each sprite to its entity's new `Id`, and drops those whose spawn was undone.
    pub fn rename(&mut self, renames: &Renames) {
        // All are taken out first, since two may have swapped.
        let moved = renames.iter().filter_map(|(was, now)| self.sprites.remove(&was).zip(now));
        let moved: Vec<_> = moved.map(|(sprite, now)| (now, sprite)).collect();
        self.sprites.extend(moved);
    }

    /// Starts an effect at the first news of its event, and stops it if the event is cancelled.
    pub fn hear(&mut self, event: &GameEvent) {
        if event.status() == EventStatus::Cancelled {
            self.effects.remove(&event.id());
        } else if let Some(downed) = event.get::<Downed>() {
            self.call = Some(downed);
        } else if let Some((look, at)) = look_of(event).filter(|_| event.is_new()) {
            self.effects.insert(event.id(), Effect { look, at, since: event.tick() });
        }
    }

    /// Follows the state. Health and scores are read from there too, and never counted from events,
    /// so a rollback mends them with no help.
    pub fn show(&mut self, view: &View) {
        let now = view.tick();
        let fighters = view.iter::<(Id, &Fighter)>().filter(|(_, fighter)| fighter.is_up());
        let shots = view.iter::<(Id, &Shot)>().map(|(id, shot)| (id, shot.at));
        let places = fighters.map(|(id, fighter)| (id, fighter.at)).chain(shots);
        let since = |id| self.sprites.get(&id).map_or(now, |sprite| sprite.since);
        self.sprites = places.map(|(id, at)| (id, Sprite { at, since: since(id) })).collect();
        self.effects.retain(|_, effect| now.since(effect.since) < EFFECT_TICKS);
    }
}

fn look_of(event: &GameEvent) -> Option<(Look, Vec2)> {
    let hit = |hit: Hit| (if hit.fighter.is_some() { Look::Blood } else { Look::Sparks }, hit.at);
    (event.get().map(hit))
        .or_else(|| event.get().map(|Fired { at, .. }| (Look::Flash, at)))
        .or_else(|| event.get().map(|Dashed { at, .. }| (Look::Streak, at)))
}
