//! The counts that the score is made from.

/// What has happened so far, by team where there are two.
#[instep::singleton("tally")]
#[derive(Debug, Default)]
pub struct Tally {
    /// Soldiers lost.
    pub died: [u64; 2],
    /// Units of wall that reached their highest level.
    pub units_broken: u64,
    /// Tasks that players' commands started.
    pub tasks_started: u64,
}
