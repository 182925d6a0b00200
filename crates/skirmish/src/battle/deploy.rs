//! Tick 0: what the files placed is set up on both halves of every field. Later, the recruits.

use instep::breakables::Definitions;
use instep::prelude::*;
use instep::prototypes::{Place, PrototypeTable};
use instep::space::{Body, Cell};

use super::fields::{Fields, Half};
use super::units::{Company, Fixture, Member, Rampart, Spot};
use crate::deploy::{raise_wall, share};
use crate::settings::{MAX_SQUAD_SIZE, Settings};
use crate::squads::sunflower;
use crate::{Keep, Squad, Wall};

/// What the files placed.
#[instep::params]
pub(super) struct Plan<'a> {
    spots: Query<'a, Id, With<Spot>>,
    companies: Query<'a, (&'static Spot, &'static Company)>,
    ramparts: Query<'a, (&'static Spot, &'static Rampart)>,
    fixtures: Query<'a, (&'static Spot, &'static Fixture)>,
}

impl Spot {
    fn on(self, half: Half) -> Spot {
        Spot {
            at: half.point(self.at),
            facing: half.heading(self.facing),
            team: self.team ^ half.side,
        }
    }

    fn place(self) -> Place {
        Place::at(self.at).with_team(self.team).with_facing(self.facing)
    }
}

pub(super) fn deploy(
    plan: Plan,
    (fields, settings): (Asset<Fields>, Asset<Settings>),
    (definitions, prototypes): (Asset<Definitions<Wall>>, Asset<PrototypeTable>),
    mut spawner: Spawner,
) {
    let shares: u64 = plan.companies.iter().map(|(_, company)| u64::from(company.share)).sum();
    for field in 0..fields.count {
        let halves = fields.halves(field);
        let keeps = raise_keeps(&plan, halves, &definitions, &mut spawner);
        for (spot, fixture) in plan.fixtures.iter() {
            for half in halves {
                spawner.instantiate(fixture.0, spot.on(half).place(), ());
            }
        }
        let agents = u64::from(share(settings.agents / 2, fields.count, field));
        let (mut counted, mut raised) = (0, 0);
        for (spot, company) in plan.companies.iter() {
            counted += u64::from(company.share);
            let due = agents * counted / shares.max(1);
            let strength =
                (due - std::mem::replace(&mut raised, due)).min(MAX_SQUAD_SIZE.into()) as u16;
            for half in halves {
                let (id, spot) = (spawner.spawn(()), spot.on(half));
                let route = company.route.iter().map(|&point| half.point(point)).collect();
                let company = Company { route, ..company.clone() };
                let (team, keep) = (spot.team, keeps[usize::from(1 - spot.team)]);
                let mut squad =
                    Squad { team, keep, rally: spot.at, strength, members: Vec::new(), task: None };
                recruit((id, &mut squad, &company, &spot), &prototypes, &mut spawner);
                spawner.insert(id, (squad, company, spot));
            }
        }
    }
    plan.spots.iter().for_each(|id| spawner.despawn(id));
}

/// Each team's keep on one field.
fn raise_keeps(
    plan: &Plan,
    halves: [Half; 2],
    definitions: &Definitions<Wall>,
    spawner: &mut Spawner,
) -> [Id; 2] {
    let mut keeps = [0, 1].map(|owner| Keep { owner, centre: Vec2::ZERO, walls: Vec::new() });
    for (spot, &Rampart { material, length, runs_down }) in plan.ramparts.iter() {
        let (first, along) = (Cell::of(spot.at), i32::from(length) - 1);
        let last = if runs_down { first.offset(0, along) } else { first.offset(along, 0) };
        for half in halves {
            let ends = [first, last].map(|cell| half.point(cell.centre()));
            let (owner, origin) = (spot.on(half).team, Cell::of(ends[0]).min(Cell::of(ends[1])));
            let wall = Wall { owner, material, origin, length, runs_down };
            let keep = &mut keeps[usize::from(owner)];
            keep.walls.extend(raise_wall(wall, definitions, spawner));
            keep.centre += (ends[0] + ends[1]) / 2;
        }
    }
    keeps.map(|keep| {
        spawner.spawn(Keep { centre: keep.centre / keep.walls.len().max(1) as i32, ..keep })
    })
}

fn recruit(
    (id, squad, company, spot): (Id, &mut Squad, &Company, &Spot),
    prototypes: &PrototypeTable,
    spawner: &mut Spawner,
) {
    let radius = prototypes[company.of].get::<Body>().map_or(Fx::HALF, Body::radius);
    for number in 0..i32::from(squad.strength) {
        let at = spot.at + sunflower(number, radius * fx!(1.6)).rotated(spot.facing);
        let place = Spot { at, ..*spot }.place();
        squad.members.push(spawner.instantiate(company.of, place, Member { squad: id }));
    }
}

/// A squad that has been wiped out is raised again where it began.
pub(super) fn raise_again(
    mut squads: Query<(Id, &mut Squad, &Company, &Spot)>,
    (prototypes, settings): (Asset<PrototypeTable>, Asset<Settings>),
    now: Now,
    mut spawner: Spawner,
) {
    if now.get().is_multiple_of(settings.reinforce_ticks) {
        for row in squads.iter_mut().filter(|(_, squad, ..)| squad.members.is_empty()) {
            recruit(row, &prototypes, &mut spawner);
        }
    }
}
