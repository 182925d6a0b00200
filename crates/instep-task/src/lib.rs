//! Tasks: long-running orders given to groups of agents. Templates: the game's code that reacts to
//! them.
//!
//! Code cannot be saved, so a task stores its template's key, and its handlers are found by that
//! key before and after a restore. Use it through the `instep` crate; `docs/tasks.md` is the manual.
//!
//! To start a task, pass an [`Order`] to [`Tasks::start`]. An agent can be given tasks if it has the
//! component [`Orders`]. The built-in kinds of task are in the module `instep::orders`.

// From the bottom up. A file imports only from the lines above its own.
//
//   task, orders               the components of a task and of an agent
//   request, notice            what is asked of tasks; what happens to them
//   registry, v1               handlers by key; what differs under the first rules
//   progress, assignment       how a kind reports; which agent is on which task
//   heard, warnings, local     what watchers get
//   template, start            what a game writes; starting and cancelling
//   dispatch, lifecycle        the systems that call handlers, and that start and end tasks
//   scene, events, module      the viewer's panels and events; registers all of the above

mod assignment;
mod dispatch;
mod events;
mod heard;
mod lifecycle;
mod local;
mod module;
mod notice;
mod orders;
mod progress;
mod registry;
mod request;
mod scene;
mod start;
mod task;
mod template;
mod v1;
mod warnings;

pub use heard::Heard;
pub use local::{Local, LocalPart};
pub use module::TaskModule;
pub use orders::{Charge, Duty, MAX_QUEUED, Orders, Queues};
pub use progress::Progress;
pub use registry::Templates;
pub use start::{Order, Tasks};
pub use task::{Reason, Task, TaskKind};
pub use template::{Bindings, NoPayload, OnEnd, OnEvent, OnTick, Template};
pub use warnings::TaskWarnings;
