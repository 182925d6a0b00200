//! Orders to any of a player's soldiers, as a person with a mouse gives them.

use std::collections::BTreeMap;

use instep::prelude::*;
use instep::space::Body;

/// The most soldiers that one command can name.
pub const MAX_SOLDIERS: usize = 4096;

/// What soldiers are told to do.
#[instep::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deed {
    /// Go to a point on the map. In a battle they pass enemies by.
    Move(Vec2),
    /// Go to a point on the map, and fight whoever is on the way.
    AttackMove(Vec2),
    /// Attack a soldier, a tower or a wall of the other team.
    Attack {
        /// Whom or what.
        target: Id,
        /// Where it was seen. If it is gone when the order comes, they attack-move there.
        at: Vec2,
    },
    /// Drop all orders. In a siege they gather where they are.
    Stop,
    /// The same, and in a battle chase nobody.
    Hold,
}

impl Deed {
    /// What is left of it, now that its target may be gone.
    pub(crate) fn among(self, entities: &Query<Id>) -> Deed {
        match self {
            Deed::Attack { target, at } if !entities.contains(target) => Deed::AttackMove(at),
            _ => self,
        }
    }
}

/// Those of one squad that an order names. Each party has a task of its own.
#[derive(Default)]
pub(crate) struct Party {
    pub(crate) soldiers: Vec<Id>,
    pub(crate) middle: Vec2,
}

/// The living among `soldiers`, by squad.
pub(crate) fn parties<'a>(
    soldiers: &[Id],
    squad_and_body: impl Fn(Id) -> Option<(Id, &'a Body)>,
) -> BTreeMap<Id, Party> {
    let mut parties = BTreeMap::<Id, Party>::new();
    for (id, (squad, body)) in soldiers.iter().filter_map(|&id| Some((id, squad_and_body(id)?))) {
        let party = parties.entry(squad).or_default();
        party.soldiers.push(id);
        party.middle += (body.at() - party.middle) / party.soldiers.len() as i32;
    }
    parties
}
