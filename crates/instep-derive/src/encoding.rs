//! Writes the `State` implementation of a struct or enum.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::DeriveInput;
use syn::ext::IdentExt;
use syn::spanned::Spanned;

use crate::item::{Body, Field, Since, Variant};

struct Methods {
    size: TokenStream,
    shape: TokenStream,
    encode: TokenStream,
    decode: TokenStream,
}

pub(crate) fn implement(item: &DeriveInput, body: &Body) -> TokenStream {
    let name = &item.ident;
    let Methods { size, shape, encode, decode } = match body {
        Body::Struct(fields) => struct_methods(fields, name),
        Body::Enum(variants) => enum_methods(variants, name),
    };
    let prefetched = match body {
        Body::Struct(fields) => &fields[..],
        Body::Enum(_) => &[],
    };
    // Inlined into a column's loop, a struct's fields need no test of the length that is left.
    let inline = if prefetched.is_empty() { quote!(#[inline]) } else { quote!(#[inline(always)]) };
    let (states, members) =
        (prefetched.iter().map(state), prefetched.iter().map(|field| &field.member));
    let (parameters, arguments, bounds) = item.generics.split_for_impl();
    quote! {
        #[automatically_derived]
        #[allow(unused_variables, clippy::all)]
        impl #parameters ::instep::State for #name #arguments #bounds {
            #[inline(always)]
            fn size(version: ::instep::__macro::Versions) -> ::core::option::Option<usize> {
                #size
            }

            fn shape(shaper: ::instep::__macro::Shaper<'_>) -> ::instep::__macro::Shape {
                shaper.nest(|shaper| {
                    let version = shaper.version();
                    #shape
                })
            }

            #[inline(always)]
            fn encode(&self, out: &mut impl ::instep::__macro::Sink) {
                let version = out.version();
                #encode
            }

            #[inline(always)]
            fn prefetch(&self) {
                #(#states::prefetch(&self.#members);)*
            }

            #inline
            fn decode(
                from: &mut ::instep::__macro::Reader<'_>,
            ) -> ::core::result::Result<Self, ::instep::__macro::Malformed> {
                let version = from.version();
                #decode
            }

            fn default_value() -> ::core::option::Option<Self> {
                #[allow(unused_imports)]
                use ::instep::__macro::NoDefault as _;
                <::instep::__macro::DefaultOf<Self>>::get()
            }
        }
    }
}

/// The items of `Keyed` that say what prediction knows a value again by: the fields that are
/// marked `#[identity]`, or else all. A variant with no such field counts whole.
pub(crate) fn identity(body: &Body) -> TokenStream {
    let arm = |path: TokenStream, tag: u8, fields: &[Field]| {
        let is_whole = !fields.iter().any(|field| field.is_identity);
        let counted = fields.iter().enumerate().filter(|(_, field)| is_whole || field.is_identity);
        let (pattern, bindings) = (pattern(fields), counted.map(|(index, _)| binding(index)));
        quote!(#path #pattern => {
            ::instep::State::encode(&#tag, out);
            #(::instep::State::encode(#bindings, out);)*
        })
    };
    let arms = match body {
        _ if body.first_identity().is_none() => {
            return quote!(
                fn identify(&self, out: &mut ::instep::__macro::Marked) {
                    ::instep::State::encode(self, out);
                }
            );
        }
        Body::Struct(fields) => vec![arm(quote!(Self), 0, fields)],
        Body::Enum(variants) => (0..=u8::MAX)
            .zip(variants)
            .map(|(tag, Variant { ident, fields, .. })| arm(quote!(Self::#ident), tag, fields))
            .collect(),
    };
    quote! {
        const HAS_IDENTITY: bool = true;

        #[allow(unused_variables)]
        fn identify(&self, out: &mut ::instep::__macro::Marked) {
            match self { #(#arms)* }
        }
    }
}

fn struct_methods(fields: &[Field], owner: &Ident) -> Methods {
    let (pattern, encode, build) = (pattern(fields), encode(fields, owner), build(fields));
    Methods {
        size: size(fields),
        shape: shape(fields, owner),
        encode: quote!(let Self #pattern = self; #encode),
        decode: quote!(::core::result::Result::Ok(Self #build)),
    }
}

fn enum_methods(variants: &[Variant], owner: &Ident) -> Methods {
    let (mut sizes, mut shapes, mut encodes, mut decodes) = (vec![], vec![], vec![], vec![]);
    let mut tags = vec![];
    for (tag, Variant { ident, fields, since }) in (0..=u8::MAX).zip(variants) {
        let (name, place) = (ident.unraw().to_string(), format!("{owner}::{ident}"));
        let (size, shape) = (size(fields), shape(fields, owner));
        let (pattern, encode, build) = (pattern(fields), encode(fields, owner), build(fields));
        let (exists, is_described) = (exists(*since), is_described(*since, &place));
        let padding = quote!(::instep::__macro::padding(whole, || #size));
        sizes.push(quote!(if #exists { widest = widest.max((#size)?); }));
        shapes.push(quote!(if #is_described { variants.push((#name, #shape)); }));
        let written =
            if since.is_some() { quote!(if #exists { #tag } else { 0 }) } else { quote!(#tag) };
        tags.push(quote!(Self::#ident { .. } => #written,));
        encodes.push(quote! {
            Self::#ident { .. } if !(#exists) => {
                out.too_new(#place);
                out.end_variant(whole.map_or(0, |size| size - 1));
            }
            Self::#ident #pattern => {
                #encode
                out.end_variant(#padding);
            }
        });
        decodes.push(quote! {
            #tag if #exists => {
                let value = Self::#ident #build;
                from.zeros(#padding)?;
                ::core::result::Result::Ok(value)
            }
        });
    }
    // An enum that is only its tag needs no branch, and which variant comes is hard to predict.
    let is_bare =
        variants.iter().all(|variant| variant.fields.is_empty() && variant.since.is_none());
    // Once, and not in each variant: it is inlined, and grows with the number of variants.
    let whole = quote!(let whole = <Self as ::instep::State>::size(version););
    let fields = (!is_bare).then(|| quote!(#whole match self { #(#encodes)* }));
    Methods {
        size: quote!(let mut widest = 0usize; #(#sizes)* ::core::option::Option::Some(1 + widest)),
        shape: quote! {
            let mut variants = ::std::vec::Vec::new();
            #(#shapes)*
            ::instep::__macro::Shape::padded_choice(variants)
        },
        encode: quote! {
            let tag = |value: &Self| match value { #(#tags)* };
            out.put(&[tag(self)]);
            #fields
        },
        decode: quote! {
            #whole
            match from.byte()? {
                #(#decodes)*
                _ => ::core::result::Result::Err(::instep::__macro::Malformed::Variant),
            }
        },
    }
}

/// `<Type as State>`, placed so that a missing bound is shown at the field.
fn state(field: &Field) -> TokenStream {
    let ty = &field.ty;
    quote_spanned!(ty.span()=> <#ty as ::instep::State>)
}

/// Whether `version` has a field or a variant.
fn exists(since: Option<Since>) -> TokenStream {
    match since {
        None => quote!(true),
        Some(Since::Module(since)) => quote!(version.module.get() >= #since),
        Some(Since::Core(since)) => quote!(version.core.get() >= #since),
    }
}

/// As [`exists`], and tells the shaper what is absent, so that a version that can never come is refused.
fn is_described(since: Option<Since>, place: &str) -> TokenStream {
    match since {
        Some(Since::Module(since)) => quote!(shaper.has(#since, #place)),
        _ => exists(since),
    }
}

/// `present` under the rules versions that have the field, else `absent`.
fn versioned(field: &Field, present: TokenStream, absent: TokenStream) -> TokenStream {
    let exists = exists(field.since);
    match field.since {
        Some(_) => quote!((if #exists { #present } else { #absent })),
        None => present,
    }
}

fn binding(index: usize) -> Ident {
    format_ident!("field_{index}")
}

fn size(fields: &[Field]) -> TokenStream {
    let sizes = fields.iter().map(|field| {
        let state = state(field);
        versioned(field, quote!(#state::size(version)?), quote!(0))
    });
    quote!(::core::option::Option::Some(0usize #(+ #sizes)*))
}

fn shape(fields: &[Field], owner: &Ident) -> TokenStream {
    let shapes = fields.iter().map(|field| {
        let (name, state) = (&field.name, state(field));
        let is_described = is_described(field.since, &format!("{owner}.{name}"));
        quote!((#name, if #is_described { #state::shape(shaper) } else { ::instep::__macro::Shape::empty() }))
    });
    let count = fields.len();
    quote!({
        let fields: [(&str, ::instep::__macro::Shape); #count] = [#(#shapes),*];
        ::instep::__macro::Shape::record(fields)
    })
}

fn pattern(fields: &[Field]) -> TokenStream {
    let (members, bindings) =
        (fields.iter().map(|field| &field.member), (0..fields.len()).map(binding));
    quote!({ #(#members: #bindings),* })
}

fn encode(fields: &[Field], owner: &Ident) -> TokenStream {
    let steps = fields.iter().enumerate().map(|(index, field)| {
        let (state, binding, place) =
            (state(field), binding(index), format!("{owner}.{}", field.name));
        let absent = quote!(if !::instep::__macro::is_default(#binding) { out.too_new(#place) });
        versioned(field, quote!(#state::encode(#binding, out)), absent)
    });
    quote!(#(#steps;)*)
}

fn build(fields: &[Field]) -> TokenStream {
    let values = fields.iter().map(|field| {
        let (member, state) = (&field.member, state(field));
        let value = versioned(
            field,
            quote!(#state::decode(from)?),
            quote!(::core::default::Default::default()),
        );
        quote!(#member: #value)
    });
    quote!({ #(#values),* })
}
