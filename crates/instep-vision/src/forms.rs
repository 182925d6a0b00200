//! How sight is written in a prototype.

use instep_core::{Builder, FieldError, Place, Reading};
use instep_space::Cell;

use crate::{FixedSight, MAX_SIGHT_RANGE, Sight};

pub(crate) fn register(builder: &mut Builder) {
    builder.written_as(sight).written_as(fixed_sight).placed(place_fixed_sight);
}

#[instep_core::state]
struct SightForm {
    range: u32,
    sees_over_walls: bool,
}

fn sight(form: SightForm, reading: &Reading<'_>) -> Result<Sight, FieldError> {
    let range = reading.within("range", form.range, 0..=MAX_SIGHT_RANGE.into())? as u8;
    Ok(Sight { range, sees_over_walls: form.sees_over_walls })
}

fn fixed_sight(form: SightForm, reading: &Reading<'_>) -> Result<FixedSight, FieldError> {
    Ok(FixedSight::new(0, Cell::default(), sight(form, reading)?))
}

fn place_fixed_sight(sight: &mut FixedSight, place: &Place) {
    sight.at = place.at.map_or(sight.at, Cell::of);
    sight.team = place.team.unwrap_or(sight.team);
}
