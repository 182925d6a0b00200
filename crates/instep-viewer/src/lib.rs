//! instep's page for replays, snapshots and evidence, and its loopback server.
