//! Whether a shape overlaps a disc or a rectangle. Touching is not overlapping.

use instep_core::{Angle, Fx, Vec2};

use super::lattice::{MAX_REACH, Point, Rect, fine, metres};
use crate::Shape;

/// No length is less, so that a shape of no size finds what it is in.
const MIN_LENGTH: i64 = 4;

/// A [`Shape`] on the lattice.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region {
    centre: Point,
    form: Form,
    pub(crate) bounds: Rect,
}

#[derive(Clone, Copy, Debug)]
enum Form {
    Circle(i64),
    /// From the centre to the middles of two sides. The second is at the greater angle.
    Box([Point; 2]),
    /// From the apex to the two ends of the arc. The second is at the greater angle.
    Cone {
        radius: i64,
        edges: [Point; 2],
        is_reflex: bool,
    },
}

type Segment = [Point; 2];

impl Region {
    pub(crate) fn of(shape: Shape) -> Region {
        let length = |length: Fx| length.clamp(metres(MIN_LENGTH), MAX_REACH);
        let (centre, form) = match shape {
            Shape::Circle { centre, radius } => (centre, Form::Circle(fine(length(radius)))),
            Shape::Box { centre, half_size, angle } => {
                let way =
                    if angle == Angle::ZERO { Vec2::from_ints(1, 0) } else { angle.direction() };
                let across = Vec2::new(-way.y, way.x);
                let halves = [way * length(half_size.x.abs()), across * length(half_size.y.abs())];
                (centre, Form::Box(halves.map(Point::of_offset)))
            }
            Shape::Cone { apex, range, half_angle, .. } if half_angle >= Angle::HALF_TURN => {
                (apex, Form::Circle(fine(length(range))))
            }
            Shape::Cone { apex, range, direction, half_angle } => {
                let radius = fine(length(range));
                let edge = |angle: Angle| Point::of_offset(angle.direction() * metres(radius));
                let mut edges = [edge(direction - half_angle), edge(direction + half_angle)];
                let is_reflex = half_angle > Angle::QUARTER_TURN;
                // Rounding could swap the edges of a sliver, or of a disc that lacks only a sliver.
                let (is_sharp, turn) = (edges[0].dot(edges[1]) > 0, edges[0].cross(edges[1]));
                if is_sharp && !is_reflex && turn < 0 {
                    edges[1] = edges[0];
                }
                let is_whole = is_sharp && is_reflex && turn >= 0;
                let cone = Form::Cone { radius, edges, is_reflex };
                (apex, if is_whole { Form::Circle(radius) } else { cone })
            }
        };
        let half = match form {
            Form::Circle(radius) | Form::Cone { radius, .. } => Point::splat(radius),
            Form::Box([one, other]) => one.abs() + other.abs(),
        };
        let centre = Point::of(centre);
        Region { centre, form, bounds: Rect { min: centre - half, max: centre + half } }
    }

    #[inline]
    pub(crate) fn overlaps_disc(&self, centre: Point, radius: i64) -> bool {
        let at = centre - self.centre;
        match self.form {
            Form::Circle(own) => at.is_under(own + radius),
            Form::Box(halves) => {
                let area = halves[0].cross(halves[1]);
                halves.iter().all(|half| half.cross(at).abs() < area)
                    || sides(halves).iter().any(|&side| is_near(at, side, radius))
            }
            Form::Cone { radius: own, edges, .. } => {
                at.is_under(own + radius)
                    && (self.faces(at, at)
                        || edges.iter().any(|&edge| is_near(at, [Point::ZERO, edge], radius)))
            }
        }
    }

    /// Whether a disc overlaps it anywhere on a straight way.
    pub(crate) fn is_crossed(&self, way: Segment, radius: i64) -> bool {
        if way.iter().any(|&end| self.overlaps_disc(end, radius)) {
            return true;
        }
        let way = way.map(|end| end - self.centre);
        match self.form {
            Form::Circle(own) => is_near(Point::ZERO, way, own + radius),
            Form::Box(halves) => sides(halves).iter().any(|&side| are_near(side, way, radius)),
            Form::Cone { radius: own, edges, .. } => {
                let along = way[1] - way[0];
                let across = Point { x: -along.y, y: along.x };
                let foot = if across.dot(way[0]) < 0 { -across } else { across };
                let passes_arc = way[0].dot(along) < 0
                    && way[1].dot(along) > 0
                    && is_near(Point::ZERO, way, own + radius)
                    && self.faces(foot, foot);
                passes_arc || edges.iter().any(|&edge| are_near([Point::ZERO, edge], way, radius))
            }
        }
    }

    pub(crate) fn overlaps_rect(&self, rect: &Rect) -> bool {
        if !self.bounds.overlaps(*rect) {
            return false;
        }
        let rect = Rect { min: rect.min - self.centre, max: rect.max - self.centre };
        let nearest = rect.nearest(Point::ZERO);
        // Whether the rectangle reaches into a band of this half width along a line from the centre.
        let meets_band = |line: Point, half_width: i128| {
            let asides = rect.corners().map(|corner| line.cross(corner));
            asides.iter().any(|&aside| aside < half_width)
                && asides.iter().any(|&aside| aside > -half_width)
        };
        match self.form {
            Form::Circle(radius) => nearest.is_under(radius),
            Form::Box([one, other]) => {
                meets_band(one, one.cross(other)) && meets_band(other, one.cross(other))
            }
            Form::Cone { radius, edges, .. } => {
                let is_cut = |&edge: &Point| {
                    Rect::around(Point::ZERO, edge).overlaps(rect) && meets_band(edge, 0)
                };
                // What no edge cuts is all on one side of them, so one point inside it decides.
                nearest.is_under(radius)
                    && (self.faces(nearest, rect.min + rect.max) || edges.iter().any(is_cut))
            }
        }
    }

    /// Whether a way from a cone's apex lies between its edges. On the line of an edge, `instead`
    /// is taken.
    #[inline]
    fn faces(&self, way: Point, instead: Point) -> bool {
        let Form::Cone { edges: [first, last], is_reflex, .. } = self.form else { return true };
        let is_left_of = |edge: Point| (edge.cross(way), edge.cross(instead)) > (0, 0);
        let (is_after, is_before) = (is_left_of(first), is_left_of(-last));
        if is_reflex { is_after || is_before } else { is_after && is_before }
    }
}

fn sides([one, other]: [Point; 2]) -> [Segment; 4] {
    let (first, second) = (one + other, one - other);
    [[first, second], [second, -first], [-first, -second], [-second, first]]
}

/// Whether a point is less than a distance from a segment.
fn is_near(point: Point, [start, end]: Segment, distance: i64) -> bool {
    let (along, offset) = (end - start, point - start);
    let (toward, length_squared) = (along.dot(offset), along.dot(along));
    if toward <= 0 {
        offset.is_under(distance)
    } else if toward >= length_squared {
        (point - end).is_under(distance)
    } else {
        along.cross(offset).pow(2) < length_squared * i128::from(distance).pow(2)
    }
}

fn are_near(one: Segment, other: Segment, distance: i64) -> bool {
    let is_split_by = |ends: Segment, [start, end]: Segment| {
        let [first, second] = ends.map(|point| (end - start).cross(point - start).signum());
        first * second < 0
    };
    is_split_by(one, other) && is_split_by(other, one)
        || one.iter().any(|&end| is_near(end, other, distance))
        || other.iter().any(|&end| is_near(end, one, distance))
}
