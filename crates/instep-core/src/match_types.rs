//! A match's commands, events and state, for code in other languages.

use std::sync::Arc;

use crate::prototype::json::{MAX_JSON_BYTES, read_json};
use crate::state::codec::read;
use crate::state::listing::Listing;
use crate::state::marked::Marked;
use crate::state::reader::Reader;
use crate::state::row_names::RowNumbers;
use crate::state::shape::{Shape, Shaper};
use crate::store::registry::Registry;
use crate::versions::Versions;
use crate::view::Description;
use crate::{AnyEvent, Command, Error, Id, Text, Value, View};

/// What a match knows of its types. It holds no state, and a clone is cheap.
#[derive(Clone)]
pub struct MatchTypes {
    description: Arc<Description>,
    registry: Arc<Registry>,
}

impl MatchTypes {
    /// The types of this view's match.
    pub fn of(view: &View) -> MatchTypes {
        let (description, registry) = (&view.description, &view.store.types);
        MatchTypes { description: Arc::clone(description), registry: Arc::clone(registry) }
    }

    /// The keys of the components, in order.
    pub fn component_keys(&self) -> impl Iterator<Item = &str> {
        self.registry.schema.components.iter().map(|entry| entry.key.as_str())
    }

    /// The layout of a command, in which angles are told from numbers.
    ///
    /// # Errors
    /// If `C` cannot be a command of this match.
    pub fn command_shape<C: Command>(&self) -> Result<Shape, Error> {
        Shaper::run_for_text(self.description.commands.version(), &self.registry.tables, C::shape)
            .map_err(Error::Build)
    }

    /// The key and the layout of each type of event, in the same way.
    pub fn event_shapes(&self) -> impl Iterator<Item = (&'static str, Shape)> {
        self.description.events.types.iter().map(|of| {
            let shape =
                Shaper::run_for_text(Versions::ALL, &self.registry.tables, of.listing.shape);
            (of.key(), shape.unwrap_or(Shape::empty()))
        })
    }

    /// Reads a command from JSON, in the form in which a [`Value`] is written.
    ///
    /// # Errors
    /// The first mistake, with its place.
    pub fn read_command<C: Command>(&self, json: &str) -> Result<C, Error> {
        let refuse = |cause| Error::Invalid(format!("that is no command: {cause}"));
        if json.len() > MAX_JSON_BYTES {
            return Err(refuse(format!("its JSON is longer than {MAX_JSON_BYTES} bytes")));
        }
        let bytes = read_json(&self.command_shape::<C>()?, C::KEY, &Text::new("JSON", json)?)?;
        // The keys of a map come as they were written, in any order.
        let rows = RowNumbers { tables: Vec::new(), is_renumbered: true };
        read(Reader::new(&bytes, self.description.commands.version()).with_rows(&rows))
            .map_err(|cause| refuse(cause.to_string()))
    }

    /// An event of this match, described by its schema.
    pub fn describe_event(&self, listing: &'static Listing, value: Marked) -> AnyEvent {
        self.description.events.type_of(listing, &self.registry.tables).describe(value)
    }
}

/// Calls `visit` with each singleton, by key.
pub fn each_singleton(view: &View, visit: &mut dyn FnMut(&str, Value<'_>)) {
    let (store, mut bytes) = (&view.store, Vec::new());
    for (singleton, entry) in store.types.singletons.iter().zip(&store.types.schema.singletons) {
        bytes.clear();
        let _ = singleton.encode(&store.world, &mut bytes);
        visit(&entry.key, Value::new(&entry.shape, &bytes));
    }
}

/// Calls `visit` with the components of one entity or of all, that have one key or any. They come in
/// no order. Only those are encoded, so it is far cheaper than a snapshot.
pub fn each_component(
    view: &View,
    (id, key): (Option<Id>, Option<&str>),
    visit: &mut dyn FnMut(Id, &str, Value<'_>),
) {
    for table in view.store.tables() {
        let is_wanted = |&row: &u32| id.is_none_or(|id| id == table.ids[row as usize]);
        let rows = Vec::from_iter((0..table.ids.len() as u32).filter(is_wanted));
        for (place, cells) in table.columns.iter().filter(|_| !rows.is_empty()) {
            let entry = &view.store.types.schema.components[usize::from(*place)];
            if key.is_none_or(|key| key == entry.key) {
                let column = cells.encode(&rows);
                for (index, &row) in rows.iter().enumerate() {
                    let value = Value::new(&entry.shape, column.row(index));
                    visit(table.ids[row as usize], &entry.key, value);
                }
            }
        }
    }
}
