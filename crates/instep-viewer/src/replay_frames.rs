//! Frames from a replay: played by the game if it fits, and otherwise from the keyframes.

use instep_core::{Error, Snapshot, Tick};

use crate::cursor::{Cursor, Progress};
use crate::frame::{Frame, FrameRequest};
use crate::replay_reader::ReplayReader;

pub(crate) struct ReplayFrames {
    reader: ReplayReader,
    cursor: Option<Cursor>,
    /// Without a cursor, the keyframe that was shown last.
    keyframe: Option<Snapshot>,
}

impl ReplayFrames {
    pub(crate) fn new(reader: ReplayReader, cursor: Option<Cursor>) -> ReplayFrames {
        ReplayFrames { reader, cursor, keyframe: None }
    }

    pub(crate) fn frame(&mut self, request: &FrameRequest) -> Frame {
        let mut frame = Frame::default();
        frame.tick = Tick::new(request.tick).min(self.reader.last).max(self.reader.first());
        if request.tick > self.reader.last.get() {
            frame.notices.push(format!("The recorded ticks end at {}.", self.reader.last));
        }
        if let Err(error) = self.add_state(&mut frame, request) {
            frame
                .notices
                .push(format!("The state at tick {} cannot be shown: {error}.", frame.tick));
            frame.add_missing_side();
        }
        if frame.reached.is_none() {
            self.add_record(&mut frame);
        }
        frame
    }

    fn add_state(&mut self, frame: &mut Frame, request: &FrameRequest) -> Result<(), Error> {
        let Some(cursor) = &mut self.cursor else {
            let Some(tick) = self.reader.keyframe_before(frame.tick) else {
                frame.add_missing_side();
                return Ok(());
            };
            let known = self.keyframe.take().filter(|state| state.tick() == tick);
            let state = known.map_or_else(|| self.reader.keyframe(tick), Ok)?;
            frame.add_side(self.keyframe.insert(state), None, request);
            return Ok(());
        };
        match cursor.advance(&mut self.reader, frame.tick)? {
            Progress::Reached(tick) => {
                frame.reached = Some(tick);
                return Ok(());
            }
            Progress::Stopped(cause) => frame.notices.push(cause),
            Progress::Arrived => {}
        }
        let view = cursor.view();
        (frame.tick, frame.hash) = (view.tick(), Some(view.hash()));
        frame.notices.extend(cursor.notice.clone());
        frame.add_side(&view.snapshot(), Some(view), request);
        frame.set_events(view);
        Ok(())
    }

    /// Adds the commands of the frame's tick, and holds its hash against the recorded one.
    pub(crate) fn add_record(&mut self, frame: &mut Frame) {
        let (header, tick) = (self.reader.header(), frame.tick);
        let (schema, mut recorded) = (header.schema().clone(), header.first_hash());
        if tick != header.first_tick() {
            let Ok(found) = self.reader.frame(tick) else { return };
            frame.set_commands(&schema, &found.inputs);
            recorded = found.hash;
        }
        if *frame.hash.get_or_insert(recorded) != recorded {
            frame.notices.push(format!(
                "This is not the recorded state: the replay has the hash {recorded} here, and this \
                 build makes another. `verify` finds the first tick that differs."
            ));
        }
    }
}
