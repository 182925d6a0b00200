//! What a tick of a node returns.

use crate::{PortValue, Variable};

/// What a tick of a node returns.
#[doc(alias = "NodeStatus")]
#[instep_core::state]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It goes on next tick.
    Running,
    /// It is done, and it worked.
    Success,
    /// It is done, and it did not.
    Failure,
    /// It did not run. Its parent goes on as if it were not there.
    Skipped,
}

impl Status {
    const NAMES: [(Status, &'static str); 4] = [
        (Status::Running, "RUNNING"),
        (Status::Success, "SUCCESS"),
        (Status::Failure, "FAILURE"),
        (Status::Skipped, "SKIPPED"),
    ];

    /// Its name in files, such as `RUNNING`.
    pub fn name(self) -> &'static str {
        Status::NAMES[self as usize].1
    }

    /// A success for a failure, and a failure for a success.
    pub(crate) fn opposite(self) -> Status {
        if self == Status::Success { Status::Failure } else { Status::Success }
    }
}

/// A success for `true`, a failure for `false`.
impl From<bool> for Status {
    #[inline(always)]
    fn from(worked: bool) -> Status {
        if worked { Status::Success } else { Status::Failure }
    }
}

impl PortValue for Status {
    const TYPE: &'static str = "BT::NodeStatus";

    fn from_variable(variable: &Variable) -> Option<Status> {
        let Variable::Text(text) = variable else { return None };
        Status::NAMES.iter().find(|(_, name)| name == text).map(|(status, _)| *status)
    }

    fn into_variable(self) -> Variable {
        Variable::Text(self.name().to_owned())
    }
}
