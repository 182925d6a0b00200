//! Text assets: cleaned once, so that how a file was saved changes nothing.

use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};

use crate::problem::line_of;
use crate::{Error, Problem};

/// The longest text that is read as TOML, which can take a hundred times its length in memory.
pub const MAX_TOML_BYTES: usize = 1 << 20;

/// A text asset, and where it came from. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Text {
    origin: Arc<str>,
    content: Arc<str>,
}

impl Text {
    /// Reads UTF-8, without its byte-order mark, carriage returns and trailing blank lines.
    /// `origin` is the name that errors give it, such as its path.
    ///
    /// # Errors
    /// If the bytes are not UTF-8, or one is zero.
    pub fn new(origin: &str, bytes: impl AsRef<[u8]>) -> Result<Text, Error> {
        let bytes = bytes.as_ref();
        let refuse = |at: usize, cause: &str| {
            let shown =
                Text { origin: origin.into(), content: String::from_utf8_lossy(bytes).into() };
            shown.problem(at..at + 1, cause).with_help("save the file as UTF-8")
        };
        let content = str::from_utf8(bytes)
            .map_err(|error| refuse(error.valid_up_to(), "this is not UTF-8 text"))?;
        if let Some(at) = content.find('\0') {
            return Err(
                refuse(at, "this is not UTF-8 text: it has a zero byte, as UTF-16 has").into()
            );
        }
        let content =
            content.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Ok(Text { origin: origin.into(), content: format!("{}\n", content.trim_end()).into() })
    }

    /// The cleaned text.
    pub fn as_str(&self) -> &str {
        &self.content
    }

    /// The name that errors give it.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The lines that are not blank, each trimmed and with its place.
    pub fn lines(&self) -> impl Iterator<Item = (Range<usize>, &str)> {
        let mut next = 0;
        self.content.split_inclusive('\n').filter_map(move |whole| {
            let (start, line) = (next + whole.len() - whole.trim_start().len(), whole.trim());
            next += whole.len();
            (!line.is_empty()).then_some((start..start + line.len(), line))
        })
    }

    /// The line, from 1, that holds the byte at `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        line_of(&self.content, offset)
    }

    /// A mistake at these bytes of the text.
    pub fn problem(&self, span: Range<usize>, message: impl Into<String>) -> Problem {
        Problem::new(Arc::clone(&self.origin), Arc::clone(&self.content), span, message.into())
    }

    /// Reads the text as TOML. Decimals reach an [`Fx`](crate::Fx) digit for digit, never through
    /// a float. Mark the type `#[serde(deny_unknown_fields)]`, and a misspelt key is named with
    /// the nearest right one. Wrap a field in [`Spanned`] to report its place later. A table's
    /// keys come in sorted order.
    ///
    /// # Errors
    /// The first mistake, with its place.
    pub fn toml<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let mut table = self.toml_table()?;
        normalize_table(table.get_mut());
        Ok(T::deserialize(toml::Deserializer::from(table))
            .map_err(|error| self.toml_problem(&error))?)
    }

    pub(crate) fn toml_table(&self) -> Result<toml::Spanned<DeTable<'_>>, Error> {
        if self.content.len() > MAX_TOML_BYTES {
            let cause = format!(
                "this file has {} bytes, and one in TOML may have {MAX_TOML_BYTES}",
                self.content.len()
            );
            return Err(self.problem(0..0, cause).into());
        }
        Ok(DeTable::parse(&self.content).map_err(|error| self.toml_problem(&error))?)
    }

    fn toml_problem(&self, error: &toml::de::Error) -> Problem {
        let (span, message) = (error.span().unwrap_or(0..0), error.message());
        let written = self.content.get(span.clone()).unwrap_or_default();
        for (prefix, noun) in [("unknown field `", "key"), ("unknown variant `", "value")] {
            if let Some((found, known)) =
                message.strip_prefix(prefix).and_then(|rest| rest.split_once("`, "))
            {
                let known = known.split('`').skip(1).step_by(2);
                return self
                    .problem(span, format!("unknown {noun} `{found}`"))
                    .suggesting(found, known);
            }
        }
        let message = match message.split_once(", expected ") {
            // serde saw the decimal as a string, which is not what was written.
            Some((found, wanted))
                if found.starts_with("invalid ")
                    && !written.is_empty()
                    && !written.contains('\n') =>
            {
                format!("expected {}, found `{written}`", describe(wanted))
            }
            _ => message.replace("missing field", "missing key"),
        };
        // An escape's mistake is found just after the backslash, or after `\U`, `\u` or `\x` and digits.
        let is_escape = self.content.get(..span.start).is_some_and(|before| {
            let before = before.trim_end_matches(|c: char| c.is_ascii_hexdigit());
            before.strip_suffix(['U', 'u', 'x']).unwrap_or(before).ends_with('\\')
        });
        let problem = self.problem(span.clone(), message);
        // The parser stumbles at the comma, or over the digits after it.
        let near =
            self.content.as_bytes().iter().take(span.start + 2).skip(span.start.saturating_sub(4));
        let near = Vec::from_iter(near.copied());
        if near.windows(3).any(|it| matches!(it, [b'0'..=b'9', b',', b'0'..=b'9'])) {
            return problem.with_help("a decimal has a point, as in `3.5`");
        }
        if is_escape {
            return problem.with_help("write a path with `/`, or put it between single quotes");
        }
        problem
    }
}

/// A value in a TOML file, with its place, so that a mistake in it can be reported later. Two
/// are equal if their values are.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct Spanned<T>(toml::Spanned<T>);

impl<T> Spanned<T> {
    /// The value.
    pub fn get_ref(&self) -> &T {
        self.0.get_ref()
    }

    /// The value, without its place.
    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }

    /// Its bytes in the text, for [`Text::problem`].
    pub fn span(&self) -> Range<usize> {
        self.0.span()
    }
}

/// Puts serde's name for a type in a designer's words.
fn describe(rust_type: &str) -> String {
    let range = |low: i64, high: u64| format!("a whole number from {low} to {high}");
    match rust_type {
        "u8" => range(0, u8::MAX.into()),
        "u16" => range(0, u16::MAX.into()),
        "u32" => range(0, u32::MAX.into()),
        "u64" => range(0, u64::MAX),
        "i8" | "i16" | "i32" | "i64" => {
            format!("a whole number that fits {} bits", &rust_type[1..])
        }
        other => other.to_owned(),
    }
}

/// Sorts the keys, since another crate in the build can turn on `toml`'s `preserve_order`.
fn normalize_table(table: &mut DeTable<'_>) {
    let mut entries: Vec<_> = std::mem::take(table).into_iter().collect();
    entries.sort_by(|(one, _), (other, _)| one.get_ref().cmp(other.get_ref()));
    entries.iter_mut().for_each(|(_, value)| normalize(value));
    *table = entries.into_iter().collect();
}

/// Turns every float into its text. The TOML parser bounds the depth.
fn normalize(value: &mut toml::Spanned<DeValue<'_>>) {
    match value.get_mut() {
        DeValue::Float(number) => {
            let digits = number.as_str().to_owned();
            *value.get_mut() = DeValue::String(digits.into());
        }
        DeValue::Array(items) => items.iter_mut().for_each(normalize),
        DeValue::Table(table) => normalize_table(table),
        _ => {}
    }
}
