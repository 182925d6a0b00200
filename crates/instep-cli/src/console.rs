//! Output: short and aligned for people, or JSON.

use std::fmt::Display;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::fields::Fields;
use crate::{Exit, Failure, Json};

/// Standard output and standard error, as a command writes to them.
pub struct Console<'a> {
    out: &'a mut dyn Write,
    err: &'a mut dyn Write,
    is_json: bool,
    is_terminal: bool,
    /// The first failure to write. The command goes on, since it may have files to save.
    broken: Option<io::Error>,
}

/// Text with nothing in it that a terminal would obey. Names come from files that others made.
pub(crate) fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() && c != '\n' { char::REPLACEMENT_CHARACTER } else { c })
        .collect()
}

impl<'a> Console<'a> {
    pub(crate) fn new(
        out: &'a mut dyn Write,
        err: &'a mut dyn Write,
        is_json: bool,
        is_terminal: bool,
    ) -> Console<'a> {
        Console { out, err, is_json, is_terminal, broken: None }
    }

    /// Whether `--json` was given.
    pub fn is_json(&self) -> bool {
        self.is_json
    }

    /// Prints a line for people. With `--json`, it prints nothing.
    #[doc(alias("print", "println"))]
    pub fn say(&mut self, line: impl Display) {
        if !self.is_json {
            let written = writeln!(self.out, "{}", printable(line.to_string().trim_end()));
            self.note(written);
        }
    }

    /// Prints an object on a line. Without `--json`, it prints nothing.
    pub fn json(&mut self, object: &impl Serialize) {
        if self.is_json {
            let written = serde_json::to_writer(&mut *self.out, object).map_err(io::Error::from);
            let written = written.and_then(|()| writeln!(self.out));
            self.note(written);
        }
    }

    /// Prints an object: as JSON with `--json`, and otherwise as a table of its keys and values.
    pub fn report(&mut self, object: &Json) {
        self.json(object);
        self.table(&Fields::from(object).rows(0));
    }

    /// The same as [`Console::report`], with the keys in the order that they were set.
    pub(crate) fn show(&mut self, fields: &Fields) {
        self.json(fields);
        self.table(&fields.rows(0));
    }

    /// Prints rows for people, in aligned columns.
    pub fn table<const N: usize>(&mut self, rows: &[[String; N]]) {
        const MAX_WIDTH: usize = 60;
        let width = |column: usize| {
            rows.iter()
                .map(|row| row[column].chars().count())
                .filter(|&width| width <= MAX_WIDTH)
                .max()
        };
        let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
        for row in rows {
            self.say(
                row.iter()
                    .zip(widths)
                    .map(|(cell, width)| format!("{:width$}  ", cell.replace('\n', " ")))
                    .collect::<String>(),
            );
        }
    }

    /// Flushes standard output. Call it before a long wait.
    pub fn flush(&mut self) {
        let flushed = self.out.flush();
        self.note(flushed);
    }

    /// Prints a failure on standard error, and returns its exit code.
    #[doc(alias("error", "eprintln"))]
    pub fn complain(&mut self, failure: &Failure) -> Exit {
        self.flush();
        let _ = writeln!(self.err, "{}", printable(&failure.text));
        failure.exit
    }

    /// A progress bar of ticks, if the error stream is a terminal.
    pub(crate) fn progress(&self, ticks: Option<u32>) -> ProgressBar {
        self.progress_of("tick", ticks.map(u64::from))
    }

    pub(crate) fn progress_of(&self, unit: &'static str, count: Option<u64>) -> ProgressBar {
        let (bar, template) = match count {
            _ if !self.is_terminal => return ProgressBar::hidden(),
            Some(count) => (ProgressBar::new(count), "{prefix} {pos}/{len} {wide_bar} {eta}"),
            None => (ProgressBar::no_length(), "{prefix} {pos} {elapsed}"),
        };
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        bar.with_style(style).with_prefix(unit).with_finish(indicatif::ProgressFinish::AndClear)
    }

    /// Whether standard output takes no more, as when its reader has seen enough.
    pub(crate) fn is_closed(&self) -> bool {
        self.broken.is_some()
    }

    fn note(&mut self, written: io::Result<()>) {
        self.broken = self.broken.take().or(written.err());
    }

    pub(crate) fn finish(mut self, result: Result<Exit, Failure>) -> Exit {
        let exit = result.unwrap_or_else(|failure| self.complain(&failure));
        self.flush();
        // A reader such as `head` has simply seen enough.
        match self.broken.take().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            Some(error) => exit
                .max(self.complain(&Failure::usage(format!("cannot write the output: {error}")))),
            None => exit,
        }
    }
}
