//! One pass over every mover, a block at a time. Each version of the rules says what a block does.

use fearless_simd::{Level, dispatch};
use instep_core::{Asset, Derived, Id, Now, Query, Random, Rng, Tick, Workers, prefetch};

use super::block::{BLOCK, Block};
use crate::guide::Guide;
use crate::separation::Pushes;
use crate::{Body, Crowd, Ground, Mover, Terrain};

pub(crate) type Movers<'a> = Query<'a, (&'static mut Body, &'static mut Mover)>;

/// What steering reads.
#[instep_core::params]
pub(crate) struct Surroundings<'a> {
    pub(super) terrain: Asset<'a, Terrain>,
    pub(super) ground: Derived<'a, Ground>,
    pub(super) crowd: Derived<'a, Crowd>,
    pub(super) pushes: Derived<'a, Pushes>,
    pub(super) now: Now,
}

/// At most a block of agents.
pub(crate) struct Rows<'a> {
    pub(crate) ids: &'a [Id],
    pub(crate) bodies: &'a mut [Body],
    pub(crate) movers: &'a mut [Mover],
}

/// One chunk's work.
pub(crate) struct Pass<'a> {
    pub(crate) terrain: &'a Terrain,
    pub(crate) ground: &'a Ground,
    pub(crate) guide: Guide<'a>,
    pub(crate) block: Block,
    rng: &'a Rng<'a>,
    pub(crate) now: Tick,
}

pub(crate) trait Rules {
    /// Moves a block's agents. `compute_step` works out the steps of a block's first so many.
    fn run(pass: &mut Pass<'_>, rows: &mut Rows<'_>, compute_step: impl Fn(&mut Block, usize));
}

impl<'a> Pass<'a> {
    #[inline(always)]
    pub(super) fn new(
        (terrain, ground): (&'a Terrain, &'a Ground),
        rng: &'a Rng<'a>,
        now: Tick,
    ) -> Pass<'a> {
        Pass { terrain, ground, guide: Guide::new(ground), block: Block::new(), rng, now }
    }

    #[inline(always)]
    pub(crate) fn load(&mut self, rows: &Rows<'_>) {
        let (clearance, agents) = (&self.ground.clearance, rows.bodies.iter().zip(&*rows.movers));
        for (place, (body, mover)) in (0..BLOCK).zip(agents) {
            prefetch(rows.movers, place + 2 * BLOCK);
            self.block.load(place, body, mover);
        }
        for place in 0..BLOCK {
            prefetch(rows.bodies, place + 3 * BLOCK);
            prefetch(rows.ids, place + 3 * BLOCK);
            self.block.measure_room(place, clearance);
        }
    }

    /// Bodies on nearly the same point cannot push each other apart, so they are kicked.
    #[inline(always)]
    pub(crate) fn kick(&self, id: Id) -> [i32; 2] {
        let bits = self.rng.of(id, "instep.unstack").bits();
        [bits as i16, (bits >> 16) as i16].map(|side| i32::from(side / 4))
    }

    /// `adjust` may change each one's aim and speed, just before its step is worked out.
    pub(super) fn run<R: Rules>(
        &mut self,
        rows: &mut Rows<'_>,
        instructions: Option<Level>,
        adjust: impl Fn(&mut Block),
    ) {
        match instructions {
            Some(level) => dispatch!(level, simd => {
                R::run(self, rows, #[inline(always)] |block, count| {
                    adjust(block);
                    block.compute_steps(simd, count)
                })
            }),
            None => R::run(self, rows, |block, count| {
                adjust(block);
                (0..count).for_each(|place| block.compute_step(place))
            }),
        }
    }
}

pub(crate) fn move_all<R: Rules>(
    mut agents: Movers<'_>,
    around: &Surroundings<'_>,
    rng: &Rng<'_>,
    workers: Workers<'_>,
) {
    let Surroundings { terrain, ground, crowd, pushes, now } = around;
    let instructions = workers.vector().instructions();
    agents.for_each_chunk(|agents| {
        let (ids, (bodies, movers)) = agents.into_columns();
        let first_slot = crowd.first_slot(ids[0]);
        let mut pass = Pass::new((terrain, ground), rng, **now);
        for start in (0..ids.len()).step_by(BLOCK) {
            let rows = start..ids.len().min(start + BLOCK);
            let next = bodies[rows.end..].iter().take(BLOCK);
            next.for_each(|body| ground.clearance.prefetch(body.at.cell()));
            let mut rows = Rows {
                ids: &ids[rows.clone()],
                bodies: &mut bodies[rows.clone()],
                movers: &mut movers[rows],
            };
            pushes.read(
                crowd,
                first_slot.saturating_add(start),
                (rows.ids, rows.bodies),
                |place, push| pass.block.push(place % BLOCK, push),
            );
            pass.run::<R>(&mut rows, instructions, |_| {});
        }
    });
}
