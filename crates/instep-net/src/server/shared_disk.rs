//! A replay that the host syncs when it sees fit, as one that has many matches on one disk must.

use std::collections::VecDeque;
use std::sync::Arc;

/// Past this many requests that wait, each new one takes the place of the last.
const MAX_REQUESTS: usize = 64;

/// The file behind a recorder. No call may block.
///
/// The host must have synced all that was written before it first sends anything, and again before
/// it sends the farewells of a match that is over.
#[doc(hidden)]
pub trait SharedDisk: Send + Sync {
    /// Asks for a sync, and gives the number of bytes that it is to cover. The end of the match
    /// waits for one that is urgent.
    fn request_sync(&self, is_urgent: bool) -> u64;

    /// The number of bytes that are durable.
    fn synced_bytes(&self) -> u64;
}

/// The syncs that were asked for, each with the `T` that it makes durable.
pub(super) struct SyncRequests<T> {
    disk: Arc<dyn SharedDisk>,
    waiting: VecDeque<(u64, T)>,
}

impl<T> SyncRequests<T> {
    pub(super) fn new(disk: Arc<dyn SharedDisk>) -> SyncRequests<T> {
        SyncRequests { disk, waiting: VecDeque::new() }
    }

    pub(super) fn request(&mut self, covered: T, is_urgent: bool) {
        let bytes = self.disk.request_sync(is_urgent);
        let is_full = self.waiting.len() == MAX_REQUESTS;
        self.waiting.pop_back_if(|(last, _)| *last == bytes || is_full);
        self.waiting.push_back((bytes, covered));
    }

    /// The newest that has become durable since the last call.
    pub(super) fn take_durable(&mut self) -> Option<T> {
        let synced = self.disk.synced_bytes();
        let count = self.waiting.partition_point(|&(bytes, _)| bytes <= synced);
        self.waiting.drain(..count).next_back().map(|(_, covered)| covered)
    }
}
