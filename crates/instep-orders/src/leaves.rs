//! The leaves by which a tree follows, starts and suspends tasks. They fit any agent that has
//! the components that they name.

use instep_behavior::{In, Leaf, Nodes, Status, ports};
use instep_core::{Fx, Holds, HoldsMut, Id, Param, RulesVersion, Sent, Vec2};
use instep_space::{Body, Lookout, Mover};
use instep_task::{Bindings, Charge, NoPayload, Order, Orders, Reason, Tasks, Template};

use crate::{ChaseAttack, Errand, MoveTo};

ports! {
    struct Goal {
        /// Where to go: `x;y`, or a variable.
        goal: In<Vec2>,
    }
}

ports! {
    struct ChasePorts {
        /// The entity to attack.
        target: In<Id>,
        /// How many metres it may stray from where it left its post or its march.
        leash: In<u16> = "65535",
    }
}

ports! {
    struct Near {
        /// In metres, centre to centre.
        distance: In<Fx> = "8",
    }
}

ports! {
    struct Leash {
        /// How many metres it may stray from where it left its post or its march.
        leash: In<u16> = "16",
    }
}

/// Adds the leaves that need only [`Orders`].
///
/// | Leaf | Ports | What it does |
/// |---|---|---|
/// | `HasTask` | | Whether the agent has an ordered task. |
/// | `FollowTask` | | Runs while the agent follows its ordered tasks, and succeeds when none is left. With none at its start, it fails. |
/// | `MoveTo` | `goal` | Starts that task for this agent, and waits for it. A halt cancels it. |
/// | `ChaseAttack` | `target`, `leash` | The same. |
pub fn task_leaves<A: HoldsMut<Orders> + 'static, P: Param + 'static>(
    nodes: Nodes<A, P>,
) -> Nodes<A, P> {
    nodes
        .condition("HasTask", |agent, _, _: &Leaf<'_>| A::get(agent).ordered().is_some())
        .action_with_halt(
            "FollowTask",
            |agent, _, leaf| follow(A::get_mut(agent), leaf),
            |agent, _, _| A::get_mut(agent).unfollow(),
        )
        .action_with_halt(
            "MoveTo",
            |agent, _, leaf: &mut Leaf<'_, Charge, Goal>| {
                wait_for(A::get_mut(agent), leaf, |leaf| {
                    LeafTask::MoveTo(MoveTo::new(leaf.get(&leaf.ports.goal)))
                })
            },
            |agent, _, leaf| A::get_mut(agent).hand_back(leaf.memory),
        )
        .action_with_halt(
            "ChaseAttack",
            |agent, _, leaf: &mut Leaf<'_, Charge, ChasePorts>| {
                let order = |leaf: &Leaf<'_, Charge, ChasePorts>| {
                    ChaseAttack::new(leaf.get(&leaf.ports.target))
                        .leash(leaf.get(&leaf.ports.leash))
                };
                wait_for(A::get_mut(agent), leaf, |leaf| LeafTask::ChaseAttack(order(leaf)))
            },
            |agent, _, leaf| A::get_mut(agent).hand_back(leaf.memory),
        )
}

/// Adds the leaves that fight whoever the agent's [`Lookout`] sees.
///
/// | Leaf | Ports | What it does |
/// |---|---|---|
/// | `RivalNear` | `distance` | Whether an enemy was that near at the last look. |
/// | `Engage` | `leash` | Chases and strikes the nearest enemy as ChaseAttack does, but needs no task. It succeeds when that enemy is gone or lost, and fails if there is none that it can strike from within its leash. |
pub fn combat_leaves<A, P: Param + 'static>(nodes: Nodes<A, P>) -> Nodes<A, P>
where
    A: HoldsMut<Orders>
        + HoldsMut<Errand>
        + HoldsMut<Lookout>
        + HoldsMut<Mover>
        + Holds<Body>
        + 'static,
{
    nodes
        .condition("RivalNear", |agent, _, leaf: &Leaf<'_, (), Near>| {
            <A as Holds<Lookout>>::get(agent).has_rival_within(leaf.get(&leaf.ports.distance))
        })
        .action_with_halt(
            "Engage",
            |agent, _, leaf| engage::<A>(agent, leaf),
            |agent, _, leaf| <A as HoldsMut<Orders>>::get_mut(agent).hand_back(leaf.memory),
        )
}

#[inline(always)]
fn follow(orders: &mut Orders, leaf: &Leaf<'_>) -> Status {
    match (leaf.is_starting(), orders.ordered()) {
        (true, None) => return Status::Failure,
        (true, Some(_)) => orders.follow(),
        (false, Some(_)) if orders.is_followed() => {}
        // The game has replaced the agent's `Orders` under the running leaf.
        (false, Some(_)) if leaf.rules_version() > RulesVersion::FIRST => orders.follow(),
        (false, Some(_)) => {}
        (false, None) => {
            orders.unfollow();
            return Status::Success;
        }
    }
    Status::Running
}

fn wait_for<Q>(
    orders: &mut Orders,
    leaf: &mut Leaf<'_, Charge, Q>,
    task: impl Fn(&Leaf<'_, Charge, Q>) -> LeafTask,
) -> Status {
    if leaf.is_starting() {
        leaf.memory = orders.take_charge();
        let request = StartTask { charge: leaf.memory, task: task(leaf) };
        leaf.emit(request);
    }
    let Some(reason) = orders.outcome(leaf.memory) else { return Status::Running };
    orders.hand_back(leaf.memory);
    (reason == Reason::Done).into()
}

#[inline(always)]
fn engage<A>(agent: &mut A::Item<'_>, leaf: &mut Leaf<'_, Charge, Leash>) -> Status
where
    A: HoldsMut<Orders> + HoldsMut<Errand> + HoldsMut<Lookout> + HoldsMut<Mover> + Holds<Body>,
{
    let guard = <A as Holds<Errand>>::get(agent).guard;
    let enemy = <A as Holds<Lookout>>::get(agent).rival().filter(|_| !guard.is_refusing);
    if leaf.is_starting() {
        if enemy.is_none() {
            return Status::Failure;
        }
        let orders = <A as HoldsMut<Orders>>::get_mut(agent);
        leaf.memory = orders.take_charge();
        let (duty, body) = (orders.duty(), *<A as Holds<Body>>::get(agent));
        let leash = leaf.get(&leaf.ports.leash);
        <A as HoldsMut<Errand>>::get_mut(agent).engage(duty, enemy, leash, &body);
        <A as HoldsMut<Mover>>::get_mut(agent).stop();
        return Status::Running;
    }
    let is_walking = <A as Holds<Mover>>::get(agent).has_goal();
    if <A as HoldsMut<Errand>>::get_mut(agent).fights_on(leaf.memory, enemy, is_walking) {
        return Status::Running;
    }
    <A as HoldsMut<Lookout>>::get_mut(agent).forget();
    <A as HoldsMut<Orders>>::get_mut(agent).hand_back(leaf.memory);
    Status::Success
}

#[instep_core::state]
#[derive(Clone, Copy)]
enum LeafTask {
    MoveTo(MoveTo),
    ChaseAttack(ChaseAttack),
}

/// A leaf wants a task for the sender.
#[instep_core::effect("errand.launch")]
pub(crate) struct StartTask {
    charge: Charge,
    task: LeafTask,
}

/// The template of the tasks that leaves start. Their leaves hear how they end.
pub(crate) struct LeafTemplate;

impl Template for LeafTemplate {
    const KEY: &'static str = "instep.leaf";
    type Payload = NoPayload;

    fn bind(bindings: &mut Bindings<'_, Self>) {
        bindings.ignore::<MoveTo>().ignore::<ChaseAttack>();
    }
}

pub(crate) fn start_leaf_task(request: &Sent<StartTask>, mut tasks: Tasks<'_>) {
    let Some(agent) = request.sender() else { return };
    match request.task {
        LeafTask::MoveTo(kind) => {
            tasks.start::<LeafTemplate, _>(Order::own(kind, agent, request.charge), NoPayload)
        }
        LeafTask::ChaseAttack(kind) => {
            tasks.start::<LeafTemplate, _>(Order::own(kind, agent, request.charge), NoPayload)
        }
    };
}
