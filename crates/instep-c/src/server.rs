//! `instep_server_*`: a match that this program hosts, and has no seat in.

use std::mem::MaybeUninit;

use instep::embed::EmbeddedServer;

use crate::error::{InstepCode, guard};
use crate::events::HeldEvent;
use crate::game::game;
use crate::handles::{self, Object};
use crate::pointers::{InstepBuffer, InstepText, output};
use crate::status::InstepStatus;

/// A match that this program hosts, and has no seat in. It runs on a thread of its own. A call may
/// wait for the tick that is running.
pub struct InstepServer {
    embedded: EmbeddedServer,
    event: HeldEvent,
}

impl Object for InstepServer {
    const NAME: &'static str = "server";
}

/// Starts a server. The options are a JSON object. Without the key `host`, it listens on loopback.
#[unsafe(no_mangle)]
pub extern "C" fn instep_server_start(
    options: InstepText,
    started: Option<&mut MaybeUninit<*mut InstepServer>>,
) -> InstepCode {
    guard(|| {
        let started = output(started, "started", std::ptr::null_mut())?;
        let embedded = game().serve(options.read("options")?)?;
        handles::add(InstepServer { embedded, event: HeldEvent::default() }).map(|it| *started = it)
    })
}

/// Closes the match, and finishes its replay.
#[unsafe(no_mangle)]
pub extern "C" fn instep_server_free(server: *mut InstepServer) -> InstepCode {
    guard(|| handles::free(server))
}

/// Gives a ticket for each open seat and then one for spectators, as a JSON list of objects with a
/// `seat` and a `ticket`. Each is a secret.
#[unsafe(no_mangle)]
pub extern "C" fn instep_server_tickets(
    server: *mut InstepServer,
    buffer: Option<&mut InstepBuffer>,
) -> InstepCode {
    guard(|| InstepBuffer::check(buffer)?.write(&handles::get(server)?.embedded.tickets()))
}

/// Gives a command as the host, in JSON, for the next tick.
#[unsafe(no_mangle)]
pub extern "C" fn instep_server_submit(
    server: *mut InstepServer,
    command: InstepText,
) -> InstepCode {
    guard(|| Ok(handles::get(server)?.embedded.submit(command.read("command")?)?))
}

/// Gives the next event as a JSON object, or an empty text if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn instep_server_poll_event(
    server: *mut InstepServer,
    buffer: Option<&mut InstepBuffer>,
) -> InstepCode {
    guard(|| {
        let (server, buffer) = (handles::get(server)?, InstepBuffer::check(buffer)?);
        server.event.poll(|| server.embedded.poll_event(), buffer)
    })
}

/// Gives what the server is doing: waiting, playing, over or failed.
#[unsafe(no_mangle)]
pub extern "C" fn instep_server_status(
    server: *mut InstepServer,
    status: Option<&mut MaybeUninit<InstepStatus>>,
) -> InstepCode {
    guard(|| {
        let status = output(status, "status", InstepStatus::Failed)?;
        let report = handles::get(server)?.embedded.report();
        *status = InstepStatus::named(report["status"].as_str().unwrap_or_default());
        Ok(())
    })
}

/// Gives the status, the tick and its hash, the outcome and the peers, as a JSON object.
#[unsafe(no_mangle)]
pub extern "C" fn instep_server_report(
    server: *mut InstepServer,
    buffer: Option<&mut InstepBuffer>,
) -> InstepCode {
    guard(|| InstepBuffer::check(buffer)?.write(&handles::get(server)?.embedded.report()))
}

/// As instep_match_state, at the newest tick.
#[unsafe(no_mangle)]
pub extern "C" fn instep_server_state(
    server: *mut InstepServer,
    query: InstepText,
    buffer: Option<&mut InstepBuffer>,
) -> InstepCode {
    guard(|| {
        let buffer = InstepBuffer::check(buffer)?;
        buffer.write(&handles::get(server)?.embedded.state(query.read("query")?)?)
    })
}

/// Starts the clock without waiting for every seat to be filled.
#[unsafe(no_mangle)]
pub extern "C" fn instep_server_begin(server: *mut InstepServer) -> InstepCode {
    guard(|| Ok(handles::get(server)?.embedded.begin()?))
}

/// Makes the newest tick the last. The match is over once every peer has confirmed it.
#[unsafe(no_mangle)]
pub extern "C" fn instep_server_end(server: *mut InstepServer) -> InstepCode {
    guard(|| Ok(handles::get(server)?.embedded.end()?))
}

/// Disconnects the player in a seat, and tells it why. Its ticket stays valid.
#[unsafe(no_mangle)]
pub extern "C" fn instep_server_kick(
    server: *mut InstepServer,
    seat: u8,
    why: InstepText,
) -> InstepCode {
    guard(|| Ok(handles::get(server)?.embedded.kick(seat, why.read("why")?)?))
}

/// Stops the clock, or lets it go on.
#[unsafe(no_mangle)]
pub extern "C" fn instep_server_set_paused(
    server: *mut InstepServer,
    is_paused: bool,
) -> InstepCode {
    guard(|| handles::get(server).map(|server| server.embedded.set_paused(is_paused)))
}

/// Runs the clock this many times as fast.
#[unsafe(no_mangle)]
pub extern "C" fn instep_server_set_speed(server: *mut InstepServer, speed: f64) -> InstepCode {
    guard(|| Ok(handles::get(server)?.embedded.set_speed(speed)?))
}
