//! One pass over every mover, a block at a time. Each version of the rules says what a block does.

use fearless_simd::{Level, dispatch};
use instep_core::{Asset, Derived, Id, Now, Query, Random, Rng, Tick, Workers, prefetch_all};

use super::block::{BLOCK, Block, LaneSet};
use crate::guide::Guide;
use crate::separation::{Push, Pushes};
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

/// At most a block of agents, among others in their columns.
pub(crate) struct Rows<'a> {
    pub(super) ids: &'a [Id],
    pub(super) bodies: &'a mut [Body],
    pub(super) movers: &'a mut [Mover],
    /// The row of each place in the block.
    pub(super) picked: &'a [u32],
}

impl Rows<'_> {
    #[inline(always)]
    pub(crate) fn count(&self) -> usize {
        self.picked.len()
    }

    #[inline(always)]
    pub(crate) fn at(&mut self, place: usize) -> (Id, &mut Body, &mut Mover) {
        let row = self.picked[place] as usize;
        (self.ids[row], &mut self.bodies[row], &mut self.movers[row])
    }

    #[inline(always)]
    pub(crate) fn for_each(&mut self, mut visit: impl FnMut(usize, &mut Body, &mut Mover)) {
        // Of one length, so that one test of a row serves for both.
        let (movers, bodies) = (&mut self.movers[..self.bodies.len()], &mut *self.bodies);
        for (place, &row) in (0..BLOCK).zip(self.picked) {
            visit(place, &mut bodies[row as usize], &mut movers[row as usize]);
        }
    }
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
    /// Those of at most a block of agents who need a step.
    #[inline(always)]
    fn pick((bodies, _): (&[Body], &[Mover]), _: &[Push; BLOCK], _: &[u8; BLOCK]) -> LaneSet {
        LaneSet::first(bodies.len())
    }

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
    pub(crate) fn load(&mut self, rows: &mut Rows<'_>) {
        rows.for_each(|place, body, mover| self.block.load(place, body, mover));
        self.block.measure_all_rooms();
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
        // The rows of those whose pushes are in the block.
        let (mut waiting, mut count) = ([0; BLOCK], 0);
        let (mut read, mut clearances) = ([Push::default(); BLOCK], [0; BLOCK]);
        for start in (0..ids.len()).step_by(BLOCK) {
            let rows = start..ids.len().min(start + BLOCK);
            // A processor drops hints that come too many at once, so these come in two lots.
            let [first, middle, end] =
                [4, 5, 6].map(|halves| ids.len().min(start + halves * BLOCK / 2));
            let mut picked = dispatch!(instructions.unwrap_or(Level::baseline()), _simd => {
                let (slot, bodies) = (first_slot.saturating_add(start), &bodies[rows.clone()]);
                let cells = ground.clearance.find_each(bodies.iter().map(|body| body.at));
                pushes.read(crowd, slot, (&ids[rows.clone()], bodies), &mut read);
                clearances = ground.clearance.at_each(&cells);
                prefetch_all(&movers[first..middle]);
                prefetch_all(&ids[first..end]);
                R::pick((bodies, &movers[rows]), &read, &clearances)
            });
            prefetch_all(&movers[middle..end]);
            prefetch_all(&bodies[first..end]);
            loop {
                for (free, place) in (count..BLOCK).zip(&mut picked) {
                    waiting[free] = (start + place) as u32;
                    pass.block.surround(free, read[place % BLOCK], clearances[place % BLOCK]);
                    count = free + 1;
                }
                if count == 0 || count < BLOCK && start + BLOCK < ids.len() {
                    break;
                }
                let picked = &waiting[..std::mem::take(&mut count)];
                pass.run::<R>(&mut Rows { ids, bodies, movers, picked }, instructions, |_| {});
            }
        }
    });
}
