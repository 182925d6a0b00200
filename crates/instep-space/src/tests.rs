//! Pushes, target acquisition and queries, against all pairs of bodies.

use std::collections::BTreeMap;

use instep_core::{Draws, Fx, Id, Random, RunOptions, Vec2, VectorLevel, Workers, fx};

use crate::crowd::{Limits, METRE};
use crate::separation::{Push, Pushes};
use crate::target_acquisition::{Observer, each_enemy, find_enemies};
use crate::{Body, Crowd, MAX_RADIUS};

const LIMITS: Limits = Limits(1100 * METRE - 1, 530 * METRE - 1);

const LEVELS: [VectorLevel; 5] = [
    VectorLevel::Scalar,
    VectorLevel::Baseline,
    VectorLevel::Sse4,
    VectorLevel::Avx2,
    VectorLevel::Best,
];

/// Clumps of every density, at the map's edges, and 512 m apart, where 16 bits wrap.
fn bodies(seed: u64) -> Vec<(Id, Body)> {
    let mut draws = Draws::seeded(seed);
    let widest = *draws.pick(&[fx!(0.3), fx!(0.5), MAX_RADIUS]).unwrap();
    let mut bodies = Vec::new();
    for (x, y) in [(0, 0), (512, 0), (1024, 7), (0, 512), (40, 7), (110, 8), (1100, 530), (-9, 300)]
    {
        let spread = *draws.pick(&[Fx::ZERO, fx!(0.4), fx!(3), fx!(12), fx!(90)]).unwrap();
        for _ in 0..draws.below(120) {
            let at = Vec2::from_ints(x, y)
                + Vec2::new(draws.between(-spread, spread), draws.between(-spread, spread));
            let mut body = Body::new(
                at,
                draws.between(Fx::ZERO, widest * 2).min(widest),
                *draws.pick(&[0, 0, 1, 2, 40, 255]).unwrap(),
            );
            body.heading = (1u32 << draws.below(10)) as u8;
            body.stance = u8::from(body.heading != 0 && draws.below(3) == 0);
            bodies.push((Id::new(bodies.len() as u64 + 1).unwrap(), body));
        }
    }
    bodies.push((Id::new(u64::MAX).unwrap(), Body::new(Vec2::new(Fx::MAX, -Fx::MAX), widest, 0)));
    draws.shuffle(&mut bodies);
    bodies
}

fn index(crowd: &mut Crowd, bodies: &[(Id, Body)], chunk: usize, vector: VectorLevel) {
    let (ids, bodies): (Vec<_>, Vec<_>) = bodies.iter().copied().unzip();
    let chunks: Vec<_> = ids.chunks(chunk).zip(bodies.chunks(chunk)).collect();
    crowd.index(&chunks, LIMITS, Workers::new(&RunOptions::default().with_vector(vector)));
}

fn sight(id: Id) -> u8 {
    (id.get() % 9) as u8
}

fn place(body: &Body) -> (i64, i64) {
    let (x, y) = LIMITS.place(body.at);
    (x.into(), y.into())
}

fn sources(bodies: &[(Id, Body)]) -> Vec<(Id, Body)> {
    let mut cells = BTreeMap::<(i64, i64), Vec<(Id, Body)>>::new();
    bodies.iter().for_each(|one| {
        cells.entry((place(&one.1).0 / 64, place(&one.1).1 / 128)).or_default().push(*one)
    });
    for cell in cells.values_mut().filter(|cell| cell.len() > 8) {
        let sort = |(id, body): &(Id, Body)| (body.team % 2, id.get() % 4);
        cell.sort_by_key(|one| (sort(one), one.0));
        cell.dedup_by_key(|one| sort(one));
    }
    cells.into_values().flatten().collect()
}

fn by_all_pairs((id, body): &(Id, Body), sources: &[(Id, Body)]) -> (Push, Option<Id>) {
    let (mut sums, mut nearest) = ([0; 4], None);
    for (other, source) in sources {
        let (dx, dy) = (place(body).0 - place(source).0, place(body).1 - place(source).1);
        let square = (dx / 2).pow(2) + (dy / 2).pow(2);
        let girth = |body: &Body| 2 * i64::from(body.fine_radius()) + i64::from(body.stance);
        let touching = ((girth(body) + girth(source)) / 4).pow(2);
        let weight = (touching - square).clamp(0, 4096);
        let force = weight + 12 * (touching / 4 - square).clamp(0, 1024);
        let turn = body.heading.trailing_zeros().abs_diff(source.heading.trailing_zeros());
        let is_companion = body.heading != 0 && source.heading != 0 && turn.min(8 - turn) <= 2
            || body.heading == 0 && source.stance == 1;
        let force = force * i64::from(is_companion || body.stance == 0);
        sums = [
            sums[0] + dx * force,
            sums[1] + dy * force,
            sums[2] + weight * i64::from(is_companion),
            sums[3] + i64::from(square <= touching / 128),
        ];
        let square = (dx / 8).pow(2) + (dy / 8).pow(2);
        if source.team != body.team && square < (i64::from(sight(*id)) * 16).pow(2) {
            nearest = nearest.into_iter().chain([(square, *other)]).min();
        }
    }
    let [x, y, weight, stacked] = sums.map(|sum| i32::try_from(sum).unwrap());
    (Push::of_sums(x, y, weight, stacked), nearest.map(|(_, id)| id))
}

#[test]
fn every_instruction_set_agrees_with_all_pairs() {
    // One index serves all, since what its buffers held before must not show.
    let (mut crowd, mut pushes) = (Crowd::default(), Pushes::default());
    for seed in 0..24 {
        let bodies = bodies(seed);
        let sources = sources(&bodies);
        let expected: Vec<_> = bodies.iter().map(|one| by_all_pairs(one, &sources)).collect();
        for (level, chunk) in LEVELS.into_iter().zip([50, 4096, 1, 333, 64]) {
            index(&mut crowd, &bodies, chunk, level);
            pushes.solve(&crowd, &[], Workers::new(&RunOptions::default().with_vector(level)));
            for (&(id, body), expected) in bodies.iter().zip(&expected) {
                let observer = Observer::new(
                    &crowd,
                    &body,
                    sight(id),
                    Some(id.get() as u8).filter(|last| *last < 150),
                );
                let enemy = find_enemies(&crowd, &[observer])
                    .remove(0)
                    .filter(|_| observer.may_see_enemy(&crowd));
                let mut all = Vec::new();
                each_enemy(&crowd, observer, |enemy| {
                    all.push((enemy.square, crowd.members.id(enemy.slot)))
                });
                all.sort_unstable();
                assert!(all.is_sorted_by(|a, b| a < b));
                assert_eq!(all.first().map(|&(_, id)| id), expected.1);
                assert_eq!(
                    (pushes.find(&crowd, id, body.at), enemy.map(|enemy| enemy.id)),
                    *expected,
                    "{id} of seed {seed} on {level:?}"
                );
            }
        }
    }
}

#[test]
fn each_layer_is_pushed_and_capped_as_if_the_other_were_not_there() {
    let (mut crowd, mut pushes) = (Crowd::default(), Pushes::default());
    for seed in 0..12 {
        let (bodies, flies) = (bodies(seed), |id: &Id| id.get().is_multiple_of(2 + seed));
        let layers: (Vec<_>, Vec<_>) = bodies.iter().partition(|(id, _)| flies(id));
        let (air, ground) = (sources(&layers.0), sources(&layers.1));
        let push =
            |one: &(Id, Body)| by_all_pairs(one, if flies(&one.0) { &air } else { &ground }).0;
        let expected = Vec::from_iter(bodies.iter().map(push));
        for level in LEVELS {
            index(&mut crowd, &bodies, 200, level);
            let flies = Vec::from_iter(crowd.members.ids.iter().map(flies));
            pushes.solve(&crowd, &flies, Workers::new(&RunOptions::default().with_vector(level)));
            for (&(id, body), &expected) in bodies.iter().zip(&expected) {
                assert_eq!(
                    pushes.find(&crowd, id, body.at),
                    expected,
                    "{id} of {seed} on {level:?}"
                );
            }
        }
    }
}

#[test]
fn queries_are_exact_in_piles_and_off_the_map() {
    for seed in 0..24 {
        let (mut bodies, mut draws) = (bodies(seed), Draws::seeded(seed));
        let mut crowd = Crowd::default();
        index(&mut crowd, &bodies, 100, VectorLevel::Best);
        bodies.sort_by_key(|(id, _)| *id);
        for _ in 0..40 {
            let (from, to) =
                (draws.pick(&bodies).unwrap().1.at(), draws.pick(&bodies).unwrap().1.at());
            let radius = *draws
                .pick(&[fx!(-1), Fx::ZERO, fx!(0.7), fx!(20), from.distance(to), Fx::MAX])
                .unwrap();
            let inside = bodies
                .iter()
                .filter(|(_, body)| body.team != 1 && from.is_within(body.at(), radius));
            let found = crowd.within(from, radius, |found| found.body.team != 1);
            assert!(found.iter().map(|found| found.id).eq(inside.clone().map(|(id, _)| *id)));
            let nearest =
                inside.min_by_key(|(_, body)| (body.at() - from).length_key()).map(|(id, _)| *id);
            assert_eq!(
                crowd.nearest(from, radius, |found| found.body.team != 1).map(|found| found.id),
                nearest
            );
        }
    }
}
