//! One team's copy of the match, for drawing. It lives on one peer, and cannot change a hash.

use std::collections::BTreeMap;

use instep::Resync;
use instep::physics::Projectile;
use instep::prelude::*;
use instep::space::{Body, Cell};
use instep::vision::Fog;

use crate::agents::Worker;
use crate::shots::Landed;
use crate::v1;

/// How long a spark shows, in ticks.
const SPARK_TICKS: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    Worker,
    Soldier,
    Shot,
}

/// What a renderer would hold for an entity. It draws between `from` and `to`, by `Client::fraction`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sprite {
    /// Chosen once, when the entity first shows.
    pub model: Model,
    pub from: Vec2,
    pub to: Vec2,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Mirror {
    team: u8,
    pub sprites: BTreeMap<Id, Sprite>,
    /// Where shots have lately landed, and when.
    pub sparks: Vec<(Vec2, Tick)>,
}

impl Mirror {
    pub fn new(team: u8, view: &View) -> Mirror {
        let mut mirror = Mirror { team, sprites: BTreeMap::new(), sparks: Vec::new() };
        mirror.follow(view);
        mirror
    }

    fn follow(&mut self, view: &View) {
        let agents = view.iter::<(Id, &Body, Option<&Worker>)>().map(|(id, body, worker)| {
            (id, body.at(), if worker.is_some() { Model::Worker } else { Model::Soldier })
        });
        let shots = view.iter::<(Id, &Projectile)>().map(|(id, shot)| (id, shot.at()));
        let old_shots = view.iter::<(Id, &v1::Shot)>().map(|(id, shot)| (id, shot.at));
        let shots = shots.chain(old_shots).map(|(id, at)| (id, at, Model::Shot));
        let mut old = std::mem::take(&mut self.sprites);
        for (id, at, model) in agents.chain(shots) {
            let is_own = view.get::<Body>(id).is_some_and(|body| body.team == self.team);
            if is_own || self.sees(view, at) {
                let sprite = old.remove(&id).unwrap_or(Sprite { model, from: at, to: at });
                self.sprites.insert(id, Sprite { from: sprite.to, to: at, ..sprite });
            }
        }
    }

    fn sees(&self, view: &View, at: Vec2) -> bool {
        match view.derived::<Fog>() {
            Some(fog) => fog.sees(self.team, Cell::of(at)),
            None => v1::sees(view, self.team, at),
        }
    }
}

impl Watcher for Mirror {
    fn after_tick(&mut self, view: &View) {
        self.follow(view);
        self.sparks.retain(|&(_, tick)| view.tick().since(tick) < SPARK_TICKS);
        for landed in view.events::<Landed>() {
            if self.sees(view, landed.at) {
                self.sparks.push((landed.at, view.tick()));
            }
        }
    }

    /// An `Id` may now be another entity's, so no sprite can be kept.
    fn after_resync(&mut self, resync: &Resync<'_>) {
        *self = Mirror::new(self.team, resync);
    }
}
