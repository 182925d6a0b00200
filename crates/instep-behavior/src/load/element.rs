//! XML elements and attributes, with their places in the file.

use std::ops::Range;

use instep_core::Text;

const ENTITIES: [(&str, char); 5] =
    [("lt", '<'), ("gt", '>'), ("amp", '&'), ("quot", '"'), ("apos", '\'')];

#[derive(Clone)]
pub(crate) struct Attribute {
    pub(crate) name: String,
    pub(crate) value: String,
    pub(crate) name_span: Range<usize>,
    pub(crate) value_span: Range<usize>,
}

impl Attribute {
    pub(super) fn new(
        name: &str,
        name_span: Range<usize>,
        text: &Text,
        value_span: Range<usize>,
    ) -> Attribute {
        let value = unescape(&text.as_str()[value_span.clone()]).map(|(c, _)| c).collect();
        Attribute { name: name.to_owned(), value, name_span, value_span }
    }

    /// The bytes of the file that some bytes of the value came from. An escape is longer there.
    pub(crate) fn span_of(&self, text: &Text, part: Range<usize>) -> Range<usize> {
        let locate = |offset: usize| {
            let written = unescape(&text.as_str()[self.value_span.clone()]);
            let before = written.take(self.value[..offset].chars().count());
            self.value_span.start + before.map(|(_, length)| length).sum::<usize>()
        };
        locate(part.start)..locate(part.end)
    }
}

/// The characters of an attribute's value, each with the number of bytes that spell it.
///
/// Values reach the state, so this is not left to a dependency. An `&` that starts no escape stands
/// for itself, as in tinyxml2. A line break or a tab is a space, as the XML standard says.
fn unescape(mut written: &str) -> impl Iterator<Item = (char, usize)> {
    std::iter::from_fn(move || {
        let (c, length) = match written.chars().next()? {
            '&' => escape_at(written).unwrap_or(('&', 1)),
            '\n' | '\t' => (' ', 1),
            c => (c, c.len_utf8()),
        };
        written = &written[length..];
        Some((c, length))
    })
}

fn escape_at(written: &str) -> Option<(char, usize)> {
    let rest = written.strip_prefix('&')?;
    let (name, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '#')?);
    let code = match (name.strip_prefix("#x"), name.strip_prefix('#')) {
        (Some(digits), _) => u32::from_str_radix(digits, 16).ok()?,
        (None, Some(digits)) => digits.parse().ok()?,
        (None, None) => ENTITIES.iter().find(|(known, _)| *known == name)?.1.into(),
    };
    let c = char::from_u32(code).filter(|&c| c != '\0' && after.starts_with(';'))?;
    Some((c, "&;".len() + name.len()))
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

    /// The attributes as `name="value"`, for people to read, without those named in `except`.
    pub(crate) fn show_attributes(&self, except: &[&str]) -> String {
        let shown = self.attributes.iter().filter(|found| !except.contains(&&*found.name));
        Vec::from_iter(shown.map(|found| format!("{}=\"{}\"", found.name, found.value))).join(" ")
    }

    /// This element and all inside it.
    pub(crate) fn count(&self) -> usize {
        1 + self.children.iter().map(Element::count).sum::<usize>()
    }
}
