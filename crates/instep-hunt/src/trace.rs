//! One tick, system by system, and the first difference between two such traces.

use std::collections::{BTreeMap, BTreeSet};

use instep_core::{Command, Error, Id, Input, Sim, Snapshot, StateHash, View};
use instep_replay::wire::{pack_snapshot, unpack_snapshot};

/// What the systems that make tick 0 are called together.
const START: &str = "on_start";
/// What the decoding and validating of commands is called.
pub(crate) const VALIDATOR: &str = "validator";
/// What stands for a message's key, where two runs took other counts of random numbers.
pub(crate) const DRAWS: &str = "random numbers";
/// How many differing fields are looked for among a tick's writes.
const MAX_SOUGHT_FIELDS: usize = 10_000;

#[instep_core::state]
#[derive(Clone)]
struct Step {
    system: String,
    hash: StateHash,
    /// The state after it, packed, unless that is as it was before.
    state: Option<Vec<u8>>,
    /// What it sent, by key: each one's sender and fields.
    messages: BTreeMap<String, Vec<(Option<Id>, String)>>,
}

/// It has at least one step, and the first has its state.
#[instep_core::state]
#[derive(Clone)]
pub(crate) struct Trace(Vec<Step>);

/// The first effect or event that two runs sent differently.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MessageDifference {
    /// The key of its type; or `random numbers`, if the runs drew other counts of those.
    pub key: String,
    /// The reference's message, with its sender. None if the reference sent fewer messages.
    pub left: Option<String>,
    /// The same for the twin.
    pub right: Option<String>,
}

/// Where two traces first differ.
pub(crate) struct FirstDifference {
    pub(crate) system: String,
    pub(crate) message: Option<MessageDifference>,
    /// The first system after which the state differs.
    pub(crate) writer: String,
    /// The first trace's steps of `system` and of `writer`.
    pub(crate) steps: [usize; 2],
    /// Both states then.
    pub(crate) states: [Snapshot; 2],
}

impl Trace {
    pub(crate) fn of_start(view: &View) -> Trace {
        let state = Some(pack_snapshot(&view.snapshot()));
        Trace(vec![Step {
            system: START.to_owned(),
            hash: view.hash(),
            state,
            messages: BTreeMap::new(),
        }])
    }

    /// `begin_step` is called before each step.
    pub(crate) fn of_tick<C: Command>(
        sim: &mut Sim<C>,
        inputs: &[Input],
        begin_step: impl Fn(),
    ) -> Result<Trace, Error> {
        begin_step();
        let (mut stepper, mut steps) = (sim.begin(inputs)?, Vec::<Step>::new());
        let (mut system, mut seen) = (Some(VALIDATOR.to_owned()), BTreeMap::<&str, usize>::new());
        while let Some(name) = system {
            let hash = stepper.hash_so_far()?;
            let has_changed = steps.last().is_none_or(|last| last.hash != hash);
            let mut step = Step {
                system: name,
                hash,
                state: has_changed.then(|| pack_snapshot(&stepper.snapshot())),
                messages: BTreeMap::new(),
            };
            for sent in stepper.pending().chunk_by(|a, b| a.key == b.key) {
                let new = sent.iter().skip(seen.insert(sent[0].key, sent.len()).unwrap_or(0));
                let new: Vec<_> =
                    new.map(|message| (message.sender, message.value.clone())).collect();
                step.messages.extend((!new.is_empty()).then(|| (sent[0].key.to_owned(), new)));
            }
            steps.push(step);
            begin_step();
            system = stepper.run_next()?.map(|info| info.name.to_owned());
        }
        stepper.finish().map(|_| Trace(steps))
    }

    pub(crate) fn hash(&self) -> Option<StateHash> {
        self.0.last().map(|step| step.hash)
    }

    /// Each system's name, and the hash after it.
    pub(crate) fn hashes(&self) -> impl Iterator<Item = (&str, StateHash)> {
        self.0.iter().map(|step| (step.system.as_str(), step.hash))
    }

    fn state_after(&self, step: usize) -> Result<Snapshot, Error> {
        let packed =
            self.0.iter().take(step.saturating_add(1)).rev().find_map(|step| step.state.as_ref());
        unpack_snapshot(packed.ok_or_else(|| Error::corrupt("the trace", "it has no state"))?)
    }

    pub(crate) fn last_state(&self) -> Result<Snapshot, Error> {
        self.state_after(usize::MAX)
    }

    pub(crate) fn first_difference(&self, other: &Trace) -> Result<Option<FirstDifference>, Error> {
        let pairs = pair_up(&Vec::from_iter(self.hashes()), &Vec::from_iter(other.hashes()));
        let steps = |&(left, right): &(usize, usize)| (&self.0[left], &other.0[right]);
        let Some(written) = pairs.iter().position(|pair| steps(pair).0.hash != steps(pair).1.hash)
        else {
            return Ok(None);
        };
        let (left, right) = pairs[written];
        let sent = pairs[..written]
            .iter()
            .find_map(|pair| Some((pair.0, first_message(steps(pair).0, steps(pair).1)?)));
        let first = sent.as_ref().map_or(left, |&(step, _)| step);
        let writer = self.0[left].system.clone();
        Ok(Some(FirstDifference {
            system: self.0[first].system.clone(),
            steps: [first, left],
            message: sent.map(|(_, message)| message),
            writer,
            states: [self.state_after(left)?, other.state_after(right)?],
        }))
    }

    /// With only the two states that a tick ended in, this trace of it says which system is the
    /// first to write a field that differs. If there is a field that none writes, that is the error.
    pub(crate) fn likeliest_writer(
        &self,
        [left, right]: [&Snapshot; 2],
    ) -> Result<Result<&str, String>, Error> {
        let sought = differing_fields(left, right)?;
        // For each field, the first step to write it in its own entity, and the first in any.
        let mut writers = vec![[None; 2]; sought.len()];
        let mut before = self.state_after(0)?;
        for (place, packed) in self
            .0
            .iter()
            .enumerate()
            .skip(1)
            .filter_map(|(place, step)| Some((place, step.state.as_ref()?)))
        {
            let after = unpack_snapshot(packed)?;
            let (mut by_entity, mut anywhere) =
                (BTreeMap::<_, Vec<String>>::new(), BTreeSet::new());
            before.each_difference(&after, |found| {
                // A spawn or a despawn writes every field, and so says nothing of one.
                if found.left.is_some() && found.right.is_some() {
                    anywhere.insert(found.path.clone());
                }
                by_entity.entry(found.id).or_default().push(found.path);
            })?;
            for ((id, path), [own, any]) in sought.iter().zip(&mut writers) {
                let is_own = by_entity
                    .get(id)
                    .is_some_and(|written| written.iter().any(|other| overlap(path, other)));
                *own = own.or(is_own.then_some(place));
                *any = any.or(anywhere.contains(path).then_some(place));
            }
            before = after;
        }
        let writers =
            writers.iter().zip(sought).map(|([own, any], (_, path))| own.or(*any).ok_or(path));
        let first = writers
            .collect::<Result<Vec<usize>, _>>()
            .map(|places| places.into_iter().min().unwrap_or(0));
        Ok(first.map(|place| self.0[place].system.as_str()))
    }
}

/// The first of the fields that differ: each one's entity and path.
pub(crate) fn differing_fields(
    left: &Snapshot,
    right: &Snapshot,
) -> Result<Vec<(Option<Id>, String)>, Error> {
    let mut fields = Vec::new();
    left.each_difference(right, |found| {
        fields.extend((fields.len() < MAX_SOUGHT_FIELDS).then_some((found.id, found.path)))
    })?;
    Ok(fields)
}

/// Whether one path is the other, or leads into it.
pub(crate) fn overlap(one: &str, other: &str) -> bool {
    let rest = one.strip_prefix(other).or_else(|| other.strip_prefix(one));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// The places of the systems that two builds both have, and then of their last ones.
pub(crate) fn pair_up(
    left: &[(&str, StateHash)],
    right: &[(&str, StateHash)],
) -> Vec<(usize, usize)> {
    if left.len() == right.len() {
        return (0..left.len()).map(|place| (place, place)).collect();
    }
    let mut next = 0;
    let find = |(place, (name, _)): (usize, &(&str, StateHash))| {
        next += right[next..].iter().position(|(other, _)| other == name)? + 1;
        Some((place, next - 1))
    };
    let last = left.len().checked_sub(1).zip(right.len().checked_sub(1));
    left.iter().enumerate().filter_map(find).chain(last).collect()
}

fn first_message(left: &Step, right: &Step) -> Option<MessageDifference> {
    let key = left
        .messages
        .keys()
        .chain(right.messages.keys())
        .find(|key| left.messages.get(*key) != right.messages.get(*key))?;
    let [left, right] =
        [left, right].map(|step| step.messages.get(key).map_or(&[][..], Vec::as_slice));
    let place = left.iter().zip(right).take_while(|(left, right)| left == right).count();
    let [left, right] = [left, right].map(|sent| {
        sent.get(place).map(|(sender, value)| {
            sender.map_or_else(|| value.clone(), |id| format!("{value} from {id}"))
        })
    });
    Some(MessageDifference { key: key.clone(), left, right })
}
