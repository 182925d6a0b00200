//! The kinds of soldier, from a TOML table.

use std::fmt::Display;
use std::ops::RangeInclusive;

use instep::breakables::{Definitions, HitKind};
use instep::orders::Weapon;
use instep::prelude::*;
use instep::space::{MAX_RADIUS, MAX_SIGHT, MAX_SPEED};
use instep::trees::{Forest, TreeId};
use instep::{Error, Problem, RowId, Spanned, Table};
use serde::Deserialize;

use crate::Wall;
use crate::settings::SOLDIERS;

const MAX_KINDS: usize = 256;

/// A kind of soldier: one row of `soldiers.toml`.
pub struct Kind {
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

pub(crate) type Kinds = Table<Kind>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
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

pub(crate) fn read_kinds(
    setup: &Setup,
    forest: &Forest,
    walls: &Definitions<Wall>,
) -> Result<Kinds, Error> {
    let text = setup.text(SOLDIERS)?;
    let file: File = text.toml()?;
    let rows = file.kind.get_ref();
    if rows.len() > MAX_KINDS || rows.iter().all(|row| row.share == 0) {
        return Err(text
            .problem(
                file.kind.span(),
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
        Ok((row.name.get_ref().clone(), row.read(&text, setup, forest, walls)?))
    };
    Table::new(rows.iter().enumerate().map(read).collect::<Result<Vec<_>, Problem>>()?)
}

/// The sum of the kinds' shares.
pub(crate) fn all_shares(kinds: &Kinds) -> u32 {
    kinds.iter().map(|(_, kind)| kind.share).sum()
}

/// The kind whose share holds a number below [`all_shares`].
pub(crate) fn kind_at(kinds: &Kinds, mut left: u32) -> RowId<Kind> {
    for (id, kind) in kinds.iter() {
        match left.checked_sub(kind.share) {
            Some(rest) => left = rest,
            None => return id,
        }
    }
    unreachable!("the draw is below the sum of the shares")
}
