//! The sections of the files, and which prototype extends which.

use std::collections::BTreeMap;

use super::document::{Content, Entry, Node};
use super::place::{Points, named_first};
use crate::state::shape::check_name;
use crate::{Error, Problem, Text};

/// How long a chain of prototypes that extend each other can be.
pub const MAX_PROTOTYPE_DEPTH: usize = 32;

/// The keys of a prototype that are not components.
pub(super) const RESERVED: [&str; 3] = ["extends", "abstract", "without"];

const MAX_PROBLEMS: usize = 20;

/// The mistakes found so far. One in a base is reported once, however many extend it.
#[derive(Default)]
pub(super) struct Report {
    problems: Vec<Problem>,
    repeats: usize,
}

impl Report {
    pub(super) fn note<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        let problem = match result {
            Ok(value) => return Some(value),
            Err(problem) => problem,
        };
        if self.problems.iter().any(|other| other.is_same(&problem)) {
            self.repeats += 1;
        } else if !self.is_full() {
            self.problems.push(problem);
        }
        None
    }

    /// Whether to stop. Finding a suggestion for each mistake takes time.
    pub(super) fn is_full(&self) -> bool {
        self.problems.len() >= MAX_PROBLEMS || self.repeats >= MAX_PROBLEMS
    }

    pub(super) fn finish(mut self) -> Result<(), Error> {
        self.problems.sort_by_cached_key(|it| (it.file().to_owned(), it.line(), it.column()));
        if self.problems.is_empty() {
            Ok(())
        } else {
            Err(Error::Asset(self.problems.into_iter().collect()))
        }
    }
}

#[derive(Default)]
pub(super) struct Source {
    /// In the order of the files.
    pub(super) prototypes: Vec<Entry>,
    by_name: BTreeMap<String, usize>,
    pub(super) points: Points,
    /// The entries of `[points]`, until every file is read.
    unread_points: Vec<Entry>,
    pub(super) placed: Vec<Node>,
}

pub(super) fn is_abstract(prototype: &Entry) -> bool {
    prototype.value.get("abstract").is_some_and(|it| it.is(true))
}

impl Source {
    pub(super) fn read(files: &[Text]) -> Result<Source, Error> {
        let (mut source, mut report) = (Source::default(), Report::default());
        for text in files {
            let file = Node::parse(text)?;
            let sections = file.allow_keys(text.origin(), &["prototype", "points", "place"]);
            report.note(sections.map_err(|problem| match problem.help() {
                Some(help) if help.starts_with("did you") => problem,
                _ => problem.with_help("a file has `[prototype.NAME]`, `[points]` and `[[place]]`"),
            }));
            let Content::Table(sections) = file.content else { continue };
            sections.into_iter().for_each(|section| source.add(section, &mut report));
        }
        for point in named_first(&std::mem::take(&mut source.unread_points)) {
            if !report.is_full() {
                report.note(source.points.add(point));
            }
        }
        report.finish().map(|()| source)
    }

    fn add(&mut self, section: Entry, report: &mut Report) {
        let name = section.name().to_owned();
        match (name.as_str(), section.value.content) {
            ("prototype", Content::Table(prototypes)) => {
                for prototype in prototypes {
                    report.note(self.add_prototype(prototype));
                }
            }
            ("points", Content::Table(points)) => self.unread_points.extend(points),
            ("place", Content::List(placed)) => self.placed.extend(placed),
            ("prototype" | "points" | "place", _) => {
                let header = match name.as_str() {
                    "prototype" => "[prototype.NAME]",
                    "points" => "[points]",
                    _ => "[[place]]",
                };
                report.note::<()>(Err(section
                    .key
                    .problem(format!("write this section as `{header}`"))));
            }
            _ => {}
        }
    }

    fn add_prototype(&mut self, prototype: Entry) -> Result<(), Problem> {
        let name = prototype.name();
        check_name(name).map_err(|_| prototype.key.problem("a name has at most 256 bytes"))?;
        prototype.value.entries(&format!("prototype.{name}"))?;
        if let Some(flag) =
            prototype.value.get("abstract").filter(|it| !it.is(true) && !it.is(false))
        {
            return Err(flag.is_not("abstract", "`true` or `false`"));
        }
        if self.by_name.contains_key(name) {
            return Err(prototype.key.problem(format!("there is already a prototype `{name}`")));
        }
        if self.prototypes.len() > usize::from(u16::MAX) {
            return Err(prototype.key.problem("a match has at most 65536 prototypes"));
        }
        self.by_name.insert(name.to_owned(), self.prototypes.len());
        self.prototypes.push(prototype);
        Ok(())
    }

    /// The index of the prototype that a text names.
    pub(super) fn find(&self, name: &Node, path: &str) -> Result<usize, Problem> {
        let found = self.by_name.get(name.name(path)?).copied();
        found.ok_or_else(|| name.unknown("prototype", self.by_name.keys().map(String::as_str)))
    }

    /// A prototype's tables: its furthest base's first, and its own last.
    pub(super) fn lineage(&self, mut index: usize) -> Result<Vec<&Node>, Problem> {
        let mut chain = vec![index];
        while let Some(base) = self.prototypes[index].value.get("extends") {
            index = self.find(base, "extends")?;
            if chain.contains(&index) {
                let name = self.prototypes[index].name();
                return Err(base.problem(format!("`{name}` extends itself by way of this line")));
            }
            chain.push(index);
            if chain.len() > MAX_PROTOTYPE_DEPTH {
                return Err(base.problem(format!(
                    "more than {MAX_PROTOTYPE_DEPTH} prototypes extend each other"
                )));
            }
        }
        Ok(chain.iter().rev().map(|&index| &self.prototypes[index].value).collect())
    }
}
