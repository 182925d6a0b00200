//! One agent's blackboard and clock, as one node sees them.

use std::num::NonZeroU16;

use instep_core::engine::digest;
use instep_core::observer::Act;
use instep_core::{AnyOutbox, EmitAny, Emitters, Id, Message, Meter, RulesVersion, Tick};

use super::lanes::Set;
use crate::port::{Binding, Readable, Slot, Writable};
use crate::tree::{Node, SlotInfo, Tree};
use crate::{In, Mind, PortValue, Variable, costs};

#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub(crate) now: Tick,
    pub(crate) rate: NonZeroU16,
}

/// A node's access to its agent's blackboard, through its ports. It also gives the time, and sends
/// effects and events.
#[doc(alias("Blackboard", "NodeContext"))]
pub struct Board<'a> {
    pub(crate) tree: &'a Tree,
    pub(crate) node: &'a Node,
    pub(crate) id: Id,
    pub(crate) bit: Set,
    pub(crate) mind: &'a mut Mind,
    pub(crate) masks: &'a mut [Set],
    pub(crate) outbox: &'a mut AnyOutbox,
    pub(crate) clock: Clock,
    pub(crate) meter: &'a Meter,
}

// What a leaf calls is inlined, and passes no reference to the Board on. A leaf's loop then need
// not build one in memory for each agent.
impl<'a> Board<'a> {
    /// The agent.
    #[inline(always)]
    pub fn id(&self) -> Id {
        self.id
    }

    /// The tick that is being computed.
    #[inline(always)]
    pub fn now(&self) -> Tick {
        self.clock.now
    }

    /// The ticks that a duration lasts, rounded up.
    #[inline(always)]
    pub fn ticks_in(&self, msec: u32) -> u32 {
        u32::try_from((u64::from(msec) * u64::from(self.clock.rate.get())).div_ceil(1000))
            .unwrap_or(u32::MAX)
    }

    /// The rules version of the module `trees`, for the engine's own leaves.
    #[inline(always)]
    #[doc(hidden)]
    pub fn rules_version(&self) -> RulesVersion {
        self.tree.rules_version
    }

    /// The node's `name` attribute, or else its type.
    #[inline(always)]
    pub fn name(&self) -> &'a str {
        &self.node.source.name
    }

    /// Whether the node was idle before this tick of it.
    #[inline(always)]
    pub fn is_starting(&self) -> bool {
        self.masks[self.node.running.0] & self.bit == 0
    }

    /// Sends an effect or an event, from the agent.
    #[inline(always)]
    #[track_caller]
    pub fn emit<M: Message>(&mut self, message: M) {
        <&mut EmitAny<'_>>::address(self.outbox, self.id);
        self.outbox.send(message);
    }

    /// A port's value, or `None` if the port was left out or its variable has no value.
    ///
    /// # Panics
    /// If the variable holds another type. The fault names tree, node, line and agent.
    #[inline(always)]
    pub fn try_get<T: PortValue>(&self, port: &impl Readable<T>) -> Option<T> {
        match &port.port().binding {
            Binding::Literal(value) => Some(value.clone()),
            Binding::Missing => None,
            Binding::Variable(slot) => read(
                (self.node, self.id),
                port.port().name,
                (self.tree, self.mind, self.meter),
                *slot,
            ),
        }
    }

    /// A port's value.
    #[doc(alias = "getInput")]
    ///
    /// # Panics
    /// If it has none, or one of another type. The fault names tree, node, line and agent.
    #[inline(always)]
    pub fn get<T: PortValue>(&self, port: &impl Readable<T>) -> T {
        match &port.port().binding {
            Binding::Literal(value) => value.clone(),
            _ => require((self.node, self.id), port.port(), (self.tree, self.mind, self.meter)),
        }
    }

    /// Writes a port's variable.
    #[doc(alias = "setOutput")]
    #[inline(always)]
    #[track_caller]
    pub fn set<T: PortValue>(&mut self, port: &impl Writable<T>, value: T) {
        if let Some(slot) = port.target() {
            match value.into_variable().within_limit() {
                Ok(value) => self.write(slot, value),
                Err(cause) => self.fault(&cause),
            }
        }
    }

    /// Unsets a port's variable.
    #[inline(always)]
    pub fn clear<T>(&mut self, port: &impl Writable<T>) {
        if let Some(slot) = port.target() {
            self.mind.board_mut()[slot.0] = Variable::Unset;
        }
    }

    /// Stops the match with a fault that names tree, node, line and agent.
    #[inline(always)]
    pub fn fault(&self, cause: &str) -> ! {
        self.node.fault(self.id, cause)
    }

    #[inline(always)]
    pub(crate) fn variable(&self, slot: Slot) -> &Variable {
        &self.mind.board()[slot.0]
    }

    #[inline(always)]
    pub(crate) fn info(&self, slot: Slot) -> &'a SlotInfo {
        &self.tree.slots[slot.0]
    }

    /// `value` as the kind that the variable holds, or else that a port declares.
    pub(crate) fn fitted(&self, slot: Slot, value: Variable) -> Result<Variable, String> {
        let (info, old) = (self.info(slot), self.variable(slot));
        let fitted = match (old, &value, info.convert) {
            (Variable::Unset, Variable::Text(_), Some(convert)) => convert(&value)
                .ok_or_else(|| format!("the port that uses it cannot take `{value}`")),
            _ => old.keeping_kind(value),
        };
        fitted
            .and_then(Variable::within_limit)
            .map_err(|cause| format!("cannot set the variable `{}`: {cause}", info.name))
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn write(&mut self, slot: Slot, value: Variable) {
        if self.meter.is_on() {
            note_write(self.meter, self.id, &value);
            costs::charge_write(
                self.meter,
                self.variable(slot),
                &value,
                self.info(slot).watchers.len(),
            );
        }
        self.mind.board_mut()[slot.0] = value;
        self.info(slot).watchers.iter().for_each(|flag| self.masks[flag.0] |= self.bit);
    }
}

#[cold]
#[track_caller]
fn note_write(meter: &Meter, agent: Id, value: &Variable) {
    let (key, sender, value) = ("blackboard", Some(agent), &|| digest(value));
    meter.note(Act::Send { key, sender, is_fast: true, value });
}

/// A variable's value, as the type of the port that names it.
#[inline(never)]
fn read<T: PortValue>(
    (node, agent): (&Node, Id),
    port: &str,
    (tree, mind, meter): (&Tree, &Mind, &Meter),
    slot: Slot,
) -> Option<T> {
    let value = &mind.board()[slot.0];
    costs::charge_use(meter, value);
    match value {
        Variable::Unset => None,
        value => T::from_variable(value).or_else(|| {
            let (wanted, name) = (T::TYPE, &tree.slots[slot.0].name);
            let cause = format!(
                "the port `{port}` takes {wanted}, but the variable `{name}` holds `{value}`"
            );
            node.fault(agent, &cause)
        }),
    }
}

/// The value of a port that is no literal.
#[inline(never)]
fn require<T: PortValue>(
    (node, agent): (&Node, Id),
    port: &In<T>,
    (tree, mind, meter): (&Tree, &Mind, &Meter),
) -> T {
    let Some(slot) = port.slot() else {
        node.fault(agent, &format!("the port `{}` is missing", port.name))
    };
    read((node, agent), port.name, (tree, mind, meter), slot).unwrap_or_else(|| {
        let (port, name) = (port.name, &tree.slots[slot.0].name);
        node.fault(
            agent,
            &format!("the port `{port}` reads the variable `{name}`, which has no value"),
        )
    })
}
