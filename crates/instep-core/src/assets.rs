//! What never changes in a match: its Setup, and what the modules parsed from it.

use std::any::{Any, TypeId};
use std::sync::Arc;

use foldhash::HashMap;

use crate::Setup;

pub(crate) struct Assets {
    pub(crate) setup: Arc<Setup>,
    parsed: HashMap<TypeId, Box<dyn Any + Send + Sync>>,
}

impl Assets {
    pub(crate) fn new(setup: Arc<Setup>) -> Assets {
        Assets { setup, parsed: HashMap::default() }
    }

    pub(crate) fn insert<A: Send + Sync + 'static>(&mut self, asset: A) {
        self.parsed.insert(TypeId::of::<A>(), Box::new(asset));
    }

    pub(crate) fn get<A: 'static>(&self) -> Option<&A> {
        self.parsed.get(&TypeId::of::<A>())?.downcast_ref()
    }
}
