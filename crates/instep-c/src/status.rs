//! A match's or a server's status, as a number.

/// What a match or a server is doing.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum InstepStatus {
    /// It has no state yet.
    Connecting = 0,
    /// It waits for the other players.
    Waiting = 1,
    /// Ticks run, unless it is paused.
    Playing = 2,
    /// This peer's state was wrong, and the right one is on its way.
    Repairing = 3,
    /// It runs ticks that the others have run, or those on the way to a seek's tick.
    CatchingUp = 4,
    /// The connection was lost, and it is making another.
    Reconnecting = 5,
    /// The last tick has run. The report has the outcome.
    Over = 6,
    /// It cannot go on. The report has the cause.
    Failed = 7,
}

impl InstepStatus {
    /// The status that has this name in a report.
    pub(crate) fn named(name: &str) -> InstepStatus {
        match name {
            "connecting" => InstepStatus::Connecting,
            "waiting" => InstepStatus::Waiting,
            "repairing" => InstepStatus::Repairing,
            "catching_up" => InstepStatus::CatchingUp,
            "reconnecting" => InstepStatus::Reconnecting,
            "over" => InstepStatus::Over,
            "failed" => InstepStatus::Failed,
            _ => InstepStatus::Playing,
        }
    }
}
