//! What the module reports to the viewer and to `events`: each projectile's hit on an entity.

use instep_core::engine::sent;
use instep_core::{Id, Sent, Vec2, View};

use super::impact::Impact;

#[instep_core::event("instep.impact", sentence = Shot::sentence, attack(shooter, target))]
pub(super) struct Shot {
    shooter: Option<Id>,
    target: Id,
    projectile: Id,
    at: Vec2,
    damage: u32,
    is_splash: bool,
}

impl Shot {
    pub(super) fn report(view: &View) -> Vec<Shot> {
        let report = |impact: &Sent<Impact>| {
            let Impact { shooter, at, damage, splash, .. } = **impact;
            let (target, projectile) = impact.target().zip(impact.sender())?;
            Some(Shot { shooter, target, projectile, at, damage, is_splash: splash.is_some() })
        };
        sent(view).iter().filter_map(report).collect()
    }

    fn sentence(&self) -> String {
        let Shot { target, projectile, .. } = self;
        let means = if self.is_splash { "the blast of projectile" } else { "projectile" };
        match self.shooter {
            Some(shooter) => format!("{shooter} hit {target} with {means} {projectile}"),
            None => format!("{means} {projectile} hit {target}"),
        }
    }
}
