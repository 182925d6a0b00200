//! All reading and writing of a caller's memory.
//!
//! Only a caller in C can make an `InstepText` or an `InstepBuffer`. It promises that a pointer is
//! null or is what the header says, so their methods are safe.

use std::ffi::{CStr, c_char};
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::slice;

use crate::error::{Error, InstepCode};

/// Text of yours, in UTF-8, that ends with a zero byte.
#[repr(transparent)]
pub struct InstepText(*const c_char);

impl InstepText {
    pub(crate) fn read(&self, name: &str) -> Result<&str, Error> {
        if self.0.is_null() {
            return Err(Error::null(name));
        }
        // SAFETY: it is not null, so it is a C string that lasts for the call, as `self` does.
        let text = unsafe { CStr::from_ptr(self.0) };
        let refuse = |cause| format!("`{name}` is not UTF-8: {cause}");
        text.to_str().map_err(|cause| Error::new(InstepCode::BadText, refuse(cause)))
    }
}

/// Room of yours for an answer in text.
#[repr(C)]
pub struct InstepBuffer {
    /// It gets the text and a zero byte. If it is too short, it gets what fits and a zero byte.
    data: *mut c_char,
    /// The bytes at `data`. With 0, `data` may be null.
    capacity: usize,
    /// It gets the bytes in the whole text, without the zero byte, even if they did not fit.
    length: usize,
}

impl InstepBuffer {
    /// Call it before the work, so that a call with a null does nothing.
    pub(crate) fn check(buffer: Option<&mut InstepBuffer>) -> Result<&mut InstepBuffer, Error> {
        let buffer = buffer.ok_or_else(|| Error::null("buffer"))?;
        if buffer.data.is_null() && buffer.capacity > 0 {
            return Err(Error::null("buffer->data"));
        }
        Ok(buffer)
    }

    pub(crate) fn write(&mut self, answer: &dyn Display) -> Result<(), Error> {
        let text = answer.to_string();
        self.length = text.len();
        // SAFETY: `data` is null or has room for `capacity` bytes, which nothing else now uses.
        let room = unsafe { room(self.data.cast::<u8>(), self.capacity, "buffer->data") }?;
        if let Some(most) = room.len().checked_sub(1) {
            let fitting = &text.as_bytes()[..text.floor_char_boundary(most)];
            room[..fitting.len()].write_copy_of_slice(fitting);
            room[fitting.len()].write(0);
        }
        require_room(text.len() + 1, room.len(), "bytes")
    }
}

pub(crate) fn require_room(needed: usize, capacity: usize, unit: &str) -> Result<(), Error> {
    if needed <= capacity {
        return Ok(());
    }
    let text =
        format!("the answer needs room for {needed} {unit}, and there is room for {capacity}");
    Err(Error::new(InstepCode::ShortBuffer, text))
}

/// Sets an output to `empty`, so that a caller who ignores an error finds nothing stale in it.
pub(crate) fn output<'a, T>(
    place: Option<&'a mut MaybeUninit<T>>,
    name: &str,
    empty: T,
) -> Result<&'a mut T, Error> {
    Ok(place.ok_or_else(|| Error::null(name))?.write(empty))
}

fn check_array<T>(start: *const T, count: usize, name: &str) -> Result<(), Error> {
    if start.is_null() {
        Err(Error::null(name))
    } else if count > isize::MAX as usize / size_of::<T>() || !start.is_aligned() {
        Err(Error::new(
            InstepCode::Refused,
            format!("`{name}` cannot be an array of {count} items"),
        ))
    } else {
        Ok(())
    }
}

/// # Safety
/// `start` is null, or has room for `count` items that nothing else uses during `'a`.
pub(crate) unsafe fn room<'a, T>(
    start: *mut T,
    count: usize,
    name: &str,
) -> Result<&'a mut [MaybeUninit<T>], Error> {
    if count == 0 {
        return Ok(&mut []);
    }
    check_array(start, count, name)?;
    // SAFETY: it is aligned, not null and not too long, and the caller promises the rest.
    Ok(unsafe { slice::from_raw_parts_mut(start.cast(), count) })
}

/// # Safety
/// `start` is null, or has `count` bytes that do not change during `'a`.
pub(crate) unsafe fn bytes<'a>(
    start: *const u8,
    count: usize,
    name: &str,
) -> Result<&'a [u8], Error> {
    if count == 0 {
        return Ok(&[]);
    }
    check_array(start, count, name)?;
    // SAFETY: it is not null and not too long, and the caller promises the rest.
    Ok(unsafe { slice::from_raw_parts(start, count) })
}

/// The room, with a value in each place.
pub(crate) fn filled(room: &mut [MaybeUninit<u8>], value: u8) -> &mut [u8] {
    room.fill(MaybeUninit::new(value));
    // SAFETY: every byte has just been written.
    unsafe { room.assume_init_mut() }
}
