//! From two journals of a tick to the access that made them differ.

use std::collections::{BTreeMap, BTreeSet};

use instep_core::Id;

use crate::journal::{Entry, Journal, Kind, TreeNode, digest_text};
use crate::source_line::SourceLine;
use crate::trace::overlap;

/// A field that differs: its entity, and its path.
pub(crate) type Field = (Option<Id>, String);

/// Where a difference began.
pub(crate) struct Blame {
    /// None for the validator.
    pub(crate) system: Option<u32>,
    pub(crate) source: Option<SourceLine>,
    pub(crate) node: Option<TreeNode>,
    /// Whether that system used the fast path.
    pub(crate) is_fast: bool,
}

/// An entry's place in its step, and its side.
type Spot = (usize, usize);

/// One step, as each side ran it.
#[derive(Clone, Copy)]
pub(crate) struct Steps<'a> {
    journals: [&'a Journal; 2],
    entries: [&'a [Entry]; 2],
}

impl<'a> Steps<'a> {
    pub(crate) fn new(journals: [&'a Journal; 2], step: usize) -> Steps<'a> {
        let entries = journals.map(|it| it.steps.get(step).map_or(&[][..], Vec::as_slice));
        Steps { journals, entries }
    }

    fn at(self, (place, side): Spot) -> &'a Entry {
        &self.entries[side][place]
    }

    /// Each side's spots, by what `group` gives.
    fn grouped<K: Ord>(self, group: impl Fn(&Entry) -> Option<K>) -> BTreeMap<K, [Vec<Spot>; 2]> {
        let mut groups = BTreeMap::<K, [Vec<Spot>; 2]>::new();
        for side in 0..2 {
            for (place, entry) in self.entries[side].iter().enumerate() {
                if let Some(key) = group(entry) {
                    groups.entry(key).or_default()[side].push((place, side));
                }
            }
        }
        groups
    }

    /// Where two lists that should be alike first differ: the longer one's spot, if one has more.
    fn parting(self, [left, right]: &[Vec<Spot>; 2]) -> Option<Spot> {
        let alike = left.iter().zip(right).take_while(|&(&a, &b)| self.at(a) == self.at(b)).count();
        if left.len() >= right.len() { left.get(alike) } else { right.get(alike) }.copied()
    }

    /// The draw that one side lacks, if the step takes another count of the shared random numbers.
    pub(crate) fn extra_draw(self) -> Option<(Blame, [usize; 2])> {
        let draws = self.grouped(|entry| (entry.kind == Kind::Draw).then_some(())).remove(&())?;
        let counts = draws.each_ref().map(Vec::len);
        let spot = self.parting(&draws).filter(|_| counts[0] != counts[1])?;
        Some((self.describe(spot), counts))
    }

    /// The first access that left a value different, or sent a different message. `fields` differ
    /// at the end of the step.
    pub(crate) fn blame(self, fields: &[Field]) -> Option<Blame> {
        // A tree opens all its agents before any leaf runs, so the leaf goes first.
        let nodes = self.grouped(|entry| entry.id.filter(|_| entry.kind == Kind::Node));
        let node = nodes.values().filter_map(|spots| self.guilty_node(spots)).min();
        let streams = self.grouped(|entry| match entry.kind {
            Kind::Send | Kind::Draw => Some((entry.kind, entry.subject, None)),
            Kind::Spawn | Kind::Change => Some((Kind::Change, 0, None)),
            Kind::SendFast => Some((entry.kind, entry.subject, entry.id)),
            _ => None,
        });
        let sent = streams.values().filter_map(|spots| self.parting(spots));
        let others = sent.chain(self.writes(fields).into_iter().map(|(spot, _)| spot));
        let is_own = |&spot: &Spot| self.own_line(spot).is_some();
        let is_before = |&(place, side): &Spot| {
            node.is_none_or(|node| {
                place < node.0 && self.at((place, side)).system != self.at(node).system
            })
        };
        let others = Vec::from_iter(others);
        let Some(spot) = others.iter().copied().filter(is_before).min() else {
            let (node, agent) = (node?, self.at(node?).id);
            let is_its = |&spot: &Spot| {
                let entry = self.at(spot);
                let is_sent = entry.kind == Kind::SendFast && entry.id == agent;
                is_sent
                    && self.node_after(spot).map(|it| self.at(it).subject)
                        == Some(self.at(node).subject)
            };
            let sent = others.iter().copied().filter(is_its).filter(is_own).min();
            return Some(self.describe(sent.unwrap_or(node)));
        };
        Some(self.describe(spot))
    }

    /// With one side's journal alone: the system and the line, as far as only one can have written
    /// the first of these fields, or sent this message.
    pub(crate) fn blame_alone(self, fields: &[Field], message: Option<&str>) -> Option<Blame> {
        let spots = match message.map(digest_text) {
            Some(key) => {
                let is_sent = |entry: &Entry| matches!(entry.kind, Kind::Send | Kind::SendFast);
                let [sent, _] =
                    self.grouped(|it| is_sent(it).then_some(it.subject)).remove(&key)?;
                sent
            }
            None => self.writes(fields.get(..1)?).pop()?.1,
        };
        let (first, mut entries) = (*spots.first()?, spots.iter().map(|&spot| self.at(spot)));
        let mut blame = Blame { node: None, ..self.describe(first) };
        if entries.clone().any(|entry| entry.line != self.at(first).line) {
            let function = &self.journals[0].systems.get(blame.system? as usize)?.function;
            blame.source = blame.source.map(|line| line.standing_for(function));
        }
        entries.all(|entry| entry.system == blame.system).then_some(blame)
    }

    /// The validator neither writes nor sends, so it is blamed as a whole.
    pub(crate) fn validator(self) -> Blame {
        let source = self.journals[0].validator.clone();
        Blame { system: None, source, node: None, is_fast: false }
    }

    /// The node that one agent's calls first differ by.
    fn guilty_node(self, spots: &[Vec<Spot>; 2]) -> Option<Spot> {
        let spot = self.parting(spots)?;
        let (own, other) = (&spots[spot.1], &spots[1 - spot.1]);
        let turn = own.iter().position(|&it| it == spot)?;
        if other.get(turn).is_some_and(|&it| self.at(it).subject == self.at(spot).subject) {
            return Some(spot);
        }
        // Another node ran, so a control of the game's chose it. That ends after its children.
        let nodes = &self.journals[spot.1].nodes;
        let is_control =
            |&it: &Spot| nodes.get(&self.at(it).subject).is_some_and(|it| it.is_control);
        own[turn..].iter().copied().find(is_control)
    }

    /// For each value that differs, at the end of the step or on the way: the access that made it
    /// so, and all of the first side's accesses to it.
    fn writes(self, fields: &[Field]) -> Vec<(Spot, Vec<Spot>)> {
        let keys = || self.journals.iter().flat_map(|journal| &journal.keys);
        let key_of = |path: &str| {
            let within = keys().filter(|key| key.len() <= path.len() && overlap(key, path));
            within.max_by_key(|key| key.len()).map_or(0, |key| digest_text(key))
        };
        let differing = BTreeSet::from_iter(fields.iter().map(|(id, path)| (key_of(path), *id)));
        let mut opened = self.grouped(|it| (it.kind == Kind::Open).then_some((it.subject, it.id)));
        differing.iter().for_each(|&target| _ = opened.entry(target).or_default());
        let whole = self.grouped(|it| (it.kind == Kind::OpenAll).then_some(it.subject));
        let [spawns, changes] = [Kind::Spawn, Kind::Change]
            .map(|kind| self.grouped(|it| it.id.filter(|_| it.kind == kind)));
        let blame = |((key, id), mut spots): ((u64, Option<Id>), [Vec<Spot>; 2])| {
            let spawn = id.and_then(|id| spawns.get(&id));
            let first = spawn.or(whole.get(&key).filter(|_| id.is_some()));
            for (side, spots) in spots.iter_mut().enumerate() {
                spots.splice(..0, first.into_iter().flat_map(|first| first[side].clone()));
                if spots.is_empty() {
                    let changed = id.and_then(|id| changes.get(&id));
                    spots.extend(changed.into_iter().flat_map(|changed| &changed[side]));
                }
            }
            let spot = self.writer(&spots, differing.contains(&(key, id)))?;
            let [own, _] = spots;
            Some((spot, own))
        };
        opened.into_iter().filter_map(blame).collect()
    }

    /// Each access finds the value as the one before it left it.
    fn writer(self, [left, right]: &[Vec<Spot>; 2], differs_at_end: bool) -> Option<Spot> {
        for (turn, (&one, &other)) in left.iter().zip(right).enumerate() {
            let (ours, theirs) = (self.at(one), self.at(other));
            if ours.kind == theirs.kind && ours.value != theirs.value {
                return Some(left[turn.saturating_sub(1)]);
            }
            if ours.line != theirs.line {
                let is_idle = |&next: &Spot| self.at(next).value == ours.value;
                let is_theirs = left.get(turn + 1).map_or(right.len() > left.len(), is_idle);
                return differs_at_end.then_some(if is_theirs { other } else { one });
            }
        }
        let extra = left.get(right.len()).or(right.get(left.len()));
        extra.or(left.last()).copied().filter(|_| differs_at_end)
    }

    fn own_line(self, spot: Spot) -> Option<&'a SourceLine> {
        self.journals[spot.1].lines.get(&self.at(spot).line)
    }

    /// The end of the node's call in which an agent sent something.
    fn node_after(self, (place, side): Spot) -> Option<Spot> {
        let sent = self.at((place, side));
        let call = self.entries[side][place..].iter().take_while(|it| it.system == sent.system);
        let is_its = |entry: &Entry| entry.kind == Kind::Node && entry.id == sent.id;
        Some((place + call.into_iter().position(is_its)?, side))
    }

    fn describe(self, spot: Spot) -> Blame {
        let ((place, side), entry) = (spot, self.at(spot));
        let (journal, entries) = (self.journals[side], self.entries[side]);
        let node = matches!(entry.kind, Kind::Node | Kind::SendFast).then(|| self.node_after(spot));
        let node = node.flatten().and_then(|spot| journal.nodes.get(&self.at(spot).subject));
        let own = self.own_line(spot).filter(|_| entry.kind != Kind::Node).cloned();
        // What the engine does for a call began at the last line of the game's.
        let call = entries[..place].iter().rev().take_while(|it| it.system == entry.system);
        let earlier = || call.clone().find_map(|it| journal.lines.get(&it.line)).cloned();
        Blame {
            system: entry.system,
            source: own.or_else(|| node.map_or_else(earlier, |node| node.source.clone())),
            node: node.map(|code| code.node.clone()),
            is_fast: entries
                .iter()
                .any(|it| it.kind == Kind::FastPath && it.system == entry.system),
        }
    }
}
