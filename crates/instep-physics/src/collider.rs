//! What a query can find, and where it met it.

use std::cmp::Ordering;
use std::ops::BitOr;

use instep_breakable::Unit;
use instep_core::{Fx, Id, Vec2};
use instep_space::Cell;

/// One thing that a query can find.
///
/// Its order breaks ties: the map's edge, then cells row by row, then entities by `Id` and unit.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Collider {
    /// Everything off the map.
    Edge,
    /// A cell of the terrain that is a wall.
    Terrain(Cell),
    /// A cell of water.
    Water(Cell),
    /// An entity's footprint.
    Footprint(Id),
    /// One unit of a breakable.
    Unit(Id, Unit),
    /// An entity's body.
    Body {
        /// The entity.
        id: Id,
        /// The body's team.
        team: u8,
    },
}

impl Collider {
    /// The entity, unless it is a part of the map.
    #[inline]
    pub fn id(&self) -> Option<Id> {
        match *self {
            Collider::Footprint(id) | Collider::Unit(id, _) | Collider::Body { id, .. } => Some(id),
            Collider::Edge | Collider::Terrain(_) | Collider::Water(_) => None,
        }
    }

    /// The team, if it is a body.
    #[inline]
    pub fn team(&self) -> Option<u8> {
        match *self {
            Collider::Body { team, .. } => Some(team),
            _ => None,
        }
    }

    /// The unit, if it is one.
    #[inline]
    pub fn unit(&self) -> Option<Unit> {
        match *self {
            Collider::Unit(_, unit) => Some(unit),
            _ => None,
        }
    }

    fn rank(&self) -> (Option<Id>, u8, i64) {
        let by_row = |cell: Cell| (i64::from(cell.y) << 16) + i64::from(cell.x);
        let (kind, number) = match *self {
            Collider::Edge => (0, 0),
            Collider::Terrain(cell) => (1, 2 * by_row(cell)),
            Collider::Water(cell) => (1, 2 * by_row(cell) + 1),
            Collider::Footprint(_) => (2, 0),
            Collider::Unit(_, unit) => (3, unit.0.into()),
            Collider::Body { team, .. } => (4, team.into()),
        };
        (self.id(), kind, number)
    }
}

impl Ord for Collider {
    fn cmp(&self, other: &Collider) -> Ordering {
        self.rank().cmp(&other.rank())
    }
}

impl PartialOrd for Collider {
    fn partial_cmp(&self, other: &Collider) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The kinds of collider that a query looks at. Join them with `|`. A layer that is left out costs
/// nothing.
#[doc(alias = "LayerMask")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layers(u8);

impl Layers {
    /// The terrain's walls, and the map's edge.
    pub const TERRAIN: Layers = Layers(1);
    /// Cells of water.
    pub const WATER: Layers = Layers(2);
    /// Footprints.
    pub const FOOTPRINTS: Layers = Layers(4);
    /// The units of breakables that block.
    pub const UNITS: Layers = Layers(8);
    /// The units of breakables that no longer block, but are not yet gone.
    pub const RUBBLE: Layers = Layers(16);
    /// Bodies.
    pub const BODIES: Layers = Layers(32);
    /// What stops sight: terrain, footprints and units.
    pub const WALLS: Layers = Layers(Layers::TERRAIN.0 | Layers::FOOTPRINTS.0 | Layers::UNITS.0);
    /// What stops a shot: walls and bodies.
    pub const SOLID: Layers = Layers(Layers::WALLS.0 | Layers::BODIES.0);

    pub(crate) const STRUCTURES: Layers =
        Layers(Layers::FOOTPRINTS.0 | Layers::UNITS.0 | Layers::RUBBLE.0);

    /// Whether the two have a layer in common.
    #[inline(always)]
    pub(crate) fn meets(self, other: Layers) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Layers {
    type Output = Layers;

    #[inline]
    fn bitor(self, other: Layers) -> Layers {
        Layers(self.0 | other.0)
    }
}

/// Where a ray or a swept disc met a collider.
#[doc(alias("RaycastHit", "RayHit", "CastHit"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Contact {
    /// What it met.
    pub collider: Collider,
    /// The point of contact, on the collider's surface. If the cast began inside, it is the start.
    pub point: Vec2,
    /// The way that the surface faces there. Its length is 1.
    pub normal: Vec2,
    /// Where the disc's centre was. For a ray, that is the point of contact.
    pub centre: Vec2,
    /// How far it had gone, in metres.
    pub distance: Fx,
}
