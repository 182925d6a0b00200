//! How a kind of task reports what happens.

use instep_core::engine::{Reader, Versions, Writer};
use instep_core::{Id, RulesVersion, SingleMut, State};

use crate::request::Request;
use crate::{Reason, TaskKind};

/// A kind's event, with its type erased. It is never saved under another version than this.
const EVENT_VERSION: Versions = Versions { module: RulesVersion::new(u32::MAX), ..Versions::FIRST };

#[instep_core::state]
#[derive(Clone, Debug)]
pub(crate) struct Report {
    pub(crate) task: Id,
    pub(crate) agent: Option<Id>,
    pub(crate) event: Vec<u8>,
}

pub(crate) fn decode<K: TaskKind>(event: &[u8]) -> Option<K::Event> {
    K::Event::decode(&mut Reader::new(event, EVENT_VERSION)).ok()
}

/// What kinds have reported, and waits for the end of the Tasks phase.
#[instep_core::singleton("tasks.reports")]
#[derive(Default)]
pub struct Reports {
    pub(crate) events: Vec<Report>,
    pub(crate) requests: Vec<Request>,
}

/// The system parameter with which a kind's systems report events, release agents and end tasks.
///
/// Calls take effect when the Tasks phase ends, just before the handlers run.
#[doc(alias = "TaskReporter")]
#[instep_core::params]
pub struct Progress<'a> {
    reports: SingleMut<'a, Reports>,
}

impl Progress<'_> {
    /// Tells the task's template of an event: of one agent, or of the task as a whole.
    pub fn report<K: TaskKind>(&mut self, task: Id, agent: Option<Id>, event: &K::Event) {
        let mut bytes = Vec::new();
        event.encode(&mut Writer::new(&mut bytes, EVENT_VERSION));
        self.reports.events.push(Report { task, agent, event: bytes });
    }

    /// Takes one agent off a task. If that was the last agent, the task ends for the same reason.
    pub fn release(&mut self, task: Id, agent: Id, reason: Reason) {
        self.reports.requests.push(Request::Release { task, agent, reason });
    }

    /// Ends a task.
    pub fn end(&mut self, task: Id, reason: Reason) {
        self.reports.requests.push(Request::End { task, reason });
    }
}
