//! Making one evidence file, a slice at a time.

use instep_core::{AnySim, Error, Fingerprint, Input, Snapshot, Tick};
use instep_replay::Evidence;
use instep_replay::wire::unpack_snapshot;

use crate::sim_factory::SimFactory;
use crate::tick_log::{Entry, LeadUp};

/// Without a thread, a rebuild runs this many ticks in each call.
const REBUILT_TICKS_A_SLICE: usize = 2;

pub(super) struct File {
    pub(super) bytes: Vec<u8>,
    pub(super) has_peers_side: bool,
}

pub(super) struct Assembler {
    pub(super) evidence: Evidence,
    pub(super) uploads: [Option<Vec<u8>>; 2],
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
        let is_true = rest.iter().take(REBUILT_TICKS_A_SLICE).all(|entry| entry.repeats_on(sim));
        let tick = sim.tick();
        if !is_true {
            let text = format!(
                "rebuilt from tick {start}, the server does not repeat its own hash at tick {tick}: the game keeps something outside its state"
            );
            self.evidence.notes.insert("rebuild".to_owned(), text);
        } else if tick == self.evidence.tick {
            self.evidence.sides[0].snapshot = Some(sim.snapshot());
        }
        Ok(!is_true || rest.len() <= REBUILT_TICKS_A_SLICE)
    }

    /// Takes each side's snapshot if it is what it claims to be.
    fn read_uploads(&mut self) {
        let [reference, peers] = std::mem::take(&mut self.uploads).map(|packed| {
            unpack_snapshot(&packed?).ok().filter(|state| state.setup_fingerprint() == self.setup)
        });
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
            _ => {
                let text = format!("{} sent no state that has the hash it reported", wrong.name);
                notes.insert("missing".to_owned(), text);
            }
        }
        right.snapshot =
            reference.filter(|state| (state.tick(), state.hash()) == (*tick, right.hash));
    }
}
