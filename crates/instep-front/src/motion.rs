//! How things get from where they were drawn to where the newest tick has them.

use std::f32::consts::{PI, TAU};
use std::time::Duration;

use instep_core::Id;
use instep_core::engine::{Columns, Picture};

use crate::pairing::Stretch;

/// A late tick stretches the next ones. Each wins back this share of its length.
const CATCH_UP: f64 = 0.05;
/// An error is dropped after this many times [`Motion::smoothing`], when 0.25 % of it is left.
const DRIFT_LIFE: u32 = 2;

/// How frames move things between ticks.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Motion {
    /// A thing that goes further than this along an axis in one tick has jumped, unless it went
    /// as fast in the tick before. Default: 4 m.
    pub jump_distance: f32,
    /// After a rollback or a repair, a thing that was drawn further than this from its place jumps
    /// there. A smaller error is smoothed away. Default: 2 m.
    pub snap_distance: f32,
    /// The time in which 95 % of such an error goes. Default: 150 ms.
    pub smoothing: Duration,
}

impl Default for Motion {
    fn default() -> Motion {
        Motion { jump_distance: 4.0, snap_distance: 2.0, smoothing: Duration::from_millis(150) }
    }
}

/// Each thing's way to its place. A thing is drawn at its place, less what is left of its step, plus
/// what is left of its drift.
#[derive(Default)]
pub(crate) struct Glide {
    pub(crate) steps: Vec<[f32; 2]>,
    /// The same for facings. It is empty if no thing has one.
    pub(crate) turns: Vec<f32>,
    /// When the steps start and end.
    span: (Duration, Duration),
    /// The errors that are being smoothed away. It is empty if there are none.
    pub(crate) drifts: Vec<[f32; 2]>,
    drifted_at: Duration,
    /// The steps that were too long to glide, since one more like it is only speed.
    leaps: Vec<(Id, [f32; 2])>,
}

/// The picture that was drawn until now, the one that takes its place, and their common rows.
pub(crate) struct Change<'a> {
    pub(crate) old: (&'a Columns, &'a Glide),
    pub(crate) new: &'a Picture,
    pub(crate) stretches: &'a [Stretch],
    pub(crate) fresh: &'a [usize],
    pub(crate) now: Duration,
    pub(crate) motion: &'a Motion,
}

fn minus(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    [a[0] - b[0], a[1] - b[1]]
}

fn is_within([x, y]: [f32; 2], distance: f32) -> bool {
    x.abs() <= distance && y.abs() <= distance
}

/// The same turn, the short way round.
#[inline(always)]
fn shortest(turn: f32) -> f32 {
    turn - if turn > PI { TAU } else { 0.0 } + if turn < -PI { TAU } else { 0.0 }
}

impl Glide {
    /// How far the steps have come, from 0 to 1.
    pub(crate) fn fraction(&self, now: Duration) -> f32 {
        let (start, end) = self.span;
        if now >= end { 1.0 } else { now.saturating_sub(start).div_duration_f32(end - start) }
    }

    /// The share of the drifts that is left.
    pub(crate) fn drift_left(&self, now: Duration, motion: &Motion) -> f32 {
        let age = now.saturating_sub(self.drifted_at);
        if self.drifts.is_empty() || age >= motion.smoothing.saturating_mul(DRIFT_LIFE) {
            return 0.0;
        }
        (-3.0 * age.div_duration_f32(motion.smoothing)).exp()
    }

    /// Everything stands at its place.
    pub(crate) fn rest(&mut self, rows: usize) {
        self.steps.clear();
        self.steps.resize(rows, [0.0; 2]);
        self.turns.clear();
        self.drifts.clear();
        self.leaps.clear();
        self.span = Default::default();
    }

    /// Gives the columns their lengths, and puts the things that have appeared at rest.
    fn lay_out(&mut self, change: &Change<'_>, has_drifts: bool) {
        let rows = change.new.things.ids.len();
        self.steps.resize(rows, [0.0; 2]);
        self.turns.resize(if change.new.has_facings { rows } else { 0 }, 0.0);
        self.drifts.resize(if has_drifts { rows } else { 0 }, [0.0; 2]);
        self.leaps.clear();
        change.fresh.iter().for_each(|&row| self.stop(row));
    }

    fn stop(&mut self, row: usize) {
        self.steps[row] = [0.0; 2];
        self.turns.get_mut(row).into_iter().for_each(|turn| *turn = 0.0);
        self.drifts.get_mut(row).into_iter().for_each(|drift| *drift = [0.0; 2]);
    }

    /// Follows a tick. Each thing sets off from where it is drawn now, so a tick that comes early or
    /// late shows no break. Those that jump are added to `jumped`.
    pub(crate) fn tick(&mut self, change: &Change<'_>, period: Duration, jumped: &mut Vec<Id>) {
        let (&Change { now, motion, .. }, (old, before)) = (change, change.old);
        let (new, left) = (&change.new.things, 1.0 - before.fraction(now));
        self.lay_out(change, before.drift_left(now, motion) > 0.0);
        let end = before.span.1 + period.mul_f64(1.0 - CATCH_UP);
        self.span = (now, end.clamp(now + period, now + period + period / 2));
        self.drifted_at = before.drifted_at;
        for stretch in change.stretches {
            let (from, to) = (stretch.old_rows(), stretch.new_rows());
            let steps = self.steps[to.clone()].as_flattened_mut();
            let olds = old.places[from.clone()].as_flattened().iter();
            let olds = olds.zip(before.steps[from.clone()].as_flattened());
            let news = steps.iter_mut().zip(new.places[to.clone()].as_flattened());
            let mut has_leap = false;
            for ((step, place), (was, last_step)) in news.zip(olds) {
                has_leap |= (place - was).abs() > motion.jump_distance;
                *step = place - was + last_step * left;
            }
            if let Some(turns) = self.turns.get_mut(to.clone()) {
                let facings = new.facings[to.clone()].iter().zip(&old.facings[from.clone()]);
                turns.iter_mut().zip(facings).for_each(|(turn, (a, b))| *turn = shortest(a - b));
                let last_turns = before.turns.get(from.clone()).unwrap_or_default();
                turns.iter_mut().zip(last_turns).for_each(|(turn, last)| *turn += last * left);
            }
            if let Some(drifts) = self.drifts.get_mut(to.clone()) {
                drifts.copy_from_slice(&before.drifts[from.clone()]);
            }
            if !has_leap {
                continue;
            }
            for (from, to) in from.zip(to) {
                let (id, leap) = (new.ids[to], minus(new.places[to], old.places[from]));
                if is_within(leap, motion.jump_distance) {
                    continue;
                }
                let last = before.leaps.binary_search_by_key(&old.ids[from], |(id, _)| *id);
                let is_like = |last: [f32; 2]| is_within(minus(leap, last), motion.jump_distance);
                if !last.is_ok_and(|place| is_like(before.leaps[place].1)) {
                    self.stop(to);
                    jumped.push(id);
                }
                self.leaps.push((id, leap));
            }
        }
        self.leaps.sort_unstable_by_key(|(id, _)| *id);
    }

    /// Follows a rollback or a repair. Each thing stays where it is drawn now, unless it is too far
    /// out, and is then added to `jumped`.
    pub(crate) fn correct(&mut self, change: &Change<'_>, jumped: &mut Vec<Id>) {
        let (&Change { now, motion, .. }, (old, before)) = (change, change.old);
        let (new, left) = (&change.new.things, before.drift_left(now, motion));
        self.lay_out(change, true);
        (self.span, self.drifted_at) = (before.span, now);
        self.leaps.clone_from(&before.leaps);
        let mut has_drifts = false;
        for stretch in change.stretches {
            let (from, to) = (stretch.old_rows(), stretch.new_rows());
            self.steps[to.clone()].copy_from_slice(&before.steps[from.clone()]);
            match (self.turns.get_mut(to.clone()), before.turns.get(from.clone())) {
                (Some(turns), Some(last_turns)) => turns.copy_from_slice(last_turns),
                (Some(turns), None) => turns.fill(0.0),
                (None, _) => {}
            }
            for (from, to) in from.zip(to) {
                let error = minus(old.places[from], new.places[to]);
                let last = before.drifts.get(from).copied().unwrap_or_default();
                let drift = [error[0] + last[0] * left, error[1] + last[1] * left];
                if is_within(drift, motion.snap_distance) {
                    self.drifts[to] = drift;
                    has_drifts |= drift != [0.0; 2];
                } else {
                    self.stop(to);
                    jumped.push(new.ids[to]);
                }
            }
        }
        if !has_drifts {
            self.drifts.clear();
        }
    }
}
