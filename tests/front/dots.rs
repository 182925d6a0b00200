//! A game of dots that do as they are told, at 20 ticks a second.

use std::sync::atomic::{AtomicU32, Ordering};

use instep::net::FieldPath;
use instep::prelude::*;
use instep::{Looks, Thing, Tone};

pub(crate) const WIDTH: u32 = 8;
/// While it is not 0, a tick that has the order `Stall` does not end. Each such tick adds 1.
pub(crate) static STALLS: AtomicU32 = AtomicU32::new(0);

#[instep::component("dot")]
#[derive(Clone, Copy, Default)]
pub(crate) struct Dot {
    /// No two have the same.
    #[identity]
    pub tag: u16,
    pub at: Vec2,
    pub velocity: Vec2,
    pub facing: Angle,
    pub is_hidden: bool,
    pub spare: u32,
}

#[instep::component("badge")]
struct Badge;

#[instep::singleton("field")]
#[derive(Default)]
pub(crate) struct Field {
    ponds: u64,
    is_won: bool,
    is_cursed: bool,
}

#[instep::event("born")]
pub(crate) struct Born(pub u16);

#[instep::command("order")]
#[derive(Clone, Copy)]
pub(crate) enum Order {
    Spawn(u16, Vec2, Vec2),
    /// The same, unless a dot is more than 50 m down the map.
    SpawnIfCalm(u16),
    Shift(Id, Vec2),
    Turn(Id, Angle),
    Hide(Id, bool),
    /// It moves the dot to another table.
    Decorate(Id),
    Remove(Id),
    Dig(u8),
    /// From then on, the game's looks panic.
    Curse,
    /// So many events.
    Shout(u32),
    Stall,
    Win,
}

fn obey(
    orders: Inputs<Order>,
    mut dots: Query<&mut Dot>,
    mut field: SingleMut<Field>,
    (mut spawner, mut born): (Spawner, Emit<Born>),
) {
    let is_alarmed = dots.iter_mut().any(|dot| dot.at.y > fx!(50));
    for (_, &order) in orders.iter() {
        let mut change =
            |id, change: &dyn Fn(&mut Dot)| dots.get_mut(id).into_iter().for_each(change);
        match order {
            Order::Spawn(tag, at, velocity) => {
                spawner.spawn(Dot { tag, at, velocity, ..Dot::default() });
                born.send(Born(tag));
            }
            Order::SpawnIfCalm(_) if is_alarmed => {}
            Order::SpawnIfCalm(tag) => {
                spawner.spawn(Dot { tag, ..Dot::default() });
                born.send(Born(tag));
            }
            Order::Shift(id, by) => change(id, &|dot| dot.at += by),
            Order::Turn(id, facing) => change(id, &|dot| dot.facing = facing),
            Order::Hide(id, is_hidden) => change(id, &|dot| dot.is_hidden = is_hidden),
            Order::Decorate(id) => spawner.insert(id, Badge),
            Order::Remove(id) => spawner.despawn(id),
            Order::Dig(cell) => field.ponds |= 1 << cell,
            Order::Shout(count) => (0..count).for_each(|_| born.send(Born(0))),
            Order::Curse => field.is_cursed = true,
            Order::Stall => {
                let count = |stalls| (stalls > 0).then_some(stalls + 1);
                let _ = STALLS.try_update(Ordering::SeqCst, Ordering::SeqCst, count);
                while STALLS.load(Ordering::SeqCst) > 0 {
                    std::thread::sleep(std::time::Duration::from_millis(1));
                }
            }
            Order::Win => field.is_won = true,
        }
    }
}

fn roll(mut dots: Query<&mut Dot>) {
    dots.for_each(|dot| dot.at += dot.velocity);
}

fn show(view: &View, looks: &mut Looks) {
    let field = view.single::<Field>();
    assert!(!field.is_cursed, "no brush");
    let tone = |cell: u32| if field.ponds >> cell & 1 == 1 { Tone::Water } else { Tone::Ground };
    looks.terrain(WIDTH, field.ponds, || (0..64).map(tone).collect());
    looks.things::<&Dot>(|dot| {
        let thing = Thing::disc(dot.at, fx!(0.5)).look(7).team((dot.tag % 2) as u8);
        let thing = thing.facing(dot.facing).values([Fx::from_int(dot.tag.into()), fx!(-0.25)]);
        (!dot.is_hidden).then_some(thing)
    });
}

pub(crate) fn game() -> Game<Order> {
    let game = Game::builder("dots").component::<Dot>().component::<Badge>().singleton::<Field>();
    let game = game.system(Phase::Input, obey).system(Phase::Move, roll).looks(show);
    game.outcome(|view| view.single::<Field>().is_won.then(|| "won".to_owned())).build().unwrap()
}

/// A match whose dots have the tags and the `Id`s from 1 up, each with its place and its velocity.
pub(crate) fn start(dots: &[([f32; 2], [f32; 2])]) -> Sim<Order> {
    let mut sim = game().start(Setup::seeded(1)).unwrap();
    let spawn = |(tag, &(at, velocity))| {
        let [at, velocity] = [at, velocity].map(instep::front::to_vec2);
        (Player::new(0), Order::Spawn(tag, at - velocity, velocity))
    };
    sim.step(&(1..).zip(dots).map(spawn).collect::<Vec<_>>()).unwrap();
    sim
}

pub(crate) fn id(number: u64) -> Id {
    Id::new(number).unwrap()
}

pub(crate) fn drill(view: &View) -> Option<FieldPath> {
    view.iter::<(Id, &Dot)>().next().map(|(id, _)| FieldPath::of_entity(id, "dot.spare"))
}
