//! The game's state. A component is hashed and saved, and `units.toml` writes it by its key.

use std::collections::BTreeSet;

use instep::prelude::*;
use instep::prototypes::{PrototypeId, PrototypeTable};
use instep::space::Body;

/// The ticks in a second, at the default rate.
pub const SECOND: u32 = 20;

#[instep::component("health")]
#[derive(Default)]
pub struct Health {
    pub full: u16,
    pub lost: u16,
}

impl Health {
    pub fn left(&self) -> u16 {
        self.full.saturating_sub(self.lost)
    }
}

/// The most health that one blow takes.
#[instep::component("damage")]
pub struct Damage(pub u16);

/// The gold that a unit costs.
#[instep::component("cost")]
pub struct Cost(pub u32);

/// The prototype that a recruit was made from.
#[instep::component("kind")]
pub struct Kind(pub PrototypeId);

/// Where a player's recruits appear. A player without one has lost.
#[instep::component("base")]
pub struct Base {
    pub gold: u32,
    /// Gold a second.
    pub income: u32,
}

/// The seats whose players have left, or lost their connection.
#[instep::singleton("absent")]
#[derive(Default)]
pub struct Absent(pub BTreeSet<u8>);

/// The prototypes that can be recruited, each with its cost.
pub fn for_sale(view: &View) -> impl Iterator<Item = (PrototypeId, u32)> {
    let prototypes = view.asset::<PrototypeTable>().iter();
    prototypes.filter_map(|(kind, prototype)| Some((kind, prototype.get::<Cost>()?.0)))
}

/// A team's base, while it stands.
pub fn base_of(view: &View, team: u8) -> Option<(&Base, &Body, &Health)> {
    view.iter::<(&Base, &Body, &Health)>().find(|(_, body, _)| body.team == team)
}

pub fn earn(now: Now, mut bases: Query<&mut Base>) {
    if now.get().is_multiple_of(SECOND) {
        bases.for_each(|base| base.gold = base.gold.saturating_add(base.income));
    }
}
