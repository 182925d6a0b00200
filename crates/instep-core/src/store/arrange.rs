//! Sorting the rows of large tables, so that entities that meet in a match are near in memory too.
//!
//! The values move and the entity handles stay, as in a copy. No result depends on it.

use bytemuck::TransparentWrapper;

use super::Store;
use super::column::{Arranger, Swaps};
use super::directory::Directory;
use super::stored::{Identity, Stored};
use crate::{Component, Id};

/// A smaller table stays in the cache in any order.
const MIN_ROWS: usize = 4096;

pub(crate) fn arranger<T: Component>(
    key: impl Fn(Id, &T) -> u32 + Send + Sync + 'static,
) -> Arranger {
    Box::new(move |world| {
        let mut query = world.query::<(&Identity, &Stored<T>)>();
        let tables = query.query(world).contiguous_iter_inner().into_iter().flatten();
        let swaps = |(ids, values): (&[Identity], &[Stored<T>])| {
            let keys = ids.iter().zip(values).map(|(id, value)| key(id.0, &value.0));
            Swaps { first: ids[0].0, partners: sorting_swaps(keys.collect()) }
        };
        tables.filter(|(ids, _)| ids.len() >= MIN_ROWS).map(swaps).collect()
    })
}

/// For each row in turn, the row to swap it with. Rows with one key keep their order.
fn sorting_swaps(keys: Vec<u32>) -> Vec<u32> {
    let mut sorted =
        Vec::from_iter(keys.iter().zip(0..).map(|(&key, row)| u64::from(key) << 32 | row));
    sorted.sort_unstable();
    // Where each of the first rows is now, and which of them each row holds.
    let mut places = Vec::from_iter(0..keys.len() as u32);
    let mut held = places.clone();
    let swap = |(row, wanted): (usize, u64)| {
        let (partner, displaced) = (places[wanted as u32 as usize], held[row]);
        (places[displaced as usize], held[partner as usize]) = (partner, displaced);
        partner
    };
    sorted.into_iter().enumerate().map(swap).collect()
}

impl Store {
    pub(crate) fn arrange(&mut self, directory: &mut Directory) {
        let Some(arranger) = &self.types.arranger else { return };
        let tables = arranger(&mut self.world);
        if tables.is_empty() {
            return;
        }
        self.sweep_all();
        self.columns.iter_mut().for_each(|column| column.swap_rows(&mut self.world, &tables));
        let numbered = self.numbering.query_mut(&mut self.world).contiguous_iter_inner();
        for (entities, mut ids) in numbered.into_iter().flatten() {
            let ids = Identity::peel_slice_mut(ids.bypass_change_detection());
            if let Some(swaps) = Swaps::find(&tables, ids[0]) {
                swaps.apply(ids);
                for (row, (&id, &entity)) in ids.iter().zip(entities).enumerate() {
                    directory.repoint(id, entity, row);
                }
            }
        }
    }
}
