//! Rays, traces and collision shapes.

use instep_breakable::{Part, Shapes, Trace, Unit};
use instep_core::{Fx, Vec3, fx};

use crate::walls::*;

fn at(x: Fx, y: Fx) -> Vec3 {
    Vec3::new(x, y, Fx::HALF)
}

fn cast(site: &Site, from: Vec3, to: Vec3) -> Option<Trace> {
    site.breakable().cast(site.0.get::<Wall>(wall()).unwrap(), from, to)
}

#[test]
fn a_trace_becomes_a_hit_at_its_point_and_along_its_ray() {
    let mut site = Site::new();
    let trace = cast(&site, at(fx!(1.5), fx!(-1)), at(fx!(1.5), fx!(2))).unwrap();
    assert_eq!((trace.unit, trace.normal), (Unit(1), Vec3::from_ints(0, -1, 0)));
    assert_eq!(site.step([Order::Trace(wall(), trace, Fx::ONE)]), [Answer::Rose(vec![1])]);
    let impact = site.breakable().ring().next().unwrap().impact;
    assert_eq!((impact.point, impact.direction), (at(fx!(1.5), fx!(0)), Vec3::from_ints(0, 1, 0)));
}

#[test]
fn a_trace_with_no_length_strikes_against_the_normal() {
    let point = at(fx!(0.5), fx!(0.875));
    let trace = cast(&Site::new(), point, point).unwrap();
    assert_eq!((trace.point, trace.normal), (point, Vec3::from_ints(0, 1, 0)));
    assert_eq!(trace.hit(Fx::ONE, BLOW).direction, Vec3::from_ints(0, -1, 0));
}

#[test]
fn a_ray_meets_the_nearest_unit_that_is_not_gone() {
    let (mut site, from, to) = (Site::new(), at(fx!(9), fx!(0.5)), at(fx!(-9), fx!(0.5)));
    assert_eq!(cast(&site, from, to).unwrap().unit, Unit(2));
    site.step([raise(2, 3), raise(1, 2)]);
    assert_eq!(cast(&site, from, to).unwrap().point, at(fx!(2), fx!(0.5)));
    site.predict(1, 3);
    assert_eq!(site.tracker().cast(from, to).unwrap().unit, Unit(0));
}

#[test]
fn a_ray_that_stops_short_points_away_or_passes_by_meets_nothing() {
    let (site, from) = (Site::new(), at(fx!(0.5), fx!(-2)));
    for to in [at(fx!(0.5), fx!(-0.01)), at(fx!(0.5), fx!(-9)), at(fx!(-3), fx!(2)), from] {
        assert_eq!(cast(&site, from, to), None);
    }
    assert_eq!(cast(&site, at(-Fx::MAX, Fx::MAX), at(Fx::MAX, Fx::MAX - Fx::DELTA)), None);
}

/// Nodes 0 to 3 hang in a line from 0, and 8 and 9 from each other. Node 3 is marked. Node 0
/// knows instances below 20, and node 1 those below 10.
struct Hierarchy;

fn part(unit: u32) -> Option<Part> {
    Some(Part { breakable: wall(), unit: Unit(unit) })
}

impl Shapes for Hierarchy {
    type Shape = u8;

    fn marker(&self, shape: u8, _: u32) -> Option<Part> {
        part(3).filter(|_| shape == 3)
    }

    fn parent(&self, shape: u8) -> Option<u8> {
        if shape >= 8 { Some(shape ^ 1) } else { shape.checked_sub(1) }
    }

    fn known_by(&self, ancestor: u8, _: u8, instance: u32) -> Option<Part> {
        match (ancestor, instance) {
            (0, ..20) => part(200 + instance),
            (1, ..10) => part(100 + instance),
            _ => None,
        }
    }
}

#[test]
fn a_shape_leads_to_its_marker_else_the_nearest_ancestor_that_knows_it_else_nowhere() {
    assert_eq!(Hierarchy.part(3, 5), part(3));
    assert_eq!(Hierarchy.part(2, 5), part(105));
    assert_eq!(Hierarchy.part(2, 15), part(215));
    assert_eq!(Hierarchy.part(2, 25), None);
}

#[test]
fn a_cycle_of_parents_leads_nowhere() {
    assert_eq!(Hierarchy.part(8, 0), None);
}
