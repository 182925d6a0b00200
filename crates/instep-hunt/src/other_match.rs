//! Setups for the match that a `process` twin plays first. They have other numbers, so that a
//! static which keeps a setting or a parsed asset is left with the wrong one.

use instep_core::Setup;

/// The most assets and settings that are left as they are, one at a time.
const MAX_SPARED: usize = 16;

/// Setups to try in turn, since a game may refuse any number: with all changed, with all but one,
/// and with none.
pub(crate) fn other_setups(setup: &Setup) -> impl Iterator<Item = Setup> {
    let is_data = |name: &str| [".toml", ".json", ".ron"].iter().any(|end| name.ends_with(end));
    let assets = setup.assets().filter(|(name, _)| is_data(name));
    let assets = Vec::from_iter(assets.map(|(name, bytes)| (name, nudged(bytes))));
    let settings = setup.settings().filter_map(|(name, it)| Some((name, it.parse::<u32>().ok()?)));
    let settings = Vec::from_iter(settings);
    let count = assets.len() + settings.len();
    let changed = move |spared: Option<usize>| {
        let (mut other, mut is_changed) = (setup.clone(), (0..).map(|it| Some(it) != spared));
        for ((name, bytes), _) in assets.iter().zip(&mut is_changed).filter(|it| it.1) {
            other = other.with_bytes(name, bytes.as_slice());
        }
        for ((name, number), _) in settings.iter().zip(is_changed).filter(|it| it.1) {
            other = other.with_setting(name, number.saturating_add(1));
        }
        other
    };
    let spared = [None].into_iter().chain((0..count.min(MAX_SPARED)).map(Some));
    spared.map(changed).chain([setup.clone()])
}

/// The text with the last digit of each number moved by one. Names and strings stay.
fn nudged(text: &[u8]) -> Vec<u8> {
    let (mut text, mut is_quoted, mut is_name) = (text.to_vec(), false, false);
    for place in 0..text.len() {
        let (byte, next) = (text[place], text.get(place + 1).copied().unwrap_or(b' '));
        is_quoted = (is_quoted != (byte == b'"')) && byte != b'\n';
        is_name = byte.is_ascii_alphabetic() || is_name && (byte.is_ascii_digit() || byte == b'_');
        let is_last = !next.is_ascii_alphanumeric() && !b"._".contains(&next);
        if byte.is_ascii_digit() && is_last && !is_quoted && !is_name {
            text[place] = if byte == b'9' { b'8' } else { byte + 1 };
        }
    }
    text
}
