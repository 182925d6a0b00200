//! A patched game runs its old rules to the old bytes.

use std::ops::RangeInclusive;

use instep_core::{
    Builder, Error, Fingerprint, Game, Module, Phase, Player, Query, RulesVersion, Setup, Snapshot,
    Spawner,
};

use crate::{assert_says, game};

const FIRST: RulesVersion = RulesVersion::FIRST;
const SECOND: RulesVersion = RulesVersion::new(2);

mod released {
    #[instep_core::state]
    pub(super) enum Stance {
        Idle,
    }

    #[instep_core::command("order")]
    pub(super) enum Order {
        Wait,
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

fn released() -> Game<released::Order> {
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

#[test]
fn an_option_of_a_component_that_the_match_lacks_is_none() {
    #[instep_core::component("unheard_of")]
    struct UnheardOf;
    let sim = patched(false).start(Setup::seeded(1).with_version("joust", FIRST)).unwrap();
    for _ in 0..2 {
        let rows = sim.iter::<(&Knight, Option<&Horse>, Option<&UnheardOf>)>();
        let found: Vec<_> = rows
            .map(|(knight, horse, other)| (knight.health, horse.is_some(), other.is_some()))
            .collect();
        assert_eq!(found, [(9, false, false)]);
        assert_eq!((sim.iter::<(&Knight, &Horse)>().count(), sim.count::<Horse>()), (0, 0));
    }
}

#[test]
fn a_since_that_no_version_reaches_is_refused_before_the_match() {
    #[instep_core::singleton("watch")]
    #[derive(Default)]
    struct Watch(Vec<Option<Stance>>);
    let refusal = |register| game(register).start(Setup::seeded(1));
    assert_says(
        refusal(|b| b.component::<Knight>()),
        &["`Knight.armour`", "version 2", "`test` stop at 1"],
    );
    assert_says(refusal(|b| b.singleton::<Watch>()), &["`Stance::Guarding`", "`Module::versions`"]);
    assert_says(refusal(|b| b.component::<Horse>()), &["`horse`", "version 2"]);
    assert_says(refusal(|b| b.singleton::<Stable>()), &["`stable`", "version 2"]);
    assert_says(Game::<Order>::builder("joust").build(), &["`Order::Guard`", "`joust` stop at 1"]);
}

#[test]
fn a_field_can_follow_the_cores_version_whatever_module_holds_it() {
    #[instep_core::singleton("gate")]
    #[derive(Default)]
    struct Gate {
        width: u8,
        #[since(instep = 2)]
        height: u8,
    }
    let game = game(|b| b.singleton::<Gate>());
    let shown =
        |setup| game.start(setup).unwrap().snapshot().value(None, "gate").unwrap().to_string();
    assert_eq!(shown(Setup::seeded(1)), "{width: 0, height: 0}");
    assert_eq!(shown(Setup::seeded(1).with_version("instep", FIRST)), "{width: 0}");
    let later = Setup::seeded(1).with_version("instep", RulesVersion::new(3));
    assert_says(game.start(later), &["version 3 of `instep`", "1 to 2"]);
    let save = game.start(Setup::seeded(1)).unwrap().snapshot();
    assert_says(
        game.upgrade(&save, Setup::seeded(1).with_version("instep", FIRST)),
        &["cannot go back"],
    );
}

#[test]
fn a_fingerprint_is_all_of_blake3_but_under_version_1() {
    // The first of BLAKE3's published test vectors.
    let empty = "af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262";
    let (whole, short): (Fingerprint, Fingerprint) =
        (Fingerprint::of(b""), "a6a1f9f5b94913af".parse().unwrap());
    assert_eq!(
        (whole.to_string().as_str(), empty.to_uppercase().parse().ok()),
        (empty, Some(whole))
    );
    let alike: Fingerprint = format!("{}0", &empty[..63]).parse().unwrap();
    assert!(
        whole != short && whole.matches(short) && short.matches(alike) && !whole.matches(alike)
    );
    assert_says(empty[..40].parse::<Fingerprint>(), &["64 hex digits"]);

    for (version, asset, format) in [(SECOND, whole, 2), (FIRST, short, 1)] {
        let setup = Setup::seeded(1).with_bytes("map", []).with_version("instep", version);
        let bytes = game(|b| b).start(setup).unwrap().snapshot().to_bytes();
        let file = Snapshot::from_bytes(&bytes).unwrap();
        assert_eq!(
            (file.setup().unwrap().asset_fingerprint("map"), file.format()),
            (Some(asset), format)
        );
        assert_eq!(
            (file.setup_fingerprint().is_short(), bytes[8]),
            (asset.is_short(), format as u8)
        );
    }
}
