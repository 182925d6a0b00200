//! The live handles.
//!
//! A handle has a pointer's type, so that a compiler tells the kinds apart. Its value is a serial
//! number that is never given again, so one that was freed cannot come to mean another object.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use crate::error::{Error, InstepCode};

/// What a handle can stand for.
pub(crate) trait Object: Any + Send + Sync {
    const NAME: &'static str;
}

struct Handles {
    last: usize,
    live: BTreeMap<usize, Arc<dyn Any + Send + Sync>>,
}

/// The numbers start high, so that no small number passes for a handle.
static HANDLES: RwLock<Handles> = RwLock::new(Handles { last: 0x1000_0000, live: BTreeMap::new() });

fn unknown<T: Object>() -> Error {
    let text = format!("that is no {}: it was freed, or is something else", T::NAME);
    Error::new(InstepCode::BadHandle, text)
}

pub(crate) fn add<T: Object>(object: T) -> Result<*mut T, Error> {
    let mut handles = HANDLES.write().unwrap_or_else(PoisonError::into_inner);
    let spent = || Error::new(InstepCode::Refused, "there are no more handles");
    let serial = handles.last.checked_add(1).ok_or_else(spent)?;
    handles.last = serial;
    handles.live.insert(serial, Arc::new(object));
    Ok(std::ptr::without_provenance_mut(serial))
}

/// The object lasts as long as the `Arc`, even if another thread frees the handle.
pub(crate) fn get<T: Object>(handle: *const T) -> Result<Arc<T>, Error> {
    if handle.is_null() {
        return Err(Error::null(T::NAME));
    }
    let handles = HANDLES.read().unwrap_or_else(PoisonError::into_inner);
    handles
        .live
        .get(&handle.addr())
        .and_then(|it| Arc::clone(it).downcast().ok())
        .ok_or_else(unknown::<T>)
}

/// Waits for other threads' calls, so that the object is gone when it returns.
pub(crate) fn free<T: Object>(handle: *const T) -> Result<(), Error> {
    // Stopping a match takes time, so this keeps it until the lock is released.
    let mut object = get(handle)?;
    let removed =
        HANDLES.write().unwrap_or_else(PoisonError::into_inner).live.remove(&handle.addr());
    removed.map(drop).ok_or_else(unknown::<T>)?;
    while let Err(shared) = Arc::try_unwrap(object) {
        object = shared;
        std::thread::sleep(Duration::from_micros(100));
    }
    Ok(())
}
