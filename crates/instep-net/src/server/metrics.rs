//! Prometheus metrics, summed over any number of servers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use prometheus::core::Collector;
use prometheus::{
    Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGaugeVec, Opts, Registry, TextEncoder,
};

use super::totals::Totals;
use super::{Server, ServerEvent, ServerStatus};
use crate::{Reason, Role};

/// How often a match's counts are read, and its peers' lag and round trips sampled.
const SAMPLE_PERIOD: Duration = Duration::from_secs(1);
const TICK_SECONDS: [f64; 12] =
    [0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0];
const DELAY_SECONDS: [f64; 7] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1];
const PEER_SECONDS: [f64; 11] = [0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0];

/// The values of each label. No other is ever used, so the number of series is fixed.
const STATUSES: [&str; 2] = ["gathering", "running"];
const ROLES: [&str; 2] = ["player", "spectator"];
const REASONS: [&str; 6] = ["finished", "left", "lost", "refused", "diverging", "other"];

/// A counter's name, its help, and how a server gives its count so far.
type Count = (&'static str, &'static str, fn(&Server, &Totals) -> u64);

const COUNTS: [Count; 9] = [
    ("desyncs_total", "Times that a peer's hash was wrong.", |it, _| it.desyncs().into()),
    ("repairs_total", "Desyncs that have been repaired.", |it, _| it.resyncs().into()),
    ("refereed_ticks_total", "Ticks that relays have simulated.", |it, _| it.refereed_ticks()),
    ("live_sent_bytes_total", "Bytes of ticks and short messages sent.", |_, it| {
        it.live_bytes_sent
    }),
    ("bulk_sent_bytes_total", "Bytes sent for joins and repairs.", |_, it| it.bulk_bytes_sent),
    ("received_bytes_total", "Bytes of messages received.", |_, it| it.bytes_received),
    ("late_commands_total", "Commands that came after their tick.", |_, it| it.late_commands),
    ("rollbacks_total", "Wrong predictions, as peers report them.", |_, it| it.rollbacks),
    ("resimulated_ticks_total", "Ticks that those ran again.", |_, it| it.resimulated_ticks),
];

/// Prometheus metrics for all the servers of a process. Clones share them.
///
/// Make a [`MatchMetrics`] for each [`Server`], and serve [`Metrics::text`] over HTTP. Every name
/// starts with `instep_`, and no label names a match or a peer. `docs/hosting.md` lists them.
#[derive(Clone)]
#[doc(alias("prometheus", "telemetry", "monitoring"))]
pub struct Metrics(Arc<Instruments>);

struct Instruments {
    registry: Registry,
    matches: IntGaugeVec,
    peers: IntGaugeVec,
    tick_time: Histogram,
    tick_delay: Histogram,
    lag: Histogram,
    round_trip: Histogram,
    counts: [IntCounter; COUNTS.len()],
    disconnects: IntCounterVec,
    void_commands: IntCounter,
    faults: IntCounter,
}

fn register<M: Collector + Clone + 'static>(registry: &Registry, made: prometheus::Result<M>) -> M {
    let metric = made.expect("the name is well formed");
    registry.register(Box::new(metric.clone())).expect("no two have one name");
    metric
}

impl Metrics {
    /// The `Content-Type` of [`Metrics::text`].
    pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

    /// Metrics that are all zero.
    pub fn new() -> Metrics {
        let registry = Registry::new();
        let named = |name, help| Opts::new(name, help).namespace("instep");
        let counter = |name, help| register(&registry, IntCounter::with_opts(named(name, help)));
        let histogram = |name, help, buckets: &[f64]| {
            let options = HistogramOpts::from(named(name, help)).buckets(buckets.to_vec());
            register(&registry, Histogram::with_opts(options))
        };
        let gauges = |name, help, label, values: [&str; 2]| {
            let gauges = register(&registry, IntGaugeVec::new(named(name, help), &[label]));
            values.iter().for_each(|value| gauges.with_label_values(&[value]).set(0));
            gauges
        };
        let disconnects = named("disconnects_total", "Connections that have ended.");
        let disconnects = register(&registry, IntCounterVec::new(disconnects, &["reason"]));
        REASONS.iter().for_each(|reason| disconnects.with_label_values(&[reason]).reset());
        Metrics(Arc::new(Instruments {
            matches: gauges("matches", "Matches that are not over.", "status", STATUSES),
            peers: gauges("peers", "Peers that are connected.", "role", ROLES),
            tick_time: histogram("tick_seconds", "The server's work for a tick.", &TICK_SECONDS),
            tick_delay: histogram(
                "tick_delay_seconds",
                "How long after it was due a tick began.",
                &DELAY_SECONDS,
            ),
            lag: histogram(
                "peer_lag_seconds",
                "How far a peer's hashes are behind.",
                &PEER_SECONDS,
            ),
            round_trip: histogram("peer_round_trip_seconds", "A peer's round trip.", &PEER_SECONDS),
            counts: COUNTS.map(|(name, help, _)| counter(name, help)),
            disconnects,
            void_commands: counter("void_commands_total", "Commands that panicked."),
            faults: counter("faults_total", "Matches that a fault has ended."),
            registry,
        }))
    }

    /// Starts to count one more match.
    pub fn add_match(&self) -> MatchMetrics {
        MatchMetrics {
            all: Arc::clone(&self.0),
            status: None,
            peers: [0; ROLES.len()],
            counts: [0; COUNTS.len()],
            next_sample: Duration::ZERO,
        }
    }

    /// All the metrics, in Prometheus's text format. Other metrics in that format can be appended.
    pub fn text(&self) -> String {
        let text = TextEncoder::new().encode_to_string(&self.0.registry.gather());
        text.expect("each family has a name and a series")
    }
}

impl Default for Metrics {
    fn default() -> Metrics {
        Metrics::new()
    }
}

/// One server's share of the [`Metrics`]. Call its two methods in place of the server's own.
/// Dropping it takes the match and its peers out of the gauges.
pub struct MatchMetrics {
    all: Arc<Instruments>,
    /// What it has added to the gauges and the counters so far.
    status: Option<&'static str>,
    peers: [i64; ROLES.len()],
    counts: [u64; COUNTS.len()],
    next_sample: Duration,
}

impl MatchMetrics {
    /// Calls [`Server::advance`], and times it by the system's clock.
    pub fn advance(&mut self, server: &mut Server, now: Duration) -> bool {
        let start = Instant::now();
        let has_ticked = server.advance(now);
        if has_ticked && let Some(entry) = server.timeline.log().entry(server.tick()) {
            self.all.tick_time.observe(start.elapsed().as_secs_f64());
            self.all.tick_delay.observe(now.saturating_sub(entry.due).as_secs_f64());
        }
        self.follow_status(server);
        if now >= self.next_sample {
            self.next_sample = now + SAMPLE_PERIOD;
            self.count(server);
            for peer in server.peers().filter(|peer| peer.is_running) {
                self.all.lag.observe(server.period().as_secs_f64() * f64::from(peer.lag_ticks));
                self.all.round_trip.observe(peer.round_trip.as_secs_f64());
            }
        }
        has_ticked
    }

    /// Calls [`Server::poll_event`], and counts the event.
    pub fn poll_event(&mut self, server: &mut Server) -> Option<ServerEvent> {
        self.follow_status(server);
        let event = server.poll_event()?;
        match &event {
            ServerEvent::Left { farewell, .. } => {
                self.all.disconnects.with_label_values(&[label(farewell.reason)]).inc();
            }
            ServerEvent::CommandVoided { .. } => self.all.void_commands.inc(),
            _ => {}
        }
        self.count(server);
        Some(event)
    }

    fn follow_status(&mut self, server: &Server) {
        let status = match server.status() {
            ServerStatus::Gathering => Some(STATUSES[0]),
            ServerStatus::Playing | ServerStatus::Ending => Some(STATUSES[1]),
            ServerStatus::Over => None,
        };
        if status != self.status {
            self.set_status(status);
            self.all.faults.inc_by(server.fault().is_some().into());
            self.count(server);
        }
    }

    fn set_status(&mut self, status: Option<&'static str>) {
        let gauge = |status| self.all.matches.with_label_values(&[status]);
        self.status.into_iter().for_each(|old| gauge(old).dec());
        status.into_iter().for_each(|new| gauge(new).inc());
        self.status = status;
    }

    fn count(&mut self, server: &Server) {
        let connections = server.peers.connections.values();
        let totals = connections.clone().fold(server.peers.departed, |all, it| all + it.totals());
        let counters = self.all.counts.iter().zip(&mut self.counts);
        for ((counter, added), (.., read)) in counters.zip(COUNTS) {
            let count = read(server, &totals);
            counter.inc_by(count.saturating_sub(std::mem::replace(added, count)));
        }
        let spectators = connections.clone().filter(|peer| peer.role == Role::Spectator).count();
        self.set_peers([connections.len() - spectators, spectators].map(|count| count as i64));
    }

    fn set_peers(&mut self, peers: [i64; ROLES.len()]) {
        for ((role, old), new) in ROLES.iter().zip(self.peers).zip(peers) {
            self.all.peers.with_label_values(&[role]).add(new - old);
        }
        self.peers = peers;
    }
}

impl Drop for MatchMetrics {
    fn drop(&mut self) {
        self.set_status(None);
        self.set_peers([0; ROLES.len()]);
    }
}

fn label(reason: Reason) -> &'static str {
    let [finished, left, lost, refused, diverging, other] = REASONS;
    match reason {
        Reason::Finished => finished,
        Reason::Left => left,
        Reason::Lost | Reason::Silent => lost,
        Reason::Refused | Reason::Incompatible | Reason::Busy => refused,
        Reason::Diverging => diverging,
        _ => other,
    }
}
