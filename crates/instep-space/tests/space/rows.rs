//! Rows that move between the index and the step.

use instep_core::{Game, Id, Phase, Query, Setup, Spawner, Text, Vec2, fx};
use instep_space::{Body, Mover, Space, Terrain};

use crate::Command;

#[instep_core::component("tag")]
struct Tag;

fn heap(mut spawner: Spawner) {
    for number in 0..600 {
        let at = Vec2::new(
            fx!(8.01) + fx!(0.001) * (number % 25),
            fx!(8.01) + fx!(0.001) * (number / 25),
        );
        spawner.spawn((Body::new(at, fx!(0.4), 0), Mover::new(fx!(0.2))));
    }
}

fn tag_some(bodies: Query<(Id, &Body)>, mut spawner: Spawner) {
    bodies.iter().step_by(3).for_each(|(id, _)| spawner.insert(id, Tag));
}

#[test]
fn a_pile_is_pushed_alike_whether_or_not_its_rows_moved_since_the_index() {
    let places = |phase| {
        let game = Game::<Command>::builder("yard").module(Space::new("map")).component::<Tag>();
        let game = game.on_start(heap).system(phase, tag_some).build().unwrap();
        let map = Text::new("map", Terrain::from_fn(16, 16, |_| true).to_string()).unwrap();
        let mut sim = game.start(Setup::seeded(1).with_text("map", &map)).unwrap();
        let before: Vec<Vec2> = sim.iter::<&Body>().map(Body::at).collect();
        sim.step(&[]).unwrap();
        let after: Vec<Vec2> = sim.iter::<&Body>().map(Body::at).collect();
        assert_ne!(before, after);
        after
    };
    assert_eq!(places(Phase::Think), places(Phase::Cleanup));
}
