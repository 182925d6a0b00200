//! How launchers and areas are written in a prototype.

use instep_core::{Angle, FieldError, Fx, Reading, Vec2, fx};

use crate::{Ammo, Area, Launcher, MAX_REACH, MAX_SWEEP_RADIUS, Shape, Teams, Victims};

#[instep_core::state]
pub(crate) struct LauncherForm {
    speed: Fx,
    range: Fx,
    damage: Option<u32>,
    kind: Option<u16>,
    lobbed: bool,
    /// With it, the shot homes.
    turn_rate: Option<Fx>,
    radius: Option<Fx>,
    splash: Option<Fx>,
    pierce: Option<u8>,
    victims: Option<Victims>,
    leads: Option<bool>,
}

impl LauncherForm {
    pub(crate) fn read(self, reading: &Reading<'_>) -> Result<Launcher, FieldError> {
        let length = |field, metres: Option<Fx>, most| {
            reading.within(field, metres.unwrap_or_default(), Fx::ZERO..=most)
        };
        let speed = reading.per_tick("speed", self.speed, MAX_REACH)?;
        if speed == Fx::ZERO {
            return Err(FieldError::new("speed", "`speed` must be above 0"));
        }
        let range = length("range", Some(self.range), MAX_REACH)?;
        let plain = match (self.lobbed, self.turn_rate) {
            (false, None) => Ammo::straight(speed, range),
            (true, None) => Ammo::lobbed(speed, range),
            (false, Some(degrees)) => {
                let turn = reading.per_tick("turn_rate", degrees, fx!(180))?;
                Ammo::homing(speed, range, Angle::from_degrees(turn))
            }
            (true, Some(_)) => {
                return Err(FieldError::new("turn_rate", "a lobbed shot cannot turn"));
            }
        };
        let ammo = Ammo {
            radius: length("radius", self.radius, MAX_SWEEP_RADIUS)?,
            splash: length("splash", self.splash, MAX_REACH)?,
            pierce: self.pierce.unwrap_or(0),
            victims: self.victims.unwrap_or_default(),
            damage: self.damage.unwrap_or(0),
            kind: self.kind.unwrap_or(0),
            ..plain
        };
        if !reading.has("weapon") {
            let cause = "a `launcher` needs a `weapon`, which says when it fires";
            return Err(FieldError::new("launcher", cause));
        }
        Ok(Launcher { ammo, leads: self.leads.unwrap_or(true) })
    }
}

#[instep_core::state]
pub(crate) struct AreaForm {
    radius: Option<Fx>,
    /// In degrees. With a radius, it makes a cone.
    half_angle: Option<Fx>,
    size: Option<(Fx, Fx)>,
    teams: Option<Teams>,
    /// Without it, an area is carried if its entity has a body.
    carried: Option<bool>,
}

impl AreaForm {
    pub(crate) fn read(self, reading: &Reading<'_>) -> Result<Area, FieldError> {
        let length = |field, metres| reading.within(field, metres, Fx::ZERO..=MAX_REACH);
        let shape = match (self.radius, self.half_angle, self.size) {
            (Some(radius), None, None) => Shape::circle(Vec2::ZERO, length("radius", radius)?),
            (Some(radius), Some(degrees), None) => {
                let half = Angle::from_degrees(reading.within(
                    "half_angle",
                    degrees,
                    Fx::ZERO..=fx!(180),
                )?);
                Shape::cone(Vec2::ZERO, length("radius", radius)?, Angle::ZERO, half)
            }
            (None, None, Some((width, height))) => {
                let half = Vec2::new(length("size", width)?, length("size", height)?) / 2;
                Shape::between(-half, half)
            }
            _ => {
                let cause = "an area has a `radius`, a `radius` and a `half_angle`, or a `size`";
                return Err(FieldError::new("size", cause));
            }
        };
        let area = match (self.carried.unwrap_or(reading.has("body")), reading.has("body")) {
            (false, _) if matches!(self.teams, Some(Teams::Allies | Teams::Enemies)) => {
                let cause =
                    "only a carried area has allies and enemies: name a team, as in `{ only = 1 }`";
                return Err(FieldError::new("teams", cause));
            }
            (false, _) => Area::fixed(shape),
            (true, true) => Area::carried(shape),
            (true, false) => {
                return Err(FieldError::new("carried", "only a `body` can carry an area"));
            }
        };
        Ok(area.noticing(self.teams.unwrap_or_default()))
    }
}
