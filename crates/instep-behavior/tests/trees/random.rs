//! Random trees must do what the oracle does.

use std::collections::BTreeMap;

use instep_behavior::Status::{self, Failure, Running, Skipped, Success};
use instep_behavior::{Forest, Leaf, Nodes, PortValue, Rehearsal, Sketch, Trees};
use instep_core::{Asset, Draws, Error, Game, Id, Now, Random, Setup, Spawner, Text};

use crate::oracle::{Bump, Kind, NAMES, Node, Number, Test, World};
use crate::tree;

const TICKS: u32 = 30;

struct Grower {
    draws: Draws,
    scripts: BTreeMap<String, Vec<Status>>,
}

impl Grower {
    fn below(&mut self, bound: usize) -> usize {
        self.draws.below(bound as u32) as usize
    }

    fn any<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn test(&mut self) -> Test {
        Test(self.below(3), self.any(&[1, 2, 3]))
    }

    fn bump(&mut self) -> Bump {
        Bump(self.below(3), self.any(&[0, 1, 1, 2, 3]))
    }

    fn msec(&mut self) -> Number {
        let (literal, variable) = (self.any(&[0, 1, 50, 51, 100, 200]), self.below(3));
        self.any(&[Number::Literal(literal), Number::Scaled(variable)])
    }

    fn scripted(&mut self, results: &[Status]) -> String {
        let name = format!("n{}", self.scripts.len());
        let script = (0..=self.below(6)).map(|_| self.any(results)).collect();
        self.scripts.insert(name.clone(), script);
        name
    }

    fn leaf(&mut self) -> Kind {
        match self.below(16) {
            0 => Kind::Always(self.any(&[Success, Failure])),
            1 => Kind::Script(self.bump()),
            2 => Kind::ScriptCondition(self.test()),
            3 => Kind::WasEntryUpdated(self.below(3)),
            4 => Kind::Sleep(self.msec()),
            5 => {
                let (on, off) = self.any(&[(3, 1), (0, 2), (2, 1), (0, 3)]);
                Kind::Hysteresis { value: self.below(3), on, off }
            }
            6..=8 => Kind::Cond(self.scripted(&[Success, Failure])),
            _ => Kind::Act(self.scripted(&[Success, Success, Failure, Running, Running, Running])),
        }
    }

    /// A kind, and its number of children.
    fn parent(&mut self) -> (Kind, usize) {
        let (count, on) = (1 + self.below(3), self.any(&[Success, Failure]));
        let (coin, status) = (self.below(2) == 0, self.any(&[Success, Failure, Running, Skipped]));
        let (variable, most) = (self.below(3), count as i64);
        let threshold = self.below(2 * count + 3) as i64 - most - 2;
        match self.below(30) {
            0..=2 => (Kind::Sequence { on, yields: coin }, count),
            3 | 4 => (Kind::SequenceWithMemory, count),
            5..=7 => (Kind::Reactive { on }, count),
            8 | 9 => {
                let failures = self.any(&[1, most, -1, -most]);
                (Kind::Parallel { successes: threshold, failures }, count)
            }
            10 => (Kind::ParallelAll(threshold), count),
            11 => (Kind::IfThenElse, count.max(2)),
            12 => (Kind::WhileDoElse, count.max(2)),
            13 => (Kind::TryCatch { catch_on_halt: coin }, count + 1),
            14 => {
                let cases = (0..=count).map(|_| self.below(4) as i64).collect();
                (Kind::Switch(variable, cases), count + 2)
            }
            15..=17 => (Kind::Interrupter(self.msec()), 2),
            18 => (if coin { Kind::Inverter } else { Kind::Force(on) }, 1),
            19 => (Kind::Until(on), 1),
            20 | 21 => {
                let literal = Number::Literal(self.any(&[-2, -1, 0, 1, 2, 3, 4]));
                (Kind::Repeat { on, limit: self.any(&[literal, Number::Variable(variable)]) }, 1)
            }
            22 => (Kind::RunOnce { then_skip: coin }, 1),
            23 => (Kind::SubTree, 1),
            24 => (Kind::Precondition(self.test(), status), 1),
            25 => (if coin { Kind::Timeout(self.msec()) } else { Kind::Delay(self.msec()) }, 1),
            26 => (Kind::Cooldown(self.msec()), 1),
            27 => (Kind::MinHold(self.msec()), 1),
            28 => {
                let items = (0..count).map(|_| self.below(4) as i64).collect();
                (Kind::Loop { items, value: variable, if_empty: status }, 1)
            }
            _ => (Kind::Updated(variable, self.any(&[Skipped, Running])), 1),
        }
    }

    fn node(&mut self, depth: usize) -> Node {
        let is_leaf = depth == 0 || self.below(7) == 0;
        let (kind, count) = if is_leaf { (self.leaf(), 0) } else { self.parent() };
        let mut children: Vec<Node> = (0..count).map(|_| self.node(depth - 1)).collect();
        match kind {
            // A skipped condition is a fault.
            Kind::IfThenElse | Kind::WhileDoElse => {
                let name = self.scripted(&[Success, Success, Failure, Failure, Running]);
                children[0] = Node::new(Kind::Act(name), Vec::new());
            }
            // Two AsyncSequences there do not load.
            Kind::Reactive { on: Success } => children[1..].iter_mut().for_each(|child| {
                if let Kind::Sequence { on: Success, yields } = &mut child.kind {
                    *yields = false;
                }
            }),
            _ => {}
        }
        let mut node = Node::new(kind, children);
        if self.below(3) == 0 {
            node.before = [9, 9, 3, 3].map(|odds| (self.below(odds) == 0).then(|| self.test()));
            node.after = [3, 3, 3, 2].map(|odds| (self.below(odds) == 0).then(|| self.bump()));
        }
        node
    }
}

fn port(number: Number) -> String {
    match number {
        Number::Literal(value) => value.to_string(),
        Number::Variable(variable) => format!("{{{}}}", NAMES[variable]),
        Number::Scaled(variable) => format!("{{{}_msec}}", NAMES[variable]),
    }
}

fn test(Test(variable, bound): Test) -> String {
    format!("{} < {bound}", NAMES[variable])
}

fn bump(Bump(variable, step): Bump) -> String {
    format!("{0} = {0} + {step} & 3; {0}_msec = 40 * {0}", NAMES[variable])
}

fn element(kind: &Kind) -> Sketch {
    let new = Sketch::new;
    let by = |status: &Status, success, failure| if *status == Success { success } else { failure };
    let braced = |variable: &usize| port(Number::Variable(*variable));
    match kind {
        Kind::Act(name) => new("Act").with("name", name),
        Kind::Cond(name) => new("Cond").with("name", name),
        Kind::Always(status) => new(by(status, "AlwaysSuccess", "AlwaysFailure")),
        Kind::Script(code) => new("Script").with("code", bump(*code)),
        Kind::ScriptCondition(code) => new("ScriptCondition").with("code", test(*code)),
        Kind::WasEntryUpdated(entry) => new("WasEntryUpdated").with("entry", NAMES[*entry]),
        Kind::Sleep(msec) => new("Sleep").with("msec", port(*msec)),
        Kind::Hysteresis { value, on, off } => {
            new("Hysteresis").with("value", braced(value)).with("on", on).with("off", off)
        }
        Kind::Sequence { on, yields: false } => new(by(on, "Sequence", "Fallback")),
        Kind::Sequence { on, yields: true } => new(by(on, "AsyncSequence", "AsyncFallback")),
        Kind::SequenceWithMemory => new("SequenceWithMemory"),
        Kind::Reactive { on } => new(by(on, "ReactiveSequence", "ReactiveFallback")),
        Kind::Parallel { successes, failures } => {
            new("Parallel").with("success_count", successes).with("failure_count", failures)
        }
        Kind::ParallelAll(failures) => new("ParallelAll").with("max_failures", failures),
        Kind::IfThenElse => new("IfThenElse"),
        Kind::WhileDoElse => new("WhileDoElse"),
        Kind::TryCatch { catch_on_halt } => new("TryCatch").with("catch_on_halt", catch_on_halt),
        Kind::Switch(variable, cases) => (1..).zip(cases).fold(
            Sketch::new(&format!("Switch{}", cases.len())).with("variable", braced(variable)),
            |switch, (place, case)| switch.with(&format!("case_{place}"), case),
        ),
        Kind::Interrupter(msec) => new("Interrupter").with("poll_msec", port(*msec)),
        Kind::Inverter => new("Inverter"),
        Kind::Force(status) => new(by(status, "ForceSuccess", "ForceFailure")),
        Kind::Until(status) => new(by(status, "UntilSuccess", "KeepRunningUntilFailure")),
        Kind::Repeat { on, limit } => new(by(on, "Repeat", "RetryUntilSuccessful"))
            .with(by(on, "num_cycles", "num_attempts"), port(*limit)),
        Kind::RunOnce { then_skip } => new("RunOnce").with("then_skip", then_skip),
        Kind::SubTree => new("SubTree").with("_autoremap", true),
        Kind::Precondition(code, otherwise) => {
            new("Precondition").with("if", test(*code)).with("else", otherwise.name())
        }
        Kind::Timeout(msec) => new("Timeout").with("msec", port(*msec)),
        Kind::Delay(msec) => new("Delay").with("delay_msec", port(*msec)),
        Kind::Cooldown(msec) => new("Cooldown").with("msec", port(*msec)),
        Kind::MinHold(msec) => new("MinHold").with("msec", port(*msec)),
        Kind::Loop { items, value, if_empty } => new("LoopInt")
            .with("queue", items.iter().map(i64::to_string).collect::<Vec<_>>().join(";"))
            .with("value", braced(value))
            .with("if_empty", if_empty.name()),
        Kind::Updated(entry, Skipped) => new("SkipUnlessUpdated").with("entry", NAMES[*entry]),
        Kind::Updated(entry, _) => new("WaitValueUpdate").with("entry", braced(entry)),
    }
}

fn sketch(node: &Node, subtrees: &mut Vec<String>) -> Sketch {
    let before = ["_failureIf", "_successIf", "_skipIf", "_while"].into_iter();
    let after = ["_onSuccess", "_onFailure", "_post", "_onHalted"].into_iter();
    let guards = before.zip(node.before.map(|code| code.map(test)));
    let guards = guards.chain(after.zip(node.after.map(|code| code.map(bump))));
    let guards = guards.filter_map(|(name, code)| Some((name, code?)));
    let own = guards.rev().fold(element(&node.kind), |own, (name, code)| own.with(name, code));
    let children: Vec<Sketch> = node.children.iter().map(|child| sketch(child, subtrees)).collect();
    if !matches!(node.kind, Kind::SubTree) {
        return own.children(children);
    }
    let id = format!("T{}", subtrees.len());
    subtrees.push(tree(&id, &children[0].to_string()));
    own.with("ID", id)
}

/// A tree, its file, and its leaves' scripts.
fn grow(seed: u64) -> (Node, String, BTreeMap<String, Vec<Status>>) {
    let mut grower = Grower { draws: Draws::seeded(seed), scripts: BTreeMap::new() };
    let root = grower.node(1 + seed as usize % 5);
    let mut subtrees = Vec::new();
    let create = NAMES.map(|name| format!("{name} := 0; {name}_msec := 0")).join(";");
    let body = sketch(&root, &mut subtrees);
    let xml = crate::file(&format!(
        "<Sequence><RunOnce><Script code='{create}'/></RunOnce>{body}</Sequence>|||{}",
        subtrees.concat()
    ));
    (root, xml, grower.scripts)
}

fn compare(seed: u64) {
    let (mut root, xml, scripts) = grow(seed);
    let mut rehearsal = Rehearsal::new(Text::new("random", &xml).unwrap());
    for (name, script) in &scripts {
        rehearsal = rehearsal.leaf(name, script.clone());
    }
    rehearsal = rehearsal.with_crowd(if seed.is_multiple_of(49) { 70 } else { 7 });
    rehearsal = if seed.is_multiple_of(11) { rehearsal.with_restores() } else { rehearsal };
    let trace = rehearsal.run(TICKS).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{xml}"));
    assert_eq!(trace.len(), TICKS as usize);

    let mut world = World { scripts, writes: [1; 3], ..World::default() };
    // The wrapper has not skipped all its children until its first run is over.
    let mut is_first_run = true;
    for tick in trace {
        let status = root.tick_root(&mut world);
        let status = if status == Skipped && is_first_run { Success } else { status };
        is_first_run &= status == Running;
        assert_eq!(
            (
                tick.status,
                tick.events,
                NAMES.map(|name| i64::from_variable(&tick.blackboard[name]))
            ),
            (status, std::mem::take(&mut world.events), world.values.map(Some)),
            "seed {seed}, tick {}:\n{xml}",
            world.now
        );
        world.now += 1;
    }
}

#[test]
fn random_trees_agree_with_the_oracle() {
    (0..3000).for_each(compare);
}

/// How often an agent's leaves have been called.
#[instep_core::component("calls")]
struct Calls(u32);

#[instep_core::command("none")]
struct NoCommand;

/// Plays a tree, with its flags and counts changed at random between ticks.
fn forge(xml: &str, seed: u64) {
    const ENDLESS: &str = "the tick does not end";
    let play = |calls: &mut &mut Calls, _: &Now, leaf: &mut Leaf<'_>| {
        calls.0 += 1;
        assert!(calls.0 < 100_000, "{ENDLESS}");
        match leaf.name() {
            "fail" => Failure,
            "run" => Running,
            _ => [Running, Success, Failure][calls.0 as usize * 7 / 5 % 3],
        }
    };
    let nodes =
        Nodes::<&'static mut Calls, Now>::default().action("Act", play).action("Cond", play);
    let game = Game::<NoCommand>::builder("forged").module(Trees::new(nodes).file("tree"));
    let game = game.component::<Calls>().on_start(|forest: Asset<Forest>, mut spawner: Spawner| {
        spawner.spawn((forest.mind(forest.main().unwrap()), Calls(0)));
    });
    let setup = Setup::seeded(0).with_text("tree", &Text::new("tree", xml).unwrap());
    let (mut sim, mut draws) = (game.build().unwrap().start(setup).unwrap(), Draws::seeded(seed));
    for _ in 0..6 {
        let (mut snapshot, mut paths) = (sim.snapshot(), Vec::new());
        snapshot
            .value(Id::new(1), "mind")
            .unwrap()
            .walk("mind", &mut |path, _| paths.push(path.to_owned()));
        for path in
            paths.iter().filter(|path| path.contains(".flags.") || path.contains(".memory."))
        {
            (draws.below(3) == 0).then(|| snapshot.nudge(Id::new(1), path));
        }
        sim = sim.restore(&snapshot).unwrap();
        match sim.step(&[]) {
            // The tree's own faults name a node. Any other is the interpreter's.
            Err(Error::Fault(fault)) => {
                return assert!(fault.message.contains("tree"), "{seed}: {fault}\n{xml}");
            }
            stepped => _ = stepped.unwrap(),
        }
    }
}

#[test]
fn forged_memory_cannot_make_a_tick_endless() {
    let two_cursors = crate::file(
        "<RetryUntilSuccessful num_attempts='-1'><SequenceWithMemory>
            <AlwaysSuccess/><Act name='run'/><Act name='fail'/>
        </SequenceWithMemory></RetryUntilSuccessful>",
    );
    (0..30).for_each(|seed| forge(&two_cursors, seed));
    (0..600).for_each(|seed| forge(&grow(seed).1, seed));
}
