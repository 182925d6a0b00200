//! A replay's ticks and keyframes, in any order.

use std::io::{Read, Seek};
use std::sync::{Arc, Mutex};

use instep_core::{Error, Snapshot, Tick};
use instep_replay::{Frame, Header, Replay};

use crate::state::lock;

/// Finding a tick means reading from the keyframe before it, so its neighbours are kept: this many
/// in all, of which a quarter come before it.
const WINDOW_TICKS: usize = 2048;
/// Fewer, if their commands take more than this.
const WINDOW_BYTES: usize = 16 << 20;

/// A [`Replay`] on any reader.
trait AnyReplay: Send {
    fn keyframe(&mut self, tick: Tick) -> Result<Option<Snapshot>, Error>;
    fn frames_from(&mut self, tick: Tick) -> Box<dyn Iterator<Item = Result<Frame, Error>> + '_>;
}

impl<R: Read + Seek + Send> AnyReplay for Replay<R> {
    fn keyframe(&mut self, tick: Tick) -> Result<Option<Snapshot>, Error> {
        Replay::keyframe(self, tick)
    }

    fn frames_from(&mut self, tick: Tick) -> Box<dyn Iterator<Item = Result<Frame, Error>> + '_> {
        Box::new(Replay::frames_from(self, tick))
    }
}

/// Its clones read the same file, each at its own place.
#[derive(Clone)]
pub(crate) struct ReplayReader {
    replay: Arc<Mutex<dyn AnyReplay>>,
    header: Arc<Header>,
    pub(crate) last: Tick,
    /// Rising.
    pub(crate) keyframes: Vec<Tick>,
    window: Vec<Frame>,
}

impl ReplayReader {
    pub(crate) fn new(replay: Replay<impl Read + Seek + Send + 'static>) -> ReplayReader {
        let (last, keyframes) = (replay.last_tick(), replay.keyframes().collect());
        let (header, replay) = (Arc::new(replay.header().clone()), Arc::new(Mutex::new(replay)));
        ReplayReader { replay, header, last, keyframes, window: Vec::new() }
    }

    pub(crate) fn header(&self) -> &Header {
        &self.header
    }

    pub(crate) fn first(&self) -> Tick {
        self.header().first_tick()
    }

    /// The last keyframe's tick, at or before a tick.
    pub(crate) fn keyframe_before(&self, tick: Tick) -> Option<Tick> {
        self.keyframes[..self.keyframes.partition_point(|&other| other <= tick)].last().copied()
    }

    pub(crate) fn keyframe(&mut self, tick: Tick) -> Result<Snapshot, Error> {
        let found = lock(&self.replay).keyframe(tick)?.filter(|snapshot| snapshot.tick() == tick);
        found.ok_or_else(|| Error::corrupt("the index", format!("tick {tick} has no keyframe")))
    }

    /// The commands that lead to a tick after the first, and its hash.
    pub(crate) fn frame(&mut self, tick: Tick) -> Result<&Frame, Error> {
        let find = |window: &[Frame]| window.binary_search_by_key(&tick, |frame| frame.tick);
        if find(&self.window).is_err() {
            self.fill(tick)?;
        }
        let missing = |_| Error::corrupt("the replay", format!("it has no tick {tick}"));
        Ok(&self.window[find(&self.window).map_err(missing)?])
    }

    fn fill(&mut self, tick: Tick) -> Result<(), Error> {
        let from = Tick::new(tick.get().saturating_sub(WINDOW_TICKS as u32 / 4));
        let mut bytes = 0;
        self.window.clear();
        for frame in lock(&self.replay).frames_from(from).take(WINDOW_TICKS) {
            let frame = match frame {
                Err(_) if self.window.last().is_some_and(|last| last.tick >= tick) => break,
                other => other?,
            };
            if bytes > WINDOW_BYTES {
                if frame.tick > tick {
                    break;
                }
                (self.window, bytes) = (Vec::new(), 0);
            }
            bytes += frame.inputs.iter().map(|i| size_of_val(i) + i.bytes().len()).sum::<usize>();
            self.window.push(frame);
        }
        Ok(())
    }
}
