//! What the players' commands mean in a battle: a march is an attack-move, in formation.

use instep::breakables::Breaker;
use instep::orders::{AttackMove, ChaseAttack, Hold, March, Patrol, Stop};
use instep::prelude::*;
use instep::space::{Body, Cell, Terrain};
use instep::tasks::{Bindings, OnEnd, Orders, TaskKind, Template};

use super::units::{Company, Member};
use crate::commands::{SquadOrders, rebuild};
use crate::deeds::{Deed, Party, parties};
use crate::templates::{Assault, Dispatch, stand_down};
use crate::{Command, Squad, Wall};

/// A company that patrols, and has no order, is sent round again this often.
const PATROL_PERIOD: u32 = 40;

/// The template of all orders but attacks.
pub(super) struct Campaign;

impl Template for Campaign {
    const KEY: &'static str = "campaign";
    type Payload = Dispatch;

    fn bind(bindings: &mut Bindings<Self>) {
        bindings.on_end(end_campaign::<AttackMove>).on_end(end_campaign::<Patrol>);
        bindings.on_end(end_campaign::<March>);
        bindings.on_end(end_campaign::<Stop>).on_end(end_campaign::<Hold>);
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
    (companies, members): (Query<&Company>, Query<(&Member, &Body)>),
    (terrain, entities): (Asset<Terrain>, Query<Id>),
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
            Command::Order { soldiers, deed, is_queued } => {
                let find = |id| members.get(id).map(|(member, body)| (member.squad, body));
                let parties = parties(soldiers, find);
                let army = Army::of(parties.values());
                for (&squad, party) in &parties {
                    let Some(&Company { formation, .. }) = companies.get(squad) else { continue };
                    let who = (squad, party.soldiers.as_slice(), *is_queued);
                    let place = |goal| army.place(party, goal, &terrain);
                    match deed.among(&entities) {
                        Deed::Move(goal) => orders.detail::<Campaign, _>(
                            who,
                            March::new(place(goal)).in_formation(formation),
                        ),
                        Deed::AttackMove(goal) => orders.detail::<Campaign, _>(
                            who,
                            AttackMove::new(place(goal)).in_formation(formation),
                        ),
                        Deed::Attack { target, .. } => {
                            orders.detail::<Assault, _>(who, ChaseAttack::new(target))
                        }
                        Deed::Stop => orders.detail::<Campaign, _>(who, Stop),
                        Deed::Hold => orders.detail::<Campaign, _>(who, Hold),
                    }
                }
            }
        }
    }
}

/// All who are given one order.
struct Army {
    middle: Vec2,
    /// How far from its goal a party is sent at most.
    radius: Fx,
}

impl Army {
    fn of<'a>(parties: impl Iterator<Item = &'a Party>) -> Army {
        let (mut middle, mut count) = (Vec2::ZERO, 0);
        for party in parties {
            let size = party.soldiers.len() as i32;
            count += size;
            middle += (party.middle - middle) * Fx::ratio(size.into(), count.into());
        }
        Army { middle, radius: Fx::from_int(count).sqrt() }
    }

    /// Each party keeps its side of the others, so that formations do not end in one heap.
    fn place(&self, party: &Party, goal: Vec2, terrain: &Terrain) -> Vec2 {
        let offset = (party.middle - self.middle).at_most(self.radius);
        let steps = offset.length().ceil().max(1);
        let way = (1..=steps).map(|step| goal + offset * step / steps);
        way.take_while(|&at| terrain.is_open(Cell::of(at))).last().unwrap_or(goal)
    }
}

pub(super) fn send_patrols(
    companies: Query<(Id, &Company)>,
    members: Query<&Orders>,
    mut orders: SquadOrders,
    now: Now,
) {
    if now.get() % PATROL_PERIOD != 1 {
        return;
    }
    for (id, company) in companies.iter().filter(|(_, company)| company.patrols) {
        // Some may still have an earlier order of a player's.
        let is_free = |&member: &Id| members.get(member).is_some_and(|it| it.ordered().is_none());
        let free = Vec::from_iter(orders.members_if_idle(id).iter().copied().filter(is_free));
        if !free.is_empty() {
            let kind = Patrol::new(company.route.iter().copied()).in_formation(company.formation);
            orders.detail::<Campaign, _>((id, &free, false), kind);
        }
    }
}
