//! The macros' output, for a crate that depends on `instep_core` and not on the facade.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};

/// Replaces the name `instep` with `instep_core`.
pub(crate) fn repoint(code: TokenStream) -> TokenStream {
    let repoint_one = |token| match token {
        TokenTree::Ident(name) if name == "instep" => Ident::new("instep_core", name.span()).into(),
        TokenTree::Group(group) => {
            let mut inner = Group::new(group.delimiter(), repoint(group.stream()));
            inner.set_span(group.span());
            inner.into()
        }
        other => other,
    };
    code.into_iter().map(repoint_one).collect()
}
