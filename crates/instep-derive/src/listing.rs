//! An event's sentence and its attack, from the arguments of `#[event]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Error, ExprPath, LitStr, Member};

use crate::item::Body;

pub(crate) enum Sentence {
    Template(LitStr),
    Function(ExprPath),
}

impl Parse for Sentence {
    fn parse(input: ParseStream<'_>) -> syn::Result<Sentence> {
        if input.peek(LitStr) {
            return input.parse().map(Sentence::Template);
        }
        let hint = "a sentence is text such as \"{victim} died\", or a `fn(&Self) -> String`";
        input.parse().map(Sentence::Function).map_err(|error| Error::new(error.span(), hint))
    }
}

/// The expression of the event's `Listing`.
pub(crate) fn implement(
    sentence: Option<Sentence>,
    attack: Option<[Member; 2]>,
    body: &Body,
) -> syn::Result<TokenStream> {
    let sentence = match sentence {
        None => quote!(Plain),
        Some(Sentence::Function(write)) => {
            quote!(Function(|marked| marked.decode::<Self>().map(|event| #write(&event))))
        }
        Some(Sentence::Template(text)) => {
            let pieces =
                split(&text.value(), body).map_err(|cause| Error::new(text.span(), cause))?;
            let pieces = pieces.iter().map(|(words, path)| quote!((#words, #path)));
            quote!(Template(&[#(#pieces),*]))
        }
    };
    let attack = attack.map_or(quote!(None), |[attacker, target]| {
        quote!(Some(|marked| {
            let event = marked.decode::<Self>()?;
            let attacker = ::core::option::Option::<::instep::Id>::from(event.#attacker);
            attacker.zip(::core::option::Option::<::instep::Id>::from(event.#target))
        }))
    });
    Ok(quote!(::instep::__macro::Listing::of::<Self>(
        ::instep::__macro::Sentence::#sentence,
        ::core::option::Option::#attack,
    )))
}

/// Cuts a template into pieces of text, each with the path of the value that follows it.
fn split(template: &str, body: &Body) -> Result<Vec<(String, String)>, String> {
    let (mut pieces, mut words, mut rest) = (Vec::new(), String::new(), template);
    while let Some(place) = rest.find(['{', '}']) {
        let (before, from) = rest.split_at(place);
        words.push_str(before);
        if from.starts_with("{{") || from.starts_with("}}") {
            words.push_str(&from[..1]);
            rest = &from[2..];
            continue;
        }
        let unpaired = "this sentence has a brace without its pair: write `{{` or `}}` for a brace";
        let (path, after) =
            from.strip_prefix('{').and_then(|it| it.split_once('}')).ok_or(unpaired)?;
        check_field(path.split(['.', '[']).next().unwrap_or(path), body)?;
        pieces.push((std::mem::take(&mut words), format!(".{path}")));
        rest = after;
    }
    pieces.push((words + rest, String::new()));
    Ok(pieces)
}

fn check_field(name: &str, body: &Body) -> Result<(), String> {
    let Body::Struct(fields) = body else {
        return Err("for an enum, give `sentence` a `fn(&Self) -> String`".to_owned());
    };
    let names: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
    if names.contains(&name) {
        return Ok(());
    }
    Err(format!("the sentence names `{name}`, and the event's fields are: {}", names.join(", ")))
}
