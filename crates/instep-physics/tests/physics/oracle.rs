//! Brute force: every collider of a match, read from its state, and tests that share no code with
//! the engine's. Lengths are in steps of 1/65,536 m.

use std::collections::BTreeMap;
use std::f64::consts::{PI, TAU};

use instep_breakable::Breakable;
use instep_core::{Angle, Fx, Id, Vec2, View};
use instep_physics::{Collider, Layers, Shape};
use instep_space::{Body, Cell, Footprint, Patch, Surfaces, Terrain};

use crate::game::{GONE, Slabs};

pub(crate) type Pair = [i128; 2];

pub(crate) fn steps(number: Fx) -> i128 {
    (number.to_bits() >> 16).into()
}

pub(crate) fn pair(at: Vec2) -> Pair {
    [steps(at.x), steps(at.y)]
}

pub(crate) fn real(at: Vec2) -> [f64; 2] {
    [at.x, at.y].map(|side| side.to_f64() * 65536.0)
}

/// All within `radius` of a rectangle. For a body the rectangle is a point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Solid {
    pub(crate) collider: Collider,
    pub(crate) layer: Layers,
    pub(crate) min: Pair,
    pub(crate) max: Pair,
    pub(crate) radius: i128,
}

pub(crate) fn solids(view: &View) -> Vec<Solid> {
    let (terrain, mut all) = (view.asset::<Terrain>(), Vec::new());
    let mut add = |collider, layer, min: Vec2, max: Vec2, radius: Fx| {
        all.push(Solid { collider, layer, min: pair(min), max: pair(max), radius: steps(radius) })
    };
    let (far, width, height) = (100_000, terrain.width().into(), terrain.height().into());
    for [left, top, right, bottom] in [
        [-far, -far, 0, far],
        [-far, -far, far, 0],
        [width, -far, far, far],
        [-far, height, far, far],
    ] {
        let (min, max) = (Vec2::from_ints(left, top), Vec2::from_ints(right, bottom));
        add(Collider::Edge, Layers::TERRAIN, min, max, Fx::ZERO);
    }
    let mut add_cell = |collider, layer, cell: Cell| {
        add(collider, layer, cell.corner(), cell.offset(1, 1).corner(), Fx::ZERO)
    };
    let mut is_wet = BTreeMap::new();
    for cell in terrain.cells().filter(|&cell| !terrain.is_open(cell)) {
        match terrain.is_water(cell) {
            true => _ = is_wet.insert(cell, true),
            false => add_cell(Collider::Terrain(cell), Layers::TERRAIN, cell),
        }
    }
    let wet = ["water", "pit"].map(|name| view.asset::<Surfaces>().surface(name).unwrap());
    for patch in view.iter::<&Patch>() {
        for cell in Footprint::new(patch.origin, patch.width, patch.height).blocked() {
            if terrain.contains(cell) && (terrain.is_open(cell) || terrain.is_water(cell)) {
                is_wet.insert(cell, wet.contains(&patch.surface));
            }
        }
    }
    for (cell, _) in is_wet.into_iter().filter(|&(_, is_wet)| is_wet) {
        add_cell(Collider::Water(cell), Layers::WATER, cell);
    }
    for (id, footprint) in view.iter::<(Id, &Footprint)>() {
        for cell in footprint.blocked().filter(|_| view.get::<Slabs>(id).is_none()) {
            add_cell(Collider::Footprint(id), Layers::FOOTPRINTS, cell);
        }
    }
    for (id, slabs, units) in view.iter::<(Id, &Slabs, &Breakable)>() {
        for ((unit, level), &(min, max)) in units.levels().zip(&slabs.0) {
            let layer = if units.blocks(unit) { Layers::UNITS } else { Layers::RUBBLE };
            if level < GONE {
                add(Collider::Unit(id, unit), layer, min, max, Fx::ZERO);
            }
        }
    }
    for (id, body) in view.iter::<(Id, &Body)>() {
        let collider = Collider::Body { id, team: body.team };
        add(collider, Layers::BODIES, body.at(), body.at(), body.radius());
    }
    all
}

fn minus(a: Pair, b: Pair) -> Pair {
    [a[0] - b[0], a[1] - b[1]]
}

fn dot(a: Pair, b: Pair) -> i128 {
    a[0] * b[0] + a[1] * b[1]
}

fn cross(a: Pair, b: Pair) -> i128 {
    a[0] * b[1] - a[1] * b[0]
}

/// Where a convex function is least, between 0 and 1.
fn lowest(function: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..70 {
        let third = (high - low) / 3.0;
        if function(low + third) <= function(high - third) { high -= third } else { low += third }
    }
    low
}

fn between(from: [f64; 2], to: [f64; 2], share: f64) -> [f64; 2] {
    [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share)
}

fn floats(pair: Pair) -> [f64; 2] {
    pair.map(|side| side as f64)
}

impl Solid {
    fn corners(&self) -> [Pair; 4] {
        [self.min, [self.max[0], self.min[1]], self.max, [self.min[0], self.max[1]]]
    }

    /// How far a point is from the surface. It is negative inside.
    pub(crate) fn gap(&self, point: [f64; 2]) -> f64 {
        let (min, max) = (floats(self.min), floats(self.max));
        let [x, y] = [0, 1].map(|axis| (min[axis] - point[axis]).max(point[axis] - max[axis]));
        x.max(0.0).hypot(y.max(0.0)) + x.max(y).min(0.0) - self.radius as f64
    }

    /// Exact.
    pub(crate) fn is_hit(&self, from: Pair, to: Pair, radius: i128) -> bool {
        let (along, reach) = (minus(to, from), radius + self.radius);
        let is_far = |axis: usize| {
            from[axis].min(to[axis]) > self.max[axis] + reach
                || from[axis].max(to[axis]) < self.min[axis] - reach
        };
        if is_far(0) || is_far(1) {
            return false;
        }
        let sides = self.corners().map(|corner| cross(along, minus(corner, from)).signum());
        let spans = |axis: usize| match along[axis].signum() {
            1 => from[axis] < self.max[axis] && to[axis] >= self.min[axis],
            -1 => from[axis] > self.min[axis] && to[axis] <= self.max[axis],
            _ => (self.min[axis]..self.max[axis]).contains(&from[axis]),
        };
        if spans(0) && spans(1) && sides.iter().sum::<i128>().abs() < 4 {
            return true;
        }
        let toward = |end: Pair| {
            minus([0, 1].map(|axis| end[axis].clamp(self.min[axis], self.max[axis])), end)
        };
        let passes = |corner: Pair| {
            let offset = minus(corner, from);
            (1..dot(along, along)).contains(&dot(offset, along))
                && cross(offset, along).pow(2) < reach * reach * dot(along, along)
        };
        let [first, last] = [from, to].map(toward);
        dot(first, first).min(dot(last, last)) < reach * reach
            || dot(last, last) == reach * reach && dot(last, along) > 0
            || self.corners().into_iter().any(passes)
    }

    /// How far a cast that hits goes, by bisection.
    pub(crate) fn distance(&self, from: Pair, to: Pair, radius: i128) -> f64 {
        // From the start, so that a float can tell the slightest slope.
        let solid = Solid { min: minus(self.min, from), max: minus(self.max, from), ..*self };
        let along = floats(minus(to, from));
        let gap = |share: f64| solid.gap(between([0.0; 2], along, share)) - radius as f64;
        let (mut clear, mut inside) = (0.0, lowest(gap));
        for _ in 0..50 {
            let middle = (clear + inside) / 2.0;
            if gap(middle) > 0.0 { clear = middle } else { inside = middle }
        }
        inside * along[0].hypot(along[1])
    }

    /// Whether it overlaps a shape. `None` if that hangs on how the shape is rounded.
    pub(crate) fn overlaps(&self, shape: Shape) -> Option<bool> {
        const ROUNDING: f64 = 12.0;
        let (min, max) = (floats(self.min), floats(self.max));
        let depth = |part: &dyn Fn([f64; 2]) -> f64| {
            let middle = part(between(min, max, 0.5));
            if middle > (max[0] - min[0]).hypot(max[1] - min[1]) + 2.0 * ROUNDING {
                return middle;
            }
            let corners = self.corners().map(floats);
            let on_side = |side: usize| {
                let at = |share| part(between(corners[side], corners[(side + 1) % 4], share));
                at(lowest(at))
            };
            (0..4).map(on_side).fold(self.gap(anchor(shape)), f64::min)
        };
        let gap = match shape {
            _ if self.radius > 0 => outside(shape, min) - self.radius as f64,
            Shape::Cone { .. } => {
                let halves = [-1.0, 1.0].map(|side| depth(&|point| half_cone(shape, side, point)));
                halves[0].min(halves[1])
            }
            _ => depth(&|point| outside(shape, point)),
        };
        (gap.abs() > ROUNDING).then_some(gap < 0.0)
    }
}

fn radians(angle: Angle) -> f64 {
    f64::from(angle.to_bits()) / 2f64.powi(32) * TAU
}

fn anchor(shape: Shape) -> [f64; 2] {
    match shape {
        Shape::Circle { centre, .. } | Shape::Box { centre, .. } => real(centre),
        Shape::Cone { apex, .. } => real(apex),
        _ => unreachable!(),
    }
}

/// A point, from the shape's anchor and turned back by an angle.
fn local(shape: Shape, angle: Angle, point: [f64; 2]) -> [f64; 2] {
    let ((sin, cos), [x, y]) =
        (radians(angle).sin_cos(), [0, 1].map(|axis| point[axis] - anchor(shape)[axis]));
    [x * cos + y * sin, y * cos - x * sin]
}

/// The distance from a shape to a point outside it. Inside, it is at most zero.
pub(crate) fn outside(shape: Shape, point: [f64; 2]) -> f64 {
    match shape {
        Shape::Circle { radius, .. } => {
            let [x, y] = local(shape, Angle::ZERO, point);
            x.hypot(y) - steps(radius) as f64
        }
        Shape::Box { half_size, angle, .. } => {
            let ([x, y], [width, height]) = (local(shape, angle, point), real(half_size));
            let (x, y) = (x.abs() - width, y.abs() - height);
            x.max(0.0).hypot(y.max(0.0)) + x.max(y).min(0.0)
        }
        Shape::Cone { range, direction, half_angle, .. } => {
            let ([x, y], range) = (local(shape, direction, point), steps(range) as f64);
            let (length, beyond) = (x.hypot(y), y.abs().atan2(x) - radians(half_angle));
            let along = length * beyond.max(0.0).cos();
            (along - along.clamp(0.0, range)).hypot(length * beyond.max(0.0).sin())
        }
        _ => unreachable!(),
    }
}

/// A convex function that is negative just inside one half of a cone, and never more than the
/// distance to it.
fn half_cone(shape: Shape, side: f64, point: [f64; 2]) -> f64 {
    let Shape::Cone { range, direction, half_angle, .. } = shape else { unreachable!() };
    let ([x, y], half) = (local(shape, direction, point), radians(half_angle).min(PI));
    let (y, (sin, cos)) = (y * side, half.sin_cos());
    let behind = -(x * (half / 2.0).cos() + y * (half / 2.0).sin());
    (x.hypot(y) - steps(range) as f64).max(-y).max(y * cos - x * sin).max(behind)
}
