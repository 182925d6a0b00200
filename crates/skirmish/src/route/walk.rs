//! A game of one agent, with no tree and no rival, that walks where it is told.

use instep::Error;
use instep::orders::{Errand, Errands, MoveTo, task_module};
use instep::prelude::*;
use instep::space::{Body, Cell, Mover, Space};
use instep::tasks::{Bindings, NoPayload, OnEnd, Order, Orders, Reason, Tasks, Template};

const RADIUS: Fx = fx!(0.4);
const SPEED: Fx = fx!(0.25);

#[instep::command("walk")]
struct Walk {
    from: Vec2,
    to: Vec2,
}

#[instep::singleton("stroll")]
#[derive(Default)]
struct Stroll {
    agent: Option<Id>,
    ended: Option<Reason>,
}

impl Template for Stroll {
    const KEY: &'static str = "stroll";
    type Payload = NoPayload;

    fn bind(bindings: &mut Bindings<Self>) {
        let note = |end: &Sent<OnEnd<Stroll, MoveTo>>, mut stroll: SingleMut<Stroll>| {
            stroll.ended = Some(end.reason)
        };
        bindings.variables::<Stroll>().on_end(note);
    }
}

fn set_off(
    walks: Inputs<Walk>,
    mut spawner: Spawner,
    mut tasks: Tasks,
    mut stroll: SingleMut<Stroll>,
) {
    for (_, walk) in walks.iter() {
        let agent = spawner.spawn((
            Body::new(walk.from, RADIUS, 0),
            Mover::new(SPEED),
            Orders::obedient(),
            Errand::default(),
        ));
        tasks.start::<Stroll, _>(Order::new(MoveTo::new(walk.to), [agent]), NoPayload);
        stroll.agent = Some(agent);
    }
}

/// An empty match on a map. Each walk is played in a copy of it.
pub(super) struct Walker(Sim<Walk>);

impl Walker {
    pub(super) fn new(map: &Text) -> Result<Walker, Error> {
        let game = Game::builder("walk")
            .module(Space::new("map"))
            .module(task_module().template::<Stroll>())
            .module(Errands);
        game.system(Phase::Input, set_off)
            .build()?
            .start(Setup::seeded(0).with_text("map", map))
            .map(Walker)
    }

    /// Whether the agent arrived, and how far it walked. It is given three times as long as the
    /// shortest path would take.
    pub(super) fn walk(
        &self,
        from: Cell,
        to: Cell,
        shortest: Option<Fx>,
    ) -> Result<(bool, Fx), Error> {
        let mut sim = self.0.restore(&self.0.snapshot())?;
        let (mut at, mut walked) = (from.centre(), Fx::ZERO);
        let mut commands = vec![(Player::HOST, Walk { from: at, to: to.centre() })];
        for _ in 0..(shortest.unwrap_or_default() * 3 / SPEED).ceil() + 100 {
            sim.step(&std::mem::take(&mut commands))?;
            let Stroll { agent, ended } = *sim.single();
            if let Some(body) = agent.and_then(|agent| sim.get::<Body>(agent)) {
                walked += std::mem::replace(&mut at, body.at()).distance(body.at());
            }
            if let Some(reason) = ended {
                return Ok((reason == Reason::Done, walked));
            }
        }
        Ok((false, walked))
    }
}
