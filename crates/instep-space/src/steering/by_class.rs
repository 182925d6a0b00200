//! Steering with [`Locomotion`](crate::Locomotion): each class on its own ground, at the speed that the
//! ground and its pace allow, and forward if it has a heading.
//!
//! Movers of one class are copied out a block at a time, with that speed in place of their own, and
//! take the usual step.

use std::cell::RefCell;

use instep_core::{Fx, Id, Query, Rng, Tick, Vec2, Workers, prefetch, prefetch_all};

use super::Newest;
use super::block::{BLOCK, Block};
use super::pass::{Pass, Rows, Surroundings};
use crate::mover::Plight;
use crate::point::{ONE, SHIFT};
use crate::separation::Push;
use crate::{Body, Facing, MAX_CLASSES, Mover, MoverClass, Pace};

/// A mover that is this near to its aim has no way to face.
const AT_AIM: i32 = ONE / 64;
/// No aim is farther along an axis.
const MAX_AIM: i64 = (1 << 29) - 1;
/// A turn that has more ticks to go does not count toward being stuck.
const QUICK_TURN: u32 = 4;

type Columns = (
    &'static mut Body,
    &'static mut Mover,
    Option<&'static MoverClass>,
    Option<&'static mut Pace>,
    Option<&'static mut Facing>,
);

/// Copies of at most a block of agents.
#[derive(Default)]
struct Batch {
    ids: Vec<Id>,
    bodies: Vec<Body>,
    movers: Vec<Mover>,
}

/// A slow mover is allowed longer to get anywhere. That time must not count in full once it is fast.
#[inline]
fn forgive_slowness(mover: &mut Mover, before: Fx, after: Fx) {
    if mover.stall > 0 && after * 2 > before * 3 && after > Fx::ZERO {
        mover.stall = (before.max(Fx::ZERO) / after * i32::from(mover.stall)).floor() as u16;
    }
}

/// A copy of a mover, with the speed that it has in this tick.
#[inline]
fn paced(mut mover: Mover, pace: Option<&mut Pace>, stride: Fx, now: Tick) -> Mover {
    // At rest, its speed is not read and its stall counts something else.
    if mover.has_goal() || pace.is_some() {
        mover.speed *= stride;
    }
    if let Some(pace) = pace {
        let before = pace.speed();
        mover.speed = pace.apply(mover.speed, now);
        if mover.has_goal() {
            forgive_slowness(&mut mover, before, pace.speed());
        }
    }
    mover
}

/// Turns one of a block's agents, and sends it the way that it faces. Says whether that will take long.
#[inline]
fn turn(block: &mut Block, place: usize, facing: &mut Facing) -> bool {
    let (x, y, speed) = (block.aim_x[place], block.aim_y[place], block.speed[place]);
    if speed < 0 || x.abs().max(y.abs()) < AT_AIM {
        facing.turn_at_rest();
        return false;
    }
    let metres = |length: i32| Fx::from_bits(i64::from(length) << SHIFT);
    let room = Fx::from_int(block.room[place].max(0)) + Fx::HALF;
    let bend = facing.turn_on_the_way(Vec2::new(metres(x), metres(y)), metres(speed), room);
    let Some(bend) = bend else { return false };
    // Toward zero, so that a mirrored agent takes a mirrored step.
    let length = |metres: Fx| (metres.to_bits() / i64::from(ONE)).clamp(-MAX_AIM, MAX_AIM) as i32;
    (block.aim_x[place], block.aim_y[place]) = (length(bend.aim.x), length(bend.aim.y));
    block.speed[place] = length(bend.speed);
    bend.ticks_left > QUICK_TURN
}

pub(crate) fn steer_by_class(
    mut agents: Query<'_, Columns>,
    around: Surroundings<'_>,
    rng: Rng<'_>,
    workers: Workers<'_>,
) {
    let (instructions, now) = (workers.vector().instructions(), *around.now);
    agents.for_each_chunk(|chunk| {
        let (ids, (bodies, movers, classes, mut paces, facings)) = chunk.into_columns();
        let (mut pushes, first_slot) =
            (vec![Push::default(); ids.len()], around.crowd.first_slot(ids[0]));
        around.pushes.read(&around.crowd, first_slot, (ids, bodies), &mut pushes);
        let places: [u32; BLOCK] = std::array::from_fn(|place| place as u32);
        // Of each class, those who weigh the ground and those who go straight.
        let mut by_class: [[Vec<usize>; 2]; MAX_CLASSES] = Default::default();
        for row in 0..ids.len() {
            let goes_straight = paces.as_ref().is_some_and(|paces| paces[row].drill.goes_straight);
            let class = classes.map_or(0, |classes| classes[row].0.index());
            by_class[class][usize::from(goes_straight)].push(row);
        }
        // The headings, and for each place of the block whether it is in a long turn.
        let (turns, mut batch) = (RefCell::new((facings, [false; BLOCK])), Batch::default());
        let groups = by_class.iter().flat_map(|class| class.iter().zip([false, true]));
        for (rows, goes_straight) in groups.filter(|(rows, _)| !rows.is_empty()) {
            let ground = around.ground.of(classes.map(|classes| &classes[rows[0]]));
            let terrain = ground.class.as_ref().map_or(&*around.terrain, |map| &map.terrain);
            let mut pass = Pass::new((terrain, ground), &rng, now);
            if goes_straight {
                pass.guide.prefer_straight();
            }
            for rows in rows.chunks(BLOCK) {
                batch.ids.splice(.., rows.iter().map(|&row| ids[row]));
                batch.bodies.splice(.., rows.iter().map(|&row| bodies[row]));
                batch.movers.clear();
                // In a short loop of their own, the waits for memory overlap.
                let mut strides = [Fx::ONE; BLOCK];
                for (place, (body, &row)) in (0..BLOCK).zip(batch.bodies.iter().zip(rows)) {
                    let cell = body.at.cell();
                    strides[place] = ground.stride_at(cell);
                    pass.block.surround(place, pushes[row], ground.clearance(cell));
                    prefetch(movers, row);
                    paces.iter().for_each(|paces| prefetch_all(&paces[row..=row]));
                }
                for (&row, stride) in rows.iter().zip(strides) {
                    let pace = paces.as_mut().map(|paces| &mut paces[row]);
                    batch.movers.push(paced(movers[row], pace, stride, now));
                }
                let Batch { ids, bodies: moved, movers: copies } = &mut batch;
                let mut block_rows =
                    Rows { ids, bodies: moved, movers: copies, picked: &places[..rows.len()] };
                pass.run::<Newest>(&mut block_rows, instructions, |block| {
                    let (Some(facings), is_long) = &mut *turns.borrow_mut() else { return };
                    for (place, &row) in rows.iter().enumerate() {
                        is_long[place] = turn(block, place, &mut facings[row]);
                    }
                });
                let is_long = turns.borrow().1;
                for (place, &row) in rows.iter().enumerate() {
                    let (was, mover) = (&movers[row], &mut copies[place]);
                    let [left, entered] = [bodies[row], moved[place]].map(|body| body.at.cell());
                    if mover.has_goal() && mover.stall > 0 {
                        if mover.speed <= Fx::ZERO && was.speed > Fx::ZERO {
                            (mover.stall, mover.plight) = (0, Plight::None);
                        } else if is_long[place] && mover.stall > was.stall {
                            (mover.stall, mover.plight) = (was.stall, was.plight);
                        } else if left != entered && paces.is_none() {
                            forgive_slowness(
                                mover,
                                ground.stride_at(left),
                                ground.stride_at(entered),
                            );
                        }
                    }
                    (bodies[row], movers[row]) =
                        (moved[place], Mover { speed: was.speed, ..*mover });
                }
            }
        }
    });
}
