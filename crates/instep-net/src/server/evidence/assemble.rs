//! Making one evidence file, a slice at a time.

use std::sync::Arc;

use instep_core::{AnySim, Error, Fingerprint, Input, Snapshot, Tick};
use instep_replay::wire::unpack_snapshot;
use instep_replay::{Evidence, Side};

use crate::difference::Difference;
use crate::protocol::{Digest, digest};
use crate::server::background_job::SLICE_TICKS;
use crate::sim_factory::SimFactory;
use crate::tick_log::{Entry, LeadUp};

/// What the server already knows of the right state.
#[derive(Default)]
pub(super) struct Reference {
    pub(super) state: Option<Arc<Snapshot>>,
    /// By a majority of a relay's players.
    pub(super) digest: Option<Digest>,
}

pub(super) struct File {
    pub(super) bytes: Vec<u8>,
    pub(super) has_peers_side: bool,
}

pub(super) struct Assembler {
    pub(super) evidence: Evidence,
    pub(super) uploads: [Option<Vec<u8>>; 2],
    pub(super) reference: Reference,
    /// For a command that panicked, the inputs that make its tick panic again.
    pub(super) faulting: Option<Vec<Input>>,
    /// From as near the match's start as is known.
    pub(super) lead_up: LeadUp,
    /// From the last keyframe, where the reference's state is to be made here.
    pub(super) rebuild: Option<LeadUp>,
    pub(super) sim: Option<AnySim>,
    pub(super) setup: Fingerprint,
    pub(super) factory: SimFactory,
}

impl Assembler {
    /// Does a slice of the work, and gives the file after the last.
    pub(super) fn work(&mut self) -> Result<Option<File>, Error> {
        if self.evidence.replay.is_empty() {
            if let Some(inputs) = self.faulting.take() {
                self.lead_up.end_at(Tick::new(self.evidence.tick.get() - 1));
                self.lead_up.entries.push(Entry::undated(inputs, None));
            } else {
                self.read_uploads();
                self.lead_up.end_at(self.evidence.tick);
            }
            let build = self.evidence.sides[0].build.clone();
            self.evidence.replay = self.lead_up.replay(&self.factory, build)?;
            return Ok(None);
        }
        if !self.rebuild_a_slice()? {
            return Ok(None);
        }
        self.apply_difference();
        let has_peers_side = self.evidence.sides[1].snapshot.is_some();
        Ok(Some(File { bytes: self.evidence.to_bytes()?, has_peers_side }))
    }

    /// Says whether there is no more to do.
    fn rebuild_a_slice(&mut self) -> Result<bool, Error> {
        let Some(rebuild) = &self.rebuild else { return Ok(true) };
        let Some(sim) = &mut self.sim else {
            self.sim = Some(rebuild.sim(&self.factory)?);
            return Ok(false);
        };
        let start = rebuild.keyframe.tick;
        let rest = &rebuild.entries[sim.tick().since(start) as usize..];
        let is_true = rest.iter().take(SLICE_TICKS).all(|entry| entry.repeats_on(sim));
        let tick = sim.tick();
        if !is_true {
            let text = format!(
                "rebuilt from tick {start}, the server does not repeat its own hash at tick {tick}: the game keeps something outside its state"
            );
            self.evidence.notes.insert("rebuild".to_owned(), text);
        } else if tick == self.evidence.tick {
            self.evidence.sides[0].snapshot = Some(sim.snapshot());
        }
        Ok(!is_true || rest.len() <= SLICE_TICKS)
    }

    /// Makes the peer's side from the reference's, if the peer sent only the parts that differ.
    fn apply_difference(&mut self) {
        let Evidence { tick, sides: [right, wrong], notes, .. } = &mut self.evidence;
        let Some(packed) = self.uploads[1].take() else { return };
        let apply = |base: &Snapshot| Difference::unpack(&packed)?.unmend(base);
        wrong.snapshot = right.snapshot.as_ref().and_then(apply).filter(|state| {
            (state.tick(), state.hash(), state.setup_fingerprint())
                == (*tick, wrong.hash, self.setup)
        });
        if wrong.snapshot.is_none() {
            let text = match right.snapshot {
                Some(_) => unsent(wrong),
                None => format!("{} sent its difference from a state that is missing", wrong.name),
            };
            notes.insert("missing".to_owned(), text);
        }
    }

    /// Takes each side's whole snapshot if it is what it claims to be.
    fn read_uploads(&mut self) {
        let difference = self.uploads[1].take_if(|packed| Difference::is_in(packed));
        let [reference, peers] =
            std::mem::replace(&mut self.uploads, [None, difference]).map(|it| {
                unpack_snapshot(&it?).ok().filter(|state| state.setup_fingerprint() == self.setup)
            });
        let Reference { state: known, digest: agreed } = std::mem::take(&mut self.reference);
        let reference = reference.filter(|state| agreed.is_none_or(|it| it == digest(state)));
        let reference = known.map(Arc::unwrap_or_clone).or(reference);
        let Evidence { tick, is_first_tick, sides: [right, wrong], notes, .. } = &mut self.evidence;
        let later_hash = |state: &Snapshot| {
            self.lead_up
                .hash(state.tick())
                .filter(|&hash| state.tick() > *tick && hash != state.hash())
        };
        match peers.map(|state| (later_hash(&state), state)) {
            Some((_, state)) if (state.tick(), state.hash()) == (*tick, wrong.hash) => {
                wrong.snapshot = Some(state);
            }
            Some((Some(hash), state)) => {
                let text = format!(
                    "the first tick that differed was {tick}, which the peer no longer held"
                );
                notes.insert("lost".to_owned(), text);
                (*tick, *is_first_tick) = (state.tick(), false);
                (right.hash, wrong.hash, wrong.snapshot) = (hash, state.hash(), Some(state));
            }
            _ if self.uploads[1].is_some() => {}
            _ => _ = notes.insert("missing".to_owned(), unsent(wrong)),
        }
        right.snapshot =
            reference.filter(|state| (state.tick(), state.hash()) == (*tick, right.hash));
        self.rebuild.take_if(|_| right.snapshot.is_some());
    }
}

fn unsent(side: &Side) -> String {
    format!("{} sent no state that has the hash it reported", side.name)
}
