//! What became of a seat's commands, for a peer that skips their ticks with a snapshot.

use std::collections::BTreeMap;

use instep_core::{Input, Player, Rejected, Tick, View};

use crate::Fate;
use crate::tick_log::TickLog;

/// A peer is told of this many commands at most, from this many ticks.
const MAX_FATES: usize = 512;
const MAX_SEARCHED_TICKS: usize = 8192;
/// This many refusals are remembered, each cut to this length.
const MAX_REFUSALS: usize = 1024;
const MAX_REASON_BYTES: usize = 256;

/// The commands that the server's own Sim has refused lately. A relay's stays empty.
#[derive(Default)]
pub(super) struct Refusals {
    /// By tick, and by place in the tick.
    reasons: BTreeMap<(Tick, u32), String>,
    /// The first tick from which none is missing.
    whole_from: Option<Tick>,
}

impl Refusals {
    /// Takes those of the tick that has just run.
    pub(super) fn note(&mut self, view: &View) {
        self.whole_from.get_or_insert(view.tick());
        for Rejected { index, reason, .. } in view.events::<Rejected>() {
            let reason = &reason[..reason.floor_char_boundary(MAX_REASON_BYTES)];
            self.reasons.insert((view.tick(), *index), reason.to_owned());
            if self.reasons.len() > MAX_REFUSALS {
                self.whole_from = self.reasons.pop_first().map(|((tick, _), _)| tick + 1);
            }
        }
    }

    /// The fates of a seat's last commands up to a tick, the oldest first.
    pub(super) fn fates(&self, log: &TickLog, seat: u8, last: Tick) -> Vec<Fate> {
        let ticks = (1..=last.get()).rev().take(MAX_SEARCHED_TICKS).map(Tick::new);
        let mut fates: Vec<Fate> = ticks
            .map_while(|tick| Some((tick, log.entry(tick)?)))
            .flat_map(|(tick, entry)| {
                let inputs = entry.inputs.iter().enumerate().rev();
                let own = inputs.filter(move |(_, input)| input.sender() == Player::new(seat));
                own.map(move |(index, input)| self.fate(tick, index as u32, input))
            })
            .take(MAX_FATES)
            .collect();
        fates.reverse();
        fates
    }

    fn fate(&self, tick: Tick, index: u32, input: &Input) -> Fate {
        match self.reasons.get(&(tick, index)) {
            Some(reason) => Fate::Refused { tick, reason: reason.clone() },
            None if input.is_void() => {
                let reason = "it is void, because running it made the game panic".to_owned();
                Fate::Refused { tick, reason }
            }
            None if self.whole_from.is_some_and(|first| first <= tick) => Fate::Ran { tick },
            None => Fate::Unseen { tick },
        }
    }
}
