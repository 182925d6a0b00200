//! Replay and evidence files for instep: record, verify and seek.
