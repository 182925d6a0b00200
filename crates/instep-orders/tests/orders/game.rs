//! A small game to give orders in, with a template that writes down what it hears.

use instep_breakable::{
    Bounds, BreakRules, Breakables, Breaker, Definitions, Generation, Hit, Layout, Unit,
};
use instep_core::{
    Asset, Builder, Effects, Error, Fx, Game, Id, Inputs, Module, Now, Phase, Player, Query,
    RulesVersion, Sent, Setup, Sim, Single, SingleMut, Spawner, Text, Vec2, Vec3, fx,
};
use instep_orders::{
    ChaseAttack, ChaseEvent, Errand, Errands, MoveEvent, MoveTo, Strike, Untargetable, Walls,
    Weapon, task_module,
};
use instep_space::{Body, Cell, Footprint, Mover, Space, Terrain};
use instep_task::{Bindings, NoPayload, OnEnd, OnEvent, Order, Orders, Reason, Tasks, Template};

/// A fence that runs down from a cell, two units high. Each takes two blows.
#[instep_core::component("fence")]
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Fence(pub(crate) Cell, pub(crate) u8);

impl Layout for Fence {
    fn count(&self) -> u32 {
        2 * u32::from(self.1)
    }

    fn bounds(&self, unit: Unit) -> Bounds {
        let min =
            self.0.offset(0, unit.0 as i32 / 2).corner().extend(Fx::from_int(unit.0 as i32 % 2));
        Bounds { min, max: min + Vec3::from_ints(1, 1, 1) }
    }
}

#[instep_core::command("command")]
#[derive(Clone)]
pub(crate) enum Command {
    Spawn(Body, Fx),
    /// Takes away the first, second or third of its `Body`, `Mover` and `Errand`.
    Strip(Id, u8),
    Build(Footprint),
    /// A building with a body at this point.
    Tower(Footprint, Vec2),
    Stun(Id),
    MoveLater(Vec<Id>, Vec2),
    Fence(Fence),
    Rebuild(Id),
    Hide(Id),
    Despawn(Id),
    Move(Vec<Id>, Vec2),
    Chase(Vec<Id>, ChaseAttack),
}

#[instep_core::singleton("log")]
#[derive(Default)]
pub(crate) struct Log {
    pub(crate) moves: Vec<(Option<Id>, MoveEvent)>,
    pub(crate) chases: Vec<(u32, Option<Id>, ChaseEvent)>,
    pub(crate) ends: Vec<Reason>,
    /// Whether a strike kills.
    pub(crate) is_deadly: bool,
}

impl Template for Log {
    const KEY: &'static str = "log";
    type Payload = NoPayload;

    fn bind(bindings: &mut Bindings<'_, Self>) {
        bindings.variables::<Log>();
        bindings.on_event(|call: &Sent<OnEvent<Log, MoveTo>>, mut log: SingleMut<Log>| {
            log.moves.push((call.agent, call.event))
        });
        bindings.on_event(
            |call: &Sent<OnEvent<Log, ChaseAttack>>, mut log: SingleMut<Log>, now: Now| {
                log.chases.push((now.get(), call.agent, call.event));
            },
        );
        bindings.on_end(|call: &Sent<OnEnd<Log, MoveTo>>, mut log: SingleMut<Log>| {
            log.ends.push(call.reason)
        });
        bindings.on_end(|call: &Sent<OnEnd<Log, ChaseAttack>>, mut log: SingleMut<Log>| {
            log.ends.push(call.reason)
        });
    }
}

pub(crate) const WINDUP: u16 = 3;
pub(crate) const COOLDOWN: u16 = 5;

fn obey(
    commands: Inputs<Command>,
    mut spawner: Spawner,
    mut tasks: Tasks,
    mut movers: Query<&mut Mover>,
    mut breaker: Breaker<Fence>,
    fences: Asset<Definitions<Fence>>,
) {
    for (_, command) in commands.iter() {
        match command.clone() {
            Command::Spawn(body, speed) => {
                spawner.spawn((
                    body,
                    Mover::new(speed),
                    Orders::obedient(),
                    Errand::default(),
                    Weapon::new(fx!(0.5), WINDUP, COOLDOWN),
                ));
            }
            Command::Strip(id, 0) => spawner.remove::<Body>(id),
            Command::Strip(id, 1) => spawner.remove::<Mover>(id),
            Command::Strip(id, _) => spawner.remove::<Errand>(id),
            Command::Build(footprint) => _ = spawner.spawn(footprint),
            Command::Tower(footprint, at) => {
                _ = spawner.spawn((footprint, Body::new(at, fx!(0.5), 1)))
            }
            Command::Stun(id) => movers.get_mut(id).unwrap().stop(),
            Command::MoveLater(agents, goal) => {
                _ = tasks.start::<Log, _>(Order::new(MoveTo::new(goal), agents).queued(), NoPayload)
            }
            Command::Fence(fence) => {
                let breakable = fences.get("wood").unwrap().lay_out(&fence, Generation(0)).unwrap();
                spawner.spawn((Walls::footprint(&fence, &breakable).unwrap(), breakable, fence));
            }
            Command::Rebuild(fence) => _ = breaker.apply_generation(fence, Generation(1)),
            Command::Hide(id) => spawner.insert(id, Untargetable),
            Command::Despawn(id) => spawner.despawn(id),
            Command::Move(agents, goal) => {
                _ = tasks.start::<Log, _>(Order::new(MoveTo::new(goal), agents), NoPayload)
            }
            Command::Chase(agents, chase) => {
                _ = tasks.start::<Log, _>(Order::new(chase, agents), NoPayload)
            }
        }
    }
}

fn land(
    strikes: Effects<Strike>,
    mut breaker: Breaker<Fence>,
    bodies: Query<&Body>,
    log: Single<Log>,
    mut spawner: Spawner,
) {
    for strike in strikes.iter() {
        if let Some(unit) = strike.unit {
            breaker.hit(strike.target, unit, Hit::default()).unwrap();
        } else if log.is_deadly && bodies.contains(strike.target) {
            spawner.despawn(strike.target);
        }
    }
}

struct Referee;

impl Module for Referee {
    fn key(&self) -> &str {
        "field"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
        builder.bundle::<(Body, Mover, Orders, Errand, Weapon)>();
        builder.component::<Fence>().system(Phase::Input, obey).system(Phase::Resolve, land);
        Ok(())
    }
}

pub(crate) struct Field(pub(crate) Sim<Command>);

pub(crate) fn at(x: i32, y: i32) -> Vec2 {
    Cell::new(x, y).centre()
}

pub(crate) fn ids(numbers: impl IntoIterator<Item = u64>) -> Vec<Id> {
    numbers.into_iter().filter_map(Id::new).collect()
}

/// An agent of the usual size, at 4 m a second.
pub(crate) fn walker(x: i32, y: i32) -> Command {
    Command::Spawn(Body::new(at(x, y), fx!(0.4), 0), fx!(0.2))
}

impl Field {
    pub(crate) fn new(terrain: &Terrain) -> Field {
        let game = Game::builder("field")
            .module(Space::new("map"))
            .module(task_module().template::<Log>())
            .module(Errands);
        let game = game
            .module(Breakables::<Fence>::new().define("wood", "wood", BreakRules::new()))
            .module(Walls::<Fence>::default());
        let wood = Text::new("wood", "highest = 2\n[[response]]\nname = 'chop'\nadd = 1").unwrap();
        let setup = Setup::seeded(1)
            .with_text("map", &Text::new("map", terrain.to_string()).unwrap())
            .with_text("wood", &wood);
        Field(game.module(Referee).build().unwrap().start(setup).unwrap())
    }

    pub(crate) fn step(&mut self, commands: impl IntoIterator<Item = Command>) {
        self.0
            .step(&Vec::from_iter(commands.into_iter().map(|command| (Player::HOST, command))))
            .unwrap();
    }

    /// Gives orders, and runs until as many tasks have ended. Gives their reasons.
    #[track_caller]
    pub(crate) fn carry_out<const N: usize>(
        &mut self,
        orders: [Command; N],
        most_ticks: u32,
    ) -> Vec<Reason> {
        let before = self.log().ends.len();
        self.step(orders);
        self.wait_for_ends(before + N, most_ticks)[before..].to_vec()
    }

    #[track_caller]
    pub(crate) fn wait_for_ends(&mut self, count: usize, most_ticks: u32) -> &[Reason] {
        for _ in 0..most_ticks {
            if self.log().ends.len() < count {
                self.step([]);
            }
        }
        assert!(
            self.log().ends.len() >= count,
            "after {most_ticks} ticks, {} have arrived",
            self.log().moves.len()
        );
        &self.log().ends
    }

    pub(crate) fn log(&self) -> &Log {
        self.0.single()
    }

    pub(crate) fn place(&self, agent: u64) -> Vec2 {
        self.0.get::<Body>(Id::new(agent).unwrap()).unwrap().at()
    }
}
