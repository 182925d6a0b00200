//! The built-in node types: their names, classes and ports.

use instep_core::Fx;

use crate::Status::{Failure, Running, Skipped, Success};
use crate::node_class::Class::{self, Action, Condition, Control, Decorator};
use crate::port::{Port, PortInfo};
use crate::tree::Convert;
use crate::{In, InOut, Out, Status, Variable};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// BehaviorTree.CPP 4, so editors know it.
    Upstream,
    /// Only in version 3 files. This is what version 4 has in its place.
    Version3(&'static str),
    Instep,
}

#[derive(Clone, Copy)]
pub(crate) enum Builtin {
    Constant(Status),
    Script,
    ScriptCondition,
    SetBlackboard,
    UnsetBlackboard,
    WasEntryUpdated,
    Sleep,
    Hysteresis,
    Chain(Status),
    YieldingChain(Status),
    SequenceWithMemory,
    Reactive(Status),
    Parallel,
    ParallelAll,
    IfThenElse,
    WhileDoElse,
    TryCatch,
    Switch,
    Interrupter,
    Map([Status; 3]),
    Repeat(Status),
    RunOnce,
    Precondition,
    BlackboardCheck,
    BlackboardCheckString,
    Timeout,
    Delay,
    Cooldown,
    MinHold,
    Loop(Convert),
    Updated(Status),
}

pub(crate) struct BuiltinType {
    pub(crate) name: &'static str,
    pub(crate) class: Class,
    pub(crate) origin: Origin,
    pub(crate) builtin: Builtin,
    pub(crate) ports: &'static [PortInfo],
}

const fn port<P: Port>(name: &'static str, default: &[&'static str]) -> PortInfo {
    P::INFO.named(name, default, "")
}

const fn any(name: &'static str) -> PortInfo {
    port::<In<Variable>>(name, &[])
}

const fn msec(name: &'static str) -> PortInfo {
    port::<In<u32>>(name, &[])
}

const fn looping<T: crate::PortValue>() -> Builtin {
    Builtin::Loop(<In<T>>::INFO.convert)
}

const CASES: [PortInfo; 7] = [
    any("variable"),
    any("case_1"),
    any("case_2"),
    any("case_3"),
    any("case_4"),
    any("case_5"),
    any("case_6"),
];
const LOOP: &[PortInfo] = &[
    port::<InOut<String>>("queue", &[]),
    port::<Out<Variable>>("value", &[]),
    port::<In<Status>>("if_empty", &["SUCCESS"]),
];
const CHECK: &[PortInfo] =
    &[any("value_A"), any("value_B"), port::<In<Status>>("return_on_mismatch", &["FAILURE"])];
const RETRY: &[PortInfo] = &[port::<In<i32>>("num_attempts", &[])];
const INVERT: Builtin = Builtin::Map([Failure, Success, Skipped]);
const FORCE_SUCCESS: Builtin = Builtin::Map([Success, Success, Skipped]);
const FORCE_FAILURE: Builtin = Builtin::Map([Failure, Failure, Skipped]);
const UNTIL_FAILURE: Builtin = Builtin::Map([Running, Failure, Running]);

macro_rules! table {
    ($($origin:expr => { $($class:ident $name:literal $builtin:expr, $ports:expr;)* })*) => {
        &[$($(BuiltinType { name: $name, class: $class, origin: $origin, builtin: $builtin, ports: $ports },)*)*]
    };
}

pub(crate) const BUILTINS: &[BuiltinType] = table! {
    Origin::Upstream => {
        Action "AlwaysSuccess" Builtin::Constant(Success), &[];
        Action "AlwaysFailure" Builtin::Constant(Failure), &[];
        Action "Script" Builtin::Script, &[any("code")];
        Condition "ScriptCondition" Builtin::ScriptCondition, &[any("code")];
        Action "SetBlackboard" Builtin::SetBlackboard, &[any("value"), any("output_key")];
        Action "UnsetBlackboard" Builtin::UnsetBlackboard, &[any("key")];
        Action "WasEntryUpdated" Builtin::WasEntryUpdated, &[any("entry")];
        Action "Sleep" Builtin::Sleep, &[msec("msec")];
        Control "Sequence" Builtin::Chain(Success), &[];
        Control "Fallback" Builtin::Chain(Failure), &[];
        Control "AsyncSequence" Builtin::YieldingChain(Success), &[];
        Control "AsyncFallback" Builtin::YieldingChain(Failure), &[];
        Control "SequenceWithMemory" Builtin::SequenceWithMemory, &[];
        Control "ReactiveSequence" Builtin::Reactive(Success), &[];
        Control "ReactiveFallback" Builtin::Reactive(Failure), &[];
        Control "Parallel" Builtin::Parallel, &[port::<In<i32>>("success_count", &["-1"]), port::<In<i32>>("failure_count", &["1"])];
        Control "ParallelAll" Builtin::ParallelAll, &[port::<In<i32>>("max_failures", &["1"])];
        Control "IfThenElse" Builtin::IfThenElse, &[];
        Control "WhileDoElse" Builtin::WhileDoElse, &[];
        Control "TryCatch" Builtin::TryCatch, &[port::<In<bool>>("catch_on_halt", &["false"])];
        Control "Switch2" Builtin::Switch, CASES.split_at(3).0;
        Control "Switch3" Builtin::Switch, CASES.split_at(4).0;
        Control "Switch4" Builtin::Switch, CASES.split_at(5).0;
        Control "Switch5" Builtin::Switch, CASES.split_at(6).0;
        Control "Switch6" Builtin::Switch, &CASES;
        Decorator "Inverter" INVERT, &[];
        Decorator "ForceSuccess" FORCE_SUCCESS, &[];
        Decorator "ForceFailure" FORCE_FAILURE, &[];
        Decorator "KeepRunningUntilFailure" UNTIL_FAILURE, &[];
        Decorator "Repeat" Builtin::Repeat(Success), &[port::<In<i32>>("num_cycles", &[])];
        Decorator "RetryUntilSuccessful" Builtin::Repeat(Failure), RETRY;
        Decorator "RunOnce" Builtin::RunOnce, &[port::<In<bool>>("then_skip", &["true"])];
        Decorator "Precondition" Builtin::Precondition, &[any("if"), port::<In<Status>>("else", &["FAILURE"])];
        Decorator "Timeout" Builtin::Timeout, &[msec("msec")];
        Decorator "Delay" Builtin::Delay, &[msec("delay_msec")];
        Decorator "LoopInt" looping::<i64>(), LOOP;
        Decorator "LoopBool" looping::<bool>(), LOOP;
        Decorator "LoopDouble" looping::<Fx>(), LOOP;
        Decorator "LoopString" looping::<String>(), LOOP;
        Decorator "SkipUnlessUpdated" Builtin::Updated(Skipped), &[any("entry")];
        Decorator "WaitValueUpdate" Builtin::Updated(Running), &[any("entry")];
    }
    Origin::Instep => {
        Control "Interrupter" Builtin::Interrupter, &[port::<In<u32>>("poll_msec", &["100"])];
        Decorator "MinHold" Builtin::MinHold, &[msec("msec")];
        Condition "Hysteresis" Builtin::Hysteresis, &[any("value"), any("on"), any("off")];
        Decorator "Cooldown" Builtin::Cooldown, &[msec("msec")];
        Decorator "UntilSuccess" Builtin::Map([Success, Running, Running]), &[];
        Control "Selector" Builtin::Chain(Failure), &[];
        Decorator "ReturnFailure" FORCE_FAILURE, &[];
        Decorator "ReturnSuccess" FORCE_SUCCESS, &[];
        Decorator "UntilFailure" UNTIL_FAILURE, &[];
    }
    Origin::Version3("SequenceWithMemory") => {
        Control "SequenceStar" Builtin::SequenceWithMemory, &[];
    }
    Origin::Version3("RetryUntilSuccessful") => {
        Decorator "RetryUntilSuccesful" Builtin::Repeat(Failure), RETRY;
    }
    Origin::Version3("Precondition") => {
        Decorator "BlackboardCheckInt" Builtin::BlackboardCheck, CHECK;
        Decorator "BlackboardCheckDouble" Builtin::BlackboardCheck, CHECK;
        Decorator "BlackboardCheckString" Builtin::BlackboardCheckString, CHECK;
        Decorator "BlackboardCheckBool" Builtin::BlackboardCheck, CHECK;
    }
};

/// Version 3's names for Parallel's ports, and version 4's.
pub(crate) const RENAMED_PORTS: [(&str, &str); 3] = [
    ("success_threshold", "success_count"),
    ("threshold", "success_count"),
    ("failure_threshold", "failure_count"),
];

/// These load without a child, with a warning, and fail.
pub(crate) const MAY_BE_CHILDLESS: [&str; 5] =
    ["Inverter", "ForceFailure", "ReturnFailure", "KeepRunningUntilFailure", "UntilFailure"];

pub(crate) fn find(name: &str) -> Option<&'static BuiltinType> {
    BUILTINS.iter().find(|builtin| builtin.name == name)
}
