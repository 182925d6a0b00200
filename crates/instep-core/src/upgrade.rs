//! Bringing a save to newer rules and assets.

use std::sync::Arc;

use crate::builder::Occasion;
use crate::rules::Rules;
use crate::runner::Runner;
use crate::store::Store;
use crate::system::access::Access;
use crate::system::context::Context;
use crate::system::{Param, RawParam};
use crate::{Error, Setup, Snapshot, snapshot};

/// What a save ran under, for a system given to
/// [`Builder::on_upgrade`](crate::Builder::on_upgrade).
pub struct Upgrade<'a>(&'a [Arc<Rules>; 2]);

impl<'a> Upgrade<'a> {
    /// The save's Setup, with the rules version that each module had.
    pub fn old_setup(&self) -> &'a Setup {
        &self.0[0].setup
    }

    /// A parsed asset as the save had it.
    pub fn old_asset<A: 'static>(&self) -> Option<&'a A> {
        self.0[0].assets.get()
    }

    /// A parsed asset as the new rules have it.
    #[doc(hidden)]
    pub fn new_asset<A: 'static>(&self) -> Option<&'a A> {
        self.0[1].assets.get()
    }
}

impl Param for Upgrade<'_> {
    type Raw = ();
    type Item<'a> = Upgrade<'a>;

    fn declare(access: &mut Access) {
        access.sees_upgrade = true;
    }

    fn wrap<'a>((): RawParam<'a, Self>, context: &'a Context) -> Upgrade<'a> {
        Upgrade(context.upgrade.as_ref().expect("only an upgrade runs such a system"))
    }
}

impl Runner {
    /// One build has one Rust type for all versions of a component, so to migrate the state is to
    /// encode the same values under the new rules.
    pub(crate) fn upgrade(mut self, new: &Arc<Rules>) -> Result<Snapshot, Error> {
        let both = [Arc::clone(&self.view.context.rules), Arc::clone(new)];
        refuse_downgrade(&both[0].setup, &new.setup)?;
        self.view.context.upgrade = Some(both.clone());
        self.guard("upgrade", |runner| runner.run_once(Occasion::BeforeUpgrade))?;

        let options = self.view.context.options.clone();
        let carried =
            snapshot::capture_under(new, &Store::over(self.view.store.world, new), &options);
        let mut runner = Runner::new(Arc::clone(new), options);
        runner.view.context.upgrade = Some(both);
        runner.guard("upgrade", |runner| {
            snapshot::load(new, &mut runner.view, &carried)?;
            runner.run_once(Occasion::Upgrade);
            runner.seal();
            Ok(runner.view.snapshot())
        })?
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
