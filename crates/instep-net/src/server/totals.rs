//! Counts over one peer's connection, or over all that a match has had.

use std::ops::Add;

#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub(super) live_bytes_sent: u64,
    pub(super) bulk_bytes_sent: u64,
    pub(super) bytes_received: u64,
    pub(super) late_commands: u64,
    pub(super) rollbacks: u64,
    pub(super) resimulated_ticks: u64,
}

impl Add for Totals {
    type Output = Totals;

    fn add(self, other: Totals) -> Totals {
        Totals {
            live_bytes_sent: self.live_bytes_sent + other.live_bytes_sent,
            bulk_bytes_sent: self.bulk_bytes_sent + other.bulk_bytes_sent,
            bytes_received: self.bytes_received + other.bytes_received,
            late_commands: self.late_commands + other.late_commands,
            rollbacks: self.rollbacks + other.rollbacks,
            resimulated_ticks: self.resimulated_ticks + other.resimulated_ticks,
        }
    }
}
