//! Tasks: long orders given to groups of agents. Templates: the game's code that reacts to them.
//!
//! Code cannot be saved, so a task records its template's key, and its handlers are found by that
//! key, before a restore and after it alike. Use it through the `instep` crate; `docs/tasks.md`
//! is the manual.

mod admit;
mod agenda;
mod local;
mod module;
mod orders;
mod progress;
mod request;
mod scene;
mod task;
mod template;

pub use local::{Heard, Local, LocalPart, TaskWarnings};
pub use module::{TaskModule, Templates};
pub use orders::{Charge, Duty, MAX_QUEUED, Orders, Queues};
pub use progress::Progress;
pub use request::{Order, Tasks};
pub use task::{Reason, Task, TaskKind};
pub use template::{Bindings, NoPayload, OnEnd, OnEvent, OnTick, Template};
