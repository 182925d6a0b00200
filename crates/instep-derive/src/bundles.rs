//! Structs that stand for a tuple: of system parameters, or of what a query fetches.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::Nothing;
use syn::visit_mut::VisitMut;
use syn::{Error, Fields, GenericParam, Generics, Ident, ItemStruct, Lifetime, Type};

struct Bundle {
    item: ItemStruct,
    names: Vec<Ident>,
    /// The fields' types, with `'static` for the struct's lifetime.
    types: Vec<Type>,
}

struct MakeStatic<'a>(&'a Lifetime);

impl VisitMut for MakeStatic<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime == self.0 {
            *lifetime = syn::parse_quote!('static);
        }
    }
}

impl Bundle {
    fn read(arguments: TokenStream, item: TokenStream) -> syn::Result<Bundle> {
        syn::parse2::<Nothing>(arguments)?;
        let item: ItemStruct = syn::parse2(item)?;
        let lifetimes: Vec<_> = item.generics.lifetimes().collect();
        let (Fields::Named(fields), [lifetime]) = (&item.fields, lifetimes.as_slice()) else {
            let cause =
                "this needs named fields and exactly one lifetime, as in `struct Name<'a> { .. }`";
            return Err(Error::new(item.ident.span(), cause));
        };
        let lifetime = lifetime.lifetime.clone();
        let names = fields.named.iter().filter_map(|field| field.ident.clone()).collect();
        let mut types: Vec<Type> = fields.named.iter().map(|field| field.ty.clone()).collect();
        types.iter_mut().for_each(|ty| MakeStatic(&lifetime).visit_type_mut(ty));
        Ok(Bundle { item, names, types })
    }

    /// The fields as nested pairs, so that their number has no limit: the type, and a pattern.
    fn pairs(&self) -> (TokenStream, TokenStream) {
        let fields = self.types.iter().zip(&self.names).rev();
        fields.fold((quote!(()), quote!(())), |(types, names), (ty, name)| {
            (quote!((#ty, #types)), quote!((#name, #names)))
        })
    }

    /// The struct's type with the lifetime `'item`.
    fn item_type(&self) -> TokenStream {
        let name = &self.item.ident;
        let others = self.item.generics.params.iter().filter_map(|parameter| match parameter {
            GenericParam::Type(ty) => Some(&ty.ident),
            GenericParam::Const(constant) => Some(&constant.ident),
            GenericParam::Lifetime(_) => None,
        });
        quote!(#name<'item, #(#others),*>)
    }

    fn implement(&self, generics: &Generics, name: TokenStream, body: TokenStream) -> TokenStream {
        let ident = &self.item.ident;
        let (parameters, arguments, bounds) = generics.split_for_impl();
        quote!(#[automatically_derived] impl #parameters #name for #ident #arguments #bounds { #body })
    }
}

pub(crate) fn params(arguments: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let bundle = Bundle::read(arguments, item)?;
    let ((pairs, pattern), item_type) = (bundle.pairs(), bundle.item_type());
    let Bundle { item, names, .. } = &bundle;
    let (name, inner) = (&item.ident, quote!(<#pairs as ::instep::Param>));
    let body = quote! {
        type Raw = #inner::Raw;
        type Item<'item> = #item_type;

        fn declare(access: &mut ::instep::__macro::Access) {
            #inner::declare(access);
        }

        #[inline]
        fn wrap<'item>(
            raw: ::instep::__macro::RawParam<'item, Self>,
            context: &'item ::instep::__macro::Context,
        ) -> Self::Item<'item> {
            let #pattern = #inner::wrap(raw, context);
            #name { #(#names),* }
        }
    };
    let param = bundle.implement(&item.generics, quote!(::instep::Param), body);
    Ok(quote!(#item #param))
}

pub(crate) fn row(arguments: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let bundle = Bundle::read(arguments, item)?;
    let ((pairs, pattern), item_type) = (bundle.pairs(), bundle.item_type());
    let Bundle { item, names, types } = &bundle;
    let (name, inner) = (&item.ident, quote!(<#pairs as ::instep::Fetch>));
    let assemble = |call: TokenStream| quote!(let #pattern = #inner::#call; #name { #(#names),* });
    let (one, at, next) = (
        assemble(quote!(one(raw))),
        assemble(quote!(at(rows, index))),
        assemble(quote!(next(rows))),
    );
    let body = quote! {
        type Raw = #inner::Raw;
        type Item<'item> = #item_type;
        type Rows<'item> = #inner::Rows<'item>;

        fn declare(access: &mut ::instep::__macro::QueryAccess) {
            #inner::declare(access);
        }

        #[inline(always)]
        fn one<'item>(raw: ::instep::__macro::RawItem<'item, '_, Self>) -> Self::Item<'item> { #one }

        fn rows<'item>(raw: ::instep::__macro::RawRows<'item, '_, Self>) -> Self::Rows<'item> {
            #inner::rows(raw)
        }

        fn lone<'item>(raw: ::instep::__macro::RawItem<'item, '_, Self>) -> Self::Rows<'item> {
            #inner::lone(raw)
        }

        #[inline(always)]
        fn window<'item>(rows: &'item mut Self::Rows<'_>, range: ::core::ops::Range<usize>) -> Self::Rows<'item> {
            #inner::window(rows, range)
        }

        #[inline(always)]
        fn prefetch_run(rows: &Self::Rows<'_>, index: usize, count: usize) {
            #inner::prefetch_run(rows, index, count);
        }

        fn show(rows: &Self::Rows<'_>, index: usize, to: &mut ::instep::__macro::ShowRow<'_>) {
            #inner::show(rows, index, to);
        }

        fn split_off<'item>(rows: &mut Self::Rows<'item>, count: usize) -> Self::Rows<'item> {
            #inner::split_off(rows, count)
        }

        #[inline(always)]
        fn at<'item>(rows: &'item mut Self::Rows<'_>, index: usize) -> Self::Item<'item> { #at }

        #[inline(always)]
        fn prefetch(rows: &Self::Rows<'_>, index: usize) {
            #inner::prefetch(rows, index);
        }

        #[inline(always)]
        fn next<'item>(rows: &mut Self::Rows<'item>) -> Self::Item<'item> { #next }
    };
    let mut output = bundle.implement(&item.generics, quote!(::instep::Fetch), body);
    for (field, ty) in names.iter().zip(types) {
        let Type::Reference(reference) = ty else { continue };
        let held = &reference.elem;
        let get = quote!(#[inline(always)] fn get<'item>(item: &'item Self::Item<'_>) -> &'item #held { &*item.#field });
        output.extend(bundle.implement(&item.generics, quote!(::instep::Holds<#held>), get));
        if reference.mutability.is_some() {
            let get_mut = quote! {
                #[inline(always)]
                fn get_mut<'item>(item: &'item mut Self::Item<'_>) -> &'item mut #held { &mut *item.#field }
            };
            output.extend(bundle.implement(
                &item.generics,
                quote!(::instep::HoldsMut<#held>),
                get_mut,
            ));
        }
    }
    Ok(quote!(#item #output))
}
