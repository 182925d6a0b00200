//! The built-in nodes that have several children.

use super::Interpreter;
use super::lanes::{LANES, Set, Statuses, lanes};
use crate::tree::{Case, Composite, Cursor, Duration, Flag, Node, NodeId, Word};
use crate::{In, Status, Variable};

/// A count of children. A negative one is counted back from all of them.
pub(crate) fn threshold(given: i32, children: usize) -> i64 {
    if given < 0 { (children as i64 + i64::from(given) + 1).max(0) } else { given.into() }
}

impl<'b> Interpreter<'b> {
    /// Sequence, Fallback and their kin, over `children`.
    pub(super) fn chain(
        &mut self,
        node: &Node,
        children: &[NodeId],
        pass: Status,
        cursor: &Cursor,
        all_skipped: Flag,
        set: Set,
    ) -> Statuses {
        let (flags, is_lasting) = match cursor {
            Cursor::Running => (None, false),
            Cursor::Yielding(flags) => (Some(flags), false),
            Cursor::Lasting(flags) => (Some(flags), true),
        };
        let resuming = |interpreter: &Self, index: usize| match flags {
            Some(flags) => interpreter.batch.get(flags[index]) & set,
            None => interpreter.running(children[index]) & set,
        };
        let mut here = (1..children.len()).fold(set, |first, index| first & !resuming(self, index));
        let mut skipped = self.starting(node, here) | self.batch.get(all_skipped) & set;
        let (mut outcome, mut yielded, mut placed) = (Statuses::default(), 0, here);
        for (index, &child) in children.iter().enumerate() {
            // Only forged memory has an agent resume at two children.
            here |= resuming(self, index) & !placed;
            placed |= here;
            let was_idle = !self.running(child);
            let result = self.tick(child, here);
            let stopped = result.running | result.passed(pass.opposite());
            outcome |= result.only(stopped);
            skipped &= !result.completed();
            here &= !stopped;
            if let Some(flags) = flags {
                if index > 0 {
                    self.batch.put(
                        flags[index],
                        set,
                        yielded | if is_lasting { stopped } else { result.running },
                    );
                }
                yielded =
                    if index + 1 < children.len() { result.passed(pass) & was_idle } else { 0 };
                outcome.running |= yielded;
                here &= !yielded;
            }
        }
        if all_skipped != Flag::NEVER {
            self.batch.put(all_skipped, set, skipped & outcome.running);
        }
        outcome | Statuses::of(pass, here & !skipped)
    }

    pub(super) fn reactive(&mut self, node: &Node, pass: Status, set: Set) -> Statuses {
        let (mut outcome, mut here, mut passed) = (Statuses::default(), set, 0);
        for &child in &node.children {
            // Children before an agent's stop have just completed, so only later ones can be running.
            self.reset(child, set & !here);
            let result = self.tick(child, here);
            let stopped = result.running | result.passed(pass.opposite());
            outcome |= result.only(stopped);
            passed |= result.passed(pass);
            here &= !stopped;
        }
        outcome | Statuses::of(pass, here & passed)
    }

    #[inline(never)]
    pub(super) fn control(&mut self, node: &'b Node, control: &Composite, set: Set) -> Statuses {
        match control {
            Composite::Parallel { successes, failures, done } => {
                self.parallel(node, [successes, failures], done, set)
            }
            Composite::ParallelAll { failures, done } => {
                self.parallel_all(node, failures, done, set)
            }
            Composite::IfThenElse => self.if_then_else(node, set),
            Composite::WhileDoElse => self.while_do_else(node, set),
            Composite::TryCatch { all_skipped, .. } => self.try_catch(node, *all_skipped, set),
            Composite::Switch { variable, cases } => self.switch(node, variable, cases, set),
            Composite::Interrupter { poll, due } => self.interrupter(node, poll, *due, set),
        }
    }

    /// Each agent's value of a port that counts children.
    fn thresholds(&mut self, node: &Node, port: &In<i32>, set: Set) -> [i32; LANES] {
        let mut given = [0; LANES];
        for lane in lanes(set) {
            let board = self.batch.open(node, lane);
            given[lane] = board.get(port);
            if threshold(given[lane], node.children.len()) > node.children.len() as i64 {
                board.fault(&format!(
                    "`{}` is {}, but there are {} children",
                    port.name,
                    given[lane],
                    node.children.len()
                ));
            }
        }
        given
    }

    /// Ticks a child for those who have not completed it, and notes who now has.
    fn tick_undone(
        &mut self,
        child: NodeId,
        [succeeded, failed]: [Flag; 2],
        set: Set,
    ) -> (Statuses, Set) {
        let undone = set & !self.batch.get(succeeded) & !self.batch.get(failed);
        let result = self.tick(child, undone);
        self.batch.put(succeeded, undone, result.success);
        self.batch.put(failed, undone, result.failure);
        (result, result.skipped(undone))
    }

    fn tally(&self, flags: impl Iterator<Item = Flag>, set: Set) -> [u16; LANES] {
        let mut counts = [0; LANES];
        flags.for_each(|flag| lanes(self.batch.get(flag) & set).for_each(|lane| counts[lane] += 1));
        counts
    }

    #[inline(never)]
    fn parallel(
        &mut self,
        node: &Node,
        ports: [&In<i32>; 2],
        done: &[[Flag; 2]],
        set: Set,
    ) -> Statuses {
        let count = node.children.len();
        let [wanted, fatal] = ports.map(|port| self.thresholds(node, port, set));
        self.forbid(
            node,
            lanes(set)
                .filter(|&lane| threshold(fatal[lane], count) == 0)
                .map(|lane| 1 << lane)
                .sum(),
            ZERO_FAILURES,
        );
        let [mut successes, mut failures] =
            [0, 1].map(|side| self.tally(done.iter().map(|flags| flags[side]), set));
        let (mut skips, mut outcome, mut undecided, mut all_skipped) =
            ([0u16; LANES], Statuses::default(), set, set);
        for (&child, &flags) in node.children.iter().zip(done) {
            let (result, skipped) = self.tick_undone(child, flags, undecided);
            all_skipped &= skipped;
            for lane in lanes(undecided) {
                let has = |set: Set| (set >> lane & 1) as u16;
                successes[lane] += has(result.success);
                failures[lane] += has(result.failure);
                skips[lane] += if wanted[lane] < 0 { has(skipped) } else { 0 };
                let (needed, failed) = (threshold(wanted[lane], count), i64::from(failures[lane]));
                if i64::from(successes[lane] + skips[lane]) >= needed {
                    outcome.success |= 1 << lane;
                    // A threshold of 0 is met whatever the first child did.
                    all_skipped &= !(Set::from(needed == 0) << lane);
                } else if count as i64 - failed < needed || failed == threshold(fatal[lane], count)
                {
                    outcome.failure |= 1 << lane;
                }
            }
            undecided &= !outcome.completed();
        }
        self.reset_children(node, outcome.completed());
        outcome.running = undecided;
        self.settle(node, set, outcome.only(!all_skipped))
    }

    #[inline(never)]
    fn parallel_all(
        &mut self,
        node: &Node,
        fatal: &In<i32>,
        done: &[[Flag; 2]],
        set: Set,
    ) -> Statuses {
        let fatal = self.thresholds(node, fatal, set);
        let (mut running, mut all_skipped) = (0, set);
        for (&child, &flags) in node.children.iter().zip(done) {
            let (result, skipped) = self.tick_undone(child, flags, set);
            running |= result.running;
            all_skipped &= skipped;
        }
        let ended = set & !running & !all_skipped;
        let failures = self.tally(done.iter().map(|flags| flags[1]), ended);
        let is_fine =
            |&lane: &usize| i64::from(failures[lane]) < threshold(fatal[lane], node.children.len());
        let outcome =
            Statuses::test(ended, lanes(ended).filter(is_fine).map(|lane| 1 << lane).sum());
        self.settle(node, set, Statuses { running, ..outcome })
    }

    /// Ticks the condition of an IfThenElse or a WhileDoElse.
    fn condition(&mut self, node: &Node, set: Set) -> Statuses {
        self.forbid(
            node,
            if (2..=3).contains(&node.children.len()) { 0 } else { set },
            TWO_OR_THREE,
        );
        let result = self.tick(node.children[0], set);
        self.forbid(node, result.skipped(set), "its condition was skipped");
        result
    }

    fn branches(&mut self, node: &Node, then: Set, otherwise: Set) -> Statuses {
        let first = node.children.get(1).map(|&child| self.tick(child, then)).unwrap_or_default();
        first
            | node.children.get(2).map_or(Statuses::of(Status::Failure, otherwise), |&child| {
                self.tick(child, otherwise)
            })
    }

    fn if_then_else(&mut self, node: &Node, set: Set) -> Statuses {
        let [then, otherwise] = [1, 2]
            .map(|index| node.children.get(index).map_or(0, |&child| self.running(child) & set));
        let test = self.condition(node, set & !then & !otherwise);
        self.branches(node, then | test.success, otherwise | test.failure) | test.only(test.running)
    }

    fn while_do_else(&mut self, node: &Node, set: Set) -> Statuses {
        let test = self.condition(node, set);
        node.children[1..]
            .iter()
            .zip([test.failure, test.success])
            .for_each(|(&child, others)| self.reset(child, others));
        self.branches(node, test.success, test.failure) | test.only(test.running)
    }

    fn try_catch(&mut self, node: &Node, all_skipped: Flag, set: Set) -> Statuses {
        let Some((&catch, tries)) = node.children.split_last() else { return Statuses::default() };
        let catching = set & self.running(catch);
        let tried = self.chain(
            node,
            tries,
            Status::Success,
            &Cursor::Running,
            all_skipped,
            set & !catching,
        );
        let running = self.tick(catch, catching | tried.failure).running;
        Statuses {
            running: tried.running | running,
            success: tried.success,
            failure: (catching | tried.failure) & !running,
        }
    }

    pub(super) fn catch_on_halt(&mut self, node: &Node, port: &In<bool>, set: Set) {
        let Some((&catch, tries)) = node.children.split_last() else { return };
        let trying = self.batch.select(node, set & !self.running(catch), |board| board.get(port));
        tries.iter().for_each(|&child| self.reset(child, trying));
        self.tick(catch, trying);
    }

    fn switch(
        &mut self,
        node: &Node,
        variable: &In<Variable>,
        cases: &[Case],
        set: Set,
    ) -> Statuses {
        self.forbid(
            node,
            if node.children.len() == cases.len() + 1 { 0 } else { set },
            ONE_MORE_THAN_CASES,
        );
        let (mut picks, mut left) = ([0; MAX_CASES + 1], set);
        for (pick, case) in picks.iter_mut().zip(cases) {
            *pick = self.batch.select(node, left, |board| {
                let pair = board.try_get(variable).zip(board.try_get(&case.value));
                pair.is_some_and(|(value, written)| (case.matches)(&value, &written))
            });
            left &= !*pick;
        }
        picks[cases.len()] = left;
        node.children.iter().zip(picks).for_each(|(&child, pick)| self.reset(child, set & !pick));
        node.children
            .iter()
            .zip(picks)
            .fold(Statuses::default(), |all, (&child, pick)| all | self.tick(child, pick))
    }

    fn interrupter(&mut self, node: &Node, poll: &Duration, due: Word, set: Set) -> Statuses {
        let (condition, action) = (node.children[0], node.children[1]);
        self.read_duration(node, poll, set);
        let acting = set & self.running(action);
        let checking = set & !acting | set & self.running(condition) | self.batch.due(due, acting);
        let check = self.tick(condition, checking);
        self.start_duration(node, poll, due, checking & !check.running);

        let interrupted = check.success & acting;
        if interrupted != 0 {
            self.halt_all(action, interrupted);
            self.wipe(action, interrupted);
        }
        let waiting = check.running & !acting;
        let going = set & !check.success & !waiting;
        let result = self.tick(action, going);
        self.reset(condition, going & !result.running);
        self.settle(
            node,
            set,
            result | Statuses { running: waiting, success: 0, failure: check.success },
        )
    }
}

const MAX_CASES: usize = 6;
pub(crate) const ZERO_FAILURES: &str = "`failure_count` comes to 0, and it must be at least 1";
pub(crate) const TWO_OR_THREE: &str = "this node needs 2 or 3 children";
pub(crate) const ONE_MORE_THAN_CASES: &str =
    "a Switch needs a child for each case, and one more for the default";
