//! A scenario's `[battle]` table, and the files that it names.

use instep::prelude::*;
use instep::space::{MAX_MAP_SIDE, Surfaces, Terrain};
use instep::{Error, Spanned};
use serde::Deserialize;

use super::fields::{COLUMNS, FIELDS};
use super::leaves::{TOWER_TREES, TROOP_TREES};
use super::{PROTOTYPES, SURFACES};
use crate::kinds::within;
use crate::map::grid;
use crate::settings::{MAP, MAX_AGENTS};
use crate::source::Source;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BattleTable {
    agents_per_field: Spanned<u32>,
    surfaces: Spanned<String>,
    units: Spanned<String>,
    field: Spanned<String>,
    troop_trees: Spanned<String>,
    tower_trees: Spanned<String>,
}

impl BattleTable {
    /// Adds the battle's files to a Setup, and repeats `map` for as many fields as the agents need.
    pub(crate) fn add_to(
        &self,
        mut setup: Setup,
        source: &Source,
        map: &Text,
        agents: u32,
    ) -> Result<Setup, Error> {
        let surfaces = source.read_file(&self.surfaces)?;
        let field = Surfaces::parse(&surfaces)?.read_map(map)?;
        let per_field =
            within(&source.text, "agents_per_field", &self.agents_per_field, 2..=MAX_AGENTS)?;
        let count = agents.div_ceil(per_field);
        let (columns, rows) = grid(count, field.height().into(), field.width().into());
        let whole = repeated(&field, columns, rows).ok_or_else(|| {
            let cause = format!("{agents} agents need {count} fields, and those make a map of over {MAX_MAP_SIDE} cells a side");
            source.text.problem(self.agents_per_field.span(), cause)
        })?;
        setup = setup.with_setting(FIELDS, count).with_setting(COLUMNS, columns);
        setup =
            setup.with_text(MAP, &Text::new(map.origin(), whole)?).with_text(SURFACES, &surfaces);
        for (name, file) in PROTOTYPES.into_iter().zip([&self.units, &self.field]) {
            let text = source.read_file(file)?;
            // It would be good TOML, and a battle with nobody in it.
            if text.lines().next().is_none() {
                return Err(text.problem(0..0, "this file is empty").into());
            }
            setup = setup.with_text(name, &text);
        }
        for (name, file) in [(TROOP_TREES, &self.troop_trees), (TOWER_TREES, &self.tower_trees)] {
            setup = source.add_trees(setup, name, source.read_file(file)?, Some(file))?;
        }
        Ok(setup)
    }
}

/// The text of a map that has `field` side by side. `None` if that is too large.
fn repeated(field: &Terrain, columns: u32, rows: u32) -> Option<String> {
    let side = |cells: u16, times: u32| {
        times.checked_mul(cells.into()).filter(|&it| it <= u32::from(MAX_MAP_SIDE))
    };
    let (width, height) = (side(field.width(), columns)?, side(field.height(), rows)?);
    let text = field.to_string();
    let cells = text.lines().skip_while(|&line| line != "map").skip(1);
    let band = String::from_iter(cells.map(|line| line.repeat(columns as usize) + "\n"));
    Some(format!(
        "type octile\nheight {height}\nwidth {width}\nmap\n{}",
        band.repeat(rows as usize)
    ))
}
