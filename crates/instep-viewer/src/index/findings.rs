//! All that the index knows so far.

use std::time::{Duration, Instant};

use instep_core::{Id, Outcome, Tick};
use serde_json::Value as Json;

use crate::event_log::EventLog;
use crate::lives::Lives;
use crate::plot::{Plot, Source};

/// A question that nobody has asked for this long is not worked on.
const PATIENCE: Duration = Duration::from_secs(5);
/// How many questions are remembered. The one that was asked longest ago goes first.
const MAX_QUESTIONS: usize = 4;

/// The memory that an index may take.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub(crate) event_bytes: usize,
    /// Each takes 20 bytes.
    pub(crate) lives: usize,
    /// For the answer to one question.
    pub(crate) answer_bytes: usize,
}

impl Room {
    /// With the answers to all questions, 200 MiB.
    pub(crate) const FULL: Room =
        Room { event_bytes: 128 << 20, lives: 1 << 21, answer_bytes: 8 << 20 };
}

/// What takes a walk of its own through the replay.
#[derive(Clone, PartialEq)]
pub(super) enum Question {
    /// All events that name an entity, where the index has thinned some.
    Life(Id),
    Plot(Source),
}

impl Question {
    fn subject(&self) -> Option<Id> {
        match *self {
            Question::Life(id) => Some(id),
            Question::Plot(Source::Field(id, _)) => id,
            Question::Plot(Source::Score(_)) => None,
        }
    }
}

/// How far a walk has got.
#[derive(Default)]
pub(super) struct Progress {
    /// The last tick that was taken in.
    pub(super) reached: Option<Tick>,
    pub(super) is_done: bool,
    /// Why it stopped short.
    pub(super) failure: Option<String>,
}

pub(super) struct Answer {
    pub(super) question: Question,
    asked: Instant,
    pub(super) progress: Progress,
    pub(super) events: EventLog,
    pub(super) plot: Plot,
}

pub(super) struct Findings {
    pub(super) first: Tick,
    pub(super) last: Tick,
    /// Ticks in a second.
    pub(super) rate: u16,
    pub(super) progress: Progress,
    pub(super) events: EventLog,
    pub(super) lives: Lives,
    pub(super) outcome: Option<Outcome>,
    /// At the tick that decided the match, or else at the last.
    pub(super) score: Option<Json>,
    /// The last one was asked last.
    pub(super) answers: Vec<Answer>,
    room: Room,
}

impl Findings {
    pub(super) fn new(first: Tick, last: Tick, rate: u16, room: Room) -> Findings {
        Findings {
            first,
            last,
            rate,
            progress: Progress::default(),
            events: EventLog::new(room.event_bytes),
            lives: Lives::new(room.lives),
            outcome: None,
            score: None,
            answers: Vec::new(),
            room,
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let answers = self.answers.iter().map(|answer| answer.events.bytes());
        self.events.bytes() + self.lives.bytes() + answers.sum::<usize>()
    }

    /// Puts a question first in the queue, unless it is answered.
    pub(super) fn ask(&mut self, question: Question) {
        let known = self.answers.iter().position(|answer| answer.question == question);
        let mut answer = known.map(|place| self.answers.remove(place)).unwrap_or_else(|| Answer {
            question,
            asked: Instant::now(),
            progress: Progress::default(),
            events: EventLog::new(self.room.answer_bytes),
            plot: Plot::default(),
        });
        answer.asked = Instant::now();
        // There is nothing to find about an entity that never was.
        answer.progress.is_done |= self.progress.is_done && self.span(&answer.question).is_none();
        self.answers.drain(..self.answers.len().saturating_sub(MAX_QUESTIONS - 1));
        self.answers.push(answer);
    }

    pub(super) fn answer(&self, question: &Question) -> Option<&Answer> {
        self.answers.iter().find(|answer| answer.question == *question)
    }

    pub(super) fn answer_mut(&mut self, question: &Question) -> Option<&mut Answer> {
        self.answers.iter_mut().find(|answer| answer.question == *question)
    }

    /// The first and the last tick that a question is about. None until its entity has been born.
    pub(super) fn span(&self, question: &Question) -> Option<(Tick, Tick)> {
        let Some(id) = question.subject() else { return Some((self.first, self.last)) };
        match self.lives.of(id) {
            Some(life) => Some((life.born, life.died().unwrap_or(self.last))),
            None => self.lives.full_at.map(|tick| (tick, self.last)),
        }
    }

    /// The question to work on, and the tick that it needs next. One that is under way goes on.
    ///
    /// None runs ahead of the index, which would stand still meanwhile, and alone finds an entity's end.
    pub(super) fn next_question(&self, current: Option<&Question>) -> Option<(Question, Tick)> {
        let is_wanted = |it: &&Answer| !it.progress.is_done && it.asked.elapsed() < PATIENCE;
        let open = self.answers.iter().filter(is_wanted).filter_map(|answer| {
            let (first, _) = self.span(&answer.question)?;
            Some((&answer.question, answer.progress.reached.map_or(first, |tick| tick + 1)))
        });
        let Progress { reached, is_done, .. } = self.progress;
        let open = open.filter(|&(_, tick)| is_done || Some(tick) <= reached);
        let (question, tick) = open.max_by_key(|&(question, _)| Some(question) == current)?;
        Some((question.clone(), tick))
    }
}
