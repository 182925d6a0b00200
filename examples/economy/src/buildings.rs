//! Factories, which work through a queue, and palisades, which fall stake by stake.

use std::collections::VecDeque;

use instep::breakables::{Bounds, Definitions, Generation, Layout, Unit};
use instep::orders::Walls;
use instep::prelude::*;
use instep::space::{Cell, Footprint, Plots};

use crate::agents::{Health, Recruiter, Role};

/// The most recruits that wait in a factory.
pub const MAX_QUEUE: usize = 5;
const TRAINING_TICKS: u16 = 60;
const FACTORY_HEALTH: u16 = 300;
const STAKES: u32 = 5;

#[instep::state]
#[derive(Clone, Copy, Debug)]
pub enum Building {
    Factory,
    Palisade,
}

impl Building {
    pub fn cost(self) -> u32 {
        match self {
            Building::Factory => 50,
            Building::Palisade => 15,
        }
    }
}

#[instep::component("factory")]
pub struct Factory {
    pub team: u8,
    pub queue: VecDeque<Role>,
    /// How long it has worked on the first in the queue.
    pub ticks: u16,
}

impl Factory {
    pub fn bundle(team: u8) -> (Factory, Health) {
        (Factory { team, queue: VecDeque::new(), ticks: 0 }, Health(FACTORY_HEALTH))
    }

    pub fn footprint(at: Cell) -> Footprint {
        Footprint::new(at, 3, 3)
    }
}

/// A row of stakes, a cell each, that runs down the map.
#[instep::component("palisade")]
#[derive(Clone, PartialEq)]
pub struct Palisade {
    pub team: u8,
    pub top: Cell,
}

impl Layout for Palisade {
    fn count(&self) -> u32 {
        STAKES
    }

    fn bounds(&self, unit: Unit) -> Bounds {
        let min = self.top.offset(0, unit.0.cast_signed()).corner().extend(Fx::ZERO);
        Bounds { min, max: min + Vec3::from_ints(1, 1, 2) }
    }
}

/// A system parameter that places buildings.
#[instep::params]
pub struct Sites<'a> {
    definitions: Asset<'a, Definitions<Palisade>>,
    plots: Plots<'a>,
}

impl Sites<'_> {
    /// Places a building, unless something is in the way. Routes go round it from this tick on.
    pub fn place(&mut self, building: Building, at: Cell, team: u8) -> bool {
        match building {
            Building::Factory => {
                self.plots.spawn(Factory::footprint(at), Factory::bundle(team)).is_some()
            }
            Building::Palisade => {
                let palisade = Palisade { team, top: at };
                let definition = self.definitions.get("palisade").expect("the game defines it");
                let stakes = definition.lay_out(&palisade, Generation(0)).expect("they are few");
                let Some(footprint) = Walls::footprint(&palisade, &stakes) else { return false };
                self.plots.spawn(footprint, (palisade, stakes)).is_some()
            }
        }
    }
}

pub fn produce(mut factories: Query<(&mut Factory, &Footprint)>, mut recruiter: Recruiter) {
    for (factory, footprint) in factories.iter_mut() {
        let Some(&role) = factory.queue.front() else { continue };
        factory.ticks = factory.ticks.saturating_add(1);
        if factory.ticks >= TRAINING_TICKS {
            factory.ticks = 0;
            factory.queue.pop_front();
            recruiter.recruit(role, factory.team, footprint);
        }
    }
}
