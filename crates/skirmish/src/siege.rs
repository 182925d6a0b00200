//! The game: which modules it is made of, and its own state and systems.

use std::ops::RangeInclusive;

use instep::Error;
use instep::orders::{Errand, Errands, Stances, Walls, Weapon, task_module};
use instep::physics::{Areas, Physics, Projectiles};
use instep::prelude::*;
use instep::prototypes::Prototypes;
use instep::space::{Body, Locomotion, Lookout, Mover, Space};
use instep::tasks::{Orders, TaskModule};
use instep::trees::{Mind, Nodes, Trees};
use instep::vision::Vision;

use crate::battle::mode::{ByMode, InBattle, is_battle};
use crate::combat::{despawn_dead, heal, land_strikes};
use crate::commands::{apply_commands, validate};
use crate::deploy::deploy;
use crate::kinds::read_kinds;
use crate::leaves::{Me, World};
use crate::outcome::{outcome, score};
use crate::settings::{MAP, Settings};
use crate::squads::{check_soldiers, reinforce};
use crate::templates::{Advance, Assault};
use crate::walls::{check_walls, count_broken};
use crate::{Command, Keep, Soldier, Squad, Tally, Wall, battle, leaves, looks, v1, walls};

/// The siege. Only a battle has the modules that are `InBattle`.
pub(crate) fn game() -> Result<Game<Command>, Error> {
    Game::builder("skirmish")
        .module(InBattle(Locomotion::new(battle::SURFACES)))
        .module(Space::new(MAP))
        .module(InBattle(Vision::new()))
        .module(trees(leaves::nodes()))
        .module(ByMode { siege: tasks(), battle: battle::tasks() })
        .module(Errands)
        .module(InBattle(Stances))
        .module(walls::breakables())
        .module(Walls::<Wall>::default())
        .module(InBattle(Physics::new().breakables::<Wall>().only_after_move()))
        .module(InBattle(Projectiles))
        .module(InBattle(Areas))
        .module(InBattle(Prototypes::new(battle::PROTOTYPES)))
        .module(Siege)
        .validator(validate)
        .outcome(outcome)
        .build()
}

pub(crate) fn trees(nodes: Nodes<Me<'static>, World<'static>>) -> impl Module {
    ByMode { siege: Trees::new(nodes).file(leaves::TREES), battle: battle::trees() }
}

pub(crate) fn tasks() -> TaskModule {
    task_module().template::<Advance>().template::<Assault>()
}

struct Siege;

impl Module for Siege {
    fn key(&self) -> &str {
        "skirmish"
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::FIRST..=RulesVersion::new(2)
    }

    fn build(
        &self,
        builder: &mut Builder,
        version: RulesVersion,
        setup: &Setup,
    ) -> Result<(), Error> {
        builder.score(score);
        if is_battle(setup) {
            return battle::build(builder.looks(looks::show_battle), setup);
        }
        let mut settings = Settings::read(setup, builder.added()?)?;
        if version == RulesVersion::FIRST {
            settings = v1::settings(settings, builder.added()?);
        }
        let kinds = read_kinds(setup, builder.added()?, builder.added()?)?;
        builder
            .asset(settings)
            .table(kinds)
            .component::<Soldier>()
            .component::<Squad>()
            .component::<Keep>()
            .component::<Wall>()
            .singleton::<Tally>()
            .bundle::<(Soldier, Body, Mover, Lookout, Orders, Errand, Mind)>()
            .bundle::<(Soldier, Body, Mover, Lookout, Orders, Errand, Mind, Weapon)>()
            .check_restored(check_soldiers)
            .check_restored(check_walls)
            .looks(looks::show_siege)
            .scene(crate::scene::paint)
            .on_start(deploy)
            .system(Phase::Input, apply_commands)
            .system(Phase::Resolve, heal)
            .system(Phase::Resolve, land_strikes)
            .system(Phase::Cleanup, count_broken)
            .system(Phase::Cleanup, despawn_dead)
            .system(Phase::Cleanup, reinforce);
        Ok(())
    }
}
