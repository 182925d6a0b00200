//! What both sides' datagrams share: when to send one, and how much it holds.

use std::time::Duration;

use crate::MAX_DATAGRAM_BYTES;

/// Without news, what is not acknowledged is sent this many more times.
const MAX_REPEATS: u32 = 8;
/// The time between them is half a tick, within these bounds.
const LEAST_GAP: Duration = Duration::from_millis(4);
const LONGEST_GAP: Duration = Duration::from_millis(25);
/// A tick or a command is in this many datagrams in a row. Until it is acknowledged, it is then in
/// one for every few ticks, which gets it past a burst of losses at half the bytes.
const COPIES_IN_A_ROW: usize = 4;
const TICKS_PER_FULL_DATAGRAM: u32 = 2;
/// More than the fields of a datagram that are not its ticks, previews or commands.
const HEADER_BYTES: usize = 64;

/// When to send again what is not acknowledged.
#[derive(Default)]
pub(crate) struct Repeats {
    next_at: Option<Duration>,
    left: u32,
    /// The number of the newest tick or command in each of the last datagrams, the oldest first.
    newest: [u64; COPIES_IN_A_ROW],
    /// When a datagram is next to have all that is not acknowledged.
    full_at: Duration,
}

impl Repeats {
    /// Says whether a datagram is to go now, and takes it to have gone.
    pub(crate) fn take(
        &mut self,
        now: Duration,
        period: Duration,
        has_news: bool,
        is_acknowledged: bool,
    ) -> bool {
        self.next_at.take_if(|_| is_acknowledged);
        if !has_news && self.next_at.is_none_or(|next| now < next) {
            return false;
        }
        self.left = if has_news { MAX_REPEATS } else { self.left - 1 };
        let gap = (period / 2).clamp(LEAST_GAP, LONGEST_GAP);
        self.next_at = (self.left > 0 && !is_acknowledged).then(|| now + gap);
        true
    }

    /// For a datagram that goes now: the number of the last tick or command that it can leave out.
    pub(crate) fn take_skipped(&mut self, now: Duration, period: Duration, newest: u64) -> u64 {
        let skipped = std::mem::replace(&mut self.newest[0], newest);
        self.newest.rotate_left(1);
        if now < self.full_at {
            return skipped;
        }
        self.full_at = now.saturating_add(period.saturating_mul(TICKS_PER_FULL_DATAGRAM));
        0
    }

    /// When the next repeat is due. One that the transport did not take by `now` wakes nobody.
    pub(crate) fn next_after(&self, now: Duration) -> Option<Duration> {
        self.next_at.filter(|&next| next > now)
    }
}

/// The bytes that are left in a datagram.
pub(crate) struct Room(usize);

impl Room {
    pub(crate) fn new() -> Room {
        Room(MAX_DATAGRAM_BYTES - HEADER_BYTES)
    }

    /// Takes this many bytes, if they are left.
    pub(crate) fn take(&mut self, bytes: usize) -> bool {
        self.0.checked_sub(bytes).map(|left| self.0 = left).is_some()
    }
}
