//! One team's copy of the match, for drawing. It lives on one peer, and cannot change a hash.

use std::collections::BTreeMap;

use instep::Resync;
use instep::prelude::*;
use instep::space::{Body, Terrain};

use crate::agents::Worker;
use crate::fog::Fog;
use crate::shots::{Landed, Shot};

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
        let shots = view.iter::<(Id, &Shot)>().map(|(id, shot)| (id, shot.at, Model::Shot));
        let mut old = std::mem::take(&mut self.sprites);
        for (id, at, model) in agents.chain(shots) {
            if self.sees(view, at) {
                let sprite = old.remove(&id).unwrap_or(Sprite { model, from: at, to: at });
                self.sprites.insert(id, Sprite { from: sprite.to, to: at, ..sprite });
            }
        }
    }

    fn sees(&self, view: &View, at: Vec2) -> bool {
        view.derived::<Fog>().is_some_and(|fog| fog.is_seen(view.asset::<Terrain>(), self.team, at))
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
