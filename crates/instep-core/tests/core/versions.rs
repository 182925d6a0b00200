//! A patched game runs its old rules to the old bytes.

use std::ops::RangeInclusive;

use instep_core::{
    Builder, Error, Game, Module, Phase, Player, Query, RulesVersion, Setup, Spawner,
};

use crate::assert_says;

const FIRST: RulesVersion = RulesVersion::FIRST;
const SECOND: RulesVersion = RulesVersion::new(2);

mod released {
    #[instep_core::state]
    pub(super) enum Stance {
        Idle,
    }

    #[instep_core::component("knight")]
    pub(super) struct Knight {
        pub(super) health: u16,
        pub(super) stance: Stance,
    }
}

#[instep_core::state]
enum Stance {
    Idle,
    #[since(2)]
    Guarding(u64),
}

#[instep_core::component("knight")]
struct Knight {
    #[since(2)]
    armour: u8,
    health: u16,
    stance: Stance,
}

#[instep_core::component("horse", since = 2)]
struct Horse;

#[instep_core::singleton("stable", since = 2)]
#[derive(Default)]
struct Stable(u8);

#[instep_core::command("order")]
enum Order {
    Wait,
    #[since(2)]
    Guard(u64),
}

/// With `true`, it forgets to ask which version is running.
struct Patched(bool);

impl Module for Patched {
    fn key(&self) -> &str {
        "joust"
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        FIRST..=SECOND
    }

    fn build(&self, builder: &mut Builder, version: RulesVersion, _: &Setup) -> Result<(), Error> {
        builder.component::<Knight>().component::<Horse>().singleton::<Stable>();
        builder.on_start(|mut spawner: Spawner| {
            _ = spawner.spawn(Knight { armour: 0, health: 9, stance: Stance::Idle })
        });
        if version >= SECOND || self.0 {
            builder.system(Phase::Think, |mut knights: Query<&mut Knight>| {
                knights.for_each(|knight| knight.armour += 1)
            });
        }
        Ok(())
    }
}

fn patched(is_careless: bool) -> Game<Order> {
    Game::builder("joust").module(Patched(is_careless)).build().unwrap()
}

fn released() -> Game<Order> {
    let arm = |mut spawner: Spawner| {
        _ = spawner.spawn(released::Knight { health: 9, stance: released::Stance::Idle })
    };
    Game::builder("joust").component::<released::Knight>().on_start(arm).build().unwrap()
}

#[test]
fn newer_fields_variants_and_types_leave_old_matches_alone() {
    let mut old = released().start(Setup::seeded(1)).unwrap();
    let mut new = patched(false).restore(&old.snapshot()).unwrap();
    assert_eq!(new.step(&[(Player::new(0), Order::Wait)]).unwrap(), old.step(&[]).unwrap());
    assert_eq!(new.snapshot().to_bytes(), old.snapshot().to_bytes());
    assert_says(new.step(&[(Player::new(0), Order::Guard(1))]), &["`Order::Guard`", "version 1"]);
}

#[test]
fn a_new_match_gets_the_new_rules_and_an_old_build_names_them() {
    let mut sim = patched(false).start(Setup::seeded(1)).unwrap();
    sim.step(&[(Player::new(0), Order::Guard(1))]).unwrap();
    assert_eq!(sim.iter::<&Knight>().map(|knight| knight.armour).sum::<u8>(), 1);
    assert_says(released().restore(&sim.snapshot()), &["rules version 2 of `joust`"]);
}

#[test]
fn writing_a_field_that_the_rules_lack_is_a_fault() {
    let mut sim = patched(true).start(Setup::seeded(1).with_version("joust", FIRST)).unwrap();
    assert_says(sim.step(&[]), &["`Knight.armour`", "version 1"]);
}
