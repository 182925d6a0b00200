//! Links before they are admitted and after they are dismissed, and the checks on a hello.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use instep_core::engine::{decode, encode};
use instep_core::{Fingerprint, View};
use instep_replay::Build;
use instep_replay::wire::{PackedSetup, pack};

use super::{Link, Mode, ServerConfig};
use crate::limits::RateLimit;
use crate::protocol::{Hello, MatchIdentity, ToClient, ToServer, Welcome, opening};
use crate::{Farewell, PROTOCOL, Reason, Role};

/// How long a farewell waits for the transport to take it.
const LINGER: Duration = Duration::from_secs(2);
const MINUTE: Duration = Duration::from_secs(60);

pub(super) struct Handshakes {
    links: u64,
    /// Links that have not said hello, with when they came.
    waiting: BTreeMap<Link, Duration>,
    /// Links that have only their farewell to come, with when it was written.
    closing: BTreeMap<Link, (Vec<u8>, Duration)>,
    joins: BTreeMap<Role, RateLimit>,
    identity: MatchIdentity,
    build: Build,
    setup: Fingerprint,
    assets: BTreeSet<Fingerprint>,
    /// The Setup as it was last sent, with the assets that were left out.
    parcel: Option<(BTreeSet<Fingerprint>, Arc<[u8]>)>,
}

impl Handshakes {
    pub(super) fn new(view: &View, identity: MatchIdentity, build: Build) -> Handshakes {
        Handshakes {
            links: 0,
            waiting: BTreeMap::new(),
            closing: BTreeMap::new(),
            joins: BTreeMap::new(),
            identity,
            build,
            setup: view.setup().fingerprint(),
            assets: view.setup().assets().map(|(_, bytes)| Fingerprint::of(bytes)).collect(),
            parcel: None,
        }
    }

    pub(super) fn open(&mut self, now: Duration) -> Link {
        self.links += 1;
        self.waiting.insert(Link(self.links), now);
        Link(self.links)
    }

    pub(super) fn is_waiting(&self, link: Link) -> bool {
        self.waiting.contains_key(&link)
    }

    pub(super) fn is_closing(&self, link: Link) -> bool {
        self.closing.contains_key(&link)
    }

    /// Says whether the link was waiting.
    pub(super) fn stop_waiting(&mut self, link: Link) -> bool {
        self.waiting.remove(&link).is_some()
    }

    /// The link that has waited longest, if too many are waiting or it has waited too long. To
    /// refuse the newest would let idle links keep everyone out.
    pub(super) fn expired(&self, now: Duration, config: &ServerConfig) -> Option<(Link, Farewell)> {
        let (&link, &since) = self.waiting.first_key_value()?;
        if self.waiting.len() > config.limits.handshakes {
            return Some((link, Farewell::new(Reason::Busy, "too many handshakes are waiting")));
        }
        (now - since > config.limits.silence)
            .then(|| (link, Farewell::new(Reason::Silent, "it never said hello")))
    }

    /// Keeps a link's farewell for the transport to take.
    pub(super) fn close(
        &mut self,
        now: Duration,
        link: Link,
        why: Farewell,
        config: &ServerConfig,
    ) {
        self.closing.insert(link, (encode(&ToClient::Farewell(why)), now));
        let places = config.limits.spectators as usize + usize::from(config.seats);
        if self.closing.len() > config.limits.handshakes + places {
            self.closing.pop_first();
        }
    }

    pub(super) fn take_farewell(&mut self, link: Link) -> Option<Vec<u8>> {
        self.closing.remove(&link).map(|(farewell, _)| farewell)
    }

    pub(super) fn forget_old_farewells(&mut self, now: Duration) {
        self.closing.retain(|_, (_, since)| now - *since <= LINGER);
    }

    /// Reads a link's first message, and gives the role that it is admitted to.
    pub(super) fn check_hello(
        &self,
        message: &[u8],
        view: &View,
        config: &ServerConfig,
    ) -> Result<(Role, Hello), Farewell> {
        let hello = read_hello(message)?;
        let refused = |text: &str| Farewell::new(Reason::Refused, text);
        if hello.pass.match_id != config.match_id {
            return Err(refused("the ticket is for another match"));
        }
        let role = (config.admit)(&hello.pass.secret).map_err(|why| refused(&why))?;
        if let Some(seat) = role.seat().filter(|&seat| seat >= config.seats) {
            return Err(refused(&format!("the match has no seat {seat}")));
        }
        if hello.identity.is_some_and(|identity| identity != self.identity) {
            return Err(Farewell::another_match());
        }
        check_rules(&hello, view)?;
        Ok((role, hello))
    }

    /// Counts a join, unless there is no room for it.
    pub(super) fn count_join(
        &mut self,
        now: Duration,
        role: Role,
        spectators: usize,
        config: &ServerConfig,
    ) -> Result<(), Farewell> {
        let (limits, joins) = (&config.limits, self.joins.entry(role).or_default());
        let shared = limits.joins_per_minute.saturating_mul(limits.spectators);
        let refusal = match role {
            Role::Player(_) if joins.take(now, limits.joins_per_minute, MINUTE) => return Ok(()),
            Role::Player(_) => "the seat has been joined too often in the last minute",
            _ if spectators < limits.spectators as usize && joins.take(now, shared, MINUTE) => {
                return Ok(());
            }
            _ => "there is no room for a spectator",
        };
        Err(Farewell::new(Reason::Busy, refusal))
    }

    pub(super) fn welcome(
        &self,
        role: Role,
        next_command: u32,
        has_lost_ticks: bool,
        config: &ServerConfig,
    ) -> ToClient {
        ToClient::Welcome(Welcome {
            role,
            is_relay: config.mode == Mode::Relay,
            identity: self.identity,
            has_lost_ticks,
            setup: self.setup,
            build: self.build.clone(),
            next_command,
            // The other half is for what an earlier holder of the seat has left waiting.
            window: (config.limits.queued_commands / 2, config.limits.queued_command_bytes / 2),
            seats: config.seats,
            last_tick: config.last_tick,
        })
    }

    /// The schema and the Setup, without the assets that the client has. None if it has the Setup.
    pub(super) fn setup_parcel(&mut self, view: &View, hello: &Hello) -> Option<Arc<[u8]>> {
        if hello.setup == Some(self.setup) {
            return None;
        }
        let known = hello.assets.iter().copied().filter(|asset| self.assets.contains(asset));
        let known = known.collect();
        self.parcel.take_if(|(left_out, _)| *left_out != known);
        let (_, parcel) = self.parcel.get_or_insert_with(|| {
            let setup = PackedSetup::of(view.setup(), |asset| known.contains(&asset));
            let left_out = Vec::from_iter(known.iter().copied());
            (known, pack(&encode(&(view.schema().to_bytes(), setup, left_out))).into())
        });
        Some(Arc::clone(parcel))
    }
}

fn read_hello(message: &[u8]) -> Result<Hello, Farewell> {
    let none = || Farewell::protocol("its first message is not a hello");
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

/// The schema depends on the Setup, so the client compares that once it has both.
fn check_rules(hello: &Hello, view: &View) -> Result<(), Farewell> {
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
