//! A replay file in memory, which outlives the server that writes it.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Default)]
struct File {
    bytes: Vec<u8>,
    synced: usize,
}

#[derive(Clone, Default)]
pub(super) struct Disk(Arc<Mutex<File>>);

impl Disk {
    fn lock(&self) -> MutexGuard<'_, File> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn read_from(&self, offset: usize) -> Vec<u8> {
        self.lock().bytes.get(offset..).unwrap_or_default().to_vec()
    }

    pub(super) fn sync(&self) -> io::Result<()> {
        let mut file = self.lock();
        file.synced = file.bytes.len();
        Ok(())
    }

    pub(super) fn truncate(&self, length: usize) {
        let mut file = self.lock();
        file.bytes.truncate(length);
        file.synced = file.synced.min(length);
    }

    /// The file keeps its length, and what was not synced becomes zeros.
    pub(super) fn cut_power(&self) {
        let File { bytes, synced } = &mut *self.lock();
        bytes[*synced..].fill(0);
    }
}

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.lock().bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
