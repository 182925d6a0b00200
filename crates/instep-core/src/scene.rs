//! How a match looks, in terms that know no game.

use std::fmt::Display;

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
    /// A hint about the [subject](Scene::subject), such as the way that it means to go.
    Hint,
    /// Terrain that stops walking, but not sight.
    Water,
    /// Ground that is quicker to cross than open ground.
    Road,
    /// Ground that is slower to cross than open ground.
    Mud,
    /// Ground that has been seen, and is not seen now.
    Fog,
    /// Ground that has never been seen.
    Unexplored,
}

impl Tone {
    /// The tones that have a code, in the order of their codes.
    const CODED: [Tone; 10] = {
        use Tone::*;
        [Ground, Obstacle, Water, Road, Mud, Fog, Unexplored, Hint, Structure(0), Team(0)]
    };

    /// The number that stands for it in a frame's cells. It leaves out which team, or how damaged.
    pub const fn code(self) -> u8 {
        match self {
            Tone::Ground => 0,
            Tone::Obstacle => 1,
            Tone::Water => 2,
            Tone::Road => 3,
            Tone::Mud => 4,
            Tone::Fog => 5,
            Tone::Unexplored => 6,
            Tone::Hint => 7,
            Tone::Structure(_) => 8,
            Tone::Team(_) => 9,
        }
    }

    /// The tone that has this [`code`](Tone::code).
    pub fn from_code(code: u8) -> Option<Tone> {
        Tone::CODED.get(usize::from(code)).copied()
    }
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

/// One node of a hierarchy in a [`Panel`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Branch {
    /// How many ancestors it has. Its parent is the last node before it with a smaller depth.
    pub depth: u16,
    /// Its name.
    pub name: String,
    /// More text about it.
    pub detail: String,
    /// Whether it is active now.
    pub is_lit: bool,
}

/// What one module has to say about the subject of a scene.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Panel {
    /// Its heading.
    pub title: String,
    /// A hierarchy, each parent before its children.
    pub branches: Vec<Branch>,
    /// Labels, each with its value.
    pub facts: Vec<(String, String)>,
}

impl Panel {
    /// Adds a labelled value. An [`Id`] in it, which displays as `#7`, leads to that entity.
    pub fn fact(&mut self, label: impl Display, value: impl Display) -> &mut Panel {
        self.facts.push((label.to_string(), value.to_string()));
        self
    }

    /// Adds a node to the hierarchy.
    pub fn branch(&mut self, depth: u16, name: &str, detail: &str, is_lit: bool) -> &mut Panel {
        let (name, detail) = (name.to_owned(), detail.to_owned());
        self.branches.push(Branch { depth, name, detail, is_lit });
        self
    }
}

/// A picture of a match: grids, and figures over them, each drawn in the order added. It can have
/// a subject, which is an entity that someone wants to know more about.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    grids: Vec<Grid>,
    figures: Vec<Figure>,
    subject: Option<Id>,
    panels: Vec<Panel>,
    related: Vec<Id>,
}

impl Scene {
    pub(crate) fn about(subject: Option<Id>) -> Scene {
        Scene { subject, ..Scene::default() }
    }

    /// Adds another's grids, and its figures in an order that every peer shares.
    pub(crate) fn append_by_id(&mut self, mut part: Scene) {
        part.figures.sort_by_key(|figure| figure.id);
        self.grids.append(&mut part.grids);
        self.figures.append(&mut part.figures);
    }

    /// Adds a grid.
    pub fn grid(&mut self, width: u32, cells: Vec<Tone>) {
        self.grids.push(Grid { width, cells });
    }

    /// Adds a shape.
    pub fn figure(&mut self, id: impl Into<Option<Id>>, form: Form, tone: Tone) {
        self.figures.push(Figure { id: id.into(), form, tone });
    }

    /// The entity to say more about, if there is one.
    pub fn subject(&self) -> Option<Id> {
        self.subject
    }

    /// Adds an empty panel about the subject.
    pub fn panel(&mut self, title: impl Display) -> &mut Panel {
        self.panels.push_mut(Panel {
            title: title.to_string(),
            branches: Vec::new(),
            facts: Vec::new(),
        })
    }

    /// Points out entities that belong with the subject, such as a squad's members.
    pub fn relate(&mut self, ids: impl IntoIterator<Item = Id>) {
        self.related.extend(ids);
    }

    /// The panels about the subject.
    pub fn panels(&self) -> &[Panel] {
        &self.panels
    }

    /// The entities that belong with the subject.
    pub fn related(&self) -> &[Id] {
        &self.related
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
