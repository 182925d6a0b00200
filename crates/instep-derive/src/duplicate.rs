//! Writes the code that copies a struct or enum from one Sim into another.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{DeriveInput, Path, Token};

use crate::item::{Body, Field};

/// The parts of the three functions that a struct, or one variant, gives.
struct Arms {
    duplicate: TokenStream,
    overwrite: TokenStream,
    is_same: TokenStream,
}

pub(crate) fn implement(item: &DeriveInput, body: &Body) -> TokenStream {
    let arms: Vec<Arms> = match body {
        Body::Struct(fields) => vec![arms(&quote!(Self), fields)],
        Body::Enum(variants) => {
            let paths = variants.iter().map(|variant| &variant.ident);
            paths.zip(variants).map(|(name, one)| arms(&quote!(Self::#name), &one.fields)).collect()
        }
    };
    let duplicate = arms.iter().map(|arms| &arms.duplicate);
    let overwrite = arms.iter().map(|arms| &arms.overwrite);
    let is_same = arms.iter().map(|arms| &arms.is_same);
    let copying = if is_copy(item) {
        quote!(::instep::__macro::duplicate_bits!();)
    } else {
        quote! {
            #[inline]
            fn duplicate(original: &Self) -> Self {
                match original { #(#duplicate)* }
            }

            #[inline]
            fn overwrite(copy: &mut Self, original: &Self) {
                match (copy, original) {
                    #(#overwrite)*
                    (copy, _) => *copy = <Self as ::instep::__macro::Duplicate>::duplicate(original),
                }
            }
        }
    };
    let name = &item.ident;
    let (parameters, arguments, bounds) = item.generics.split_for_impl();
    quote! {
        #[automatically_derived]
        #[allow(unreachable_patterns, clippy::all)]
        impl #parameters ::instep::__macro::Duplicate for #name #arguments #bounds {
            #copying

            #[inline]
            fn is_same(copy: &Self, original: &Self) -> bool {
                match (copy, original) { #(#is_same)* _ => false }
            }
        }
    }
}

/// Whether the type is sure to be `Copy`. A column of it is then copied as one block of memory.
fn is_copy(item: &DeriveInput) -> bool {
    let derives = item.attrs.iter().filter(|attribute| attribute.path().is_ident("derive"));
    let mut traits = derives
        .flat_map(|list| list.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated))
        .flatten();
    item.generics.params.is_empty() && traits.any(|name| name.is_ident("Copy"))
}

fn arms(path: &TokenStream, fields: &[Field]) -> Arms {
    let members: Vec<_> = fields.iter().map(|field| &field.member).collect();
    let [copies, originals] = ["copy", "original"].map(|side| {
        (0..fields.len()).map(|index| format_ident!("{side}_{index}")).collect::<Vec<_>>()
    });
    let types: Vec<_> = fields
        .iter()
        .map(|Field { ty, .. }| quote_spanned!(ty.span()=> <#ty as ::instep::__macro::Duplicate>))
        .collect();
    let original = quote!(#path { #(#members: #originals),* });
    let both = quote!((#path { #(#members: #copies),* }, #original));
    Arms {
        duplicate: quote!(#original => #path { #(#members: #types::duplicate(#originals)),* },),
        overwrite: quote!(#both => { #(#types::overwrite(#copies, #originals);)* }),
        is_same: quote!(#both => true #(&& #types::is_same(#copies, #originals))*,),
    }
}
