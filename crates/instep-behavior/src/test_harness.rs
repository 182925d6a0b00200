//! Runs a tree over scripted leaves, in a real match and on the real interpreter.

use std::collections::BTreeMap;

use instep_core::{
    Asset, Builder, Error, Game, Id, Module, Now, Phase, Query, RulesVersion, Setup, Sim, Snapshot,
    Spawner, Text,
};

use crate::batching::Ticked;
use crate::{Forest, Leaf, Mind, Nodes, Status, Trees, Variable};

/// Tests a tree file without a game. Its leaves, `<Act name=".."/>` and `<Cond name=".."/>`, return
/// the results that the test gives them.
///
/// ```
/// # mod instep { pub use instep_behavior as trees; pub use instep_core::*; }
/// use instep::trees::{Rehearsal, Sketch, Status};
/// use instep::Text;
///
/// let tree = Sketch::new("Inverter").child(Sketch::new("Act").with("name", "walk"));
/// let rehearsal = Rehearsal::new(Text::new("tree", tree.to_file("Main"))?);
/// let ticks = rehearsal.leaf("walk", [Status::Running, Status::Success]).run(2)?;
/// assert_eq!(ticks[1].status, Status::Failure);
/// assert_eq!(ticks[1].events, ["tick walk SUCCESS"]);
/// # Ok::<(), instep_core::Error>(())
/// ```
#[doc(alias("TreeTest", "TestHarness", "TestNode", "mock"))]
#[derive(Clone)]
pub struct Rehearsal {
    file: Text,
    scripts: Scripts,
    restores: bool,
    crowd: u32,
}

/// What one agent's tree did in one tick.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RehearsedTick {
    /// What the root returned.
    pub status: Status,
    /// `start NAME STATUS`, `tick NAME STATUS` and `halt NAME`, in order.
    pub events: Vec<String>,
    /// The main tree's variables that have a value afterwards.
    pub blackboard: BTreeMap<String, Variable>,
}

#[derive(Clone, Default)]
struct Scripts(BTreeMap<String, Vec<Status>>);

/// How often each leaf has been called.
#[instep_core::component("calls")]
struct Calls(BTreeMap<String, u32>);

/// The ticks that an agent has yet to run.
#[instep_core::component("ticks_left")]
struct TicksLeft(u32);

#[instep_core::event("called")]
struct Called {
    agent: Id,
    event: String,
}

#[instep_core::command("none")]
struct NoCommand;

#[derive(Clone)]
struct Harness {
    scripts: Scripts,
    ticks: u32,
    crowd: u32,
}

/// Agents of a crowd start over this many ticks, so that one batch holds them at different steps.
const START_TICKS: u32 = 7;

fn next_result(calls: &mut Calls, scripts: &Scripts, leaf: &mut Leaf<'_>, verb: &str) -> Status {
    let (name, agent) = (leaf.name(), leaf.id());
    let script = scripts.0.get(name).filter(|script| !script.is_empty());
    let script = script.unwrap_or_else(|| leaf.fault("this leaf has no script"));
    let calls = calls.0.entry(name.to_owned()).or_default();
    let status = script[*calls as usize % script.len()];
    *calls += 1;
    leaf.emit(Called { agent, event: format!("{verb} {name} {}", status.name()) });
    status
}

fn act(calls: &mut &mut Calls, harness: &Asset<'_, Harness>, leaf: &mut Leaf<'_>) -> Status {
    let verb = if leaf.is_starting() { "start" } else { "tick" };
    next_result(calls, &harness.scripts, leaf, verb)
}

fn halt(_: &mut &mut Calls, _: &Asset<'_, Harness>, leaf: &mut Leaf<'_>) {
    let called = Called { agent: leaf.id(), event: format!("halt {}", leaf.name()) };
    leaf.emit(called);
}

/// An action, since it counts its calls; but it neither starts nor halts.
fn cond(calls: &mut &mut Calls, harness: &Asset<'_, Harness>, leaf: &mut Leaf<'_>) -> Status {
    next_result(calls, &harness.scripts, leaf, "tick")
}

fn spawn_agents(
    harness: Asset<'_, Harness>,
    forest: Asset<'_, Forest>,
    now: Now,
    mut spawner: Spawner<'_>,
) {
    for _ in (0..harness.crowd).filter(|agent| agent % START_TICKS + 1 == now.get()) {
        spawner.spawn((
            forest.mind(forest.main().expect("it was checked at the build")),
            Calls(BTreeMap::new()),
            TicksLeft(harness.ticks),
        ));
    }
}

/// Stops an agent that is done, without a halt: whatever its tree did next might fault.
fn stop_finished(mut agents: Query<'_, (Id, &mut TicksLeft)>, mut spawner: Spawner<'_>) {
    for (agent, TicksLeft(left)) in agents.iter_mut() {
        match left {
            0 => spawner.remove::<Mind>(agent),
            _ => *left -= 1,
        }
    }
}

impl Module for Harness {
    fn key(&self) -> &str {
        "rehearsal"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
        builder.added::<Forest>()?.main()?;
        builder
            .component::<Calls>()
            .component::<TicksLeft>()
            .asset(self.clone())
            .system(Phase::Input, spawn_agents)
            .system(Phase::Input, stop_finished);
        Ok(())
    }
}

impl Rehearsal {
    /// A test of a file's main tree, at 20 ticks a second.
    pub fn new(file: Text) -> Rehearsal {
        Rehearsal { file, scripts: Scripts::default(), restores: false, crowd: 1 }
    }

    /// Sets the results of the leaves with this `name`. After the last result they start again.
    #[must_use]
    pub fn leaf(mut self, name: &str, script: impl IntoIterator<Item = Status>) -> Rehearsal {
        self.scripts.0.insert(name.to_owned(), script.into_iter().collect());
        self
    }

    /// Saves and restores the match before each tick, to check that nothing is lost.
    #[must_use]
    pub fn with_restores(self) -> Rehearsal {
        Rehearsal { restores: true, ..self }
    }

    /// Runs this many agents, which start on different ticks and must all do the same.
    #[must_use]
    pub fn with_crowd(self, agents: u32) -> Rehearsal {
        Rehearsal { crowd: agents.max(1), ..self }
    }

    /// What the tree does in its first `ticks` ticks.
    ///
    /// # Errors
    /// If the file does not load, the tree faults, or the agents of a crowd disagree.
    pub fn run(&self, ticks: u32) -> Result<Vec<RehearsedTick>, Error> {
        let mut nodes = Nodes::<&mut Calls, Asset<'static, Harness>>::default()
            .action_with_halt("Act", act, halt)
            .action("Cond", cond);
        nodes.functions.reports_status = true;
        let game = Game::<NoCommand>::builder("rehearsal")
            .module(Trees::new(nodes).file("tree"))
            .module(Harness { scripts: self.scripts.clone(), ticks, crowd: self.crowd });
        let mut sim = game.build()?.start(Setup::seeded(0).with_text("tree", &self.file))?;
        let mut traces = BTreeMap::<Id, Vec<RehearsedTick>>::new();
        for _ in 0..ticks.saturating_add(self.crowd.min(START_TICKS) - 1) {
            if self.restores {
                sim = sim
                    .restore(&Snapshot::from_bytes(&sim.snapshot().without_setup().to_bytes())?)?;
            }
            sim.step(&[])?;
            record(&sim, &mut traces);
        }
        let first = traces.pop_first().map(|(_, trace)| trace).unwrap_or_default();
        match traces.iter().find(|(_, trace)| **trace != first) {
            Some((agent, _)) => Err(Error::Invalid(format!(
                "agent {agent} of the crowd did not do what the first did"
            ))),
            None => Ok(first),
        }
    }
}

fn record(sim: &Sim<NoCommand>, traces: &mut BTreeMap<Id, Vec<RehearsedTick>>) {
    for &Ticked { agent, status } in sim.events() {
        let variables = sim
            .get::<Mind>(agent)
            .into_iter()
            .flat_map(|mind| sim.asset::<Forest>().variables(mind));
        let blackboard = variables.map(|(name, value)| (name.to_owned(), value.clone())).collect();
        traces.entry(agent).or_default().push(RehearsedTick {
            status,
            events: Vec::new(),
            blackboard,
        });
    }
    for Called { agent, event } in sim.events() {
        traces
            .get_mut(agent)
            .and_then(|trace| trace.last_mut())
            .into_iter()
            .for_each(|tick| tick.events.push(event.clone()));
    }
}
