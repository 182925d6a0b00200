//! The names of each table's rows, which is all that encoding knows of a table.

use std::any::TypeId;
use std::sync::Arc;

use foldhash::HashMap;

#[derive(Clone)]
pub(crate) struct TableNames {
    /// Of the table's `RowId`.
    pub(crate) type_id: TypeId,
    /// The name of the rows' type, for messages.
    pub(crate) title: String,
    pub(crate) rows: Arc<[String]>,
}

/// What each stored row number means now: itself, or in an upgrade the row with the same name.
#[derive(Default)]
pub(crate) struct RowNumbers {
    /// Each table as it was stored, and each row's present number unless the row is gone.
    pub(crate) tables: Vec<(TableNames, Vec<Option<u16>>)>,
    /// Whether any row has another number. Maps whose keys are rows are then out of order.
    pub(crate) is_renumbered: bool,
}

impl RowNumbers {
    pub(crate) fn between(stored: &[TableNames], present: &[TableNames]) -> RowNumbers {
        let renumber = |old: &TableNames| {
            let new = present.iter().find(|new| new.type_id == old.type_id);
            let numbers: HashMap<&String, u16> =
                new.iter().flat_map(|new| new.rows.iter().zip(0..=u16::MAX)).collect();
            (old.clone(), old.rows.iter().map(|name| numbers.get(name).copied()).collect())
        };
        let tables: Vec<(_, Vec<Option<u16>>)> = stored.iter().map(renumber).collect();
        let is_renumbered = tables.iter().any(|(_, numbers)| !numbers.iter().flatten().is_sorted());
        RowNumbers { tables, is_renumbered }
    }
}
