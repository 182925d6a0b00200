//! What a team is shown of a building that it has seen, and sees no longer.

use instep::Looks;
use instep::prelude::*;
use instep::space::{Body, Cell, Footprint, Space, Terrain};
use instep::vision::{Sight, Vision};

use crate::dots::id;
use crate::screen::{Screen, options};

#[instep::component("tower")]
struct Tower(u8);

#[instep::command("deed")]
enum Deed {
    Go(Cell),
    Harm,
    Raze,
}

const NEAR: Cell = Cell { x: 26, y: 4 };
const FAR: Cell = Cell { x: 2, y: 4 };

fn place(mut spawner: Spawner) {
    spawner.spawn((Body::new(FAR.centre(), fx!(0.25), 0), Sight::new(6)));
    spawner.spawn((Footprint::new(Cell::new(28, 3), 2, 2), Tower(9)));
}

fn obey(
    deeds: Inputs<Deed>,
    mut scouts: Query<&mut Body>,
    mut towers: Query<&mut Tower>,
    mut spawner: Spawner,
) {
    for (_, deed) in deeds.iter() {
        match deed {
            Deed::Go(cell) => scouts.for_each(|scout| scout.set_at(cell.centre())),
            Deed::Harm => towers.for_each(|tower| tower.0 -= 1),
            Deed::Raze => spawner.despawn(id(2)),
        }
    }
}

fn show(_: &View, looks: &mut Looks) {
    looks.things::<(&Footprint, &Tower)>(|(footprint, tower)| {
        Some(footprint.thing().team(1).values([Fx::from_int(tower.0.into())]))
    });
}

#[test]
fn a_building_stays_as_it_was_last_seen_until_its_place_is_seen_again() {
    let game = Game::builder("fog").module(Space::new("map")).module(Vision::new());
    let game = game.component::<Tower>().on_start(place).system(Phase::Input, obey).looks(show);
    let (game, map) = (game.build().unwrap(), Terrain::from_fn(40, 8, |_| true).to_string());
    let setup = Setup::seeded(1).with_text("map", &Text::new("map", map).unwrap());
    let mut screen = Screen::alone(&game, game.start(setup).unwrap(), options());
    let story = [
        (Deed::Harm, None),
        (Deed::Go(NEAR), Some(8.0)),
        (Deed::Harm, Some(7.0)),
        (Deed::Go(FAR), Some(7.0)),
        (Deed::Harm, Some(7.0)),
        (Deed::Go(NEAR), Some(6.0)),
        (Deed::Go(FAR), Some(6.0)),
        (Deed::Raze, Some(6.0)),
        (Deed::Go(NEAR), None),
        (Deed::Go(FAR), None),
    ];
    for (step, (deed, health)) in story.into_iter().enumerate() {
        screen.give(deed);
        (0..25).for_each(|_| screen.draw());
        let shown = screen.mirror.row(id(2)).map(|row| screen.frame().values()[row][0]);
        assert_eq!(shown, health, "at step {step}");
    }
}
