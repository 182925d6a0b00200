//! The hash of encoded state.

use xxhash_rust::xxh3::xxh3_64;

use super::body::{Body, Encoded};
use crate::StateHash;
use crate::hash::{BATCH_ROWS, combine, start};
use crate::schema::StateSchema;

pub(crate) fn of_body(schema: &StateSchema, body: &Body) -> StateHash {
    let mut sum = 0u64;
    for table in &body.tables {
        let start = start(schema, table.components.iter().copied());
        for (first, ids) in (0..).step_by(BATCH_ROWS).zip(table.ids.chunks(BATCH_ROWS)) {
            let mut chains = [start; BATCH_ROWS];
            for column in &table.columns {
                for (row, chain) in (first..).zip(&mut chains[..ids.len()]) {
                    *chain = match column {
                        Encoded::Fixed { size, bytes } => chain.first(&bytes[row * size..], *size),
                        Encoded::Varying { ends, bytes } => {
                            let length = column.row(row).len();
                            chain.varying(&bytes[ends[row] - length..], length)
                        }
                    };
                }
            }
            sum = chains
                .iter()
                .zip(ids)
                .fold(sum, |sum, (chain, &id)| sum.wrapping_add(chain.finish(id)));
        }
    }
    combine(schema, (body.entity_count(), sum), |place| xxh3_64(&body.singletons[place]))
}
