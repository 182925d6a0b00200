//! The battle's own components, as its files write them.

use instep::Scene;
use instep::orders::{Errand, Formation, Stance, Weapon};
use instep::prelude::*;
use instep::prototypes::{FieldError, Place, PrototypeId, PrototypeTable, Reading};
use instep::space::{Body, Lookout, Mover, Pace};
use instep::tasks::Orders;
use instep::vision::Sight;

use crate::settings::TEAMS;
use crate::walls::MAX_LENGTH;
use crate::{Keep, Material, Squad};

/// What a unit can take.
#[instep::component("health")]
#[derive(Clone, Copy, Debug, Default)]
pub struct Health {
    /// What it starts with.
    pub full: u16,
    /// When this reaches `full`, it is buried at the end of the tick.
    pub lost: u16,
}

/// What a unit's weapon does at close quarters.
#[instep::component("blows")]
pub(super) struct Blows {
    pub(super) damage: u16,
    /// Only heavy blows harm a gate.
    pub(super) is_heavy: bool,
}

#[instep::component("member")]
pub(crate) struct Member {
    pub(crate) squad: Id,
}

/// Ground that the other team scores for holding.
#[instep::component("prize")]
#[derive(Default)]
pub(crate) struct Prize {
    /// In each second.
    pub(crate) points: u16,
    pub(crate) owner: u8,
}

/// Where a company, a rampart or a fixture was placed.
#[instep::component("spot")]
#[derive(Clone, Copy, Default)]
pub(super) struct Spot {
    pub(super) at: Vec2,
    pub(super) facing: Angle,
    pub(super) team: u8,
}

/// Becomes a squad on each side of each field.
#[instep::component("company")]
#[derive(Clone)]
pub(crate) struct Company {
    pub(crate) of: PrototypeId,
    /// Its weight, as a side's agents are shared out.
    pub(super) share: u16,
    pub(super) formation: Formation,
    /// The way to the other keep, or the round that it patrols.
    pub(super) route: Vec<Vec2>,
    pub(super) patrols: bool,
}

/// Becomes a length of wall on each side of each field. Its spot is its first cell.
#[instep::component("rampart")]
#[derive(Clone, Copy)]
pub(super) struct Rampart {
    pub(super) material: Material,
    pub(super) length: u8,
    pub(super) runs_down: bool,
}

/// Becomes one entity of this prototype on each side of each field.
#[instep::component("fixture")]
pub(super) struct Fixture(pub(super) PrototypeId);

#[instep::state]
struct HealthForm(u16);

fn read_health(form: HealthForm, reading: &Reading) -> Result<Health, FieldError> {
    Ok(Health { full: reading.within("health", form.0, 1..=u16::MAX)?, lost: 0 })
}

fn check_rampart(rampart: Rampart, reading: &Reading) -> Result<Rampart, FieldError> {
    reading.within("length", rampart.length, 1..=MAX_LENGTH).map(|_| rampart)
}

fn place_spot(spot: &mut Spot, place: &Place) {
    let (at, facing) = (place.at.unwrap_or_default(), place.facing.unwrap_or_default());
    *spot = Spot { at, facing, team: place.team.unwrap_or(0) % TEAMS };
}

pub(super) fn register(builder: &mut Builder) {
    builder
        .component::<Health>()
        .written_as(read_health)
        .component::<Blows>()
        .component::<Member>();
    builder
        .component::<Prize>()
        .placed(|prize: &mut Prize, place| prize.owner = place.team.unwrap_or(0));
    builder.component::<Spot>().placed(place_spot).component::<Keep>();
    builder.component::<Company>().implied::<Company, Spot>();
    builder.component::<Rampart>().written_as(check_rampart).implied::<Rampart, Spot>();
    builder.component::<Fixture>().implied::<Fixture, Spot>();
    builder
        .bundle::<((Health, Body, Mover, Pace, Sight), (Lookout, Orders, Errand, Weapon, Stance))>(
        );
}

/// What the viewer says about a unit. The engine's modules draw the rest.
pub(super) fn paint(view: &View, scene: &mut Scene) {
    let Some(id) = scene.subject() else { return };
    if let Some(health) = view.get::<Health>(id) {
        let squad = view.get::<Member>(id).map(|member| member.squad);
        let company = squad.and_then(|squad| view.get::<Company>(squad));
        let kind = company.map_or("Fixture", |it| view.asset::<PrototypeTable>().name(it.of));
        let left = health.full.saturating_sub(health.lost);
        scene
            .panel("Unit")
            .fact("kind", kind)
            .fact("health", format_args!("{left} of {}", health.full));
        scene.relate(view.get::<Errand>(id).and_then(Errand::target));
    }
    if let Some(squad) = view.get::<Squad>(id) {
        scene.relate(squad.members.iter().copied());
    }
}
