//! A small game: sheep are bought, and grow wool.

use instep_core::{
    Builder, Error, Game, Inputs, Module, Phase, Player, Query, Refresh, RulesVersion, Setup,
    Spawner, View,
};
use instep_hunt::Hunt;

#[instep_core::component("sheep")]
pub(crate) struct Sheep {
    pub(crate) wool: u32,
    pub(crate) brand: u32,
}

#[instep_core::command("order")]
pub(crate) enum Order {
    Buy(u32),
    Whistle,
}

/// Derived data that wrongly remembers: the ticks since it was made.
#[derive(Default)]
pub(crate) struct Age(pub(crate) u32);

pub(crate) fn age(mut age: Refresh<Age>) {
    age.0 += 1;
}

fn buy(orders: Inputs<Order>, mut spawner: Spawner) {
    for (_, order) in orders.iter() {
        if let Order::Buy(count) = order {
            (0..*count).for_each(|_| _ = spawner.spawn(Sheep { wool: 0, brand: 0 }));
        }
    }
}

fn grow(mut flock: Query<&mut Sheep>) {
    flock.for_each(|sheep| sheep.wool += 1);
}

/// The setting `brand`.
pub(crate) struct Brand(pub(crate) u32);

pub(crate) struct Bug(pub(crate) fn(&mut Builder) -> &mut Builder);

impl Module for Bug {
    fn key(&self) -> &str {
        "bug"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, setup: &Setup) -> Result<(), Error> {
        builder.asset(Brand(setup.setting("brand")?.unwrap_or(0)));
        (self.0)(builder);
        Ok(())
    }
}

pub(crate) fn game(bug: fn(&mut Builder) -> &mut Builder) -> Game<Order> {
    let farm = Game::builder("farm")
        .component::<Sheep>()
        .system(Phase::Input, buy)
        .system(Phase::Move, grow);
    farm.build().unwrap().with_module(Bug(bug)).unwrap()
}

/// A sheep every third tick, and a whistle in every tenth.
pub(crate) fn bots(view: &View) -> Vec<(Player, Order)> {
    let tick = view.tick().get() + 1;
    let orders = [
        tick.is_multiple_of(3).then_some(Order::Buy(1)),
        tick.is_multiple_of(10).then_some(Order::Whistle),
    ];
    orders.into_iter().flatten().map(|order| (Player::new(0), order)).collect()
}

pub(crate) fn hunt(bug: fn(&mut Builder) -> &mut Builder) -> Hunt<'static, Order> {
    Hunt::new(&game(bug), Setup::seeded(1), 60).with_bots(bots)
}
