//! What differs in a match under version 1 of the core's rules.

use instep_core::RulesVersion;
use instep_core::engine::Versions;

/// Events are encoded under the game's rules version. Version 1 encoded every field that the build
/// had, and its hashes depend on that.
pub(crate) fn event_versions(game: Versions) -> Versions {
    match game.core {
        RulesVersion::FIRST => Versions { module: Versions::ALL.module, ..game },
        _ => game,
    }
}
