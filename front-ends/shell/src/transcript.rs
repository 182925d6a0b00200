//! The texts on the screen, in a file, so that a test can read what a player reads.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use bevy::prelude::*;
use instep::cli::Failure;

/// A file that gains a line of JSON whenever the named texts change.
#[derive(Resource, Clone)]
pub(crate) struct Transcript(Arc<File>);

impl Transcript {
    pub(crate) fn create(path: &Path) -> Result<Transcript, Failure> {
        let failure = |cause| Failure::usage(format!("cannot create {}: {cause}", path.display()));
        Ok(Transcript(Arc::new(File::create_new(path).map_err(failure)?)))
    }
}

impl Plugin for Transcript {
    fn build(&self, app: &mut App) {
        app.insert_resource(self.clone()).add_systems(Last, write);
    }
}

fn write(
    transcript: Res<Transcript>,
    texts: Query<(&Name, &Text, &ComputedNode)>,
    mut last: Local<String>,
) -> Result {
    let shown = texts.iter().filter(|(.., node)| !node.is_empty());
    let shown = BTreeMap::from_iter(shown.map(|(name, text, _)| (name.as_str(), &text.0)));
    let line = serde_json::to_string(&shown)? + "\n";
    if line != *last {
        (&*transcript.0).write_all(line.as_bytes())?;
        *last = line;
    }
    Ok(())
}
