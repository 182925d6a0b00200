//! Who has won.

use std::cmp::Ordering;

use instep::prelude::*;

use crate::settings::Settings;
use crate::{Advances, Tally};

/// When the time is up, a team has a point for each kill and each soldier it got into a keep.
pub(crate) fn outcome(view: &View) -> Option<String> {
    if view.tick().get() < view.asset::<Settings>().ticks {
        return None;
    }
    let (died, stormers) = (view.single::<Tally>().died, view.single::<Advances>().stormers);
    let [first, second] = [0, 1].map(|team| died[1 - team].saturating_add(stormers[team]));
    Some(match first.cmp(&second) {
        Ordering::Greater => format!("team 0 wins, {first} to {second}"),
        Ordering::Less => format!("team 1 wins, {second} to {first}"),
        Ordering::Equal => format!("a draw, {first} all"),
    })
}
