//! The built-in nodes that have one child.

use super::lanes::{LANES, Set, Statuses, lanes};
use super::{Board, Interpreter};
use crate::port::Writable;
use crate::tree::{Convert, Decorator, Duration, Flag, Node, NodeId, Word};
use crate::{In, InOut, Out, Status, Variable};

fn ticks(msec: &In<u32>) -> impl Fn(&Board<'_>) -> u32 {
    |board| board.ticks_in(board.get(msec))
}

impl Interpreter<'_> {
    #[inline(never)]
    pub(super) fn decorator(&mut self, node: &Node, decorator: &Decorator, set: Set) -> Statuses {
        let child = node.children[0];
        match decorator {
            Decorator::Map([success, failure, skip]) => {
                let result = self.tick(child, set);
                let mapped =
                    Statuses::of(*success, result.success) | Statuses::of(*failure, result.failure);
                mapped | Statuses::of(*skip, result.skipped(set)) | result.only(result.running)
            }
            Decorator::Repeat { pass, limit, count } => {
                self.repeat(node, *pass, limit, *count, set)
            }
            Decorator::RunOnce { then_skip, done } => {
                let [success, failure] = done.map(|flag| self.batch.get(flag) & set);
                let skipping =
                    self.batch.select(node, success | failure, |board| board.get(then_skip));
                let result = self.tick(child, set & !success & !failure);
                self.batch.put(done[0], result.success, Set::MAX);
                self.batch.put(done[1], result.failure, Set::MAX);
                result | Statuses { running: 0, success, failure }.only(!skipping)
            }
            Decorator::Precondition { test, otherwise } => {
                let latched = set & self.running(child);
                let open = latched | self.holding(node, test, set & !latched);
                self.batch.each(node, set & !open, |board| board.get(otherwise))
                    | self.tick(child, open)
            }
            Decorator::BlackboardCheck { a, b, equals, otherwise } => {
                let is_same = |board: &mut Board<'_>| {
                    board.try_get(a).zip(board.try_get(b)).is_some_and(|(a, b)| equals(&a, &b))
                };
                let open = self.batch.select(node, set, is_same);
                self.reset(child, set & !open);
                self.batch.each(node, set & !open, |board| board.get(otherwise))
                    | self.tick(child, open)
            }
            Decorator::Timeout { msec, until } => {
                let limit = |board: &Board<'_>| {
                    Some(ticks(msec)(board)).filter(|&ticks| ticks > 0).unwrap_or(u32::MAX)
                };
                self.start_timer(node, self.starting(node, set), *until, limit);
                let late = self.batch.due(*until, set);
                self.reset(child, late);
                let outcome = self.tick(child, set & !late) | Statuses::of(Status::Failure, late);
                self.settle(node, set, outcome)
            }
            Decorator::Delay { msec, until } => {
                self.start_timer(node, self.starting(node, set), *until, ticks(msec));
                let due = self.batch.due(*until, set);
                let outcome = self.tick(child, due) | Statuses::of(Status::Running, set & !due);
                self.settle(node, set, outcome)
            }
            Decorator::Cooldown { time, until } => {
                let open = self.batch.due(*until, set);
                self.read_duration(node, time, open);
                let result = self.tick(child, open);
                self.start_duration(node, time, *until, result.success);
                result | Statuses::of(Status::Failure, set & !open)
            }
            Decorator::MinHold { time, since, last, confirmed } => {
                self.min_hold(node, time, *since, [*last, *confirmed], set)
            }
            Decorator::Loop { queue, item, convert, if_empty, taken } => {
                let idle = set & !self.running(child);
                let empty = lanes(idle)
                    .filter(|&lane| !self.pop(node, lane, queue, item, *convert, *taken));
                let empty: Set = empty.map(|lane| 1 << lane).sum();
                let failure = self.tick(child, set & !empty).failure;
                let going = Statuses { running: set & !empty & !failure, success: 0, failure };
                let outcome = self.batch.each(node, empty, |board| board.get(if_empty)) | going;
                self.settle(node, set, outcome)
            }
            Decorator::Updated { unseen, otherwise } => {
                let busy = set & self.running(child);
                let open = busy | set & self.batch.get(*unseen);
                self.batch.put(*unseen, set & !busy, 0);
                self.tick(child, open) | Statuses::of(*otherwise, set & !open)
            }
        }
    }

    /// Notes a duration that can vary, for those who are entering the node.
    pub(super) fn read_duration(&mut self, node: &Node, duration: &Duration, set: Set) {
        for lane in lanes(self.starting(node, set)) {
            let Some(held) = duration.held else { return };
            let ticks = ticks(&duration.msec)(&self.batch.open(node, lane));
            self.batch.set_word(held, lane, ticks);
        }
    }

    pub(super) fn start_duration(
        &mut self,
        node: &Node,
        duration: &Duration,
        until: Word,
        set: Set,
    ) {
        for lane in lanes(set) {
            let end = self.batch.clock.now + self.ticks_of(node, duration, lane);
            self.batch.set_word(until, lane, end.get());
        }
    }

    fn ticks_of(&mut self, node: &Node, duration: &Duration, lane: usize) -> u32 {
        match duration.held {
            Some(held) => self.batch.word(held, lane),
            None => ticks(&duration.msec)(&self.batch.open(node, lane)),
        }
    }

    #[inline(never)]
    fn repeat(
        &mut self,
        node: &Node,
        pass: Status,
        limit: &In<i32>,
        count: Word,
        set: Set,
    ) -> Statuses {
        let child: NodeId = node.children[0];
        let (mut outcome, mut limits) = (Statuses::default(), [0i32; LANES]);
        let (mut asking, mut yielding, mut unread, mut repeated) = (set, 0, set, 0);
        // At most twice round: the second time the child starts afresh, so it yields. `repeated`
        // sees to that even if its memory is forged.
        while asking != 0 {
            lanes(asking & unread)
                .for_each(|lane| limits[lane] = self.batch.open(node, lane).get(limit));
            let has_more = |&lane: &usize| {
                limits[lane] == -1
                    || i64::from(self.batch.word(count, lane)) < i64::from(limits[lane])
            };
            let more: Set = lanes(asking).filter(has_more).map(|lane| 1 << lane).sum();
            outcome |=
                Statuses::of(pass, asking & !more) | Statuses::of(Status::Running, more & yielding);

            let was_idle = !self.running(child);
            let result = self.tick(child, more & !yielding);
            asking = result.passed(pass);
            outcome |= result.only(!asking);
            lanes(asking).for_each(|lane| {
                self.batch.set_word(count, lane, self.batch.word(count, lane).saturating_add(1))
            });
            (yielding, repeated) = (asking & (was_idle | repeated), asking);
            // A Retry reads its limit again after each failure.
            unread = if pass == Status::Failure { asking } else { 0 };
        }
        self.clear_memory(node, outcome.completed());
        outcome
    }

    fn min_hold(
        &mut self,
        node: &Node,
        time: &Duration,
        since: Word,
        [last, confirmed]: [Flag; 2],
        set: Set,
    ) -> Statuses {
        self.read_duration(node, time, set);
        let result = self.tick(node.children[0], set);
        let (answered, now) = (result.completed(), self.batch.clock.now.get());
        for lane in lanes(answered & (self.batch.get(last) ^ result.success)) {
            self.batch.set_word(since, lane, now);
        }
        self.batch.put(last, answered, result.success);
        let mut settled = 0;
        for lane in lanes(answered & (self.batch.get(confirmed) ^ result.success)) {
            let held = now.saturating_sub(self.batch.word(since, lane));
            settled |= Set::from(held >= self.ticks_of(node, time, lane)) << lane;
        }
        self.batch.put(confirmed, settled, result.success);
        Statuses { running: result.running, ..Statuses::test(answered, self.batch.get(confirmed)) }
    }

    /// Moves a queue's next item into `item`, if there is one. A variable's queue is used up; in a
    /// literal one, `taken` keeps the place.
    fn pop(
        &mut self,
        node: &Node,
        lane: usize,
        queue: &InOut<String>,
        item: &Out<Variable>,
        convert: Convert,
        taken: Word,
    ) -> bool {
        let start = self.batch.word(taken, lane) as usize;
        let mut board = self.batch.open(node, lane);
        let all = board.try_get(queue).unwrap_or_default();
        let Some(left) = all.get(start..).filter(|left| !left.is_empty()) else { return false };
        let (next, rest) = left.split_once(';').unwrap_or((left, ""));
        let value = convert(&Variable::Text(next.to_owned()));
        board.set(
            item,
            value.unwrap_or_else(|| {
                board.fault(&format!("`{next}` in the queue is not of this loop's type"))
            }),
        );
        match queue.target() {
            Some(_) => board.set(queue, rest.to_owned()),
            None => self.batch.set_word(taken, lane, (all.len() - rest.len()) as u32),
        }
        true
    }
}
