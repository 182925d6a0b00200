//! `instep_match_*`: a match that this program plays or watches.

use std::mem::MaybeUninit;

use instep::Tick;
use instep::embed::{EmbeddedMatch, status_name};

use crate::error::{Error, InstepCode, guard};
use crate::events::HeldEvent;
use crate::frame::InstepFrame;
use crate::game::game;
use crate::handles::{self, Object};
use crate::pointers::{InstepBuffer, InstepText, output};
use crate::status::InstepStatus;
use crate::view::InstepFrameView;

/// A match that this program plays or watches. It runs on threads of its own. Only starting, stepping
/// and freeing it wait for a tick.
pub struct InstepMatch {
    embedded: EmbeddedMatch,
    event: HeldEvent,
}

impl Object for InstepMatch {
    const NAME: &'static str = "match";
}

/// Starts a match. The options are a JSON object. With `{}` it plays alone against bots. The keys
/// `host`, `join` and `replay` choose the other ways.
#[unsafe(no_mangle)]
pub extern "C" fn instep_match_start(
    options: InstepText,
    started: Option<&mut MaybeUninit<*mut InstepMatch>>,
) -> InstepCode {
    guard(|| {
        let started = output(started, "started", std::ptr::null_mut())?;
        let embedded = game().start(options.read("options")?)?;
        handles::add(InstepMatch { embedded, event: HeldEvent::default() }).map(|it| *started = it)
    })
}

/// Leaves the match, and finishes its replay.
#[unsafe(no_mangle)]
pub extern "C" fn instep_match_free(running: *mut InstepMatch) -> InstepCode {
    guard(|| handles::free(running))
}

/// Brings a frame to this moment, and points `view` at its arrays. A steady frame allocates nothing.
#[unsafe(no_mangle)]
pub extern "C" fn instep_match_take_frame(
    running: *mut InstepMatch,
    frame: *mut InstepFrame,
    view: Option<&mut MaybeUninit<InstepFrameView>>,
) -> InstepCode {
    guard(|| {
        let view = output(view, "view", InstepFrameView::default())?;
        *view = handles::get(frame)?.take(&handles::get(running)?.embedded);
        Ok(())
    })
}

/// Gives a command, in JSON. Its ids are those of the last frame that you took.
#[unsafe(no_mangle)]
pub extern "C" fn instep_match_submit(
    running: *mut InstepMatch,
    command: InstepText,
) -> InstepCode {
    guard(|| Ok(handles::get(running)?.embedded.submit(command.read("command")?)?))
}

/// Gives the next event as a JSON object, or an empty text if there is none. Poll until then, each
/// time you draw.
#[unsafe(no_mangle)]
pub extern "C" fn instep_match_poll_event(
    running: *mut InstepMatch,
    buffer: Option<&mut InstepBuffer>,
) -> InstepCode {
    guard(|| {
        let (running, buffer) = (handles::get(running)?, InstepBuffer::check(buffer)?);
        running.event.poll(|| running.embedded.poll_event(), buffer)
    })
}

/// Gives what the match is doing.
#[unsafe(no_mangle)]
pub extern "C" fn instep_match_status(
    running: *mut InstepMatch,
    status: Option<&mut MaybeUninit<InstepStatus>>,
) -> InstepCode {
    guard(|| {
        let status = output(status, "status", InstepStatus::Failed)?;
        *status = InstepStatus::named(status_name(&handles::get(running)?.embedded.status()));
        Ok(())
    })
}

/// Gives this player's seat. It is -1 for a spectator, in a replay, and until the player has joined.
#[unsafe(no_mangle)]
pub extern "C" fn instep_match_seat(
    running: *mut InstepMatch,
    seat: Option<&mut MaybeUninit<i32>>,
) -> InstepCode {
    guard(|| {
        let seat = output(seat, "seat", -1)?;
        *seat = handles::get(running)?.embedded.seat().map_or(-1, i32::from);
        Ok(())
    })
}

/// Gives the status, the outcome or the cause of a failure, and the network's figures, as a JSON object.
#[unsafe(no_mangle)]
pub extern "C" fn instep_match_report(
    running: *mut InstepMatch,
    buffer: Option<&mut InstepBuffer>,
) -> InstepCode {
    guard(|| InstepBuffer::check(buffer)?.write(&handles::get(running)?.embedded.report()))
}

/// Gives a host's tickets, as a JSON list of objects with a `seat` and a `ticket`. Each is a secret.
#[unsafe(no_mangle)]
pub extern "C" fn instep_match_tickets(
    running: *mut InstepMatch,
    buffer: Option<&mut InstepBuffer>,
) -> InstepCode {
    guard(|| InstepBuffer::check(buffer)?.write(&handles::get(running)?.embedded.tickets()))
}

/// Gives part of the state as of the last frame, as a JSON object. The query is `{}` for the hash and
/// the singletons, `{"id": 5}` for an entity, or `{"with": "squad"}` for a component of every entity.
#[unsafe(no_mangle)]
pub extern "C" fn instep_match_state(
    running: *mut InstepMatch,
    query: InstepText,
    buffer: Option<&mut InstepBuffer>,
) -> InstepCode {
    guard(|| {
        let buffer = InstepBuffer::check(buffer)?;
        buffer.write(&handles::get(running)?.embedded.state(query.read("query")?)?)
    })
}

/// In a match with the option `stepped`, runs one tick. `has_ticked` gets false if the match was over.
#[unsafe(no_mangle)]
pub extern "C" fn instep_match_step(
    running: *mut InstepMatch,
    has_ticked: Option<&mut MaybeUninit<bool>>,
) -> InstepCode {
    guard(|| {
        let has_ticked = output(has_ticked, "has_ticked", false)?;
        *has_ticked = handles::get(running)?.embedded.step()?;
        Ok(())
    })
}

/// Limits frames to what a team sees, or with -1 shows all.
#[unsafe(no_mangle)]
pub extern "C" fn instep_match_set_sight(running: *mut InstepMatch, team: i32) -> InstepCode {
    guard(|| {
        let refuse = |_| Error::new(InstepCode::Refused, format!("there is no team {team}"));
        let team = (team != -1).then(|| u8::try_from(team).map_err(refuse)).transpose()?;
        handles::get(running)?.embedded.set_sight(team);
        Ok(())
    })
}

/// Stops the clock, or lets it go on. A peer that has joined by a ticket cannot.
#[unsafe(no_mangle)]
pub extern "C" fn instep_match_set_paused(
    running: *mut InstepMatch,
    is_paused: bool,
) -> InstepCode {
    guard(|| Ok(handles::get(running)?.embedded.set_paused(is_paused)?))
}

/// Runs the clock this many times as fast. A peer that has joined by a ticket cannot.
#[unsafe(no_mangle)]
pub extern "C" fn instep_match_set_speed(running: *mut InstepMatch, speed: f64) -> InstepCode {
    guard(|| Ok(handles::get(running)?.embedded.set_speed(speed)?))
}

/// Goes to a tick of a replay, or to the nearest that it has.
#[unsafe(no_mangle)]
pub extern "C" fn instep_match_seek(running: *mut InstepMatch, tick: u32) -> InstepCode {
    guard(|| Ok(handles::get(running)?.embedded.seek(Tick::new(tick))?))
}

/// Damages this peer's state, so that a desync and its repair can be watched.
#[unsafe(no_mangle)]
pub extern "C" fn instep_match_drill(running: *mut InstepMatch) -> InstepCode {
    guard(|| Ok(handles::get(running)?.embedded.drill()?))
}
