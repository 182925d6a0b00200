//! Single queries whose answers are known.

use instep_behavior::{Forest, Leaf, Nodes, Sketch, Status, Trees};
use instep_breakable::{Bounds, Layout, Unit};
use instep_core::{Angle, Form, Fx, Game, Phase, Query, Vec2, fx};
use instep_core::{Asset, Derived, Error, Spawner};
use instep_physics::{
    AfterMove, Ammo, Area, Areas, Collider, Colliders, Layers, MAX_REACH, Physics, Projectile,
    Projectiles, Shape,
};
use instep_space::{Body, Cell, Footprint, Ground, Space, Terrain};

use crate::game::{Command, Field, GONE, RUBBLE, Slabs, at, game, id, setup, soldier};

#[test]
fn a_ray_gives_the_place_and_the_normal() {
    let field = Field::new(|cell| cell.x == 20, [Command::Stand(soldier(10.0, 5.0, 1))]);
    let ray = |from, to| {
        let contact = field.colliders().ray(from, to, Layers::SOLID, |_| true).unwrap();
        (contact.collider, contact.point, contact.normal, contact.distance)
    };
    let (body, left) = (Collider::Body { id: id(1), team: 1 }, at(-1.0, 0.0));
    assert_eq!(ray(at(2.0, 5.0), at(18.0, 5.0)), (body, at(9.5, 5.0), left, fx!(7.5)));
    let wall = Collider::Terrain(Cell::new(20, 8));
    assert_eq!(ray(at(4.0, 8.5), at(36.0, 8.5)), (wall, at(20.0, 8.5), left, fx!(16)));
    let top = (Collider::Edge, at(4.0, 0.0), at(0.0, 1.0), fx!(8));
    assert_eq!(ray(at(4.0, 8.0), Vec2::new(fx!(4), -MAX_REACH + fx!(8))), top);
    assert_eq!(ray(at(4.0, 8.0), Vec2::new(fx!(4), -Fx::MAX)).0, Collider::Edge);
    assert_eq!(ray(Vec2::new(Fx::MAX, -Fx::MAX), Vec2::new(-Fx::MAX, Fx::MAX)).0, Collider::Edge);
    // Just between two cells of a flat wall, from above and from below.
    for from in [at(16.0, 4.0), at(16.0, 12.0)] {
        let (_, point, normal, _) = ray(from, at(20.0, 8.0) * 2 - from);
        assert_eq!((point, normal), (at(20.0, 8.0), left));
    }
}

#[test]
fn nothing_slips_between_cells_that_meet_at_a_corner() {
    let field = Field::new(|cell| cell.x + cell.y == 19, []);
    for (from, to) in [(at(5.0, 5.0), at(15.0, 15.0)), (at(15.0, 15.0), at(5.0, 5.0))] {
        let contact = field.colliders().ray(from, to, Layers::WALLS, |_| true).unwrap();
        assert!(contact.point.is_within(at(10.0, 10.0), fx!(0.0001)), "{contact:?}");
        assert!(contact.normal.is_within((from - to).with_length(Fx::ONE), fx!(0.0001)));
    }
}

#[test]
fn a_ricochet_leaves_its_wall_and_a_disc_fits_a_gap_of_its_width() {
    let field = Field::new(|cell| cell.x == 20 && cell.y != 30, []);
    let sweep =
        |from, to, radius| field.colliders().sweep(from, to, radius, Layers::WALLS, |_| true);
    for (from, back) in [(at(15.3, 3.1), at(15.0, 20.0)), (at(25.3, 3.1), at(25.0, 20.0))] {
        let contact = sweep(from, at(20.5, 9.7), Fx::ZERO).unwrap();
        assert_eq!(sweep(contact.point, back, Fx::ZERO), None);
    }
    assert_eq!(sweep(at(10.0, 30.5), at(30.0, 30.5), Fx::HALF), None);
    assert!(sweep(at(10.0, 30.5), at(30.0, 30.5), fx!(0.5001)).is_some());
}

#[test]
fn a_tie_goes_to_the_lowest_id() {
    for side in [0.25, -0.25] {
        let bodies = [side, -side].map(|side| Command::Stand(soldier(10.0, 10.0 + side, 0)));
        let field = Field::open(bodies);
        let contact =
            field.colliders().ray(at(1.0, 10.0), at(20.0, 10.0), Layers::BODIES, |_| true);
        assert_eq!(contact.unwrap().collider.id(), Some(id(1)));
    }
}

#[test]
fn touching_is_not_overlapping() {
    let field = Field::new(|_| true, [Command::Stand(soldier(10.0, 10.0, 0))]);
    let count = |shape, layers| field.colliders().overlap(shape, layers, |_| true).len();
    assert_eq!(count(Shape::between(at(4.0, 5.0), at(2.0, 2.0)), Layers::WALLS), 6);
    assert_eq!(count(Shape::between(at(0.0, 0.0), at(1.0, 1.0)), Layers::WALLS), 1);
    assert_eq!(count(Shape::circle(at(5.0, 5.0), Fx::ONE), Layers::WALLS), 4);
    assert_eq!(count(Shape::circle(at(5.5, 5.5), Fx::ZERO), Layers::WALLS), 1);
    let quarter = Shape::cone(at(5.0, 5.0), Fx::ONE, Angle::ZERO, Angle::QUARTER_TURN);
    assert_eq!(count(quarter, Layers::WALLS), 2);
    assert_eq!(count(Shape::circle(at(8.0, 10.0), fx!(1.5)), Layers::BODIES), 0);
    assert_eq!(count(Shape::circle(at(8.0, 10.0), fx!(1.5001)), Layers::BODIES), 1);
}

#[test]
fn units_stand_in_for_a_breakables_footprint_as_they_fall() {
    let slab = (at(10.25, 5.0), at(10.5, 6.0));
    let mut field = Field::open([Command::Fence(Slabs(vec![slab; 2]))]);
    let met = |field: &Field, layers| {
        let contact = field.colliders().ray(at(2.0, 5.5), at(18.0, 5.5), layers, |_| true);
        contact.map(|contact| (contact.collider.unit().unwrap().0, contact.point))
    };
    assert_eq!(met(&field, Layers::SOLID), Some((0, at(10.25, 5.5))));
    field.step([Command::Raise(id(1), Unit(0), GONE), Command::Raise(id(1), Unit(1), RUBBLE)]);
    assert_eq!(met(&field, Layers::SOLID), None);
    assert_eq!(met(&field, Layers::RUBBLE), Some((1, at(10.25, 5.5))));
}

#[test]
fn water_follows_a_bridge_and_a_flood_as_the_ground_does() {
    let mut field =
        Field::on(&Terrain::from_fn(20, 9, |_| true).with_water(|cell| cell.x == 6), []);
    let (from, to) = (at(2.5, 3.5), at(16.5, 3.5));
    let lay = |x, surface: &str| Command::Lay(Cell::new(x, 3), 2, 1, surface.to_owned());
    for (command, water) in [
        (lay(5, "road"), None),
        (lay(12, "water"), Some(12)),
        (lay(11, "ground"), Some(13)),
        (Command::Despawn(id(1)), Some(6)),
    ] {
        field.step([command]);
        let restored = field.0.restore(&field.0.snapshot()).unwrap();
        for colliders in [
            field.0.derived::<Colliders>().unwrap(),
            field.colliders(),
            restored.derived().unwrap(),
        ] {
            let met = colliders.ray(from, to, Layers::WATER, |_| true).map(|it| it.collider);
            assert_eq!(met, water.map(|x| Collider::Water(Cell::new(x, 3))));
        }
        assert_eq!(field.0.derived::<Ground>().unwrap().has_clear_way(from, to), water.is_none());
    }
}

#[test]
fn after_move_has_the_step_even_of_a_body_whose_row_has_moved() {
    let drifters =
        (0..6).map(|row| Command::Drift(soldier(5.0, f64::from(5 + 3 * row), 0), at(2.0, 0.25)));
    let mut field =
        Field::open(drifters.chain([Command::Drift(soldier(5.0, 40.0, 0), at(12.0, 0.0))]));
    field.step([Command::Unsettle(id(1)), Command::Unsettle(id(4))]);
    let (before, after) = (field.0.derived::<Colliders>().unwrap(), field.colliders());
    let is_at = |colliders: &Colliders, point| {
        !colliders.overlap(Shape::circle(point, Fx::ZERO), Layers::BODIES, |_| true).is_empty()
    };
    let (old, new) = (at(7.0, 5.25), at(9.0, 5.5));
    assert_eq!([is_at(before, old), is_at(before, new)], [true, false]);
    assert_eq!([is_at(after, old), is_at(after, new)], [false, true]);
    let mut copy = AfterMove::default();
    copy.clone_from(after);
    for number in 1..=6 {
        assert_eq!(copy.velocity(id(number), field.body(number)), at(2.0, 0.25), "{number}");
    }
    assert_eq!(after.velocity(id(7), field.body(7)), Vec2::ZERO, "a teleport");
}

#[instep_core::component("range_finder")]
struct RangeFinder(Option<Fx>);

#[test]
fn the_fast_path_can_cast_in_a_game_with_no_orders_or_breakables() {
    fn measure(mut finders: Query<(&Body, &mut RangeFinder)>, colliders: Derived<Colliders>) {
        finders.for_each(|(body, finder)| {
            let wall = colliders.ray(body.at(), body.at() + at(32.0, 0.0), Layers::WALLS, |_| true);
            finder.0 = wall.map(|wall| wall.distance);
        });
    }
    fn place(mut spawner: Spawner) {
        spawner.spawn((soldier(2.0, 2.5, 0), RangeFinder(None)));
        spawner.spawn(Footprint::new(Cell::new(10, 2), 1, 1));
        spawner.spawn(Projectile::new(Ammo::straight(Fx::ONE, fx!(9)), at(1.0, 9.0), at(9.0, 9.0)));
        spawner.spawn(Area::fixed(Shape::circle(at(9.0, 9.0), Fx::ONE)));
    }
    let game = Game::<Command>::builder("plain").module(Space::new("map")).module(Physics::new());
    let game = game.module(Projectiles).module(Areas).component::<RangeFinder>();
    let game = game.on_start(place).system(Phase::Think, measure).build().unwrap();
    let mut sim = game.start(setup(&Terrain::from_fn(40, 40, |_| true))).unwrap();
    sim.step(&[]).unwrap();
    assert_eq!(sim.get::<RangeFinder>(id(1)).unwrap().0, Some(fx!(8)));
    let scene = sim.scene();
    let form =
        |number| scene.figures().iter().find(|it| it.id == Some(id(number))).map(|it| &it.form);
    assert!(matches!(form(3), Some(Form::Disc(centre, _)) if *centre == at(2.0, 9.0)));
    assert!(matches!(form(4), Some(Form::Outline(points)) if points[0] == at(10.0, 9.0)));
}

#[instep_core::row]
struct Surveyor<'a> {
    body: &'a Body,
    finder: &'a mut RangeFinder,
}

#[test]
fn a_trees_leaf_can_cast() {
    fn survey(me: &mut Surveyor<'_>, world: &Derived<'_, Colliders>, _: &mut Leaf<'_>) -> Status {
        let wall = world.sweep(me.body.at(), at(2.0, 30.0), Fx::HALF, Layers::WALLS, |_| true);
        me.finder.0 = wall.map(|wall| wall.distance);
        Status::Success
    }
    fn place(forest: Asset<Forest>, mut spawner: Spawner) {
        spawner.spawn((
            soldier(2.0, 2.0, 0),
            RangeFinder(None),
            forest.mind(forest.main().unwrap()),
        ));
    }
    let nodes = Nodes::<Surveyor<'static>, Derived<'static, Colliders>>::default();
    let trees = Trees::new(nodes.action("Survey", survey)).tree("Surveyor", Sketch::new("Survey"));
    let game = Game::<Command>::builder("plain").module(Space::new("map")).module(trees);
    let game =
        game.module(Physics::new().only_before_move()).component::<RangeFinder>().on_start(place);
    let terrain = Terrain::from_fn(40, 40, |cell| cell.y != 9);
    let mut sim = game.build().unwrap().start(setup(&terrain)).unwrap();
    (0..20).for_each(|_| _ = sim.step(&[]).unwrap());
    let distance = sim.get::<RangeFinder>(id(1)).unwrap().0.unwrap();
    assert!((distance - fx!(6.5)).abs() < fx!(0.0001));
}

#[test]
fn a_missing_module_is_named() {
    let game = Game::<Command>::builder("plain").module(Space::new("map")).module(Projectiles);
    let refusal = game.build().unwrap().start(setup(&Terrain::from_fn(4, 4, |_| true))).err();
    assert!(matches!(&refusal, Some(Error::Build(cause)) if cause.contains("Physics::new()")));
}

#[instep_core::component("nothing")]
#[derive(Clone, PartialEq)]
struct Nothing;

impl Layout for Nothing {
    fn count(&self) -> u32 {
        0
    }

    fn bounds(&self, _: Unit) -> Bounds {
        unreachable!("it has no units")
    }
}

#[test]
fn a_second_layout_is_refused() {
    let start = |physics: Physics| {
        game().with_module(physics).unwrap().start(setup(&Terrain::from_fn(4, 4, |_| true))).err()
    };
    let physics = Physics::new().breakables::<Slabs>();
    assert!(start(physics.breakables::<Slabs>()).is_none());
    let refusal = start(physics.breakables::<Nothing>());
    assert!(matches!(&refusal, Some(Error::Build(cause)) if cause.contains("two layouts")));
}
