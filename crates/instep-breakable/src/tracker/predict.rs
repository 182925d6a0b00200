//! Showing a raise before the Sim has confirmed it, and taking it back.

use std::time::Duration;

use instep_core::{Fx, Meter, SmallVec};

use super::{Notice, OneShot, Tracker};
use crate::gather::spread;
use crate::response_table::RaiseRequest;
use crate::{
    Hit, HitKind, Layout, Level, MAX_PREDICTIONS, Refusal, Response, Risen, Ruling, Trace, Unit,
};

impl<L: Layout> Tracker<L> {
    /// Shows a level at once, for a unit and those that it gathers. Sending the command is the
    /// caller's job.
    ///
    /// Unless it is confirmed or cancelled first, it lasts until [`Tracker::expire`] is given the
    /// time `until`, on any clock that the caller likes.
    ///
    /// # Errors
    /// For a bad index, level or response, a unit that is shown there or higher already, or too
    /// many predictions.
    pub fn predict(
        &mut self,
        unit: Unit,
        level: Level,
        impact: Hit,
        response: Option<Response>,
        until: Duration,
    ) -> Result<Risen, Refusal> {
        let request = RaiseRequest { unit, level, response };
        self.definition.table.check_change(&self.shown, request)?;
        self.predict_all(unit, &[request], impact, until)
    }

    /// Predicts what [`Breaker::hit`](crate::Breaker::hit) will do, from the shown levels. That
    /// may be nothing.
    ///
    /// # Errors
    /// For a bad index, or too many predictions.
    pub fn predict_hit(&mut self, unit: Unit, hit: Hit, until: Duration) -> Result<Risen, Refusal> {
        self.shown(unit).ok_or(Refusal::BadUnit(unit))?;
        let requests = Ruling::decide(
            &self.definition,
            &self.layout,
            &self.shown,
            unit,
            hit,
            &Meter::default(),
        );
        self.predict_all(unit, &requests, hit, until)
    }

    /// Predicts a hit on the unit that a ray met, with [`Trace::hit`].
    ///
    /// # Errors
    /// As for [`Tracker::predict_hit`].
    pub fn predict_trace(
        &mut self,
        trace: &Trace,
        strength: Fx,
        kind: HitKind,
        until: Duration,
    ) -> Result<Risen, Refusal> {
        self.predict_hit(trace.unit, trace.hit(strength, kind), until)
    }

    /// Takes back the predictions made for a unit, with all that they raised. For a unit that
    /// was only gathered, those are the predictions that gathered it.
    ///
    /// # Errors
    /// For a bad index, or a unit with no prediction.
    pub fn cancel(&mut self, unit: Unit) -> Result<(), Refusal> {
        self.shown(unit).ok_or(Refusal::BadUnit(unit))?;
        let units = self.predictions.cancel(unit);
        if units.is_empty() {
            return Err(Refusal::NotPredicted(unit));
        }
        self.show_each(units);
        Ok(())
    }

    /// Takes back every prediction that was to last until `now` or earlier.
    pub fn expire(&mut self, now: Duration) {
        self.ahead_until.take_if(|until| *until <= now);
        let units = self.predictions.expire(now);
        self.show_each(units);
    }

    fn show_each(&mut self, units: Vec<Unit>) {
        for unit in units {
            self.show(unit);
        }
    }

    fn predict_all(
        &mut self,
        struck: Unit,
        requests: &[RaiseRequest],
        impact: Hit,
        until: Duration,
    ) -> Result<Risen, Refusal> {
        let mut all = Risen::default();
        for &request in requests {
            if self.definition.table.check_change(&self.shown, request).is_err() {
                continue;
            }
            if !all.any() {
                if self.predictions.len() == MAX_PREDICTIONS {
                    return Err(Refusal::TooManyPredictions);
                }
                self.predictions.begin(struck, until);
            }
            let (RaiseRequest { unit, level, response }, risen) = (request, self.claim(request));
            all.0.extend_from_slice(risen.units());
            self.played.remember(unit, level, impact);
            self.notices.push(Notice::OneShot(OneShot { unit, level, impact, response, risen }));
        }
        Ok(all)
    }

    fn claim(&mut self, RaiseRequest { unit, level, .. }: RaiseRequest) -> Risen {
        let mut claimed = SmallVec::new();
        spread(
            self.definition.rules.gather,
            &self.layout,
            unit,
            level,
            &Meter::default(),
            |unit| {
                let is_below = self.confirmed.get(unit.index()).is_some_and(|&at| at < level.0);
                // A unit that is shown higher is claimed, in case that prediction ends first. As in
                // the Sim, it gathers nothing.
                let gathers = is_below
                    && self.predictions.claim(unit, level)
                    && self.shown[unit.index()] <= level.0;
                if gathers {
                    claimed.push(unit);
                }
                gathers
            },
        );
        claimed.retain(|unit| self.show(*unit));
        Risen(claimed)
    }
}
