//! What only a predicting peer is sent: how long its commands take to come, other players' commands
//! ahead of their ticks, and datagrams.

use std::time::Duration;

use instep_core::Tick;

use super::previews::Previews;
use super::progress::Progress;
use crate::datagram::{Repeats, Room};
use crate::limits::RateLimit;
use crate::protocol::{Frame, Preview, TickDatagram, ToClient};
use crate::tick_log::weight;
use crate::trips::LongestTrip;
use crate::{Farewell, Limits, MAX_DATAGRAM_BYTES};

/// Probes and datagrams are counted over this long, since an outage delivers many at once.
const RATE_SECONDS: u32 = 10;
/// A datagram repeats this many frames at most. A longer gap waits for the live lane.
const MAX_FRAMES: usize = 8;
/// The bytes of a frame and of a preview, without their inputs.
const FRAME_BYTES: usize = 25;
const PREVIEW_BYTES: usize = 8;

#[derive(Default)]
pub(super) struct FastPath {
    rate: RateLimit,
    /// The newest probe. Only a peer that predicts sends any.
    probe: Option<u64>,
    trip: LongestTrip,
    /// The serial numbers of the last previews that went on the live lane, and in a datagram.
    previewed: u64,
    previewed_in_datagram: u64,
    /// The newest frame that it has, and in which epoch. None until a datagram of its own has shown
    /// that its transport carries them.
    received: Option<(u32, Tick)>,
    /// The same of the newest frame that went in a datagram.
    repeated: (u32, Tick),
    repeats: Repeats,
}

impl FastPath {
    pub(super) fn is_predicting(&self) -> bool {
        self.probe.is_some()
    }

    /// Counts a probe or a datagram of this length.
    pub(super) fn count(
        &mut self,
        now: Duration,
        bytes: usize,
        limits: &Limits,
    ) -> Result<(), Farewell> {
        let (most, span) = (limits.datagrams_per_second, Duration::from_secs(RATE_SECONDS.into()));
        if bytes > MAX_DATAGRAM_BYTES
            || !self.rate.take(now, most.saturating_mul(RATE_SECONDS), span)
        {
            return Err(Farewell::limit(format!(
                "datagrams and probes are limited to {most} a second, of {MAX_DATAGRAM_BYTES} bytes"
            )));
        }
        Ok(())
    }

    /// Only a probe's first copy counts. Now and then that gives a trip to tell the peer of.
    pub(super) fn take_probe(&mut self, now: Duration, sent_micros: u64) -> Option<ToClient> {
        if self.probe >= Some(sent_micros) {
            return None;
        }
        self.probe = Some(sent_micros);
        self.trip.add(now, sent_micros).map(|micros| ToClient::Trip { micros })
    }

    pub(super) fn acknowledge(&mut self, epoch: u32, tick: Tick) {
        let before = self.received.filter(|&(its, _)| its == epoch);
        self.received = before.max(Some((epoch, tick)));
    }

    /// The next preview for the live lane. `seat` is none for a peer that gets no previews.
    pub(super) fn take_preview(
        &mut self,
        previews: &Previews,
        seat: Option<u8>,
    ) -> Option<Preview> {
        let next = previews.after(self.previewed, seat?).next();
        self.previewed = next.map_or(previews.newest(), |(serial, _)| *serial);
        next.map(|(_, preview)| preview.clone())
    }

    /// A datagram, if one is due. It holds only frames that the live lane has taken too.
    pub(super) fn take_datagram(
        &mut self,
        (now, period): (Duration, Duration),
        progress: &Progress,
        frame: impl Fn(Tick) -> Option<Frame>,
        (previews, seat): (&Previews, Option<u8>),
        accepted: u32,
    ) -> Option<TickDatagram> {
        // A peer that is not level gains nothing by them, and needs its link to get there.
        if !progress.is_running() || !progress.is_caught_up() {
            return None;
        }
        let (epoch, newest, (its_epoch, received)) =
            (progress.epoch(), progress.sent(), self.received?);
        let received =
            progress.reported().max(if its_epoch == epoch { received } else { Tick::new(0) });
        let after = |serial| seat.into_iter().flat_map(move |seat| previews.after(serial, seat));
        let has_news = (newest > received && self.repeated != (epoch, newest))
            || after(self.previewed_in_datagram).next().is_some();
        (self.repeated, self.previewed_in_datagram) = ((epoch, newest), previews.newest());
        if !self.repeats.take(now, period, has_news, newest <= received) {
            return None;
        }

        // The newest matter most, since the peer has had more chances at the others.
        let (mut room, skipped) =
            (Room::new(), self.repeats.take_skipped(now, period, newest.get().into()));
        let mut frames: Vec<Frame> = (received.get().max(skipped as u32)..newest.get())
            .rev()
            .take(MAX_FRAMES)
            .map_while(|before| frame(Tick::new(before + 1)))
            .take_while(|it| room.take(FRAME_BYTES + it.inputs.iter().map(weight).sum::<usize>()))
            .collect();
        frames.reverse();
        let previews: Vec<Preview> = after(0)
            .rev()
            .take_while(|(_, preview)| room.take(PREVIEW_BYTES + weight(&preview.input)))
            .map(|(_, preview)| preview.clone())
            .collect();
        let is_empty = frames.is_empty() && previews.is_empty();
        (!is_empty).then_some(TickDatagram { epoch, accepted, frames, previews })
    }

    pub(super) fn next_repeat(&self, now: Duration) -> Option<Duration> {
        self.repeats.next_after(now)
    }
}
