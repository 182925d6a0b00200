//! The classes and enums of a generated file.
//!
//! A schema has no names of types. So a class is named after its key, or the field that holds it.

use instep_core::engine::{Kind, Shape};

use super::names::{Scope, is_identifier, literal, parameter, pascal_case};
use super::types::{JSON, Type};
use crate::output::CSHARP_HEADING;

/// The base of every class but a command's.
const VALUE: &str = "global::Instep.GameValue";
/// The class that reads events.
const EVENTS: &str = "GameEvents";

struct Property {
    /// Its key in JSON. With none, it is the whole value.
    key: Option<String>,
    name: String,
    of: Type,
}

struct File {
    namespace: String,
    scope: Scope,
    /// The types of fields so far, by the names that they asked for.
    known: Vec<(String, Shape, Type)>,
    declarations: Vec<String>,
}

fn indent(lines: &str) -> String {
    let indented = |line: &str| if line.is_empty() { String::new() } else { format!("    {line}") };
    lines.lines().map(indented).collect::<Vec<_>>().join("\n")
}

fn block(head: &str, members: &[String]) -> String {
    format!("{head}\n{{\n{}\n}}", indent(&members.join("\n\n")))
}

fn joined<T>(items: &[T], between: &str, show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(between)
}

/// The constructor, the properties and `ToJson`.
fn members(class: &str, properties: &[Property], json: &str) -> Vec<String> {
    let parameters =
        joined(properties, ", ", |it| format!("{} {}", it.of.name(), parameter(&it.name)));
    let sets =
        joined(properties, "\n", |it| format!("this.{} = {};", it.name, parameter(&it.name)));
    let constructor =
        (!properties.is_empty()).then(|| block(&format!("public {class}({parameters})"), &[sets]));
    let declare = |it: &Property| format!("public {} {} {{ get; }}", it.of.name(), it.name);
    let to_json = format!("public override {JSON} ToJson() => {json};");
    constructor.into_iter().chain(properties.iter().map(declare)).chain([to_json]).collect()
}

fn write(properties: &[Property]) -> String {
    let value = |it: &Property| it.of.write(&format!("this.{}", it.name), 0);
    let field = |it: &Property| {
        format!("\n    ({}, {})", literal(it.key.as_deref().unwrap_or_default()), value(it))
    };
    match properties {
        [whole @ Property { key: None, .. }] => value(whole),
        fields => format!("{JSON}.Fields({})", joined(fields, ",", field)),
    }
}

fn construct(class: &str, properties: &[Property], json: &str) -> String {
    let argument = |it: &Property| {
        let part = it.key.as_deref().map(|key| format!("[{}]", literal(key))).unwrap_or_default();
        format!("\n    {}", it.of.read(&format!("{json}{part}"), 0))
    };
    format!("new {class}({})", joined(properties, ",", argument))
}

fn is_empty(shape: &Shape) -> bool {
    shape.size() == Some(0)
}

impl File {
    fn qualified(&self, name: &str) -> String {
        format!("global::{}.{name}", self.namespace)
    }

    /// The type of a field. If it needs a declaration, that is named `name`, or after its owner too.
    fn type_of(&mut self, shape: &Shape, name: &str, owner: &str) -> Type {
        if let Some(built_in) = Type::built_in(shape) {
            return built_in;
        }
        match shape.kind() {
            Kind::Option(inner) if matches!(inner.kind(), Kind::Option(_) | Kind::MaybeId) => {
                let some = Shape::record([("Some", (**inner).clone())]);
                Type::Option(self.type_of(&some, name, owner).into())
            }
            Kind::Option(inner) => Type::Option(self.type_of(inner, name, owner).into()),
            Kind::List(item) | Kind::Array(item, _) => {
                Type::List(self.type_of(item, name, owner).into())
            }
            Kind::Map(entry) => match self.type_of(&entry[0], &format!("{name}Key"), owner) {
                key if !key.is_key() => Type::Json,
                key if is_empty(&entry[1]) => Type::Set(key.into()),
                key => Type::Map([key, self.type_of(&entry[1], name, owner)].into()),
            },
            _ => self.declared(shape, name, owner),
        }
    }

    fn declared(&mut self, shape: &Shape, wanted: &str, owner: &str) -> Type {
        // An enum is told by its variants. Two structs can have the same fields by chance.
        let is_enum = matches!(shape.kind(), Kind::Choice { .. });
        let is_same = |it: &&(String, Shape, Type)| it.1 == *shape && (is_enum || it.0 == wanted);
        if let Some((.., known)) = self.known.iter().find(is_same) {
            return known.clone();
        }
        let is_vague = self.scope.has(wanted) || wanted == "Value" || wanted.starts_with("Item");
        let name =
            self.scope.take(if is_vague { format!("{owner}{wanted}") } else { wanted.to_owned() });
        let is_bare = |(name, shape): &(String, Shape)| is_empty(shape) && is_identifier(name);
        let declared = match shape.kind() {
            Kind::Choice { variants, .. } if variants.iter().all(is_bare) => {
                let members = joined(variants, "\n", |(name, _)| format!("@{name},"));
                self.declarations.push(block(&format!("public enum {name}"), &[members]));
                Type::Enum(self.qualified(&name))
            }
            _ => self.class(&name, VALUE, shape),
        };
        self.known.push((wanted.to_owned(), shape.clone(), declared.clone()));
        declared
    }

    /// A struct's fields, or one property for any other value.
    fn properties(&mut self, shape: &Shape, class: &str, mut scope: Scope) -> Vec<Property> {
        let mut property = |key: Option<&String>, shape| {
            let name = key.map_or("Value".to_owned(), |key| pascal_case(key));
            Property {
                key: key.cloned(),
                of: self.type_of(shape, &name, class),
                name: scope.take(name),
            }
        };
        match shape.kind() {
            Kind::Record(fields) if Type::built_in(shape).is_none() => {
                fields.iter().map(|(key, shape)| property(Some(key), shape)).collect()
            }
            _ => vec![property(None, shape)],
        }
    }

    fn class(&mut self, name: &str, base: &str, shape: &Shape) -> Type {
        let qualified = self.qualified(name);
        let (kind, mut members, read) = if let Kind::Choice { variants, .. } = shape.kind() {
            let (members, read) = self.variants(name, variants);
            ("abstract", members, read)
        } else {
            let properties = self.properties(shape, name, Scope::of(name));
            let read = construct(&qualified, &properties, "json");
            ("sealed", members(name, &properties, &write(&properties)), read)
        };
        members.push(format!("public static {qualified} FromJson({JSON} json) => {read};"));
        self.declarations.push(block(&format!("public {kind} class {name} : {base}"), &members));
        Type::Class(qualified)
    }

    /// A class for each variant, and the expression that reads one.
    fn variants(&mut self, owner: &str, variants: &[(String, Shape)]) -> (Vec<String>, String) {
        let (base, mut scope) = (self.qualified(owner), Scope::of(owner));
        let names = Vec::from_iter(variants.iter().map(|(key, _)| scope.take(pascal_case(key))));
        let (mut classes, mut arms) = (Vec::new(), Vec::new());
        for (name, (key, shape)) in names.iter().zip(variants) {
            // A variant inherits its siblings' names.
            let (key, properties) = (literal(key), self.properties(shape, name, scope.clone()));
            let json = match is_empty(shape) {
                true => format!("{JSON}.Of({key})"),
                false => format!("{JSON}.Fields(({key}, {}))", write(&properties)),
            };
            let head = format!("public sealed class {name} : {base}");
            classes.push(block(&head, &members(name, &properties, &json)));
            let read = construct(&format!("{base}.{name}"), &properties, &format!("json[{key}]"));
            arms.push(format!("{key} => {read},"));
        }
        arms.push("var other => throw new global::System.FormatException($\"there is no variant {other}\"),".to_owned());
        (classes, block("json.Variant switch", &[arms.join("\n")]))
    }
}

/// The whole file, for a command and for events, each with its key.
pub(super) fn source(
    namespace: &str,
    command: (&str, &Shape),
    mut events: Vec<(&str, Shape)>,
) -> String {
    let escaped = |part: &str| {
        if part.starts_with(char::is_lowercase) { format!("@{part}") } else { part.to_owned() }
    };
    let namespace = namespace.split('.').map(escaped).collect::<Vec<_>>().join(".");
    let mut file =
        File { namespace, scope: Scope::of(EVENTS), known: Vec::new(), declarations: Vec::new() };

    // The game's own events get the first choice of names.
    events.sort_by_key(|&(key, _)| (key.starts_with("instep."), key));
    let command_name = file.scope.take(pascal_case(command.0));
    let names = Vec::from_iter(events.iter().map(|(key, _)| {
        let short = format!("{}Event", pascal_case(key.strip_prefix("instep.").unwrap_or(key)));
        let name =
            if file.scope.has(&short) { format!("{}Event", pascal_case(key)) } else { short };
        file.scope.take(name)
    }));

    file.class(&command_name, "global::Instep.GameCommand", command.1);
    let mut arms = Vec::from_iter(names.iter().zip(&events).map(|(name, (key, shape))| {
        format!("{} => {},", literal(key), file.class(name, VALUE, shape).read("news.Value", 0))
    }));
    arms.push("_ => null,".to_owned());
    let head =
        format!("public static {VALUE}? Read(global::Instep.MatchEvent news) => news.Type switch");
    let read = format!(
        "// Null for news that is no event of these types.\n{};",
        block(&head, &[arms.join("\n")])
    );
    file.declarations.push(block(&format!("public static class {EVENTS}"), &[read]));
    let body = block(&format!("namespace {}", file.namespace), &file.declarations);
    format!("{CSHARP_HEADING}\n#nullable enable\n#pragma warning disable CS1591\n\n{body}\n")
}
