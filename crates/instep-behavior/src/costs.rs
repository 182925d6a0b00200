//! What trees count on the [`Meter`], whose unit of work is about ten nanoseconds.
//!
//! Every cost is for one agent, so a tick's total does not depend on how agents fall into batches.

use instep_core::Meter;

use crate::Variable;

/// Parsing text as a number is the slowest thing that is done with it.
const TEXT_BYTES_A_UNIT: usize = 4;
/// A script has about one operator or operand in this many bytes.
const SCRIPT_BYTES_A_UNIT: usize = 2;
/// Steps of a tight loop, such as over a node's children or flags.
const STEPS_A_UNIT: usize = 8;

/// Finding a variable by a name that another variable holds. It may search every caller's scope.
pub(crate) const LOOK_UP_WORK: u64 = 32;

/// A variable with no value takes one byte in a snapshot, but as much memory as any other. So each
/// variable counts for this many bytes more.
pub(crate) const VARIABLE_BYTES: u64 = 8;

pub(crate) fn of_text(bytes: usize) -> u64 {
    (bytes / TEXT_BYTES_A_UNIT) as u64
}

pub(crate) fn of_script(bytes: usize) -> u64 {
    (bytes / SCRIPT_BYTES_A_UNIT) as u64
}

pub(crate) fn of_steps(steps: usize) -> u64 {
    (steps / STEPS_A_UNIT) as u64
}

pub(crate) fn text_bytes(value: &Variable) -> usize {
    if let Variable::Text(text) = value { text.len() } else { 0 }
}

/// Counts one use of a value. Only text costs more than its node has paid for.
#[inline]
pub(crate) fn charge_use(meter: &Meter, value: &Variable) {
    if let Variable::Text(text) = value {
        meter.charge(of_text(text.len()));
    }
}

/// Counts a write of a variable that `watchers` nodes wait for.
#[inline(never)]
pub(crate) fn charge_write(meter: &Meter, old: &Variable, new: &Variable, watchers: usize) {
    let work = of_text(text_bytes(new)) + of_steps(watchers);
    let growth = text_bytes(new).saturating_sub(text_bytes(old)) as u64;
    // Most writes are of numbers, and need not touch what the threads share.
    if work + growth > 0 {
        meter.charge(work);
        meter.allocate(growth);
    }
}
