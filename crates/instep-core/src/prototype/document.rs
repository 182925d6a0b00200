//! TOML or JSON as a tree in which every key and value knows its place.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Error, Fx, Id, Problem, Text};

pub(super) enum Content {
    Bool(bool),
    /// Decimal digits, as they were typed.
    Number(String),
    Text(String),
    Date,
    Null,
    List(Vec<Node>),
    /// In the order of the file.
    Table(Vec<Entry>),
}

pub(super) struct Node {
    text: Text,
    span: Range<usize>,
    pub(super) content: Content,
}

pub(super) struct Entry {
    /// The key, as a text with its place.
    pub(super) key: Node,
    pub(super) value: Node,
}

impl Entry {
    pub(super) fn name(&self) -> &str {
        self.key.as_text().unwrap_or_default()
    }
}

impl Node {
    pub(super) fn new(text: &Text, span: Range<usize>, content: Content) -> Node {
        Node { text: text.clone(), span, content }
    }

    pub(super) fn parse(text: &Text) -> Result<Node, Error> {
        Ok(Node {
            text: text.clone(),
            span: 0..0,
            content: table(text, text.toml_table()?.get_ref()),
        })
    }

    /// Its place alone, to report a mistake at later.
    pub(super) fn bare(&self) -> Node {
        Node {
            text: self.text.clone(),
            span: self.span.clone(),
            content: Content::List(Vec::new()),
        }
    }

    /// The TOML parser bounds the depth.
    fn of(text: &Text, value: &Spanned<DeValue<'_>>) -> Node {
        let content = match value.get_ref() {
            DeValue::Boolean(truth) => Content::Bool(*truth),
            DeValue::Integer(whole) => Content::Number(
                i128::from_str_radix(whole.as_str(), whole.radix())
                    .map_or_else(|_| whole.to_string(), |whole| whole.to_string()),
            ),
            DeValue::Float(number) => Content::Number(number.as_str().to_owned()),
            DeValue::String(words) => Content::Text(words.to_string()),
            DeValue::Datetime(_) => Content::Date,
            DeValue::Array(items) => {
                Content::List(items.iter().map(|item| Node::of(text, item)).collect())
            }
            DeValue::Table(entries) => table(text, entries),
        };
        Node { text: text.clone(), span: value.span(), content }
    }

    pub(super) fn problem(&self, message: impl Into<String>) -> Problem {
        self.text.problem(self.span.clone(), message)
    }

    /// The mistake of being something other than `wanted`.
    pub(super) fn is_not(&self, path: &str, wanted: &str) -> Problem {
        let found = match self.content {
            Content::List(_) => "a list".to_owned(),
            Content::Table(_) => "a table".to_owned(),
            _ => format!("`{}`", self.text.as_str().get(self.span.clone()).unwrap_or_default()),
        };
        self.problem(format!("`{path}` must be {wanted}, not {found}"))
    }

    pub(super) fn as_text(&self) -> Option<&str> {
        if let Content::Text(words) = &self.content { Some(words) } else { None }
    }

    pub(super) fn is(&self, truth: bool) -> bool {
        matches!(self.content, Content::Bool(own) if own == truth)
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self.content, Content::Null)
    }

    pub(super) fn name(&self, path: &str) -> Result<&str, Problem> {
        self.as_text().ok_or_else(|| self.is_not(path, "a name in quotes"))
    }

    /// A number may be in quotes, as a spreadsheet's export has it.
    fn digits(&self) -> Option<&str> {
        match &self.content {
            Content::Number(digits) | Content::Text(digits) => Some(digits.trim()),
            _ => None,
        }
    }

    pub(super) fn number(&self, path: &str) -> Result<Fx, Problem> {
        let wanted = match self.content {
            Content::Number(_) => "from -2147483647 to 2147483647",
            _ => "a number, such as 1.5",
        };
        self.digits().and_then(|it| it.parse().ok()).ok_or_else(|| self.is_not(path, wanted))
    }

    pub(super) fn whole(&self, path: &str, low: i128, high: i128) -> Result<i128, Problem> {
        let parse = |digits: &str| {
            let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
            // `1.000` may be a thousand.
            whole.parse::<i128>().ok().filter(|_| ["", "0", "00"].contains(&fraction))
        };
        let whole = self.digits().and_then(parse).filter(|whole| (low..=high).contains(whole));
        whole.ok_or_else(|| self.is_not(path, &format!("a whole number from {low} to {high}")))
    }

    /// Reads `5`, or `"#5"` as a map's key is written.
    pub(super) fn id(&self, path: &str) -> Result<Id, Problem> {
        let marked = self.as_text().and_then(|text| text.strip_prefix('#')?.parse().ok());
        let number = marked.or_else(|| Some(self.whole(path, 1, u64::MAX.into()).ok()? as u64));
        number.and_then(Id::new).ok_or_else(|| self.is_not(path, "an id, which is a number from 1"))
    }

    pub(super) fn items(&self, path: &str) -> Result<&[Node], Problem> {
        match &self.content {
            Content::List(items) => Ok(items),
            _ => Err(self.is_not(path, "a list, in `[..]`")),
        }
    }

    pub(super) fn entries(&self, path: &str) -> Result<&[Entry], Problem> {
        match &self.content {
            Content::Table(entries) => Ok(entries),
            _ => Err(self.is_not(path, "a table, in `{ .. }`")),
        }
    }

    /// The value under a key, if this is a table that has it.
    pub(super) fn get(&self, key: &str) -> Option<&Node> {
        let Content::Table(entries) = &self.content else { return None };
        entries.iter().find(|entry| entry.name() == key).map(|entry| &entry.value)
    }

    /// Refuses a table that has a key other than these.
    pub(super) fn allow_keys(&self, path: &str, known: &[&str]) -> Result<(), Problem> {
        match self.entries(path)?.iter().find(|entry| !known.contains(&entry.name())) {
            None => Ok(()),
            Some(entry) => {
                let problem =
                    entry.key.problem(format!("unknown key `{}` in `{path}`", entry.name()));
                Err(match known {
                    [] => problem.with_help("it has nothing to set: write `{}`"),
                    _ => problem.suggesting(entry.name(), known.iter().copied()),
                })
            }
        }
    }

    /// The mistake of being a name that is not among the `known`.
    pub(super) fn unknown<'a>(
        &self,
        noun: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Problem {
        let name = self.as_text().unwrap_or_default();
        self.problem(format!("there is no {noun} `{name}`")).suggesting(name, known)
    }
}

fn table(text: &Text, entries: &DeTable<'_>) -> Content {
    let mut entries = Vec::from_iter(entries.iter().map(|(key, value)| {
        let content = Content::Text(key.get_ref().to_string());
        Entry {
            key: Node { text: text.clone(), span: key.span(), content },
            value: Node::of(text, value),
        }
    }));
    entries.sort_by_key(|entry| entry.key.span.start);
    Content::Table(entries)
}
