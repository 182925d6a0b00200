//! What one peer shows of one breakable.

mod follow;
mod notices;
mod predict;
mod predictions;
mod update;
mod watcher;

use std::time::Duration;

use instep_core::{Error, Tick, Vec3};

use crate::definition::checked_count;
use crate::{Definition, Generation, Layout, Level, Trace, Unit, layout};
use notices::Notices;
pub use notices::{Notice, OneShot};
use predictions::{Played, Predictions};
pub use update::Update;
pub use watcher::Trackers;

/// One breakable as one peer shows it: the confirmed levels, and predictions ahead of them.
///
/// It is local data, and has no way to write state. It has no callbacks: handle notices in a loop
/// over [`Tracker::next_notice`], where you can also predict, cancel and apply a generation.
#[doc(alias = "Predictor")]
pub struct Tracker<L> {
    definition: Definition<L>,
    layout: L,
    generation: Option<Generation>,
    /// The generation last seen in the Sim. [`Tracker::apply_generation`] can run ahead of it.
    sim_generation: Option<Generation>,
    /// How long it may stay ahead.
    ahead_until: Option<Duration>,
    confirmed: Vec<u8>,
    shown: Vec<u8>,
    predictions: Predictions,
    played: Played,
    /// Raises up to this tick have had their chance to play. None before the first news.
    played_until: Option<Tick>,
    last_update: Option<u64>,
    notices: Notices,
}

impl<L: Layout> Tracker<L> {
    /// A tracker of intact units, for a client with no Sim to feed through [`Tracker::receive`].
    /// A Peer gets its trackers from [`Trackers`].
    ///
    /// # Errors
    /// If the layout has more than [`MAX_UNITS`](crate::MAX_UNITS).
    pub fn new(definition: &Definition<L>, layout: L) -> Result<Tracker<L>, Error> {
        Ok(Tracker::intact(definition, checked_count(&layout)?, layout))
    }

    fn intact(definition: &Definition<L>, count: usize, layout: L) -> Tracker<L> {
        Tracker {
            definition: definition.clone(),
            layout,
            generation: None,
            sim_generation: None,
            ahead_until: None,
            confirmed: vec![0; count],
            shown: vec![0; count],
            predictions: Predictions::default(),
            played: Played::default(),
            played_until: None,
            last_update: None,
            notices: Notices::new(count),
        }
    }

    /// The breakable's definition.
    pub fn definition(&self) -> &Definition<L> {
        &self.definition
    }

    /// The breakable's layout.
    pub fn layout(&self) -> &L {
        &self.layout
    }

    /// How many units there are.
    pub fn count(&self) -> u32 {
        self.shown.len() as u32
    }

    /// The level at which a unit is gone.
    pub fn highest(&self) -> Level {
        self.definition.highest()
    }

    /// The generation that is shown; none until the first is learned.
    pub fn generation(&self) -> Option<Generation> {
        self.generation
    }

    /// A unit's level as last confirmed, or `None` if there is no such unit.
    pub fn confirmed(&self, unit: Unit) -> Option<Level> {
        self.confirmed.get(unit.index()).copied().map(Level)
    }

    /// A unit's confirmed level, or a prediction ahead of it. `None` if there is no such unit.
    pub fn shown(&self, unit: Unit) -> Option<Level> {
        self.shown.get(unit.index()).copied().map(Level)
    }

    /// Whether a unit is shown at level 0. False if there is no such unit.
    pub fn is_intact(&self, unit: Unit) -> bool {
        self.shown(unit) == Some(Level::INTACT)
    }

    /// Where a ray first meets a unit that is not shown as gone. It tries every unit.
    pub fn cast(&self, from: Vec3, to: Vec3) -> Option<Trace> {
        let units = (0..self.count()).map(Unit);
        let standing = units.filter(|&unit| self.shown(unit) < Some(self.highest()));
        layout::cast(&self.layout, standing, from, to)
    }

    /// Takes the oldest notice.
    pub fn next_notice(&mut self) -> Option<Notice> {
        self.notices.pop()
    }

    /// If `generation` is the first or a newer one, shows every unit intact and drops every
    /// prediction. Returns whether it was.
    ///
    /// This is for a rebuild that the peer believes to be coming. Earlier generations are ignored
    /// until it comes, or a resync or a full [`Update`] overrules it. If [`Tracker::expire`] is
    /// given the time `until` first, the tracker goes back to the Sim's with the next tick.
    pub fn apply_generation(&mut self, generation: Generation, until: Duration) -> bool {
        let is_newer = self.generation.is_none_or(|old| generation.is_newer_than(old));
        if is_newer {
            self.ahead_until = Some(until);
            self.start(generation);
            self.show_all();
        }
        is_newer
    }

    fn start(&mut self, generation: Generation) {
        self.generation = Some(generation);
        self.confirmed.fill(0);
        self.predictions = Predictions::default();
    }

    /// Brings a unit's shown level up to date, and says whether that changed it.
    fn show(&mut self, unit: Unit) -> bool {
        let level = Level(self.confirmed[unit.index()]).max(self.predictions.level(unit));
        let previous = Level(std::mem::replace(&mut self.shown[unit.index()], level.0));
        if level != previous {
            self.notices.push(Notice::LevelChanged { unit, level, previous });
        }
        level != previous
    }

    fn show_all(&mut self) {
        for index in 0..self.shown.len() {
            // Where the two agree, no prediction is ahead.
            if self.shown[index] != self.confirmed[index] {
                self.show(Unit(index as u32));
            }
        }
    }
}
