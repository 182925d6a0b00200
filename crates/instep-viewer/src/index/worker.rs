//! The thread that fills the index, a tick at a time, while no frame is being made.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Instant;

use instep_core::{Error, Tick, View};

use super::findings::{Findings, Progress, Question};
use super::walk::{Origin, Walk};
use crate::event_log::Batch;
use crate::plot::Plot;
use crate::state::{self, guarded, lock};

/// When the worker may run.
pub(super) struct Gate {
    /// Whether anyone has asked for the index. Until then the page has the machine to itself.
    pub(super) is_wanted: bool,
    pub(super) is_closed: bool,
    /// The frames that are being made.
    pub(super) holds: usize,
    pub(super) not_before: Instant,
}

pub(super) struct Shared {
    pub(super) findings: Mutex<Findings>,
    /// It is taken before `findings`, or alone.
    pub(super) gate: Mutex<Gate>,
    pub(super) changed: Condvar,
}

pub(super) struct Worker<'a> {
    shared: &'a Shared,
    origin: Origin,
    /// The walk through the whole replay, and the one for a question.
    main: Option<Walk>,
    aside: Option<(Question, Walk)>,
}

impl Worker<'_> {
    /// Works until the gate is closed.
    pub(super) fn run(shared: &Shared, origin: Origin) {
        let mut worker = Worker { shared, origin, main: None, aside: None };
        while let Some((question, tick)) = worker.wait_for_work() {
            match question {
                Some(question) => worker.answer(question, tick),
                None => worker.index(tick),
            }
        }
    }

    /// The question, or none for the index itself, and the tick that it needs.
    fn wait_for_work(&mut self) -> Option<(Option<Question>, Tick)> {
        let (changed, mut gate) = (&self.shared.changed, lock(&self.shared.gate));
        while !gate.is_closed {
            let pause = gate.not_before.saturating_duration_since(Instant::now());
            if !pause.is_zero() {
                gate = changed.wait_timeout(gate, pause).unwrap_or_else(PoisonError::into_inner).0;
                continue;
            }
            if gate.is_wanted && gate.holds == 0 {
                let findings = lock(&self.shared.findings);
                let current = self.aside.as_ref().map(|(question, _)| question);
                if let Some((question, tick)) = findings.next_question(current) {
                    return Some((Some(question), tick));
                }
                if !findings.progress.is_done {
                    let reached = findings.progress.reached;
                    return Some((None, reached.map_or(findings.first, |tick| tick + 1)));
                }
            }
            gate = changed.wait(gate).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    fn index(&mut self, tick: Tick) {
        let walk = self.main.take().map_or_else(|| Walk::before(&self.origin, tick), Ok);
        let stepped = step(walk, tick, |view| take_in(self.shared, view));
        let mut findings = lock(&self.shared.findings);
        let last = findings.last;
        let walk = findings.progress.note(stepped, tick, last);
        drop(findings);
        self.main = walk;
    }

    fn answer(&mut self, question: Question, tick: Tick) {
        let span = lock(&self.shared.findings).span(&question).unwrap_or((tick, tick));
        // An answer that was forgotten and is asked for again starts anew.
        let known = self.aside.take().filter(|(it, walk)| *it == question && walk.tick() < tick);
        let walk = known.map_or_else(|| Walk::before(&self.origin, tick), |(_, walk)| Ok(walk));
        let stepped = step(walk, tick, |view| look_into(self.shared, &question, span, view));
        let mut findings = lock(&self.shared.findings);
        let answer = findings.answer_mut(&question).filter(|it| it.progress.needs(span.0, tick));
        let walk = answer.and_then(|answer| answer.progress.note(stepped, tick, span.1));
        drop(findings);
        self.aside = walk.map(|walk| (question, walk));
    }
}

/// A walk after a step, and whether it had come to the tick; or what to tell the user.
type Stepped = Result<(Walk, bool), String>;

fn step(
    walk: Result<Walk, Error>,
    tick: Tick,
    visit: impl FnOnce(&View) -> Result<(), String>,
) -> Stepped {
    let failure = |error| format!("This build cannot follow the replay to tick {tick}: {error}.");
    let mut walk = walk.map_err(failure)?;
    let is_there = walk.step_toward(tick).map_err(failure)?.map(visit).transpose()?.is_some();
    Ok((walk, is_there))
}

impl Progress {
    /// Whether a walk that starts at `first` needs this tick next.
    fn needs(&self, first: Tick, tick: Tick) -> bool {
        self.reached.map_or(first, |reached| reached + 1) == tick
    }

    /// Gives the walk back, if there is more to do.
    fn note(&mut self, stepped: Stepped, tick: Tick, last: Tick) -> Option<Walk> {
        match stepped {
            Ok((walk, false)) => Some(walk),
            Ok((walk, true)) => {
                (self.reached, self.is_done) = (Some(tick), tick >= last);
                (!self.is_done).then_some(walk)
            }
            Err(failure) => {
                (self.failure, self.is_done) = (Some(failure), true);
                None
            }
        }
    }
}

/// Adds a tick to the index. The slow part is done without the lock.
fn take_in(shared: &Shared, view: &View) -> Result<(), String> {
    let (wanted, is_scored) = {
        let mut findings = lock(&shared.findings);
        if view.tick() == findings.first {
            view.event_types().iter().for_each(|known| _ = findings.events.of(known.key()));
        }
        let is_end = view.outcome().is_some() || view.tick() == findings.last;
        (findings.events.wanted(), is_end && findings.outcome.is_none())
    };
    let batches = guarded(view, "told of", || Batch::gather(view, None, wanted))?;
    // A frame says so, if the game cannot give its score.
    let score = is_scored.then(|| state::score(view).ok().flatten());
    let mut findings = lock(&shared.findings);
    findings.events.add(batches);
    findings.lives.follow(view);
    if let Some(score) = score {
        (findings.outcome, findings.score) = (view.outcome().cloned(), score);
    }
    Ok(())
}

/// Adds a tick to the answer to a question.
fn look_into(
    shared: &Shared,
    question: &Question,
    (first, last): (Tick, Tick),
    view: &View,
) -> Result<(), String> {
    let (mut batches, mut numbers) = (Vec::new(), None);
    guarded(view, "told of", || match question {
        Question::Life(id) => batches = Batch::gather(view, Some(*id), |_| usize::MAX),
        Question::Plot(source) => {
            numbers = Plot::samples(first, last, view.tick()).then(|| source.read(view));
        }
    })?;
    let mut findings = lock(&shared.findings);
    if let Some(answer) =
        findings.answer_mut(question).filter(|it| it.progress.needs(first, view.tick()))
    {
        answer.events.add(batches);
        numbers.into_iter().for_each(|numbers| answer.plot.add(view.tick(), numbers));
    }
    Ok(())
}
