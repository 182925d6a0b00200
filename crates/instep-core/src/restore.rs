//! From a snapshot to a running World.

use std::sync::Arc;

use crate::outcome::Decision;
use crate::rules::Rules;
use crate::runner::Runner;
use crate::snapshot::body::{Body, Table};
use crate::state::codec::refusal;
use crate::state::row_names::RowNumbers;
use crate::store::bundle::DecodedColumns;
use crate::system::carried::Carried;
use crate::system::queues::Queues;
use crate::{Draws, Error, Id, Random, RunOptions, Snapshot, StateHash, View};

/// A restore decodes this many rows at a time, so that they are still in the cache when stored.
const LOADED_ROWS: usize = 4096;

/// Builds a fresh World with fresh systems. No code that can write state runs.
pub(crate) fn restore(
    rules: Arc<Rules>,
    options: RunOptions,
    snapshot: &Snapshot,
) -> Result<Runner, Error> {
    rules.types.schema.admit(&snapshot.header.schema, "the snapshot")?;
    snapshot.require_setup(rules.description.fingerprint)?;
    let mut runner = Runner::new(Arc::clone(&rules), options);
    runner.view.is_restored = true;
    runner.view.decision = snapshot.header.decision.clone();
    let hash = runner.guard("restore", |runner| -> Result<StateHash, Error> {
        load(&mut runner.view, &snapshot.body, &rules.types.rows)?;
        // Before the refreshes, which can then trust the state.
        check(&rules, &runner.view)?;
        runner.rebuild_derived();
        Ok(runner.seal())
    })??;
    if hash != snapshot.hash {
        return Err(Error::corrupt(
            "the state",
            format!("once restored it hashes to {hash}, not to {}", snapshot.hash),
        ));
    }
    if runner.view.decision == Decision::Unknown {
        // After tick 0, the match may have been decided at any earlier tick.
        let tick = Some(runner.view.tick()).filter(|tick| tick.get() == 0);
        runner.guard("outcome", |runner| runner.decide(tick))?;
    }
    Ok(runner)
}

pub(crate) fn check(rules: &Rules, view: &View) -> Result<(), Error> {
    if let Some((id, complaint)) = view.store.first_incomplete() {
        return Err(Error::corrupt(format!("entity {id}"), format!("it {complaint}")));
    }
    let rows = &rules.types.rows;
    let unpacked = rules.effects.unpack(view.single::<Carried>(), rows, &mut Queues::default());
    unpacked.map_err(|(key, cause)| refusal(format!("the effect `{key}`"), cause, rows))?;
    rules.checks.iter().try_for_each(|check| check(view))
}

/// Refuses a state that is past the limits.
pub(crate) fn admit_size(options: &RunOptions, entities: usize, bytes: u64) -> Result<(), Error> {
    for (found, most, what) in [
        (entities as u64, options.limits.entities as u64, "entities"),
        (bytes, options.limits.state_bytes, "bytes"),
    ] {
        if found > most {
            return Err(Error::Invalid(format!(
                "the state has {found} {what}, past the limit of {most}"
            )));
        }
    }
    Ok(())
}

pub(crate) fn load(view: &mut View, body: &Body, numbers: &RowNumbers) -> Result<(), Error> {
    admit_size(&view.context.options, body.entity_count(), body.state_bytes() as u64)?;
    view.context.meter.measure_state(body.state_bytes() as u64);
    for (singleton, bytes) in view.store.types.singletons.iter().zip(&body.singletons) {
        singleton
            .decode(&mut view.store.world, bytes, numbers)
            .map_err(|cause| refusal(format!("`{}`", singleton.key), cause, numbers))?;
    }
    let clock = view.store.clock();
    view.context.follow(clock);
    let mut newest = body.tables.iter().filter_map(|table| table.ids.last());
    if let Some(id) = newest.find(|id| id.get() > clock.ids_issued) {
        return Err(Error::corrupt(format!("entity {id}"), "its id has not been issued"));
    }

    let RunOptions { scramble: seed, is_reversed, .. } = view.context.options;
    let mut scramble = seed.map(|seed| Draws::seeded(seed).keyed(clock.tick.get().into()));
    let mut tables: Vec<&Table> = body.tables.iter().collect();
    scramble.iter_mut().for_each(|draws| draws.shuffle(&mut tables));
    is_reversed.then(|| tables.reverse());
    view.context.directory.reserve(body.entity_count());
    for table in tables {
        let mut rows: Vec<u32> = (0..table.len() as u32).collect();
        scramble.iter_mut().for_each(|draws| draws.shuffle(&mut rows));
        is_reversed.then(|| rows.reverse());
        let mut more = rows.len().saturating_sub(LOADED_ROWS);
        for rows in rows.chunks(LOADED_ROWS) {
            load_rows(view, table, (rows, std::mem::take(&mut more)), numbers)?;
        }
    }
    view.store.admit_new_tables();
    Ok(())
}

/// Makes room for `more` rows too, so that the table is not copied as it grows.
fn load_rows(
    view: &mut View,
    table: &Table,
    (rows, more): (&[u32], usize),
    numbers: &RowNumbers,
) -> Result<(), Error> {
    let (types, world) = (&view.store.types, &mut view.store.world);
    let jobs = table.components.iter().zip(&table.columns).collect();
    let decoded = view.context.options.map(rows.len(), jobs, |(&place, encoded)| {
        let index = usize::from(place);
        let values = types.components[index]
            .decode(encoded, rows, numbers, &view.context.meter)
            .map_err(|(row, cause)| {
                let (key, id) = (&types.schema.components[index].key, table.ids[row as usize]);
                refusal(format!("`{key}` of entity {id}"), cause, numbers)
            });
        values.map(|values| (types.component_types[index], place, values))
    });
    let mut columns = DecodedColumns(decoded.into_iter().collect::<Result<_, _>>()?);

    let bundle =
        types.largest_bundle(|wanted| columns.0.iter().any(|(type_id, ..)| *type_id == wanted));
    let ids: Vec<Id> = rows.iter().map(|&row| table.ids[row as usize]).collect();
    let is_whole = bundle.types.len() == table.columns.len();
    let entities = (bundle.spawn)(world, (&ids, if is_whole { more } else { 0 }), &mut columns);
    for (_, place, values) in columns.0 {
        types.components[usize::from(place)].insert(world, &entities, values);
    }
    ids.into_iter()
        .zip(entities)
        .for_each(|(id, entity)| view.context.directory.insert(id, entity));
    Ok(())
}
