//! What a matchmaker asks for, and why it may be refused.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::Json;

const MAX_NAME_BYTES: usize = 255;

/// Each has the words for the answer.
pub(super) enum Refusal {
    BadRequest(String),
    Unavailable(String),
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MatchRequest {
    scenario: Option<String>,
    pub(super) seed: Option<u64>,
    pub(super) players: Option<u8>,
    pub(super) ticks: Option<u32>,
    pub(super) relay: Option<bool>,
}

pub(super) struct RequestLimits {
    pub(super) scenarios: Option<PathBuf>,
    pub(super) players: u8,
    pub(super) ticks: u32,
}

impl MatchRequest {
    /// An empty body asks for the defaults.
    pub(super) fn parse(body: &[u8], limits: &RequestLimits) -> Result<MatchRequest, String> {
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body).trim_ascii();
        if body.is_empty() {
            return Ok(MatchRequest::default());
        }
        let given: Json = serde_json::from_slice(body)
            .map_err(|cause| format!("the body is not JSON: {cause}"))?;
        if !given.is_object() {
            return Err("the body must be a JSON object".to_owned());
        }
        let ranges = [
            ("seed", 0..=u64::MAX),
            ("players", 1..=limits.players.into()),
            ("ticks", 1..=limits.ticks.into()),
        ];
        for (key, range) in ranges {
            if !given[key].is_null() && !given[key].as_u64().is_some_and(|it| range.contains(&it)) {
                let (least, most) = range.into_inner();
                return Err(format!("`{key}` must be a whole number from {least} to {most}"));
            }
        }
        if !matches!(given["scenario"], Json::Null | Json::String(_)) {
            return Err("`scenario` must be a string".to_owned());
        }
        if !matches!(given["relay"], Json::Null | Json::Bool(_)) {
            return Err("`relay` must be true or false".to_owned());
        }
        serde_json::from_slice(body).map_err(|cause| cause.to_string())
    }

    /// The file that it names. That is always one in the folder itself.
    pub(super) fn scenario(&self, limits: &RequestLimits) -> Result<Option<PathBuf>, String> {
        let Some(name) = &self.scenario else { return Ok(None) };
        let folder = limits.scenarios.as_deref().ok_or("the host was given no `--scenarios`")?;
        let is_plain = |c: char| !c.is_control() && !"/\\:".contains(c);
        if name.len() > MAX_NAME_BYTES || name.starts_with('.') || !name.chars().all(is_plain) {
            return Err("`scenario` must be a file's name, and no path".to_owned());
        }
        let path = Some(folder.join(name)).filter(|path| is_file_in(path, folder));
        path.map(Some).ok_or_else(|| format!("there is no scenario `{name}`"))
    }
}

/// A link may lead elsewhere in the folder, as those of a Kubernetes ConfigMap do.
fn is_file_in(path: &Path, folder: &Path) -> bool {
    let real = fs::canonicalize(path).ok().zip(fs::canonicalize(folder).ok());
    real.is_some_and(|(path, folder)| path.starts_with(folder) && path.is_file())
}
