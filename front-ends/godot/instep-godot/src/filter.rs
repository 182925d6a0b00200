//! Which things of a frame a call means.

use godot::builtin::{AnyArray, AnyDictionary};
use godot::prelude::*;

/// Each list is sorted. One that is absent lets all through, and an empty one none.
#[derive(Default)]
pub(crate) struct Filter {
    looks: Option<Vec<i64>>,
    teams: Option<Vec<i64>>,
    ids: Option<Vec<i64>>,
}

impl Filter {
    pub(crate) fn read(lists: &AnyDictionary) -> Result<Filter, String> {
        let mut filter = Filter::default();
        for (key, value) in lists.iter_shared() {
            let list = match key.to_string().as_str() {
                "looks" => &mut filter.looks,
                "teams" => &mut filter.teams,
                "ids" => &mut filter.ids,
                _ => {
                    return Err(format!("a filter has `looks`, `teams` and `ids`, and no `{key}`"));
                }
            };
            let refusal = || format!("a filter's `{key}` must be an array of integers");
            list.insert(integers(&value).ok_or_else(refusal)?).sort_unstable();
        }
        Ok(filter)
    }

    pub(crate) fn passes(&self, look: u16, team: u8, id: i64) -> bool {
        let has = |list: &Option<Vec<i64>>, number: i64| {
            list.as_ref().is_none_or(|list| list.binary_search(&number).is_ok())
        };
        has(&self.looks, look.into()) && has(&self.teams, team.into()) && has(&self.ids, id)
    }
}

fn integers(list: &Variant) -> Option<Vec<i64>> {
    // A large selection comes in this form, which needs no Variant for each item.
    if list.get_type() == VariantType::PACKED_INT64_ARRAY {
        return Some(list.to::<PackedInt64Array>().to_vec());
    }
    list.try_to_relaxed::<AnyArray>().ok()?.iter_shared().map(|item| item.try_to().ok()).collect()
}
