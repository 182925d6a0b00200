//! The C# type of a field, and the expressions that read it from JSON and write it.
//!
//! Every name starts at `global::`, so that no name of the game's can hide it.

use instep_core::engine::{Kind, Shape};

pub(super) const JSON: &str = "global::Instep.Json";

#[derive(Clone)]
pub(super) enum Type {
    /// What `Json.Of` takes, and `Json`'s method `As…` gives.
    Plain {
        name: String,
        method: String,
    },
    Enum(String),
    Class(String),
    Option(Box<Type>),
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<[Type; 2]>),
    /// A map whose keys are neither numbers nor names.
    Json,
}

fn has_axes(shape: &Shape, axes: &[&str]) -> bool {
    let Kind::Record(fields) = shape.kind() else { return false };
    fields.iter().map(|(name, _)| name).eq(axes) && fields.iter().all(|it| *it.1.kind() == Kind::Fx)
}

impl Type {
    /// The type, if C# or the binding has one for this shape.
    pub(super) fn built_in(shape: &Shape) -> Option<Type> {
        let plain = |name: &str, method: &str| Type::Plain {
            name: name.to_owned(),
            method: method.to_owned(),
        };
        let own = |name| plain(&format!("global::Instep.{name}"), name);
        Some(match *shape.kind() {
            Kind::Bool => plain("bool", "Bool"),
            Kind::Int { signed, bytes } => match (signed, bytes) {
                (true, 1) => plain("sbyte", "SByte"),
                (false, 1) => plain("byte", "Byte"),
                (true, 2) => plain("short", "Short"),
                (false, 2) => plain("ushort", "UShort"),
                (true, 4) => plain("int", "Int"),
                (false, 4) => plain("uint", "UInt"),
                (true, 8) => plain("long", "Long"),
                (false, 8) => plain("ulong", "ULong"),
                _ => plain("global::System.Numerics.BigInteger", "BigInteger"),
            },
            Kind::Fx | Kind::ShortFx => own("Fx"),
            Kind::Id => own("Id"),
            Kind::MaybeId => Type::Option(own("Id").into()),
            // A table's rows come from assets, so their names are no enum.
            Kind::Name | Kind::Text | Kind::Row { .. } => plain("string", "String"),
            Kind::Bits => Type::List(plain("uint", "UInt").into()),
            Kind::Flags(_) => Type::List(plain("string", "String").into()),
            _ if shape.is_angle() => own("Angle"),
            _ if has_axes(shape, &["x", "y"]) => own("Vec2"),
            _ if has_axes(shape, &["x", "y", "z"]) => own("Vec3"),
            _ => return None,
        })
    }

    /// Whether it can be written as the key of a JSON object, and read from one.
    pub(super) fn is_key(&self) -> bool {
        match self {
            Type::Plain { method, .. } => !["Bool", "Vec2", "Vec3"].contains(&method.as_str()),
            other => matches!(other, Type::Enum(_)),
        }
    }

    fn is_struct(&self) -> bool {
        match self {
            Type::Plain { name, .. } => name != "string",
            other => matches!(other, Type::Enum(_)),
        }
    }

    pub(super) fn name(&self) -> String {
        const GENERIC: &str = "global::System.Collections.Generic";
        match self {
            Type::Plain { name, .. } | Type::Enum(name) | Type::Class(name) => name.clone(),
            Type::Option(inner) => format!("{}?", inner.name()),
            Type::List(item) | Type::Set(item) => {
                format!("{GENERIC}.IReadOnlyList<{}>", item.name())
            }
            Type::Map(entry) => {
                format!("{GENERIC}.IReadOnlyDictionary<{}, {}>", entry[0].name(), entry[1].name())
            }
            Type::Json => JSON.to_owned(),
        }
    }

    /// The value in the expression `json`. A lambda's parameter is named after its depth.
    pub(super) fn read(&self, json: &str, depth: usize) -> String {
        let it = format!("it{depth}");
        let each = |item: &Type| format!("{it} => {}", item.read(&it, depth + 1));
        match self {
            Type::Plain { method, .. } => format!("{json}.As{method}()"),
            Type::Enum(name) => format!("{json}.AsEnum<{name}>()"),
            Type::Class(name) => format!("{name}.FromJson({json})"),
            Type::Option(inner) => {
                format!("{json}.IsNull ? default({}) : {}", self.name(), inner.read(json, depth))
            }
            Type::List(item) => format!("{json}.AsList({})", each(item)),
            Type::Set(item) => format!("{json}.AsSet({})", each(item)),
            Type::Map(entry) => format!("{json}.AsMap({}, {})", each(&entry[0]), each(&entry[1])),
            Type::Json => json.to_owned(),
        }
    }

    /// The JSON of the expression `value`.
    pub(super) fn write(&self, value: &str, depth: usize) -> String {
        let it = format!("it{depth}");
        let each = |item: &Type| format!("{it} => {}", item.write(&it, depth + 1));
        match self {
            Type::Plain { .. } => format!("{JSON}.Of({value})"),
            Type::Enum(_) => format!("{JSON}.Of({value}.ToString())"),
            Type::Class(_) => format!("{value}.ToJson()"),
            Type::Option(inner) => {
                let some = format!("{value}{}", if inner.is_struct() { ".Value" } else { "" });
                format!("{value} is null ? {JSON}.Null : {}", inner.write(&some, depth))
            }
            Type::List(item) | Type::Set(item) => format!("{JSON}.List({value}, {})", each(item)),
            Type::Map(entry) => {
                format!("{JSON}.Map({value}, {}, {})", each(&entry[0]), each(&entry[1]))
            }
            Type::Json => value.to_owned(),
        }
    }
}
