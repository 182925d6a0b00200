//! A game in which every entity and event says what it was meant to be.

use std::collections::BTreeSet;

use instep_core::{
    Emit, Game, GameBuilder, Id, Inputs, Now, Phase, Query, SingleMut, Spawner, Tick,
};

#[instep_core::command("order")]
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Order {
    Spawn(u32),
    /// The unit that is meant has this tag.
    Poke(Id, u32),
    Gather(BTreeSet<Id>),
    Shout(u32),
    Stamp(u32),
    Fire(u32),
    /// Spawns motes that are all alike.
    Scatter(u32),
    Steer(i8),
    Win,
    Panic,
}

#[instep_core::component("unit")]
pub(crate) struct Unit {
    pub(crate) tag: u32,
}

#[instep_core::component("shot")]
pub(crate) struct Shot {
    #[identity]
    pub(crate) number: u32,
    pub(crate) fired: Tick,
}

#[instep_core::component("mote")]
pub(crate) struct Mote;

#[instep_core::singleton("places")]
#[derive(Default)]
pub(crate) struct Places(pub(crate) [i32; 3]);

#[instep_core::event("news")]
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum News {
    Spawned(Option<Id>, u32),
    Poked { meant: u32, found: Option<u32> },
    Gathered(Vec<Option<u32>>),
    Shouted(u32),
    Stamped(#[identity] u32, Tick),
    Faded(Id),
}

#[instep_core::event("won", confirmed)]
pub(crate) struct Won;

fn obey(
    orders: Inputs<Order>,
    now: Now,
    units: Query<&Unit>,
    mut places: SingleMut<Places>,
    mut spawner: Spawner,
    mut news: Emit<News>,
    mut won: Emit<Won>,
) {
    let tag_of = |id: Id| units.get(id).map(|unit| unit.tag);
    for (player, order) in orders.iter() {
        match *order {
            Order::Spawn(tag) => news.send(News::Spawned(Some(spawner.spawn(Unit { tag })), tag)),
            Order::Poke(id, meant) => news.send(News::Poked { meant, found: tag_of(id) }),
            Order::Gather(ref ids) => {
                news.send(News::Gathered(ids.iter().map(|&id| tag_of(id)).collect()))
            }
            Order::Shout(word) => news.send(News::Shouted(word)),
            Order::Stamp(word) => news.send(News::Stamped(word, *now)),
            Order::Fire(number) => _ = spawner.spawn(Shot { number, fired: *now }),
            Order::Scatter(count) => (0..count).for_each(|_| _ = spawner.spawn(Mote)),
            Order::Steer(way) => places.0[usize::from(player.seat().unwrap())] += i32::from(way),
            Order::Win => won.send(Won),
            Order::Panic => panic!("as ordered"),
        }
    }
}

fn fade(motes: Query<(Id, &Mote)>, now: Now, mut spawner: Spawner, mut news: Emit<News>) {
    for (id, _) in motes.iter().filter(|_| now.get().is_multiple_of(16)) {
        spawner.despawn(id);
        news.send(News::Faded(id));
    }
}

pub(crate) fn builder() -> GameBuilder<Order> {
    Game::builder("tags")
        .component::<Unit>()
        .component::<Shot>()
        .component::<Mote>()
        .singleton::<Places>()
        .system(Phase::Input, obey)
        .system(Phase::Cleanup, fade)
}

pub(crate) fn game() -> Game<Order> {
    builder().build().unwrap()
}
