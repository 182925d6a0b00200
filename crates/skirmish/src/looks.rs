//! How the siege and the battle look, to a front end and in the viewer. The engine's modules add the
//! terrain, the fog and the walls' stones.

use instep::orders::Errand;
use instep::physics::{Area, Flight, Projectile, Shape};
use instep::prelude::*;
use instep::prototypes::PrototypeTable;
use instep::space::{Body, Facing, Footprint};
use instep::{Looks, Thing};

use crate::battle::units::{Company, Member, Prize};
use crate::kinds::Kinds;
use crate::{Health, Keep, Soldier, Wall};

/// A shot that flies straight.
pub const ARROW: u16 = 1;
/// A shot that is lobbed. Its first value is the share of its flight that it has made.
pub const BOULDER: u16 = 2;
/// A length of stone wall. Its stones are a frame's units.
pub const STONE: u16 = 3;
/// A gate.
pub const GATE: u16 = 4;
/// A length of glass wall.
pub const GLASS: u16 = 5;
/// The middle of a keep.
pub const KEEP: u16 = 6;
/// Ground that its owner's enemy scores for holding. Its values are the points in a second, and 1 if
/// it is round.
pub const PRIZE: u16 = 7;
/// A tower, or any other body that has no squad. Its values are those of a soldier.
pub const FIXTURE: u16 = 8;
/// The look of the first kind of soldier, or in a battle of the first prototype. The others follow,
/// and a frame has their names. A soldier's values are its health, its full health, and in a battle 1
/// while it has a target. One that cannot be hurt has a full health of 0.
pub const FIRST_SOLDIER: u16 = 9;

const NAMES: [&str; FIRST_SOLDIER as usize] =
    ["", "arrow", "boulder", "stone", "gate", "glass", "keep", "prize", "fixture"];

/// The squad that a soldier is in, in a siege or a battle.
pub fn squad_of(view: &View, soldier: Id) -> Option<Id> {
    let in_battle = || view.get::<Member>(soldier).map(|member| member.squad);
    view.get::<Soldier>(soldier).map(|soldier| soldier.squad).or_else(in_battle)
}

fn names<'a>(soldiers: impl Iterator<Item = &'a str>) -> Vec<String> {
    NAMES.into_iter().chain(soldiers).map(str::to_owned).collect()
}

#[inline(always)]
fn whole(number: u16) -> Fx {
    Fx::from_int(number.into())
}

fn show_keeps(looks: &mut Looks) {
    looks.things::<(&Wall, &Footprint)>(|(wall, footprint)| {
        Some(footprint.thing().look(STONE + wall.material as u16).team(wall.owner))
    });
    looks.landmarks::<&Keep>(|keep| {
        Some(Thing::disc(keep.centre, Fx::ONE).look(KEEP).team(keep.owner).only_in_frames())
    });
}

pub(crate) fn show_siege(view: &View, looks: &mut Looks) {
    let kinds = view.asset::<Kinds>();
    looks.names(|| names(kinds.iter().map(|(row, _)| kinds.name(row))));
    looks.things::<(&Body, &Soldier)>(|(body, soldier)| {
        let values = [whole(soldier.health), whole(kinds[soldier.kind].health)];
        Some(body.thing().look(FIRST_SOLDIER + soldier.kind.index() as u16).values(values))
    });
    show_keeps(looks);
}

pub(crate) fn show_battle(view: &View, looks: &mut Looks) {
    let prototypes = view.asset::<PrototypeTable>();
    looks.names(|| names(prototypes.iter().map(|(row, _)| prototypes.name(row))));
    // A squad's members lie together, so its look is seldom looked up.
    let mut last = None;
    let mut look_of = |squad: Id| {
        last.take_if(|(known, _)| *known != squad);
        let look = |company: &Company| FIRST_SOLDIER.saturating_add(company.of.index() as u16);
        last.get_or_insert_with(|| (squad, view.get(squad).map_or(FIXTURE, look))).1
    };
    looks.things::<(&Body, Option<&Health>, Option<&Member>, Option<&Facing>, Option<&Errand>)>(
        |(body, health, member, facing, errand)| {
            let health = health.copied().unwrap_or_default();
            let left = health.full.saturating_sub(health.lost);
            let values = [left, health.full, errand.and_then(Errand::target).is_some().into()];
            let look = member.map_or(FIXTURE, |member| look_of(member.squad));
            let facing = facing.map(|facing| facing.angle);
            Some(body.thing().look(look).facing(facing).values(values.map(whole)))
        },
    );
    looks.things::<&Projectile>(|shot| {
        let look = if shot.ammo().flight == Flight::Lobbed { BOULDER } else { ARROW };
        Some(shot.thing().look(look).values([shot.progress()]))
    });
    looks.landmarks::<(&Prize, &Area)>(|(prize, area)| {
        let (centre, half_size, is_round) = match area.shape {
            Shape::Circle { centre, radius } => (centre, Vec2::new(radius, radius), true),
            Shape::Box { centre, half_size, .. } => (centre, half_size, false),
            _ => return None,
        };
        let thing = Thing::block(centre, half_size * 2).look(PRIZE).team(prize.owner);
        Some(thing.values([prize.points, is_round.into()].map(whole)).only_in_frames())
    });
    show_keeps(looks);
}
