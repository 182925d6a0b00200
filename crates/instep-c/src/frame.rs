//! `instep_frame_*`: making a frame, limiting it, and picking in it.

use std::mem::MaybeUninit;
use std::sync::{Mutex, MutexGuard, PoisonError};

use instep::cli::json;
use instep::embed::EmbeddedMatch;
use instep::front::{Frame, Rect};

use crate::error::{Error, InstepCode, guard};
use crate::handles::{self, Object};
use crate::pointers::{InstepBuffer, filled, output, require_room, room};
use crate::view::{INSTEP_NO_TEAM, InstepFrameView};

/// The memory of one picture of a match. Keep one for each camera.
#[derive(Default)]
pub struct InstepFrame(Mutex<Arrays>);

#[derive(Default)]
struct Arrays {
    frame: Frame,
    renamed: Vec<[u64; 2]>,
}

impl Object for InstepFrame {
    const NAME: &'static str = "frame";
}

impl InstepFrame {
    fn lock(&self) -> MutexGuard<'_, Arrays> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn take(&self, running: &EmbeddedMatch) -> InstepFrameView {
        let Arrays { frame, renamed } = &mut *self.lock();
        running.take_frame(frame);
        InstepFrameView::of(frame, renamed)
    }
}

/// A rectangle on the map, by any two opposite corners, in metres.
#[repr(C)]
pub struct InstepRect {
    x0: f32,
    y0: f32,
    x1: f32,
    y1: f32,
}

fn rect(area: Option<&InstepRect>) -> Result<Rect, Error> {
    let area = area.ok_or_else(|| Error::null("area"))?;
    Ok(Rect::between([area.x0, area.y0], [area.x1, area.y1]))
}

/// Makes an empty frame.
#[unsafe(no_mangle)]
pub extern "C" fn instep_frame_new(made: Option<&mut MaybeUninit<*mut InstepFrame>>) -> InstepCode {
    guard(|| {
        let made = output(made, "made", std::ptr::null_mut())?;
        handles::add(InstepFrame::default()).map(|handle| *made = handle)
    })
}

/// Frees a frame and its arrays.
#[unsafe(no_mangle)]
pub extern "C" fn instep_frame_free(frame: *mut InstepFrame) -> InstepCode {
    guard(|| handles::free(frame))
}

/// From the next time it is taken, limits a frame to the things that touch a rectangle.
#[unsafe(no_mangle)]
pub extern "C" fn instep_frame_set_area(
    frame: *mut InstepFrame,
    area: Option<&InstepRect>,
) -> InstepCode {
    guard(|| {
        handles::get(frame)?.lock().frame.set_area(Some(rect(area)?));
        Ok(())
    })
}

/// Takes that limit away.
#[unsafe(no_mangle)]
pub extern "C" fn instep_frame_clear_area(frame: *mut InstepFrame) -> InstepCode {
    guard(|| handles::get(frame).map(|frame| frame.lock().frame.set_area(None)))
}

/// Gives the name of each look, as a JSON list. It is empty if the game gives no names.
#[unsafe(no_mangle)]
pub extern "C" fn instep_frame_look_names(
    frame: *mut InstepFrame,
    buffer: Option<&mut InstepBuffer>,
) -> InstepCode {
    guard(|| {
        InstepBuffer::check(buffer)?.write(&json!(handles::get(frame)?.lock().frame.look_names()))
    })
}

/// Gives the row of the nearest thing that is drawn within `slack` metres of a point, or -1.
#[unsafe(no_mangle)]
pub extern "C" fn instep_frame_at(
    frame: *mut InstepFrame,
    x: f32,
    y: f32,
    slack: f32,
    row: Option<&mut MaybeUninit<i32>>,
) -> InstepCode {
    guard(|| {
        let row = output(row, "row", -1)?;
        *row = handles::get(frame)?.lock().frame.at([x, y], slack).map_or(-1, |it| it as i32);
        Ok(())
    })
}

/// Gives the rows of the things that are drawn in a rectangle, wholly or in part. `count` gets their
/// number, even if they did not all fit.
///
/// # Safety
/// `rows` has room for `capacity` numbers. With 0, it may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_frame_within(
    frame: *mut InstepFrame,
    area: Option<&InstepRect>,
    rows: *mut u32,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> InstepCode {
    guard(|| {
        let count = output(count, "count", 0)?;
        // SAFETY: the caller promises the room.
        let mut places = unsafe { room(rows, capacity, "rows") }?.iter_mut();
        for row in handles::get(frame)?.lock().frame.within(rect(area)?) {
            places.next().map(|place| place.write(row as u32));
            *count += 1;
        }
        require_room(*count, capacity, "rows")
    })
}

/// Fills a picture of `area` with the team of a thing in each pixel, or INSTEP_NO_TEAM. It has all that
/// is in sight, whatever the frame's own area.
///
/// # Safety
/// `teams` has room for `capacity` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_frame_minimap(
    frame: *mut InstepFrame,
    area: Option<&InstepRect>,
    width: u32,
    height: u32,
    teams: *mut u8,
    capacity: usize,
) -> InstepCode {
    guard(|| {
        let (frame, area) = (handles::get(frame)?, rect(area)?);
        let pixels = (width as usize).saturating_mul(height as usize);
        // SAFETY: the caller promises the room.
        let teams = unsafe { room(teams, capacity, "teams") }?;
        require_room(pixels, capacity, "pixels")?;
        frame.lock().frame.minimap(
            area,
            width as usize,
            filled(&mut teams[..pixels], INSTEP_NO_TEAM),
        );
        Ok(())
    })
}
