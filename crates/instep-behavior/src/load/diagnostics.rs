//! The problems found in tree files, kept few enough to show.

use std::collections::BTreeSet;
use std::ops::Range;

use instep_core::{Problem, Problems, Text};

use crate::MAX_PROBLEMS;

/// Showing a problem takes time by the length of its line, and a whole file can be one line.
const MAX_SHOWN_BYTES: usize = 4 << 20;
/// A message quotes names, which can be as long as the file.
const MAX_MESSAGE_BYTES: usize = 1024;

#[derive(Default)]
struct Tally {
    problems: usize,
    shown_bytes: usize,
}

impl Tally {
    fn is_full(&self) -> bool {
        self.problems >= MAX_PROBLEMS || self.shown_bytes >= MAX_SHOWN_BYTES
    }

    fn add(&mut self, text: &Text, at: usize) {
        let (before, after) = text.as_str().split_at(text.as_str().floor_char_boundary(at));
        let line = [before.rsplit('\n').next(), after.split('\n').next()];
        self.shown_bytes += line.into_iter().flatten().map(str::len).sum::<usize>();
        self.problems += 1;
    }
}

/// Errors and warnings are counted apart, so that warnings never crowd out an error.
#[derive(Default)]
pub(crate) struct Diagnostics {
    problems: Vec<Problem>,
    /// A SubTree is compiled once for each use, so repeats are dropped.
    seen: BTreeSet<(String, usize, String)>,
    errors: Tally,
    warnings: Tally,
}

fn shorten(message: &str) -> &str {
    &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)]
}

impl Diagnostics {
    pub(crate) fn has_errors(&self) -> bool {
        self.errors.problems > 0
    }

    /// Whether no more errors are taken, so that looking for them is wasted.
    pub(crate) fn is_full(&self) -> bool {
        self.errors.is_full()
    }

    pub(crate) fn takes_warnings(&self) -> bool {
        !self.warnings.is_full()
    }

    fn is_new(&mut self, text: &Text, span: &Range<usize>, message: &str) -> bool {
        self.seen.insert((text.origin().to_owned(), span.start, shorten(message).to_owned()))
    }

    /// Adds an error. `finish` gives it its help, and runs only if the error is kept.
    pub(crate) fn add(
        &mut self,
        text: &Text,
        span: &Range<usize>,
        message: &str,
        finish: impl FnOnce(Problem) -> Problem,
    ) {
        if !self.is_full() && self.is_new(text, span, message) {
            self.errors.add(text, span.start);
            self.problems.push(finish(text.problem(span.clone(), shorten(message))));
        }
    }

    pub(crate) fn error(&mut self, text: &Text, span: &Range<usize>, message: &str) {
        self.add(text, span, message, |problem| problem);
    }

    pub(crate) fn warn(&mut self, text: &Text, span: &Range<usize>, message: &str, help: &str) {
        if self.takes_warnings() && self.is_new(text, span, message) {
            self.warnings.add(text, span.start);
            let problem = text.problem(span.clone(), shorten(message));
            self.problems.push(problem.with_help(help).into_warning());
        }
    }

    pub(crate) fn into_problems(mut self) -> Problems {
        self.problems.sort_by_cached_key(|problem| {
            (problem.file().to_owned(), problem.line(), problem.column())
        });
        self.problems.into_iter().collect()
    }
}
