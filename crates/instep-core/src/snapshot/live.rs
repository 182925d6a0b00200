//! From a World to a snapshot, and back.

use std::sync::Arc;

use super::body::Table;
use super::{Body, Snapshot};
use crate::rules::Rules;
use crate::runner::Runner;
use crate::store::Store;
use crate::store::bundle::DecodedColumns;
use crate::store::order::rows_by_id;
use crate::{Draws, Error, Id, Random, RunOptions, StateHash, View, hash};

/// A restore decodes this many rows at a time, so that they are still in the cache when stored.
const LOADED_ROWS: usize = 4096;

/// Copies the state. Without a `known` hash, it is worked out from the copy.
pub(crate) fn capture(view: &View, known: Option<StateHash>) -> Snapshot {
    let rules = &view.context.rules;
    let body = capture_under(rules, &view.store, &view.context.options);
    Snapshot {
        hash: known.unwrap_or_else(|| hash::of_snapshot(&rules.schema, &body)),
        schema: Arc::clone(&rules.schema),
        setup: Some(Arc::clone(&rules.setup)),
        fingerprint: rules.fingerprint,
        body,
    }
}

pub(crate) fn capture_under(rules: &Rules, store: &Store, options: &RunOptions) -> Body {
    let capture_table = |table: &crate::store::Table<'_>| {
        let rows = rows_by_id(table.ids);
        let ids = rows.iter().map(|&row| table.ids[row as usize].0).collect();
        let columns = options
            .map(table.columns.iter().map(|(_, cells)| &**cells).collect(), |cells| {
                cells.encode(&rows)
            });
        Table { components: table.columns.iter().map(|(place, _)| *place).collect(), ids, columns }
    };
    let mut tables: Vec<Table> = store.tables().iter().map(capture_table).collect();
    tables.sort_by(|a, b| a.components.cmp(&b.components));
    let mut singletons = vec![Vec::new(); rules.singletons.len()];
    for (singleton, bytes) in rules.singletons.iter().zip(&mut singletons) {
        // What the rules lack is left out here. The hash at the end of the tick reports it.
        let _ = singleton.encode(&store.world, bytes);
    }
    Body { singletons, tables }
}

/// Builds a fresh World with fresh systems. No code that can write state runs.
pub(crate) fn restore(
    rules: Arc<Rules>,
    options: RunOptions,
    snapshot: &Snapshot,
) -> Result<Runner, Error> {
    rules.schema.admit(&snapshot.schema, "the snapshot")?;
    snapshot.require_setup(rules.fingerprint)?;
    let mut runner = Runner::new(Arc::clone(&rules), options);
    runner.view.is_restored = true;
    let hash = runner.guard("restore", |runner| -> Result<StateHash, Error> {
        load(&rules, &mut runner.view, &snapshot.body)?;
        // Before the refreshes, which can then trust the state.
        rules.checks.iter().try_for_each(|check| check(&runner.view))?;
        runner.rebuild_derived();
        Ok(runner.seal())
    })??;
    if hash != snapshot.hash {
        return Err(Error::corrupt(
            "the state",
            format!("once restored it hashes to {hash}, not to {}", snapshot.hash),
        ));
    }
    Ok(runner)
}

pub(crate) fn load(rules: &Rules, view: &mut View, body: &Body) -> Result<(), Error> {
    let (entities, most) = (body.entity_count(), view.context.options.max_entities);
    if entities > most {
        return Err(Error::Invalid(format!(
            "the state has {entities} entities, past the limit of {most}"
        )));
    }
    for (singleton, bytes) in rules.singletons.iter().zip(&body.singletons) {
        singleton
            .decode(&mut view.store.world, bytes)
            .map_err(|cause| Error::corrupt(format!("`{}`", singleton.key), cause))?;
    }
    let clock = view.store.clock();
    view.context.follow(clock);
    if let Some(id) = body
        .tables
        .iter()
        .filter_map(|table| table.ids.last())
        .find(|id| id.get() > clock.ids_issued)
    {
        return Err(Error::corrupt(format!("entity {id}"), "its id has not been issued"));
    }

    let mut scramble = view
        .context
        .options
        .scramble
        .map(|seed| Draws::seeded(seed).keyed(clock.tick.get().into()));
    let mut tables: Vec<&Table> = body.tables.iter().collect();
    scramble.iter_mut().for_each(|draws| draws.shuffle(&mut tables));
    view.context.directory.reserve(body.entity_count());
    for table in tables {
        let mut rows: Vec<u32> = (0..table.len() as u32).collect();
        scramble.iter_mut().for_each(|draws| draws.shuffle(&mut rows));
        rows.chunks(LOADED_ROWS).try_for_each(|rows| load_rows(rules, view, table, rows))?;
    }
    view.store.admit_new_tables();
    Ok(())
}

fn load_rows(rules: &Rules, view: &mut View, table: &Table, rows: &[u32]) -> Result<(), Error> {
    let decoded = view.context.options.map(
        table.components.iter().zip(&table.columns).collect(),
        |(&place, encoded)| {
            let index = usize::from(place);
            let values = rules.components[index].decode(encoded, rows).map_err(|(row, cause)| {
                Error::corrupt(
                    format!(
                        "`{}` of entity {}",
                        rules.schema.components[index].key, table.ids[row as usize]
                    ),
                    cause,
                )
            });
            values.map(|values| (rules.component_types[index], place, values))
        },
    );
    let mut columns = DecodedColumns(decoded.into_iter().collect::<Result<_, _>>()?);

    let has = |wanted| columns.0.iter().any(|(type_id, ..)| type_id == wanted);
    let fitting = rules.bundles.iter().filter(|bundle| bundle.types.iter().all(has));
    let bundle =
        fitting.max_by_key(|bundle| bundle.types.len()).expect("the empty bundle fits every table");
    let ids: Vec<Id> = rows.iter().map(|&row| table.ids[row as usize]).collect();
    let entities = (bundle.spawn)(&mut view.store.world, &ids, &mut columns);
    for (_, place, values) in columns.0 {
        rules.components[usize::from(place)].insert(&mut view.store.world, &entities, values);
    }
    ids.into_iter()
        .zip(entities)
        .for_each(|(id, entity)| view.context.directory.insert(id, entity));
    Ok(())
}
