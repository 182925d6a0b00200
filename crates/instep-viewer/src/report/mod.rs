//! A finding as one HTML file, with no script and nothing to load.

mod maps;

use std::fmt::{self, Display, Write};

use instep_core::{Command, Game};
use instep_replay::Evidence;

use crate::comparison::{Comparison, Row};
use crate::file_info::setup_facts;

const STYLE: &str =
    concat!(include_str!("../../page/base.css"), include_str!("../../page/report.css"));

/// Of the start that two values share, this much is shown.
const CONTEXT_CHARS: usize = 40;

/// Text that stays text in HTML.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(c)),
            '\n' | '\t' => f.write_char(c),
            _ if c.is_control() => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(c),
        })
    }
}

/// The same, with what is between backticks set as code.
struct Prose<'a>(&'a str);

impl Display for Prose<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0;
        while let [before, code, after] = Vec::from_iter(rest.splitn(3, '`'))[..] {
            write!(f, "{}<code>{}</code>", Escaped(before), Escaped(code))?;
            rest = after;
        }
        Escaped(rest).fmt(f)
    }
}

/// Evidence as one HTML file, to attach to a bug report: the finding, the match's Setup, both sides on
/// a map, and the fields that differ.
///
/// The `finding` is labels and their text, in the order to show. `verdict` becomes the headline,
/// and `code` and `reproduce` are set as code. Without a game that fits, there is no map, and it says why.
pub fn report<C: Command>(
    evidence: &Evidence,
    game: Option<&Game<C>>,
    finding: &[(&str, String)],
) -> String {
    let mut html = String::new();
    // Writing to a `String` cannot fail.
    let _ = write(&mut html, evidence, &Comparison::new(evidence, game, finding));
    html
}

fn write(out: &mut String, evidence: &Evidence, comparison: &Comparison) -> fmt::Result {
    let (tick, headline) = (evidence.tick, Prose(&comparison.headline));
    let state = comparison.sides.iter().flatten().next();
    let game = Escaped(state.map_or("a match", |stored| stored.snapshot.game()));
    writeln!(
        out,
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"content-security-policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>A desync in {game} at tick {tick}</title>\n<style>\n{STYLE}</style>\n\
         <p class=\"faint\">A desync in {game} at tick {tick}</p>\n<h1>{headline}</h1>\n<dl class=\"facts\">"
    )?;
    for (label, text) in &comparison.lines {
        write!(out, "<dt>{}</dt>", Escaped(label))?;
        match label.as_str() {
            "reproduce" => {
                writeln!(out, "<dd><code class=\"command\">{}</code></dd>", Escaped(text))
            }
            "code" => writeln!(out, "<dd><pre class=\"mono\">{}</pre></dd>", Escaped(text)),
            "file" | "note" | "source" | "perhaps" => writeln!(out, "<dd>{}</dd>", Escaped(text)),
            _ => writeln!(out, "<dd>{}</dd>", Prose(text)),
        }?;
    }
    writeln!(out, "</dl>")?;
    for notice in &comparison.notices {
        writeln!(out, "<p class=\"notice\">{}</p>", Prose(notice))?;
    }
    if let Ok(lead) = evidence.replay() {
        writeln!(out, "<h2>The Setup</h2>\n<dl class=\"facts setup\">")?;
        for (label, text) in setup_facts(lead.header()) {
            writeln!(out, "<dt>{}</dt><dd>{}</dd>", Escaped(&label), Escaped(&text))?;
        }
        writeln!(out, "</dl>")?;
    }
    writeln!(
        out,
        "<h2>The two sides</h2>\n<div class=\"rows\"><table class=\"sides\"><tr><th>Side<th>Hash<th>Build"
    )?;
    for (place, side) in evidence.sides.iter().enumerate() {
        let (name, build) = (Escaped(&side.name), side.build.to_string());
        let hash = evidence.hash_of(place).map_or("none".to_owned(), |hash| hash.to_string());
        writeln!(out, "<tr><td>{name}<td>{hash}<td>{}", Escaped(&build))?;
    }
    writeln!(out, "</table></div>")?;
    let names = evidence.sides.each_ref().map(|side| side.name.as_str());
    let marked = maps::write(out, comparison, names)?;
    differences(out, comparison, names, &marked)
}

/// An entity in `marked` leads to its mark on the map.
fn differences(
    out: &mut String,
    Comparison { rows, total, ids, is_compared, .. }: &Comparison,
    names: [&str; 2],
    marked: &[instep_core::Id],
) -> fmt::Result {
    let entities = match ids.len() {
        0 => String::new(),
        1 => ", in 1 entity".to_owned(),
        many => format!(", in {many} entities"),
    };
    match total {
        0 if *is_compared => return writeln!(out, "<h2>No field differs</h2>"),
        0 => return writeln!(out, "<h2>The fields cannot be compared without both states</h2>"),
        1 => writeln!(out, "<h2>1 field differs{entities}</h2>")?,
        _ => writeln!(out, "<h2>{total} fields differ{entities}</h2>")?,
    }
    let [left, right] = names.map(Escaped);
    writeln!(
        out,
        "<div class=\"rows\"><table class=\"differences\"><tr><th>Entity<th>Field<th>{left}<th>{right}"
    )?;
    for Row { id, path, values: [left, right] } in rows {
        match id {
            Some(id) if marked.contains(id) => {
                write!(out, "<tr><td><a href=\"#e{}\">{id}</a>", id.get())
            }
            Some(id) => write!(out, "<tr><td>{id}"),
            None => write!(out, "<tr><td>variable"),
        }?;
        let (left, right) = (left.as_deref(), right.as_deref());
        writeln!(
            out,
            "<td>{}<td><div>{}</div><td><div>{}</div>",
            Escaped(path),
            contrasted(left, right),
            contrasted(right, left)
        )?;
    }
    writeln!(out, "</table></div>")?;
    if *total > rows.len() as u64 {
        writeln!(out, "<p class=\"faint\">These are the first {}.</p>", rows.len())?;
    }
    Ok(())
}

/// A value, with what follows the start that it shares with the other marked.
fn contrasted(value: Option<&str>, other: Option<&str>) -> String {
    let Some(value) = value else { return "<mark>absent</mark>".to_owned() };
    let shared = value.chars().zip(other.unwrap_or_default().chars()).take_while(|(a, b)| a == b);
    let (same, rest) = value.split_at(shared.map(|(c, _)| c.len_utf8()).sum());
    let cut = same.char_indices().rev().nth(CONTEXT_CHARS).map_or(0, |(at, c)| at + c.len_utf8());
    let dots = if cut > 0 { "…" } else { "" };
    format!("{dots}{}<mark>{}</mark>", Escaped(&same[cut..]), Escaped(rest))
}
