//! Evidence: both sides of a desync, gathered while the peer is repaired.

use std::collections::BTreeMap;
use std::task::Poll;

use instep::{Error, Fingerprint, Snapshot, StateHash, Tick};
use instep_replay::wire::unpack_snapshot;
use instep_replay::{Build, Evidence, Side};

use super::chores::Chore;
use super::{Link, Server, ServerEvent};
use crate::Role;
use crate::engine::{Engine, Restorer};
use crate::log::LeadUp;
use crate::protocol::ToClient;

/// Without a thread, a rebuild runs this many ticks in each call.
const REBUILT_TICKS_A_SLICE: usize = 2;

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

struct File {
    bytes: Vec<u8>,
    has_peers_side: bool,
}

impl Cases {
    pub(super) fn is_busy(&self) -> bool {
        self.building.is_some()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.open.is_empty() && !self.is_busy()
    }

    pub(super) fn oldest_needed(&self) -> Option<Tick> {
        self.open.iter().map(|case| Tick::new(case.tick.get() - 1)).min()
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
        let side = |name: String, build: &Build, hash| Side {
            name,
            build: build.clone(),
            hash,
            snapshot: None,
        };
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
        // From the far end of the list, since the near end is about to supply the repair.
        let witness = self
            .reliable_players()
            .into_iter()
            .filter(|&other| other != link)
            .filter(agrees)
            .take(3)
            .last();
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
        let ask = self.expect_answer(link);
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
        let evidence = Evidence {
            tick: case.tick,
            is_first_tick: true,
            sides: case.sides.each_ref().map(|(side, _)| side.clone()),
            notes: std::mem::take(&mut case.notes),
            replay: Vec::new(),
        };
        let mut dossier = Dossier {
            evidence,
            uploads: case.sides.each_ref().map(|(_, ask)| self.asks.take((*ask)?)),
            lead_up: self.log.lead_up(case.tick, case.reach.min(self.agreed)),
            setup: self.door.setup(),
            restorer: self.restorer.clone(),
            rebuilds: !self.is_relay(),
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

/// All that goes into one evidence file.
struct Dossier {
    evidence: Evidence,
    uploads: [Option<Vec<u8>>; 2],
    lead_up: LeadUp,
    setup: Fingerprint,
    restorer: Restorer,
    /// Whether the reference's state is made here, by playing up to the tick.
    rebuilds: bool,
    engine: Option<Box<dyn Engine>>,
}

impl Dossier {
    /// Does a slice of the work, and gives the file after the last.
    fn work(&mut self) -> Result<Option<File>, Error> {
        let Some(engine) = &mut self.engine else {
            self.read_uploads();
            self.lead_up.end_at(self.evidence.tick);
            let build = self.evidence.sides[0].build.clone();
            let (engine, replay) = self.lead_up.open(&self.restorer, build)?;
            (self.engine, self.evidence.replay) = (Some(engine), replay);
            return Ok(None);
        };
        if self.rebuilds {
            let done = engine.view().tick().since(self.lead_up.keyframe.tick) as usize;
            let mut slice = self.lead_up.entries[done..].iter().take(REBUILT_TICKS_A_SLICE);
            let is_true = slice.all(|entry| engine.run(&entry.inputs).ok() == entry.hash);
            let (start, tick) = (self.lead_up.keyframe.tick, engine.view().tick());
            if !is_true {
                let text = format!(
                    "restored at tick {start}, the server does not repeat its own hash at tick {tick}: the game keeps something outside its state"
                );
                self.evidence.notes.insert("rebuild".to_owned(), text);
            } else if tick < self.evidence.tick {
                return Ok(None);
            } else {
                self.evidence.sides[0].snapshot = Some(engine.view().snapshot());
            }
        }
        let has_peers_side = self.evidence.sides[1].snapshot.is_some();
        Ok(Some(File { bytes: self.evidence.to_bytes()?, has_peers_side }))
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
