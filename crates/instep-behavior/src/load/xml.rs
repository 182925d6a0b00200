//! One XML file, as elements that remember where they were written.

use std::ops::Range;

use instep_core::{Problem, Text};
use roxmltree::{Document, Error};

use crate::MAX_DEPTH;

/// The parser compares each attribute of an element with every other.
const MAX_ATTRIBUTES: usize = 256;
/// It also copies all the namespaces in force to each element that declares one.
const MAX_NAMESPACES: usize = 64;
/// The least that an element takes to write is 4 bytes, and to hold some 200.
const MAX_TAGS: usize = 1 << 18;
/// `root` and `BehaviorTree` stand above the nodes.
const WRAPPERS: usize = 2;

#[derive(Clone)]
pub(crate) struct Attribute {
    pub(crate) name: String,
    pub(crate) value: String,
    pub(crate) name_span: Range<usize>,
    pub(crate) value_span: Range<usize>,
}

impl Attribute {
    /// The bytes of the file that some bytes of the value came from. An escape is longer there.
    pub(crate) fn span_of(&self, text: &Text, part: Range<usize>) -> Range<usize> {
        // The parser's spans are wrong after a very long name.
        let raw = text.as_str().get(self.value_span.clone()).unwrap_or_default();
        let locate = |offset: usize| {
            let step = |at: usize, _| match raw[at..].chars().next() {
                Some('&') => raw[at..].find(';').map_or(at + 1, |length| at + length + 1),
                next => at + next.map_or(0, char::len_utf8),
            };
            self.value_span.start + self.value[..offset].chars().fold(0, step)
        };
        locate(part.start)..locate(part.end)
    }
}

pub(crate) struct Element {
    pub(crate) tag: String,
    pub(crate) span: Range<usize>,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) children: Vec<Element>,
}

impl Element {
    pub(crate) fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub(crate) fn value(&self, name: &str) -> Option<&str> {
        self.attribute(name).map(|attribute| attribute.value.as_str())
    }

    /// This element and all inside it.
    pub(crate) fn count(&self) -> usize {
        1 + self.children.iter().map(Element::count).sum::<usize>()
    }
}

pub(crate) fn parse(text: &Text) -> Result<Element, Problem> {
    let source = text.as_str();
    check_crowding(text)?;
    let document = Document::parse(source).map_err(|error| explain(text, &error))?;
    convert(text, document.root_element(), 0)
}

/// Refuses what would take the parser too much time or memory.
fn check_crowding(text: &Text) -> Result<(), Problem> {
    let source = text.as_str();
    let refuse = |at: usize, cause: String| Err(text.problem(at..at + 1, cause));
    if let Some((at, _)) = source.match_indices("xmlns").nth(MAX_NAMESPACES) {
        return refuse(at, format!("a file can declare at most {MAX_NAMESPACES} namespaces"));
    }
    // No `<` can stand within a tag.
    let mut at = 0;
    for (count, tag) in source.split('<').enumerate() {
        if count > MAX_TAGS {
            return refuse(at, format!("a file can have at most {MAX_TAGS} tags"));
        } else if !tag.starts_with('!') && count_attributes(tag) > MAX_ATTRIBUTES {
            return refuse(at, format!("an element can have at most {MAX_ATTRIBUTES} attributes"));
        }
        at += tag.len() + 1;
    }
    Ok(())
}

/// The quoted values before the tag's `>`.
fn count_attributes(tag: &str) -> usize {
    let (mut count, mut quote) = (0, None);
    for byte in tag.bytes() {
        match (quote, byte) {
            (None, b'>') => break,
            (None, b'"' | b'\'') => (count, quote) = (count + 1, Some(byte)),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
    }
    count
}

fn convert(text: &Text, node: roxmltree::Node<'_, '_>, depth: usize) -> Result<Element, Problem> {
    let (tag, start) = (node.tag_name().name().to_owned(), node.range().start + 1);
    let span = start..start + tag.len();
    if depth >= MAX_DEPTH + WRAPPERS {
        return Err(text.problem(span, format!("nodes nest more than {MAX_DEPTH} deep")));
    }
    let attribute = |found: roxmltree::Attribute<'_, '_>| Attribute {
        name: found.name().to_owned(),
        value: found.value().to_owned(),
        name_span: found.range_qname(),
        value_span: found.range_value(),
    };
    let children = node
        .children()
        .filter(roxmltree::Node::is_element)
        .map(|child| convert(text, child, depth + 1));
    Ok(Element {
        tag,
        span,
        attributes: node.attributes().map(attribute).collect(),
        children: children.collect::<Result<_, _>>()?,
    })
}

fn explain(text: &Text, error: &Error) -> Problem {
    let (source, position) = (text.as_str(), error.pos());
    let line: usize =
        source.split_inclusive('\n').take(position.row as usize - 1).map(str::len).sum();
    let at = line
        + source[line..].chars().take(position.col as usize - 1).map(char::len_utf8).sum::<usize>();
    let problem = |cause: &str| text.problem(at..at + 1, cause);
    match error {
        Error::InvalidChar(_, b'<', _) | Error::InvalidAttributeValue(_)
            if source[at..].starts_with('<') =>
        {
            problem("a raw `<` cannot stand in an attribute")
                .with_help("write `&lt;`, or close the attribute's quotes before it")
        }
        Error::MalformedEntityReference(_) | Error::UnknownEntityReference(..) => {
            problem("a raw `&` cannot stand in XML")
                .with_help("write `&amp;`, and `&amp;&amp;` for `&&`")
        }
        Error::UnexpectedEndOfStream | Error::UnclosedRootNode => {
            let end = source.len().saturating_sub(1);
            text.problem(end..end, "the file ends before its elements are closed")
        }
        _ => problem(&format!(
            "this is not well-formed XML: {}",
            error.to_string().replace(&format!(" at {position}"), "")
        )),
    }
}
