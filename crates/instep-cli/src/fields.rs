//! A command's result, with its keys in the order that people should read them.
//!
//! A [`Json`] object sorts its keys. The feature of `serde_json` that keeps their order would apply
//! to a game's own maps too, and so could make a server and a client differ.

use serde::{Serialize, Serializer};

use crate::Json;

/// Makes [`Fields`], as `json!` makes an object.
macro_rules! fields {
    ($($key:literal: $value:expr),* $(,)?) => {{
        let mut fields = $crate::fields::Fields::default();
        $(fields.set($key, $value);)*
        fields
    }};
}
pub(crate) use fields;

#[derive(Clone, Default)]
pub(crate) struct Fields(Vec<(String, Field)>);

#[derive(Clone, Serialize)]
#[serde(untagged)]
enum Field {
    Value(Json),
    Object(Fields),
    List(Vec<Fields>),
}

impl Fields {
    /// Adds a key at the end, or changes its value.
    pub(crate) fn set(&mut self, key: &str, value: impl Serialize) {
        self.put(key, crate::json!(value).into());
    }

    pub(crate) fn set_object(&mut self, key: &str, object: Fields) {
        self.put(key, Field::Object(object));
    }

    pub(crate) fn set_list(&mut self, key: &str, list: impl IntoIterator<Item = Fields>) {
        self.put(key, Field::List(list.into_iter().collect()));
    }

    pub(crate) fn append(&mut self, other: Fields) {
        other.0.into_iter().for_each(|(key, field)| self.put(&key, field));
    }

    fn put(&mut self, key: &str, field: Field) {
        match self.0.iter_mut().find(|(other, _)| other == key) {
            Some((_, old)) => *old = field,
            None => self.0.push((key.to_owned(), field)),
        }
    }

    /// The rows of a table for people: each key, and its value.
    pub(crate) fn rows(&self, indent: usize) -> Vec<[String; 2]> {
        let mut rows = Vec::new();
        for (key, field) in &self.0 {
            let key = if indent == 0 { key.replace('_', " ") } else { key.clone() };
            let mut label = format!("{:indent$}{key}", "");
            match field {
                Field::Value(_) => rows.push([label, field.text()]),
                Field::Object(inner) if inner.0.is_empty() => {}
                Field::Object(inner) => {
                    rows.push([label, String::new()]);
                    rows.extend(inner.rows(indent + 2));
                }
                Field::List(items) => rows.extend(items.iter().map(|item| {
                    let words: Vec<String> = item.0.iter().map(|(_, field)| field.text()).collect();
                    [std::mem::take(&mut label), words.join("  ")]
                })),
            }
        }
        rows
    }
}

impl Field {
    fn text(&self) -> String {
        match self {
            Field::Value(Json::String(text)) => text.clone(),
            Field::Value(Json::Null) => "none".to_owned(),
            other => crate::json!(other).to_string(),
        }
    }
}

impl From<Json> for Field {
    fn from(value: Json) -> Field {
        match value {
            Json::Object(_) => Field::Object(Fields::from(&value)),
            Json::Array(items) if items.iter().all(Json::is_object) => {
                Field::List(items.iter().map(Fields::from).collect())
            }
            other => Field::Value(other),
        }
    }
}

impl From<&Json> for Fields {
    fn from(object: &Json) -> Fields {
        let entries = object.as_object().into_iter().flatten();
        Fields(entries.map(|(key, value)| (key.clone(), value.clone().into())).collect())
    }
}

impl<K: AsRef<str>, V: Serialize> FromIterator<(K, V)> for Fields {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Fields {
        let mut fields = Fields::default();
        entries.into_iter().for_each(|(key, value)| fields.set(key.as_ref(), value));
        fields
    }
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, field)| (key, field)))
    }
}
