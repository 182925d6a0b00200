//! A game with roads, mud and water, and movers of every class.

use std::collections::BTreeMap;

use instep_core::{
    Effects, Fx, Game, Id, Inputs, Now, Phase, Player, Query, Sent, Setup, Sim, SingleMut, Spawner,
    Text, Tick, Vec2, fx,
};
use instep_orders::{
    ChaseAttack, Errand, Errands, MoveEvent, MoveTo, Strike, Weapon, WeaponArc, task_module,
};
use instep_space::{
    Body, Cell, Facing, Footprint, Ground, Locomotion, Lookout, Mover, MoverClass, Pace, Patch,
    Space, Surfaces, Terrain,
};
use instep_task::{Bindings, NoPayload, OnEvent, Order, Orders, Tasks, Template};

pub(super) const SURFACES: &str = r#"
[surfaces]
road = "="
mud = "m"
bog = "b"

[classes.walker]
speeds = { ground = 1, road = 1.5, mud = 0.5, bog = 0.125 }

[classes.cart]
speeds = { ground = 0.7, road = 2, bog = 0.45 }

[classes.boat]
speeds = { water = 1 }

[classes.bird]
flies = true
"#;

pub(super) const SPEED: Fx = fx!(0.16);

#[instep_core::command("command")]
#[derive(Clone)]
pub(super) enum Command {
    Agent(Body, Fx, Option<MoverClass>),
    Firm(Body),
    Build(Footprint),
    Lay(Patch),
    Despawn(Id),
    Class(Id, MoverClass),
    Face(Id, Facing),
    Arm(Id, Weapon, Option<WeaponArc>),
    Pace(Id, Pace),
    /// A cause, a factor, and the tick at which it ends.
    Scale(Id, u8, Fx, u32),
    March(Vec<Id>, Vec2),
    Attack(Id, Id),
}

#[instep_core::singleton("log")]
#[derive(Default)]
pub(super) struct Log {
    /// For each agent whose march has ended, whether it arrived.
    ends: BTreeMap<Id, bool>,
    pub(super) strikes: Vec<Tick>,
    newest: Option<Id>,
}

impl Template for Log {
    const KEY: &'static str = "log";
    type Payload = NoPayload;

    fn bind(bindings: &mut Bindings<'_, Self>) {
        let note = |call: &Sent<OnEvent<Log, MoveTo>>, mut log: SingleMut<Log>| {
            log.ends.extend(call.agent.map(|agent| (agent, call.event == MoveEvent::Arrived)))
        };
        bindings.variables::<Log>().on_event(note);
    }
}

fn obey(
    commands: Inputs<Command>,
    (mut spawner, mut tasks): (Spawner, Tasks),
    mut paces: Query<&mut Pace>,
    mut log: SingleMut<Log>,
) {
    for (_, command) in commands.iter() {
        match command.clone() {
            Command::Agent(body, speed, class) => {
                let orders = (Orders::obedient(), Errand::default());
                let id = spawner.spawn((body, Mover::new(speed), orders, Lookout::new(8)));
                class.into_iter().for_each(|class| spawner.insert(id, class));
                log.newest = Some(id);
            }
            Command::Firm(body) => log.newest = Some(spawner.spawn(body)),
            Command::Build(footprint) => log.newest = Some(spawner.spawn(footprint)),
            Command::Lay(patch) => log.newest = Some(spawner.spawn(patch)),
            Command::Despawn(id) => spawner.despawn(id),
            Command::Class(id, class) => spawner.insert(id, class),
            Command::Face(id, facing) => spawner.insert(id, facing),
            Command::Arm(id, weapon, arc) => {
                spawner.insert(id, weapon);
                arc.into_iter().for_each(|arc| spawner.insert(id, arc));
            }
            Command::Pace(id, pace) => spawner.insert(id, pace),
            Command::Scale(id, cause, factor, until) => {
                paces.get_mut(id).unwrap().scale(cause, factor, Tick::new(until))
            }
            Command::March(agents, goal) => {
                log.ends.retain(|agent, _| !agents.contains(agent));
                tasks.start::<Log, _>(Order::new(MoveTo::new(goal), agents), NoPayload);
            }
            Command::Attack(agent, target) => {
                tasks.start::<Log, _>(Order::new(ChaseAttack::new(target), vec![agent]), NoPayload);
            }
        }
    }
}

fn note_strikes(strikes: Effects<Strike>, now: Now, mut log: SingleMut<Log>) {
    log.strikes.extend(strikes.iter().map(|_| *now));
}

pub(super) fn game() -> Game<Command> {
    let game =
        Game::builder("country").module(Locomotion::new("surfaces")).module(Space::new("map"));
    let game = game.module(task_module().template::<Log>()).module(Errands);
    game.system(Phase::Input, obey).system(Phase::Resolve, note_strikes).build().unwrap()
}

pub(super) fn setup(terrain: &Terrain) -> Setup {
    Setup::seeded(1)
        .with_text("map", &Text::new("map", terrain.to_string()).unwrap())
        .with_text("surfaces", &Text::new("surfaces", SURFACES).unwrap())
}

pub(super) fn field(width: u16, height: u16) -> Terrain {
    Terrain::from_fn(width, height, |_| true)
}

pub(super) fn at(x: i32, y: i32) -> Vec2 {
    Cell::new(x, y).centre()
}

pub(super) struct Country(pub(super) Sim<Command>);

impl Country {
    pub(super) fn new(terrain: &Terrain) -> Country {
        Country(game().start(setup(terrain)).unwrap())
    }

    /// Runs one tick.
    pub(super) fn tell(&mut self, commands: impl IntoIterator<Item = Command>) {
        let commands = commands.into_iter().map(|command| (Player::HOST, command));
        self.0.step(&Vec::from_iter(commands)).unwrap();
    }

    pub(super) fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.tell([]));
    }

    pub(super) fn spawn(&mut self, command: Command) -> Id {
        self.tell([command]);
        self.log().newest.unwrap()
    }

    pub(super) fn class(&self, name: &str) -> MoverClass {
        self.0.asset::<Surfaces>().class(name).unwrap()
    }

    /// A walker is given no class.
    pub(super) fn body(&mut self, class: &str, body: Body, speed: Fx) -> Id {
        self.spawn(Command::Agent(body, speed, (class != "walker").then(|| self.class(class))))
    }

    pub(super) fn agent(&mut self, class: &str, at: Vec2) -> Id {
        self.body(class, Body::new(at, fx!(0.4), 0), SPEED)
    }

    pub(super) fn patch(&self, surface: &str, (x, y): (i32, i32), width: u8, height: u8) -> Patch {
        let surface = self.0.asset::<Surfaces>().surface(surface).unwrap();
        Patch::new(Cell::new(x, y), width, height, surface)
    }

    pub(super) fn lay(&mut self, surface: &str, origin: (i32, i32), width: u8, height: u8) -> Id {
        self.spawn(Command::Lay(self.patch(surface, origin, width, height)))
    }

    pub(super) fn ground(&self, class: &str) -> &Ground {
        self.0.derived::<Ground>().unwrap().of(Some(&self.class(class)))
    }

    pub(super) fn log(&self) -> &Log {
        self.0.single::<Log>()
    }

    pub(super) fn place(&self, agent: Id) -> Vec2 {
        self.0.get::<Body>(agent).unwrap().at()
    }

    /// Whether an agent arrived, if its march has ended.
    pub(super) fn end(&self, agent: Id) -> Option<bool> {
        self.log().ends.get(&agent).copied()
    }

    pub(super) fn restored(&self) -> Country {
        Country(self.0.restore(&self.0.snapshot()).unwrap())
    }

    /// Runs until all have arrived, which they must, and gives the ticks that it took.
    #[track_caller]
    pub(super) fn arrive(
        &mut self,
        agents: &[Id],
        most_ticks: u32,
        mut watch: impl FnMut(&Country),
    ) -> u32 {
        let mut ticks = 0;
        while ticks < most_ticks && agents.iter().any(|&agent| self.end(agent).is_none()) {
            self.run(1);
            watch(self);
            ticks += 1;
        }
        for &agent in agents {
            let (place, mover) = (self.place(agent), self.0.get::<Mover>(agent));
            assert_eq!(self.end(agent), Some(true), "{agent} at {place} after {ticks}: {mover:?}");
        }
        ticks
    }

    #[track_caller]
    pub(super) fn march(&mut self, agents: &[Id], goal: Vec2, most_ticks: u32) -> u32 {
        self.tell([Command::March(agents.to_vec(), goal)]);
        1 + self.arrive(agents, most_ticks, |_| {})
    }
}
