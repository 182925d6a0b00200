//! The oracle's controls.

use instep_behavior::Status::{self, Failure, Running, Skipped, Success};

use super::{Kind, Node, Number, World, is_completed, other, threshold};

impl Node {
    pub(super) fn control(&mut self, world: &mut World) -> Option<Status> {
        let count = self.children.len();
        Some(match self.kind.clone() {
            Kind::Sequence { on, yields } => match self.advance(on, yields, count, world) {
                Running => Running,
                status => self.finish(status, world),
            },
            Kind::SequenceWithMemory => match self.advance(Success, true, count, world) {
                Running => Running,
                Failure => {
                    self.children[self.memory.cursor..].iter_mut().for_each(|c| c.reset(world));
                    Failure
                }
                status => self.finish(status, world),
            },
            Kind::Reactive { on } => self.reactive(on, world),
            Kind::Parallel { successes, failures } => self.parallel(successes, failures, world),
            Kind::ParallelAll(failures) => self.parallel_all(failures, world),
            Kind::IfThenElse => {
                if self.memory.chosen.is_none() {
                    self.memory.chosen = match self.children[0].tick(world) {
                        Running => return Some(Running),
                        Success => Some(1),
                        Failure if count == 3 => Some(2),
                        Failure => return Some(self.finish(Failure, world)),
                        Skipped => panic!("no tree here skips a condition"),
                    };
                }
                self.branch(self.memory.chosen?, world)
            }
            Kind::WhileDoElse => match self.ask(0, world) {
                Running => Running,
                Success => {
                    self.children[2..].iter_mut().for_each(|child| child.reset(world));
                    self.branch(1, world)
                }
                Failure => {
                    self.children[1].reset(world);
                    if count == 3 { self.branch(2, world) } else { self.finish(Failure, world) }
                }
                Skipped => panic!("no tree here skips a condition"),
            },
            Kind::TryCatch { .. } => {
                if !self.memory.is_latched {
                    match self.advance(Success, false, count - 1, world) {
                        Running => return Some(Running),
                        Failure => self.reset_children(world),
                        status => return Some(self.finish(status, world)),
                    }
                    self.memory.is_latched = true;
                }
                if self.branch(count - 1, world) == Running { Running } else { Failure }
            }
            Kind::Switch(variable, cases) => {
                let pick = cases.iter().position(|&case| case == world.values[variable]);
                let pick = pick.unwrap_or(cases.len());
                if let Some(old) = self.memory.chosen.take().filter(|&old| old != pick) {
                    self.children[old].reset(world);
                }
                let status = self.children[pick].tick(world);
                self.memory.chosen = (status == Running).then_some(pick);
                if is_completed(status) { self.finish(status, world) } else { status }
            }
            Kind::Interrupter(poll) => self.interrupter(poll, world),
            _ => return None,
        })
    }

    /// Moves the cursor over the first `count` children.
    fn advance(&mut self, on: Status, yields: bool, count: usize, world: &mut World) -> Status {
        if self.stored.is_none() {
            self.memory.skips = 0;
        }
        while self.memory.cursor < count {
            let child = &mut self.children[self.memory.cursor];
            let was_idle = child.stored.is_none();
            let status = child.tick(world);
            if status == Running || status == other(on) {
                return status;
            }
            self.memory.cursor += 1;
            if status == Skipped {
                self.memory.skips += 1;
            } else if yields && was_idle && self.memory.cursor < count {
                return Running;
            }
        }
        if self.memory.skips == count { Skipped } else { on }
    }

    fn reactive(&mut self, on: Status, world: &mut World) -> Status {
        let (count, mut skips) = (self.children.len(), 0);
        for index in 0..count {
            match self.children[index].tick(world) {
                Running => {
                    (0..count).filter(|&i| i != index).for_each(|i| self.children[i].reset(world));
                    return Running;
                }
                Skipped => {
                    self.children[index].reset(world);
                    skips += 1;
                }
                status if status != on => return self.finish(status, world),
                _ => {}
            }
        }
        self.finish(if skips == count { Skipped } else { on }, world)
    }

    /// Ticks a child unless it has completed, and says whether it was skipped.
    fn tick_uncompleted(&mut self, index: usize, world: &mut World) -> bool {
        if self.memory.completed.contains_key(&index) {
            return false;
        }
        let status = self.children[index].tick(world);
        self.memory.completed.extend(is_completed(status).then_some((index, status)));
        status == Skipped
    }

    fn tally(&self, wanted: Status) -> usize {
        self.memory.completed.values().filter(|&&status| status == wanted).count()
    }

    fn parallel(&mut self, successes: i64, failures: i64, world: &mut World) -> Status {
        let (count, mut skips) = (self.children.len(), 0);
        let (needed, fatal) = (threshold(successes, count), threshold(failures, count));
        for index in 0..count {
            skips += usize::from(self.tick_uncompleted(index, world));
            if successes == -1 && skips == count {
                return Skipped;
            } else if self.tally(Success) + if successes < 0 { skips } else { 0 } >= needed {
                return self.finish(Success, world);
            } else if count - self.tally(Failure) < needed || self.tally(Failure) == fatal {
                return self.finish(Failure, world);
            }
        }
        if skips == count { Skipped } else { Running }
    }

    fn parallel_all(&mut self, failures: i64, world: &mut World) -> Status {
        let count = self.children.len();
        let skips = (0..count).filter(|&index| self.tick_uncompleted(index, world)).count();
        if skips == count {
            Skipped
        } else if skips + self.memory.completed.len() == count {
            self.finish((self.tally(Failure) < threshold(failures, count)).into(), world)
        } else {
            Running
        }
    }

    fn interrupter(&mut self, poll: Number, world: &mut World) -> Status {
        if !self.is_running() {
            self.memory.ticks = world.ticks(poll);
        }
        let is_acting = self.children[1].is_running();
        if !is_acting || self.children[0].is_running() || self.has_elapsed(world) {
            match self.ask(0, world) {
                Success => {
                    if is_acting {
                        self.children[1].halt_below(world);
                        self.children[1].wipe();
                    }
                    return self.finish(Failure, world);
                }
                Running if !is_acting => return Running,
                Running => {}
                Failure | Skipped => self.memory.since = Some(world.now),
            }
        }
        self.branch(1, world)
    }
}
