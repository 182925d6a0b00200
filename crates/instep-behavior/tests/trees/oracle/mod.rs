//! The rules of the nodes, one agent at a time: stored statuses, cursors and counters.
//!
//! It shares nothing with the interpreter, and is slow and literal on purpose.

mod controls;
mod decorators;

use std::collections::BTreeMap;

use instep_behavior::Status::{self, Failure, Running, Skipped, Success};

/// The variables `x`, `y` and `z`. Every SubTree shares them.
pub(crate) const NAMES: [&str; 3] = ["x", "y", "z"];

/// A literal, a variable, which is from 0 to 3, or 40 times a variable.
#[derive(Clone, Copy)]
pub(crate) enum Number {
    Literal(i64),
    Variable(usize),
    Scaled(usize),
}

/// Whether a variable is below a bound.
#[derive(Clone, Copy)]
pub(crate) struct Test(pub(crate) usize, pub(crate) i64);

/// Adds to a variable, modulo 4.
#[derive(Clone, Copy)]
pub(crate) struct Bump(pub(crate) usize, pub(crate) i64);

/// `on` is the child's result on which the node goes on.
#[derive(Clone)]
pub(crate) enum Kind {
    Act(String),
    Cond(String),
    Always(Status),
    Script(Bump),
    ScriptCondition(Test),
    WasEntryUpdated(usize),
    Sleep(Number),
    Hysteresis { value: usize, on: i64, off: i64 },
    Sequence { on: Status, yields: bool },
    SequenceWithMemory,
    Reactive { on: Status },
    Parallel { successes: i64, failures: i64 },
    ParallelAll(i64),
    IfThenElse,
    WhileDoElse,
    TryCatch { catch_on_halt: bool },
    Switch(usize, Vec<i64>),
    Interrupter(Number),
    Inverter,
    Force(Status),
    Until(Status),
    Repeat { on: Status, limit: Number },
    RunOnce { then_skip: bool },
    SubTree,
    Precondition(Test, Status),
    Timeout(Number),
    Delay(Number),
    Cooldown(Number),
    MinHold(Number),
    Loop { items: Vec<i64>, value: usize, if_empty: Status },
    Updated(usize, Status),
}

#[derive(Clone, Default)]
struct Memory {
    cursor: usize,
    skips: usize,
    count: i64,
    completed: BTreeMap<usize, Status>,
    chosen: Option<usize>,
    is_latched: bool,
    result: Option<Status>,
    since: Option<i64>,
    ticks: i64,
    is_on: bool,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub(crate) kind: Kind,
    pub(crate) children: Vec<Node>,
    /// `_failureIf`, `_successIf`, `_skipIf` and `_while`.
    pub(crate) before: [Option<Test>; 4],
    /// `_onSuccess`, `_onFailure`, `_post` and `_onHalted`.
    pub(crate) after: [Option<Bump>; 4],
    /// None is IDLE.
    stored: Option<Status>,
    memory: Memory,
    writes_seen: u32,
}

#[derive(Default)]
pub(crate) struct World {
    pub(crate) now: i64,
    pub(crate) values: [i64; 3],
    /// Set by scripts only, and not by a Loop.
    pub(crate) scaled: [i64; 3],
    pub(crate) writes: [u32; 3],
    pub(crate) scripts: BTreeMap<String, Vec<Status>>,
    pub(crate) calls: BTreeMap<String, usize>,
    pub(crate) events: Vec<String>,
}

impl World {
    fn read(&self, number: Number) -> i64 {
        match number {
            Number::Literal(value) => value,
            Number::Variable(variable) => self.values[variable],
            Number::Scaled(variable) => self.scaled[variable],
        }
    }

    fn ticks(&self, msec: Number) -> i64 {
        (self.read(msec) + 49) / 50
    }

    fn holds(&self, Test(variable, bound): Test) -> bool {
        self.values[variable] < bound
    }

    fn write(&mut self, variable: usize, value: i64) {
        self.values[variable] = value;
        self.writes[variable] += 1;
    }

    fn run(&mut self, script: Option<Bump>) {
        if let Some(Bump(variable, step)) = script {
            self.write(variable, (self.values[variable] + step) % 4);
            self.scaled[variable] = 40 * self.values[variable];
        }
    }

    fn call(&mut self, verb: &str, name: &str) -> Status {
        let (script, calls) = (&self.scripts[name], self.calls.entry(name.to_owned()).or_default());
        let status = script[*calls % script.len()];
        *calls += 1;
        self.events.push(format!("{verb} {name} {}", status.name()));
        status
    }
}

fn is_completed(status: Status) -> bool {
    status == Success || status == Failure
}

fn other(status: Status) -> Status {
    if status == Success { Failure } else { Success }
}

fn threshold(given: i64, children: usize) -> usize {
    (if given < 0 { (children as i64 + given + 1).max(0) } else { given }) as usize
}

impl Node {
    pub(crate) fn new(kind: Kind, children: Vec<Node>) -> Node {
        let (before, after, memory) = Default::default();
        Node { kind, children, before, after, stored: None, memory, writes_seen: 0 }
    }

    pub(crate) fn tick_root(&mut self, world: &mut World) -> Status {
        let status = self.tick(world);
        if is_completed(status) {
            self.stored = None;
        }
        status
    }

    fn tick(&mut self, world: &mut World) -> Status {
        let status = self.precondition(world).unwrap_or_else(|| self.logic(world));
        if is_completed(status) {
            world.run(self.after[usize::from(status == Failure)]);
            world.run(self.after[2]);
        }
        self.stored = Some(status).filter(|&status| status != Skipped);
        status
    }

    fn precondition(&mut self, world: &mut World) -> Option<Status> {
        let is_over = self.before[3].is_some_and(|test| !world.holds(test));
        match self.stored {
            None => (self.before.iter().zip([Failure, Success, Skipped]))
                .find(|(test, _)| test.is_some_and(|test| world.holds(test)))
                .map(|(_, status)| status)
                .or(is_over.then_some(Skipped)),
            Some(Running) if is_over => {
                self.halt(world);
                Some(Skipped)
            }
            _ => None,
        }
    }

    fn is_running(&self) -> bool {
        self.stored == Some(Running)
    }

    fn reset(&mut self, world: &mut World) {
        if self.is_running() {
            self.halt(world);
        }
        self.stored = None;
    }

    fn reset_children(&mut self, world: &mut World) {
        self.children.iter_mut().for_each(|child| child.reset(world));
    }

    fn halt(&mut self, world: &mut World) {
        match &self.kind {
            Kind::Act(name) => world.events.push(format!("halt {name}")),
            Kind::TryCatch { catch_on_halt: true } if !self.memory.is_latched => {
                let (catch, tries) = self.children.split_last_mut().unwrap();
                tries.iter_mut().for_each(|child| child.reset(world));
                catch.tick(world);
                catch.reset(world);
            }
            _ => {}
        }
        if !matches!(
            self.kind,
            Kind::SequenceWithMemory | Kind::RunOnce { .. } | Kind::MinHold(_) | Kind::Cooldown(_)
        ) {
            self.memory = Memory::default();
        }
        self.reset_children(world);
        self.stored = None;
        world.run(self.after[3]);
    }

    /// Reaches a running node whose parent is not: a Repeat can end above a running child.
    fn halt_below(&mut self, world: &mut World) {
        self.reset(world);
        self.children.iter_mut().for_each(|child| child.halt_below(world));
    }

    fn wipe(&mut self) {
        if !matches!(self.kind, Kind::SubTree) {
            (self.stored, self.memory) = Default::default();
            self.children.iter_mut().for_each(Node::wipe);
        }
    }

    fn finish(&mut self, status: Status, world: &mut World) -> Status {
        self.reset_children(world);
        self.memory = Memory::default();
        status
    }

    /// Ticks a child, and finishes with its result unless that is RUNNING.
    fn branch(&mut self, index: usize, world: &mut World) -> Status {
        match self.children[index].tick(world) {
            Running => Running,
            status => self.finish(status, world),
        }
    }

    /// Ticks a child, and resets it if it completed.
    fn ask(&mut self, index: usize, world: &mut World) -> Status {
        let status = self.children[index].tick(world);
        if is_completed(status) {
            self.children[index].reset(world);
        }
        status
    }

    fn look(&mut self, variable: usize, world: &World) -> bool {
        std::mem::replace(&mut self.writes_seen, world.writes[variable]) != world.writes[variable]
    }

    fn has_elapsed(&self, world: &World) -> bool {
        self.memory.since.is_none_or(|since| world.now >= since + self.memory.ticks)
    }

    fn logic(&mut self, world: &mut World) -> Status {
        match self.kind.clone() {
            Kind::Act(name) => match self.stored {
                None => world.call("start", &name),
                Some(Running) => world.call("tick", &name),
                Some(status) => status,
            },
            Kind::Cond(name) => world.call("tick", &name),
            Kind::Always(status) => status,
            Kind::Script(bump) => {
                world.run(Some(bump));
                Success
            }
            Kind::ScriptCondition(test) => world.holds(test).into(),
            Kind::WasEntryUpdated(variable) => self.look(variable, world).into(),
            Kind::Hysteresis { value, on, off } => {
                let value = world.values[value];
                if (on > off && value >= on) || (on < off && value <= on) {
                    self.memory.is_on = true;
                } else if (on > off && value <= off) || (on < off && value >= off) {
                    self.memory.is_on = false;
                }
                self.memory.is_on.into()
            }
            Kind::Sleep(msec) | Kind::Timeout(msec) | Kind::Delay(msec) => self.timed(msec, world),
            _ => self.control(world).unwrap_or_else(|| self.decorator(world)),
        }
    }
}
