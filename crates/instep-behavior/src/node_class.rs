//! Whether a node is an action, a condition, a control or a decorator.

/// The four kinds of node that an editor knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Action,
    Condition,
    Control,
    Decorator,
}

impl Class {
    pub(crate) const ALL: [Class; 4] =
        [Class::Action, Class::Condition, Class::Control, Class::Decorator];

    pub(crate) fn tag(self) -> &'static str {
        ["Action", "Condition", "Control", "Decorator"][self as usize]
    }

    pub(crate) fn of_tag(tag: &str) -> Option<Class> {
        Class::ALL.into_iter().find(|class| class.tag() == tag)
    }
}
