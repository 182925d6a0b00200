//! What a scene says about its subject's tree: every node, with the running path lit.

use instep_core::{Scene, View};

use crate::{Forest, Mind};

pub(crate) fn paint(view: &View, scene: &mut Scene) {
    let Some(mind) = scene.subject().and_then(|id| view.get::<Mind>(id)) else { return };
    let forest = view.asset::<Forest>();
    let tree = forest.get(mind.tree());
    let panel = scene.panel(format_args!("Tree: {}", tree.name));
    let mut waiting = vec![(0, tree.root())];
    while let Some((depth, node)) = waiting.pop() {
        let node = &tree.nodes[node.0];
        let source = &node.source;
        let type_name = if source.name == source.type_name { "" } else { &source.type_name };
        let detail = format!("{type_name} {}", source.settings);
        panel.branch(depth, &source.name, detail.trim(), tree.is_running(node, mind.memory()));
        waiting.extend(node.children.iter().rev().map(|&child| (depth + 1, child)));
    }
    for (name, value) in forest.variables(mind) {
        panel.fact(name, value);
    }
    if let Some(next) = mind.next {
        panel.fact("switches to", &forest.get(next).name);
    }
}
