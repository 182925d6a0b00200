//! Version 1 of the module's rules. Released replays depend on every detail here.
//!
//! From the bottom up: `move_to`, `report`, `execute`, this file.

mod execute;
mod move_to;
mod pursuit;
mod report;

use instep_core::{Builder, Phase};

use crate::leaves::start_leaf_task;
use crate::target::watch_targets;

pub(crate) fn add_systems(builder: &mut Builder) {
    builder
        .handler(Phase::Think, start_leaf_task)
        .system(Phase::Tasks, move_to::start_moves)
        .system(Phase::Tasks, watch_targets)
        .system(Phase::Tasks, execute::run_errands)
        .system(Phase::Tasks, report::report_errands);
}
