//! A game's value as JSON, in the form in which a command takes it.

use std::io;

use instep_cli::Json;
use instep_core::Value;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// Quotes a whole number that needs over 64 bits, which a `Json` cannot hold. A float is set aside,
/// and its index is written, since serde_json does not read every float back exactly.
struct QuotingWide<'a>(&'a mut Vec<f64>);

impl Formatter for QuotingWide<'_> {
    fn write_i128<W: io::Write + ?Sized>(&mut self, out: &mut W, number: i128) -> io::Result<()> {
        let fits = (i128::from(i64::MIN)..=u64::MAX.into()).contains(&number);
        if fits { write!(out, "{number}") } else { write!(out, "\"{number}\"") }
    }

    fn write_f64<W: io::Write + ?Sized>(&mut self, out: &mut W, number: f64) -> io::Result<()> {
        self.0.push(number);
        write!(out, "{}.0", self.0.len() - 1)
    }
}

/// Calls `visit` with each value inside this one, and then with this one.
fn walk(json: &mut Json, visit: &dyn Fn(&mut Json)) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(|it| walk(it, visit)),
        Json::Object(fields) => fields.values_mut().for_each(|it| walk(it, visit)),
        _ => {}
    }
    visit(json);
}

fn with_wide_numbers(value: Value<'_>) -> serde_json::Result<Json> {
    let (mut text, mut floats) = (Vec::new(), Vec::new());
    value.serialize(&mut Serializer::with_formatter(&mut text, QuotingWide(&mut floats)))?;
    let mut json = serde_json::from_slice(&text)?;
    walk(&mut json, &|it| {
        if let Some(index) = it.as_f64().filter(|_| it.is_f64()) {
            *it = floats[index as usize].into();
        }
    });
    Ok(json)
}

/// Undoes `{:?}` of a text.
fn unquote(key: &str) -> Option<String> {
    let mut rest = key.strip_prefix('"')?.strip_suffix('"')?.chars();
    let mut text = String::new();
    while let Some(next) = rest.next() {
        text.push(match (next == '\\').then(|| rest.next()).flatten() {
            None => next,
            Some('0') => '\0',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('u') => {
                let digits: String = rest.by_ref().skip(1).take_while(|&c| c != '}').collect();
                char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
            }
            Some(itself) => itself,
        });
    }
    Some(text)
}

/// A `Value` writes a map's key as it is shown to people, so a text is in quotes.
fn unquote_keys(json: &mut Json) {
    if let Json::Object(fields) = json
        && fields.keys().next().is_some_and(|key| key.starts_with('"'))
    {
        let entries = std::mem::take(fields).into_iter();
        fields.extend(entries.map(|(key, value)| (unquote(&key).unwrap_or(key), value)));
    }
}

pub(crate) fn to_json(value: Value<'_>) -> Json {
    let json = serde_json::to_value(value).or_else(|_| with_wide_numbers(value));
    let mut json = json.unwrap_or_else(|_| value.to_string().into());
    walk(&mut json, &unquote_keys);
    json
}
