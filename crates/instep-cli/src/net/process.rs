//! What a command that runs for long needs of its process: a log, and signals.

use std::io;

use tokio::sync::mpsc;
use tracing::Level;
use tracing::subscriber::DefaultGuard;

use crate::Failure;

/// Logs this thread's events to the error stream, for as long as the guard is kept.
pub(super) fn log(is_quiet: bool) -> DefaultGuard {
    let level = if is_quiet { Level::ERROR } else { Level::INFO };
    let log =
        tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).with_max_level(level);
    // A log that cannot be written must not end a match.
    tracing::subscriber::set_default(log.log_internal_errors(false).finish())
}

/// Word of SIGINT or SIGTERM.
pub(super) struct Stop(mpsc::Receiver<()>);

impl Stop {
    pub(super) fn listen() -> Result<Stop, Failure> {
        let listen = || -> io::Result<Stop> {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
            let (mut signal, (tell, told)) =
                (runtime.block_on(async { signals() })?, mpsc::channel(1));
            std::thread::Builder::new().name("instep-signals".to_owned()).spawn(move || {
                runtime.block_on(async {
                    loop {
                        tokio::select! {
                            () = signal() => drop(tell.send(()).await),
                            () = tell.closed() => break,
                        }
                    }
                });
            })?;
            Ok(Stop(told))
        };
        listen().map_err(|cause| Failure::usage(format!("cannot listen for signals: {cause}")))
    }

    /// True once for each signal.
    pub(super) fn has_come(&mut self) -> bool {
        self.0.try_recv().is_ok()
    }
}

/// Gives a way to wait for the next signal. The handlers are in place when this returns.
#[cfg(unix)]
fn signals() -> io::Result<impl AsyncFnMut()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move || {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn signals() -> io::Result<impl AsyncFnMut()> {
    Ok(async || drop(tokio::signal::ctrl_c().await))
}
