//! The siege's own leaves. They read the world, write their own soldier, and emit effects.

use instep::orders::{Errand, combat_leaves, task_leaves};
use instep::prelude::*;
use instep::space::{Body, Lookout, Mover};
use instep::tasks::{Charge, Orders};
use instep::trees::{In, InOut, Leaf, Nodes, Status, ports};

use crate::combat::Heal;
use crate::kinds::Kinds;
use crate::{Soldier, Squad};

/// The name in the Setup of the file with the soldiers' trees.
pub(crate) const TREES: &str = "trees.xml";

/// A soldier's own components.
#[instep::row]
pub(crate) struct Me<'a> {
    soldier: &'a Soldier,
    body: &'a Body,
    mover: &'a mut Mover,
    lookout: &'a mut Lookout,
    orders: &'a mut Orders,
    errand: &'a mut Errand,
}

/// What else a leaf can read.
#[instep::params]
pub(crate) struct World<'a> {
    kinds: Asset<'a, Kinds>,
    squads: Query<'a, &'static Squad>,
}

pub(crate) fn nodes() -> Nodes<Me<'static>, World<'static>> {
    combat_leaves(task_leaves(Nodes::<Me, World>::default()))
        .condition("HealthBelow", health_below)
        .action_with_halt("Flee", flee, |me, _, leaf| me.orders.hand_back(leaf.memory))
        .action_with_halt("Cast", cast, |_, _, leaf| save_cast(leaf))
}

ports! {
    struct Threshold {
        /// Of the soldier's full health.
        percent: In<u32> = "25",
    }
}

#[inline(always)]
fn health_below(me: &Me, world: &World, leaf: &Leaf<(), Threshold>) -> bool {
    let full = u64::from(world.kinds[me.soldier.kind].health);
    u64::from(me.soldier.health) * 100 < full * u64::from(leaf.get(&leaf.ports.percent))
}

/// Runs for the squad's rally point, for as long as the tree lets it.
fn flee(me: &mut Me, world: &World, leaf: &mut Leaf<Charge>) -> Status {
    if leaf.is_starting() {
        let Some(squad) = world.squads.get(me.soldier.squad) else { return Status::Failure };
        leaf.memory = me.orders.take_charge();
        me.mover.go_to(squad.rally);
    }
    Status::Running
}

ports! {
    struct Spell {
        /// How long the cast takes.
        msec: In<u32>,
        /// The health that it gives each friend.
        amount: In<u16>,
        /// How far it reaches, in metres.
        radius: In<Fx> = "3",
        /// The ticks already done of a cast that was broken off.
        progress: InOut<u32> = "",
    }
}

/// A long cast. Its memory is lost in a halt, so the halt puts it on the blackboard.
fn cast(me: &mut Me, _: &World, leaf: &mut Leaf<u32, Spell>) -> Status {
    let ports = leaf.ports;
    if leaf.is_starting() {
        leaf.memory = leaf.try_get(&ports.progress).unwrap_or(0);
    }
    leaf.memory = leaf.memory.saturating_add(1);
    if leaf.memory < leaf.ticks_in(leaf.get(&ports.msec)) {
        return Status::Running;
    }
    let heal = Heal {
        at: me.body.at(),
        team: me.body.team,
        radius: leaf.get(&ports.radius),
        amount: leaf.get(&ports.amount),
    };
    leaf.emit(heal);
    leaf.clear(&ports.progress);
    Status::Success
}

fn save_cast(leaf: &mut Leaf<u32, Spell>) {
    let (ports, done) = (leaf.ports, leaf.memory);
    leaf.set(&ports.progress, done);
}
