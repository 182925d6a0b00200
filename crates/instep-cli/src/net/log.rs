//! The log of a command that runs for long.

use std::backtrace::Backtrace;
use std::backtrace::BacktraceStatus::Captured;
use std::io::{self, Write};
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use clap::{Args, ValueEnum};
use prometheus::IntCounter;
use tracing::subscriber::DefaultGuard;
use tracing::{Dispatch, Level, dispatcher};
use tracing_subscriber::fmt::writer::BoxMakeWriter;

use crate::Failure;

/// The lines that can wait for a slow reader, and how long the last of them are waited for.
const WAITING_LINES: usize = 16_384;
const LAST_LINES_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(Args)]
pub(super) struct LogFlags {
    /// Log nothing but errors
    #[arg(long, short)]
    quiet: bool,
    /// The form of the log on standard error. `json` is one object a line
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: Format,
}

impl LogFlags {
    /// Logs this thread's events to the error stream, for as long as the guard is kept.
    pub(super) fn start(&self) -> DefaultGuard {
        self.start_with(BoxMakeWriter::new(io::stderr))
    }

    /// The same, but no thread ever waits for the stream. Lines that find no room are only counted.
    pub(super) fn start_buffered(&self, dropped: IntCounter) -> Result<BufferedLog, Failure> {
        let (lines, waiting) = mpsc::sync_channel(WAITING_LINES);
        spawn("log", move || {
            for line in waiting {
                match line {
                    Queued::Line(line) => _ = io::stderr().write_all(&line),
                    Queued::Flush(done) => _ = done.send(()),
                }
            }
        })?;
        let queue = Queue { lines: lines.clone(), dropped };
        let _guard = self.start_with(BoxMakeWriter::new(move || queue.clone()));
        Ok(BufferedLog { lines, _guard })
    }

    fn start_with(&self, writer: BoxMakeWriter) -> DefaultGuard {
        let level = if self.quiet { Level::ERROR } else { Level::INFO };
        let log = tracing_subscriber::fmt().with_writer(writer).with_target(false);
        // A log that cannot be written must not end a match.
        let log = log.with_max_level(level).log_internal_errors(false);
        if self.log_format == Format::Text {
            return tracing::subscriber::set_default(log.finish());
        }
        let log = Dispatch::new(log.json().flatten_event(true).with_span_list(false).finish());
        let guard = dispatcher::set_default(&log);
        // A panic's own text would be the one line that is not JSON.
        std::panic::set_hook(Box::new(move |panic| {
            let trace = Some(Backtrace::capture()).filter(|it| it.status() == Captured);
            let backtrace = trace.map(tracing::field::display);
            dispatcher::with_default(&log, || tracing::error!(backtrace, "{panic}"));
        }));
        guard
    }
}

enum Queued {
    Line(Vec<u8>),
    Flush(mpsc::Sender<()>),
}

#[derive(Clone)]
struct Queue {
    lines: SyncSender<Queued>,
    dropped: IntCounter,
}

impl Write for Queue {
    /// Each call brings one whole line.
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.dropped.inc_by(self.lines.try_send(Queued::Line(line.to_vec())).is_err().into());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Dropping it waits a moment for the last lines to be written.
pub(super) struct BufferedLog {
    lines: SyncSender<Queued>,
    _guard: DefaultGuard,
}

impl Drop for BufferedLog {
    fn drop(&mut self) {
        let (done, flushed) = mpsc::channel();
        let _ = self.lines.try_send(Queued::Flush(done));
        let _ = flushed.recv_timeout(LAST_LINES_PATIENCE);
    }
}

/// Has `work` log where this thread does, whichever thread runs it.
pub(super) fn inherit<R>(work: impl FnOnce() -> R) -> impl FnOnce() -> R {
    let log = dispatcher::get_default(Dispatch::clone);
    move || dispatcher::with_default(&log, work)
}

/// Starts a thread that logs where this one does.
pub(super) fn spawn(
    name: &str,
    work: impl FnOnce() + Send + 'static,
) -> Result<JoinHandle<()>, Failure> {
    let thread = thread::Builder::new().name(format!("instep-{name}")).spawn(inherit(work));
    thread.map_err(|cause| Failure::usage(format!("cannot start a thread: {cause}")))
}
