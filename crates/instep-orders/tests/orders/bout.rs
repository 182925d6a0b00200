//! What the tests of fights and of stances share: their trees, running a match, and sweeps of cases.

use std::fmt::Debug;

use instep_behavior::{Forest, In, Leaf, Nodes, Trees, ports};
use instep_core::{Command, Fx, Id, Module, Player, Setup, Sim, Spawner, Text, Vec2, fx};
use instep_orders::{Errand, combat_leaves, task_leaves};
use instep_space::{Body, Lookout, Mover, Terrain};
use instep_task::Orders;

/// 3.2 m a second.
pub(crate) const SPEED: Fx = fx!(0.16);

pub(crate) fn id(number: u64) -> Id {
    Id::new(number).unwrap()
}

#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Brain {
    /// It has no tree.
    Obedient,
    /// Its tree only follows its task.
    Follower,
    /// Its tree fights too.
    Soldier,
    /// Its tree starts a ChaseAttack on any enemy that it sees.
    Hunter,
}

impl Brain {
    pub(crate) fn give_to(self, agent: Id, forest: &Forest, spawner: &mut Spawner) {
        if self != Brain::Obedient {
            let mind = forest.mind(forest.tree(&format!("{self:?}")).unwrap());
            spawner.insert(agent, (mind, Orders::with_tree()));
        }
    }
}

#[instep_core::row]
pub(crate) struct Me<'a> {
    body: &'a Body,
    mover: &'a mut Mover,
    lookout: &'a mut Lookout,
    orders: &'a mut Orders,
    errand: &'a mut Errand,
}

ports! {
    struct Found {
        rival: instep_behavior::Out<Id>,
        distance: In<Fx> = "8",
    }
}

const TREES: &str = r#"<root BTCPP_format="4" main_tree_to_execute="Soldier">
<BehaviorTree ID="Soldier"><ReactiveFallback>
  <ReactiveSequence><RivalNear/><Engage leash="12"/></ReactiveSequence><FollowTask/>
</ReactiveFallback></BehaviorTree>
<BehaviorTree ID="Hunter"><ReactiveFallback>
  <Sequence><Spot rival="{rival}"/><ChaseAttack target="{rival}" leash="12"/></Sequence><FollowTask/>
</ReactiveFallback></BehaviorTree>
<BehaviorTree ID="Follower"><FollowTask/></BehaviorTree>
</root>"#;

fn spot(me: &mut Me, (): &(), leaf: &mut Leaf<'_, (), Found>) -> instep_behavior::Status {
    let ports = leaf.ports;
    let rival =
        me.lookout.rival().filter(|_| me.lookout.has_rival_within(leaf.get(&ports.distance)));
    rival.inspect(|&rival| leaf.set(&ports.rival, rival)).is_some().into()
}

pub(crate) fn trees() -> impl Module {
    let nodes = combat_leaves(task_leaves(Nodes::<Me, ()>::default())).action("Spot", spot);
    Trees::new(nodes).file("trees")
}

pub(crate) fn setup(map: &Terrain) -> Setup {
    Setup::seeded(1)
        .with_text("map", &Text::new("map", map.to_string()).unwrap())
        .with_text("trees", &Text::new("trees", TREES).unwrap())
}

/// A match that the host commands.
pub(crate) struct Bout<C: Command>(pub(crate) Sim<C>);

impl<C: Command> Bout<C> {
    pub(crate) fn step(&mut self, deeds: impl IntoIterator<Item = C>) {
        self.0.step(&Vec::from_iter(deeds.into_iter().map(|deed| (Player::HOST, deed)))).unwrap();
    }

    /// Runs until something holds, and gives the ticks that it took.
    pub(crate) fn until(
        &mut self,
        ticks: u32,
        mut holds: impl FnMut(&Self) -> bool,
    ) -> Option<u32> {
        (1..=ticks).find(|_| {
            self.step([]);
            holds(self)
        })
    }

    /// The same, and says only whether it came to.
    pub(crate) fn run_until(&mut self, ticks: u32, holds: impl FnMut(&Self) -> bool) -> bool {
        self.until(ticks, holds).is_some()
    }

    pub(crate) fn run(&mut self, ticks: u32) {
        self.until(ticks, |_| false);
    }

    pub(crate) fn place(&self, agent: u64) -> Vec2 {
        self.0.get::<Body>(id(agent)).unwrap().at()
    }
}

pub(crate) type Verdict = Result<(), String>;

pub(crate) fn require(holds: bool, otherwise: impl Debug) -> Verdict {
    if holds { Ok(()) } else { Err(format!("{otherwise:?}")) }
}

/// Tries every case, and shows all that fail.
#[track_caller]
pub(crate) fn try_all<C: Copy + Debug>(cases: &[C], check: impl Fn(C) -> Verdict) {
    let failure = |&case: &C| Some(format!("{case:?}: {}", check(case).err()?));
    let failures: Vec<String> = cases.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} of {}:\n{}", failures.len(), cases.len(), failures.join("\n"));
}

/// Every way to pick one from each list.
pub(crate) fn grid<A: Copy, B: Copy, C: Copy>(a: &[A], b: &[B], c: &[C]) -> Vec<(A, B, C)> {
    let pairs = a.iter().flat_map(|&a| b.iter().map(move |&b| (a, b)));
    pairs.flat_map(|(a, b)| c.iter().map(move |&c| (a, b, c))).collect()
}
