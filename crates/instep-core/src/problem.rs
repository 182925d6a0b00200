//! Mistakes in text that people typed, each with its place.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// The most of a line that is shown, from a mistake on.
const MAX_QUOTED_BYTES: usize = 100;
/// A message quotes names and values, which can be as long as the file.
const MAX_MESSAGE_BYTES: usize = 400;

/// One mistake or warning in a text asset. It displays as rustc's errors do.
#[derive(Clone, Debug)]
pub struct Problem {
    origin: Arc<str>,
    source: Arc<str>,
    span: Range<usize>,
    message: String,
    help: Option<String>,
    is_warning: bool,
}

impl Problem {
    pub(crate) fn new(
        origin: Arc<str>,
        source: Arc<str>,
        span: Range<usize>,
        message: String,
    ) -> Problem {
        let start = source.floor_char_boundary(span.start);
        // Only the first line of a long span is shown.
        let line_end = source[start..].find('\n').map_or(source.len(), |length| start + length);
        let span = start..source.ceil_char_boundary(span.end.clamp(start, line_end));
        let help = lookalike(&source[start..], span.len());
        Problem { origin, source, span, message: abridged(message), help, is_warning: false }
    }

    pub(crate) fn is_same(&self, other: &Problem) -> bool {
        (&self.span, &self.message, &self.origin) == (&other.span, &other.message, &other.origin)
    }

    /// Adds the fix.
    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Problem {
        Problem { help: Some(help.into()), ..self }
    }

    /// Adds, as the fix for the name `found`, the nearest of the `known` names, or else a list.
    #[must_use]
    pub fn suggesting<'a>(self, found: &str, known: impl IntoIterator<Item = &'a str>) -> Problem {
        Problem { help: suggestion(found, known).or(self.help), ..self }
    }

    /// Makes this a warning: the asset loads all the same.
    #[must_use]
    pub fn into_warning(self) -> Problem {
        Problem { is_warning: true, ..self }
    }

    /// Whether the asset loads all the same.
    pub fn is_warning(&self) -> bool {
        self.is_warning
    }

    /// Where the text came from.
    pub fn file(&self) -> &str {
        &self.origin
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        line_of(&self.source, self.span.start)
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> usize {
        self.source[..self.span.start].chars().rev().take_while(|&c| c != '\n').count() + 1
    }

    /// The cause.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The fix, where one is known.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = &*self.source;
        let start = source[..self.span.start].rfind('\n').map_or(0, |end| end + 1);
        let whole = source[start..].split('\n').next().unwrap_or_default();
        // The renderer cuts the front, and keeps the column right.
        let from = self.span.start - start;
        let end = whole.floor_char_boundary(from + MAX_QUOTED_BYTES);
        let line = format!("{}{}", &whole[..end], if end < whole.len() { "..." } else { "" });
        let mark = AnnotationKind::Primary.span(from..end.min(self.span.end - start));
        let level = if self.is_warning { Level::WARNING } else { Level::ERROR };
        let snippet =
            Snippet::source(&line).line_start(self.line()).path(self.file()).annotation(mark);
        let group = Group::with_title(level.primary_title(&self.message))
            .element(snippet)
            .elements(self.help.iter().map(|help| Level::HELP.message(help)));
        f.write_str(&Renderer::plain().render(&[group]))
    }
}

/// The line, from 1, that holds the byte at `offset`.
pub(crate) fn line_of(source: &str, offset: usize) -> usize {
    source.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

/// A long message without its middle, so that what follows a long quotation is kept.
fn abridged(message: String) -> String {
    if message.len() <= MAX_MESSAGE_BYTES {
        return message;
    }
    let head = message.floor_char_boundary(MAX_MESSAGE_BYTES / 2);
    let tail = message.ceil_char_boundary(message.len() - MAX_MESSAGE_BYTES / 4);
    format!("{}...{}", &message[..head], &message[tail..])
}

/// The fix for a character from a word processor or a web page, which passes for a plain one, in
/// or just after the first `length` bytes.
fn lookalike(text: &str, length: usize) -> Option<String> {
    let mut near = text.char_indices().take_while(|&(at, _)| at <= length.min(MAX_QUOTED_BYTES));
    near.find_map(|(_, character)| {
        let (what, fix) = match character {
            '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => {
                ("an invisible character", "delete it")
            }
            '\u{2018}'..='\u{201f}' => ("a curly quote", "type a straight one"),
            _ if character.is_whitespace() && !character.is_ascii() => {
                ("a special space", "type a plain one")
            }
            _ => return None,
        };
        Some(format!("there is {what} here, U+{:04X}: {fix}", u32::from(character)))
    })
}

/// All the problems found in one go.
#[derive(Clone, Debug, Default)]
pub struct Problems(Vec<Problem>);

impl Problems {
    /// The problems, in the order found.
    pub fn iter(&self) -> impl Iterator<Item = &Problem> {
        self.0.iter()
    }
}

impl FromIterator<Problem> for Problems {
    fn from_iter<I: IntoIterator<Item = Problem>>(problems: I) -> Problems {
        Problems(problems.into_iter().collect())
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<String> = self.0.iter().map(Problem::to_string).collect();
        f.write_str(&shown.join("\n\n"))
    }
}

/// Names longer than this are compared with nothing, since comparing is quadratic.
const MAX_COMPARED_BYTES: usize = 128;
const MAX_LISTED_NAMES: usize = 12;

/// "did you mean …?" for the known name nearest to `found`, or a short list if none is near.
pub fn suggestion<'a>(found: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let known: Vec<&str> =
        known.into_iter().filter(|name| name.len() <= MAX_COMPARED_BYTES).collect();
    let found = found[..found.floor_char_boundary(MAX_COMPARED_BYTES)].to_lowercase();
    let distance = |name: &str| strsim::osa_distance(&found, &name.to_lowercase());
    let (distance, nearest) = known.iter().map(|name| (distance(name), *name)).min()?;
    if distance <= found.len().max(nearest.len()).div_ceil(3) {
        Some(format!("did you mean `{nearest}`?"))
    } else if known.len() <= MAX_LISTED_NAMES {
        Some(format!("the choices are `{}`", known.join("`, `")))
    } else {
        Some(format!("the nearest known name is `{nearest}`"))
    }
}
