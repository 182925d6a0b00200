//! A replay's file, with its bytes kept in memory until a sync has covered them.
//!
//! So a write or a sync that fails loses nothing: it is done again, and until it works no command
//! counts as durable.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex, OnceLock};

use instep_net::SharedDisk;

use super::disk::{Disk, lock};
use super::metrics::HostMetrics;

/// The most that is copied and written at a time.
const CHUNK_BYTES: usize = 256 << 10;
/// The room that is kept between syncs.
const KEPT_BYTES: usize = 4 << 10;

/// Clones share the file.
#[derive(Clone)]
pub(super) struct Spool(Arc<Shared>);

/// The locks are taken in this order. Only `tail` is never held while waiting for the disk.
struct Shared {
    syncing: Mutex<()>,
    /// How far the file is written. None if its position is not known.
    written: Mutex<Option<u64>>,
    tail: Mutex<Tail>,
    file: OnceLock<File>,
    disk: Arc<Disk>,
    metrics: Arc<HostMetrics>,
    span: tracing::Span,
}

#[derive(Default)]
struct Tail {
    synced: u64,
    /// All that comes after those.
    bytes: Vec<u8>,
    /// Whether a sync is waiting for the disk's threads, and if so whether it is urgent.
    queued: Option<bool>,
    error: Option<String>,
}

impl Spool {
    /// For a file that has `length` bytes already. Until it is attached, all stays in memory.
    pub(super) fn new(length: u64, disk: Arc<Disk>, metrics: Arc<HostMetrics>) -> Spool {
        Spool(Arc::new(Shared {
            syncing: Mutex::new(()),
            written: Mutex::new(None),
            tail: Mutex::new(Tail { synced: length, ..Tail::default() }),
            file: OnceLock::new(),
            disk,
            metrics,
            span: tracing::Span::current(),
        }))
    }

    /// Takes its file, and saves what it has.
    pub(super) fn attach(&self, file: File) -> io::Result<()> {
        self.0.file.get_or_init(|| file);
        self.save()
    }

    /// Why the disk did not take the last write or sync.
    pub(super) fn error(&self) -> Option<String> {
        lock(&self.0.tail).error.clone()
    }

    pub(super) fn is_synced(&self) -> bool {
        lock(&self.0.tail).bytes.is_empty()
    }

    /// Writes and syncs all that it has been given, and waits for that.
    pub(super) fn save(&self) -> io::Result<()> {
        let (shared, _alone) = (&self.0, lock(&self.0.syncing));
        let file = shared.file.get().ok_or(io::ErrorKind::NotFound)?;
        let end = shared.write_out(file, &mut lock(&shared.written))?;
        if let Err(cause) = shared.metrics.sync_time.observe_closure_duration(|| file.sync_data()) {
            // The system may have dropped those pages, and would say nothing of it the next time.
            *lock(&shared.written) = None;
            return Err(shared.note_error(cause));
        }
        let mut tail = lock(&shared.tail);
        let count = (end - std::mem::replace(&mut tail.synced, end)) as usize;
        tail.bytes.drain(..count);
        tail.bytes.shrink_to(KEPT_BYTES);
        shared.metrics.unsynced_bytes.sub(count as i64);
        if tail.error.take().is_some() {
            shared.metrics.failing_replays.dec();
            shared.span.in_scope(|| tracing::info!("the replay is on the disk again"));
        }
        Ok(())
    }
}

impl Shared {
    /// Gives the file's new length.
    fn write_out(&self, mut file: &File, written: &mut Option<u64>) -> io::Result<u64> {
        let (synced, end) = {
            let tail = lock(&self.tail);
            (tail.synced, tail.synced + tail.bytes.len() as u64)
        };
        let mut at = match *written {
            Some(at) => at,
            None => file.seek(SeekFrom::Start(synced)).map_err(|cause| self.note_error(cause))?,
        };
        while *written.insert(at) < end {
            let chunk = {
                let tail = lock(&self.tail);
                let rest = &tail.bytes[(at - tail.synced) as usize..];
                rest[..rest.len().min(CHUNK_BYTES)].to_vec()
            };
            match file.write(&chunk) {
                Ok(0) => return Err(self.note_error(io::ErrorKind::WriteZero.into())),
                Ok(count) => at += count as u64,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => return Err(self.note_error(cause)),
            }
        }
        Ok(at)
    }

    fn note_error(&self, cause: io::Error) -> io::Error {
        let error = format!("cannot write the replay: {cause}");
        if lock(&self.tail).error.replace(error.clone()).is_none() {
            self.metrics.failing_replays.inc();
            let _inside = self.span.enter();
            tracing::error!("{error}; it waits in memory, and no new command is acknowledged");
        }
        cause
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let tail = lock(&self.tail);
        self.metrics.unsynced_bytes.sub(tail.bytes.len() as i64);
        self.metrics.failing_replays.sub(tail.error.is_some().into());
    }
}

/// It never fails.
impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(&self.0.tail).bytes.extend_from_slice(bytes);
        self.0.metrics.unsynced_bytes.add(bytes.len() as i64);
        Ok(bytes.len())
    }

    /// Hands a tick to the system before it is sent, so that killing the process loses none. If the
    /// disk is in trouble, the tick is left to the next sync.
    fn flush(&mut self) -> io::Result<()> {
        let (shared, is_sound) = (&self.0, lock(&self.0.tail).error.is_none());
        if let Some(file) = shared.file.get().filter(|_| is_sound)
            && let Ok(mut written) = shared.written.try_lock()
        {
            shared.disk.write_here(|| _ = shared.write_out(file, &mut written));
        }
        Ok(())
    }
}

impl SharedDisk for Spool {
    fn request_sync(&self, is_urgent: bool) -> u64 {
        let mut tail = lock(&self.0.tail);
        if !tail.bytes.is_empty() && tail.queued < Some(is_urgent) {
            tail.queued = Some(is_urgent);
            // A sync that waits must not keep the file of a match that has ended.
            let shared = Arc::downgrade(&self.0);
            self.0.disk.run(is_urgent, move || {
                let is_wanted = |shared: &Arc<Shared>| lock(&shared.tail).queued.take().is_some();
                let _ = shared.upgrade().filter(is_wanted).map(|shared| Spool(shared).save());
            });
        }
        tail.synced + tail.bytes.len() as u64
    }

    fn synced_bytes(&self) -> u64 {
        lock(&self.0.tail).synced
    }
}
