//! Reads a declaration of state, refuses what cannot be one, and gives it its role.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Nothing, Parse, ParseStream};
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, Data, DeriveInput, Error, Fields, Ident, LitInt, LitStr, Member, Token, Type,
};

use crate::encoding;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Part,
    Component,
    Singleton,
    Command,
    Effect,
    Event,
}

pub(crate) struct Field {
    pub(crate) member: Member,
    pub(crate) name: String,
    pub(crate) ty: Type,
    pub(crate) since: Option<u32>,
}

pub(crate) struct Variant {
    pub(crate) ident: Ident,
    pub(crate) fields: Vec<Field>,
    pub(crate) since: u32,
}

pub(crate) enum Body {
    Struct(Vec<Field>),
    Enum(Vec<Variant>),
}

struct Arguments {
    key: LitStr,
    since: Option<LitInt>,
}

impl Parse for Arguments {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let hint = "give this type a stable key for files and diffs, such as `(\"health\")`";
        let key = input.parse().map_err(|error| Error::new(error.span(), hint))?;
        let mut since = None;
        if input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let name: Ident = input.parse()?;
            if name != "since" {
                return Err(Error::new(name.span(), "only `since = VERSION` can follow the key"));
            }
            input.parse::<Token![=]>()?;
            since = Some(input.parse()?);
        }
        Ok(Arguments { key, since })
    }
}

pub(crate) fn declare(
    role: Role,
    arguments: TokenStream,
    item: TokenStream,
) -> syn::Result<TokenStream> {
    let mut item: DeriveInput = syn::parse2(item)?;
    let body = read_body(&mut item)?;
    for parameter in item.generics.type_params_mut() {
        parameter.bounds.push(syn::parse_quote!(::instep::State));
    }
    let state = encoding::implement(&item, &body);
    let role = implement_role(role, arguments, &item)?;
    Ok(quote!(#item #state #role))
}

fn implement_role(
    role: Role,
    arguments: TokenStream,
    item: &DeriveInput,
) -> syn::Result<TokenStream> {
    if role == Role::Part {
        return syn::parse2::<Nothing>(arguments).map(|_| TokenStream::new());
    }
    let Arguments { key, since } = syn::parse2(arguments)?;
    if let (Some(since), Role::Command | Role::Effect | Role::Event) = (&since, role) {
        return Err(Error::new(since.span(), "only components and singletons take `since` here"));
    }
    let since = since.map(
        |since| quote!(const SINCE: ::instep::RulesVersion = ::instep::RulesVersion::new(#since);),
    );
    let marker = match role {
        Role::Part | Role::Component => quote!(Component),
        Role::Singleton => quote!(Singleton),
        Role::Command => quote!(Command),
        Role::Effect => quote!(Effect),
        Role::Event => quote!(Event),
    };
    let name = &item.ident;
    let (parameters, arguments, bounds) = item.generics.split_for_impl();
    let message = matches!(role, Role::Effect | Role::Event)
        .then(|| quote!(impl #parameters ::instep::Message for #name #arguments #bounds {}));
    Ok(quote! {
        impl #parameters ::instep::Keyed for #name #arguments #bounds {
            const KEY: &'static str = #key;
            #since
        }
        impl #parameters ::instep::#marker for #name #arguments #bounds {}
        #message
    })
}

fn read_body(item: &mut DeriveInput) -> syn::Result<Body> {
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
                let since = take_since(&mut variant.attrs)?.unwrap_or(1);
                if variants.last().is_some_and(|previous| previous.since > since) {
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
        Ok(Field { member, name, ty: field.ty.clone(), since: take_since(&mut field.attrs)? })
    };
    fields.iter_mut().zip(members).map(read).collect()
}

/// Removes `#[since(N)]` and gives N. Refuses the attributes that would leave a field out.
fn take_since(attributes: &mut Vec<Attribute>) -> syn::Result<Option<u32>> {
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
    attributes.remove(place).parse_args::<LitInt>()?.base10_parse().map(Some)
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
