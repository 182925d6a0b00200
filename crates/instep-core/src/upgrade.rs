//! Bringing a save to newer rules and assets.

use std::sync::Arc;

use crate::restore::load;
use crate::rules::Rules;
use crate::runner::Runner;
use crate::schedule::Occasion;
use crate::state::codec::refusal;
use crate::state::row_names::RowNumbers;
use crate::store::Store;
use crate::store::capture::capture;
use crate::system::context::Upgrading;
use crate::system::queues::Queues;
use crate::{Error, Setup, Snapshot};

/// One build has one Rust type for all versions of a component, so to migrate the state is to
/// encode the same values under the new rules.
pub(crate) fn upgrade(mut old: Runner, new: &Arc<Rules>) -> Result<Snapshot, Error> {
    let both = [Arc::clone(&old.rules.assets), Arc::clone(&new.assets)];
    refuse_downgrade(&both[0].setup, &both[1].setup)?;
    let numbers = RowNumbers::between(&old.rules.types.tables, &new.types.tables);
    let upgrading = Arc::new(Upgrading { assets: both, rows: numbers });
    let numbers = &upgrading.rows;
    old.view.context.upgrade = Some(Arc::clone(&upgrading));
    let effects = old.guard("upgrade", |old| {
        old.release_carried();
        old.run_once(Occasion::BeforeUpgrade);
        refuse_lost_effects(&old.late, new)?;
        new.effects.pack(&mut old.late).map_err(|cause| Error::Incompatible(cause.to_string()))
    })??;

    let options = old.view.context.options;
    let body = capture(&Store::over(old.view.store.world, Arc::clone(&new.types)), &options);
    let mut runner = Runner::new(Arc::clone(new), options);
    runner.view.context.upgrade = Some(Arc::clone(&upgrading));
    runner.view.decision = old.view.decision;
    runner.guard("upgrade", |runner| {
        load(&mut runner.view, &body, numbers)?;
        let unpacked = new.effects.unpack(&effects, numbers, &mut runner.late);
        unpacked.map_err(|(key, cause)| refusal(format!("the effect `{key}`"), cause, numbers))?;
        runner.run_once(Occasion::Upgrade);
        refuse_lost_effects(&runner.late, new)?;
        runner.seal();
        Ok(runner.view.snapshot())
    })?
}

/// Version 1 of the core cannot carry an effect to the next tick.
fn refuse_lost_effects(sent: &Queues, new: &Rules) -> Result<(), Error> {
    match sent
        .filled()
        .find(|&(effect, _)| new.schedule.is_heard(effect) && !new.effects.contains(effect))
    {
        Some((_, key)) => Err(Error::Incompatible(format!(
            "the upgrade sends the effect `{key}`, which rules version 1 of `instep` would lose. \
             Upgrade to a Setup with `with_newest_rules()`, or with version 2 of `instep`"
        ))),
        None => Ok(()),
    }
}

/// Older rules would drop what they lack.
fn refuse_downgrade(old: &Setup, new: &Setup) -> Result<(), Error> {
    match old.versions().find(|&(module, version)| new.version(module) < Some(version)) {
        Some((module, version)) => Err(Error::Incompatible(format!(
            "the save has rules version {version} of `{module}`, and cannot go back to an earlier one"
        ))),
        None => Ok(()),
    }
}
