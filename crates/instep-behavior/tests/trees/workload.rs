//! A soldier who flees, fights or wanders: as a tree, and as a plain state machine.

use instep_behavior::{Forest, Leaf, Nodes, Sketch, Status, Trees};
use instep_core::{Asset, Draws, Game, Now, Random, Setup, Sim, Spawner};

#[instep_core::command("nothing")]
pub(crate) struct Nothing;

#[instep_core::component("soldier")]
pub(crate) struct Soldier {
    number: u32,
    pub(crate) work: u32,
}

/// The actions, each as what a call adds to `work`.
pub(crate) const FLEE: u8 = 1;
pub(crate) const APPROACH: u8 = 2;
pub(crate) const ATTACK: u8 = 3;
pub(crate) const PICK_POINT: u8 = 4;
pub(crate) const WALK: u8 = 5;
pub(crate) const REST: u8 = 6;
/// The call on which each succeeds.
pub(crate) const CALLS: [u8; 7] = [0, 6, 4, 3, 1, 8, 2];

impl Soldier {
    pub(crate) fn has_low_health(&self, tick: u32) -> bool {
        (tick + 7 * self.number) % 97 < 9
    }

    pub(crate) fn sees_enemy(&self, tick: u32) -> bool {
        (tick + 13 * self.number) % 41 < 17
    }
}

/// In order, the branch predictor would flatter the state machine.
pub(crate) fn soldiers(count: u32) -> impl Iterator<Item = Soldier> {
    let mut numbers: Vec<u32> = (0..count).collect();
    Draws::seeded(1).shuffle(&mut numbers);
    numbers.into_iter().map(|number| Soldier { number, work: 0 })
}

fn act<const ACTION: u8>(me: &mut &mut Soldier, _: &Now, leaf: &mut Leaf<'_, u8>) -> Status {
    me.work += u32::from(ACTION);
    leaf.memory += 1;
    if leaf.memory == CALLS[usize::from(ACTION)] { Status::Success } else { Status::Running }
}

pub(crate) fn with_trees<const COUNT: u32>() -> Sim<Nothing> {
    fn muster<const COUNT: u32>(forest: Asset<'_, Forest>, mut spawner: Spawner<'_>) {
        for soldier in soldiers(COUNT) {
            spawner.spawn((soldier, forest.mind(forest.main().unwrap())));
        }
    }
    // The first tick that is computed is tick 1.
    let nodes = Nodes::<&mut Soldier, Now>::default()
        .condition("LowHealth", |me, now, _: &Leaf<'_>| me.has_low_health(now.get() - 1))
        .condition("EnemyNear", |me, now, _: &Leaf<'_>| me.sees_enemy(now.get() - 1))
        .action("Flee", act::<FLEE>)
        .action("Approach", act::<APPROACH>)
        .action("Attack", act::<ATTACK>)
        .action("PickPoint", act::<PICK_POINT>)
        .action("Walk", act::<WALK>)
        .action("Rest", act::<REST>);
    let over = |control, leaves: &[&str]| {
        Sketch::new(control).children(leaves.iter().map(|leaf| Sketch::new(leaf)))
    };
    let tree = Sketch::new("ReactiveFallback").children([
        over("ReactiveSequence", &["LowHealth", "Flee"]),
        over("ReactiveSequence", &["EnemyNear"]).child(over("Sequence", &["Approach", "Attack"])),
        over("Sequence", &["PickPoint", "Walk", "Rest"]),
    ]);
    let game = Game::builder("soldiers").module(Trees::new(nodes).tree("Soldier", tree));
    let game = game.component::<Soldier>().on_start(muster::<COUNT>).build().unwrap();
    game.start(Setup::seeded(0)).unwrap()
}

pub(crate) fn work<'a>(soldiers: impl Iterator<Item = &'a Soldier>) -> u64 {
    soldiers.map(|soldier| u64::from(soldier.work)).sum()
}

/// The running action, or 0, and its calls so far.
#[derive(Default)]
struct Doing {
    action: u8,
    calls: u8,
}

impl Doing {
    /// Runs the actions from `FIRST` to `LAST` in turn, from the one that is running.
    #[inline(always)]
    fn run<const FIRST: u8, const LAST: u8>(&mut self, me: &mut Soldier) {
        if !(FIRST..=LAST).contains(&self.action) {
            *self = Doing { action: FIRST, calls: 0 };
        }
        loop {
            me.work += u32::from(self.action);
            self.calls += 1;
            if self.calls < CALLS[usize::from(self.action)] {
                return;
            } else if self.action == LAST {
                return *self = Doing::default();
            }
            *self = Doing { action: self.action + 1, calls: 0 };
        }
    }
}

/// The same soldiers in one array, with no engine around them.
pub(crate) struct Machines(Vec<(Soldier, Doing)>);

impl Machines {
    pub(crate) fn new(count: u32) -> Machines {
        Machines(soldiers(count).map(|soldier| (soldier, Doing::default())).collect())
    }

    #[inline(never)]
    pub(crate) fn step(&mut self, tick: u32) {
        for (me, doing) in &mut self.0 {
            if me.has_low_health(tick) {
                doing.run::<FLEE, FLEE>(me);
            } else if me.sees_enemy(tick) {
                doing.run::<APPROACH, ATTACK>(me);
            } else {
                doing.run::<PICK_POINT, REST>(me);
            }
        }
    }

    pub(crate) fn work(&self) -> u64 {
        work(self.0.iter().map(|(soldier, _)| soldier))
    }
}
