//! The lengths of short walks, where a small detour counts most.

use instep_core::{Draws, Fx, Random, fx};
use instep_space::{Cell, Terrain};

use super::yard::{Yard, ensure, sweep};

#[test]
fn a_short_walk_is_within_a_tenth_of_the_shortest_path() {
    let seeds = std::env::var("INSTEP_SEEDS").map_or(4, |seeds| seeds.parse().unwrap());
    sweep((0..seeds).collect(), |version, seed| {
        let mut draws = Draws::seeded(seed);
        let cell = |draws: &mut Draws| Cell::new(draws.below(64) as i32, draws.below(64) as i32);
        let (count, side) = [(500, 1), (150, 3), (40, 8), (900, 1)][seed as usize % 4];
        let mut block = |_| {
            let corner = cell(&mut draws);
            corner.through(corner.offset(draws.below(side) as i32, draws.below(side) as i32))
        };
        let blocked: std::collections::BTreeSet<Cell> = (0..count).flat_map(&mut block).collect();
        let terrain = Terrain::from_fn(64, 64, |cell| !blocked.contains(&cell));
        let empty = Yard::new(version, &terrain);
        for _ in 0..400 {
            let (from, reach) = (cell(&mut draws), 2 + draws.below(24));
            let [dx, dy] = [(); 2].map(|()| draws.below(2 * reach + 1) as i32 - reach as i32);
            let goal = from.offset(dx, dy);
            let Some(shortest) = terrain.shortest_path(from, goal) else { continue };
            let mut yard = empty.restored();
            let walker = yard.agent(from.centre(), fx!(0.4), fx!(0.25));
            yard.march(&[walker], goal.centre());
            let (mut at, mut walked) = (from.centre(), Fx::ZERO);
            yard.watch_until_ended(&[walker], true, shortest.ceil() * 6 + 10, |yard| {
                walked +=
                    std::mem::replace(&mut at, yard.place(walker)).distance(yard.place(walker));
                Ok(())
            })?;
            ensure(walked <= shortest * fx!(1.1), || {
                format!("{from} to {goal} is {shortest}, and it walked {walked}")
            })?;
        }
        Ok(())
    });
}
