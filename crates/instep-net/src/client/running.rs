//! A client's work: loading a state, running ticks, and answering a relay.

use std::time::Duration;

use instep_core::engine::decode;
use instep_core::{Error, Fingerprint, Schema, Snapshot, Tick, View};
use instep_replay::MAX_ASSET_BYTES;
use instep_replay::wire::{PackedSetup, pack_snapshot, unpack, unpack_snapshot};

use super::session::{Connection, Session};
use super::{ClientEvent, FieldPath, Local};
use crate::log::{Entry, Keyframe, Log, tick_weight};
use crate::outbox::Outbox;
use crate::protocol::{FAULTED, Frame, Parcel, ToServer, digest, tidy};
use crate::{Farewell, Reason};

/// Silence is looked for this often.
const IDLE_WAIT: Duration = Duration::from_millis(50);
/// The ticks that lead up to evidence start from a new keyframe once they take this much memory.
const KEYFRAME_WEIGHT: u64 = 2 << 20;
/// A resumed relay can ask again for the hashes of this many ticks that it had agreed.
const REPORTED_AGAIN_TICKS: u32 = 2000;

fn refusal(error: Error) -> Farewell {
    match error {
        Error::Incompatible(_) | Error::Asset(_) | Error::Build(_) => {
            Farewell::new(Reason::Incompatible, error)
        }
        _ => Farewell::protocol(format!("what the server sent does not load: {error}")),
    }
}

impl Session {
    pub(super) fn step(&mut self, now: Duration, local: &mut dyn Local) -> bool {
        if let Some((tick, right)) = self.verdict.take() {
            self.bear_witness(local, tick, right);
        }
        let Some(mut link) = self.connection.take() else { return false };
        let is_silent = now.saturating_sub(link.heard_at) > self.config.silence;
        let worked = self.work(&mut link, now, local);
        self.connection = Some(link);
        match worked {
            Err(why) => self.give_up(why),
            Ok(false) if is_silent => {
                self.lose(Farewell::new(Reason::Silent, "the server has fallen silent"))
            }
            Ok(has_ticked) => return has_ticked,
        }
        false
    }

    fn work(
        &mut self,
        link: &mut Connection,
        now: Duration,
        local: &mut dyn Local,
    ) -> Result<bool, Farewell> {
        if let Some(ask) = link.summons.take() {
            let state = self.witness.as_ref().and_then(|witness| witness.state.as_ref());
            answer(&mut self.outbox, ask, state, false);
        }
        if let Some(packed) = link.setup.take_if(|_| link.is_welcomed) {
            self.take_setup(&packed, local).map_err(refusal)?;
        }
        self.answer_asks(link, local);
        let is_awaited = |(epoch, _): &mut (u32, _)| link.awaited.is_some() && *epoch == link.epoch;
        if let Some((_, packed)) = link.snapshot.take_if(is_awaited) {
            self.restore(link, packed, local).map_err(refusal)?;
            // The host gets to see the new state before any tick is run on it.
            return Ok(false);
        }
        let time = link.frames.front().and_then(|frame| link.playout.time_for(frame.due_micros));
        let Some(frame) = link.frames.pop_front_if(|_| link.is_running && time <= Some(now)) else {
            link.is_level |=
                link.is_running && self.log.as_ref().is_some_and(|log| log.head() >= link.backlog);
            return Ok(false);
        };
        link.frame_bytes -= tick_weight(&frame.inputs);
        link.last_run_at = time.unwrap_or_default();
        self.run(link, frame, local);
        self.answer_asks(link, local);
        Ok(true)
    }

    fn take_setup(&mut self, packed: &[u8], local: &dyn Local) -> Result<(), Error> {
        let bytes = unpack(packed, MAX_ASSET_BYTES)?;
        let (schema, setup): (Vec<u8>, PackedSetup) =
            decode(&bytes).map_err(|cause| Error::corrupt("the Setup", cause))?;
        let known = || self.hello.assets.iter().zip(&self.config.assets);
        let find = |wanted: Fingerprint| {
            known().find(|(had, _)| had.matches(wanted)).map(|(_, bytes)| bytes.to_vec())
        };
        let setup = setup.unpack(find)?;
        if self.welcome.as_ref().map(|welcome| welcome.setup) != Some(setup.fingerprint()) {
            return Err(Error::corrupt("the Setup", "it is not the one that the server named"));
        }
        local.schema(&setup)?.admit(&Schema::from_bytes(&schema)?, "the server")?;
        self.hello.setup = Some(setup.fingerprint());
        self.setup = Some(setup);
        Ok(())
    }

    fn restore(
        &mut self,
        link: &mut Connection,
        packed: Vec<u8>,
        local: &mut dyn Local,
    ) -> Result<(), Error> {
        let snapshot = unpack_snapshot(&packed)?;
        let (tick, hash, is_first) = (snapshot.tick(), snapshot.hash(), self.log.is_none());
        let setup = self.setup.as_ref().filter(|_| link.awaited.take() == Some(tick));
        local.load(
            snapshot,
            setup.ok_or_else(|| Error::corrupt("the snapshot", "it is out of turn"))?,
        )?;
        self.log = Some(Log::new(Keyframe { tick, hash, packed: packed.into() }));
        self.over_at.take_if(|over_at| *over_at > self.settled);
        (self.settled, self.history, link.is_running) = (tick, Default::default(), true);
        self.outbox.push(&ToServer::Ready { epoch: link.epoch });
        if let Some(welcome) = self.welcome.as_ref().filter(|_| is_first) {
            self.tell(ClientEvent::Joined { role: welcome.role, tick });
        } else if self.has_diverged {
            self.resyncs += 1;
            self.tell(ClientEvent::Repaired { tick });
        }
        (self.has_diverged, self.fault) = (false, None);
        Ok(())
    }

    fn run(&mut self, link: &mut Connection, frame: Frame, local: &mut dyn Local) {
        let (Frame { tick, hash: right, inputs, .. }, epoch) = (frame, link.epoch);
        let fault = local.run(&inputs).err().map(|fault| tidy(&fault.to_string()));
        if fault.is_none() {
            self.run_drill(tick, local);
        }
        let (Some(view), Some(log)) = (local.view(), &mut self.log) else { return };
        let hash = if fault.is_some() { FAULTED } else { view.hash() };
        log.push(Entry { inputs: inputs.into(), hash: Some(hash), due: Duration::ZERO });
        self.outbox.push(&match fault.clone() {
            Some(text) => ToServer::Fault { epoch, tick, text },
            None => ToServer::Report { epoch, tick, hash },
        });
        if fault.is_some() || right.is_some_and(|right| right != hash) {
            link.halt();
            (self.has_diverged, self.witness, self.fault) = (true, None, fault);
            return right.into_iter().for_each(|right| self.bear_witness(local, tick, right));
        }
        match right {
            Some(_) => self.settled = tick,
            None => self.history.keep(view, self.settled, self.config.history_bytes),
        }
        if log.weight_after(log.base(tick)) > KEYFRAME_WEIGHT {
            log.add_keyframe(Keyframe::of(&view.snapshot()));
        }
        log.trim(Tick::new(self.settled.get().saturating_sub(REPORTED_AGAIN_TICKS)));
    }

    fn run_drill(&mut self, tick: Tick, local: &mut dyn Local) {
        // One a tick, since two steps on one field could undo each other.
        let Some(place) = self.drills.iter().position(|(from, _)| *from <= tick) else { return };
        let (_, choose) = self.drills.remove(place);
        let damage = damage(local, &*choose);
        self.tell(ClientEvent::Drilled { tick, damage });
    }

    fn answer_asks(&mut self, link: &mut Connection, local: &dyn Local) {
        let Some(view) = local.view() else { return };
        let is_ripe =
            |&mut (_, tick, _): &mut (u32, Tick, bool)| tick <= view.tick() || !link.is_running;
        for (ask, tick, is_for_digest) in link.asks.extract_if(.., is_ripe) {
            let kept = self.history.at_or_after(tick).filter(|state| state.tick() == tick);
            let is_present = kept.is_none() && tick == view.tick() && link.is_running;
            let present = is_present.then(|| view.snapshot());
            answer(&mut self.outbox, ask, kept.or(present.as_ref()), is_for_digest);
        }
    }

    pub(super) fn time_to_wait(&self, now: Duration) -> Duration {
        let link = self.connection.as_ref().filter(|link| link.is_running);
        let next =
            link.and_then(|link| Some(link.playout.time_for(link.frames.front()?.due_micros)));
        next.map_or(IDLE_WAIT, |time| time.unwrap_or_default().saturating_sub(now).min(IDLE_WAIT))
    }

    pub(super) fn fraction(&self, now: Duration) -> f32 {
        let Some(link) = self.connection.as_ref().filter(|link| link.is_level) else { return 1.0 };
        let since = now.saturating_sub(link.last_run_at);
        if since >= self.period { 1.0 } else { since.div_duration_f32(self.period) }
    }
}

fn answer(outbox: &mut Outbox, ask: u32, state: Option<&Snapshot>, is_for_digest: bool) {
    match state {
        None => outbox.push(&ToServer::Lack { ask }),
        Some(state) if is_for_digest => {
            outbox.push(&ToServer::Digest { ask, digest: digest(state) })
        }
        Some(state) => outbox.push_parcel(Parcel::Answer { ask }, pack_snapshot(state).into()),
    }
}

fn damage(
    local: &mut dyn Local,
    choose: &dyn Fn(&View) -> Option<FieldPath>,
) -> Result<FieldPath, Error> {
    let none = || Error::Invalid("the game names no field to damage".to_owned());
    let view = local.view().ok_or_else(none)?;
    let field = choose(view).ok_or_else(none)?;
    let (mut snapshot, setup) = (view.snapshot(), view.setup().clone());
    snapshot.nudge(field.id, &field.path)?;
    local.load(snapshot, &setup)?;
    Ok(field)
}
