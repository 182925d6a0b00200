//! How the game is put together, and how a match starts and ends.

use std::ops::RangeInclusive;

use instep::breakables::{BreakRules, Breakables};
use instep::orders::{Errands, Walls, task_module};
use instep::physics::{Physics, Projectiles};
use instep::prelude::*;
use instep::space::{Body, Cell, Footprint, Space};
use instep::trees::Trees;
use instep::vision::Vision;
use instep::{Error, Score, Table};

use crate::agents::{Health, Recruiter, Role, Worker};
use crate::buildings::{self, Factory, Palisade};
use crate::commands::{self, Command};
use crate::jobs::{Jobs, Treasury};
use crate::mining::{self, Gather, Mine};
use crate::shots::{self, Veteran};
use crate::teams::HOMES;
use crate::weapons::{self, Armed, WeaponKind};
use crate::{agents, leaves, sight, v1};

pub const NAME: &str = "economy";
/// Version 2 added the table of weapons, and the engine's fog and projectiles.
const NEWEST: RulesVersion = RulesVersion::new(2);

const MINE: Cell = Cell::new(23, 9);

/// The numbers that a designer sets.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    pub mine_gold: u16,
    pub start_gold: u16,
    pub ticks: u32,
    #[serde(default)]
    pub weapon: Vec<WeaponKind>,
}

pub fn game() -> Result<Game<Command>, Error> {
    let palisades =
        Breakables::<Palisade>::new().define("palisade", "palisade.toml", BreakRules::new());
    Game::builder(NAME)
        .module(Space::new("valley.map"))
        .module(Vision::new())
        .module(Trees::new(leaves::nodes()).file("soldier.xml"))
        .module(task_module().kind::<Gather>().template::<Jobs>())
        .module(Errands)
        .module(palisades)
        .module(Walls::<Palisade>::default())
        .module(Physics::new().breakables::<Palisade>().only_after_move())
        .module(Projectiles)
        .module(EconomyModule)
        .validator(commands::validate)
        .outcome(outcome)
        .build()
}

/// A Setup with the built-in assets.
pub fn setup(seed: u64) -> Result<Setup, Error> {
    let mut setup = Setup::seeded(seed);
    for (name, text) in [
        ("palisade.toml", include_str!("../assets/palisade.toml")),
        ("scenario.toml", include_str!("../assets/scenario.toml")),
        ("soldier.xml", include_str!("../assets/soldier.xml")),
        ("valley.map", include_str!("../assets/valley.map")),
    ] {
        setup = setup.with_text(name, &Text::new(name, text)?);
    }
    Ok(setup)
}

struct EconomyModule;

impl Module for EconomyModule {
    fn key(&self) -> &str {
        NAME
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::FIRST..=NEWEST
    }

    fn build(
        &self,
        builder: &mut Builder,
        version: RulesVersion,
        setup: &Setup,
    ) -> Result<(), Error> {
        let scenario: Scenario = setup.text("scenario.toml")?.toml()?;
        let rows = scenario.weapon.iter().map(|kind| (&kind.name, kind.clone()));
        builder.table(Table::<WeaponKind>::new(rows)?).asset(scenario).component::<Armed>();
        builder.component::<Mine>().component::<Factory>().component::<Palisade>();
        builder.component::<Health>().component::<Worker>().component::<Veteran>();
        builder.component::<v1::Shot>().on_start(settle).score(score);
        builder.looks(crate::looks::show).scene(crate::looks::describe);
        builder
            .system(Phase::Input, commands::obey)
            .system(Phase::Tasks, mining::walk)
            .system(Phase::Tasks, mining::serve)
            .system(Phase::Cleanup, agents::bury)
            .system(Phase::Cleanup, buildings::produce);
        if version == RulesVersion::FIRST {
            return v1::add_systems(builder, setup);
        }
        builder
            .system(Phase::Input, sight::grant)
            .system(Phase::Resolve, shots::land)
            .system(Phase::Cleanup, weapons::arm)
            .on_upgrade(weapons::arm)
            .on_upgrade(v1::hand_over);
        Ok(())
    }
}

/// Makes tick 0: the mine, and for each team a factory, three workers and some gold.
fn settle(
    scenario: Asset<Scenario>,
    mut treasury: SingleMut<Treasury>,
    mut spawner: Spawner,
    mut recruiter: Recruiter,
) {
    treasury.gold = [scenario.start_gold.into(); 2];
    spawner.spawn((Mine { gold: scenario.mine_gold }, Footprint::new(MINE, 2, 3)));
    for (team, home) in (0..).zip(HOMES) {
        let footprint = Factory::footprint(home);
        for _ in 0..3 {
            recruiter.recruit(Role::Worker, team, &footprint);
        }
        spawner.spawn((Factory::bundle(team), footprint));
    }
}

fn score(view: &View) -> Score {
    let (treasury, last) = (view.single::<Treasury>(), view.asset::<Scenario>().ticks);
    let factories = |team| view.iter::<&Factory>().filter(|it| it.team == team).count() as u32;
    let agents = |team| view.iter::<&Body>().filter(|it| it.team == team).count() as u32;
    let rule = match (factories(0), factories(1)) {
        (0, 1..) => "Team 0 has no factory left, and so has lost.".to_owned(),
        (1.., 0) => "Team 1 has no factory left, and so has lost.".to_owned(),
        _ => format!(
            "Unless one team loses all its factories, the one that mines more by tick {last} wins."
        ),
    };
    Score::new(["team 0", "team 1"], rule)
        .row("gold mined", treasury.mined)
        .row("factories", [0, 1].map(factories))
        .row("agents", [0, 1].map(agents))
}

/// A team with no factory has lost. When the time is up, the one that has mined more wins.
pub fn outcome(view: &View) -> Option<String> {
    let stands = [0, 1].map(|team| view.iter::<&Factory>().any(|factory| factory.team == team));
    let mined = view.single::<Treasury>().mined;
    let [first, second] = [0, 1].map(|team| (stands[team], mined[team]));
    let is_over = stands.contains(&false) || view.tick().get() >= view.asset::<Scenario>().ticks;
    is_over.then(|| match first.cmp(&second) {
        std::cmp::Ordering::Greater => "team 0 wins".to_owned(),
        std::cmp::Ordering::Less => "team 1 wins".to_owned(),
        std::cmp::Ordering::Equal => "a draw".to_owned(),
    })
}
