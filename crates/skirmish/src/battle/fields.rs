//! A battle's map is a grid of equal fields, and each field has two halves.

use instep::Error;
use instep::prelude::*;
use instep::space::Terrain;

/// The settings' names.
pub(super) const FIELDS: &str = "fields";
pub(super) const COLUMNS: &str = "field_columns";

pub(super) struct Fields {
    pub(super) count: u32,
    columns: u32,
    /// Of one field, in metres.
    size: (u32, u32),
}

impl Fields {
    pub(super) fn read(setup: &Setup, terrain: &Terrain) -> Result<Fields, Error> {
        let [count, columns] = [FIELDS, COLUMNS].map(|name| setup.setting::<u32>(name));
        let (count, columns) = (count?.unwrap_or(0), columns?.unwrap_or(0));
        let part = |side: u16, parts: u32| u32::from(side).checked_div(parts).filter(|&it| it > 0);
        let size = part(terrain.width(), columns)
            .and_then(|width| Some((width, part(terrain.height(), count.div_ceil(columns))?)));
        size.map(|size| Fields { count, columns, size }).ok_or_else(|| {
            Error::Invalid(format!(
                "the map cannot be divided into {count} fields in {columns} columns"
            ))
        })
    }

    /// The two halves of one field.
    pub(super) fn halves(&self, field: u32) -> [Half; 2] {
        let (width, height) = self.size;
        let corner = |far: u32| {
            let (column, row) = (field % self.columns + far, field / self.columns + far);
            Vec2::from_ints((column * width) as i32, (row * height) as i32)
        };
        [0, 1].map(|side| Half { side, origin: corner(side.into()) })
    }
}

/// Says where the files' positions are for one side of one field.
#[derive(Clone, Copy)]
pub(super) struct Half {
    /// 0 is as the files have it, and 1 is turned half round.
    pub(super) side: u8,
    origin: Vec2,
}

impl Half {
    pub(super) fn point(self, at: Vec2) -> Vec2 {
        if self.side == 0 { self.origin + at } else { self.origin - at }
    }

    pub(super) fn heading(self, angle: Angle) -> Angle {
        if self.side == 0 { angle } else { angle + Angle::HALF_TURN }
    }
}
