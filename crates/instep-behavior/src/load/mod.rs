//! Tree files and their includes, read into one library of trees.

mod diagnostics;
pub(crate) mod element;
mod xml;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use diagnostics::Diagnostics;
use element::Element;
use instep_core::{Error, Setup, Text};

use crate::node_class::Class;
use crate::{MAX_FILE_BYTES, MAX_FILES, MAX_TREES};

/// Gives the file with a name, relative to the assets and with `/` between folders.
pub(crate) type Fetch<'a> = dyn FnMut(&str) -> Result<Text, Error> + 'a;

/// One `BehaviorTree` element.
pub(crate) struct Definition {
    pub(crate) name: Arc<str>,
    pub(crate) text: Text,
    pub(crate) is_version_3: bool,
    pub(crate) element: Element,
}

/// `BehaviorTree` elements, and the elements inside them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub(crate) trees: usize,
    pub(crate) nodes: usize,
}

impl Counts {
    fn add(&mut self, tree: &Element) {
        self.trees += 1;
        self.nodes += tree.count() - 1;
    }
}

#[derive(Default)]
pub(crate) struct Library {
    pub(crate) trees: Vec<Definition>,
    /// Each SubTree model's ports, with their defaults.
    pub(crate) ports: BTreeMap<String, Vec<(String, Option<String>)>>,
    /// What the files' models say of other node types.
    pub(crate) classes: BTreeMap<String, Class>,
    pub(crate) main: Option<String>,
    /// What all the files hold.
    pub(crate) counts: Counts,
    /// The same, without the included files.
    pub(crate) own_counts: Counts,
    pub(crate) files: Vec<(String, Text)>,
    pub(crate) report: Diagnostics,
}

/// Adds a tree file to a Setup, and every file that it includes. Each is added under its name.
///
/// `fetch` is given names relative to the assets' folder, with `/` between folders and no `..`.
/// Mistakes in the files are reported when the match starts.
///
/// # Errors
/// If `fetch` cannot give the file `name` itself.
pub fn with_includes(
    setup: Setup,
    name: &str,
    mut fetch: impl FnMut(&str) -> Result<Text, Error>,
) -> Result<Setup, Error> {
    let mut library = Library::default();
    library.read(name, fetch(name)?, &mut fetch, &mut Vec::new());
    Ok(library.files.iter().fold(setup, |setup, (name, text)| setup.with_text(name, text)))
}

/// The name of the file that `path` means from within `file`, unless it is outside the assets.
fn resolve(file: &str, path: &str) -> Option<String> {
    let mut parts: Vec<&str> = file.split('/').collect();
    parts.pop();
    for part in path.split(['/', '\\']) {
        match part {
            ".." => drop(parts.pop()?),
            "" | "." => {}
            _ => parts.push(part),
        }
    }
    (!path.starts_with(['/', '\\']) && !path.contains(':')).then(|| parts.join("/"))
}

impl Library {
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.trees.iter().position(|tree| &*tree.name == name)
    }

    fn is_too_long(&self) -> bool {
        self.files.iter().map(|(_, text)| text.as_str().len()).sum::<usize>() > MAX_FILE_BYTES
    }

    /// Reads a file, and first what it includes. `open` has the files that are including it.
    pub(crate) fn read(
        &mut self,
        name: &str,
        text: Text,
        fetch: &mut Fetch<'_>,
        open: &mut Vec<String>,
    ) {
        self.files.push((name.to_owned(), text.clone()));
        if self.is_too_long() {
            let cause = format!("the tree files come to more than {MAX_FILE_BYTES} bytes");
            return self.report.error(&text, &(0..0), &cause);
        }
        let xml::Document { root, ignored } = match xml::parse(&text) {
            Ok(document) => document,
            Err(problem) => return self.report.add(&text, &(0..0), "", |_| problem),
        };
        if root.tag != "root" {
            return self.report.error(&text, &root.span, "the outermost element must be `root`");
        }
        if let Some(span) = ignored {
            let message = "everything after the end of `root` is ignored";
            self.report.warn(&text, &span, message, "move it inside `root`, or delete it");
        }
        let is_asked_for = open.is_empty();
        open.push(name.to_owned());
        root.children
            .iter()
            .filter(|child| child.tag == "include")
            .for_each(|include| self.include(include, &text, fetch, open));
        open.pop();

        let is_version_3 = root.value("BTCPP_format").is_none_or(|format| format.trim() == "3");
        let (is_alone, main) =
            (root.children.len() == 1, root.attribute("main_tree_to_execute").cloned());
        let mut has_model = false;
        for element in root.children {
            match element.tag.as_str() {
                "BehaviorTree" => {
                    self.counts.add(&element);
                    if is_asked_for {
                        self.own_counts.add(&element);
                    }
                    self.define(element, &text, is_version_3, is_alone);
                }
                "TreeNodesModel" if has_model => self.report.error(
                    &text,
                    &element.span,
                    "a file has at most one `TreeNodesModel`",
                ),
                "TreeNodesModel" => {
                    has_model = true;
                    self.read_model(&element);
                }
                "include" => {}
                _ => self.report.warn(
                    &text,
                    &element.span,
                    "this element is ignored",
                    "`root` holds `BehaviorTree`, `include` and `TreeNodesModel`",
                ),
            }
        }
        if is_asked_for && let Some(main) = main {
            if self.find(&main.value).is_none() {
                let known = self.trees.iter().map(|tree| &*tree.name);
                self.report.add(
                    &text,
                    &main.value_span,
                    &format!("there is no tree `{}`", main.value),
                    |problem| problem.suggesting(&main.value, known),
                );
            }
            self.main = Some(main.value);
        }
    }

    fn include(
        &mut self,
        element: &Element,
        text: &Text,
        fetch: &mut Fetch<'_>,
        open: &mut Vec<String>,
    ) {
        if self.report.is_full() || self.is_too_long() {
            return;
        }
        let Some(path) =
            element.attribute("path").filter(|_| element.attribute("ros_pkg").is_none())
        else {
            return self.report.error(
                text,
                &element.span,
                "an include needs a `path`, relative to this file, and no `ros_pkg`",
            );
        };
        let cause = match resolve(open.last().map_or("", String::as_str), &path.value) {
            None => {
                let cause = format!("`{}` is outside the assets", path.value);
                let help = "use a relative path that stays within the assets' folder. \
                    For `tree check` and `tree show`, `--assets DIR` sets that folder";
                return self.report.add(text, &path.value_span, &cause, |one| one.with_help(help));
            }
            Some(name) if open.contains(&name) => {
                format!("these files include each other: {} -> {name}", open.join(" -> "))
            }
            Some(name) if self.files.iter().any(|(read, _)| *read == name) => return,
            Some(_) if self.files.len() >= MAX_FILES => {
                format!("more than {MAX_FILES} files are included")
            }
            Some(name) => match fetch(&name) {
                Ok(included) => return self.read(&name, included, fetch, open),
                Err(Error::Asset(problems)) => {
                    return problems.iter().for_each(|problem| {
                        self.report.add(text, &path.value_span, "", |_| problem.clone())
                    });
                }
                Err(cause) => format!("cannot include `{}`: {cause}", path.value),
            },
        };
        self.report.error(text, &path.value_span, &cause);
    }

    fn define(&mut self, element: Element, text: &Text, is_version_3: bool, is_alone: bool) {
        let Some(name) = element.value("ID").or(is_alone.then_some("Main")).map(Arc::<str>::from)
        else {
            return self.report.error(text, &element.span, "this tree needs an `ID`");
        };
        if self.report.is_full() {
            return;
        }
        if element.children.len() != 1 {
            self.report.error(text, &element.span, "a tree has exactly one node at its top");
        }
        if let Some(earlier) = self.find(&name) {
            self.report.warn(
                text,
                &element.span,
                &format!("this replaces an earlier tree `{name}`"),
                "give each tree its own `ID`",
            );
            self.trees.remove(earlier);
        }
        if self.trees.len() == MAX_TREES {
            return self.report.error(
                text,
                &element.span,
                &format!("there can be at most {MAX_TREES} trees"),
            );
        }
        self.trees.push(Definition { name, text: text.clone(), is_version_3, element });
    }

    fn read_model(&mut self, model: &Element) {
        for (entry, name) in
            model.children.iter().filter_map(|entry| Some((entry, entry.value("ID")?.to_owned())))
        {
            if let Some(class) = Class::of_tag(&entry.tag) {
                self.classes.insert(name, class);
            } else if entry.tag == "SubTree" {
                let port = |port: &Element| {
                    let default = port.value("default").filter(|default| !default.is_empty());
                    Some((
                        port.value("name").filter(|name| !name.starts_with('_'))?.to_owned(),
                        default.map(str::to_owned),
                    ))
                };
                self.ports.insert(
                    name,
                    entry
                        .children
                        .iter()
                        .filter(|port| port.tag.ends_with("_port"))
                        .filter_map(port)
                        .collect(),
                );
            }
        }
    }
}
