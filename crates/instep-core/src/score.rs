//! How a match stands.

use std::fmt::Display;

/// How a match stands, as a table with a column for each side. Give a game one with
/// [`Builder::score`](crate::Builder::score).
#[doc(alias("scoreboard", "standings"))]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Score {
    /// The name of each side, such as `team 0`.
    pub sides: Vec<String>,
    /// How the match is won, in a sentence.
    pub rule: String,
    /// Labels, each with a number for every side. The first row is the score itself.
    pub rows: Vec<(String, Vec<i64>)>,
}

impl Score {
    /// A table with no rows.
    pub fn new(sides: impl IntoIterator<Item: Display>, rule: impl Display) -> Score {
        let sides = sides.into_iter().map(|side| side.to_string()).collect();
        Score { sides, rule: rule.to_string(), rows: Vec::new() }
    }

    /// Adds a row. A side that is given no number has 0.
    #[must_use]
    pub fn row(mut self, label: &str, numbers: impl IntoIterator<Item: Into<i128>>) -> Score {
        let narrow = |number: i128| number.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        let numbers = numbers.into_iter().map(|number| narrow(number.into()));
        let numbers = numbers.chain(std::iter::repeat(0)).take(self.sides.len()).collect();
        self.rows.push((label.to_owned(), numbers));
        self
    }
}
