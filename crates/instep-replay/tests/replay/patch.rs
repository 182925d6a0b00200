//! A game gets a patch: a changed rule, a new field, a new command, a new balance table, an edited
//! tree, a new one and a new module. `released` and `patched` stand for two builds.

use instep_behavior::{Forest, Mind};
use instep_core::{Error, Game, Id, Player, RulesVersion, Setup, Sim, Snapshot, Text};
use instep_replay::{Build, Recorder, Recording, Verdict, Verifier};

use crate::assert_says;

const SECOND: RulesVersion = RulesVersion::new(2);

const TREES: &str = r#"<root BTCPP_format="4">
  <BehaviorTree ID="Picker"><Sequence><Script code="rounds := 1"/><Pick/></Sequence></BehaviorTree>
  <BehaviorTree ID="Sleeper"><Sleep msec="100000"/></BehaviorTree>
</root>"#;
/// The picker's is edited. The sleeper's is only moved, and laid out anew.
const EDITED_TREES: &str = r#"<root BTCPP_format="4">
  <BehaviorTree ID="Sleeper">
    <Sleep msec="100000"/> <!-- as before -->
  </BehaviorTree>
  <BehaviorTree ID="Picker"><Sequence><Script code="rounds += 1"/><Sleep msec="100"/><Pick/></Sequence></BehaviorTree>
</root>"#;

/// What both builds have, around their own `Picker`, `Order` and `Orchard`.
macro_rules! orchard {
    () => {
        use instep_behavior::{Leaf, Nodes, Status, Trees};
        use instep_core::{Asset, Builder, Inputs, Module, Now, Phase, Query, Spawner};

        use super::*;

        struct Balance {
            basket: u32,
        }

        fn pick(me: &mut &mut Picker, _: &Now, leaf: &mut Leaf<'_, u32>) -> Status {
            leaf.memory += 1;
            me.is_aloft = leaf.memory < 7;
            me.baskets += u32::from(!me.is_aloft);
            if me.is_aloft { Status::Running } else { Status::Success }
        }

        fn hire(orders: Inputs<Order>, forest: Asset<Forest>, mut spawner: Spawner) {
            for _ in orders.iter().filter(|(_, order)| matches!(order, Order::Hire)) {
                for tree in ["Picker", "Sleeper"] {
                    spawner.spawn((Picker::default(), forest.mind(forest.tree(tree).unwrap())));
                }
            }
        }

        fn sell(mut pickers: Query<&mut Picker>, balance: Asset<Balance>) {
            pickers.for_each(|picker| picker.coins = picker.baskets * balance.basket);
        }

        fn register<'b>(builder: &'b mut Builder, setup: &Setup) -> Result<&'b mut Builder, Error> {
            let basket = setup.text("balance")?.as_str().trim().parse().unwrap();
            Ok(builder.asset(Balance { basket }).component::<Picker>().system(Phase::Input, hire))
        }

        pub(super) fn game() -> Game<Order> {
            let climb_down =
                |me: &mut &mut Picker, _: &Now, _: &mut Leaf<'_, u32>| me.is_aloft = false;
            let nodes = Nodes::<&'static mut Picker, Now>::default()
                .action_with_halt("Pick", pick, climb_down);
            Game::builder("orchard")
                .module(more_trees(Trees::new(nodes).file("trees")))
                .module(Orchard)
                .build()
                .unwrap()
        }
    };
}

mod released {
    use std::convert::identity as more_trees;

    orchard!();

    #[instep_core::component("picker")]
    #[derive(Default)]
    struct Picker {
        baskets: u32,
        coins: u32,
        is_aloft: bool,
    }

    #[instep_core::command("order")]
    pub(super) enum Order {
        Hire,
    }

    struct Orchard;

    impl Module for Orchard {
        fn key(&self) -> &str {
            "orchard"
        }

        fn build(
            &self,
            builder: &mut Builder,
            _: RulesVersion,
            setup: &Setup,
        ) -> Result<(), Error> {
            register(builder, setup)?.system(Phase::Resolve, sell);
            Ok(())
        }
    }
}

mod patched {
    use std::ops::RangeInclusive;

    orchard!();

    #[instep_core::component("picker")]
    #[derive(Default)]
    struct Picker {
        baskets: u32,
        #[since(2)]
        bonus: u32,
        coins: u32,
        is_aloft: bool,
    }

    #[instep_core::command("order")]
    pub(super) enum Order {
        Hire,
        #[since(2)]
        Reward(u32),
    }

    fn more_trees<A, P>(trees: Trees<A, P>) -> Trees<A, P> {
        let idle = instep_behavior::Sketch::new("Sleep").with("msec", "50");
        trees.since("orchard", SECOND).tree("Idler", idle)
    }

    fn reward(orders: Inputs<Order>, mut pickers: Query<&mut Picker>) {
        for (_, order) in orders.iter() {
            if let Order::Reward(coins) = order {
                pickers.for_each(|picker| picker.bonus += coins);
            }
        }
    }

    fn sell_with_bonus(mut pickers: Query<&mut Picker>, balance: Asset<Balance>) {
        pickers.for_each(|picker| picker.coins = picker.baskets * balance.basket + picker.bonus);
    }

    /// Baskets fetch less now, so those already picked are made up for.
    fn compensate(
        upgrade: instep_core::Upgrade,
        mut pickers: Query<&mut Picker>,
        balance: Asset<Balance>,
    ) {
        let loss = upgrade.old_asset::<Balance>().unwrap().basket - balance.basket;
        pickers.for_each(|picker| picker.bonus += picker.baskets * loss);
    }

    struct Orchard;

    impl Module for Orchard {
        fn key(&self) -> &str {
            "orchard"
        }

        fn versions(&self) -> RangeInclusive<RulesVersion> {
            RulesVersion::FIRST..=SECOND
        }

        fn build(
            &self,
            builder: &mut Builder,
            version: RulesVersion,
            setup: &Setup,
        ) -> Result<(), Error> {
            let builder = register(builder, setup)?;
            if version < SECOND {
                builder.system(Phase::Resolve, sell);
            } else {
                builder
                    .system(Phase::Input, reward)
                    .system(Phase::Resolve, sell_with_bonus)
                    .on_upgrade(compensate);
            }
            Ok(())
        }
    }

    #[instep_core::singleton("weather")]
    #[derive(Default)]
    struct Rain(u32);

    /// With the first version that it runs.
    pub(super) struct Weather(pub(super) RulesVersion);

    impl Module for Weather {
        fn key(&self) -> &str {
            "weather"
        }

        fn versions(&self) -> RangeInclusive<RulesVersion> {
            self.0..=RulesVersion::FIRST
        }

        fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
            builder
                .singleton::<Rain>()
                .system(Phase::Sense, |mut rain: instep_core::SingleMut<Rain>| rain.0 += 1);
            Ok(())
        }
    }
}

fn patched() -> Game<patched::Order> {
    patched::game().with_module(patched::Weather(RulesVersion::ABSENT)).unwrap()
}

fn setup(trees: &str, balance: &str) -> Setup {
    let text = |name, text| Text::new(name, text).unwrap();
    Setup::seeded(1)
        .with_text("trees", &text("trees", trees))
        .with_text("balance", &text("balance", balance))
}

/// Plays 18 ticks, with one command at the start, and gives the replay.
fn record<C: instep_core::Command>(sim: &mut Sim<C>, command: C) -> Vec<u8> {
    let mut recorder = Recorder::start(Vec::new(), sim, Recording::new(Build::default())).unwrap();
    let mut inputs = vec![sim.encode(Player::new(0), &command).unwrap()];
    for _ in 0..18 {
        sim.step_inputs(&inputs).unwrap();
        recorder.record(&std::mem::take(&mut inputs), sim).unwrap();
    }
    recorder.finish().unwrap()
}

/// The released build's replay, and its save from the middle of a pick.
fn old_files() -> (Vec<u8>, Snapshot) {
    let mut sim = released::game().start(setup(TREES, "10")).unwrap();
    (
        record(&mut sim, released::Order::Hire),
        Snapshot::from_bytes(&sim.snapshot().to_bytes()).unwrap(),
    )
}

fn value(snapshot: &Snapshot, id: u64, path: &str) -> String {
    snapshot.value(Id::new(id), path).unwrap().to_string()
}

#[test]
fn the_old_replay_still_verifies() {
    let (replay, save) = old_files();
    let found = Verifier::new(&patched()).verify(&replay[..]);
    assert_eq!(
        (found.verdict(), found.last_good),
        (Verdict::Verified, Some((save.tick(), save.hash())))
    );
}

#[test]
fn the_old_save_is_upgraded_and_plays_on() {
    let (_, save) = old_files();
    assert_eq!(value(&save, 1, "picker"), "{baskets: 2, coins: 20, is_aloft: true}");
    let mut sim = patched().upgrade(&save, setup(EDITED_TREES, "7")).unwrap();
    let (upgraded, forest) = (sim.snapshot(), sim.asset::<Forest>());
    assert!(upgraded.tick() == save.tick() && upgraded.hash() != save.hash());
    // The edited tree was halted and starts again, with its variable. The other sleeps on.
    assert_eq!(value(&upgraded, 1, "picker"), "{baskets: 2, bonus: 6, coins: 20, is_aloft: false}");
    let mind = sim.get::<Mind>(Id::new(1).unwrap()).unwrap();
    assert_eq!((forest.running(mind).len(), forest.variable(mind, "rounds")), (0, Some(1)));
    assert_eq!(value(&upgraded, 2, "mind"), value(&save, 2, "mind"));

    let replay = record(&mut sim, patched::Order::Reward(100));
    assert_eq!(value(&sim.snapshot(), 1, "picker.coins"), (4 * 7 + 106).to_string());
    assert_eq!(sim.snapshot().value(None, "weather").unwrap().to_string(), "18");
    assert_eq!(Verifier::new(&patched()).verify(&replay[..]).verdict(), Verdict::Verified);
    let found = Verifier::new(&released::game()).verify(&replay[..]);
    assert_eq!(found.verdict(), Verdict::Incompatible);
    assert_says(found.error, &["rules version 2 of `orchard`", "the module `weather`"]);
}

#[test]
fn an_upgrade_names_a_tree_that_is_gone_and_never_goes_back() {
    let (_, save) = old_files();
    let renamed = EDITED_TREES.replace("Sleeper", "Sleepy");
    assert_says(
        patched().upgrade(&save, setup(&renamed, "7")).err(),
        &["no tree `Sleeper`", "`Sleepy`"],
    );
    let newer = patched().upgrade(&save, setup(TREES, "10")).unwrap().snapshot();
    assert_says(
        patched().upgrade(&newer, save.setup().unwrap().clone()).err(),
        &["version 2 of `orchard`", "cannot go back"],
    );
}

#[test]
fn a_patch_without_a_version_is_named_by_its_field_command_or_module() {
    #[instep_core::component("runner")]
    struct Runner {
        at: u32,
        pace: u32,
    }
    #[instep_core::command("order")]
    enum Order {
        Launch(u32),
    }
    let (race, _) = crate::race::recorded(crate::race::recording().with_keyframes(None), 1);
    let careless = Game::<Order>::builder("race").component::<Runner>().build().unwrap();
    assert_says(
        Verifier::new(&careless).verify(&race[..]).error,
        &["it lacks `runner.pace`", "this game lacks `runner.speed`"],
    );
    let fewer_commands = Game::<Order>::builder("race")
        .component::<crate::race::Runner>()
        .singleton::<crate::race::Crowd>()
        .build()
        .unwrap();
    assert_says(
        Verifier::new(&fewer_commands).verify(&race[..]).error,
        &["this game lacks `order.Trip`"],
    );

    let needy = patched::game().with_module(patched::Weather(RulesVersion::FIRST)).unwrap();
    assert_says(
        Verifier::new(&needy).verify(&old_files().0[..]).error,
        &["lacks the module `weather`"],
    );
    assert_says(Verifier::new(&needy).verify(&race[..]).error, &["the game `race`, not `orchard`"]);
}

#[test]
fn a_tree_that_a_patch_adds_is_only_in_newer_matches() {
    let has_it = |sim: Sim<_>| sim.asset::<Forest>().tree("Idler").is_ok();
    assert!(has_it(patched().start(setup(TREES, "10")).unwrap()));
    assert!(!has_it(patched().restore(&old_files().1).unwrap()));
}
