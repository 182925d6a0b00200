//! The making of one evidence file, a slice at a time.

use instep_core::{Error, Fingerprint, Snapshot};
use instep_replay::Evidence;
use instep_replay::wire::unpack_snapshot;

use crate::engine::{Engine, Restorer};
use crate::log::LeadUp;

/// Without a thread, a rebuild runs this many ticks in each call.
const REBUILT_TICKS_A_SLICE: usize = 2;

pub(super) struct File {
    pub(super) bytes: Vec<u8>,
    pub(super) has_peers_side: bool,
}

pub(super) struct Dossier {
    pub(super) evidence: Evidence,
    pub(super) uploads: [Option<Vec<u8>>; 2],
    /// From as near the match's start as is known.
    pub(super) lead_up: LeadUp,
    /// From the last keyframe, where the reference's state is to be made here.
    pub(super) rebuild: Option<LeadUp>,
    pub(super) engine: Option<Box<dyn Engine>>,
    pub(super) setup: Fingerprint,
    pub(super) restorer: Restorer,
}

impl Dossier {
    /// Does a slice of the work, and gives the file after the last.
    pub(super) fn work(&mut self) -> Result<Option<File>, Error> {
        if self.evidence.replay.is_empty() {
            self.read_uploads();
            self.lead_up.end_at(self.evidence.tick);
            let build = self.evidence.sides[0].build.clone();
            self.evidence.replay = self.lead_up.replay(&self.restorer, build)?;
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
        let Some(engine) = &mut self.engine else {
            self.engine = Some(rebuild.sim(&self.restorer)?);
            return Ok(false);
        };
        let start = rebuild.keyframe.tick;
        let rest = &rebuild.entries[engine.view().tick().since(start) as usize..];
        let is_true = rest
            .iter()
            .take(REBUILT_TICKS_A_SLICE)
            .all(|entry| engine.run(&entry.inputs).ok() == entry.hash);
        let tick = engine.view().tick();
        if !is_true {
            let text = format!(
                "rebuilt from tick {start}, the server does not repeat its own hash at tick {tick}: the game keeps something outside its state"
            );
            self.evidence.notes.insert("rebuild".to_owned(), text);
        } else if tick == self.evidence.tick {
            self.evidence.sides[0].snapshot = Some(engine.view().snapshot());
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
