//! Gives tasks their plans and agents the parts that they lack, and ends the tasks that cannot go on.

use instep_core::{Asset, Id, Meter, Now, Query, Spawner, With, Without};
use instep_space::{Body, Cell, Grounds, Lookout, MAX_SIGHT, Mover, Pace, Terrain};
use instep_task::{Orders, Progress, Reason, Task};

use super::Stance;
use super::agent::Leaders;
use super::conduct::Conduct;
use super::plan::{Kinds, Plan, Role};
use super::ranks::Ranks;
use super::turret::Turret;
use crate::move_to::{survey, take_turns};
use crate::target::locate;
use crate::{ChaseAttack, Errand, MoveTo, Weapon};

type Recruits<'a> = Query<
    'a,
    (Id, Option<&'static Orders>, Option<&'static Errand>),
    (With<Stance>, With<Mover>, Without<Conduct>),
>;

type NewTower = (With<Stance>, Without<Mover>, Without<Turret>);
type Blind = (With<Conduct>, With<Weapon>, Without<Lookout>);

/// Gives whoever has a stance or a conduct what else it needs to fight. `Orders` that the game takes away
/// later are not given back.
pub(super) fn enlist(
    recruits: Recruits<'_>,
    towers: Query<'_, Id, NewTower>,
    blind: Query<'_, Id, Blind>,
    mut spawner: Spawner<'_>,
) {
    for (agent, orders, errand) in recruits.iter() {
        spawner.insert(agent, Conduct::default());
        if orders.is_none() {
            spawner.insert(agent, Orders::obedient());
        }
        if errand.is_none() {
            spawner.insert(agent, Errand::default());
        }
    }
    towers.iter().for_each(|tower| spawner.insert(tower, Turret::default()));
    blind.iter().for_each(|agent| spawner.insert(agent, Lookout::new(MAX_SIGHT)));
}

/// The tasks that may yet need a plan.
type Unplanned = (Without<Plan>, Without<MoveTo>, Without<ChaseAttack>);

pub(super) fn make_plans(
    tasks: Query<'_, (Id, &Task, Kinds<'static>), Unplanned>,
    agents: Query<'_, (Option<&Body>, Option<&Conduct>, Option<&Pace>)>,
    mut spawner: Spawner<'_>,
    meter: Meter,
) {
    for (id, task, kinds) in tasks.iter().filter(|(_, task, _)| task.taken_up().is_some()) {
        let given = || task.given().iter().filter_map(|&agent| Some((agent, agents.get(agent)?)));
        let bodies = || given().filter_map(|(_, (body, ..))| body.copied()).collect();
        let Some(plan) = Plan::of(&kinds, bodies) else { continue };
        meter.charge(plan.points.len() as u64);
        for (agent, (_, conduct, pace)) in given() {
            if conduct.is_none() {
                spawner.insert(agent, Conduct::default());
            }
            if pace.is_none() && plan.formation.is_some() {
                spawner.insert(agent, Pace::default());
            }
        }
        if plan.formation.is_some() {
            spawner.insert(id, Ranks::default());
        }
        spawner.insert(id, plan);
    }
}

pub(super) fn start_plans(
    mut plans: Query<'_, (Id, &Task, &mut Plan)>,
    (grounds, terrain): (Grounds<'_>, Asset<'_, Terrain>),
    (bodies, leaders): (Query<'_, &Body>, Leaders<'_>),
    mut progress: Progress<'_>,
    (now, meter): (Now, Meter),
) {
    let mut marches = Vec::new();
    for (id, task, plan) in plans.iter_mut() {
        let is_off_map = |&point| !terrain.contains(Cell::of(point));
        if let Some(target) = plan.target() {
            match leaders.get(target) {
                Some(found) if locate(found, plan.last_leg.goal, None, &meter).is_some() => {}
                Some((None, None)) => progress.end(id, Reason::TargetLost),
                _ => progress.end(id, Reason::Done),
            }
        } else if !plan.last_leg.is_under_way && plan.points.iter().any(is_off_map) {
            progress.end(id, Reason::Unreachable);
        } else if plan.role == Role::Travel {
            marches.push((id, task, &mut plan.last_leg));
        }
    }
    take_turns(marches.into_iter(), &mut progress, now, |task, last_leg| {
        survey(task, last_leg, &bodies, (&grounds, &terrain))
    });
}
