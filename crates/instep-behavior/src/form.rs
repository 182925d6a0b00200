//! How a prototype writes a `Mind`.

use std::collections::BTreeMap;

use instep_core::{FieldError, Fx, Reading, Vec2};

use crate::{Forest, MAX_TEXT_BYTES, Mind, Variable};

#[instep_core::state]
pub(crate) struct MindForm {
    /// Without it, the main tree.
    tree: Option<String>,
    /// The variables that its blackboard starts with.
    numbers: BTreeMap<String, Fx>,
    points: BTreeMap<String, Vec2>,
    texts: BTreeMap<String, String>,
}

impl MindForm {
    pub(crate) fn read(self, reading: &Reading<'_>) -> Result<Mind, FieldError> {
        let forest: &Forest = reading.asset().expect("the module adds the forest with the form");
        let tree = match &self.tree {
            Some(name) => forest.tree(name).map_err(|_| {
                FieldError::new("tree", format!("there is no tree `{name}`"))
                    .suggesting(name, forest.names())
            }),
            None => forest.main().map_err(|_| {
                FieldError::new("tree", "`mind.tree` is missing").suggesting("", forest.names())
            }),
        }?;
        reading.need(forest.needs(tree).clone());
        let number = |number: Fx| match number.floor() {
            whole if Fx::from_int(whole) == number => Variable::Whole(whole.into()),
            _ => Variable::Real(number),
        };
        let numbers = self.numbers.into_iter().map(|(name, it)| ("numbers", name, number(it)));
        let points =
            self.points.into_iter().map(|(name, it)| ("points", name, Variable::Point(it)));
        let texts = self.texts.into_iter().map(|(name, it)| ("texts", name, Variable::Text(it)));
        let mut mind = forest.mind(tree);
        for (table, name, value) in numbers.chain(points).chain(texts) {
            let field = format!("{table}.{name}");
            if matches!(&value, Variable::Text(text) if text.len() > MAX_TEXT_BYTES) {
                return Err(FieldError::new(
                    &field,
                    format!("a variable holds at most {MAX_TEXT_BYTES} bytes"),
                ));
            }
            if !forest.set_variable(&mut mind, &name, value) {
                let message =
                    format!("the tree `{}` has no variable `{name}`", forest.get(tree).name);
                return Err(
                    FieldError::new(&field, message).suggesting(&name, forest.variable_names(tree))
                );
            }
        }
        Ok(mind)
    }
}
