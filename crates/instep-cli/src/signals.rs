//! SIGINT, SIGTERM and SIGHUP, for the commands that run until they are stopped, or keep temporary files.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tempfile::TempDir;
use tokio::sync::mpsc;
use tokio::time::sleep;

use crate::Failure;

/// After a signal, a command that is not in its loop has this long to get there or to finish.
const GRACE: Duration = Duration::from_secs(1);
/// After a second signal, a loop that has not taken the first has this long. A tick can be slow.
const STUCK_GRACE: Duration = Duration::from_secs(10);
/// A shell reports a process that a signal ended as this plus the signal's number.
const EXIT_BY_SIGNAL: i32 = 128;
const SIGINT: i32 = 2;

/// Passes signals to a command's loop, so that it can stop cleanly.
///
/// Outside [`Signals::during`], the command may be waiting for a pipe or playing a long replay.
/// There a signal ends the process, as it would without a handler.
pub(crate) struct Signals {
    received: mpsc::Receiver<()>,
    is_in_loop: Arc<AtomicBool>,
}

impl Signals {
    /// The handlers are in place when this returns.
    pub(crate) fn listen() -> Result<Signals, Failure> {
        let listen = || -> io::Result<Signals> {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let next = runtime.block_on(async { handlers() })?;
            let ((sender, received), is_in_loop) = (mpsc::channel(1), Arc::default());
            let shared = Arc::clone(&is_in_loop);
            std::thread::Builder::new().name("instep-signals".to_owned()).spawn(move || {
                runtime.block_on(async {
                    tokio::select! {
                        signal = forward(next, &sender, &shared) => std::process::exit(EXIT_BY_SIGNAL + signal),
                        () = sender.closed() => {}
                    }
                });
            })?;
            Ok(Signals { received, is_in_loop })
        };
        listen().map_err(|cause| Failure::usage(format!("cannot listen for signals: {cause}")))
    }

    /// Runs a loop that calls [`Signals::take`].
    pub(crate) fn during<R>(&mut self, work: impl FnOnce(&mut Signals) -> R) -> R {
        self.is_in_loop.store(true, Ordering::Relaxed);
        let result = work(self);
        self.is_in_loop.store(false, Ordering::Relaxed);
        result
    }

    /// True once for each signal.
    pub(crate) fn take(&mut self) -> bool {
        self.received.try_recv().is_ok()
    }

    /// Blocks until a signal comes.
    pub(crate) fn wait(&mut self) {
        self.during(|signals| signals.received.blocking_recv());
    }
}

/// A temporary folder that goes at a signal too. Once there is one, a signal ends the process.
pub(crate) struct Scratch(Arc<Mutex<TempDir>>);

impl Scratch {
    pub(crate) fn new() -> io::Result<Scratch> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let mut next = runtime.block_on(async { handlers() })?;
        let folder = tempfile::tempdir().map(|folder| Arc::new(Mutex::new(folder)));
        let watched = folder.as_ref().map(Arc::downgrade).unwrap_or_default();
        std::thread::Builder::new().name("instep-signals".to_owned()).spawn(move || {
            let (signal, folder) = (runtime.block_on(next()), watched.upgrade());
            let locked = folder.as_ref().and_then(|folder| folder.lock().ok());
            let _ = locked.as_ref().map(|folder| std::fs::remove_dir_all(folder.path()));
            std::process::exit(EXIT_BY_SIGNAL + signal)
        })?;
        folder.map(Scratch)
    }

    /// A signal waits for `write`, which could otherwise bring the folder back.
    pub(crate) fn fill<R>(&self, write: impl FnOnce(&Path) -> Option<R>) -> Option<R> {
        write(self.0.lock().ok()?.path())
    }
}

/// Sends signals on, until there is one that the command cannot take. Returns its number.
async fn forward(
    mut next: impl AsyncFnMut() -> i32,
    sender: &mpsc::Sender<()>,
    is_in_loop: &AtomicBool,
) -> i32 {
    loop {
        let signal = next().await;
        if !is_in_loop.load(Ordering::Relaxed) {
            let _ = sender.try_send(());
            sleep(GRACE).await;
            let is_taken = sender.capacity() > 0;
            if !is_taken && !is_in_loop.load(Ordering::Relaxed) {
                return signal;
            }
        } else if tokio::time::timeout(STUCK_GRACE, sender.send(())).await.is_err() {
            return signal;
        }
    }
}

/// Installs the handlers, and gives a function that waits for the next signal's number.
#[cfg(unix)]
fn handlers() -> io::Result<impl AsyncFnMut() -> i32> {
    use tokio::signal::unix::{SignalKind, signal};
    const SIGHUP: i32 = 1;
    const SIGTERM: i32 = 15;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = (!is_under_nohup()).then(|| signal(SignalKind::hangup())).transpose()?;
    Ok(async move || {
        tokio::select! {
            _ = interrupt.recv() => SIGINT,
            _ = terminate.recv() => SIGTERM,
            Some(()) = async { hangup.as_mut()?.recv().await } => SIGHUP,
        }
    })
}

#[cfg(not(unix))]
fn handlers() -> io::Result<impl AsyncFnMut() -> i32> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || {
        interrupt.recv().await;
        SIGINT
    })
}

/// Whether SIGHUP was ignored when the process started. A handler would undo that.
#[cfg(target_os = "linux")]
fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    ignored
        .and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok())
        .is_some_and(|it| it & 1 == 1)
}

/// Safe Rust cannot ask here, but `nohup` always takes both streams off the terminal.
#[cfg(all(unix, not(target_os = "linux")))]
fn is_under_nohup() -> bool {
    use io::IsTerminal;
    !io::stdout().is_terminal() && !io::stderr().is_terminal()
}
