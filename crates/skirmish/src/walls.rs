//! Keeps, and the three materials of their walls.

use instep::Error;
use instep::breakables::{
    Bounds, BreakRules, Breakable, Breakables, Changed, Gathered, Hit, HitKind, Layout, Level,
    Ruling, Unit,
};
use instep::prelude::*;
use instep::space::Cell;

use crate::Tally;
use crate::settings::TEAMS;

pub(crate) const BLOWS: [(HitKind, &str); 2] = [(HitKind(0), "light"), (HitKind(1), "heavy")];
/// The most cells in one length of wall.
pub(crate) const MAX_LENGTH: u8 = 8;

/// A walled place that one team holds, and the other wants.
#[instep::component("keep")]
#[derive(Clone, Debug)]
pub struct Keep {
    /// The team that holds it.
    pub owner: u8,
    /// Its middle.
    pub centre: Vec2,
    /// The lengths of its wall.
    pub walls: Vec<Id>,
}

/// What a length of wall is made of.
#[instep::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Material {
    /// Three courses. The upper ones fall with their support.
    Stone,
    /// One leaf, which only heavy blows harm.
    Gate,
    /// Panes that crack outward from a blow.
    Glass,
}

impl Material {
    pub(crate) const ALL: [Material; 3] = [Material::Stone, Material::Gate, Material::Glass];

    /// The name of its definition, and of the asset with its response table.
    pub fn name(self) -> &'static str {
        ["stone", "gate", "glass"][self as usize]
    }
}

/// A straight length of wall, a cell thick. Its units are counted along it, course by course.
#[instep::component("wall")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wall {
    /// The team that can rebuild it.
    pub owner: u8,
    /// What it is made of.
    pub material: Material,
    /// Its top left cell.
    pub origin: Cell,
    /// Its cells.
    pub length: u8,
    /// Whether it runs down the map, and not across.
    pub runs_down: bool,
}

impl Wall {
    /// The lowest unit over a point of the wall.
    pub fn unit_at(&self, point: Vec2) -> Unit {
        let from_origin = point - self.origin.corner();
        Unit(
            (if self.runs_down { from_origin.y } else { from_origin.x })
                .floor()
                .clamp(0, i32::from(self.length) - 1) as u32,
        )
    }
}

impl Layout for Wall {
    fn count(&self) -> u32 {
        u32::from(self.length) * if self.material == Material::Stone { 3 } else { 1 }
    }

    fn bounds(&self, unit: Unit) -> Bounds {
        let (course, along) =
            ((unit.0 / u32::from(self.length)) as i32, (unit.0 % u32::from(self.length)) as i32);
        let cell = if self.runs_down {
            self.origin.offset(0, along)
        } else {
            self.origin.offset(along, 0)
        };
        let min = cell.corner().extend(Fx::from_int(course));
        Bounds { min, max: min + Vec3::from_ints(1, 1, 1) }
    }
}

fn stone_above(wall: &Wall, unit: Unit, _: Level, gathered: &mut Gathered) {
    gathered.add(Unit(unit.0 + u32::from(wall.length)));
}

fn whole_gate(wall: &Wall, _: Unit, _: Level, gathered: &mut Gathered) {
    (0..wall.count()).for_each(|unit| gathered.add(Unit(unit)));
}

/// Every pane is struck, with the strength divided by one more than its distance.
fn crack_outward(ruling: &mut Ruling<Wall>) {
    for pane in (0..ruling.layout.count()).map(Unit) {
        let strength = ruling.hit.strength / (1 + pane.0.abs_diff(ruling.unit.0) as i32);
        ruling.respond(pane, Hit { strength, ..ruling.hit });
    }
}

pub(crate) fn breakables() -> Breakables<Wall> {
    let rules = [
        BreakRules::new().gather(stone_above),
        BreakRules::new().gather(whole_gate),
        BreakRules::new().hit(crack_outward),
    ];
    let module =
        BLOWS.iter().fold(Breakables::new(), |module, (kind, name)| module.kind(*kind, name));
    Material::ALL.iter().zip(rules).fold(module, |module, (material, rules)| {
        module.define(material.name(), material.name(), rules)
    })
}

/// One unit of a wall has fallen.
#[instep::event("wall_broke", sentence = WallBroke::sentence)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WallBroke {
    /// The length of wall.
    pub wall: Id,
    /// The unit that fell.
    pub unit: Unit,
    /// The team whose wall it is.
    pub owner: u8,
    /// What it is made of.
    pub material: Material,
}

impl WallBroke {
    fn sentence(&self) -> String {
        let (owner, material) = (self.owner, self.material.name());
        format!("piece {} of team {owner}'s {material} wall {} fell", self.unit.0, self.wall)
    }
}

pub(crate) fn count_broken(
    changes: Effects<Changed>,
    walls: Query<(&Breakable, &Wall)>,
    mut tally: SingleMut<Tally>,
    mut broke: Emit<WallBroke>,
) {
    for change in changes.iter() {
        if let Some((units, &Wall { owner, material, .. })) = walls.get(change.breakable)
            && change.level == units.highest()
        {
            tally.units_broken = tally.units_broken.saturating_add(1);
            broke.send(WallBroke { wall: change.breakable, unit: change.unit, owner, material });
        }
    }
}

pub(crate) fn check_walls(view: &View) -> Result<(), Error> {
    match view
        .iter::<(Id, &Wall)>()
        .find(|(_, wall)| !(1..=MAX_LENGTH).contains(&wall.length) || wall.owner >= TEAMS)
    {
        Some((id, _)) => Err(Error::Corrupt {
            place: format!("the wall {id}"),
            cause: "its length or owner is out of range".to_owned(),
        }),
        None => Ok(()),
    }
}
