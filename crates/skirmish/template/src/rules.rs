//! How the game is put together, and how a match starts and ends.

use std::cmp::Ordering;

use instep::orders::{Errands, Stances, task_module};
use instep::prelude::*;
use instep::prototypes::Prototypes;
use instep::space::{Locomotion, Space};
use instep::{Error, Score};

use crate::orders::{self, Advance, Command};
use crate::units::{self, Absent, Base, Cost, Damage, Health, Kind, SECOND};
use crate::{combat, looks};

/// Replays and saves carry this name.
pub const NAME: &str = "my-game";
const MATCH_SECONDS: u32 = 120;
const TEAMS: [u8; 2] = [0, 1];

/// The engine's modules, and then the game's own state and systems.
pub fn game() -> Result<Game<Command>, Error> {
    Game::builder(NAME)
        .module(Locomotion::default())
        .module(Space::new("map"))
        .module(task_module().template::<Advance>())
        .module(Errands)
        .module(Stances)
        .module(Prototypes::new(["units"]))
        .component::<Health>()
        .component::<Damage>()
        .component::<Cost>()
        .component::<Kind>()
        .component::<Base>()
        .singleton::<Absent>()
        .system(Phase::Input, orders::note_absence)
        .system(Phase::Input, orders::recruit)
        .system(Phase::Input, orders::attack)
        .system(Phase::Resolve, combat::land_blows)
        .system(Phase::Cleanup, units::earn)
        .validator(orders::validate)
        .looks(looks::show)
        .score(score)
        .outcome(outcome)
        .build()
}

/// All that a match starts from. A replay stores it, and a player who joins is sent it.
/// `units` takes the place of the built-in `units.toml`.
pub fn setup(seed: u64, units: Option<Text>) -> Result<Setup, Error> {
    let map = Text::new("assets/field.map", include_str!("../assets/field.map"))?;
    let built_in = Text::new("assets/units.toml", include_str!("../assets/units.toml"))?;
    Ok(Setup::seeded(seed).with_text("map", &map).with_text("units", &units.unwrap_or(built_in)))
}

fn base_health(view: &View) -> [u16; 2] {
    TEAMS.map(|team| units::base_of(view, team).map_or(0, |(.., health)| health.left()))
}

fn score(view: &View) -> Score {
    let rule = format!("Destroy the other base, or have the sounder one after {MATCH_SECONDS} s.");
    let gold = TEAMS.map(|team| units::base_of(view, team).map_or(0, |(base, ..)| base.gold));
    Score::new(TEAMS.map(|team| format!("player {team}")), rule)
        .row("base", base_health(view))
        .row("gold", gold)
}

fn outcome(view: &View) -> Option<String> {
    let [first, second] = base_health(view);
    let is_late = view.tick().get() >= MATCH_SECONDS * SECOND;
    let text = match first.cmp(&second) {
        Ordering::Greater => "player 0 wins",
        Ordering::Less => "player 1 wins",
        Ordering::Equal => "a draw",
    };
    (first == 0 || second == 0 || is_late).then(|| text.to_owned())
}
