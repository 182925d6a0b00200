//! How a kind of task reports what happens.

use instep_core::engine::{Reader, Versions, Writer};
use instep_core::{Asset, Id, Query, SingleMut, State, Upgrade};

use crate::request::Request;
use crate::{Reason, TaskKind, Templates};

/// A kind's event, with its type erased.
#[instep_core::state]
#[derive(Clone, Debug)]
pub(crate) struct Report {
    pub(crate) task: Id,
    pub(crate) agent: Option<Id>,
    pub(crate) event: Vec<u8>,
}

fn encode<K: TaskKind>(event: &K::Event, versions: Versions) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, versions);
    event.encode(&mut writer);
    if let Err(too_new) = writer.finish() {
        panic!("in an event of `{}`, {too_new}", K::KEY);
    }
    bytes
}

pub(crate) fn decode<K: TaskKind>(event: &[u8], versions: Versions) -> Option<K::Event> {
    K::Event::decode(&mut Reader::new(event, versions)).ok()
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
    templates: Asset<'a, Templates>,
}

impl Progress<'_> {
    /// Tells the task's template of an event: of one agent, or of the task as a whole.
    #[track_caller]
    pub fn report<K: TaskKind>(&mut self, task: Id, agent: Option<Id>, event: &K::Event) {
        let event = encode::<K>(event, self.templates.event_versions);
        self.reports.events.push(Report { task, agent, event });
    }

    /// Takes one agent off a task. If that was the last agent, the task ends for the same reason.
    #[track_caller]
    pub fn release(&mut self, task: Id, agent: Id, reason: Reason) {
        self.reports.requests.push(Request::Release { task, agent, reason });
    }

    /// Ends a task.
    #[track_caller]
    pub fn end(&mut self, task: Id, reason: Reason) {
        self.reports.requests.push(Request::End { task, reason });
    }
}

/// An event that was reported after the Tasks phase waits in a save, in the old rules' encoding.
pub(crate) fn upgrade_events<K: TaskKind>(
    upgrade: Upgrade<'_>,
    tasks: Query<'_, &K>,
    mut progress: Progress<'_>,
) {
    let Some(old) = upgrade.old_asset::<Templates>() else { return };
    let versions = progress.templates.event_versions;
    for report in progress.reports.events.iter_mut().filter(|report| tasks.contains(report.task)) {
        let place = format!("an event of the task {}", report.task);
        match upgrade.decode(&place, &report.event, old.event_versions) {
            Ok(event) => report.event = encode::<K>(&event, versions),
            // The mistake is in the assets, so the panic hook, which would blame the code, is skipped.
            Err(error) => std::panic::resume_unwind(Box::new(error.to_string())),
        }
    }
}
