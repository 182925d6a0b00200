//! The ticks that have come from the server and are not yet run.

use std::collections::VecDeque;
use std::time::Duration;

use instep_core::Tick;

use super::playout::Playout;
use crate::Farewell;
use crate::protocol::Frame;
use crate::tick_log::tick_weight;

#[derive(Default)]
pub(super) struct FrameQueue {
    frames: VecDeque<Frame>,
    bytes: usize,
    /// The next frame to come; none while frames are of no use.
    expected: Option<Tick>,
    /// The same on the live lane, which datagrams can overtake.
    expected_live: Tick,
    /// Frames up to here were late through no fault of the network.
    backlog: Tick,
    is_caught_up: bool,
    playout: Playout,
    /// When the last frame that was run was due, by our clock.
    last_run_at: Duration,
}

impl FrameQueue {
    /// Drops all frames, and ignores those that come.
    pub(super) fn halt(&mut self) {
        self.frames.clear();
        (self.bytes, self.expected, self.is_caught_up) = (0, None, false);
    }

    /// Takes the frames after a tick. The server is at `head`.
    pub(super) fn follow(&mut self, tick: Tick, head: Tick) {
        self.halt();
        (self.expected, self.expected_live, self.backlog) = (Some(tick + 1), tick + 1, head);
    }

    pub(super) fn is_halted(&self) -> bool {
        self.expected.is_none()
    }

    /// Checks a frame that came on the live lane, which loses none.
    pub(super) fn check_order(&mut self, tick: Tick) -> Result<(), Farewell> {
        if !self.is_halted() && (tick != self.expected_live || tick.get() == u32::MAX) {
            return Err(Farewell::out_of_turn("tick"));
        }
        self.expected_live = tick + 1;
        Ok(())
    }

    /// Takes a frame if it is the next. If it also shows how long a frame takes to come, gives how
    /// much too late for the buffer it came.
    pub(super) fn push(
        &mut self,
        now: Duration,
        frame: Frame,
        max_buffer: Duration,
    ) -> Option<Duration> {
        let (tick, due_micros) = (frame.tick, frame.due_micros);
        if self.expected != Some(tick) || tick.get() == u32::MAX {
            return None;
        }
        self.expected = Some(tick + 1);
        self.bytes += tick_weight(&frame.inputs);
        self.frames.push_back(frame);
        (tick > self.backlog).then(|| {
            let time = self.playout.time_for(due_micros).filter(|_| self.is_caught_up);
            self.playout.observe(now, due_micros, max_buffer);
            now.saturating_sub(time.unwrap_or(now))
        })
    }

    /// The newest frame that has come, or 0 while frames are of no use.
    pub(super) fn newest(&self) -> Tick {
        Tick::new(self.expected.map_or(0, |next| next.get().saturating_sub(1)))
    }

    pub(super) fn playout_delay(&self) -> Option<i64> {
        self.playout.delay()
    }

    /// When the next frame is to be run, if it has come.
    pub(super) fn next_time(&self) -> Option<Duration> {
        Some(self.playout.time_for(self.frames.front()?.due_micros).unwrap_or_default())
    }

    /// The next frame for a state at `tick`, if it is due, or is of a tick up to `wanted`.
    pub(super) fn pop(&mut self, now: Duration, tick: Tick, wanted: Tick) -> Option<Frame> {
        let Some(time) = self.next_time().filter(|&time| time <= now || tick < wanted) else {
            self.is_caught_up |= tick >= self.backlog;
            return None;
        };
        self.last_run_at = time;
        self.frames.pop_front().inspect(|frame| self.bytes -= tick_weight(&frame.inputs))
    }

    /// How far `now` is on the way to the next tick, from 0 to 1.
    pub(super) fn fraction(&self, now: Duration, period: Duration) -> f32 {
        let since = now.saturating_sub(self.last_run_at);
        if !self.is_caught_up || since >= period { 1.0 } else { since.div_duration_f32(period) }
    }

    pub(super) fn is_caught_up(&self) -> bool {
        self.is_caught_up
    }

    pub(super) fn len(&self) -> usize {
        self.frames.len()
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn buffer(&self) -> Duration {
        self.playout.buffer()
    }
}
