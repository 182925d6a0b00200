//! A game of bodies, buildings and marches, under either version of the rules.

use std::collections::BTreeMap;
use std::fmt::Debug;

use instep_core::{
    Fx, Game, Id, Inputs, Phase, Player, RulesVersion, Sent, Setup, Sim, SingleMut, Spawner, Text,
    Vec2, fx,
};
use instep_orders::{Errand, Errands, MoveEvent, MoveTo, task_module};
use instep_space::{Body, Footprint, Mover, Space, Terrain};
use instep_task::{Bindings, NoPayload, OnEvent, Order, Orders, Tasks, Template};

pub(super) const NEWEST: RulesVersion = RulesVersion::new(2);
/// 3.2 m a second.
pub(super) const PACE: Fx = fx!(0.16);

#[instep_core::command("command")]
#[derive(Clone)]
pub(super) enum Command {
    Agent(Body, Fx),
    Firm(Body),
    Build(Footprint),
    Despawn(Id),
    March(Vec<Id>, Vec2),
}

/// For each agent whose march has ended, whether it arrived.
#[instep_core::singleton("ends")]
#[derive(Default)]
struct Ends(BTreeMap<Id, bool>);

impl Template for Ends {
    const KEY: &'static str = "ends";
    type Payload = NoPayload;

    fn bind(bindings: &mut Bindings<'_, Self>) {
        bindings.variables::<Ends>().on_event(
            |call: &Sent<OnEvent<Ends, MoveTo>>, mut ends: SingleMut<Ends>| {
                ends.0.extend(call.agent.map(|agent| (agent, call.event == MoveEvent::Arrived)))
            },
        );
    }
}

fn obey(
    commands: Inputs<Command>,
    mut spawner: Spawner,
    mut tasks: Tasks,
    mut ends: SingleMut<Ends>,
) {
    for (_, command) in commands.iter() {
        match command {
            Command::Agent(body, speed) => {
                spawner.spawn((*body, Mover::new(*speed), Orders::obedient(), Errand::default()));
            }
            Command::Firm(body) => _ = spawner.spawn(*body),
            Command::Build(footprint) => _ = spawner.spawn(footprint.clone()),
            Command::Despawn(id) => spawner.despawn(*id),
            Command::March(agents, goal) => {
                ends.0.retain(|agent, _| !agents.contains(agent));
                tasks.start::<Ends, _>(Order::new(MoveTo::new(*goal), agents.clone()), NoPayload);
            }
        }
    }
}

pub(super) struct Yard {
    pub(super) sim: Sim<Command>,
    commands: Vec<(Player, Command)>,
    spawned: u64,
}

pub(super) fn game() -> Game<Command> {
    let game =
        Game::builder("yard").module(Space::new("map")).module(task_module().template::<Ends>());
    game.module(Errands).system(Phase::Input, obey).build().unwrap()
}

pub(super) fn setup(version: RulesVersion, terrain: &Terrain) -> Setup {
    let setup = Setup::seeded(1).with_text("map", &Text::new("map", terrain.to_string()).unwrap());
    let modules = game().versions().map(|(key, _)| key.to_owned()).collect::<Vec<_>>();
    match version {
        RulesVersion::FIRST => {
            modules.iter().fold(setup, |setup, key| setup.with_version(key, version))
        }
        _ => setup,
    }
}

impl Yard {
    pub(super) fn new(version: RulesVersion, terrain: &Terrain) -> Yard {
        Yard {
            sim: game().start(setup(version, terrain)).unwrap(),
            commands: Vec::new(),
            spawned: 0,
        }
    }

    /// Its `Id` is right only before the first march, since tasks take `Id`s too.
    fn spawn(&mut self, command: Command) -> Id {
        self.commands.push((Player::HOST, command));
        self.spawned += 1;
        Id::new(self.spawned).unwrap()
    }

    pub(super) fn agent(&mut self, at: Vec2, radius: Fx, speed: Fx) -> Id {
        self.spawn(Command::Agent(Body::new(at, radius, 0), speed))
    }

    /// So many agents in rows, from a top left place.
    pub(super) fn squad(
        &mut self,
        corner: Vec2,
        (count, columns): (i32, i32),
        radius: Fx,
        speed: Fx,
    ) -> Vec<Id> {
        let place = |index| {
            corner + Vec2::from_ints(index % columns, index / columns) * (radius * fx!(2.2))
        };
        (0..count).map(|index| self.agent(place(index), radius, speed)).collect()
    }

    pub(super) fn firm(&mut self, at: Vec2, radius: Fx) -> Id {
        self.spawn(Command::Firm(Body::new(at, radius, 0)))
    }

    pub(super) fn build(&mut self, footprint: Footprint) -> Id {
        self.spawn(Command::Build(footprint))
    }

    pub(super) fn despawn(&mut self, id: Id) {
        self.commands.push((Player::HOST, Command::Despawn(id)));
    }

    pub(super) fn march(&mut self, agents: &[Id], goal: Vec2) {
        self.commands.push((Player::HOST, Command::March(agents.to_vec(), goal)));
    }

    pub(super) fn run(&mut self, ticks: i32) {
        (0..ticks).for_each(|_| _ = self.sim.step(&std::mem::take(&mut self.commands)).unwrap());
    }

    /// The same yard on a peer that has just joined.
    pub(super) fn restored(&self) -> Yard {
        Yard {
            sim: self.sim.restore(&self.sim.snapshot()).unwrap(),
            commands: self.commands.clone(),
            ..*self
        }
    }

    /// Whether an agent arrived, if its march has ended.
    pub(super) fn end(&self, agent: Id) -> Option<bool> {
        self.sim.single::<Ends>().0.get(&agent).copied()
    }

    pub(super) fn place(&self, agent: Id) -> Vec2 {
        self.sim.get::<Body>(agent).unwrap().at()
    }

    pub(super) fn places(&self) -> Vec<Vec2> {
        self.sim.iter::<&Body>().map(Body::at).collect()
    }

    /// Runs until the agents' marches have ended, which must be by arriving or must not be. `watch`
    /// is called after each tick.
    pub(super) fn watch_until_ended(
        &mut self,
        agents: &[Id],
        must_arrive: bool,
        most_ticks: i32,
        mut watch: impl FnMut(&Yard) -> Verdict,
    ) -> Verdict {
        for _ in 0..most_ticks {
            self.run(1);
            watch(self)?;
            if agents.iter().all(|&agent| self.end(agent).is_some()) {
                break;
            }
        }
        let mut failed = agents.iter().filter(|&&agent| self.end(agent) != Some(must_arrive));
        let Some(&first) = failed.next() else { return Ok(()) };
        let (more, mover) = (failed.count(), self.sim.get::<Mover>(first));
        Err(format!(
            "at tick {}, {first} and {more} more have the end {:?}, at {}: {mover:?}",
            self.sim.tick(),
            self.end(first),
            self.place(first)
        ))
    }

    pub(super) fn arrive(&mut self, agents: &[Id], most_ticks: i32) -> Verdict {
        self.watch_until_ended(agents, true, most_ticks, |_| Ok(()))
    }

    /// Within so many ticks, there must be a second in which nothing moves at all.
    pub(super) fn come_to_rest(&mut self, most_ticks: i32) -> Verdict {
        let (mut before, mut still, mut moved) = (self.places(), 0, None);
        for _ in 0..most_ticks + 20 {
            self.run(1);
            let old = std::mem::replace(&mut before, self.places());
            let step = old.into_iter().zip(before.iter().copied()).find(|(old, new)| old != new);
            (still, moved) = if step.is_some() { (0, step) } else { (still + 1, moved) };
            if still == 20 {
                return Ok(());
            }
        }
        Err(format!("a body still moves: {moved:?}"))
    }
}

pub(super) type Verdict = Result<(), String>;

pub(super) fn ensure(holds: bool, fault: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(fault()) }
}

/// The ticks that a walk takes.
pub(super) fn ticks(metres: i32, speed: Fx) -> i32 {
    (Fx::from_int(metres) / speed).ceil()
}

/// Every pair of one from each.
pub(super) fn pairs<A: Copy, B: Copy>(
    first: impl IntoIterator<Item = A>,
    second: impl IntoIterator<Item = B> + Clone,
) -> Vec<(A, B)> {
    first.into_iter().flat_map(|a| second.clone().into_iter().map(move |b| (a, b))).collect()
}

/// The newest rules must pass every case, and version 1 must fail one.
#[track_caller]
pub(super) fn sweep<C: Copy + Debug>(cases: Vec<C>, play: impl Fn(RulesVersion, C) -> Verdict) {
    let fault = |&case: &C| play(NEWEST, case).err().map(|fault| format!("{case:?}: {fault}"));
    let faults: Vec<String> = cases.iter().filter_map(fault).collect();
    assert!(
        faults.is_empty(),
        "{} of {} fail:\n{}",
        faults.len(),
        cases.len(),
        faults[..faults.len().min(8)].join("\n")
    );
    assert!(
        cases.iter().any(|&case| play(RulesVersion::FIRST, case).is_err()),
        "version 1 passes too"
    );
}
