//! A match's loaded trees.

use std::collections::BTreeSet;
use std::num::NonZeroU16;
use std::sync::Arc;

use instep_core::Error;
use instep_core::engine::{Needs, suggestion};

use crate::tree::{ScopeId, Tree};
use crate::{Mind, PortValue, TreeId, Variable};

/// All the behaviour trees that a match has loaded. It is an asset: take `Asset<Forest>` in a system.
#[doc(alias("TreeLibrary", "BehaviorTrees", "BTRoot"))]
pub struct Forest {
    pub(crate) trees: Arc<[Tree]>,
    /// Each tree as it was written, without layout or comments.
    pub(crate) sources: Vec<String>,
    /// The row of each tree.
    pub(crate) needs: Vec<Needs>,
    pub(crate) main: Option<TreeId>,
    pub(crate) tick_rate: NonZeroU16,
}

impl Forest {
    pub(crate) fn get(&self, tree: TreeId) -> &Tree {
        &self.trees[usize::from(tree.0)]
    }

    pub(crate) fn needs(&self, tree: TreeId) -> &Needs {
        &self.needs[usize::from(tree.0)]
    }

    /// The variables that a tree's own blackboard has.
    pub(crate) fn variable_names(&self, tree: TreeId) -> impl Iterator<Item = &str> {
        self.get(tree).scopes[ScopeId::ROOT.0].names.keys().map(String::as_str)
    }

    /// For each tree: the tree of that name in a newer forest, and whether it and all that it calls
    /// are as they were.
    pub(crate) fn successors(&self, newer: &Forest) -> Vec<Result<(TreeId, bool), Error>> {
        let is_unedited = |name: &str| {
            let source = |forest: &Forest| forest.tree(name).ok().map(|id| usize::from(id.0));
            source(self).map(|place| &self.sources[place])
                == source(newer).map(|place| &newer.sources[place])
        };
        let successor = |tree: &Tree| {
            let id = newer.tree(&tree.name)?;
            let called: BTreeSet<&str> = tree.nodes.iter().map(|node| &*node.source.tree).collect();
            let new = newer.get(id);
            // A SubTree's literals are set once, and can change with its model or the rules version.
            let starts_alike = new.shape == tree.shape && new.fresh_board == tree.fresh_board;
            Ok((id, starts_alike && called.into_iter().all(is_unedited)))
        };
        self.trees.iter().map(successor).collect()
    }

    /// The trees' `ID`s.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.trees.iter().map(|tree| &*tree.name)
    }

    /// The tree with this `ID`.
    ///
    /// # Errors
    /// If there is none. The message suggests the nearest name.
    pub fn tree(&self, name: &str) -> Result<TreeId, Error> {
        let found = self.names().position(|known| known == name).map(|place| TreeId(place as u8));
        found.ok_or_else(|| {
            let help =
                suggestion(name, self.names()).unwrap_or_else(|| "no tree is loaded".to_owned());
            Error::Invalid(format!("there is no tree `{name}`: {help}"))
        })
    }

    /// The tree that `main_tree_to_execute` names, or else the only one.
    ///
    /// # Errors
    /// If there are several trees, and no file names the main one.
    pub fn main(&self) -> Result<TreeId, Error> {
        let refusal =
            || Error::Invalid("no tree is the main one: set `main_tree_to_execute`".to_owned());
        self.main.or((self.trees.len() == 1).then_some(TreeId(0))).ok_or_else(refusal)
    }

    /// Makes the component that an agent needs to run a tree.
    #[doc(alias = "createTree")]
    pub fn mind(&self, tree: TreeId) -> Mind {
        Mind::fresh(tree, self.get(tree))
    }

    /// The variables of an agent's own blackboard that have a value, by name.
    pub fn variables<'a>(
        &'a self,
        mind: &'a Mind,
    ) -> impl Iterator<Item = (&'a str, &'a Variable)> {
        let names = self.get(mind.tree()).scopes[ScopeId::ROOT.0].names.iter();
        names
            .map(|(name, slot)| (name.as_str(), &mind.board()[slot.0]))
            .filter(|(_, value)| **value != Variable::Unset)
    }

    /// A variable of an agent's own blackboard, if it has a value of that type.
    pub fn variable<T: PortValue>(&self, mind: &Mind, name: &str) -> Option<T> {
        T::from_variable(&mind.board()[self.get(mind.tree()).find(ScopeId::ROOT, name)?.0])
    }

    /// Sets a variable of an agent's own blackboard. Returns false, and sets nothing, if its tree
    /// never mentions the variable or the text is longer than [`MAX_TEXT_BYTES`](crate::MAX_TEXT_BYTES).
    pub fn set_variable<T: PortValue>(&self, mind: &mut Mind, name: &str, value: T) -> bool {
        let tree = self.get(mind.tree());
        let (Some(slot), Ok(value)) =
            (tree.find(ScopeId::ROOT, name), value.into_variable().within_limit())
        else {
            return false;
        };
        mind.board_mut()[slot.0] = value;
        let memory = mind.memory_mut(mind.is_inline());
        tree.slots[slot.0].watchers.iter().for_each(|flag| flag.raise(memory));
        true
    }

    /// The names of an agent's running nodes, each parent before its children.
    pub fn running<'a>(&'a self, mind: &Mind) -> Vec<&'a str> {
        let tree = self.get(mind.tree());
        let (mut names, mut waiting) = (Vec::new(), vec![tree.root()]);
        while let Some(node) = waiting.pop().map(|node| &tree.nodes[node.0]) {
            names.extend(tree.is_running(node, mind.memory()).then_some(node.source.name.as_str()));
            waiting.extend(node.children.iter().rev());
        }
        names
    }
}
