//! What the systems of one tick did, access by access, each with its line.

use std::collections::{BTreeMap, BTreeSet};

use instep_core::Id;
use instep_core::observer::{Act, Listed, Node, Site, digest_bytes};

use crate::source_line::{SourceLine, is_game_file, is_game_function};

/// A node of a behaviour tree.
#[instep_core::state]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TreeNode {
    /// The tree's `ID`.
    pub tree: String,
    /// The node's type.
    pub kind: String,
    /// Its `name` attribute, or else its type.
    pub name: String,
    /// The asset that it is written in.
    pub file: String,
    /// Its line there, from 1.
    pub line: u32,
    /// Whether it was halted, and not ticked.
    pub is_halt: bool,
}

impl std::fmt::Display for TreeNode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let TreeNode { tree, kind, name, file, line, is_halt } = self;
        let name = if name == kind { String::new() } else { format!(" \"{name}\"") };
        let halt = if *is_halt { ", as it is halted" } else { "" };
        write!(f, "{kind}{name} in the tree {tree} ({file}:{line}){halt}")
    }
}

#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    /// The first time in a call that one of the game's lines does anything.
    Reach,
    FastPath,
    /// One value is opened for writing.
    Open,
    /// So is a component in all of a query's rows, for the first time in the step.
    OpenAll,
    Send,
    SendFast,
    Spawn,
    Change,
    Draw,
    Node,
}

/// Lines, keys and nodes go by digests of their text, so that two journals can be compared.
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub(crate) kind: Kind,
    pub(crate) system: Option<u32>,
    pub(crate) line: u64,
    /// The key of the type, or the node.
    pub(crate) subject: u64,
    pub(crate) id: Option<Id>,
    /// What was opened, as it was before; or what was sent; or what a node left behind.
    pub(crate) value: u64,
}

#[instep_core::state]
pub(crate) struct NodeCode {
    pub(crate) node: TreeNode,
    /// None for a node of the engine's.
    pub(crate) source: Option<SourceLine>,
    pub(crate) is_control: bool,
}

/// A system, and what it reads of the game's own that is not state.
#[instep_core::state]
pub(crate) struct SystemCode {
    pub(crate) name: String,
    pub(crate) function: String,
    /// Each type of derived data, and the system that refreshes it.
    pub(crate) derived: Vec<(String, u32)>,
    /// Each type of asset, where it was added, and the files that its module had read.
    pub(crate) assets: Vec<(String, SourceLine, Vec<String>)>,
}

impl SystemCode {
    pub(crate) fn all(listed: &[Listed]) -> Vec<SystemCode> {
        let one = |system: &Listed| {
            let derived = system.derived.iter().cloned();
            let assets = system.assets.iter().filter(|asset| is_game_file(asset.site.file()));
            SystemCode {
                name: system.name.clone(),
                function: system.function.to_owned(),
                derived: derived
                    .filter(|&(_, refresh)| is_game_function(listed[refresh].function))
                    .map(|(name, refresh)| (name, refresh as u32))
                    .collect(),
                assets: assets
                    .map(|it| (it.name.clone(), SourceLine::of(it.site), it.files.clone()))
                    .collect(),
            }
        };
        listed.iter().map(one).collect()
    }
}

#[instep_core::state]
#[derive(Default)]
pub(crate) struct Journal {
    /// For each step of the tick's trace.
    pub(crate) steps: Vec<Vec<Entry>>,
    /// The game's own lines.
    pub(crate) lines: BTreeMap<u64, SourceLine>,
    /// Of the types that were opened.
    pub(crate) keys: BTreeSet<String>,
    pub(crate) nodes: BTreeMap<u64, NodeCode>,
    pub(crate) systems: Vec<SystemCode>,
    /// Where the game was given its validator.
    pub(crate) validator: Option<SourceLine>,
}

pub(crate) fn digest_text(text: &str) -> u64 {
    digest_bytes(text.as_bytes())
}

/// A journal while it is written.
#[derive(Default)]
pub(crate) struct JournalWriter {
    pub(crate) journal: Journal,
    lines: BTreeMap<usize, u64>,
    nodes: BTreeMap<(usize, bool), u64>,
    /// The lines that the running call has reached.
    reached: BTreeSet<u64>,
    /// For each key that this step has opened: the query that did so first, if one did.
    opened: BTreeMap<&'static str, Option<u32>>,
    queries: u32,
}

impl JournalWriter {
    pub(crate) fn begin_step(&mut self) {
        self.journal.steps.push(Vec::new());
        self.opened.clear();
    }

    pub(crate) fn begin_call(&mut self) {
        self.reached.clear();
    }

    pub(crate) fn write(&mut self, system: Option<usize>, site: Site, act: Act<'_>) {
        let (line, system) = (self.line(site), system.map(|number| number as u32));
        let entry = |kind, subject, id, value| Entry { kind, system, line, subject, id, value };
        // A node's site is where it was added, which no call reaches.
        let is_reached = !matches!(act, Act::Leaf(_) | Act::Node { .. } | Act::Row { .. });
        if is_reached && self.journal.lines.contains_key(&line) && self.reached.insert(line) {
            self.push(entry(Kind::Reach, 0, None, 0));
        }
        let entry = match act {
            Act::Read | Act::Leaf(_) => return,
            Act::Query { is_fast } => {
                self.queries += 1;
                if !is_fast {
                    return;
                }
                entry(Kind::FastPath, 0, None, 0)
            }
            // Both sides begin a step alike, so its first query needs no values.
            Act::Row { key, id, value } => match self.open(key, Some(self.queries)) {
                None => entry(Kind::OpenAll, digest_text(key), None, 0),
                Some(first) if first == Some(self.queries) => return,
                Some(_) => entry(Kind::Open, digest_text(key), Some(id), value()),
            },
            Act::Open { key, id, value } => {
                self.open(key, None);
                entry(Kind::Open, digest_text(key), id, value())
            }
            Act::Send { key, sender, is_fast, value } => {
                let kind = if is_fast { Kind::SendFast } else { Kind::Send };
                entry(kind, digest_text(key), sender, value())
            }
            Act::Spawn(id) => entry(Kind::Spawn, 0, Some(id), 0),
            Act::Change(id) => entry(Kind::Change, 0, Some(id), 0),
            Act::Draw => entry(Kind::Draw, 0, None, 0),
            Act::Node { id, node, place, value } => {
                entry(Kind::Node, self.node(place, node), Some(id), value())
            }
        };
        self.push(entry);
    }

    fn push(&mut self, entry: Entry) {
        self.journal.steps.last_mut().into_iter().for_each(|step| step.push(entry));
    }

    /// Gives what first opened this key in the step, if anything has.
    fn open(&mut self, key: &'static str, query: Option<u32>) -> Option<Option<u32>> {
        let first = self.opened.get(key).copied();
        if first.is_none() {
            self.opened.insert(key, query);
            self.journal.keys.insert(key.to_owned());
        }
        first
    }

    fn line(&mut self, site: Site) -> u64 {
        *self.lines.entry(std::ptr::from_ref(site).addr()).or_insert_with(|| {
            let digest = digest_text(&site.to_string());
            let own = is_game_file(site.file()).then(|| (digest, SourceLine::of(site)));
            self.journal.lines.extend(own);
            digest
        })
    }

    fn node(&mut self, place: (usize, bool), describe: &dyn Fn() -> Node) -> u64 {
        *self.nodes.entry(place).or_insert_with(|| {
            let Node { tree, kind, name, file, line, function, site, is_control } = describe();
            let source =
                is_game_function(function).then(|| SourceLine::of(site).standing_for(function));
            let node = TreeNode { tree, kind, name, file, line, is_halt: place.1 };
            // A file's name is not the same on both sides if only one of them read it from disk.
            let digest = digest_text(&TreeNode { file: String::new(), ..node.clone() }.to_string());
            self.journal.nodes.insert(digest, NodeCode { node, source, is_control });
            digest
        })
    }
}
