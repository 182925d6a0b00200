//! How to record a match, and the program that does it.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU32;

use instep_core::View;

/// A keyframe costs about three ticks, so at this interval it is lost in the noise.
const DEFAULT_KEYFRAME_TICKS: NonZeroU32 = NonZeroU32::new(200).unwrap();

/// The program that ran a match, and what it ran on.
#[instep_core::state]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Build {
    /// The program's name.
    pub program: String,
    /// Its version.
    pub version: String,
    /// The processor and the operating system, such as `x86_64-linux`.
    pub platform: String,
    /// The vector instructions in use, such as `avx2`.
    pub vector: String,
}

impl Build {
    /// This program, as it runs this match.
    pub fn of(program: &str, version: &str, view: &View) -> Build {
        Build {
            program: program.to_owned(),
            version: version.to_owned(),
            platform: format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS),
            vector: view.options().vector().name(),
        }
    }
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Build { program, version, platform, vector } = self;
        write!(f, "{program} {version} on {platform}, {vector}")
    }
}

/// How to record a match.
#[derive(Clone, Debug)]
#[must_use]
pub struct Recording {
    pub(crate) build: Build,
    pub(crate) notes: BTreeMap<String, String>,
    pub(crate) keyframe_ticks: Option<NonZeroU32>,
    pub(crate) has_assets: bool,
}

impl Recording {
    /// A replay with its assets, and a keyframe every 200 ticks.
    pub fn new(build: Build) -> Recording {
        Recording {
            build,
            notes: BTreeMap::new(),
            keyframe_ticks: Some(DEFAULT_KEYFRAME_TICKS),
            has_assets: true,
        }
    }

    /// Adds a note of the host's own, such as a player's name. It changes no state.
    pub fn with_note(mut self, name: &str, text: &str) -> Recording {
        self.notes.insert(name.to_owned(), text.to_owned());
        self
    }

    /// Sets the ticks from one keyframe to the next. With none, a replay is small, a seek plays
    /// from the start, and a divergence has its tick but no fields.
    pub fn with_keyframes(self, every_ticks: Option<NonZeroU32>) -> Recording {
        Recording { keyframe_ticks: every_ticks, ..self }
    }

    /// Records only the assets' fingerprints. The host keeps their bytes, and supplies them again.
    pub fn without_assets(self) -> Recording {
        Recording { has_assets: false, ..self }
    }
}
