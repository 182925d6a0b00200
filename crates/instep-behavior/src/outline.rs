//! Shows trees to people, as indented text or as SVG.

use std::fmt::{self, Write};

use crate::load::Definition;
use crate::load::element::Element;
use crate::node_class::Class;
use crate::tree_builder::Escaped;

/// Sizes in the SVG, in pixels.
const ROW: usize = 30;
const INDENT: usize = 28;
const LETTER: usize = 8;
const MARGIN: usize = 12;

/// A tree as it was written. It displays as indented text.
#[doc(alias = "printTreeRecursively")]
#[derive(Clone, Debug)]
pub struct Outline {
    title: String,
    details: String,
    children: Vec<Outline>,
}

/// Text on one line, with nothing that a terminal would obey.
fn tidy(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

impl Outline {
    pub(crate) fn of(tree: &Definition) -> Outline {
        Outline {
            title: tidy(&tree.name),
            details: String::new(),
            children: tree.element.children.iter().map(Outline::node).collect(),
        }
    }

    fn node(element: &Element) -> Outline {
        let title = match element.value("ID") {
            Some(id) if Class::of_tag(&element.tag).is_some() => id.to_owned(),
            Some(id) => format!("{} {id}", element.tag),
            None => element.tag.clone(),
        };
        Outline {
            title: tidy(&title),
            details: tidy(&element.show_attributes(&["ID"])),
            children: element.children.iter().map(Outline::node).collect(),
        }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, margin: &str) -> fmt::Result {
        writeln!(f, "{}", format!("{} {}", self.title, self.details).trim_end())?;
        for (place, child) in (1..).zip(&self.children) {
            let (branch, stem) = if place == self.children.len() {
                ("└── ", "    ")
            } else {
                ("├── ", "│   ")
            };
            write!(f, "{margin}{branch}")?;
            child.write(f, &format!("{margin}{stem}"))?;
        }
        Ok(())
    }

    /// A picture of trees, one under another.
    pub fn svg(trees: &[Outline]) -> String {
        let (mut shapes, mut size) = (String::new(), (0, MARGIN));
        for tree in trees {
            tree.draw(0, &mut size, &mut shapes);
            size.1 += MARGIN;
        }
        let (width, height) = (size.0 + MARGIN, size.1);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" font-family=\"monospace\" font-size=\"13\">\n\
             <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{shapes}</svg>\n"
        )
    }

    /// Draws from the row at `size.1` down, and grows `size` to fit.
    fn draw(&self, depth: usize, size: &mut (usize, usize), shapes: &mut String) {
        let (x, y) = (MARGIN + depth * INDENT, size.1);
        let width = (self.title.chars().count() + 2) * LETTER;
        *size = (size.0.max(x + width + (self.details.chars().count() + 1) * LETTER), y + ROW);
        let fill = match (depth, self.children.len()) {
            (0, _) => "#ffe9b3",
            (_, 0) => "#d9f0e3",
            _ => "#dce8f7",
        };
        let (title, details, baseline) = (Escaped(&self.title), Escaped(&self.details), y + 17);
        let _ = writeln!(
            shapes,
            "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"24\" rx=\"5\" fill=\"{fill}\" stroke=\"#667\"/>\
             <text x=\"{}\" y=\"{baseline}\">{title}</text><text x=\"{}\" y=\"{baseline}\" fill=\"#556\">{details}</text>",
            x + LETTER,
            x + width + LETTER,
        );
        for child in &self.children {
            let (stem, top, middle) = (x + INDENT / 2, y + 24, size.1 + 12);
            let _ = writeln!(
                shapes,
                "<path d=\"M{stem} {top}V{middle}h{}\" fill=\"none\" stroke=\"#667\"/>",
                INDENT / 2
            );
            child.draw(depth + 1, size, shapes);
        }
    }
}

impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, "")
    }
}
