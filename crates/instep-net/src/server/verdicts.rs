//! Which hash is right, and what becomes of a peer that has another.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use instep_core::{Error, StateHash, Tick};

use instep_replay::MAX_TICK_BYTES;

use super::member::{Member, Stage};
use super::{Link, Server, ServerEvent};
use crate::protocol::{FAULTED, ToClient};
use crate::{Farewell, Reason, Role};

/// The seats that gave each hash, lowest first.
type Tally = BTreeMap<StateHash, Vec<u8>>;

impl Server {
    /// Closes a relay's votes, and checks every peer against them.
    pub(super) fn judge(&mut self) {
        if !self.is_relay() {
            return;
        }
        loop {
            self.links().into_iter().for_each(|link| self.judge_member(link));
            let tick = self.agreed + 1;
            let Some(tally) = self.closed_vote(tick) else { break };
            self.settle(tick, &tally);
        }
        self.record_agreed();
        for member in self.members.values_mut().filter(|member| member.told < member.verified) {
            member.told = member.verified;
            member.outbox.push(&ToClient::Agreed { tick: member.told });
        }
    }

    fn closed_vote(&self, tick: Tick) -> Option<Tally> {
        let players = || self.members.values().filter(|member| member.is_running_player());
        let is_any_caught_up = players().any(|player| player.is_caught_up);
        let voters = || players().filter(move |player| player.is_caught_up || !is_any_caught_up);
        let vote = |voter: &Member| {
            let place = tick.since(voter.verified).checked_sub(1)?;
            Some((voter.role.seat()?, *voter.reports.get(place as usize)?))
        };
        let opened_at = voters().filter_map(vote).map(|(_, (_, at))| at).min()?;
        let mut tally = Tally::new();
        for (seat, (hash, _)) in voters().filter_map(vote) {
            tally.entry(hash).or_default().push(seat);
        }
        tally.values_mut().for_each(|seats| seats.sort_unstable());
        // After a restart, the first player back does not decide alone.
        let awaited = self.seats.iter().filter(|seat| seat.is_present && seat.link.is_none());
        let electorate = voters().count() + awaited.count();
        let is_closed = tally.values().any(|seats| 2 * seats.len() > electorate)
            || tally.values().map(Vec::len).sum::<usize>() == electorate
            || self.now - opened_at >= self.config.limits.vote;
        is_closed.then_some(tally)
    }

    fn settle(&mut self, tick: Tick, tally: &Tally) {
        let rank = |&(&hash, seats): &(&StateHash, &Vec<u8>)| {
            (seats.len(), hash != FAULTED, Reverse(seats[0]))
        };
        let Some((&hash, seats)) = tally.iter().max_by_key(rank) else { return };
        if hash == FAULTED {
            let witness = self.seats[usize::from(seats[0])].link;
            let text = witness.and_then(|link| self.members[&link].fault.clone());
            let text = text.unwrap_or_else(|| format!("a fault at tick {tick}"));
            self.mark(tick, "fault", text.clone());
            return self.fail(Error::Invalid(format!("the players report: {text}")));
        }
        if tally.values().filter(|others| others.len() == seats.len()).count() > 1 {
            let text = format!("the vote was tied, and went to seat {}", seats[0]);
            tracing::warn!(%tick, "{text}");
            self.mark(tick, "tie", text);
        }
        self.log.set_hash(tick, hash);
        self.agreed = tick;
    }

    /// Gives the replay a relay's hashes, up to the snapshot that it may soon be able to store.
    pub(super) fn record_agreed(&mut self) {
        // A keyframe is not worth stopping the clock for, as too many unconfirmed commands would.
        let is_worth_it = |&tick: &Tick| self.log.weight_after(tick) < MAX_TICK_BYTES as u64 / 8;
        let awaited = self.keyframes.awaited().filter(is_worth_it);
        let last = awaited.map_or(self.agreed, |tick| tick.min(self.agreed));
        while let Some(next) = self.recorder.as_ref().map(|recorder| recorder.tick() + 1)
            && let Some(hash) = self.log.hash(next).filter(|_| next <= last)
        {
            self.write(|recorder, _| recorder.confirm(hash));
        }
    }

    pub(super) fn judge_member(&mut self, link: Link) {
        while let Some(member) = self.members.get_mut(&link)
            && let Some(right) = self.log.hash(member.verified + 1)
            && let Some((reported, _)) = member.reports.pop_front()
        {
            let tick = member.verified + 1;
            if reported == right {
                member.verified = tick;
            } else {
                self.convict(link, tick, [right, reported]);
            }
        }
    }

    fn convict(&mut self, link: Link, tick: Tick, [right, reported]: [StateHash; 2]) {
        let role = self.members[&link].role;
        let text = format!("{role} has the hash {reported}, where {right} is right");
        tracing::warn!(%link, %tick, "desync: {text}");
        self.mark(tick, "desync", text);
        self.desyncs += 1;
        self.tell(ServerEvent::Desync { link, role, tick });
        let ask = self.open_case(link, tick, reported);

        // A snapshot from before the tick would only lead the peer to the same place.
        let from = self.oldest_fresh_tick(role).max(tick);
        let Some(member) = self.members.get_mut(&link) else { return };
        member.place(Stage::Waiting { from }, from, from, self.now);
        member.epoch = member.epoch.wrapping_add(1);
        (member.is_repairing, member.is_caught_up, member.fault) = (true, false, None);
        member.over_at = None;
        member.outbox.cancel_snapshots();
        member.outbox.push(&ToClient::Diverged { tick, hash: right, ask });
        let strikes = match role {
            Role::Player(seat) => &mut self.seats[usize::from(seat)].strikes,
            Role::Spectator => &mut member.strikes,
        };
        let most = self.config.limits.repairs;
        if strikes.add(self.now) > most {
            let text = format!("it diverged again at tick {tick}, after {most} repairs");
            self.dismiss(link, Farewell::new(Reason::Diverging, text));
        }
    }
}
