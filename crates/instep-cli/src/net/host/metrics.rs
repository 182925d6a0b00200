//! The metrics of the host itself, beside those of its servers.

use instep_net::Metrics;
use prometheus::core::Collector;
use prometheus::{
    Histogram, HistogramOpts, IntCounter, IntCounterVec, IntGauge, Opts, Registry, TextEncoder,
};

const SYNC_SECONDS: [f64; 8] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 1.0, 10.0];

#[derive(Clone)]
pub(super) struct HostMetrics {
    pub(super) servers: Metrics,
    pub(super) capacity: IntGauge,
    pub(super) draining: IntGauge,
    pub(super) started: IntCounter,
    pub(super) resumed: IntCounter,
    pub(super) over: IntCounter,
    pub(super) failed: IntCounter,
    pub(super) requests: IntCounterVec,
    pub(super) sync_time: Histogram,
    pub(super) unsynced_bytes: IntGauge,
    pub(super) failing_replays: IntGauge,
    pub(super) dropped_log_lines: IntCounter,
    registry: Registry,
}

impl HostMetrics {
    pub(super) fn new() -> prometheus::Result<HostMetrics> {
        let named = |name, help| Opts::new(name, help).namespace("instep");
        let gauge = |name, help| IntGauge::with_opts(named(name, help));
        let counter = |name, help| IntCounter::with_opts(named(name, help));
        let sync_time = HistogramOpts::from(named("sync_seconds", "One sync of a replay."));
        let requests = named("http_requests_total", "Requests that were answered.");
        let all = HostMetrics {
            servers: Metrics::new(),
            capacity: gauge("max_matches", "The most matches that the host takes.")?,
            draining: gauge("draining", "1 once the host takes no more matches.")?,
            started: counter("matches_started_total", "Matches that were started.")?,
            resumed: counter("matches_resumed_total", "Matches that were resumed.")?,
            over: counter("matches_over_total", "Matches that have ended well.")?,
            failed: counter("matches_failed_total", "Matches that have failed.")?,
            requests: IntCounterVec::new(requests, &["code"])?,
            sync_time: Histogram::with_opts(sync_time.buckets(SYNC_SECONDS.to_vec()))?,
            unsynced_bytes: gauge("unsynced_bytes", "Bytes of replays that wait for a sync.")?,
            failing_replays: gauge("failing_replays", "Replays that the disk does not take.")?,
            dropped_log_lines: counter("dropped_log_lines_total", "Lines that nobody read.")?,
            registry: Registry::new(),
        };
        let each: [Box<dyn Collector>; _] = [
            Box::new(all.capacity.clone()),
            Box::new(all.draining.clone()),
            Box::new(all.started.clone()),
            Box::new(all.resumed.clone()),
            Box::new(all.over.clone()),
            Box::new(all.failed.clone()),
            Box::new(all.requests.clone()),
            Box::new(all.sync_time.clone()),
            Box::new(all.unsynced_bytes.clone()),
            Box::new(all.failing_replays.clone()),
            Box::new(all.dropped_log_lines.clone()),
        ];
        each.into_iter().try_for_each(|metric| all.registry.register(metric)).map(|()| all)
    }

    pub(super) fn text(&self) -> prometheus::Result<String> {
        Ok(self.servers.text() + &TextEncoder::new().encode_to_string(&self.registry.gather())?)
    }
}
