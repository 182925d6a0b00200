//! Reads a struct or an enum, and refuses what cannot be state.

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Data, DeriveInput, Error, Fields, Ident, LitInt, Member, Token, Type};

/// The rules version that added a field or a variant.
#[derive(Clone, Copy)]
pub(crate) enum Since {
    /// Of the module that registers the state: `#[since(2)]`.
    Module(u32),
    /// Of the core, for the engine's types that games hold: `#[since(instep = 2)]`.
    Core(u32),
}

impl Parse for Since {
    fn parse(input: ParseStream<'_>) -> syn::Result<Since> {
        match input.parse::<Option<Ident>>()? {
            None => input.parse::<LitInt>()?.base10_parse().map(Since::Module),
            Some(key) if key == "instep" => {
                input.parse::<Token![=]>()?;
                input.parse::<LitInt>()?.base10_parse().map(Since::Core)
            }
            Some(other) => {
                Err(Error::new(other.span(), "write the version as a number: `#[since(2)]`"))
            }
        }
    }
}

/// Whether every version that has a variant also has the one before it.
fn can_follow(earlier: Option<Since>, later: Option<Since>) -> bool {
    match (earlier, later) {
        (None, _) => true,
        (Some(Since::Module(earlier)), Some(Since::Module(later)))
        | (Some(Since::Core(earlier)), Some(Since::Core(later))) => earlier <= later,
        _ => false,
    }
}

pub(crate) struct Field {
    pub(crate) member: Member,
    pub(crate) name: String,
    pub(crate) ty: Type,
    pub(crate) is_public: bool,
    pub(crate) since: Option<Since>,
    /// Whether it is marked `#[identity]`.
    pub(crate) is_identity: bool,
}

pub(crate) struct Variant {
    pub(crate) ident: Ident,
    pub(crate) fields: Vec<Field>,
    pub(crate) since: Option<Since>,
}

pub(crate) enum Body {
    Struct(Vec<Field>),
    Enum(Vec<Variant>),
}

impl Body {
    /// The first field that is marked `#[identity]`.
    pub(crate) fn first_identity(&self) -> Option<&Field> {
        match self {
            Body::Struct(fields) => fields.iter().find(|field| field.is_identity),
            Body::Enum(variants) => {
                variants.iter().flat_map(|variant| &variant.fields).find(|field| field.is_identity)
            }
        }
    }
}

pub(crate) fn read_body(item: &mut DeriveInput) -> syn::Result<Body> {
    if take_since(&mut item.attrs)?.is_some() {
        return Err(Error::new(
            item.ident.span(),
            "write a type's version after its key: `(\"key\", since = 2)`",
        ));
    }
    let owner = item.ident.clone();
    match &mut item.data {
        Data::Struct(data) => read_fields(&mut data.fields, &owner).map(Body::Struct),
        Data::Union(_) => Err(Error::new(owner.span(), "a union cannot be state: use an enum")),
        Data::Enum(data) if !(1..=256).contains(&data.variants.len()) => {
            Err(Error::new(owner.span(), "an enum in state has 1 to 256 variants"))
        }
        Data::Enum(data) => {
            let mut variants = Vec::<Variant>::new();
            for variant in &mut data.variants {
                let since = take_since(&mut variant.attrs)?
                    .filter(|since| !matches!(since, Since::Module(..=1)));
                if variants.last().is_some_and(|previous| !can_follow(previous.since, since)) {
                    let cause = "variants are numbered in order: put newer ones last, so that old files keep their meaning";
                    return Err(Error::new(variant.ident.span(), cause));
                }
                let fields = read_fields(&mut variant.fields, &owner)?;
                variants.push(Variant { ident: variant.ident.clone(), fields, since });
            }
            Ok(Body::Enum(variants))
        }
    }
}

fn read_fields(fields: &mut Fields, owner: &Ident) -> syn::Result<Vec<Field>> {
    let members: Vec<Member> = fields.members().collect();
    let read = |(field, member): (&mut syn::Field, Member)| {
        let name = match &member {
            Member::Named(ident) => ident.unraw().to_string(),
            Member::Unnamed(index) => index.index.to_string(),
        };
        let mut unfit = Unfit(None);
        unfit.visit_type_mut(&mut field.ty);
        if let Some((ty, advice)) = unfit.0 {
            return Err(Error::new_spanned(
                ty,
                format!("field `{name}` of `{owner}` cannot be state: {advice}"),
            ));
        }
        let marks = field.attrs.extract_if(.., |attribute| attribute.path().is_ident("identity"));
        let is_identity = marks.count() > 0;
        let (ty, is_public) = (field.ty.clone(), matches!(field.vis, syn::Visibility::Public(_)));
        let since = take_since(&mut field.attrs)?;
        Ok(Field { member, name, ty, is_public, since, is_identity })
    };
    fields.iter_mut().zip(members).map(read).collect()
}

/// Removes `#[since(N)]` and gives N. Refuses the attributes that would leave a field out.
fn take_since(attributes: &mut Vec<Attribute>) -> syn::Result<Option<Since>> {
    let opts_out = |attribute: &&Attribute| {
        ["serde", "skip", "state", "cfg"].iter().any(|name| attribute.path().is_ident(name))
    };
    if let Some(attribute) = attributes.iter().find(opts_out) {
        let name = attribute.path().to_token_stream();
        let cause = format!(
            "`#[{name}]` is not allowed in state: every field is hashed and saved, and none can be skipped. \
             Keep a cache as derived data, and what only one peer knows in a watcher"
        );
        return Err(Error::new_spanned(attribute, cause));
    }
    let Some(place) = attributes.iter().position(|attribute| attribute.path().is_ident("since"))
    else {
        return Ok(None);
    };
    attributes.remove(place).parse_args().map(Some)
}

/// Finds the usual mistakes by name, for a message with the field and the fix. The `State`
/// bound catches the rest, and these behind an alias.
struct Unfit(Option<(Type, &'static str)>);

impl VisitMut for Unfit {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let advice = match &*ty {
            Type::Reference(_) | Type::Ptr(_) => {
                Some("a reference cannot be saved. Own the value, or hold an `Id`")
            }
            Type::Path(path) => {
                path.path.segments.last().and_then(|last| advice(&last.ident.to_string()))
            }
            _ => None,
        };
        match advice {
            Some(advice) => self.0 = Some((ty.clone(), advice)),
            None => syn::visit_mut::visit_type_mut(self, ty),
        }
    }
}

fn advice(type_name: &str) -> Option<&'static str> {
    Some(match type_name {
        "f32" | "f64" => "floats differ between processors and compilers. Use `Fx`",
        "usize" | "isize" => {
            "its width differs between processors. Use `u32`, `u64`, `i32` or `i64`"
        }
        "HashMap" | "HashSet" => "its order differs from run to run. Use `BTreeMap` or `BTreeSet`",
        "Rc" | "Arc" => "sharing is lost in a snapshot. Own the value, or hold an `Id`",
        "RefCell" | "Mutex" | "RwLock" => {
            "it can be written where only reading is allowed. Hold the value itself"
        }
        _ => return None,
    })
}
