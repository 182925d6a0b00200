//! How a match looks, said once for front ends and for the viewer.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::picture::{FIRST_SCENERY, InFog, Map, Picture, Sight, Structure, corners};
use crate::system::query::tables;
use crate::{Chunk, Form, Id, ReadOnly, Scene, Thing, Tone, Vec3, View};

/// One of the functions that describe a match.
#[derive(Clone, Copy)]
pub(crate) enum Painter {
    Scene(fn(&View, &mut Scene)),
    Looks(fn(&View, &mut Looks<'_>)),
}

/// What is kept from one picture of a match to the next, so that a steady one allocates nothing.
#[derive(Default)]
pub struct LooksCache {
    /// The tables whose entities have their looks, each by the address of its `Id`s.
    claimed: Vec<usize>,
    scenery: u64,
    look_names: Option<Arc<[String]>>,
    map: Option<Arc<Map>>,
}

impl LooksCache {
    /// Writes how a match looks over a picture, with what `team` sees.
    pub fn draw(&mut self, view: &View, team: Option<u8>, picture: &mut Picture) {
        self.claimed.clear();
        self.scenery = 0;
        picture.runs.clear();
        picture.levels.clear();
        (picture.has_facings, picture.sight.size) = (false, (0, 0));
        let mut structures = 0;
        for painter in view.description.painters.iter().rev() {
            if let Painter::Looks(show) = painter {
                let output = Output::Picture { picture, structures: &mut structures, team };
                show(view, &mut Looks { view, cache: self, output });
            }
        }
        picture.things.resize(picture.rows());
        picture.structures.truncate(structures);
        picture.bounds.truncate(picture.levels.len());
        (picture.look_names, picture.map) = (self.look_names.clone(), self.map.clone());
    }
}

/// Draws a match for the viewer. Later looks take their entities first, and are drawn last.
pub(crate) fn paint(view: &View, scene: &mut Scene) {
    let (painters, mut cache) = (&view.description.painters, LooksCache::default());
    let mut parts = Vec::new();
    for painter in painters.iter().rev() {
        if let Painter::Looks(show) = painter {
            let output = Output::Scene(parts.push_mut(Scene::default()));
            show(view, &mut Looks { view, cache: &mut cache, output });
        }
    }
    for painter in painters {
        match painter {
            Painter::Scene(paint) => paint(view, scene),
            Painter::Looks(_) => scene.append_by_id(parts.pop().unwrap_or_default()),
        }
    }
}

enum Output<'a> {
    Scene(&'a mut Scene),
    Picture { picture: &'a mut Picture, structures: &'a mut usize, team: Option<u8> },
}

/// Where a module says how its entities look. One description serves a front end's frames and the
/// viewer. Register it with [`Builder::looks`](crate::Builder::looks).
///
/// It is asked after every tick that is shown, so it should allocate nothing.
#[doc(alias("EntityView", "presentation", "render"))]
pub struct Looks<'a> {
    view: &'a View,
    cache: &'a mut LooksCache,
    output: Output<'a>,
}

impl<'a> Looks<'a> {
    fn each_table<D: ReadOnly>(&mut self, mut visit: impl FnMut(&mut Self, Chunk<'a, D>)) {
        let store = &self.view.store;
        store.query::<D, _>(|query| tables::<D, ()>(query).for_each(|table| visit(self, table)));
    }

    /// Shows each entity that has certain components as one thing, or with `None` as nothing.
    ///
    /// An entity has only one look: the first that matches it in the function that was registered
    /// last. So a game's looks replace those that the engine's modules give its bodies and shots.
    pub fn things<D: ReadOnly>(&mut self, show: impl FnMut(D::Item<'a>) -> Option<Thing>) {
        self.claim::<D>(InFog::Hidden, show);
    }

    /// As [`Looks::things`], for entities that no fog hides, such as a match's objectives.
    pub fn landmarks<D: ReadOnly>(&mut self, show: impl FnMut(D::Item<'a>) -> Option<Thing>) {
        self.claim::<D>(InFog::Shown, show);
    }

    fn claim<D: ReadOnly>(
        &mut self,
        fog: InFog,
        mut show: impl FnMut(D::Item<'a>) -> Option<Thing>,
    ) {
        self.each_table::<D>(|looks, table| {
            let address = table.address();
            if looks.cache.claimed.contains(&address) {
                return;
            }
            looks.cache.claimed.push(address);
            let count = table.len();
            let things = table.into_rows().map(
                #[inline(always)]
                |(id, row)| (id, show(row)),
            );
            match &mut looks.output {
                Output::Picture { picture, .. } => picture.add(count, fog, things),
                Output::Scene(scene) => {
                    for (id, thing) in things {
                        thing.inspect(|thing| thing.paint(Some(id), scene));
                    }
                }
            }
        });
    }

    /// Shows things that are no entities, such as an arena's pillars. Give them in the same order
    /// every time. No fog hides them.
    pub fn scenery(&mut self, things: impl IntoIterator<Item = Thing>) {
        for thing in things {
            let id = Id::new(FIRST_SCENERY + self.cache.scenery).expect("it is not 0");
            self.cache.scenery += 1;
            match &mut self.output {
                Output::Picture { picture, .. } => {
                    picture.add(1, InFog::Shown, [(id, Some(thing))].into_iter())
                }
                Output::Scene(scene) => thing.paint(None, scene),
            }
        }
    }

    /// Names the looks, from 0 up, for front ends that do not share the game's constants. `names` is
    /// called once in a match.
    pub fn names(&mut self, names: impl FnOnce() -> Vec<String>) {
        if matches!(self.output, Output::Picture { .. }) {
            self.cache.look_names.get_or_insert_with(|| names().into());
        }
    }

    /// Gives the terrain, as square cells of side 1 from the origin, row by row. A match has one.
    /// `cells` is called again only when `version` is another number.
    pub fn terrain(&mut self, width: u32, version: u64, cells: impl FnOnce() -> Vec<Tone>) {
        match &mut self.output {
            Output::Scene(scene) => scene.grid(width, cells()),
            Output::Picture { .. } => {
                if self.cache.map.as_ref().is_none_or(|map| map.version != version) {
                    let cells = cells().into_iter().map(Tone::code).collect();
                    self.cache.map = Some(Arc::new(Map { width, cells, version }));
                }
            }
        }
    }

    /// Visits the entities that have certain components, in any order. Unlike [`View::iter`], it
    /// allocates nothing.
    pub fn each<D: ReadOnly>(&mut self, mut visit: impl FnMut(&mut Self, D::Item<'a>)) {
        self.each_table::<D>(|looks, table| {
            table.into_rows().for_each(|(_, row)| visit(looks, row));
        });
    }

    /// Shows a breakable's units: each one's level, and its least and greatest corners.
    #[doc(hidden)]
    pub fn units(
        &mut self,
        id: Id,
        (highest, generation): (u8, u32),
        levels: &[u8],
        bounds: impl Fn(u32) -> [Vec3; 2],
    ) {
        let Some(last) = (levels.len() as u32).checked_sub(1) else { return };
        match &mut self.output {
            Output::Scene(scene) => {
                let mut units: Vec<(u32, &u8)> = (0..).zip(levels).collect();
                // The soundest unit over a cell is drawn last.
                units.sort_by_key(|&(_, level)| Reverse(level));
                for (unit, &level) in units {
                    let damage = u32::from(level) * 255 / u32::from(highest.max(1));
                    let [min, max] = bounds(unit).map(Vec3::truncate);
                    scene.figure(id, Form::Block(min, max), Tone::Structure(damage as u8));
                }
            }
            Output::Picture { picture, structures, .. } => {
                let rows = picture.levels.len()..picture.levels.len() + levels.len();
                picture.levels.extend_from_slice(levels);
                let ends = [corners(bounds(0)), corners(bounds(last))];
                let structure = Structure { id, rows, highest, generation, ends };
                // The picture still has the bounds from when it was last drawn over.
                if picture.structures.get(**structures) != Some(&structure) {
                    picture.structures.truncate(**structures);
                    picture.bounds.truncate(structure.rows.start);
                    picture.bounds.extend((0..=last).map(|unit| corners(bounds(unit))));
                    picture.structures.push(structure);
                }
                **structures += 1;
            }
        }
    }

    /// The team whose sight is wanted, if any is, and where to write that.
    #[doc(hidden)]
    pub fn sight(&mut self) -> Option<(u8, &mut Sight)> {
        match &mut self.output {
            Output::Picture { picture, team, .. } => Some(((*team)?, &mut picture.sight)),
            Output::Scene(_) => None,
        }
    }
}
