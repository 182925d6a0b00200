//! Links coming and going.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use instep_core::engine::{decode, encode};
use instep_core::{Fingerprint, Presence, Tick, View};
use instep_replay::wire::{PackedSetup, pack};

use super::member::{Member, Stage};
use super::{Link, Server, ServerEvent, ServerStatus};
use crate::limits::Allowance;
use crate::protocol::{Hello, Parcel, Standing, ToClient, ToServer, Welcome, opening, tidy_build};
use crate::{Farewell, PROTOCOL, Reason, Role};

/// How long a farewell waits for the transport to take it.
const LINGER: Duration = Duration::from_secs(2);
const MINUTE: Duration = Duration::from_secs(60);
/// A returning client that is further behind than this is quicker with a snapshot.
pub(super) const MAX_CONTINUED_TICKS: u32 = 200;

pub(super) struct Door {
    links: u64,
    /// Those that have not said hello, with when they came.
    pub(super) strangers: BTreeMap<Link, Duration>,
    /// Those that have only their farewell to come, with when it was written.
    pub(super) leavers: BTreeMap<Link, (Vec<u8>, Duration)>,
    spectator_joins: Allowance,
    setup: Fingerprint,
    assets: BTreeSet<Fingerprint>,
    /// The Setup as it was last sent, with the assets that were left out.
    parcel: Option<(BTreeSet<Fingerprint>, Arc<[u8]>)>,
}

impl Door {
    pub(super) fn new(view: &View) -> Door {
        Door {
            links: 0,
            strangers: BTreeMap::new(),
            leavers: BTreeMap::new(),
            spectator_joins: Allowance::default(),
            setup: view.setup().fingerprint(),
            assets: view.setup().assets().map(|(_, bytes)| Fingerprint::of(bytes)).collect(),
            parcel: None,
        }
    }

    pub(super) fn setup(&self) -> Fingerprint {
        self.setup
    }

    fn setup_parcel(&mut self, view: &View, known: &[Fingerprint]) -> Arc<[u8]> {
        let known = known.iter().copied().filter(|asset| self.assets.contains(asset)).collect();
        self.parcel.take_if(|(left_out, _)| *left_out != known);
        let (_, parcel) = self.parcel.get_or_insert_with(|| {
            let setup = PackedSetup::of(view.setup(), |asset| known.contains(&asset));
            (known, pack(&encode(&(view.schema().to_bytes(), setup))).into())
        });
        Arc::clone(parcel)
    }
}

impl Server {
    /// Takes a new connection.
    pub fn connect(&mut self, now: Duration) -> Link {
        self.now = self.now.max(now);
        self.door.links += 1;
        let link = Link(self.door.links);
        self.door.strangers.insert(link, self.now);
        // The oldest goes, since refusing the newest would let idle links keep everyone out.
        if self.door.strangers.len() > self.config.limits.handshakes
            && let Some(&oldest) = self.door.strangers.keys().next()
        {
            self.dismiss(oldest, Farewell::new(Reason::Busy, "too many handshakes are waiting"));
        }
        link
    }

    /// Takes note that the transport has lost a link.
    pub fn disconnect(&mut self, link: Link) {
        self.dismiss(link, Farewell::new(Reason::Lost, "the connection was lost"));
        self.door.leavers.remove(&link);
    }

    /// Whether the server still has a use for a link. Once it has none, the transport should deliver
    /// what it has taken, and close the connection.
    pub fn is_open(&self, link: Link) -> bool {
        self.members.contains_key(&link)
            || self.door.strangers.contains_key(&link)
            || self.door.leavers.contains_key(&link)
    }

    pub(super) fn dismiss(&mut self, link: Link, farewell: Farewell) {
        let role = self.members.remove(&link).map(|member| member.role);
        if role.is_none() && self.door.strangers.remove(&link).is_none() {
            return;
        }
        if let Some(Role::Player(number)) = role {
            let seat = &mut self.seats[usize::from(number)];
            let has_left = farewell.reason == Reason::Left;
            seat.link = None;
            seat.depart(number, if has_left { Presence::Left } else { Presence::Dropped });
        }
        match (role, farewell.reason) {
            (Some(role), Reason::Finished | Reason::Left) => {
                tracing::info!(%link, "{role} has gone: {farewell}");
            }
            (Some(role), _) => tracing::warn!(%link, "{role} was dropped: {farewell}"),
            (None, _) => tracing::info!(%link, "a stranger was refused: {farewell}"),
        }
        let last_words = encode(&ToClient::Farewell(farewell.clone()));
        self.door.leavers.insert(link, (last_words, self.now));
        let places = self.config.limits.spectators as usize + self.seats.len();
        if self.door.leavers.len() > self.config.limits.handshakes + places {
            self.door.leavers.pop_first();
        }
        self.tell(ServerEvent::Left { link, role, farewell });
    }

    pub(super) fn tend_door(&mut self) {
        let (now, silence) = (self.now, self.config.limits.silence);
        self.door.leavers.retain(|_, (_, since)| now - *since <= LINGER);
        while let Some((&link, &since)) = self.door.strangers.first_key_value()
            && now - since > silence
        {
            self.dismiss(link, Farewell::new(Reason::Silent, "it never said hello"));
        }
    }

    pub(super) fn greet(&mut self, link: Link, message: &[u8]) -> Result<(), Farewell> {
        let hello = read_hello(message)?;
        let role = self.admit(&hello)?;
        self.require_fit(&hello)?;
        self.make_room(role)?;
        self.door.strangers.remove(&link);

        let (epoch, from) = (self.config.counters_from, self.oldest_fresh_tick(role));
        let mut member = Member::new(role, tidy_build(hello.build), from, epoch, self.now);
        tracing::info!(%link, "{role} has connected, with {}", member.build);
        let seat = role.seat().map(|seat| &mut self.seats[usize::from(seat)]);
        let limits = &self.config.limits;
        member.outbox.push(&ToClient::Welcome(Welcome {
            role,
            is_relay: self.config.mode == super::Mode::Relay,
            setup: self.door.setup,
            build: self.build.clone(),
            next_command: seat.as_ref().map_or(0, |seat| seat.accepted),
            // The other half is for what an earlier holder of the seat has left waiting.
            window: (limits.queued_commands / 2, limits.queued_command_bytes / 2),
        }));
        member.outbox.push(&self.clock.pace());
        if let Some(seat) = seat {
            seat.link = Some(link);
            member.outbox.push(&ToClient::Recorded { number: seat.recorded });
        }
        let has_setup = hello.setup == Some(self.door.setup);
        if !has_setup {
            let parcel = self.door.setup_parcel(self.engine.view(), &hello.assets);
            member.outbox.push_parcel(Parcel::Setup, parcel);
        }
        let standing = hello.standing.filter(|_| has_setup);
        let kept = standing.and_then(|standing| Some((self.vouch(role, standing)?, standing.tick)));
        if let Some((from, tick)) = kept {
            member.place(Stage::Running, from, tick, self.now);
            member.is_caught_up = true;
            member.replies += u64::from(tick.since(from));
            member.outbox.push(&ToClient::Continue { epoch, from, head: self.horizon(role) });
        }
        self.members.insert(link, member);
        if kept.is_some() {
            self.seat_member(link, role);
        }
        Ok(())
    }

    /// A peer has the state, for the first time on this link.
    pub(super) fn seat_member(&mut self, link: Link, role: Role) {
        if let Role::Player(seat) = role {
            self.seats[usize::from(seat)].arrive(seat);
        }
        tracing::info!(%link, tick = %self.log.head(), "{role} has joined");
        self.tell(ServerEvent::Joined { link, role });
    }

    fn admit(&self, hello: &Hello) -> Result<Role, Farewell> {
        let refused = |text: &str| Farewell::new(Reason::Refused, text);
        if hello.pass.match_id != self.config.match_id {
            return Err(refused("the ticket is for another match"));
        }
        match (self.config.admit)(&hello.pass.secret).map_err(|why| refused(&why))? {
            _ if self.status == ServerStatus::Over => Err(refused("the match is over")),
            Role::Player(seat) if seat >= self.config.seats => {
                Err(refused(&format!("the match has no seat {seat}")))
            }
            role => Ok(role),
        }
    }

    /// The schema depends on the Setup, so the client compares that once it has both.
    fn require_fit(&self, hello: &Hello) -> Result<(), Farewell> {
        let view = self.engine.view();
        let (schema, theirs) = (view.schema(), &hello.game);
        if schema.game() != theirs {
            let text =
                format!("the server runs the game `{}`, and the client `{theirs}`", schema.game());
            return Err(Farewell::new(Reason::Incompatible, text));
        }
        let lacking = view.setup().versions().filter_map(|(module, version)| {
            let has = match hello.versions.get(module) {
                Some(&(oldest, newest)) if (oldest..=newest).contains(&version) => return None,
                Some((oldest, newest)) => format!("versions {oldest} to {newest}"),
                None => "no such module".to_owned(),
            };
            Some(format!(
                "the match runs rules version {version} of `{module}`, and the client has {has}"
            ))
        });
        match lacking.collect::<Vec<_>>() {
            differences if differences.is_empty() => Ok(()),
            differences => Err(Farewell::new(Reason::Incompatible, differences.join("; "))),
        }
    }

    fn make_room(&mut self, role: Role) -> Result<(), Farewell> {
        let (limits, busy) = (&self.config.limits, |text| Farewell::new(Reason::Busy, text));
        let Role::Player(seat) = role else {
            let spectators = self.members.values().filter(|member| member.role == role).count();
            let joins = limits.joins_per_minute.saturating_mul(limits.spectators);
            let has_room = spectators < limits.spectators as usize
                && self.door.spectator_joins.take(self.now, joins, MINUTE);
            return has_room.then_some(()).ok_or_else(|| busy("there is no room for a spectator"));
        };
        let seat = &mut self.seats[usize::from(seat)];
        if !seat.joins.take(self.now, limits.joins_per_minute, MINUTE) {
            return Err(busy("the seat has been joined too often in the last minute"));
        }
        if let Some(first) = seat.link {
            self.dismiss(first, Farewell::new(Reason::Replaced, "its ticket was used again"));
        }
        Ok(())
    }

    /// If a returning client can keep its state, the tick after which it must report again.
    fn vouch(&self, role: Role, standing: Standing) -> Option<Tick> {
        let Standing { oldest, settled, settled_hash, tick } = standing;
        let (from, horizon) = (settled.min(self.agreed), self.horizon(role));
        // In a relay with no state elsewhere, a snapshot would be older still.
        let is_near = horizon.since(tick) <= MAX_CONTINUED_TICKS
            || (self.is_relay() && !self.members.values().any(Member::is_running_player));
        let fits = settled <= tick
            && tick <= horizon
            && from >= oldest.max(self.log.oldest())
            && self.log.hash(settled).is_none_or(|hash| hash == settled_hash);
        (is_near && fits).then_some(from)
    }
}

fn read_hello(message: &[u8]) -> Result<Hello, Farewell> {
    let none = || Farewell::protocol("its first message is no hello");
    match opening(message).ok_or_else(none)? {
        (PROTOCOL, _) => match decode(message) {
            Ok(ToServer::Hello(hello)) => Ok(hello),
            _ => Err(none()),
        },
        (other, _) => Err(Farewell::new(
            Reason::Incompatible,
            format!("the server speaks protocol {PROTOCOL}, and the client protocol {other}"),
        )),
    }
}
