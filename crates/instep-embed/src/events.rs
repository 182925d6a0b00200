//! A match's news as JSON. Each has a `kind` and a `text`.

use std::fmt::Display;
use std::path::Path;

use instep_cli::engine::save_evidence;
use instep_cli::{Json, json};
use instep_core::Tick;
use instep_core::engine::MatchTypes;
use instep_front::MatchEvent;
use instep_net::{ClientEvent, Role, ServerEvent};
use instep_predict::{EventStatus, GameEvent};

use crate::value::to_json;

/// None for news that a binding cannot use. Evidence is saved in the folder, if there is one.
pub(crate) fn describe(
    event: MatchEvent,
    types: Option<&MatchTypes>,
    evidence: Option<&Path>,
) -> Option<Json> {
    match event {
        MatchEvent::Game(event) => Some(of_game(&event, types?)),
        MatchEvent::Client(event) => of_client(event),
        MatchEvent::Server(event) => of_server(event, evidence),
        MatchEvent::CommandRefused(error) => Some(news("command_refused", error, None, None)),
        _ => None,
    }
}

/// Saves the evidence among the events that nobody has polled.
pub(crate) fn save_unpolled(poll: impl FnMut() -> Option<MatchEvent>, evidence: Option<&Path>) {
    if evidence.is_some() {
        std::iter::from_fn(poll).for_each(|event| _ = describe(event, None, evidence));
    }
}

fn news(kind: &str, text: impl Display, tick: Option<Tick>, role: Option<Role>) -> Json {
    json!({ "kind": kind, "text": text.to_string(), "tick": tick, "seat": role.and_then(Role::seat) })
}

fn of_game(event: &GameEvent, types: &MatchTypes) -> Json {
    let described = event.describe_by(types);
    let status = match event.status() {
        EventStatus::Predicted => "predicted",
        EventStatus::Confirmed => "confirmed",
        EventStatus::Cancelled => "cancelled",
    };
    json!({
        "kind": "game",
        "text": described.text(),
        "tick": event.tick(),
        "type": event.key(),
        "id": event.id().get(),
        "status": status,
        "is_new": event.is_new(),
        "value": to_json(described.value()),
    })
}

fn of_client(event: ClientEvent) -> Option<Json> {
    let at = |tick, kind, text: &dyn Display| news(kind, text, Some(tick), None);
    Some(match event {
        ClientEvent::Joined { role, tick, .. } => {
            news("joined", format!("joined as {role}"), Some(tick), Some(role))
        }
        ClientEvent::Desync { tick, .. } => at(tick, "desync", &"this peer has diverged"),
        ClientEvent::Repaired { tick, .. } => at(tick, "repaired", &"this peer is repaired"),
        ClientEvent::Drilled { tick, damage: Ok(field), .. } => {
            at(tick, "drilled", &format!("the drill has damaged `{}`", field.path))
        }
        ClientEvent::Drilled { tick, damage: Err(cause), .. } => at(tick, "drill_failed", &cause),
        ClientEvent::CommandVoided { tick, fault, .. } => at(tick, "command_voided", &fault),
        ClientEvent::Disconnected(why) => news("disconnected", why, None, None),
        _ => return None,
    })
}

fn of_server(event: ServerEvent, folder: Option<&Path>) -> Option<Json> {
    let of =
        |role: Role, tick, kind, what: &str| news(kind, format!("{role} {what}"), tick, Some(role));
    Some(match event {
        ServerEvent::Joined { role, .. } => of(role, None, "peer_joined", "has joined"),
        ServerEvent::Left { role, farewell, .. } => {
            of(role?, None, "peer_left", &format!("has left: {farewell}"))
        }
        ServerEvent::Desync { role, tick, .. } => {
            of(role, Some(tick), "peer_desync", "has diverged")
        }
        ServerEvent::Repaired { role, tick, .. } => {
            of(role, Some(tick), "peer_repaired", "is repaired")
        }
        ServerEvent::CommandVoided { seat, tick, fault, .. } => {
            news("peer_command_voided", fault, Some(tick), Some(Role::Player(seat)))
        }
        ServerEvent::Evidence { role, tick, is_of_command, bytes, .. } => {
            let kind = if is_of_command { "fault" } else { "desync" };
            match save_evidence(folder?, kind, (role, tick), &bytes) {
                Ok(path) => news("evidence", path.display(), Some(tick), Some(role)),
                Err(cause) => news("evidence_failed", cause, Some(tick), Some(role)),
            }
        }
        ServerEvent::RecordingFailed(cause) => news("recording_failed", cause, None, None),
        _ => return None,
    })
}
