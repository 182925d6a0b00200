//! Gives a declared type its role: a component, a command, or only a part of one.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Nothing, ParseStream, Parser};
use syn::{DeriveInput, Error, Ident, LitInt, LitStr, Member, Token};

use crate::item::{Body, read_body};
use crate::listing::Sentence;
use crate::{duplicate, encoding, listing};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Part,
    Component,
    /// One of the engine's own, whose private fields a prototype cannot set.
    EngineComponent,
    Singleton,
    Command,
    Effect,
    Event,
}

#[derive(Default)]
struct Arguments {
    since: Option<LitInt>,
    /// The first argument that only an event takes.
    for_event: Option<Ident>,
    is_confirmed: bool,
    is_unlisted: bool,
    sentence: Option<Sentence>,
    attack: Option<[Member; 2]>,
}

/// The key, and what follows it.
fn read_arguments(input: ParseStream<'_>) -> syn::Result<(LitStr, Arguments)> {
    let hint = "give this type a stable key for files and diffs, such as `(\"health\")`";
    let key = input.parse().map_err(|error| Error::new(error.span(), hint))?;
    let mut found = Arguments::default();
    while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
        let name: Ident = input.parse()?;
        match name.to_string().as_str() {
            "since" => {
                input.parse::<Token![=]>()?;
                found.since = Some(input.parse()?);
                continue;
            }
            "confirmed" => found.is_confirmed = true,
            "unlisted" => found.is_unlisted = true,
            "sentence" => {
                input.parse::<Token![=]>()?;
                found.sentence = Some(input.parse()?);
            }
            "attack" => {
                let fields;
                syn::parenthesized!(fields in input);
                let attacker = fields.parse()?;
                fields.parse::<Token![,]>()?;
                found.attack = Some([attacker, fields.parse()?]);
            }
            _ => {
                let cause = "only `since = VERSION` can follow the key, or for an event `confirmed`, \
                             `unlisted`, `sentence = \"..\"` and `attack(ATTACKER, TARGET)`";
                return Err(Error::new(name.span(), cause));
            }
        }
        found.for_event.get_or_insert(name);
    }
    Ok((key, found))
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
    let duplicate = duplicate::implement(&item, &body);
    let role = implement_role(role, arguments, &item, &body)?;
    Ok(quote!(#item #state #duplicate #role))
}

fn implement_role(
    role: Role,
    arguments: TokenStream,
    item: &DeriveInput,
    body: &Body,
) -> syn::Result<TokenStream> {
    let identity = matches!(role, Role::Component | Role::EngineComponent | Role::Event)
        .then(|| encoding::identity(body));
    if let (None, Some(field)) = (&identity, body.first_identity()) {
        let cause = "only a field of an event or of a component can be `#[identity]`";
        return Err(Error::new_spanned(&field.ty, cause));
    }
    if role == Role::Part {
        return syn::parse2::<Nothing>(arguments).map(|_| TokenStream::new());
    }
    let (key, Arguments { since, for_event, is_confirmed, is_unlisted, sentence, attack }) =
        read_arguments.parse2(arguments)?;
    if let Some(name) = for_event.filter(|_| role != Role::Event) {
        return Err(Error::new(name.span(), format!("only an event takes `{name}`")));
    }
    if let (Some(since), Role::Command | Role::Effect | Role::Event) = (&since, role) {
        return Err(Error::new(since.span(), "only components and singletons take `since` here"));
    }
    let since = since.map(
        |since| quote!(const SINCE: ::instep::RulesVersion = ::instep::RulesVersion::new(#since);),
    );
    let marker = match role {
        Role::Part | Role::Component | Role::EngineComponent => quote!(Component),
        Role::Singleton => quote!(Singleton),
        Role::Command => quote!(Command),
        Role::Effect => quote!(Effect),
        Role::Event => quote!(Event),
    };
    let fields = match body {
        Body::Struct(fields) if role == Role::EngineComponent => &fields[..],
        _ => &[],
    };
    let private = fields.iter().filter(|field| !field.is_public).map(|field| &field.name);
    let methods = matches!(role, Role::Component | Role::EngineComponent).then(|| {
        quote!(
            const PRIVATE: &'static [&'static str] = &[#(#private),*];

            fn encoded_len(&self) -> u64 {
                ::instep::__macro::encoded_len(self)
            }

            fn digest(&self) -> u64 {
                ::instep::__macro::digest(self)
            }
        )
    });
    let name = &item.ident;
    let (parameters, arguments, bounds) = item.generics.split_for_impl();
    let is_event = role == Role::Event;
    let is_predicted = is_event && !is_confirmed;
    let listing = (is_event && !is_unlisted).then(|| listing::implement(sentence, attack, body));
    let listing = listing.transpose()?.map(|listing| {
        quote!(const LISTING: ::core::option::Option<::instep::__macro::Listing> =
            ::core::option::Option::Some(#listing);)
    });
    let message = matches!(role, Role::Effect | Role::Event).then(|| {
        quote!(impl #parameters ::instep::Message for #name #arguments #bounds {
            #listing
            const IS_PREDICTED: bool = #is_predicted;
        })
    });
    Ok(quote! {
        impl #parameters ::instep::Keyed for #name #arguments #bounds {
            const KEY: &'static str = #key;
            #since
            #identity
        }
        impl #parameters ::instep::#marker for #name #arguments #bounds { #methods }
        #message
    })
}
