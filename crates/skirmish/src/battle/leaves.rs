//! The trees of two kinds of agent. A tower has no orders and no mover, so it has a row of its own.

use instep::orders::task_leaves;
use instep::prelude::*;
use instep::space::{Body, Lookout, Mover};
use instep::tasks::{Charge, Orders};
use instep::trees::{In, Leaf, Nodes, Status, Trees, ports};

use super::units::Health;

/// The names in the Setup of the files with the trees.
pub(super) const TROOP_TREES: &str = "troops.xml";
pub(super) const TOWER_TREES: &str = "towers.xml";

#[instep::row]
struct Trooper<'a> {
    body: &'a Body,
    lookout: &'a Lookout,
    mover: &'a mut Mover,
    orders: &'a mut Orders,
}

type Bodies<'a> = Query<'a, &'static Body>;

fn troop_nodes() -> Nodes<Trooper<'static>, Bodies<'static>> {
    task_leaves(Nodes::<Trooper, Bodies>::default())
        .condition("IsPressed", |me, _, leaf: &Leaf<(), Within>| {
            me.lookout.has_rival_within(leaf.get(&leaf.ports.metres))
        })
        .action_with_halt("StepBack", step_back, |me, _, leaf| me.orders.hand_back(leaf.memory))
}

fn tower_nodes() -> Nodes<&'static mut Health, ()> {
    Nodes::<&mut Health, ()>::default().action("Repair", repair)
}

pub(crate) fn trees() -> impl Module {
    Trees::new(troop_nodes()).file(TROOP_TREES).and(Trees::new(tower_nodes()).file(TOWER_TREES))
}

#[cfg(feature = "cli")]
pub(crate) fn catalog() -> instep::trees::Catalog {
    troop_nodes().catalog().clone().and(tower_nodes().catalog())
}

ports! {
    struct Within {
        /// From centre to centre.
        metres: In<Fx>,
    }
}

/// Walks away from the nearest enemy, for as long as the tree lets it.
fn step_back(me: &mut Trooper, bodies: &Bodies, leaf: &mut Leaf<Charge, Within>) -> Status {
    if leaf.is_starting() {
        let Some(enemy) = me.lookout.rival().and_then(|id| bodies.get(id)) else {
            return Status::Failure;
        };
        leaf.memory = me.orders.take_charge();
        let away = (me.body.at() - enemy.at()).with_length(leaf.get(&leaf.ports.metres));
        me.mover.go_to(me.body.at() + away);
    }
    Status::Running
}

ports! {
    struct Amount {
        /// The health that it gets back.
        amount: In<u16>,
    }
}

fn repair(health: &mut &mut Health, (): &(), leaf: &mut Leaf<(), Amount>) -> Status {
    health.lost = health.lost.saturating_sub(leaf.get(&leaf.ports.amount));
    Status::Success
}
