//! A client's own side of a desync.

use std::collections::BTreeMap;

use instep_core::{Error, Snapshot, StateHash, Tick};
use instep_replay::{Build, Evidence, Side};

use super::ClientEvent;
use super::verified::Verified;
use crate::limits::EventQueue;
use crate::protocol::Welcome;
use crate::sim_factory::SimFactory;
use crate::tick_log::LeadUp;

/// The client's last desync, until the server has kept both sides.
#[derive(Default)]
pub(super) struct Desync {
    /// The tick and its right hash, until our side is captured.
    found: Option<(Tick, StateHash)>,
    own_side: Option<OwnSide>,
}

impl Desync {
    pub(super) fn note(&mut self, tick: Tick, right: StateHash) {
        *self = Desync { found: Some((tick, right)), own_side: None };
    }

    /// Keeps our side of a desync that was noted, and tells the host.
    pub(super) fn capture(&mut self, verified: &Verified, events: &mut EventQueue<ClientEvent>) {
        if let Some((tick, right)) = self.found.take() {
            self.own_side = OwnSide::capture(verified, tick, right);
            self.own_side.iter().for_each(|_| events.push(ClientEvent::Desync { tick }));
        }
    }

    pub(super) fn own_side(&self) -> Option<&OwnSide> {
        self.own_side.as_ref()
    }

    pub(super) fn forget(&mut self, tick: Tick) {
        self.own_side.take_if(|own| own.first_tick == tick);
    }
}

pub(super) struct OwnSide {
    first_tick: Tick,
    /// The right hash of that tick, and our own.
    hashes: [StateHash; 2],
    /// Our state at that tick, or the first after it that was kept. A fault leaves none.
    state: Option<Snapshot>,
    fault: Option<String>,
    lead_up: LeadUp,
}

impl OwnSide {
    /// Keeps what shows that our hash of a tick was not `right`.
    fn capture(verified: &Verified, tick: Tick, right: StateHash) -> Option<OwnSide> {
        let (own, fault) = (verified.log().entry(tick)?.hash?, verified.fault().map(str::to_owned));
        let kept = verified.kept_at_or_after(tick).cloned();
        let state = kept.or_else(|| fault.is_none().then(|| verified.peer().snapshot()));
        let mut lead_up = verified.log().whole_lead_up(state.as_ref().map_or(tick, Snapshot::tick));
        // From the first wrong tick on, the log has our hashes, and not the match's.
        let sound = tick.since(lead_up.keyframe.tick) as usize - 1;
        for (place, entry) in lead_up.entries.iter_mut().enumerate().skip(sound) {
            entry.hash = (place == sound).then_some(right);
        }
        Some(OwnSide { first_tick: tick, hashes: [right, own], state, fault, lead_up })
    }

    pub(super) fn first_tick(&self) -> Tick {
        self.first_tick
    }

    pub(super) fn state(&self) -> Option<&Snapshot> {
        self.state.as_ref()
    }

    pub(super) fn to_evidence(
        &self,
        welcome: &Welcome,
        build: &Build,
        factory: &SimFactory,
    ) -> Result<Evidence, Error> {
        let OwnSide { first_tick, hashes: [right, own], state, fault, lead_up } = self;
        let replay = lead_up.replay(factory, welcome.build.clone())?;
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
            Side::new(role.to_string(), build.clone(), hash),
        ];
        sides[1].snapshot = state.clone();
        let mut evidence = Evidence::new(tick, sides, replay);
        (evidence.is_first_tick, evidence.notes) = (tick == *first_tick, notes);
        Ok(evidence)
    }
}
