//! The functions that take no handle.

use std::fs::File;
use std::io::BufReader;

use instep::cli::json;

use crate::INSTEP_VERSION;
use crate::error::{Error, InstepCode, guard, last_error};
use crate::game::game;
use crate::pointers::{InstepBuffer, InstepText, bytes};

/// Checks that the library fits the header that you compiled with. Pass INSTEP_VERSION.
#[unsafe(no_mangle)]
pub extern "C" fn instep_check_version(version: u32) -> InstepCode {
    guard(|| match version {
        INSTEP_VERSION => Ok(()),
        _ => Err(Error::new(
            InstepCode::Incompatible,
            format!("the library has version {INSTEP_VERSION} of the C interface, not {version}"),
        )),
    })
}

/// Gives the text of the last error on this thread. No call that succeeds changes it, nor does this
/// one. In Go, lock the goroutine to its thread around a call and this.
#[unsafe(no_mangle)]
pub extern "C" fn instep_last_error(buffer: Option<&mut InstepBuffer>) -> InstepCode {
    let written = InstepBuffer::check(buffer).and_then(|buffer| buffer.write(&last_error()));
    written.map_or_else(|error| error.code, |()| InstepCode::Ok)
}

/// Gives the game's `name` and `version`, as a JSON object.
#[unsafe(no_mangle)]
pub extern "C" fn instep_about(buffer: Option<&mut InstepBuffer>) -> InstepCode {
    guard(|| {
        let about = json!({ "name": game().name(), "version": game().version() });
        InstepBuffer::check(buffer)?.write(&about)
    })
}

/// Plays a replay again, and gives what `verify --json` prints. The bytes may be hostile. Whatever is
/// wrong with them is in the answer's `verdict`, and is no error of the call: accept only `verified`.
/// A cheat can record a match under a Setup of its own, so compare the fingerprint `rules` too.
///
/// # Safety
/// `replay` has `length` bytes. With 0, it may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_verify(
    replay: *const u8,
    length: usize,
    buffer: Option<&mut InstepBuffer>,
) -> InstepCode {
    guard(|| {
        let buffer = InstepBuffer::check(buffer)?;
        // SAFETY: the caller promises the bytes.
        let mut replay = unsafe { bytes(replay, length, "replay") }?;
        buffer.write(&game().verify(&mut replay)?)
    })
}

/// The same for a file, which is read as it is played.
#[unsafe(no_mangle)]
pub extern "C" fn instep_verify_file(
    path: InstepText,
    buffer: Option<&mut InstepBuffer>,
) -> InstepCode {
    guard(|| {
        let (path, buffer) = (path.read("path")?, InstepBuffer::check(buffer)?);
        let refuse =
            |cause| Error::new(InstepCode::Refused, format!("cannot read {path}: {cause}"));
        buffer.write(&game().verify(&mut BufReader::new(File::open(path).map_err(refuse)?))?)
    })
}
