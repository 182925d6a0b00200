//! A game's names and texts, as C# takes them.

use std::collections::BTreeSet;

/// What every generated class has already.
const MEMBERS: [&str; 9] = [
    "Equals",
    "Finalize",
    "FromJson",
    "GetHashCode",
    "GetType",
    "MemberwiseClone",
    "ReferenceEquals",
    "ToJson",
    "ToString",
];

/// C# takes no letter that needs two UTF-16 units.
fn is_letter_or_digit(c: char) -> bool {
    c.is_ascii_digit() || c.is_alphabetic() && c.len_utf16() == 1
}

pub(super) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c == '_' || is_letter_or_digit(c))
}

/// `wall_broke` gives `WallBroke`, and a tuple's field `0` gives `Item0`.
pub(super) fn pascal_case(name: &str) -> String {
    let capital = |word: &str| {
        let mut letters = word.chars();
        let first = letters.next().into_iter().flat_map(char::to_uppercase);
        first.chain(letters).collect::<String>()
    };
    let name: String = name.split(|c| !is_letter_or_digit(c)).map(capital).collect();
    if is_identifier(&name) { name } else { format!("Item{name}") }
}

/// The parameter that sets a property. The `@` lets it be a keyword.
pub(super) fn parameter(property: &str) -> String {
    let mut letters = property.chars();
    let first = letters.next().map(|c| c.to_ascii_lowercase());
    std::iter::once('@').chain(first).chain(letters).collect()
}

pub(super) fn literal(text: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit).map(char::from) {
        Ok(plain @ ' '..='~') if !matches!(plain, '"' | '\\') => plain.to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    format!("\"{}\"", text.encode_utf16().map(escape).collect::<String>())
}

/// The names that are taken in a namespace or a class.
#[derive(Clone)]
pub(super) struct Scope(BTreeSet<String>);

impl Scope {
    /// `owner` is a name that nothing in it can have.
    pub(super) fn of(owner: &str) -> Scope {
        Scope(MEMBERS.into_iter().chain([owner]).map(str::to_owned).collect())
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    /// Takes the name, with as many underscores after it as make it new.
    pub(super) fn take(&mut self, mut name: String) -> String {
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}
