//! Parses one XML file into elements that remember where they were written.
//!
//! BehaviorTree.CPP parses with tinyxml2, which takes more than the XML standard allows, and people
//! write files that depend on it. So this takes all that tinyxml2 takes.

use std::ops::Range;

use instep_core::{Problem, Text};
use quick_xml::Reader;
use quick_xml::errors::{Error, SyntaxError};
use quick_xml::events::Event;
use quick_xml::events::attributes::{AttrError, Attributes};

use super::element::{Attribute, Element};
use crate::MAX_DEPTH;

/// The compiler looks an attribute up by comparing it with every other.
const MAX_ATTRIBUTES: usize = 256;
/// An element can take 4 bytes to write, and takes about 200 in memory.
const MAX_TAGS: usize = 1 << 18;
/// `root` and `BehaviorTree` enclose the nodes.
const WRAPPERS: usize = 2;

/// A parsed file.
pub(super) struct Document {
    pub(super) root: Element,
    /// The first tag after the root has ended. BehaviorTree.CPP ignores all from there on.
    pub(super) ignored: Option<Range<usize>>,
}

pub(super) fn parse(text: &Text) -> Result<Document, Problem> {
    let mut parser = Parser { text, open: Vec::new(), root: None, ignored: None, tags: 0 };
    let source = text.as_str();
    let (mut reader, mut last_text) = (lenient_reader(source), None);
    let position = |reader: &Reader<&[u8]>| source.len() - reader.get_ref().len();
    loop {
        let start = position(&reader);
        if let Some((opener, closer)) = skipped_markup(&source[start..]) {
            let Some((_, rest)) = source[start + opener.len()..].split_once(closer) else {
                return Err(malformed(
                    text,
                    start,
                    &format!("this `{opener}` has no closing `{closer}`"),
                ));
            };
            (reader, last_text) = (lenient_reader(rest), None);
            continue;
        }
        let event = reader.read_event().map_err(|error| parser.explain(start, &error))?;
        let written = source[start..position(&reader)].trim_start_matches('\u{feff}');
        match event {
            Event::Eof => break,
            Event::Text(_) | Event::GeneralRef(_) => {
                let word = written.trim_start();
                last_text = last_text.or((!word.is_empty()).then(|| span_in(text, word).start));
                continue;
            }
            Event::Start(_) | Event::Empty(_) | Event::End(_) => {
                let goes_on = parser.tag(&written[1..written.len() - 1])?;
                if !goes_on {
                    last_text = None;
                    break;
                }
            }
            _ => {}
        }
        last_text = None;
    }
    let end = source.len().saturating_sub(1);
    match (parser.open.last(), parser.root, last_text) {
        (Some((name, _)), ..) => Err(text
            .problem(end..end, "the file ends before its elements are closed")
            .with_help(format!("add `</{name:.100}>`"))),
        (None, _, Some(at)) => Err(malformed(text, at, "this text is outside every element")),
        (None, None, None) => Err(text.problem(0..0, "this file has no `root` element")),
        (None, Some(root), None) => Ok(Document { root, ignored: parser.ignored }),
    }
}

fn lenient_reader(source: &str) -> Reader<&[u8]> {
    let mut reader = Reader::from_str(source);
    let config = reader.config_mut();
    config.allow_dangling_amp = true;
    // `Parser::close` matches end tags, because `< /a>` is one too.
    (config.check_end_names, config.allow_unmatched_ends) = (false, true);
    reader
}

/// The two ends of markup that tinyxml2 skips whatever it holds, if `rest` starts with such. That
/// covers a DOCTYPE, so no entity is ever defined.
fn skipped_markup(rest: &str) -> Option<(&'static str, &'static str)> {
    let is_known = rest.starts_with("<!--") || rest.starts_with("<![CDATA[");
    [("<?", "?>"), ("<!", ">")]
        .into_iter()
        .find(|(opener, _)| rest.starts_with(opener) && !is_known)
}

/// Where a slice of the file's text lies in the file.
fn span_in(text: &Text, slice: &str) -> Range<usize> {
    let start = slice.as_ptr().addr() - text.as_str().as_ptr().addr();
    start..start + slice.len()
}

fn malformed(text: &Text, at: usize, cause: &str) -> Problem {
    text.problem(at..at + 1, format!("this is not well-formed XML: {cause}"))
}

fn is_name_start(c: char) -> bool {
    c.is_ascii_alphabetic() || c == '_' || c == ':' || !c.is_ascii()
}

fn is_name_part(c: char) -> bool {
    is_name_start(c) || c.is_ascii_digit() || c == '.' || c == '-'
}

/// A name without its namespace prefix.
fn local_name(name: &str) -> &str {
    name.split_once(':').filter(|(_, local)| !local.contains(':')).map_or(name, |(_, local)| local)
}

struct Parser<'t> {
    text: &'t Text,
    /// The elements that are not closed yet, outermost first, each with its name as written.
    open: Vec<(&'t str, Element)>,
    root: Option<Element>,
    ignored: Option<Range<usize>>,
    tags: usize,
}

impl<'t> Parser<'t> {
    /// Takes what stands between a `<` and its `>`. Returns false if the document ends there.
    fn tag(&mut self, content: &'t str) -> Result<bool, Problem> {
        let content = content.trim_ascii_start();
        let span = span_in(self.text, content);
        self.tags += 1;
        if self.tags > MAX_TAGS {
            let cause = format!("a file can have at most {MAX_TAGS} tags");
            return Err(self.text.problem(span.start..span.start + 1, cause));
        }
        if self.root.is_some() {
            self.ignored.get_or_insert(span.start..span.start + 1);
        }
        let end = content.strip_prefix('/');
        // tinyxml2 takes `</a/>` for `<a/>`.
        let empty = end.unwrap_or(content).strip_suffix('/');
        if let (Some(end), None) = (end, empty) {
            return self.close(end);
        }
        let (name, element) = self.element(empty.unwrap_or(content))?;
        if self.open.len() >= MAX_DEPTH + WRAPPERS {
            let cause = format!("nodes nest more than {MAX_DEPTH} deep");
            return Err(self.text.problem(element.span, cause));
        }
        match empty {
            Some(_) => self.add(element),
            None => self.open.push((name, element)),
        }
        Ok(true)
    }

    fn close(&mut self, content: &'t str) -> Result<bool, Problem> {
        let (name, end) = self.element(content)?;
        let cause = match self.open.pop() {
            Some((opened, element)) if opened == name => {
                self.add(element);
                return Ok(true);
            }
            None if self.root.is_some() => return Ok(false),
            None => format!("`</{name:.100}>` closes no element"),
            Some((opened, element)) => {
                let line = self.text.line_of(element.span.start);
                format!("expected `</{opened:.100}>`, to close the element on line {line}")
            }
        };
        Err(malformed(self.text, end.span.start - "</".len(), &cause))
    }

    fn add(&mut self, element: Element) {
        match self.open.last_mut() {
            Some((_, parent)) => parent.children.push(element),
            None => _ = self.root.get_or_insert(element),
        }
    }

    /// Reads a tag's name and attributes.
    fn element(&self, content: &'t str) -> Result<(&'t str, Element), Problem> {
        let name = &content[..content.find(|c| !is_name_part(c)).unwrap_or(content.len())];
        self.check_name(name)?;
        let span = span_in(self.text, name);
        let mut attributes: Vec<Attribute> = Vec::new();
        let mut previous = None;
        for (count, found) in Attributes::new(content, name.len()).enumerate() {
            if count == MAX_ATTRIBUTES {
                let cause = format!("an element can have at most {MAX_ATTRIBUTES} attributes");
                return Err(self.text.problem(span, cause));
            }
            let found = found
                .map_err(|error| self.explain_attribute(&span, previous.as_ref(), &error))
                .and_then(|found| self.check_name(found.key.0).map(|()| found))
                .map_err(|problem| self.missing_quote(previous.clone()).unwrap_or(problem))?;
            let (key, value_span) = (found.key.0, span_in(self.text, &found.value));
            previous = Some(value_span.clone());
            if !key.starts_with("xmlns:") && local_name(key) != "xmlns" {
                let name_span = span_in(self.text, key);
                attributes.push(Attribute::new(local_name(key), name_span, self.text, value_span));
            }
        }
        let tag = local_name(name).to_owned();
        Ok((name, Element { tag, span, attributes, children: Vec::new() }))
    }

    fn check_name(&self, name: &str) -> Result<(), Problem> {
        let wrong =
            if name.starts_with(is_name_start) { name.find(|c| !is_name_part(c)) } else { Some(0) };
        wrong.map_or(Ok(()), |offset| {
            let at = span_in(self.text, name).start + offset;
            Err(malformed(self.text, at, "expected the name of an element or an attribute"))
        })
    }

    /// A value that lacks its closing quote runs on into the next tags, and parsing fails after it.
    fn missing_quote(&self, value: Option<Range<usize>>) -> Option<Problem> {
        let value = value?;
        let mut after_brackets = self.text.as_str()[value.clone()].split('>').skip(1);
        let has_tags = after_brackets.any(|rest| rest.trim_start().starts_with('<'));
        has_tags.then(|| malformed(self.text, value.start - 1, "this value has no closing quote"))
    }

    /// `tag` is the tag's name, and `previous` the value of the attribute before.
    fn explain_attribute(
        &self,
        tag: &Range<usize>,
        previous: Option<&Range<usize>>,
        error: &AttrError,
    ) -> Problem {
        let (start, from) = (tag.start, previous.map_or(tag.end, |value| value.end + 1));
        let (offset, cause) = match *error {
            AttrError::ExpectedName(offset) => (offset, "expected an attribute's name before `=`"),
            AttrError::ExpectedEq(offset) => {
                let name = self.text.as_str()[from..start + offset].trim_ascii();
                if let Err(problem) = self.check_name(name) {
                    return problem;
                }
                (offset, "expected `=` after the attribute's name")
            }
            AttrError::ExpectedValue(offset) | AttrError::UnquotedValue(offset) => {
                (offset, "expected a value between quotes")
            }
            AttrError::ExpectedQuote(offset, quote) => {
                let before = &self.text.as_str()[start..start + offset];
                (before.rfind(char::from(quote)).unwrap_or(0), "this value has no closing quote")
            }
            AttrError::Duplicated(offset, _) => (offset, "this attribute is given twice"),
        };
        malformed(self.text, start + offset, cause)
    }

    /// The reader found no end for the markup at `start`.
    fn explain(&self, start: usize, error: &Error) -> Problem {
        let rest = &self.text.as_str()[start..];
        let cause = match error {
            Error::Syntax(SyntaxError::UnclosedComment) => "this comment has no closing `-->`",
            Error::Syntax(SyntaxError::UnclosedCData) => "this CDATA has no closing `]]>`",
            // Read as a tag, the rest of the file shows which attribute is wrong.
            _ => match rest.strip_prefix('<').map(|tag| self.element(tag.trim_ascii_start())) {
                Some(Err(problem)) => return problem,
                _ => "the file ends before this tag is closed",
            },
        };
        malformed(self.text, start, cause)
    }
}
