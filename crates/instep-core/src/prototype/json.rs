//! JSON as a tree of nodes. Numbers keep their digits, so that none passes through a float.

use std::collections::BTreeSet;

use super::document::{Content, Entry, Node};
use super::literal::{Literal, MAX_PROTOTYPE_BYTES, Wanted};
use super::place::Points;
use crate::state::shape::Shape;
use crate::{MAX_STATE_DEPTH, Problem, Text};

/// The longest JSON that is read, which can take a hundred times its length in memory.
pub const MAX_JSON_BYTES: usize = 1 << 20;

/// The bytes of the value that a text describes. Errors call it `name`.
pub(crate) fn read_json(shape: &Shape, name: &str, text: &Text) -> Result<Vec<u8>, Problem> {
    let mut parser = Parser { text, at: 0 };
    let node = parser.value(0)?;
    if !parser.rest().is_empty() {
        return Err(parser.expected("the end"));
    }
    let (points, mut budget) = (Points::default(), MAX_PROTOTYPE_BYTES);
    let mut literal = Literal {
        points: &points,
        is_partial: false,
        is_in_match: true,
        budget: &mut budget,
        bytes: Vec::new(),
    };
    literal.read(Wanted { shape, layers: &[&node], default: None, path: name, owner: &node })?;
    Ok(literal.bytes)
}

struct Parser<'a> {
    text: &'a Text,
    at: usize,
}

impl<'a> Parser<'a> {
    fn unread(&self) -> &'a str {
        &self.text.as_str()[self.at..]
    }

    /// What is left, after any white space.
    fn rest(&mut self) -> &'a str {
        let rest = self.unread().trim_start_matches([' ', '\t', '\n']);
        self.at = self.text.as_str().len() - rest.len();
        rest
    }

    fn take(&mut self, token: &str) -> bool {
        let is_next = self.rest().starts_with(token);
        self.at += if is_next { token.len() } else { 0 };
        is_next
    }

    fn expected(&self, wanted: &str) -> Problem {
        // The text's last byte is the end of its last line.
        let at = self.at.min(self.text.as_str().len() - 1);
        self.text.problem(at..at + 1, format!("this is not JSON: expected {wanted}"))
    }

    fn value(&mut self, depth: u32) -> Result<Node, Problem> {
        let (rest, start) = (self.rest(), self.at);
        let content = if depth > MAX_STATE_DEPTH + 1 {
            return Err(self.text.problem(start..start + 1, "this is nested too deeply"));
        } else if self.take("{") {
            let mut seen = BTreeSet::new();
            Content::Table(self.items("}", |this| this.entry(depth, &mut seen))?)
        } else if self.take("[") {
            Content::List(self.items("]", |this| this.value(depth + 1))?)
        } else if self.take("\"") {
            Content::Text(self.string()?)
        } else if self.take("null") {
            Content::Null
        } else if let Some(truth) = [true, false].into_iter().find(|it| self.take(&it.to_string()))
        {
            Content::Bool(truth)
        } else if rest.starts_with(|c: char| c == '-' || c.is_ascii_digit()) {
            // The field that takes the number checks it.
            let after =
                rest.trim_start_matches(|c: char| c.is_ascii_digit() || "+-.eE".contains(c));
            self.at += rest.len() - after.len();
            Content::Number(rest[..self.at - start].to_owned())
        } else {
            return Err(self.expected("a value"));
        };
        Ok(Node::new(self.text, start..self.at, content))
    }

    fn items<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T, Problem>,
    ) -> Result<Vec<T>, Problem> {
        let mut items = Vec::new();
        while !self.take(close) {
            if !items.is_empty() && !self.take(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn entry(&mut self, depth: u32, seen: &mut BTreeSet<String>) -> Result<Entry, Problem> {
        if !self.rest().starts_with('"') {
            return Err(self.expected("a key in quotes"));
        }
        let key = self.value(depth)?;
        if !seen.insert(key.as_text().unwrap_or_default().to_owned()) {
            return Err(key.problem("this key is there twice"));
        } else if !self.take(":") {
            return Err(self.expected("`:`"));
        }
        Ok(Entry { key, value: self.value(depth + 1)? })
    }

    /// Reads from after the opening quote.
    fn string(&mut self) -> Result<String, Problem> {
        let mut words = String::new();
        loop {
            let next = self.unread().chars().next().filter(|&c| c >= ' ');
            let next = next.ok_or_else(|| self.expected("a closing quote"))?;
            self.at += next.len_utf8();
            words.push(match next {
                '"' => return Ok(words),
                '\\' => self.escape().ok_or_else(|| self.expected("an escape, such as `\\n`"))?,
                _ => next,
            });
        }
    }

    /// Reads from after the backslash.
    fn escape(&mut self) -> Option<char> {
        let rest = self.unread();
        if let Some(place) = "\"\\/bfnrt".find(rest.chars().next()?) {
            self.at += 1;
            return "\"\\/\u{8}\u{c}\n\r\t".chars().nth(place);
        }
        let unit = |text: &str| {
            let digits = text.strip_prefix('u')?.get(..4).filter(|it| !it.starts_with('+'))?;
            u16::from_str_radix(digits, 16).ok()
        };
        let first = unit(rest)?;
        let second = rest[5..].strip_prefix('\\').and_then(unit);
        let character = char::decode_utf16([first].into_iter().chain(second)).next()?.ok()?;
        self.at += 6 * character.len_utf16() - 1;
        Some(character)
    }
}
