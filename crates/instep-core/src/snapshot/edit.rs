//! Changing a snapshot by path. Each change gives it a new, valid hash.

use std::collections::BTreeMap;

use super::body::{Encoded, Table};
use super::{Snapshot, hash};
use crate::{Error, Id, Value, schema, suggestion};

/// An entity's components, by place in the schema.
type Row = BTreeMap<u16, Vec<u8>>;

impl Snapshot {
    /// Sets the field at a path, of an entity or of a singleton, to what `text` says: a number,
    /// `true`, text, an id, `None`, or a variant's name.
    ///
    /// # Errors
    /// If there is no such field, or the text does not fit it.
    pub fn set(&mut self, id: Option<Id>, path: &str, text: &str) -> Result<(), Error> {
        self.replace(id, path, |value| value.parsed(text))
    }

    /// Makes the smallest possible change to the field at a path, to test that a desync is noticed.
    /// A number moves by one step. A flag, an option or an enum goes to its next state. A list loses
    /// its last item, or gains one if it is empty.
    ///
    /// # Errors
    /// If there is no such field, or it is a struct or an array: name one of its parts.
    pub fn nudge(&mut self, id: Option<Id>, path: &str) -> Result<(), Error> {
        self.replace(id, path, |value| {
            value.nudged().ok_or_else(|| {
                "it has no value of its own to change: nudge one of its parts".to_owned()
            })
        })
    }

    /// Gives an entity a component that it lacks, with zeros, empty lists and first variants.
    ///
    /// # Errors
    /// If the entity or the key is unknown.
    pub fn add_component(&mut self, id: Id, key: &str) -> Result<(), Error> {
        let (place, mut bytes) = (self.component_place(key)?, Vec::new());
        self.header.schema.components[usize::from(place)].shape.append_simplest(&mut bytes);
        self.edit_row(id, |row| {
            row.entry(place).or_insert(bytes);
        })
    }

    /// Takes a component from an entity.
    ///
    /// # Errors
    /// If the entity or the key is unknown.
    pub fn remove_component(&mut self, id: Id, key: &str) -> Result<(), Error> {
        let place = self.component_place(key)?;
        self.edit_row(id, |row| {
            row.remove(&place);
        })
    }

    fn replace(
        &mut self,
        id: Option<Id>,
        path: &str,
        new_bytes: impl FnOnce(Value<'_>) -> Result<Vec<u8>, String>,
    ) -> Result<(), Error> {
        let (key, root, value) =
            self.locate(id, path).ok_or_else(|| self.unknown_path(id, path))?;
        let new = new_bytes(value)
            .map_err(|cause| Error::Invalid(format!("cannot change `{path}`: {cause}")))?;
        let bytes =
            [&root.bytes[..value.offset], &new, &root.bytes[value.offset + value.bytes.len()..]]
                .concat();
        if let Some(id) = id {
            let place = self.component_place(key)?;
            return self.edit_row(id, |row| {
                row.insert(place, bytes);
            });
        }
        if let Some(place) = schema::position(&self.header.schema.singletons, key) {
            self.body.singletons[place] = bytes;
        }
        self.hash = hash::of_body(&self.header, &self.body);
        Ok(())
    }

    fn unknown_path(&self, id: Option<Id>, path: &str) -> Error {
        let mut known = Vec::new();
        for (key, root) in self.roots(id) {
            root.walk(key, &mut |path, _| known.push(path.to_owned()));
        }
        let owner = id.map_or("no singleton has a".to_owned(), |id| format!("entity {id} has no"));
        let help = suggestion(path, known.iter().map(String::as_str))
            .unwrap_or_else(|| "it is not there".to_owned());
        Error::Invalid(format!("{owner} field `{path}`: {help}"))
    }

    fn component_place(&self, key: &str) -> Result<u16, Error> {
        schema::position(&self.header.schema.components, key).map(|place| place as u16).ok_or_else(
            || {
                let help = suggestion(
                    key,
                    self.header.schema.components.iter().map(|entry| entry.key.as_str()),
                );
                Error::Invalid(format!(
                    "there is no component `{key}`: {}",
                    help.as_deref().unwrap_or("the game has none")
                ))
            },
        )
    }

    /// Takes an entity out of its table, and puts it into the one that its new components fit.
    fn edit_row(&mut self, id: Id, edit: impl FnOnce(&mut Row)) -> Result<(), Error> {
        let (place, index) =
            self.body.find(id).ok_or_else(|| Error::Invalid(format!("there is no entity {id}")))?;
        let table = &self.body.tables[place];
        let mut row: Row = table
            .components
            .iter()
            .zip(&table.columns)
            .map(|(&place, column)| (place, column.row(index).to_vec()))
            .collect();
        edit(&mut row);
        self.splice(place, index, None);

        let components: Vec<u16> = row.keys().copied().collect();
        let place = self
            .body
            .tables
            .binary_search_by(|table| table.components.cmp(&components))
            .unwrap_or_else(|place| {
                let columns = vec![Encoded::Fixed { size: 0, bytes: Vec::new() }; components.len()];
                self.body.tables.insert(place, Table { components, ids: Vec::new(), columns });
                place
            });
        self.splice(
            place,
            self.body.tables[place].ids.partition_point(|&other| other < id),
            Some((id, &row)),
        );
        self.body.tables.retain(|table| !table.ids.is_empty());
        self.hash = hash::of_body(&self.header, &self.body);
        Ok(())
    }

    /// Puts `new` in at `index` of a table; without it, takes that row out.
    fn splice(&mut self, table: usize, index: usize, new: Option<(Id, &Row)>) {
        let table = &mut self.body.tables[table];
        let (before, after) = (0..index, index + usize::from(new.is_none())..table.len());
        for (place, column) in table.components.iter().zip(&mut table.columns) {
            let old = |index| column.row(index);
            let rows = before
                .clone()
                .map(old)
                .chain(new.map(|(_, row)| row[place].as_slice()))
                .chain(after.clone().map(old));
            *column =
                Encoded::collect(&self.header.schema.components[usize::from(*place)].shape, rows);
        }
        table.ids.splice(index..after.start, new.map(|(id, _)| id));
    }
}
