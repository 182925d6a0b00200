//! What each team has ever seen. It is state, since it outlasts the eyes that saw it.

use std::collections::BTreeMap;

use instep_core::{Error, Id, View};
use instep_space::{Cell, Footprint, MAX_MAP_SIDE};

use crate::bitmap::{Bitmap, STRIP};

/// A number of the game's own that says how a building looks, such as its kind, its owner and its damage.
///
/// A team remembers it with the building's [`Footprint`], so that it can be drawn in the fog.
#[instep_core::component("instep.appearance")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Appearance(pub u32);

/// A building as a team last saw it. It may have changed or gone since.
#[doc(alias("ghost", "FrozenActor", "mirage"))]
#[instep_core::state]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LastSeen {
    /// The building.
    pub id: Id,
    /// Where it stood.
    pub footprint: Footprint,
    /// Its [`Appearance`], or 0 if it had none.
    pub appearance: u32,
}

#[instep_core::state]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Memory {
    /// Strips of 32 columns, each with four bytes for each row. Bytes are hashed faster than words.
    cells: Vec<u8>,
    /// By rising `Id`.
    pub(crate) buildings: Vec<LastSeen>,
}

/// The cells that each team has ever seen, and the buildings that it remembers.
///
/// It is state, so a validator can read it. It is brought up to date in the Sense phase.
#[doc(alias("shroud", "discovered", "black mask"))]
#[instep_core::singleton("instep.explored")]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Explored {
    width: u16,
    height: u16,
    teams: BTreeMap<u8, Memory>,
}

impl Explored {
    /// Whether a team has ever seen a cell.
    pub fn has_seen(&self, team: u8, cell: Cell) -> bool {
        let Ok(x) = usize::try_from(cell.x) else { return false };
        self.word(self.teams.get(&team), x / STRIP, cell.y as u16) >> (x % STRIP) & 1 == 1
    }

    /// One row of the map, with a bit for each cell that a team has ever seen. The layout is that of
    /// [`Fog::row`](crate::Fog::row).
    pub fn row(&self, team: u8, y: u16) -> impl ExactSizeIterator<Item = u32> {
        let memory = self.teams.get(&team);
        (0..self.strips()).map(move |strip| self.word(memory, strip, y))
    }

    /// The buildings that a team sees or remembers, by rising `Id`. Every entity with a [`Footprint`] counts
    /// as one.
    pub fn buildings(&self, team: u8) -> &[LastSeen] {
        self.teams.get(&team).map_or(&[], |memory| &memory.buildings)
    }

    /// One building, as a team last saw it.
    pub fn building(&self, team: u8, id: Id) -> Option<&LastSeen> {
        let buildings = self.buildings(team);
        buildings.binary_search_by_key(&id, |seen| seen.id).ok().map(|place| &buildings[place])
    }

    fn strips(&self) -> usize {
        usize::from(self.width).div_ceil(STRIP)
    }

    pub(crate) fn bytes_per_team(&self) -> usize {
        self.strips() * usize::from(self.height) * size_of::<u32>()
    }

    fn word(&self, memory: Option<&Memory>, strip: usize, y: u16) -> u32 {
        let place = strip * usize::from(self.height) + usize::from(y);
        let words = memory.filter(|_| y < self.height).map(|memory| memory.cells.as_chunks().0);
        words.and_then(|words| words.get(place)).map_or(0, |&bytes| u32::from_le_bytes(bytes))
    }

    /// The teams that have ever seen anything.
    pub(crate) fn teams(&self) -> impl Iterator<Item = u8> {
        self.teams.keys().copied()
    }

    /// Forgets everything if the map has another size, as it can after an upgrade.
    pub(crate) fn fit(&mut self, (width, height): (u16, u16)) {
        if (self.width, self.height) != (width, height) {
            *self = Explored { width, height, teams: BTreeMap::new() };
        }
    }

    pub(crate) fn memory(&mut self, team: u8) -> &mut Memory {
        let bytes = self.bytes_per_team();
        let blank = || Memory { cells: vec![0; bytes], buildings: Vec::new() };
        self.teams.entry(team).or_insert_with(blank)
    }
}

impl Memory {
    pub(crate) fn add(&mut self, seen: &Bitmap) {
        let strips = self.cells.as_chunks_mut().0.chunks_exact_mut(seen.size().1.into());
        for (known, (words, on_map)) in strips.zip((0..).map_while(|strip| seen.strip(strip))) {
            for (known, word) in known.iter_mut().zip(words) {
                *known = (u32::from_le_bytes(*known) | word & on_map).to_le_bytes();
            }
        }
    }
}

pub(crate) fn check_explored(view: &View) -> Result<(), Error> {
    let explored = view.single::<Explored>();
    let refuse = |cause: String| Err(Error::corrupt("`instep.explored`", cause));
    if explored.width.max(explored.height) > MAX_MAP_SIDE {
        return refuse(format!("its map has a side of over {MAX_MAP_SIDE} cells"));
    }
    for (team, memory) in &explored.teams {
        if memory.cells.len() != explored.bytes_per_team() {
            return refuse(format!("the cells of team {team} do not fit its map"));
        }
        if !memory.buildings.is_sorted_by(|one, next| one.id < next.id) {
            return refuse(format!(
                "the buildings of team {team} are not in the order of their ids"
            ));
        }
    }
    Ok(())
}
