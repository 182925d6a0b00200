//! What a command that runs for long needs of its process: a log, and signals.

use std::io;

use tokio::sync::oneshot;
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
pub(super) struct Stop(oneshot::Receiver<()>);

impl Stop {
    pub(super) fn listen() -> Result<Stop, Failure> {
        let listen = || -> io::Result<Stop> {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
            let (signal, (mut tell, told)) =
                (runtime.block_on(async { signal() })?, oneshot::channel());
            std::thread::Builder::new().name("instep-signals".to_owned()).spawn(move || {
                runtime.block_on(async {
                    tokio::select! {
                        () = signal => drop(tell.send(())),
                        () = tell.closed() => {}
                    }
                });
            })?;
            Ok(Stop(told))
        };
        listen().map_err(|cause| Failure::usage(format!("cannot listen for signals: {cause}")))
    }

    /// True once.
    pub(super) fn has_come(&mut self) -> bool {
        self.0.try_recv().is_ok()
    }
}

/// The handlers are in place when this returns.
#[cfg(unix)]
fn signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
