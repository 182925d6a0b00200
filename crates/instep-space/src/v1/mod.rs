//! Version 1 of the module's rules. Released replays depend on every detail here.

mod sight;
mod steering;

use instep_core::{Builder, Phase};
pub(crate) use sight::wall_in_water;

use crate::crowd::index_crowd;
use crate::ground::update_ground;
use crate::separation::{Pushes, solve_pushes};
use crate::{Crowd, Ground};

pub(crate) fn add_systems(builder: &mut Builder) {
    builder
        .derived::<Ground, _>(Phase::Sense, update_ground)
        .derived::<Crowd, _>(Phase::Sense, index_crowd);
    builder.system(Phase::Sense, sight::acquire_targets);
    builder.derived::<Pushes, _>(Phase::Move, solve_pushes).system(Phase::Move, steering::steer);
}
