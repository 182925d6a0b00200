//! Reading the files that a scenario names.

use std::path::{Path, PathBuf};

use instep::cli::{read_asset, read_text};
use instep::prelude::*;
use instep::trees::with_includes;
use instep::{Error, Spanned};

pub(crate) type File = Option<Spanned<String>>;

/// A scenario's text and folder, to place its mistakes and find its files by.
pub(crate) struct Source<'a> {
    pub(crate) text: Text,
    pub(crate) folder: &'a Path,
}

impl Source<'_> {
    /// Backslashes are taken for slashes, so that a scenario from Windows works elsewhere.
    fn path(&self, file: &Spanned<String>) -> PathBuf {
        self.folder.join(file.get_ref().replace('\\', "/"))
    }

    pub(crate) fn read(
        &self,
        file: &File,
        built_in: impl FnOnce() -> Result<Text, Error>,
    ) -> Result<Text, Error> {
        file.as_ref().map_or_else(built_in, |file| self.read_file(file))
    }

    /// Adds trees under `name`. Their own folder is the root of what they include.
    pub(crate) fn add_trees(
        &self,
        setup: Setup,
        name: &str,
        trees: Text,
        file: Option<&Spanned<String>>,
    ) -> Result<Setup, Error> {
        let path = file.map(|file| self.path(file)).unwrap_or_default();
        with_includes(setup, name, |wanted| {
            if wanted == name {
                Ok(trees.clone())
            } else {
                read_asset(path.parent().unwrap_or(&path), wanted)
            }
        })
    }

    pub(crate) fn read_file(&self, file: &Spanned<String>) -> Result<Text, Error> {
        // `"maps\town.map"` is good TOML, with a tab in it.
        let help = if file.get_ref().contains(char::is_control) {
            "write a path with `/`, or put it between single quotes"
        } else {
            "paths are relative to this file"
        };
        read_text(&self.path(file)).map_err(|error| match error {
            placed @ Error::Asset(_) => placed,
            other => self.text.problem(file.span(), other.to_string()).with_help(help).into(),
        })
    }
}
