//! A JSON object of options, read key by key.

use instep_cli::{Failure, Json};
use instep_core::engine::{MAX_JSON_BYTES, suggestion};
use serde::de::DeserializeOwned;
use serde_json::Map;

pub(crate) struct Object {
    /// What errors call it.
    name: &'static str,
    unread: Map<String, Json>,
    known: Vec<&'static str>,
}

/// Some languages have only floats, and write 3 as `3.0`.
fn make_whole(value: &mut Json) {
    const MOST_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    let float = value.as_f64().filter(|_| value.is_f64());
    if let Some(whole) = float.filter(|it| it.fract() == 0.0 && it.abs() < MOST_EXACT) {
        *value = Json::from(whole as i64);
    }
    value.as_array_mut().into_iter().flatten().for_each(make_whole);
}

impl Object {
    /// An empty text is an empty object.
    pub(crate) fn parse(name: &'static str, text: &str) -> Result<Object, Failure> {
        let unread = match text.trim_start_matches('\u{feff}') {
            long if long.len() > MAX_JSON_BYTES => {
                return Err(Failure::usage(format!("{name}: over {MAX_JSON_BYTES} bytes of JSON")));
            }
            blank if blank.trim().is_empty() => Map::new(),
            text => serde_json::from_str(text).map_err(|cause| {
                Failure::usage(format!("{name} must be a JSON object: {cause}"))
            })?,
        };
        Ok(Object { name, unread, known: Vec::new() })
    }

    /// `null` counts as left out.
    pub(crate) fn take<T: DeserializeOwned>(
        &mut self,
        key: &'static str,
    ) -> Result<Option<T>, Failure> {
        self.known.push(key);
        let mut value = self.unread.remove(key).unwrap_or_default();
        make_whole(&mut value);
        serde_json::from_value(value)
            .map_err(|cause| Failure::usage(format!("`{key}` in {}: {cause}", self.name)))
    }

    /// Refuses a key that was not taken. `whose` says what takes no such key.
    pub(crate) fn finish(self, whose: &str) -> Result<(), Failure> {
        let Some((key, _)) = self.unread.iter().find(|(_, value)| !value.is_null()) else {
            return Ok(());
        };
        let help = suggestion(key, self.known).unwrap_or_default();
        Err(Failure::usage(format!("{whose} takes no `{key:.100}`: {help}")))
    }
}
