//! Who has won.

use std::cmp::Ordering;

use instep::prelude::*;

use crate::battle::mode::is_battle;
use crate::battle::score::Holdings;
use crate::settings::Settings;
use crate::{Advances, Tally};

/// When the time is up, a team has a point for each kill and each soldier it got into a keep. In
/// a battle, the points for the prizes that it held take the place of those soldiers.
pub(crate) fn outcome(view: &View) -> Option<String> {
    if view.tick().get() < view.asset::<Settings>().ticks {
        return None;
    }
    let died = view.single::<Tally>().died;
    let ground = if is_battle(view.setup()) {
        view.single::<Holdings>().0
    } else {
        view.single::<Advances>().stormers
    };
    let [first, second] = [0, 1].map(|team| died[1 - team].saturating_add(ground[team]));
    Some(match first.cmp(&second) {
        Ordering::Greater => format!("team 0 wins, {first} to {second}"),
        Ordering::Less => format!("team 1 wins, {second} to {first}"),
        Ordering::Equal => format!("a draw, {first} all"),
    })
}
