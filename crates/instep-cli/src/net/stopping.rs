//! Ending a match on request: the wait for the last hashes.

use std::time::{Duration, Instant};

use instep_net::{Role, Server};

/// Peers that are behind are waited for until none has gained for this long.
const STOP_GRACE: Duration = Duration::from_secs(3);

pub(super) struct Stopping {
    /// Until then, delayed spectators have ticks to come.
    spectated_at: Instant,
    /// The least that the peers have lagged, and since when.
    least_lag: (u64, Instant),
}

impl Stopping {
    /// Makes the server's newest tick its last.
    pub(super) fn begin(server: &mut Server, spectator_delay: Duration) -> Stopping {
        server.end();
        let now = Instant::now();
        Stopping { spectated_at: now + spectator_delay, least_lag: (u64::MAX, now) }
    }

    pub(super) fn is_over(&mut self, server: &Server) -> bool {
        let (now, lag) =
            (Instant::now(), server.peers().map(|peer| u64::from(peer.lag_ticks)).sum());
        if now < self.spectated_at && server.peers().any(|peer| peer.role == Role::Spectator) {
            self.least_lag = (u64::MAX, now);
        } else if lag < self.least_lag.0 {
            self.least_lag = (lag, now);
        }
        now - self.least_lag.1 > STOP_GRACE
    }
}
