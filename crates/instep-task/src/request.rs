//! Requests to start or end a task, or to release an agent, which wait to take effect.

use std::collections::VecDeque;

use instep_core::Id;

use crate::{Charge, Reason};

/// How a new task fits in with an agent's other tasks.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Replace,
    Queue,
    Own(Charge),
}

#[instep_core::state]
#[derive(Clone, Copy, Debug)]
pub(crate) enum Request {
    Start { task: Id, mode: Mode },
    End { task: Id, reason: Reason },
    Release { task: Id, agent: Id, reason: Reason },
}

/// What has been asked for, and waits for the next Tasks phase. It is state, like all work in flight.
#[instep_core::singleton("tasks.requests")]
#[derive(Default)]
pub struct Requests(pub(crate) VecDeque<Request>);
