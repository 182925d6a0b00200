//! Codes, each thread's last error, and the guard that every call runs in.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use instep::cli::{Exit, Failure};

/// What became of a call.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum InstepCode {
    /// It was done.
    Ok = 0,
    /// A pointer or a handle is null.
    Null = 1,
    /// A handle has been freed, is of another kind, or never was one.
    BadHandle = 2,
    /// The answer does not fit. Nothing is lost: call again with more room.
    ShortBuffer = 3,
    /// A text is not UTF-8.
    BadText = 4,
    /// An option, a command or a query is wrong, or the call cannot be done now.
    Refused = 5,
    /// A replay is cut short or damaged, or this build plays it differently.
    BadReplay = 6,
    /// A file, a server or the header is of another game or version.
    Incompatible = 7,
    /// The game has panicked. Other matches are not harmed.
    Panic = 8,
}

pub(crate) struct Error {
    pub(crate) code: InstepCode,
    text: String,
}

impl Error {
    pub(crate) fn new(code: InstepCode, text: impl Into<String>) -> Error {
        Error { code, text: text.into() }
    }

    pub(crate) fn null(name: &str) -> Error {
        Error::new(InstepCode::Null, format!("`{name}` is null"))
    }

    fn of_panic(payload: Box<dyn Any + Send>) -> Error {
        let words = payload.downcast_ref::<String>().map(String::as_str);
        let words = words.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        let error = Error::new(InstepCode::Panic, format!("the game has panicked: {words}"));
        // Dropping a payload can panic too.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(payload))).map_err(std::mem::forget);
        error
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        let code = match failure.exit() {
            Exit::Finding | Exit::Truncated | Exit::Corrupt => InstepCode::BadReplay,
            Exit::Incompatible => InstepCode::Incompatible,
            Exit::Fault => InstepCode::Panic,
            _ => InstepCode::Refused,
        };
        Error::new(code, failure.to_string())
    }
}

thread_local! {
    static LAST_ERROR: RefCell<String> = const { RefCell::new(String::new()) };
}

/// It is empty on a thread that is ending, as in a handler of `atexit`.
pub(crate) fn last_error() -> String {
    LAST_ERROR.try_with(|text| text.borrow().clone()).unwrap_or_default()
}

/// Runs the body of a C function. It keeps the text of an error, and lets no panic out.
pub(crate) fn guard(call: impl FnOnce() -> Result<(), Error>) -> InstepCode {
    let result = catch_unwind(AssertUnwindSafe(call));
    let Err(error) = result.unwrap_or_else(|payload| Err(Error::of_panic(payload))) else {
        return InstepCode::Ok;
    };
    let _ = LAST_ERROR.try_with(|text| text.replace(error.text));
    error.code
}
