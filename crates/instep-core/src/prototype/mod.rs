//! Entities from data: prototypes, placed entities and named points, in TOML.
//!
//! From the bottom up: `document` and `place`; `literal`, which turns TOML into state's bytes;
//! `json`, which does that for commands from other languages;
//! `recipe`, `reading` and `forms`, which turn those into components; `source` and `load`, which
//! read whole files; then `spawn` and `module`.

mod document;
pub(crate) mod forms;
pub(crate) mod json;
mod literal;
mod load;
mod module;
mod place;
mod reading;
mod recipe;
mod source;
mod spawn;

pub use literal::MAX_PROTOTYPE_BYTES;
pub use module::Prototypes;
pub(crate) use module::check_start;
pub use place::{Place, Points};
pub use reading::{FieldError, Reading};
pub use recipe::{Prototype, PrototypeId, PrototypeTable};
pub use source::MAX_PROTOTYPE_DEPTH;
pub use spawn::PrototypeKey;
