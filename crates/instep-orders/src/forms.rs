//! How this module's components are written in a prototype.

use instep_core::{Angle, Builder, FieldError, Fx, Reading, fx};
use instep_task::Orders;

use crate::{Errand, Weapon, WeaponArc};

pub(crate) fn register(builder: &mut Builder) {
    builder.written_as(weapon).implied::<Orders, Errand>();
}

#[instep_core::state]
struct WeaponForm {
    range: Fx,
    windup_msec: Option<u32>,
    cooldown_msec: u32,
    lobbed: bool,
}

fn weapon(form: WeaponForm, reading: &Reading<'_>) -> Result<Weapon, FieldError> {
    let weapon = Weapon::new(
        reading.within("range", form.range, Fx::ZERO..=fx!(4096))?,
        reading.ticks("windup_msec", form.windup_msec.unwrap_or(0))?,
        reading.ticks("cooldown_msec", form.cooldown_msec)?,
    );
    Ok(if form.lobbed { weapon.lobbed() } else { weapon })
}

/// Degrees to either side. As an `Angle`, 360 would wrap round to none.
pub(crate) fn weapon_arc(degrees: Fx, reading: &Reading<'_>) -> Result<WeaponArc, FieldError> {
    Ok(WeaponArc(Angle::from_degrees(reading.within(
        "weapon_arc",
        degrees,
        Fx::ZERO..=fx!(180),
    )?)))
}
