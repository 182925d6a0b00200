//! A client's own side of a desync.

use std::collections::BTreeMap;

use instep_core::{Error, Snapshot, StateHash, Tick};
use instep_replay::{Evidence, Side};

use super::session::Session;
use super::{ClientEvent, Local};
use crate::log::LeadUp;

pub(super) struct Witness {
    pub(super) first_tick: Tick,
    /// The right hash of that tick, and our own.
    hashes: [StateHash; 2],
    /// Our state at that tick, or the first after it that was kept. A fault leaves none.
    pub(super) state: Option<Snapshot>,
    fault: Option<String>,
    lead_up: LeadUp,
}

impl Session {
    pub(super) fn bear_witness(&mut self, local: &dyn Local, tick: Tick, right: StateHash) {
        let (Some(log), Some(view)) = (&self.log, local.view()) else { return };
        let Some(own) = log.entry(tick).and_then(|entry| entry.hash) else { return };
        let kept = self.history.at_or_after(tick).cloned();
        let state = kept.or_else(|| self.fault.is_none().then(|| view.snapshot()));
        let last = state.as_ref().map_or(tick, Snapshot::tick);
        let Some(mut lead_up) = log.whole_lead_up(last) else { return };
        // From the first wrong tick on, the log has our hashes, and not the match's.
        let sound = tick.since(lead_up.keyframe.tick) as usize - 1;
        for (place, entry) in lead_up.entries.iter_mut().enumerate().skip(sound) {
            entry.hash = (place == sound).then_some(right);
        }
        let (hashes, fault) = ([right, own], self.fault.clone());
        self.witness = Some(Witness { first_tick: tick, hashes, state, fault, lead_up });
        self.tell(ClientEvent::Desync { tick });
    }

    pub(super) fn evidence(&self, local: &dyn Local) -> Result<Option<Evidence>, Error> {
        let (Some(witness), Some(welcome), Some(setup)) =
            (&self.witness, &self.welcome, &self.setup)
        else {
            return Ok(None);
        };
        let Witness { first_tick, hashes: [right, own], state, fault, lead_up } = witness;
        let replay = lead_up.replay(&local.restorer(setup), welcome.build.clone())?;
        let (role, tick) = (welcome.role, state.as_ref().map_or(*first_tick, Snapshot::tick));
        let mut notes = BTreeMap::from_iter(fault.clone().map(|text| ("fault".to_owned(), text)));
        notes
            .insert("missing".to_owned(), format!("{role} saved this, and had only its own state"));
        if tick != *first_tick {
            let text = format!(
                "the first tick that differed was {first_tick}, which the peer no longer held. The reference's hash is of that tick"
            );
            notes.insert("lost".to_owned(), text);
        }
        let name = if welcome.is_relay { "the vote" } else { "server" }.to_owned();
        let hash = state.as_ref().map_or(*own, Snapshot::hash);
        let mut sides = [
            Side::new(name, welcome.build.clone(), *right),
            Side::new(role.to_string(), self.hello.build.clone(), hash),
        ];
        sides[1].snapshot = state.clone();
        let mut evidence = Evidence::new(tick, sides, replay);
        (evidence.is_first_tick, evidence.notes) = (tick == *first_tick, notes);
        Ok(Some(evidence))
    }
}
