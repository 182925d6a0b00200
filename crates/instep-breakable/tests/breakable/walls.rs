//! The game that the tests play. Units are numbered along each course, from the ground up.

use std::time::Duration;

use instep_breakable::{
    Bounds, BreakRules, Breakable, Breakables, Breaker, Changed, Definitions, Gathered, Generation,
    Hit, HitKind, Layout, Level, Notice, OneShot, Response, Risen, Ruling, Trace, Tracker,
    Trackers, Unit,
};
use instep_core::{
    Asset, Effects, Emit, Fx, Game, GameBuilder, Id, Inputs, Name, Peer, Phase, Player, Setup,
    Spawner, Text, Vec3,
};

pub(crate) const BLOW: HitKind = HitKind(0);
pub(crate) const HEAVY: HitKind = HitKind(1);
pub(crate) const GONE: Level = Level(3);
pub(crate) const LATER: Duration = Duration::from_secs(1);

pub(crate) const STONE: &str = r#"
highest = 3
passable_from = 2
ring = 4

[[response]]
name = "chip"
strength = 1
add = 1

[[response]]
name = "smash"
kind = "heavy"
strength = 2.5
level = 3
"#;

#[instep_core::component("wall")]
#[derive(Clone, PartialEq)]
pub(crate) struct Wall {
    pub(crate) width: u32,
    pub(crate) courses: u32,
}

impl Layout for Wall {
    fn count(&self) -> u32 {
        self.width.saturating_mul(self.courses)
    }

    fn bounds(&self, unit: Unit) -> Bounds {
        let min = Vec3::from_ints((unit.0 % self.width) as i32, 0, (unit.0 / self.width) as i32);
        Bounds { min, max: min + Vec3::from_ints(1, 1, 1) }
    }
}

fn stone_above(wall: &Wall, unit: Unit, level: Level, gathered: &mut Gathered) {
    if level == GONE {
        gathered.add(Unit(unit.0 + wall.width));
    }
}

fn both_neighbours(wall: &Wall, unit: Unit, _: Level, gathered: &mut Gathered) {
    gathered.add(Unit((unit.0 + 1) % wall.count()));
    gathered.add(Unit((unit.0 + wall.count() - 1) % wall.count()));
}

fn crack_outward(ruling: &mut Ruling<'_, Wall>) {
    for unit in (0..ruling.layout.count()).map(Unit) {
        let distance = ruling.layout.bounds(unit).centre().distance(ruling.hit.point);
        let level = (ruling.hit.strength - distance).round().clamp(0, 3);
        ruling.raise(unit, Level(level as u8), None);
    }
}

#[instep_core::command("order")]
#[derive(Clone, Debug)]
pub(crate) enum Order {
    Build { definition: Name, width: u32, courses: u32, generation: Generation },
    Demolish(Id),
    Widen(Id),
    Raise(Id, Unit, Level, Hit, Option<Response>),
    Hit(Id, Unit, Hit),
    Trace(Id, Trace, Fx),
    Apply(Id, Generation),
}

/// What a call of the `Breaker` returned.
#[instep_core::event("answer")]
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Answer {
    Rose(Vec<u32>),
    Applied(bool),
    Refused(String),
}

#[instep_core::event("heard")]
struct Heard(Changed);

fn obey(
    orders: Inputs<Order>,
    definitions: Asset<Definitions<Wall>>,
    mut breaker: Breaker<Wall>,
    mut spawner: Spawner,
    mut answers: Emit<Answer>,
) {
    let rose = |risen: Risen| Answer::Rose(indexes(&risen));
    for (_, order) in orders.iter() {
        let answer = match *order {
            Order::Build { definition, width, courses, generation } => {
                let (wall, definition) =
                    (Wall { width, courses }, definitions.get(definition.as_str()));
                spawner.spawn((definition.unwrap().lay_out(&wall, generation).unwrap(), wall));
                continue;
            }
            Order::Demolish(id) => {
                spawner.despawn(id);
                continue;
            }
            Order::Widen(id) => {
                spawner.insert(id, Wall { width: 99, courses: 1 });
                continue;
            }
            Order::Raise(id, unit, level, impact, response) => {
                breaker.raise(id, unit, level, impact, response).map(rose)
            }
            Order::Hit(id, unit, hit) => breaker.hit(id, unit, hit).map(rose),
            Order::Trace(id, trace, strength) => {
                breaker.hit_trace(id, &trace, strength, BLOW).map(rose)
            }
            Order::Apply(id, generation) => {
                breaker.apply_generation(id, generation).map(Answer::Applied)
            }
        };
        answers.send(answer.unwrap_or_else(|refusal| Answer::Refused(refusal.to_string())));
    }
}

fn listen(changes: Effects<Changed>, mut heard: Emit<Heard>) {
    changes.iter().for_each(|change| heard.send(Heard(**change)));
}

pub(crate) fn module() -> Breakables<Wall> {
    Breakables::new()
        .kind(BLOW, "blow")
        .kind(HEAVY, "heavy")
        .define("stone", "stone.toml", BreakRules::new().gather(stone_above))
        .define("hoop", "other.toml", BreakRules::new().gather(both_neighbours))
        .define("glass", "other.toml", BreakRules::new().hit(crack_outward))
}

pub(crate) fn setup(stone: &str) -> Setup {
    let text = |name, content| Text::new(name, content).unwrap();
    Setup::seeded(1)
        .with_text("stone.toml", &text("stone.toml", stone))
        .with_text("other.toml", &text("other.toml", "highest = 3"))
}

pub(crate) fn definitions() -> Definitions<Wall> {
    module().load(&setup(STONE)).unwrap()
}

pub(crate) fn rules() -> GameBuilder<Order> {
    Game::builder("walls")
        .module(module())
        .component::<Wall>()
        .system(Phase::Input, obey)
        .system(Phase::Cleanup, listen)
}

/// The first entity.
pub(crate) fn wall() -> Id {
    Id::new(1).unwrap()
}

pub(crate) fn build(definition: &str, width: u32, courses: u32) -> Order {
    Order::Build { definition: Name::new(definition), width, courses, generation: Generation(0) }
}

pub(crate) fn blow(strength: i32) -> Hit {
    Hit { strength: strength.into(), kind: BLOW, ..Hit::default() }
}

pub(crate) fn raise(unit: u32, level: u8) -> Order {
    Order::Raise(wall(), Unit(unit), Level(level), blow(1), None)
}

pub(crate) fn apply(generation: u8) -> Order {
    Order::Apply(wall(), Generation(generation))
}

pub(crate) fn indexes(risen: &Risen) -> Vec<u32> {
    risen.units().iter().map(|unit| unit.0).collect()
}

pub(crate) fn shown(tracker: &Tracker<Wall>) -> Vec<u8> {
    (0..tracker.count()).map(|unit| tracker.shown(Unit(unit)).unwrap().0).collect()
}

/// A level change: its unit, its previous level and its level.
pub(crate) type Change = (u32, u8, u8);

/// Takes a tracker's level changes and one-shots.
pub(crate) fn notices(tracker: &mut Tracker<Wall>) -> (Vec<Change>, Vec<OneShot>) {
    let (mut changes, mut one_shots) = (Vec::new(), Vec::new());
    while let Some(notice) = tracker.next_notice() {
        match notice {
            Notice::LevelChanged { unit, level, previous } => {
                changes.push((unit.0, previous.0, level.0))
            }
            Notice::OneShot(one_shot) => one_shots.push(one_shot),
            _ => {}
        }
    }
    (changes, one_shots)
}

/// A peer with trackers.
pub(crate) struct Site(pub(crate) Peer<Order>);

impl Site {
    /// A stone wall of two courses of three.
    pub(crate) fn new() -> Site {
        Site::of(rules(), build("stone", 3, 2))
    }

    pub(crate) fn of(rules: GameBuilder<Order>, first: Order) -> Site {
        let mut site =
            Site::watching(Peer::new(rules.build().unwrap().start(setup(STONE)).unwrap()));
        site.step([first]);
        site
    }

    fn watching(mut peer: Peer<Order>) -> Site {
        peer.watch(Trackers::<Wall>::new(&peer));
        Site(peer)
    }

    pub(crate) fn joiner(&self) -> Site {
        Site::watching(Peer::new(self.0.restore(&self.0.snapshot()).unwrap()))
    }

    pub(crate) fn step(&mut self, orders: impl IntoIterator<Item = Order>) -> Vec<Answer> {
        let orders: Vec<_> = orders.into_iter().map(|order| (Player::HOST, order)).collect();
        self.0.step(&orders).unwrap();
        self.0.events::<Answer>().cloned().collect()
    }

    pub(crate) fn breakable(&self) -> &Breakable {
        self.0.get(wall()).unwrap()
    }

    pub(crate) fn levels(&self) -> Vec<u8> {
        self.breakable().levels().map(|(_, level)| level.0).collect()
    }

    /// The effects of the last tick.
    pub(crate) fn changes(&self) -> Vec<Change> {
        let changes = self.0.events::<Heard>();
        changes.map(|Heard(change)| (change.unit.0, change.previous.0, change.level.0)).collect()
    }

    pub(crate) fn trackers(&mut self) -> &mut Trackers<Wall> {
        self.0.watcher_mut().unwrap().0
    }

    pub(crate) fn tracker(&mut self) -> &mut Tracker<Wall> {
        self.trackers().get_mut(wall()).unwrap()
    }

    /// The level changes, and how many one-shots there were.
    pub(crate) fn told(&mut self) -> (Vec<Change>, usize) {
        let (changes, one_shots) = notices(self.tracker());
        (changes, one_shots.len())
    }

    /// Predicts what [`raise`] orders.
    pub(crate) fn predict(&mut self, unit: u32, level: u8) {
        self.tracker().predict(Unit(unit), Level(level), blow(1), None, LATER).unwrap();
    }
}
