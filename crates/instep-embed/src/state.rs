//! Asking about a match's state.

use std::collections::BTreeMap;

use instep_cli::{Failure, Json, json};
use instep_core::engine::{MatchTypes, each_component, each_singleton, suggestion};
use instep_core::{Id, View};
use serde_json::Map;

use crate::object::Object;
use crate::value::to_json;

pub(crate) struct StateQuery {
    id: Option<Id>,
    with: Option<String>,
}

impl StateQuery {
    pub(crate) fn parse(text: &str) -> Result<StateQuery, Failure> {
        let mut object = Object::parse("the query", text)?;
        let id = object.take::<std::num::NonZeroU64>("id")?.and_then(|id| Id::new(id.get()));
        let with = object.take("with")?;
        object.finish("a query").map(|()| StateQuery { id, with })
    }

    pub(crate) fn answer(&self, view: &View) -> Result<Json, Failure> {
        if self.id.is_none() && self.with.is_none() {
            return Ok(overview(view));
        }
        let types = MatchTypes::of(view);
        if let Some(key) =
            self.with.as_ref().filter(|key| types.component_keys().all(|it| it != *key))
        {
            let help = suggestion(key, types.component_keys()).unwrap_or_default();
            return Err(Failure::usage(format!("there is no component `{key:.100}`: {help}")));
        }
        let mut entities = BTreeMap::<Id, Map<String, Json>>::new();
        each_component(view, (self.id, self.with.as_deref()), &mut |id, key, value| {
            entities.entry(id).or_default().insert(key.to_owned(), to_json(value));
        });
        let entity = |(id, components)| json!({ "id": id, "components": components });
        Ok(
            json!({ "tick": view.tick(), "entities": Json::from_iter(entities.into_iter().map(entity)) }),
        )
    }
}

fn overview(view: &View) -> Json {
    let mut singletons = Map::new();
    each_singleton(view, &mut |key, value| _ = singletons.insert(key.to_owned(), to_json(value)));
    let score =
        view.score().map(|it| json!({ "sides": it.sides, "rule": it.rule, "rows": it.rows }));
    let settings = view.setup().settings().map(|(name, text)| (name.to_owned(), text.into()));
    json!({
        "tick": view.tick(),
        "tick_rate": view.setup().tick_rate(),
        "hash": view.hash(),
        "settings": Map::from_iter(settings),
        "singletons": singletons,
        "score": score,
    })
}
