//! Types' names, for messages.

/// A type's name without its module paths. It is for people, and never reaches a hash or a file.
pub(crate) fn short_name(full: &str) -> String {
    let full = full.replace("::{{closure}}", "");
    let is_boundary = |c: char| !(c.is_alphanumeric() || c == '_' || c == ':');
    let short: String =
        full.split_inclusive(is_boundary).filter_map(|path| path.rsplit("::").next()).collect();
    short.replace("<'_>", "")
}
