//! The log of a command that runs for long.

use std::io;

use tracing::Level;
use tracing::subscriber::DefaultGuard;

/// Logs this thread's events to the error stream, for as long as the guard is kept.
pub(super) fn start(is_quiet: bool) -> DefaultGuard {
    let level = if is_quiet { Level::ERROR } else { Level::INFO };
    let log =
        tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).with_max_level(level);
    // A log that cannot be written must not end a match.
    tracing::subscriber::set_default(log.log_internal_errors(false).finish())
}
