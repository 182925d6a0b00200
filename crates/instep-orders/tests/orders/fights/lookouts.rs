//! Whom a lookout finds.

use instep_core::{Draws, Fx, Id, Random, Vec2, fx};
use instep_space::{Body, Cell, Footprint, Ground, Lookout, Terrain};

use super::arena::Deed::{Build, Despawn, Hide, Plant, Spawn};
use super::arena::{Arena, Brain, Fighter, fighter, grid, id, require, sweep};

fn rival(arena: &Arena) -> Option<Id> {
    arena.0.get::<Lookout>(id(1)).unwrap().rival()
}

#[test]
fn a_soldier_fights_the_nearest_rival_that_it_can_see_and_may_attack() {
    let cases =
        grid(&["wall", "building", "cloak"], &[fx!(2.5), fx!(5)], &[fx!(0.2), fx!(1), fx!(2.5)]);
    sweep(&cases, |rules, (screen, near, farther)| {
        let map = Terrain::from_fn(30, 20, |cell| cell.x != 10 || screen != "wall");
        let mut arena = Arena::new(
            rules,
            &map,
            [
                Spawn(Fighter { brain: Brain::Soldier, ..fighter(fx!(9), fx!(9.5), 0) }),
                Spawn(fighter(fx!(9) + near, fx!(9.5), 1)),
                Spawn(fighter(fx!(9), fx!(9.5) + near + farther, 1)),
                Build(Footprint::new(
                    Cell::new(10, 0),
                    1,
                    if screen == "building" { 20 } else { 0 },
                )),
                Hide(id(if screen == "cloak" { 2 } else { 4 })),
            ],
        );
        arena.run(8);
        require(rival(&arena) == Some(id(3)), rival(&arena))?;
        arena.run(80);
        let blows = arena.blows();
        require(!blows.is_empty() && blows.iter().all(|blow| blow.target == id(3)), blows)
    });
}

#[test]
fn a_lookout_agrees_with_trying_every_body_among_walls_and_water() {
    sweep(&Vec::from_iter(0..150), |rules, seed| {
        let mut draws = Draws::seeded(seed);
        let (eye, walls) = (Cell::new(12, 12), 2 + draws.below(8));
        let map = Terrain::from_fn(24, 24, |cell| cell == eye || draws.below(walls) != 0)
            .with_water(|cell| cell != eye && draws.below(8) == 0);
        let mut anywhere =
            |side| Vec2::new(draws.between(Fx::ZERO, side), draws.between(Fx::ZERO, side));
        let at = eye.corner() + Vec2::new(fx!(0.4), fx!(0.4)) + anywhere(fx!(0.2));
        let rivals = Vec::from_iter((0..80).map(|_| Body::new(anywhere(fx!(24)), fx!(0.01), 1)));
        let watcher = Spawn(Fighter { radius: fx!(0.1), ..fighter(at.x, at.y, 0) });
        let screen = Build(Footprint::new(Cell::new(13, 6 + seed as i32 % 8), 1, 6));
        let mut arena = Arena::new(
            rules,
            &map,
            [watcher].into_iter().chain(rivals.iter().copied().map(Plant)).chain([screen]),
        );
        arena.run(16);
        let (at, ground) = (arena.place(1), arena.0.derived::<Ground>().unwrap());
        let seen = rivals.iter().filter(|rival| ground.has_line_of_sight(at, rival.at()));
        let least = seen.map(|rival| at.distance(rival.at())).min().unwrap_or(Fx::MAX);
        // It measures in sixteenths of a metre.
        let Some(found) = rival(&arena) else { return require(least >= fx!(8), least) };
        let found = arena.place(found.get());
        require(ground.has_line_of_sight(at, found), "it is hidden")?;
        require(at.distance(found) <= least + fx!(0.125), (found, least))
    });
}

#[test]
fn water_hides_nothing_unless_it_is_built_over() {
    sweep(&[1, 3, 6], |rules, width| {
        let map = Terrain::from_fn(30, 20, |_| true)
            .with_water(|cell| (10..10 + width).contains(&cell.x));
        let far_bank = Cell::new((10 + width).into(), 9).centre();
        let mut arena = Arena::new(
            rules,
            &map,
            [Spawn(fighter(fx!(9.5), fx!(9.5), 0)), Spawn(fighter(far_bank.x, far_bank.y, 1))],
        );
        let pier = Build(Footprint::new(Cell::new(10, 8), 1, 3));
        for (deed, seen) in
            [(None, Some(id(2))), (Some(pier), None), (Some(Despawn(id(3))), Some(id(2)))]
        {
            arena.step(deed);
            arena.run(8);
            require(rival(&arena) == seen, seen)?;
            require(
                !arena.0.derived::<Ground>().unwrap().has_clear_way(arena.place(1), far_bank),
                "dry",
            )?;
        }
        Ok(())
    });
}
