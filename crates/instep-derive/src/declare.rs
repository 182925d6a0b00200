//! Gives a declared type its role: a component, a command, or only a part of one.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Nothing, Parse, ParseStream};
use syn::{DeriveInput, Error, Ident, LitInt, LitStr, Token};

use crate::item::{Body, read_body};
use crate::{duplicate, encoding};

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

struct Arguments {
    key: LitStr,
    since: Option<LitInt>,
    confirmed: Option<Ident>,
}

impl Parse for Arguments {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let hint = "give this type a stable key for files and diffs, such as `(\"health\")`";
        let key = input.parse().map_err(|error| Error::new(error.span(), hint))?;
        let (mut since, mut confirmed) = (None, None);
        if input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let name: Ident = input.parse()?;
            if name == "confirmed" {
                confirmed = Some(name);
            } else if name == "since" {
                input.parse::<Token![=]>()?;
                since = Some(input.parse()?);
            } else {
                let cause =
                    "only `since = VERSION` can follow the key, or for an event `confirmed`";
                return Err(Error::new(name.span(), cause));
            }
        }
        Ok(Arguments { key, since, confirmed })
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
    let Arguments { key, since, confirmed } = syn::parse2(arguments)?;
    if let Some(confirmed) = confirmed.as_ref().filter(|_| role != Role::Event) {
        return Err(Error::new(confirmed.span(), "only an event can be `confirmed`"));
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
        )
    });
    let name = &item.ident;
    let (parameters, arguments, bounds) = item.generics.split_for_impl();
    let is_event = role == Role::Event;
    let is_predicted = is_event && confirmed.is_none();
    let message = matches!(role, Role::Effect | Role::Event).then(|| {
        quote!(impl #parameters ::instep::Message for #name #arguments #bounds {
            const IS_EVENT: bool = #is_event;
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
