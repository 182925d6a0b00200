//! A small game whose components have every kind of field.

use std::collections::{BTreeMap, BTreeSet};

use instep::orders::{Errands, task_leaves, task_module};
use instep::prelude::*;
use instep::prototypes::{FieldError, Place, PrototypeId, Prototypes, Reading};
use instep::space::{Body, Plots, Space, Terrain};
use instep::tasks::Orders;
use instep::trees::{Leaf, Nodes, Sketch, Trees};
use instep::{BitSet, Error, RowId, Table};

#[instep::component("health")]
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Health {
    pub(crate) full: u16,
    pub(crate) lost: u16,
    pub(crate) regain: Fx,
}

impl Default for Health {
    fn default() -> Health {
        Health { full: 10, lost: 0, regain: fx!(0.25) }
    }
}

#[instep::component("game.bounty")]
#[derive(Debug, PartialEq)]
pub(crate) struct Bounty(pub(crate) i8);

#[instep::state]
#[derive(Debug, PartialEq)]
pub(crate) enum Blow {
    Plain,
    FireArrow { heat: u8, spread: Angle },
    Frost(u64),
}

pub(crate) struct Metal;

#[instep::component("kit")]
#[derive(Debug, PartialEq)]
pub(crate) struct Kit {
    pub(crate) blow: Blow,
    pub(crate) metal: RowId<Metal>,
    pub(crate) title: Option<String>,
    pub(crate) builds: Vec<PrototypeId>,
    pub(crate) prices: BTreeMap<RowId<Metal>, (u8, bool)>,
    pub(crate) tags: BTreeSet<Name>,
    pub(crate) slots: BitSet,
    pub(crate) lane: Vec<Vec2>,
    pub(crate) target: Option<Id>,
    pub(crate) is_elite: bool,
}

#[instep::component("member")]
pub(crate) struct Member {
    pub(crate) squad: Id,
}

/// Written in percent.
#[instep::component("luck")]
#[derive(Clone)]
pub(crate) struct Luck(pub(crate) Fx);

#[instep::state]
struct LuckForm {
    percent: u8,
}

fn luck(form: LuckForm, reading: &Reading) -> Result<Luck, FieldError> {
    Ok(Luck(Fx::ratio(reading.within("percent", form.percent, 0..=100)?.into(), 100)))
}

#[instep::command("command")]
pub(crate) enum Command {
    Spawn(PrototypeId, Vec2, u16),
    SpawnWounded(String),
    BuildTower(Vec2),
}

fn spawn(commands: Inputs<Command>, mut spawner: Spawner, mut plots: Plots) {
    for (_, command) in commands.iter() {
        match command {
            &Command::Spawn(prototype, at, count) => (0..count).for_each(|_| {
                spawner.instantiate(prototype, Place::at(at).with_team(1), ());
            }),
            &Command::BuildTower(at) => _ = plots.instantiate("tower", at, ()),
            Command::SpawnWounded(name) => {
                let own =
                    (Health { lost: 3, ..Health::default() }, Body::new(Vec2::ZERO, fx!(1), 7));
                let id = spawner.instantiate(name.as_str(), Vec2::from_ints(5, 6), own);
                spawner.insert(id, Member { squad: id });
            }
        }
    }
}

#[instep::row]
struct Walker<'a> {
    orders: &'a mut Orders,
}

#[instep::row]
struct Tower<'a> {
    health: &'a Health,
}

fn check_health(view: &View) -> Result<(), Error> {
    let overdrawn = view.iter::<(Id, &Health)>().find(|(_, health)| health.lost > health.full);
    overdrawn.map_or(Ok(()), |(id, _)| Err(Error::corrupt(format!("entity {id}"), "it is dead")))
}

struct Rules;

impl Module for Rules {
    fn key(&self) -> &str {
        "rules"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
        builder.table(Table::<Metal>::new([("iron", Metal), ("bronze", Metal), ("gold", Metal)])?);
        builder.component::<Health>().component::<Bounty>().component::<Kit>();
        builder.component::<Member>().component::<Luck>().written_as(luck);
        builder.check_restored(check_health);
        builder.require::<Luck, &Health>().system(Phase::Input, spawn);
        Ok(())
    }
}

pub(crate) fn game() -> Game<Command> {
    let walk = Sketch::new("MoveTo").with("goal", "{home}");
    let walkers = Trees::new(task_leaves(Nodes::<Walker, Now>::default())).tree("Walker", walk);
    let is_hurt =
        Nodes::<Tower, Now>::default().condition("IsHurt", |me, _, _: &Leaf| me.health.lost > 0);
    Game::builder("data")
        .module(Prototypes::new(["units", "level"]))
        .module(Space::new("map"))
        .module(walkers.and(Trees::new(is_hurt).tree("Tower", Sketch::new("IsHurt"))))
        .module(task_module())
        .module(Errands)
        .module(Rules)
        .build()
        .unwrap()
}

pub(crate) fn setup(units: impl AsRef<[u8]>, level: &str) -> Result<Setup, Error> {
    let map = Terrain::from_fn(32, 32, |_| true).to_string();
    Ok(Setup::seeded(1)
        .with_text("map", &Text::new("map", map)?)
        .with_text("units", &Text::new("units.toml", units)?)
        .with_text("level", &Text::new("level.toml", level)?))
}

pub(crate) fn start(units: impl AsRef<[u8]>, level: &str) -> Result<Sim<Command>, Error> {
    game().start(setup(units, level)?)
}

pub(crate) const UNITS: &str = r#"# The army.
[prototype.walker]
abstract = true
mover = { speed = 3.2 }
orders = {}
health = {}

[prototype.archer]
extends = "walker"
body = { radius = 0.35 }
lookout = { range = 7 }
weapon = { range = 4.5, windup_msec = 600, cooldown_msec = 1410 }
health.full = 70
game.bounty = -5
luck = { percent = 25 }

[prototype.archer.kit]
blow = { fire_arrow = { heat = 3, spread = 90 } }
metal = "bronze"
title = "Bowman"
builds = ["tower", "archer"]
prices = { gold = [9, true], iron = [1, false] }
tags = ["ranged", "light"]
slots = [9, 1]
lane = "north"

[prototype.veteran]
extends = "archer"
without = ["lookout", "luck"]
weapon.lobbed = true
kit = { blow.FireArrow.heat = 8, title = false, is_elite = true, lane = [[1, 2], "gate"] }
mind = { tree = "Walker", points.home = "gate" }

[prototype.tower]
footprint = { width = 3, height = 2, gaps = [[1, 1]] }
health = { full = 1_000 }
untargetable = true
mind.tree = "Tower"
"#;

pub(crate) const LEVEL: &str = r#"[points]
gate = [20.5, 3]
north = [[0, 0], "gate"]

[[place]]
prototype = "archer"
at = [2.5, 3]
team = 1

[[place]]
prototype = "veteran"
at = { x = 10, y = 3 }
with = { health.lost = 4, kit.blow = { Frost = 0xFFFF_FFFF_FFFF_FFFF } }

[[place]]
prototype = "tower"
at = [10.5, 20]
"#;
