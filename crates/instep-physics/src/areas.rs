//! Areas: shapes that tell who enters and leaves them.

use std::ops::RangeInclusive;

use instep_core::engine::sent;
use instep_core::{
    Angle, Builder, Derived, Emit, Error, Form, Id, Leaving, Module, Phase, Place, Query,
    RulesVersion, Scene, Setup, Spawner, Tone, View, With, Without,
};
use instep_space::{Body, Facing};

use crate::geometry::{Point, Region};
use crate::module::{VERSIONS, require_physics};
use crate::sides::Sides;
use crate::{AfterMove, Shape};

/// The work of placing an area, and of keeping one occupant.
const AREA_WORK: u64 = 16;
const OCCUPANT_WORK: u64 = 8;

/// Whose bodies an [`Area`] notices.
#[instep_core::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Teams {
    /// Every body.
    #[default]
    All,
    /// The bodies of one team.
    Only(u8),
    /// The bodies of all teams but one.
    Except(u8),
    /// The bodies of its carrier's team and its allies. An area that is not carried notices none.
    Allies,
    /// The bodies of teams that are neither its carrier's nor its allies. An area that is not carried
    /// notices all.
    Enemies,
}

#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Anchor {
    Map,
    OwnBody,
    Body(Id),
}

/// A shape that sends [`Entered`] and [`Left`] as bodies come and go. It blocks nothing.
///
/// A body is inside while its disc overlaps the shape. The entity is given [`Occupants`].
#[doc(alias("trigger", "sensor", "zone", "aura"))]
#[instep_core::component("instep.area")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Area {
    /// What it covers: on the map, or relative to its carrier.
    pub shape: Shape,
    /// Whose bodies it notices.
    pub teams: Teams,
    anchor: Anchor,
}

impl Area {
    /// An area that stays where it is on the map.
    pub fn fixed(shape: Shape) -> Area {
        Area { shape, teams: Teams::All, anchor: Anchor::Map }
    }

    /// An area that its own entity's body carries. The shape's (0, 0) is the body's centre, and
    /// its x axis is the body's [`Facing`], if it has one.
    pub fn carried(shape: Shape) -> Area {
        Area { anchor: Anchor::OwnBody, ..Area::fixed(shape) }
    }

    /// An area that another entity's body carries, so that one body can have several. It is empty
    /// while that entity has no body.
    pub fn carried_by(carrier: Id, shape: Shape) -> Area {
        Area { anchor: Anchor::Body(carrier), ..Area::fixed(shape) }
    }

    /// The same area, noticing only some teams.
    #[must_use]
    pub fn noticing(self, teams: Teams) -> Area {
        Area { teams, ..self }
    }

    /// A fixed area's (0, 0) goes to where its prototype is spawned.
    fn place(&mut self, place: &Place) {
        if self.anchor == Anchor::Map {
            self.shape =
                self.shape.placed(place.at.unwrap_or_default(), place.facing.unwrap_or_default());
        }
    }

    fn carrier(&self, own: Id) -> Option<Id> {
        match self.anchor {
            Anchor::Map => None,
            Anchor::OwnBody => Some(own),
            Anchor::Body(carrier) => Some(carrier),
        }
    }

    fn shape_on(&self, body: &Body, facing: Option<&Facing>) -> Shape {
        self.shape.placed(body.at(), facing.map_or(Angle::ZERO, |facing| facing.angle))
    }

    fn notices(&self, team: u8, carriers: Option<u8>, sides: &Sides<'_>) -> bool {
        match self.teams {
            Teams::All => true,
            Teams::Only(only) => team == only,
            Teams::Except(other) => team != other,
            Teams::Allies => sides.are_friends(carriers, team),
            Teams::Enemies => !sides.are_friends(carriers, team),
        }
    }
}

/// The bodies in an entity's [`Area`], as of the last Resolve phase. The module adds and removes it.
#[instep_core::component("instep.occupants")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occupants(Vec<Id>);

impl Occupants {
    /// Their entities, by rising `Id`. One may have been despawned since.
    pub fn ids(&self) -> &[Id] {
        &self.0
    }

    /// Whether an entity's body is among them.
    pub fn contains(&self, id: Id) -> bool {
        self.0.binary_search(&id).is_ok()
    }
}

/// A body has come into an area. It is sent in the Resolve phase, by area and then by body.
#[doc(alias("OnTriggerEnter", "CollisionStart"))]
#[instep_core::effect("instep.entered")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entered {
    /// The area's entity.
    pub area: Id,
    /// The body's entity.
    pub body: Id,
}

/// A body is no longer in an area. Each [`Entered`] is followed by one, even if the body or the area
/// is despawned, so either entity may be gone.
#[doc(alias("OnTriggerExit", "CollisionEnd"))]
#[instep_core::effect("instep.left")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Left {
    /// The area's entity.
    pub area: Id,
    /// The body's entity.
    pub body: Id,
}

/// What the module reports to the viewer and to `events`.
#[instep_core::event("instep.crossing", sentence = Crossing::sentence)]
struct Crossing {
    body: Id,
    area: Id,
    is_inside: bool,
}

impl Crossing {
    fn report(view: &View) -> Vec<Crossing> {
        let left = sent::<Left>(view).iter().map(|it| (it.body, it.area, false));
        let entered = sent::<Entered>(view).iter().map(|it| (it.body, it.area, true));
        left.chain(entered)
            .map(|(body, area, is_inside)| Crossing { body, area, is_inside })
            .collect()
    }

    fn sentence(&self) -> String {
        let verb = if self.is_inside { "entered" } else { "left" };
        format!("{} {verb} area {}", self.body, self.area)
    }
}

/// The module for [`Area`]s. It comes after [`Physics`](crate::Physics), and before the modules that
/// hear its effects.
#[derive(Clone, Copy, Debug, Default)]
pub struct Areas;

impl Module for Areas {
    fn key(&self) -> &str {
        "instep.areas"
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        VERSIONS
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
        require_physics(builder, "Areas")?;
        builder.component::<Area>().component::<Occupants>().check_restored(check).scene(paint);
        builder.written_as(crate::forms::AreaForm::read).placed(Area::place);
        builder.system(Phase::Resolve, open_and_close).system(Phase::Resolve, watch);
        builder.before_despawn(empty_despawned).report(Crossing::report);
        Ok(())
    }
}

/// Occupants are kept apart from the area, so that replacing or removing it loses no `Left`.
fn open_and_close(
    opened: Query<'_, Id, (With<Area>, Without<Occupants>)>,
    closed: Query<'_, (Id, &Occupants), Without<Area>>,
    mut left: Emit<'_, Left>,
    mut spawner: Spawner<'_>,
) {
    opened.iter().for_each(|area| spawner.insert(area, Occupants(Vec::new())));
    for (area, occupants) in closed.iter() {
        occupants.0.iter().for_each(|&body| left.send_from(area, Left { area, body }));
        spawner.remove::<Occupants>(area);
    }
}

fn empty_despawned(leaving: Leaving<'_>, areas: Query<'_, &Occupants>, mut left: Emit<'_, Left>) {
    for (area, occupants) in leaving.iter().filter_map(|id| Some((id, areas.get(id)?))) {
        occupants.0.iter().for_each(|&body| left.send_from(area, Left { area, body }));
    }
}

fn watch(
    mut areas: Query<'_, (Id, &Area, &mut Occupants)>,
    bodies: Query<'_, (&Body, Option<&Facing>)>,
    (colliders, sides): (Derived<'_, AfterMove>, Sides<'_>),
    (mut entered, mut left): (Emit<'_, Entered>, Emit<'_, Left>),
) {
    areas.for_each_emitting((&mut entered, &mut left), |(id, area, before), (entered, left)| {
        let carrier =
            area.carrier(id).map(|id| bodies.get(id).map(|(body, facing)| (id, body, facing)));
        let now = match carrier {
            Some(None) => Occupants(Vec::new()),
            _ => occupants(area, carrier.flatten(), before, (&colliders, &sides)),
        };
        if now != *before {
            let (gone, come) = (before.0.iter(), now.0.iter());
            for &body in gone.filter(|&&body| !now.contains(body)) {
                left.send(Left { area: id, body });
            }
            for &body in come.filter(|&&body| !before.contains(body)) {
                entered.send(Entered { area: id, body });
            }
            *before = now;
        }
    });
}

/// A body that has passed right through in this tick is inside for the tick, so no speed skips an area.
fn occupants(
    area: &Area,
    carrier: Option<(Id, &Body, Option<&Facing>)>,
    before: &Occupants,
    (colliders, sides): (&AfterMove, &Sides<'_>),
) -> Occupants {
    let (shape, drift) = carrier.map_or((area.shape, Point::ZERO), |(id, body, facing)| {
        (area.shape_on(body, facing), Point::of(colliders.velocity(id, body)))
    });
    let (own, team) = carrier.map(|(id, body, _)| (id, body.team)).unzip();
    let (region, bodies, mut inside) = (Region::of(shape), &colliders.bodies, Vec::new());
    let near = region.bounds.grown(bodies.widest + bodies.fastest + drift.length_bound());
    let work = AREA_WORK
        + bodies.each_in(near, |disc| {
            if !area.notices(disc.team, team, sides) {
                return;
            }
            let (at, radius) = (bodies.at(disc), bodies.radius(disc));
            let has_crossed = || {
                let step = bodies.step(disc) - drift;
                step != Point::ZERO
                    && region.is_crossed([at - step, at], radius)
                    && !before.contains(bodies.id(disc))
            };
            if near.nearest(at) == at && (region.overlaps_disc(at, radius) || has_crossed()) {
                inside.extend(Some(bodies.id(disc)).filter(|&id| Some(id) != own));
            }
        });
    colliders.meter.charge(work + OCCUPANT_WORK * inside.len() as u64);
    colliders.meter.allocate(8 * inside.len().saturating_sub(before.0.len()) as u64);
    inside.sort_unstable();
    Occupants(inside)
}

fn check(view: &View) -> Result<(), Error> {
    let mut areas = view.iter::<(Id, &Occupants)>();
    match areas.find(|(_, occupants)| !occupants.0.is_sorted_by(|one, next| one < next)) {
        Some((id, _)) => {
            Err(Error::corrupt(format!("the area {id}"), "its occupants are out of order"))
        }
        None => Ok(()),
    }
}

fn paint(view: &View, scene: &mut Scene) {
    for (id, area) in view.iter::<(Id, &Area)>() {
        let shape = match area.carrier(id).map(|id| (view.get(id), view.get(id))) {
            None => area.shape,
            Some((Some(body), facing)) => area.shape_on(body, facing),
            Some((None, _)) => continue,
        };
        scene.figure(id, Form::Outline(shape.outline()), Tone::Hint);
    }
    if let Some(occupants) = scene.subject().and_then(|id| view.get::<Occupants>(id)) {
        scene.panel("Area").fact("occupants", occupants.0.len());
        scene.relate(occupants.0.iter().copied());
    }
}
