//! How this module's components are written in a prototype, and how they take a place.

use instep_core::{Angle, Builder, FieldError, Fx, Place, Reading, RowId, Vec2, fx};

use crate::footprint::origin_round;
use crate::{
    Body, Cell, Facing, Footprint, Lookout, MAX_RADIUS, MAX_SIGHT, MAX_SPEED, Mover, Patch,
    Surface, Terrain,
};

pub(crate) fn register(builder: &mut Builder) {
    builder.written_as(body).written_as(mover).written_as(lookout).written_as(footprint);
    builder.placed(place_body).placed(place_footprint).check_placed(is_on_map);
}

/// The components of [`Locomotion`](crate::Locomotion). The others are written by their own fields.
pub(crate) fn register_locomotion(builder: &mut Builder) {
    builder.written_as(facing).placed(place_facing).written_as(patch).placed(place_patch);
}

#[instep_core::state]
struct BodyForm {
    radius: Fx,
    team: Option<u8>,
}

fn body(form: BodyForm, reading: &Reading<'_>) -> Result<Body, FieldError> {
    let radius = reading.within("radius", form.radius, fx!(0.01)..=MAX_RADIUS)?;
    Ok(Body::new(Vec2::ZERO, radius, form.team.unwrap_or(0)))
}

fn place_body(body: &mut Body, place: &Place) {
    body.set_at(place.at.unwrap_or(body.at()));
    body.team = place.team.unwrap_or(body.team);
}

#[instep_core::state]
struct MoverForm {
    speed: Fx,
}

fn mover(form: MoverForm, reading: &Reading<'_>) -> Result<Mover, FieldError> {
    reading.per_tick("speed", form.speed, MAX_SPEED).map(Mover::new)
}

#[instep_core::state]
struct LookoutForm {
    range: u32,
}

fn lookout(form: LookoutForm, reading: &Reading<'_>) -> Result<Lookout, FieldError> {
    Ok(Lookout::new(reading.within("range", form.range, 0..=MAX_SIGHT.into())? as u8))
}

#[instep_core::state]
struct FootprintForm {
    width: u8,
    height: u8,
    /// Counted from the top left cell.
    gaps: Vec<Cell>,
}

fn sides(width: u8, height: u8, reading: &Reading<'_>) -> Result<(u8, u8), FieldError> {
    let side = |field, cells| reading.within(field, cells, 1..=u8::MAX);
    Ok((side("width", width)?, side("height", height)?))
}

fn footprint(form: FootprintForm, reading: &Reading<'_>) -> Result<Footprint, FieldError> {
    let (width, height) = sides(form.width, form.height, reading)?;
    let mut footprint = Footprint::new(Cell::default(), width, height);
    for gap in form.gaps {
        let outside = || format!("the gap {gap} is outside the footprint, whose first cell is 0,0");
        footprint.index(gap).ok_or_else(|| FieldError::new("gaps", outside()))?;
        footprint.set_gap(gap, true);
    }
    Ok(footprint)
}

fn place_footprint(footprint: &mut Footprint, place: &Place) {
    if let Some(at) = place.at {
        footprint.origin = origin_round(at, footprint.width(), footprint.height());
    }
}

#[instep_core::state]
struct FacingForm {
    angle: Option<Angle>,
    turn_rate: Option<Fx>,
}

fn facing(form: FacingForm, reading: &Reading<'_>) -> Result<Facing, FieldError> {
    let facing = Facing::new(form.angle.unwrap_or_default());
    let Some(degrees) = form.turn_rate else { return Ok(facing) };
    Ok(facing.with_turn_rate(Angle::from_degrees(reading.per_tick(
        "turn_rate",
        degrees,
        fx!(180),
    )?)))
}

fn place_facing(facing: &mut Facing, place: &Place) {
    facing.angle = place.facing.unwrap_or(facing.angle);
}

#[instep_core::state]
struct PatchForm {
    width: u8,
    height: u8,
    surface: RowId<Surface>,
}

fn patch(form: PatchForm, reading: &Reading<'_>) -> Result<Patch, FieldError> {
    let (width, height) = sides(form.width, form.height, reading)?;
    Ok(Patch::new(Cell::default(), width, height, form.surface))
}

fn place_patch(patch: &mut Patch, place: &Place) {
    if let Some(at) = place.at {
        patch.origin = origin_round(at, patch.width, patch.height);
    }
}

fn is_on_map(place: &Place, reading: &Reading<'_>) -> Result<(), FieldError> {
    match place.at.zip(reading.asset::<Terrain>()) {
        Some((at, map)) if !map.contains(Cell::of(at)) => Err(FieldError::new(
            "at",
            format!("this is off the map, which is {} m by {} m", map.width(), map.height()),
        )),
        _ => Ok(()),
    }
}
