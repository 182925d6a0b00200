//! Where snapshots come from, and how they reach the peers that wait for one.

use std::sync::Arc;
use std::task::Poll;

use instep_core::{Fingerprint, Snapshot, StateHash, Tick};
use instep_replay::wire::unpack_snapshot;

use super::chores::Chore;
use super::door::MAX_CONTINUED_TICKS;
use super::member::{Member, Stage};
use super::{Link, Server, ServerStatus};
use crate::log::Keyframe;
use crate::protocol::{Parcel, ToClient, digest};
use crate::{Farewell, Reason, Role};

/// A keyframe this young is as good as a new one, so a crowd of joiners costs one.
const FRESH_TICKS: u32 = 10;
/// A server that simulates keeps a keyframe this often. So does a relay with delayed spectators.
const KEYFRAME_TICKS: u32 = 200;
/// Any other relay asks for one only when the ticks since the last take this part of their limit.
const CATCH_UP_PARTS: u64 = 4;
/// After this many rounds have failed in a row, a waiting peer gets an older keyframe.
const MAX_FAILED_ROUNDS: u32 = 3;

#[derive(Default)]
pub(super) struct Supply {
    packing: Option<Chore<Keyframe>>,
    round: Option<Round>,
    failed_rounds: u32,
    /// The newest tick for which a keyframe was sought.
    sought: Tick,
    /// The tick of the last snapshot from the players that the replay was given.
    recorded: Option<Tick>,
}

/// A relay's try at getting a snapshot from one player, and its digest from another.
struct Round {
    tick: Tick,
    supplier: (Link, u32),
    checker: Option<(Link, u32)>,
    /// Their seats, which bear the blame even if the links are gone by then.
    seats: Vec<(Link, u8)>,
    checking: Option<Chore<Result<(Snapshot, Keyframe), Flaw>>>,
}

enum Flaw {
    /// It is no snapshot of the agreed state.
    False,
    /// One of the two players lies, and nothing says which.
    Disputed,
}

impl Supply {
    pub(super) fn is_busy(&self) -> bool {
        self.packing.is_some() || self.round.as_ref().is_some_and(|round| round.checking.is_some())
    }

    fn has_recent(&self, now: Tick) -> bool {
        self.recorded.is_some_and(|tick| now.since(tick) < KEYFRAME_TICKS)
    }

    pub(super) fn awaited(&self) -> Option<Tick> {
        self.round.as_ref().map(|round| round.tick)
    }
}

fn check(
    packed: &[u8],
    expected: (Tick, StateHash, Fingerprint),
    second_digest: Option<Vec<u8>>,
) -> Result<(Snapshot, Keyframe), Flaw> {
    let snapshot = unpack_snapshot(packed).map_err(|_| Flaw::False)?;
    if (snapshot.tick(), snapshot.hash(), snapshot.setup_fingerprint()) != expected {
        return Err(Flaw::False);
    }
    if second_digest.is_some_and(|second| second != digest(&snapshot)) {
        return Err(Flaw::Disputed);
    }
    // It is packed anew, so that nothing of the supplier's own making is passed on.
    let keyframe = Keyframe::of(&snapshot);
    Ok((snapshot, keyframe))
}

impl Server {
    /// The oldest keyframe that a peer who comes now should be given.
    pub(super) fn oldest_fresh_tick(&self, role: Role) -> Tick {
        // A new keyframe would reach a delayed spectator only after the whole delay.
        // And spectators who come and go must not keep a relay's players uploading.
        let is_sparing = role == Role::Spectator && self.keyframes.has_recent(self.log.head());
        let age = match (self.delay(role).is_zero(), is_sparing) {
            (false, _) => 2 * KEYFRAME_TICKS,
            (true, true) => KEYFRAME_TICKS,
            (true, false) => FRESH_TICKS,
        };
        Tick::new(self.horizon(role).get().saturating_sub(age))
    }

    pub(super) fn tend_keyframes(&mut self) {
        let (newest, head) = (self.log.newest_keyframe().map(|last| last.tick), self.log.head());
        let is_wanted = self.members.values().any(|member| match member.stage {
            Stage::Waiting { from } => Some(from) > newest,
            _ => false,
        });
        let is_periodic = !self.is_relay() || !self.config.spectator_delay.is_zero();
        let most_weight = self.config.limits.catch_up_bytes / CATCH_UP_PARTS;
        let is_stale = newest.is_none_or(|newest| self.log.weight_after(newest) > most_weight);
        let is_due = head.since(self.keyframes.sought.max(self.log.base(head))) >= KEYFRAME_TICKS
            && (is_periodic || is_stale);
        let is_idle = self.keyframes.packing.is_none() && self.keyframes.round.is_none();
        if is_idle && (is_wanted || is_due) && self.status != ServerStatus::Over {
            self.seek_keyframe();
        }
        if let Some(Poll::Ready(keyframe)) = self.keyframes.packing.as_mut().map(Chore::poll) {
            self.keyframes.packing = None;
            keyframe.into_iter().for_each(|keyframe| self.log.add_keyframe(keyframe));
        }
        self.tend_round();
        self.links().into_iter().for_each(|link| self.serve(link));
    }

    fn seek_keyframe(&mut self) {
        let tick = self.log.head();
        self.keyframes.sought = tick;
        if !self.is_relay() {
            let snapshot = self.engine.view().snapshot();
            let chore = Chore::whole(self.config.uses_threads, move || Keyframe::of(&snapshot));
            self.keyframes.packing = Some(chore);
            return;
        }
        let players = self.reliable_players();
        let Some(&supplier) = players.first() else { return self.fall_back() };
        let supplier = (supplier, self.ask(supplier, tick, false));
        let checker = players.get(1).map(|&checker| (checker, self.ask(checker, tick, true)));
        let seat = |link: &Link| match self.members.get(link)?.role {
            Role::Player(seat) => Some((*link, seat)),
            Role::Spectator => None,
        };
        let seats = players.iter().take(2).filter_map(seat).collect();
        self.keyframes.round = Some(Round { tick, supplier, checker, seats, checking: None });
    }

    /// Lets the waiting peers make do with the last keyframe and the ticks since, if there is one.
    fn fall_back(&mut self) {
        self.keyframes.failed_rounds = 0;
        for link in self.links() {
            match self.members.get_mut(&link).map(|member| &mut member.stage) {
                Some(Stage::Waiting { .. }) if self.log.newest_keyframe().is_none() => {
                    let text = "no player has supplied a sound snapshot";
                    self.dismiss(link, Farewell::new(Reason::Busy, text));
                }
                Some(Stage::Waiting { from }) => *from = Tick::new(0),
                _ => {}
            }
        }
    }

    fn tend_round(&mut self) {
        let Some(mut round) = self.keyframes.round.take() else { return };
        let asked = || [round.supplier].into_iter().chain(round.checker);
        let is_answered = asked().all(|(_, ask)| !self.asks.is_pending(ask));
        if round.checking.is_none() {
            let failed = asked().filter(|&(_, ask)| self.asks.has_failed(ask));
            let failed: Vec<Link> = failed.map(|(link, _)| link).collect();
            // With no player left, the tick will get no hash.
            if !failed.is_empty() || !self.members.contains_key(&round.supplier.0) {
                let gone = Some(round.supplier.0).filter(|link| !self.members.contains_key(link));
                return self.fail_round(&round, &[failed, Vec::from_iter(gone)].concat());
            }
            if let Some(hash) = self.log.hash(round.tick).filter(|_| is_answered) {
                let packed = self.asks.take(round.supplier.1).unwrap_or_default();
                let second = round.checker.and_then(|(_, ask)| self.asks.take(ask));
                let expected = (round.tick, hash, self.door.setup());
                let work = move || check(&packed, expected, second);
                round.checking = Some(Chore::whole(self.config.uses_threads, work));
            }
        }
        match round.checking.as_mut().map_or(Poll::Pending, Chore::poll) {
            Poll::Pending => self.keyframes.round = Some(round),
            Poll::Ready(Some(Ok((snapshot, keyframe)))) => {
                self.keyframes.failed_rounds = 0;
                let is_in_turn =
                    self.recorder.as_ref().is_none_or(|recorder| recorder.tick() == round.tick);
                if is_in_turn && !self.keyframes.has_recent(round.tick) {
                    self.keyframes.recorded = Some(round.tick);
                    self.write(|recorder, _| recorder.keyframe(&snapshot));
                }
                self.log.add_keyframe(keyframe);
            }
            Poll::Ready(Some(Err(Flaw::False))) => {
                let link = round.supplier.0;
                // One that has diverged is honestly wrong, and is being repaired.
                let has_lied = self.members.get(&link).is_some_and(|supplier| {
                    supplier.is_running()
                        && supplier.resyncs == 0
                        && supplier.verified >= round.tick
                });
                if has_lied {
                    self.dismiss(link, Farewell::protocol("it supplied a false snapshot"));
                }
                self.fail_round(&round, &[link]);
            }
            Poll::Ready(_) => {
                let both: Vec<Link> = asked().map(|(link, _)| link).collect();
                self.fail_round(&round, &both);
            }
        }
    }

    fn fail_round(&mut self, round: &Round, blamed: &[Link]) {
        tracing::info!(tick = %round.tick, "the players gave no sound snapshot");
        for (_, ask) in [round.supplier].into_iter().chain(round.checker) {
            self.asks.take(ask);
        }
        for (_, seat) in round.seats.iter().filter(|(link, _)| blamed.contains(link)) {
            let let_downs = &mut self.seats[usize::from(*seat)].let_downs;
            *let_downs = let_downs.saturating_add(1);
        }
        self.keyframes.failed_rounds += 1;
        if self.keyframes.failed_rounds >= MAX_FAILED_ROUNDS {
            self.fall_back();
        } else {
            // Others are asked at once, even if no peer is waiting.
            self.keyframes.sought = Tick::default();
        }
    }

    fn serve(&mut self, link: Link) {
        let head = self.horizon(self.members[&link].role);
        let Some(member) = self.members.get_mut(&link) else { return };
        let Stage::Waiting { from } = member.stage else { return };
        let Some(keyframe) = self.log.keyframe(head).filter(|found| found.tick >= from) else {
            return;
        };
        let (epoch, tick) = (member.epoch, keyframe.tick);
        member.place(Stage::Loading, tick, tick, self.now);
        member.replies += 1;
        member.outbox.push(&ToClient::Restore { epoch, tick, head });
        member.outbox.push_parcel(Parcel::Snapshot { epoch }, Arc::clone(&keyframe.packed));
    }

    pub(super) fn trim_log(&mut self) {
        let served =
            self.members.values().filter(|member| !matches!(member.stage, Stage::Waiting { .. }));
        let returning = self.horizon(Role::Spectator).get().saturating_sub(MAX_CONTINUED_TICKS);
        let needed = served
            .map(|member| member.verified)
            .chain(self.cases.oldest_needed())
            .chain(self.keyframes.awaited())
            .chain(self.recorder.as_ref().map(|recorder| recorder.tick()))
            .fold(self.agreed.min(self.clock.spectated).min(Tick::new(returning)), Tick::min);
        self.log.thin(needed, self.config.limits.lead_up_bytes);
        // With no player left the log soon stops growing, and its keyframe is the only state.
        let spare = self.log.weight_after(self.log.base(needed)) - self.log.weight_after(needed);
        if self.is_relay()
            && spare > self.config.limits.catch_up_bytes
            && self.members.values().any(Member::is_running_player)
        {
            tracing::warn!("the last snapshot is too old to keep: nobody can join without another");
            self.log.forget(needed);
        }
    }
}
