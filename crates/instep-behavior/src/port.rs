//! Typed ports: a node's attributes, resolved once, at load.

use crate::variable::Constants;
use crate::{PortValue, Variable};

/// A variable's place on an agent's blackboard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(pub(crate) usize);

/// What a port was given in the file.
#[derive(Clone, Debug)]
pub enum Binding<T = Variable> {
    /// Nothing.
    Missing,
    /// A literal.
    Literal(T),
    /// A variable.
    Variable(Slot),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    In,
    Out,
    InOut,
}

/// A port, as its node type declares it.
#[derive(Clone, Copy)]
pub struct PortInfo {
    pub(crate) name: &'static str,
    /// An empty default makes the port optional.
    pub(crate) default: Option<&'static str>,
    pub(crate) doc: &'static str,
    pub(crate) direction: Direction,
    pub(crate) type_name: &'static str,
    /// Turns a value into this port's type, if it can be.
    pub(crate) convert: fn(&Variable) -> Option<Variable>,
}

/// [`In`], [`Out`] or [`InOut`].
pub trait Port: Sized {
    #[doc(hidden)]
    const INFO: PortInfo;

    #[doc(hidden)]
    fn bind(name: &'static str, binding: Binding) -> Self;
}

impl PortInfo {
    const fn of<T: PortValue>(direction: Direction) -> PortInfo {
        let convert = |variable: &Variable| T::from_variable(variable).map(T::into_variable);
        PortInfo { name: "", default: None, doc: "", direction, type_name: T::TYPE, convert }
    }

    /// A literal as this port's type, if it is one or names a constant.
    pub(crate) fn literal(&self, text: &str, constants: &Constants) -> Option<Variable> {
        let constant =
            || constants.get(text).and_then(|&value| (self.convert)(&Variable::Integer(value)));
        (self.convert)(&Variable::Text(text.to_owned())).or_else(constant)
    }

    #[doc(hidden)]
    pub const fn named(
        self,
        name: &'static str,
        default: &[&'static str],
        doc: &'static str,
    ) -> PortInfo {
        PortInfo { name, default: default.first().copied(), doc, ..self }
    }
}

/// A port that a node reads: a literal, or `{variable}`.
#[doc(alias = "InputPort")]
#[derive(Clone, Debug)]
pub struct In<T> {
    pub(crate) name: &'static str,
    pub(crate) binding: Binding<T>,
}

/// A port that a node writes: `{variable}`. If the file leaves it out, writes are ignored.
#[doc(alias = "OutputPort")]
#[derive(Clone, Debug)]
pub struct Out<T>(In<T>);

/// A port that a node reads and writes, such as progress that must outlast a halt.
#[doc(alias = "BidirectionalPort")]
#[derive(Clone, Debug)]
pub struct InOut<T>(In<T>);

impl<T: PortValue> Port for In<T> {
    const INFO: PortInfo = PortInfo::of::<T>(Direction::In);

    fn bind(name: &'static str, binding: Binding) -> In<T> {
        let binding = match binding {
            Binding::Literal(literal) => {
                T::from_variable(&literal).map_or(Binding::Missing, Binding::Literal)
            }
            Binding::Variable(slot) => Binding::Variable(slot),
            Binding::Missing => Binding::Missing,
        };
        In { name, binding }
    }
}

impl<T: PortValue> Port for Out<T> {
    const INFO: PortInfo = PortInfo::of::<T>(Direction::Out);

    fn bind(name: &'static str, binding: Binding) -> Out<T> {
        Out(In::bind(name, binding))
    }
}

impl<T: PortValue> Port for InOut<T> {
    const INFO: PortInfo = PortInfo::of::<T>(Direction::InOut);

    fn bind(name: &'static str, binding: Binding) -> InOut<T> {
        InOut(In::bind(name, binding))
    }
}

impl<T> In<T> {
    pub(crate) fn slot(&self) -> Option<Slot> {
        if let Binding::Variable(slot) = self.binding { Some(slot) } else { None }
    }
}

/// A port that can be read: [`In`] or [`InOut`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read",
    note = "declare the port as `In` or `InOut`"
)]
pub trait Readable<T> {
    #[doc(hidden)]
    fn port(&self) -> &In<T>;
}

/// A port that can be written: [`Out`] or [`InOut`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written",
    note = "declare the port as `Out` or `InOut`"
)]
pub trait Writable<T> {
    #[doc(hidden)]
    fn target(&self) -> Option<Slot>;
}

impl<T> Readable<T> for In<T> {
    fn port(&self) -> &In<T> {
        self
    }
}

impl<T> Readable<T> for InOut<T> {
    fn port(&self) -> &In<T> {
        &self.0
    }
}

impl<T> Writable<T> for Out<T> {
    fn target(&self) -> Option<Slot> {
        self.0.slot()
    }
}

impl<T> Writable<T> for InOut<T> {
    fn target(&self) -> Option<Slot> {
        self.0.slot()
    }
}

/// A node type's ports: `()`, or a struct declared with [`ports!`](crate::ports).
pub trait Ports: Send + Sync + 'static {
    #[doc(hidden)]
    const INFO: &'static [PortInfo];

    /// `next` gives each port's binding, in the order of `INFO`.
    #[doc(hidden)]
    fn bind(next: &mut dyn FnMut() -> Binding) -> Self;
}

impl Ports for () {
    const INFO: &'static [PortInfo] = &[];

    fn bind(_: &mut dyn FnMut() -> Binding) {}
}

/// Declares a node type's ports. Each field is an [`In`], [`Out`] or [`InOut`], with an optional
/// default as it would be written in a file; `""` makes an input optional. Doc comments reach the
/// editor's palette.
///
/// ```
/// # mod instep { pub use instep_behavior as trees; pub use instep_core::*; }
/// use instep::trees::{In, InOut, ports};
///
/// ports! {
///     struct Cast {
///         /// How long the cast takes.
///         msec: In<u32> = "2000",
///         progress: InOut<u32>,
///     }
/// }
/// ```
#[doc(alias = "providedPorts")]
#[macro_export]
macro_rules! ports {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {
            $($(#[doc = $doc:literal])* $port:ident: $ty:ty $(= $default:literal)?),* $(,)?
        }
    ) => {
        $(#[$attribute])*
        $visibility struct $name {
            $($(#[doc = $doc])* $visibility $port: $ty,)*
        }

        impl $crate::Ports for $name {
            const INFO: &'static [$crate::__macro::PortInfo] = &[
                $(<$ty as $crate::__macro::Port>::INFO.named(stringify!($port), &[$($default)?], concat!($($doc),*)),)*
            ];

            fn bind(next: &mut dyn FnMut() -> $crate::__macro::Binding) -> Self {
                $name { $($port: $crate::__macro::Port::bind(stringify!($port), next()),)* }
            }
        }
    };
}
