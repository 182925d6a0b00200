//! The oracle's decorators and timers.

use instep_behavior::Status::{self, Failure, Running, Skipped, Success};

use super::{Kind, Node, Number, World, is_completed, other};

impl Node {
    pub(super) fn timed(&mut self, msec: Number, world: &mut World) -> Status {
        if !self.is_running() {
            (self.memory.since, self.memory.ticks) = (Some(world.now), world.ticks(msec));
        }
        match (&self.kind, self.has_elapsed(world)) {
            (Kind::Sleep(_), true) => Success,
            (Kind::Sleep(_) | Kind::Delay(_), false) => Running,
            (Kind::Timeout(_), true) if self.memory.ticks > 0 => self.finish(Failure, world),
            _ => self.ask(0, world),
        }
    }

    pub(super) fn decorator(&mut self, world: &mut World) -> Status {
        match self.kind.clone() {
            Kind::Inverter => self.map(other, world),
            Kind::Force(forced) => self.map(|_| forced, world),
            Kind::SubTree => self.ask(0, world),
            Kind::Until(end) => {
                if self.ask(0, world) == end {
                    end
                } else {
                    Running
                }
            }
            Kind::Repeat { on, limit } => self.repeat(on, limit, world),
            Kind::RunOnce { then_skip } => match self.memory.result {
                Some(_) if then_skip => Skipped,
                Some(result) => result,
                None => {
                    let status = self.ask(0, world);
                    self.memory.result = is_completed(status).then_some(status);
                    status
                }
            },
            Kind::Precondition(test, otherwise) => {
                if !self.memory.is_latched && !world.holds(test) {
                    return otherwise;
                }
                let status = self.ask(0, world);
                self.memory.is_latched = status == Running;
                status
            }
            Kind::Cooldown(msec) => {
                if !self.is_running() {
                    if !self.has_elapsed(world) {
                        return Failure;
                    }
                    (self.memory.since, self.memory.ticks) = (None, world.ticks(msec));
                }
                let status = self.ask(0, world);
                self.memory.since = (status == Success).then_some(world.now);
                status
            }
            Kind::MinHold(msec) => self.min_hold(msec, world),
            Kind::Loop { items, value, if_empty } => {
                if self.stored.is_none() {
                    self.memory.cursor = 0;
                }
                if !self.children[0].is_running() {
                    let Some(&item) = items.get(self.memory.cursor) else { return if_empty };
                    self.memory.cursor += 1;
                    world.write(value, item);
                }
                if self.ask(0, world) == Failure { Failure } else { Running }
            }
            Kind::Updated(variable, otherwise) => {
                if !self.memory.is_latched && !self.look(variable, world) {
                    return otherwise;
                }
                let status = self.ask(0, world);
                self.memory.is_latched = status == Running;
                status
            }
            _ => unreachable!("the rest are leaves and controls"),
        }
    }

    fn map(&mut self, change: impl Fn(Status) -> Status, world: &mut World) -> Status {
        let status = self.ask(0, world);
        if is_completed(status) { change(status) } else { status }
    }

    fn repeat(&mut self, on: Status, port: Number, world: &mut World) -> Status {
        let mut limit = world.read(port);
        while self.memory.count < limit || limit == -1 {
            let was_idle = self.children[0].stored.is_none();
            let status = self.ask(0, world);
            if status != on {
                self.memory.count = if is_completed(status) { 0 } else { self.memory.count };
                return status;
            }
            self.memory.count += 1;
            limit = if on == Failure { world.read(port) } else { limit };
            if was_idle && (self.memory.count < limit || limit == -1) {
                return Running;
            }
        }
        self.memory.count = 0;
        on
    }

    fn min_hold(&mut self, msec: Number, world: &mut World) -> Status {
        if !self.is_running() {
            self.memory.ticks = world.ticks(msec);
        }
        let status = self.ask(0, world);
        if !is_completed(status) {
            return status;
        }
        if status != self.memory.result.unwrap_or(Failure) {
            (self.memory.result, self.memory.since) = (Some(status), Some(world.now));
        }
        if self.has_elapsed(world) {
            self.memory.is_on = status == Success;
        }
        self.memory.is_on.into()
    }
}
