//! The kinds of soldier, from a TOML table.

use std::fmt::Display;
use std::ops::RangeInclusive;

use instep::breakables::{Definitions, HitKind};
use instep::orders::Weapon;
use instep::prelude::*;
use instep::space::{MAX_RADIUS, MAX_SIGHT, MAX_SPEED};
use instep::trees::{Forest, TreeId};
use instep::{Error, Problem, Spanned};
use serde::Deserialize;

use crate::Wall;
use crate::settings::SOLDIERS;

const MAX_KINDS: usize = 256;

pub(crate) struct Kind {
    pub(crate) name: String,
    share: u32,
    pub(crate) tree: TreeId,
    pub(crate) health: u16,
    pub(crate) radius: Fx,
    /// Metres in a tick.
    pub(crate) speed: Fx,
    pub(crate) sight: u8,
    pub(crate) weapon: Option<Weapon>,
    pub(crate) damage: u16,
    pub(crate) blow: HitKind,
}

pub(crate) struct Kinds(Vec<Kind>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    kind: Spanned<Vec<Row>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    name: Spanned<String>,
    share: u16,
    tree: Spanned<String>,
    health: Spanned<u16>,
    radius: Spanned<Fx>,
    speed: Spanned<Fx>,
    sight: Spanned<u8>,
    weapon: Option<WeaponRow>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WeaponRow {
    blow: Spanned<String>,
    damage: u16,
    range: Spanned<Fx>,
    windup_msec: u16,
    cooldown_msec: u16,
}

/// A value from a file, if it is within its range.
pub(crate) fn within<T: PartialOrd + Display + Copy>(
    text: &Text,
    key: &str,
    value: &Spanned<T>,
    range: RangeInclusive<T>,
) -> Result<T, Problem> {
    let refusal = || {
        text.problem(
            value.span(),
            format!("`{key}` must be from {} to {}", range.start(), range.end()),
        )
    };
    Some(*value.get_ref()).filter(|value| range.contains(value)).ok_or_else(refusal)
}

impl Row {
    fn read(
        &self,
        text: &Text,
        setup: &Setup,
        forest: &Forest,
        walls: &Definitions<Wall>,
    ) -> Result<Kind, Problem> {
        let unknown = |noun: &str, name: &Spanned<String>| {
            text.problem(name.span(), format!("there is no {noun} `{}`", name.get_ref()))
        };
        let rate = i32::from(setup.tick_rate().get());
        let mut kind = Kind {
            name: self.name.get_ref().clone(),
            share: self.share.into(),
            tree: forest.tree(self.tree.get_ref()).map_err(|_| {
                unknown("tree", &self.tree).suggesting(self.tree.get_ref(), forest.names())
            })?,
            health: within(text, "health", &self.health, 1..=u16::MAX)?,
            radius: within(text, "radius", &self.radius, fx!(0.1)..=MAX_RADIUS)?,
            speed: within(text, "speed", &self.speed, Fx::ZERO..=MAX_SPEED * rate)? / rate,
            sight: within(text, "sight", &self.sight, 0..=MAX_SIGHT)?,
            weapon: None,
            damage: 0,
            blow: HitKind::default(),
        };
        if let Some(WeaponRow { blow, damage, range, windup_msec, cooldown_msec }) = &self.weapon {
            let ticks = |msec: u16| setup.ticks_in(msec.into()).min(u16::MAX.into()) as u16;
            let range = within(text, "range", range, fx!(0.1)..=fx!(100))?;
            (kind.weapon, kind.damage) =
                (Some(Weapon::new(range, ticks(*windup_msec), ticks(*cooldown_msec))), *damage);
            let known = crate::walls::BLOWS.map(|(_, name)| name);
            kind.blow = walls
                .kind(blow.get_ref())
                .ok_or_else(|| unknown("kind of blow", blow).suggesting(blow.get_ref(), known))?;
        }
        Ok(kind)
    }
}

impl Kinds {
    pub(crate) fn read(
        setup: &Setup,
        forest: &Forest,
        walls: &Definitions<Wall>,
    ) -> Result<Kinds, Error> {
        let text = setup.text(SOLDIERS)?;
        let table: Table = text.toml()?;
        let rows = table.kind.get_ref();
        if rows.len() > MAX_KINDS || rows.iter().all(|row| row.share == 0) {
            return Err(text
                .problem(
                    table.kind.span(),
                    format!("there must be 1 to {MAX_KINDS} kinds, and one with a `share` above 0"),
                )
                .into());
        }
        let read = |(place, row): (usize, &Row)| {
            if rows[..place].iter().any(|other| other.name == row.name) {
                return Err(text.problem(
                    row.name.span(),
                    format!("there is already a kind `{}`", row.name.get_ref()),
                ));
            }
            row.read(&text, setup, forest, walls)
        };
        Ok(Kinds(rows.iter().enumerate().map(read).collect::<Result<_, _>>()?))
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub(crate) fn get(&self, kind: u8) -> &Kind {
        &self.0[usize::from(kind)]
    }

    /// A kind, as likely as its share.
    pub(crate) fn draw(&self, random: &mut impl Random) -> u8 {
        let mut left = random.below(self.0.iter().map(|kind| kind.share).sum());
        self.0
            .iter()
            .position(|kind| left.checked_sub(kind.share).map(|rest| left = rest).is_none())
            .unwrap_or(0) as u8
    }
}
