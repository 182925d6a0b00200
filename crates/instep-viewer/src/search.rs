//! Finding entities by their fields' values, as in `soldier.health < 20 and team = 1`.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use instep_core::engine::suggestion;
use instep_core::{Entity, Value};

/// A value is compared up to this length.
const MAX_COMPARED_CHARS: usize = 400;
/// More characters than any number has.
const NUMBER_CHARS: usize = 48;
/// A decimal such as 0.4 is stored as the nearest `Fx`, which is less than this away.
const FX_STEP: f64 = 2.5e-10;
const MAX_CONDITIONS: usize = 8;
/// How many names of fields are noted, to offer one in place of a mistyped name.
const MAX_NAMES: usize = 500;

#[derive(Clone, Copy, PartialEq)]
enum Test {
    /// Holds if the value is ordered in one of these ways against the wanted one.
    Order(&'static [Ordering]),
    Equal,
    Unequal,
    Contains,
}

/// The longer of two with one start comes first.
const OPERATORS: [(&str, Test); 9] = [
    ("<=", Test::Order(&[Ordering::Less, Ordering::Equal])),
    (">=", Test::Order(&[Ordering::Greater, Ordering::Equal])),
    ("!=", Test::Unequal),
    ("==", Test::Equal),
    ("<", Test::Order(&[Ordering::Less])),
    (">", Test::Order(&[Ordering::Greater])),
    ("=", Test::Equal),
    (":", Test::Equal),
    ("~", Test::Contains),
];

/// A value as a number, if it is one. `true` is 1.
pub(crate) fn number(value: Value<'_>) -> Option<f64> {
    match value.shortened(NUMBER_CHARS).as_str() {
        "true" => Some(1.0),
        "false" => Some(0.0),
        text => finite(text),
    }
}

fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Text without its quotes, in lower case.
fn bare(text: &str) -> String {
    let text = text.trim();
    let quoted =
        ['"', '\''].into_iter().find_map(|mark| text.strip_prefix(mark)?.strip_suffix(mark));
    quoted.unwrap_or(text).to_lowercase()
}

struct Condition {
    /// The end of a path. If it is empty, any field will do.
    field: String,
    test: Test,
    wanted: String,
    /// Whether any entity has had the field.
    is_met: bool,
    /// The names of the fields that were seen until then.
    names: BTreeSet<String>,
}

impl Condition {
    fn parse(text: &str) -> Result<Condition, String> {
        let unquoted = text.split(['"', '\'']).next().unwrap_or(text);
        let found =
            OPERATORS.iter().filter_map(|&(sign, test)| Some((unquoted.find(sign)?, sign, test)));
        let (field, test, wanted) = match found.min_by_key(|&(place, ..)| place) {
            Some((place, sign, test)) => (&text[..place], test, &text[place + sign.len()..]),
            None => ("", Test::Equal, text),
        };
        if wanted.trim().is_empty() {
            return Err(format!("“{}” lacks a value, as in “health < 20”.", text.trim()));
        }
        let wanted = bare(wanted);
        if matches!(test, Test::Order(_)) && finite(&wanted).is_none() {
            return Err(format!("< and > compare numbers, and “{wanted}” is none."));
        }
        Ok(Condition {
            field: field.trim().to_owned(),
            test,
            wanted,
            is_met: false,
            names: BTreeSet::new(),
        })
    }

    /// The items of a list go by the list's name.
    fn is_about(&self, path: &str) -> bool {
        let list = path.strip_suffix(']').and_then(|path| Some(path.rsplit_once('[')?.0));
        let ends_so = |path: &str| {
            let before = path.strip_suffix(self.field.as_str());
            before.is_some_and(|before| before.is_empty() || before.ends_with('.'))
        };
        self.field.is_empty() || ends_so(path) || list.is_some_and(ends_so)
    }

    /// For `!=`, whether the value is the one that must not be there.
    fn holds(&self, value: Value<'_>) -> bool {
        // A search of every field would otherwise spell out every record.
        let most = match self.test {
            Test::Contains => MAX_COMPARED_CHARS,
            _ => self.wanted.len().min(MAX_COMPARED_CHARS) + NUMBER_CHARS,
        };
        let text = bare(&value.shortened(most));
        let order = || {
            let excess = finite(&text)? - finite(&self.wanted)?;
            if excess.abs() < FX_STEP { Some(Ordering::Equal) } else { excess.partial_cmp(&0.0) }
        };
        // Whole numbers can be too long for a float.
        let is_close = || self.wanted.contains('.') && order() == Some(Ordering::Equal);
        // A variant goes by its name, whatever it holds.
        let is_variant = || {
            let rest = text.strip_prefix(self.wanted.as_str());
            rest.is_some_and(|rest| rest.starts_with(" {") || rest.starts_with('('))
        };
        let is_equal = || {
            let is_its_id = text.strip_prefix('#') == Some(&self.wanted);
            text == self.wanted || is_its_id || is_close() || is_variant()
        };
        match self.test {
            Test::Order(orders) => order().is_some_and(|order| orders.contains(&order)),
            Test::Equal | Test::Unequal => is_equal(),
            Test::Contains => text.contains(&self.wanted),
        }
    }

    /// The first of an entity's fields that it holds for, by its path. `!=` must hold for all of that name.
    fn find<'a>(&mut self, entity: Entity<'a>) -> Option<(String, Value<'a>)> {
        let (mut first, mut found) = (None, None);
        for (key, root) in entity.components() {
            if self.field.is_empty() && self.test == Test::Equal && bare(key) == self.wanted {
                return Some((key.to_owned(), root));
            }
            root.walk(key, &mut |path, value| {
                let name = path.rsplit('.').next().filter(|name| !name.ends_with(']'));
                let has_room = !self.is_met && self.names.len() < MAX_NAMES;
                if let Some(name) = name.filter(|name| has_room && !self.names.contains(*name)) {
                    self.names.insert(name.to_owned());
                }
                if found.is_none() && self.is_about(path) {
                    first.get_or_insert_with(|| (path.to_owned(), value));
                    found = self.holds(value).then(|| (path.to_owned(), value));
                }
            });
            if found.is_some() {
                break;
            }
        }
        self.is_met |= first.is_some();
        if self.test == Test::Unequal { first.filter(|_| found.is_none()) } else { found }
    }
}

/// Conditions that must all hold. With none, every entity is found.
pub(crate) struct Search(Vec<Condition>);

impl Search {
    /// An error says what is wrong, for the user.
    pub(crate) fn parse(text: &str) -> Result<Search, String> {
        let parts = text.split(" and ").filter(|part| !part.trim().is_empty());
        let conditions: Vec<Condition> = parts.map(Condition::parse).collect::<Result<_, _>>()?;
        if conditions.len() > MAX_CONDITIONS {
            return Err(format!("A search has at most {MAX_CONDITIONS} conditions."));
        }
        Ok(Search(conditions))
    }

    /// The field that meets each condition, if all are met.
    pub(crate) fn find<'a>(&mut self, entity: Entity<'a>) -> Option<Vec<(String, Value<'a>)>> {
        // All are tried until each has seen its field, so that a mistyped one can be named.
        let is_in_doubt = self.0.iter().any(|condition| !condition.is_met);
        let found = self.0.iter_mut().map(|condition| condition.find(entity));
        if is_in_doubt { Vec::from_iter(found).into_iter().collect() } else { found.collect() }
    }

    /// Why nothing was found, if no entity that was looked at has one of the fields.
    pub(crate) fn complaint(&self) -> Option<String> {
        let first = self.0.iter().find(|it| !it.is_met && !it.field.is_empty());
        first.map(|Condition { field, names, .. }| {
            let name = field.rsplit('.').next().unwrap_or(field);
            let help = suggestion(name, names.iter().map(String::as_str));
            let help = help.map_or(".".to_owned(), |help| format!(": {}", help.replace('`', "")));
            format!("No entity here has a field “{field}”{help}")
        })
    }
}
