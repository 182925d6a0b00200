//! Differences between two states, for people.

use instep_core::{Difference, Value};
use instep_replay::Summary;

use crate::{Console, Json};

/// How many differences a finding lists, and how many fields it counts. They fit one screen.
pub(crate) const SCREENFUL: usize = 8;
const MAX_SHOWN_CHARS: usize = 48;

/// A table of the first differences, and then how many there are in which fields.
pub(crate) fn summary_rows(
    summary: &Summary<'_>,
    [left, right]: [String; 2],
) -> (Vec<[String; 4]>, String) {
    let show = |value: Option<Value<'_>>| {
        value.map_or("absent".to_owned(), |value| value.shortened(MAX_SHOWN_CHARS))
    };
    let row = |found: &Difference<'_>| {
        [
            found.id.map(|id| id.to_string()).unwrap_or_default(),
            found.path.clone(),
            show(found.left),
            show(found.right),
        ]
    };
    let heading =
        (!summary.first.is_empty()).then(|| ["id".to_owned(), "field".to_owned(), left, right]);
    (heading.into_iter().chain(summary.first.iter().map(row)).collect(), counts(summary))
}

fn counts(summary: &Summary<'_>) -> String {
    let entities = match summary.entities {
        0 | 1 => String::new(),
        entities => format!(", in {entities} entities"),
    };
    let mut text = match summary.total {
        1 => "1 field differs".to_owned(),
        total => format!("{total} fields differ{entities}"),
    };
    if summary.total > summary.first.len() as u64 {
        let commonest = summary.fields.iter().take(SCREENFUL);
        text.extend(commonest.map(|(field, count)| format!("\n{count:>9}  {field}")));
        if let Some(others @ 1..) = summary.fields.len().checked_sub(SCREENFUL) {
            text += &format!("\n           and {others} other fields");
        }
    }
    text
}

pub(crate) fn show_summary(summary: &Summary<'_>, sides: [String; 2], console: &mut Console<'_>) {
    let (rows, counts) = summary_rows(summary, sides);
    console.table(&rows);
    console.say(counts);
}

/// Adds the keys `total`, `entities`, `fields` and `differences`.
pub(crate) fn add_summary(summary: &Summary<'_>, report: &mut Json) {
    report["total"] = summary.total.into();
    report["entities"] = summary.entities.into();
    report["fields"] =
        summary.fields.iter().map(|(field, count)| (field.as_str(), *count)).collect();
    // Only a 128-bit number is too wide for JSON.
    let as_json = |value: Option<Value<'_>>| {
        serde_json::to_value(value).unwrap_or_else(|_| value.map(|value| value.to_string()).into())
    };
    let object = |found: &Difference<'_>| crate::json!({ "id": found.id, "path": found.path, "left": as_json(found.left), "right": as_json(found.right) });
    report["differences"] = summary.first.iter().map(object).collect();
}
