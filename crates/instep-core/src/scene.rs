//! How a match looks, in terms that know no game.

use crate::{Fx, Id, Vec2};

/// What a shape or a cell stands for. Whoever draws it picks the colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Tone {
    /// Open ground.
    Ground,
    /// Terrain that nothing crosses.
    Obstacle,
    /// Something built, from 0 (whole) to 255 (gone).
    Structure(u8),
    /// Something that belongs to a team.
    Team(u8),
}

/// Square cells of side 1, from the origin, row by row.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Grid {
    /// The cells in a row.
    pub width: u32,
    /// The cells.
    pub cells: Vec<Tone>,
}

/// The form of a [`Figure`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Form {
    /// A filled circle: its centre and radius.
    Disc(Vec2, Fx),
    /// A filled rectangle: its least and greatest corners.
    Block(Vec2, Vec2),
    /// A line through points.
    Outline(Vec<Vec2>),
}

/// One shape.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Figure {
    /// The entity that it shows.
    pub id: Option<Id>,
    /// Its form.
    pub form: Form,
    /// What it stands for.
    pub tone: Tone,
}

/// A picture of a match: grids, and figures over them, each drawn in the order added.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    grids: Vec<Grid>,
    figures: Vec<Figure>,
}

impl Scene {
    /// Adds a grid.
    pub fn grid(&mut self, width: u32, cells: Vec<Tone>) {
        self.grids.push(Grid { width, cells });
    }

    /// Adds a shape.
    pub fn figure(&mut self, id: impl Into<Option<Id>>, form: Form, tone: Tone) {
        self.figures.push(Figure { id: id.into(), form, tone });
    }

    /// The grids.
    pub fn grids(&self) -> &[Grid] {
        &self.grids
    }

    /// The shapes.
    pub fn figures(&self) -> &[Figure] {
        &self.figures
    }
}
