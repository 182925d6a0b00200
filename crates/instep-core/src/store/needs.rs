//! The components that only some values of another component call for.

use std::sync::Arc;

use super::registry::FindComponent;
use crate::Fetch;
use crate::system::access::QueryAccess;

/// The components that a query row requires, and who needs them.
#[derive(Clone)]
pub struct Needs {
    needer: Arc<str>,
    components: Arc<[(FindComponent, String)]>,
}

impl Needs {
    /// All that `D` fetches, but for its `Option`s.
    pub fn of<D: Fetch>(needer: &str) -> Needs {
        let mut row = QueryAccess::default();
        D::declare(&mut row);
        let required = row.components.iter().filter_map(|&(type_id, find)| {
            Some((find, row.required.iter().find(|used| used.type_id == type_id)?.name()))
        });
        Needs { needer: needer.into(), components: required.collect() }
    }

    /// What to say of an entity, if it lacks one.
    pub(crate) fn complaint(&self, has: impl Fn(FindComponent) -> bool) -> Option<String> {
        let (_, name) = self.components.iter().find(|(find, _)| !has(*find))?;
        Some(format!("has no `{name}`, which {} needs", self.needer))
    }

    /// What to say of an entity that is known to lack one.
    pub fn demand(&self) -> String {
        let names = Vec::from_iter(self.components.iter().map(|(_, name)| name.as_str()));
        format!(
            "lacks a component that {} needs: it must have `{}`",
            self.needer,
            names.join("`, `")
        )
    }
}
