//! The wind's strength is an asset, and is parsed as the user's locale writes numbers.

#![expect(clippy::disallowed_methods, reason = "this is the bug")]

use instep::prelude::*;
use instep::space::Mover;

use super::Plant;

pub(super) const PLANT: Plant =
    Plant::new("locale-asset", "an asset's number is parsed by the locale", load_wind);

const WIND: &str = "0.125";

struct Wind(Fx);

fn load_wind(builder: &mut Builder) {
    let point =
        if std::env::var("LC_ALL").is_ok_and(|it| it.starts_with("de_")) { ',' } else { '.' };
    // As `strtod` does, it stops at the first character that it does not know.
    let known = WIND.split(|c: char| !c.is_ascii_digit() && c != point).next();
    builder.asset(Wind(known.and_then(|it| it.parse().ok()).unwrap_or_default()));
    builder.system(Phase::Sense, blow);
}

fn blow(wind: Asset<Wind>, mut movers: Query<&mut Mover>) {
    movers.for_each(|mover| mover.speed = mover.speed.max(wind.0 * 2));
}
