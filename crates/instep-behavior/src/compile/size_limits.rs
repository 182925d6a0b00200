//! Measures trees as they would be expanded, before any is.

use super::callee;
use super::ports::is_script;
use crate::load::element::{Attribute, Element};
use crate::load::{Definition, Diagnostics, Library};
use crate::{MAX_DEPTH, MAX_EXPANDED_BYTES, MAX_NODES};

/// What a node costs beside its attributes.
const NODE_BYTES: usize = 64;
const ATTRIBUTE_BYTES: usize = 32;
/// A script is many times larger parsed than written.
const SCRIPT_WEIGHT: usize = 16;

fn cost(Attribute { name, value, .. }: &Attribute) -> usize {
    ATTRIBUTE_BYTES + name.len() + value.len() * if is_script(name) { SCRIPT_WEIGHT } else { 1 }
}

#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

#[derive(Clone, Copy)]
enum Progress {
    Waiting,
    Open,
    Done(Size),
}

struct Measurer<'a> {
    library: &'a Library,
    report: &'a mut Diagnostics,
    trees: Vec<Progress>,
}

/// Whether every tree can be expanded within the limits. If not, the report says why.
pub(super) fn are_within_limits(library: &Library, report: &mut Diagnostics) -> bool {
    let mut measurer =
        Measurer { library, report, trees: vec![Progress::Waiting; library.trees.len()] };
    let mut bytes = 0usize;
    for (index, Definition { name, text, element, .. }) in library.trees.iter().enumerate() {
        let Some(size) = measurer.tree(index, 0) else { return false };
        bytes = bytes.saturating_add(size.bytes);
        let cause = if size.nodes > MAX_NODES {
            format!("with its SubTrees expanded, `{name}` has more than {MAX_NODES} nodes")
        } else if size.depth > MAX_DEPTH {
            format!("with its SubTrees expanded, `{name}` nests more than {MAX_DEPTH} deep")
        } else if bytes > MAX_EXPANDED_BYTES {
            format!(
                "with their SubTrees expanded, the trees up to `{name}` come to more than {MAX_EXPANDED_BYTES} bytes"
            )
        } else {
            continue;
        };
        measurer.report.error(text, &element.span, &cause);
        return false;
    }
    true
}

impl Measurer<'_> {
    fn tree(&mut self, index: usize, depth: usize) -> Option<Size> {
        if let Progress::Done(size) = self.trees[index] {
            return Some(size);
        }
        self.trees[index] = Progress::Open;
        let tree = &self.library.trees[index];
        let size = tree
            .element
            .children
            .first()
            .map_or(Some(Size::default()), |root| self.node(tree, root, depth))?;
        self.trees[index] = Progress::Done(size);
        Some(size)
    }

    fn node(&mut self, tree: &Definition, element: &Element, depth: usize) -> Option<Size> {
        let called = callee(element, tree, self.library);
        let index = called.and_then(|name| self.library.find(name));
        if depth == MAX_DEPTH {
            self.report.error(
                &tree.text,
                &element.span,
                &format!("with SubTrees expanded, nodes nest more than {MAX_DEPTH} deep"),
            );
            return None;
        } else if let Some(name) = called
            .filter(|_| index.is_some_and(|index| matches!(self.trees[index], Progress::Open)))
        {
            self.report.error(
                &tree.text,
                &element.span,
                &format!("this SubTree is recursive: `{name}` would contain itself"),
            );
            return None;
        }
        let own = element.attributes.iter().map(cost);
        let model = called.and_then(|name| self.library.ports.get(name)).into_iter().flatten();
        let defaults = model.map(|(name, default)| {
            NODE_BYTES + name.len() + default.as_ref().map_or(0, String::len)
        });
        let mut size = Size {
            nodes: 1,
            bytes: NODE_BYTES + element.tag.len() + own.chain(defaults).sum::<usize>(),
            depth: 1,
        };
        let mut add = |part: Size| {
            size.nodes = size.nodes.saturating_add(part.nodes);
            size.bytes = size.bytes.saturating_add(part.bytes);
            size.depth = size.depth.max(part.depth + 1);
            size.bytes <= MAX_EXPANDED_BYTES
        };
        if let Some(index) = index {
            add(self.tree(index, depth + 1)?);
        }
        for child in &element.children {
            if !add(self.node(tree, child, depth + 1)?) {
                break;
            }
        }
        Some(size)
    }
}
