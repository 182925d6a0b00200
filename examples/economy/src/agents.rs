//! Workers and soldiers: what each is made of, and how they come and go.

use instep::orders::{Errand, Weapon};
use instep::prelude::*;
use instep::space::{Body, Footprint, Mover};
use instep::tasks::Orders;
use instep::trees::Forest;

pub const AGENT_HEALTH: u16 = 20;

#[instep::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Worker,
    Soldier,
}

impl Role {
    pub fn cost(self) -> u32 {
        match self {
            Role::Worker => 10,
            Role::Soldier => 20,
        }
    }
}

#[instep::component("health")]
pub struct Health(pub u16);

#[instep::component("worker")]
#[derive(Default)]
pub struct Worker {
    pub load: u16,
}

/// A system parameter of the game's own, for whatever makes agents.
#[instep::params]
pub struct Recruiter<'a> {
    forest: Asset<'a, Forest>,
    rng: Rng<'a>,
    spawner: Spawner<'a>,
}

impl Recruiter<'_> {
    /// Spawns an agent within a building. `Space` then lifts it to the nearest open cell.
    pub fn recruit(&mut self, role: Role, team: u8, building: &Footprint) {
        let at = building.centre() + self.rng.angle().direction();
        let agent = self.spawner.spawn((
            Body::new(at, fx!(0.4), team),
            Mover::new(fx!(0.2)),
            Errand::default(),
            Health(AGENT_HEALTH),
        ));
        match role {
            Role::Worker => self.spawner.insert(agent, (Orders::obedient(), Worker::default())),
            Role::Soldier => {
                let mind = self.forest.mind(self.forest.main().expect("there is one tree"));
                self.spawner.insert(agent, (Orders::with_tree(), mind, Weapon::new(fx!(6), 4, 16)));
            }
        }
    }
}

pub fn bury(living: Query<(Id, &Health)>, mut spawner: Spawner) {
    for (id, health) in living.iter() {
        if health.0 == 0 {
            spawner.despawn(id);
        }
    }
}
