//! The trees of two kinds of agent. A tower has no orders and no mover, so it has a row of its own.

use instep::orders::{Untargetable, task_leaves};
use instep::prelude::*;
use instep::space::{Body, Crowd, Lookout, Mover};
use instep::tasks::{Charge, Orders};
use instep::trees::{In, Leaf, Nodes, Status, Trees, ports};
use instep::vision::Fog;

use super::combat::Volley;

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

#[instep::params]
struct Outlook<'a> {
    crowd: Derived<'a, Crowd>,
    fog: Derived<'a, Fog>,
    out_of_reach: Query<'a, Id, With<Untargetable>>,
}

pub(crate) fn trees() -> impl Module {
    let troops = task_leaves(Nodes::<Trooper, Bodies>::default())
        .condition("IsPressed", |me, _, leaf: &Leaf<(), Within>| {
            me.lookout.has_rival_within(leaf.get(&leaf.ports.metres))
        })
        .action_with_halt("StepBack", step_back, |me, _, leaf| me.orders.hand_back(leaf.memory));
    let towers = Nodes::<&Body, Outlook>::default().action("Shoot", shoot);
    Trees::new(troops).file(TROOP_TREES).and(Trees::new(towers).file(TOWER_TREES))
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

/// Shoots at the nearest enemy that the team sees. It fails if there is none.
fn shoot(own: &mut &Body, outlook: &Outlook, leaf: &mut Leaf<(), Within>) -> Status {
    let nearest = outlook.crowd.nearest(own.at(), leaf.get(&leaf.ports.metres), |other| {
        outlook.fog.is_rival(own.team, &other.body) && !outlook.out_of_reach.contains(other.id)
    });
    let Some(enemy) = nearest else { return Status::Failure };
    leaf.emit(Volley { target: enemy.id });
    Status::Success
}
