//! What the fog hides from a team, and what the team remembers of the buildings in it.

use foldhash::HashMap;
use instep_core::Id;
use instep_core::engine::{Columns, InFog, Picture, Run, Sight, Structure};

/// The cells in a word of a [`Sight`].
pub(crate) const WORD: usize = u32::BITS as usize;

/// What a team is shown of one picture. Both lists are empty if there is no fog.
#[derive(Default)]
pub(crate) struct Visibility {
    pub(crate) things: Vec<bool>,
    pub(crate) structures: Vec<bool>,
}

/// A thing's row, without its `Id`.
#[derive(Clone, Copy)]
struct Row {
    look: u16,
    team: u8,
    place: [f32; 2],
    facing: f32,
    size: [f32; 2],
    values: [f32; 4],
}

impl Row {
    fn of(things: &Columns, row: usize) -> Row {
        let (look, team, place) = (things.looks[row], things.teams[row], things.places[row]);
        let (facing, size, values) = (things.facings[row], things.sizes[row], things.values[row]);
        Row { look, team, place, facing, size, values }
    }

    fn write(self, things: &mut Columns, row: usize) {
        (things.looks[row], things.teams[row], things.places[row]) =
            (self.look, self.team, self.place);
        (things.facings[row], things.sizes[row]) = (self.facing, self.size);
        things.values[row] = self.values;
    }

    fn push(self, things: &mut Columns, id: Id) {
        things.ids.push(id);
        things.looks.push(self.look);
        things.teams.push(self.team);
        things.places.push(self.place);
        things.facings.push(self.facing);
        things.sizes.push(self.size);
        things.values.push(self.values);
    }

    fn is_in_sight(&self, sight: &Sight) -> bool {
        let cells = |axis: usize| {
            let (centre, half) = (self.place[axis], self.size[axis] * 0.5);
            let side = if axis == 0 { sight.size.0 } else { sight.size.1 };
            (centre - half) as u16..((centre + half).ceil() as u16).min(side)
        };
        sight.allies.contains(&self.team)
            || cells(1).any(|y| cells(0).any(|x| sees(sight, [x.into(), y.into()])))
    }
}

/// A building as it was last seen.
struct Building {
    row: Row,
    /// If it is a breakable, that, and its units' levels and bounds.
    structure: Option<Structure>,
    levels: Vec<u8>,
    bounds: Vec<[f32; 6]>,
    is_in_sight: bool,
    /// Whether the picture in hand has it.
    is_standing: bool,
}

/// Puts a team's fog over each picture in turn.
#[derive(Default)]
pub(crate) struct Memory {
    buildings: HashMap<Id, Building>,
}

#[inline]
fn sees(sight: &Sight, [x, y]: [f32; 2]) -> bool {
    let width = usize::from(sight.size.0);
    let (x, y) = (x as u16 as usize, y as u16 as usize);
    let word = sight.seen.get(y * width.div_ceil(WORD) + x / WORD).copied().unwrap_or(0);
    (x < width) & (word >> (x % WORD) & 1 == 1)
}

/// Whether two breakables have the same units, whatever their rows and levels.
pub(crate) fn is_laid_out_alike(a: &Structure, b: &Structure) -> bool {
    (a.id, a.generation, a.rows.len(), a.highest, a.ends)
        == (b.id, b.generation, b.rows.len(), b.highest, b.ends)
}

fn remembers(sight: &Sight, id: Id) -> bool {
    sight.remembered.binary_search(&id).is_ok()
}

impl Memory {
    pub(crate) fn forget(&mut self) {
        self.buildings.clear();
    }

    /// Says what is shown, and puts the buildings that are out of sight back as they were last seen.
    pub(crate) fn apply(&mut self, picture: &mut Picture, shown: &mut Visibility) {
        shown.things.clear();
        shown.structures.clear();
        if picture.sight.size == (0, 0) {
            return self.forget();
        }
        let Picture { sight, things, runs, .. } = picture;
        let mut is_ally = [false; 256];
        sight.allies.iter().for_each(|&team| is_ally[usize::from(team)] = true);
        let is_shown = |(&team, &place): (&u8, _)| is_ally[usize::from(team)] | sees(sight, place);
        shown.things.extend(things.teams.iter().zip(&things.places).map(is_shown));
        for Run { rows, has_blocks, fog } in runs {
            if *fog == InFog::Shown {
                shown.things[rows.clone()].fill(true);
            } else if *has_blocks {
                rows.clone().for_each(|row| shown.things[row] = self.recall(sight, things, row));
            }
        }
        self.recall_units(picture, shown);
        self.recall_fallen(picture, shown);
    }

    /// Says whether a block is shown.
    fn recall(&mut self, sight: &Sight, things: &mut Columns, row: usize) -> bool {
        let (id, now) = (things.ids[row], Row::of(things, row));
        let is_in_sight = now.is_in_sight(sight);
        if !is_in_sight && !remembers(sight, id) {
            return false;
        }
        let building = self.buildings.entry(id).or_insert_with(|| Building {
            row: now,
            structure: None,
            levels: Vec::new(),
            bounds: Vec::new(),
            is_in_sight,
            is_standing: true,
        });
        (building.is_in_sight, building.is_standing) = (is_in_sight, true);
        match is_in_sight {
            true => building.row = now,
            false => building.row.write(things, row),
        }
        true
    }

    fn recall_units(&mut self, picture: &mut Picture, shown: &mut Visibility) {
        let Picture { sight, structures, levels, bounds, .. } = picture;
        shown.structures.extend(structures.iter().map(|structure| {
            let (levels, bounds) =
                (&mut levels[structure.rows.clone()], &bounds[structure.rows.clone()]);
            let Some(building) = self.buildings.get_mut(&structure.id).filter(|it| it.is_standing)
            else {
                return bounds.iter().any(|unit| sees(sight, [unit[0], unit[1]]));
            };
            if !building.is_in_sight && building.levels.len() == levels.len() {
                levels.copy_from_slice(&building.levels);
                return true;
            }
            (*levels).clone_into(&mut building.levels);
            if building.structure.as_ref().is_none_or(|old| !is_laid_out_alike(old, structure)) {
                building.structure = Some(structure.clone());
                bounds.clone_into(&mut building.bounds);
            }
            true
        }));
    }

    /// Adds the buildings that have gone while the team did not look.
    fn recall_fallen(&mut self, picture: &mut Picture, shown: &mut Visibility) {
        let Picture { sight, things, runs, structures, levels, bounds, .. } = picture;
        let first = things.ids.len();
        self.buildings.retain(|&id, building| {
            if std::mem::take(&mut building.is_standing) {
                return true;
            } else if !remembers(sight, id) || building.row.is_in_sight(sight) {
                return false;
            }
            building.row.push(things, id);
            if let Some(structure) = &building.structure {
                let rows = levels.len()..levels.len() + building.levels.len();
                structures.push(Structure { rows, ..structure.clone() });
                levels.extend(&building.levels);
                bounds.extend(&building.bounds);
            }
            true
        });
        let rows = first..things.ids.len();
        runs.extend((!rows.is_empty()).then_some(Run {
            rows,
            has_blocks: true,
            fog: InFog::Shown,
        }));
        shown.things.resize(things.ids.len(), true);
        shown.structures.resize(structures.len(), true);
    }
}
