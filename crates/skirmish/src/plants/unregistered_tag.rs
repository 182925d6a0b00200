//! Veterans shrug off the cold. Their tag is used only in a filter, and was never registered.

use instep::prelude::*;

use super::{Plant, graze};
use crate::Soldier;

pub(super) const PLANT: Plant =
    Plant::new("unregistered-tag", "an empty tag would be lost on a restore", |builder| {
        builder.system(Phase::Resolve, chill);
    });

#[instep::component("veteran")]
struct Veteran;

fn chill(mut recruits: Query<&mut Soldier, Without<Veteran>>) {
    recruits.for_each(|soldier| graze(soldier, 1));
}
