//! What the players' commands mean in a battle: a march is an attack-move, in formation.

use instep::breakables::Breaker;
use instep::orders::{AttackMove, Patrol};
use instep::prelude::*;
use instep::tasks::{Bindings, OnEnd, TaskKind, Template};

use super::units::Company;
use crate::commands::{SquadOrders, rebuild};
use crate::templates::{Dispatch, stand_down};
use crate::{Command, Squad, Wall};

/// A company that patrols, and has no order, is sent round again this often.
const PATROL_PERIOD: u32 = 40;

/// The template of attack-moves and patrols.
pub(super) struct Campaign;

impl Template for Campaign {
    const KEY: &'static str = "campaign";
    type Payload = Dispatch;

    fn bind(bindings: &mut Bindings<Self>) {
        bindings.on_end(end_campaign::<AttackMove>).on_end(end_campaign::<Patrol>);
    }
}

fn end_campaign<K: TaskKind>(
    call: &Sent<OnEnd<Campaign, K>>,
    dispatches: Query<&Dispatch>,
    mut squads: Query<&mut Squad>,
) {
    stand_down(call.task, &dispatches, &mut squads);
}

pub(super) fn apply_commands(
    commands: Inputs<Command>,
    companies: Query<&Company>,
    mut orders: SquadOrders,
    mut walls: Breaker<Wall>,
) {
    for (_, command) in commands.iter() {
        match command {
            Command::March { squads, goal } => {
                for (id, company) in squads.iter().filter_map(|&id| Some((id, companies.get(id)?)))
                {
                    let kind = AttackMove::new(*goal).in_formation(company.formation);
                    orders.dispatch::<Campaign, _>(&[id], kind, false);
                }
            }
            Command::Attack { squads, target } => orders.attack(squads, *target),
            Command::Rebuild { wall } => rebuild(&mut walls, *wall),
        }
    }
}

pub(super) fn send_patrols(companies: Query<(Id, &Company)>, mut orders: SquadOrders, now: Now) {
    if now.get() % PATROL_PERIOD != 1 {
        return;
    }
    for (id, company) in companies.iter() {
        if company.patrols && orders.is_idle(id) {
            let kind = Patrol::new(company.route.iter().copied()).in_formation(company.formation);
            orders.dispatch::<Campaign, _>(&[id], kind, false);
        }
    }
}
