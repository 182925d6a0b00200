//! A Bevy entity for each thing shown.

use std::collections::HashMap;

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_math::{Quat, Vec2};
use bevy_transform::components::Transform;
use instep::Id;
use instep::front::Frame;

use crate::{MatchSystems, ShownFrame, to_world};

/// Keeps an entity with a [`Thing`] and a `Transform` for each thing in the frame. Dress it in an
/// observer of `On<Add, Thing>`.
///
/// The plugin writes the `Transform`'s x, y and rotation, and leaves z and the scale to you. The
/// entity lives on through a rollback that gives its thing another `Id`. It is despawned, with its
/// children, when the thing vanishes. A thing whose look or team changes gets a new entity.
pub struct MirrorPlugin {
    /// Which looks to mirror. By default all are. Leave armies out, and draw them from the frame.
    pub wants: fn(u16) -> bool,
}

impl Default for MirrorPlugin {
    fn default() -> MirrorPlugin {
        MirrorPlugin { wants: |_| true }
    }
}

impl Plugin for MirrorPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(Mirrors { wants: self.wants, entities: HashMap::new(), pass: 0 })
            .add_systems(PreUpdate, mirror.in_set(MatchSystems::Follow));
    }
}

/// One row of the frame. `Changed<Thing>` finds those that differ in more than place and facing.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Thing {
    /// Its `Id` in the match now.
    pub id: Id,
    /// The game's number for how it looks.
    pub look: u16,
    /// Its team.
    pub team: u8,
    /// Its whole width and height.
    pub size: Vec2,
    /// The game's own numbers, such as health.
    pub values: [f32; 4],
}

impl Thing {
    fn of(frame: &Frame, row: usize) -> Thing {
        Thing {
            id: frame.ids()[row],
            look: frame.looks()[row],
            team: frame.teams()[row],
            size: frame.sizes()[row].into(),
            values: frame.values()[row],
        }
    }
}

/// Triggered when a thing has not moved to its new place but jumped there. Cut its trail then.
#[derive(EntityEvent, Clone, Copy, Debug)]
pub struct Jumped {
    /// The thing's entity.
    pub entity: Entity,
}

/// Finds the entity of a thing that an event or the state names.
#[derive(Resource)]
pub struct Mirrors {
    wants: fn(u16) -> bool,
    /// Each with the last pass that saw its thing.
    entities: HashMap<Id, (Entity, u64)>,
    pass: u64,
}

impl Mirrors {
    /// The entity of a thing, while the thing is shown.
    pub fn get(&self, id: Id) -> Option<Entity> {
        self.entities.get(&id).map(|&(entity, _)| entity)
    }
}

fn mirror(
    frame: Res<ShownFrame>,
    mut mirrors: ResMut<Mirrors>,
    mut things: Query<(&mut Thing, &mut Transform)>,
    mut matches_left: Local<u64>,
    mut commands: Commands,
) {
    mirrors.pass += 1;
    let Mirrors { wants, ref mut entities, pass } = *mirrors;
    let mut gone = Vec::from_iter(frame.vanished().iter().filter_map(|id| entities.remove(id)));
    if std::mem::replace(&mut *matches_left, frame.matches_left) != frame.matches_left {
        gone.extend(entities.drain().map(|(_, entry)| entry));
    }
    // All are taken out first, since two may have swapped.
    let renamed =
        frame.renamed().iter().filter_map(|(was, now)| Some((*now, entities.remove(was)?)));
    for (now, entry) in Vec::from_iter(renamed) {
        gone.extend(entities.insert(now, entry));
    }

    for row in (0..frame.len()).filter(|&row| wants(frame.looks()[row])) {
        let thing = Thing::of(&frame, row);
        let (place, rotation) =
            (to_world(frame.places()[row]), Quat::from_rotation_z(-frame.facings()[row]));
        if let Some((entity, seen)) = entities.get_mut(&thing.id) {
            // An entity that the game has despawned stays away until its thing appears again.
            let Ok((mut shown, mut transform)) = things.get_mut(*entity) else {
                *seen = pass;
                continue;
            };
            if (shown.look, shown.team) == (thing.look, thing.team) {
                *seen = pass;
                shown.set_if_neq(thing);
                let translation = place.extend(transform.translation.z);
                transform.set_if_neq(Transform { translation, rotation, ..*transform });
                continue;
            }
        }
        let transform = Transform::from_translation(place.extend(0.0)).with_rotation(rotation);
        gone.extend(entities.insert(thing.id, (commands.spawn((thing, transform)).id(), pass)));
    }

    gone.extend(entities.extract_if(|_, (_, seen)| *seen != pass).map(|(_, entry)| entry));
    for (entity, _) in gone {
        if let Ok(mut entity) = commands.get_entity(entity) {
            entity.try_despawn();
        }
    }
    for &row in frame.jumped() {
        if let Some(&(entity, _)) = entities.get(&frame.ids()[row as usize]) {
            commands.trigger(Jumped { entity });
        }
    }
}
