//! Every kernel and every query, against all pairs of bodies.

use std::collections::BTreeMap;

use instep::engine::Workers;
use instep::{Draws, Fx, Id, Random, RunOptions, Vec2, VectorLevel, fx};

use super::scalar::to_push;
use super::{Crowd, Group, METRE, Push, fine};
use crate::{Body, MAX_RADIUS};

const LIMITS: (u32, u32) = (1100 * METRE - 1, 530 * METRE - 1);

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
            bodies.push((Id::new(bodies.len() as u64 + 1).unwrap(), body));
        }
    }
    bodies.push((Id::new(u64::MAX).unwrap(), Body::new(Vec2::new(Fx::MAX, -Fx::MAX), widest, 0)));
    draws.shuffle(&mut bodies);
    bodies
}

fn index(bodies: &[(Id, Body)], chunk: usize, vector: VectorLevel) -> Crowd {
    let groups = bodies
        .chunks(chunk)
        .map(|chunk| Group::new(chunk.iter().map(|&(id, body)| (id, body, sight(id))), LIMITS));
    Crowd::build(groups.collect(), LIMITS, Workers::new(&RunOptions::default().with_vector(vector)))
}

fn sight(id: Id) -> u8 {
    (id.get() % 9) as u8
}

fn place(body: &Body) -> (i64, i64) {
    (fine(body.at.x, LIMITS.0).into(), fine(body.at.y, LIMITS.1).into())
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
        let (square, touching) =
            (dx * dx + dy * dy, i64::from(body.fine_radius()) + i64::from(source.fine_radius()));
        let weight = ((touching * touching - square) / 4).clamp(0, 4096);
        let force = weight + 3 * (touching * touching / 4 - square).clamp(0, 4096);
        let turn = body.heading.trailing_zeros().abs_diff(source.heading.trailing_zeros());
        let is_companion = body.heading != 0 && source.heading != 0 && turn.min(8 - turn) <= 2;
        sums = [
            sums[0] + dx * force,
            sums[1] + dy * force,
            sums[2] + weight * i64::from(is_companion),
            sums[3] + i64::from(square == 0),
        ];
        if source.team != body.team
            && sight(*id) > 0
            && square <= (i64::from(sight(*id)) * 128).pow(2)
        {
            nearest = nearest.into_iter().chain([(square, *other)]).min();
        }
    }
    let [x, y, weight, stacked] = sums.map(|sum| i32::try_from(sum).unwrap());
    (to_push(x, y, weight, stacked), nearest.map(|(_, id)| id))
}

#[test]
fn every_instruction_set_agrees_with_all_pairs() {
    let levels = [
        VectorLevel::Scalar,
        VectorLevel::Baseline,
        VectorLevel::Sse4,
        VectorLevel::Avx2,
        VectorLevel::Best,
    ];
    for seed in 0..24 {
        let bodies = bodies(seed);
        let sources = sources(&bodies);
        let expected: Vec<_> = bodies.iter().map(|one| by_all_pairs(one, &sources)).collect();
        for (level, chunk) in levels.into_iter().zip([50, 4096, 1, 333, 64]) {
            let crowd = index(&bodies, chunk, level);
            for (&(id, body), expected) in bodies.iter().zip(&expected) {
                let slot = crowd.slot(None, 0, id, body.at).unwrap();
                assert_eq!(
                    (crowd.search_push(id, body.at), crowd.rival(slot).map(|rival| rival.0)),
                    *expected,
                    "{id} of seed {seed} on {level:?}"
                );
            }
        }
    }
}

#[test]
fn queries_are_exact_in_piles_and_off_the_map() {
    for seed in 0..24 {
        let (mut bodies, mut draws) = (bodies(seed), Draws::seeded(seed));
        let crowd = index(&bodies, 100, VectorLevel::Best);
        bodies.sort_by_key(|(id, _)| *id);
        for _ in 0..40 {
            let (from, to) = (draws.pick(&bodies).unwrap().1.at, draws.pick(&bodies).unwrap().1.at);
            let radius = *draws
                .pick(&[fx!(-1), Fx::ZERO, fx!(0.7), fx!(20), from.distance(to), Fx::MAX])
                .unwrap();
            let inside =
                bodies.iter().filter(|(_, body)| body.team != 1 && from.is_within(body.at, radius));
            let found = crowd.within(from, radius, |found| found.body.team != 1);
            assert!(found.iter().map(|found| found.id).eq(inside.clone().map(|(id, _)| *id)));
            let nearest =
                inside.min_by_key(|(_, body)| (body.at - from).length_key()).map(|(id, _)| *id);
            assert_eq!(
                crowd.nearest(from, radius, |found| found.body.team != 1).map(|found| found.id),
                nearest
            );
        }
    }
}
