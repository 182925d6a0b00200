//! From a game's collision shapes to the units that they stand for.

use instep_core::Id;

use crate::{MAX_SHAPE_DEPTH, Unit};

/// One unit of one breakable.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// The entity.
    pub breakable: Id,
    /// The unit.
    pub unit: Unit,
}

/// A game's collision shapes and their hierarchy. One shape may have many instances.
#[doc(alias = "Collider")]
pub trait Shapes {
    /// A handle to a shape, or to any other node of the hierarchy.
    type Shape: Copy;

    /// The part that the shape itself is marked as.
    fn marker(&self, shape: Self::Shape, instance: u32) -> Option<Part>;

    /// The node above.
    fn parent(&self, shape: Self::Shape) -> Option<Self::Shape>;

    /// The part that `ancestor` knows this instance of `shape` to be.
    fn known_by(&self, ancestor: Self::Shape, shape: Self::Shape, instance: u32) -> Option<Part>;

    /// The part that an instance of a shape stands for: by its marker, or else through the
    /// nearest ancestor that knows it, within [`MAX_SHAPE_DEPTH`].
    fn part(&self, shape: Self::Shape, instance: u32) -> Option<Part> {
        self.marker(shape, instance).or_else(|| {
            std::iter::successors(self.parent(shape), |&node| self.parent(node))
                .take(MAX_SHAPE_DEPTH)
                .find_map(|ancestor| self.known_by(ancestor, shape, instance))
        })
    }
}
