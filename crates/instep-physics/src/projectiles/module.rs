//! The module that flies projectiles.

use std::ops::RangeInclusive;

use instep_core::{
    Builder, Error, Form, Fx, Id, Looks, Module, NO_TEAM, Phase, RulesVersion, Scene, Setup, Thing,
    Tone, View, fx,
};
use instep_orders::{Blow, Untargetable};

use super::flight::{despawn_spent, fly};
use super::launcher::{launch, sort_blows};
use super::projectile::Pierced;
use super::{Flight, Launcher, Projectile};
use crate::Allegiance;
use crate::module::{VERSIONS, require_physics};

/// The smallest that a projectile is drawn, in metres.
const DRAWN_RADIUS: Fx = fx!(0.12);

/// The module for [`Projectile`]s and [`Launcher`]s.
///
/// It comes after [`Physics`](crate::Physics), and after [`Errands`](instep_orders::Errands) if the game
/// has that. It comes before the modules that hear [`Impact`](crate::Impact) or
/// [`Strike`](instep_orders::Strike).
#[derive(Clone, Copy, Debug, Default)]
pub struct Projectiles;

impl Module for Projectiles {
    fn key(&self) -> &str {
        Blow::HEARER
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        VERSIONS
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, setup: &Setup) -> Result<(), Error> {
        require_physics(builder, "Projectiles")?;
        builder.component::<Projectile>().component::<Pierced>().check_restored(check).scene(paint);
        builder.component::<Allegiance>().placed(Allegiance::place);
        builder.looks(show);
        builder.system(Phase::Resolve, fly).system(Phase::Cleanup, despawn_spent);
        builder.report(super::events::Shot::report);
        match setup.version("orders").unwrap_or(RulesVersion::ABSENT) {
            RulesVersion::ABSENT => _ = builder.component::<Untargetable>(),
            RulesVersion::FIRST => {
                let cause = "`Projectiles` needs rules version 2 of `orders`, and the match has 1";
                return Err(Error::Incompatible(cause.to_owned()));
            }
            _ => {
                builder.component::<Launcher>().written_as(crate::forms::LauncherForm::read);
                builder.system(Phase::Tasks, sort_blows).system(Phase::Resolve, launch);
            }
        }
        Ok(())
    }
}

fn check(view: &View) -> Result<(), Error> {
    match view.iter::<(Id, &Pierced)>().find(|(_, pierced)| pierced.0.len() > usize::from(u8::MAX))
    {
        Some((id, _)) => {
            Err(Error::corrupt(format!("the projectile {id}"), "it has pierced over 255 bodies"))
        }
        None => Ok(()),
    }
}

impl Projectile {
    /// A disc of its team that faces the way it flies, to give a look to.
    pub fn thing(&self) -> Thing {
        let disc = Thing::disc(self.at, self.ammo.radius.max(DRAWN_RADIUS));
        disc.team(self.team.unwrap_or(NO_TEAM)).facing(self.velocity.angle())
    }
}

fn show(_: &View, looks: &mut Looks<'_>) {
    looks.things::<&Projectile>(|shot| Some(shot.thing()));
}

fn paint(view: &View, scene: &mut Scene) {
    let Some(shot) = scene.subject().and_then(|id| view.get::<Projectile>(id)) else { return };
    let end = match shot.ammo.flight {
        Flight::Lobbed => shot.aim,
        _ => shot.at + shot.velocity * shot.ticks_left,
    };
    scene.figure(None, Form::Outline(vec![shot.at, end]), Tone::Hint);
    let name = |id: Option<Id>| id.map_or("none".to_owned(), |id| id.to_string());
    let panel = scene.panel("Projectile");
    panel.fact("shooter", name(shot.shooter)).fact("target", name(shot.target));
    panel.fact("ticks left", shot.ticks_left.ceil());
    scene.relate(shot.shooter.into_iter().chain(shot.target));
}
