//! Evidence: both sides of a desync, gathered while the peer is repaired.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::task::Poll;

use instep_core::{Error, StateHash, Tick};
use instep_replay::{Build, Evidence, Side};

use super::chores::Chore;
use super::dossier::{Dossier, File};
use super::{Link, Server, ServerEvent};
use crate::Role;
use crate::protocol::ToClient;

#[derive(Default)]
pub(super) struct Cases {
    open: Vec<Case>,
    /// One at a time, so that many desyncs at once take one Sim's memory.
    building: Option<(Case, Chore<Result<File, Error>>)>,
    spectator_files: u32,
    bytes: u64,
}

struct Case {
    link: Link,
    role: Role,
    tick: Tick,
    /// The last tick that the peer can have reached.
    reach: Tick,
    /// The reference and the peer, each with the ask for its snapshot.
    sides: [(Side, Option<u32>); 2],
    notes: BTreeMap<String, String>,
}

impl Case {
    /// The last tick that was right.
    fn before(&self) -> Tick {
        Tick::new(self.tick.get() - 1)
    }
}

impl Cases {
    pub(super) fn is_busy(&self) -> bool {
        self.building.is_some()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.open.is_empty() && !self.is_busy()
    }

    /// Whether a peer is yet to hear that its evidence is kept.
    pub(super) fn concern(&self, link: Link) -> bool {
        self.open
            .iter()
            .chain(self.building.as_ref().map(|(case, _)| case))
            .any(|case| case.link == link)
    }

    pub(super) fn oldest_needed(&self) -> Option<Tick> {
        self.open.iter().map(Case::before).min()
    }
}

impl Server {
    /// Gives the number under which the peer is to send its side, if evidence is wanted.
    pub(super) fn open_case(&mut self, link: Link, tick: Tick, reported: StateHash) -> Option<u32> {
        let member = self.members.get(&link).filter(|_| self.config.gathers_evidence)?;
        let (role, reach, hash) = (member.role, member.sent, self.log.hash(tick)?);
        let files = match role {
            Role::Player(seat) => &mut self.seats[usize::from(seat)].evidence_files,
            Role::Spectator => &mut self.cases.spectator_files,
        };
        let limits = &self.config.limits;
        if *files >= limits.evidence_files || self.cases.bytes >= limits.evidence_bytes {
            tracing::warn!(%link, %tick, "no evidence is kept: there is too much already");
            return None;
        }
        *files += 1;
        let side = |name: String, build: &Build, hash| Side::new(name, build.clone(), hash);
        let peer = side(role.to_string(), &member.build, reported);
        let notes = member.fault.iter().map(|text| ("fault".to_owned(), text.clone())).collect();

        let agrees = |other: &Link| {
            let other = &self.members[other];
            let vote = tick
                .since(other.verified)
                .checked_sub(1)
                .map(|place| other.reports.get(place as usize));
            vote.is_none_or(|vote| vote.is_some_and(|&(vote, _)| vote == hash))
        };
        // Of those with the best record the last, since the first is about to supply the repair.
        let others =
            self.reliable_players().into_iter().filter(|&other| other != link).filter(agrees);
        let witness = others.take(3).max_by_key(|&other| Reverse(self.let_downs(other)));
        let reference = match witness.filter(|_| self.is_relay()) {
            Some(witness) => {
                let member = &self.members[&witness];
                (
                    side(member.role.to_string(), &member.build, hash),
                    Some(self.ask(witness, tick, false)),
                )
            }
            None if self.is_relay() => (side("the vote".to_owned(), &self.build, hash), None),
            None => (side("server".to_owned(), &self.build, hash), None),
        };
        let ask = self.expect_answer(link, tick);
        let sides = [reference, (peer, Some(ask))];
        self.cases.open.push(Case { link, role, tick, reach, sides, notes });
        Some(ask)
    }

    pub(super) fn tend_cases(&mut self) {
        let has_voters = self.members.values().any(|member| member.is_running_player());
        let is_ripe = |case: &Case| {
            case.sides.iter().filter_map(|(_, ask)| *ask).all(|ask| !self.asks.is_pending(ask))
                && (self.agreed >= case.reach || !has_voters)
        };
        if !self.cases.is_busy()
            && let Some(place) = self.cases.open.iter().position(is_ripe)
        {
            self.build_case(place, self.config.uses_threads);
        }
        self.collect_case();
    }

    /// Makes do with what has come.
    pub(super) fn close_cases(&mut self) {
        while !self.cases.is_empty() {
            if !self.cases.is_busy() {
                self.build_case(0, false);
            }
            self.collect_case();
            std::thread::yield_now();
        }
    }

    fn build_case(&mut self, place: usize, is_threaded: bool) {
        let mut case = self.cases.open.remove(place);
        let uploads = case.sides.each_ref().map(|(_, ask)| self.asks.take((*ask)?));
        let lead_up = self.log.whole_lead_up(case.reach.min(self.agreed));
        let Some(lead_up) = lead_up.filter(|lead_up| lead_up.keyframe.tick < case.tick) else {
            let Case { link, tick, .. } = case;
            return tracing::warn!(%link, %tick, "no evidence is kept: no snapshot leads up to it");
        };
        let sides = case.sides.each_ref().map(|(side, _)| side.clone());
        let mut evidence = Evidence::new(case.tick, sides, Vec::new());
        evidence.notes = std::mem::take(&mut case.notes);
        let mut dossier = Dossier {
            evidence,
            uploads,
            lead_up,
            setup: self.door.setup(),
            restorer: self.restorer.clone(),
            rebuild: (!self.is_relay())
                .then(|| self.log.lead_up(case.before(), case.tick))
                .flatten(),
            engine: None,
        };
        let work = move || dossier.work().transpose().map_or(Poll::Pending, Poll::Ready);
        self.cases.building = Some((case, Chore::sliced(is_threaded, Box::new(work))));
    }

    fn collect_case(&mut self) {
        let Some((case, chore)) = &mut self.cases.building else { return };
        let (Case { link, role, tick, .. }, Poll::Ready(file)) = (&*case, chore.poll()) else {
            return;
        };
        let (link, role, tick) = (*link, *role, *tick);
        self.cases.building = None;
        let room = self.config.limits.evidence_bytes.saturating_sub(self.cases.bytes);
        match file {
            Some(Ok(File { bytes, has_peers_side })) if bytes.len() as u64 <= room => {
                self.cases.bytes += bytes.len() as u64;
                self.tell(ServerEvent::Evidence { link, role, tick, bytes });
                if has_peers_side {
                    self.send(link, &ToClient::Kept { tick });
                }
            }
            Some(Ok(_)) => tracing::warn!(%link, %tick, "no evidence is kept: there is no room"),
            Some(Err(error)) => tracing::warn!(%link, %tick, "no evidence is kept: {error}"),
            None => tracing::warn!(%link, %tick, "no evidence is kept: its thread failed"),
        }
    }
}
