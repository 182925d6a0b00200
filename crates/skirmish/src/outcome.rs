//! The score, and who has won.

use std::cmp::Ordering;

use instep::Score;
use instep::prelude::*;

use crate::battle::mode::is_battle;
use crate::battle::score::Holdings;
use crate::settings::Settings;
use crate::{Advances, Tally};

/// Each team's points: in all, for kills, and for ground. In a siege the ground is each soldier that
/// it got into a keep. In a battle it is the prizes that it held.
fn points(view: &View) -> [[u64; 2]; 3] {
    let [lost, other_lost] = view.single::<Tally>().died;
    let kills = [other_lost, lost];
    let ground = if is_battle(view.setup()) {
        view.single::<Holdings>().0
    } else {
        view.single::<Advances>().stormers
    };
    [[0, 1].map(|team| kills[team].saturating_add(ground[team])), kills, ground]
}

pub(crate) fn score(view: &View) -> Score {
    let ([all, kills, ground], last) = (points(view), view.asset::<Settings>().ticks);
    let (label, earned) = if is_battle(view.setup()) {
        ("for prizes held", "more for each second that it holds a prize")
    } else {
        ("for keeps entered", "one for each soldier that marches into the enemy's keep")
    };
    let rule = format!(
        "The team with more points at tick {last} wins. It has one for each kill, and {earned}."
    );
    let score = Score::new(["team 0", "team 1"], rule);
    score.row("points", all).row("for kills", kills).row(label, ground)
}

pub(crate) fn outcome(view: &View) -> Option<String> {
    if view.tick().get() < view.asset::<Settings>().ticks {
        return None;
    }
    let [[first, second], ..] = points(view);
    Some(match first.cmp(&second) {
        Ordering::Greater => format!("team 0 wins, {first} to {second}"),
        Ordering::Less => format!("team 1 wins, {second} to {first}"),
        Ordering::Equal => format!("a draw, {first} all"),
    })
}
