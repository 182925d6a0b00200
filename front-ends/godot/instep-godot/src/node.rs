//! `InstepMatch`: the node that runs a match, and tells scripts what happens in it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use godot::builtin::AnyDictionary;
use godot::classes::Engine;
use godot::classes::notify::NodeNotification;
use godot::global::Error;
use godot::prelude::*;
use instep::Tick;
use instep::cli::{App, Failure};
use instep::embed::{EmbeddedGame, EmbeddedMatch, status_name};
use instep::front::Status;

use crate::InstepFrame;
use crate::json::{to_dictionary, to_json, to_variant};

/// The options that name a file or a folder.
const PATHS: [&str; 4] = ["scenario", "replay", "record", "evidence"];
/// The status of a node with no match.
const IDLE: &str = "idle";

/// A signal to emit, and its argument if it has one.
type News = (&'static str, Option<Variant>);

/// Godot makes the nodes, so nothing can hand them their game.
static GAME: OnceLock<EmbeddedGame> = OnceLock::new();

#[doc(hidden)]
pub fn register<A: App>() {
    GAME.get_or_init(EmbeddedGame::of::<A>);
}

/// Runs a match of the extension's game: alone with bots, hosting, joined by a ticket, or from a replay.
///
/// The match has threads of its own. Before any node's `_process`, this node takes a frame and emits
/// its signals. Freeing it leaves the match, and finishes a recording.
///
/// A call that fails returns `FAILED` or an empty result, and reports the cause to the debugger.
/// `get_error_text()` then has the cause.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct InstepMatch {
    running: Option<EmbeddedMatch>,
    /// It tells `poll` that the rest of its signals are of a match that has been left.
    matches_left: u64,
    #[init(val = InstepFrame::new_gd())]
    frame: Gd<InstepFrame>,
    /// What the last `status_changed` said, unless a match has been left since.
    #[init(val = Some(IDLE))]
    told_status: Option<&'static str>,
    error_text: String,
    base: Base<Node>,
}

#[godot_api]
impl INode for InstepMatch {
    // Not `process`: a script that extends this class would replace it with its own `_process`.
    fn on_notification(&mut self, what: NodeNotification) {
        if matches!(what, NodeNotification::ENTER_TREE | NodeNotification::EXIT_TREE) {
            let (mut tree, poll) = (self.base().get_tree(), self.base().callable("poll"));
            match what {
                NodeNotification::ENTER_TREE => _ = tree.connect("process_frame", &poll),
                _ => tree.disconnect("process_frame", &poll),
            }
        }
    }
}

#[godot_api]
impl InstepMatch {
    /// A new frame has been taken. Draw it now.
    #[signal]
    fn frame_taken();

    /// This frame's terrain differs from the last one's. It comes before `frame_taken`.
    #[signal]
    fn terrain_changed();

    /// This frame's fog differs from the last one's. It comes before `frame_taken`.
    #[signal]
    fn fog_changed();

    /// This frame's units of breakables differ from the last one's. It comes before `frame_taken`.
    #[signal]
    fn units_changed();

    /// News of one of the game's events: its `type`, `value`, `tick`, `text` and `id`, and whether its
    /// `status` is `predicted`, `confirmed` or `cancelled`. Start a sound when it `is_new`.
    #[signal]
    fn game_event(event: VarDictionary);

    /// News of this peer or of its server: its `kind`, such as `desync` or `repaired`, and its `text`.
    #[signal]
    fn match_event(event: VarDictionary);

    /// `get_status()` has changed. It comes after the frame and the events that led to it.
    #[signal]
    fn status_changed(status: GString);

    /// Starts a match. It plays alone, unless the options have `host`, `join` or `replay`. It fails while
    /// another match goes on. A large match takes a while to set up, so this may be called from a Thread.
    #[func(gd_self)]
    fn start(mut this: Gd<Self>, options: AnyDictionary) -> Error {
        let status = this.bind().running.as_ref().map(EmbeddedMatch::status);
        if !matches!(status, None | Some(Status::Over(_) | Status::Failed(_))) {
            let refusal = Failure::usage("a match is going on: call leave() first");
            return code(this.bind_mut().report::<()>(Err(refusal)));
        }
        Self::leave(this.clone());
        let started = guarded(|| {
            let options = to_json("options", &with_system_paths(&options).to_variant());
            game()?.start(&options.map_err(Failure::usage)?)
        });
        let mut this = this.bind_mut();
        this.running = this.report(started);
        code(this.running.as_ref())
    }

    /// Leaves the match, stops a server that this node runs, and finishes a recording.
    #[func(gd_self)]
    fn leave(mut this: Gd<Self>) {
        let mut node = this.bind_mut();
        let Some(running) = node.running.take() else { return };
        node.told_status = None;
        node.matches_left += 1;
        // The match's threads take a moment to end, and another thread may want the node meanwhile.
        drop(node);
        drop(running);
    }

    /// Gives a command, such as `{"March": {"squads": [3], "goal": Vector2(10, 4.5)}}`. Each float
    /// becomes the nearest fixed-point number, and every peer runs that.
    #[func]
    fn submit(&mut self, command: Variant) -> Error {
        code(
            self.ask(|running| {
                running.submit(&to_json("command", &command).map_err(Failure::usage)?)
            }),
        )
    }

    /// Takes a frame and emits the signals. A node in the scene tree does this by itself.
    #[func(gd_self)]
    fn poll(mut this: Gd<Self>) {
        let matches_left = this.bind().matches_left;
        let signals = this.bind_mut().take_news();
        // A handler may call this node, leave the match or free the node, so no borrow is held.
        for (signal, argument) in signals {
            if !this.is_instance_valid() || this.bind().matches_left != matches_left {
                break;
            }
            this.emit_signal(signal, argument.as_slice());
        }
    }

    /// With the option `stepped`, runs one tick and polls. It returns false once the match is over.
    #[func(gd_self)]
    fn step(mut this: Gd<Self>) -> bool {
        let has_stepped = this.bind_mut().ask(EmbeddedMatch::step);
        Self::poll(this);
        has_stepped == Some(true)
    }

    /// The frame. It is always the same object.
    #[func]
    fn get_frame(&self) -> Gd<InstepFrame> {
        self.frame.clone()
    }

    /// One of `idle`, `connecting`, `waiting`, `playing`, `repairing`, `catching_up`, `reconnecting`,
    /// `over` and `failed`.
    #[func]
    fn get_status(&self) -> GString {
        self.status().into()
    }

    /// How the match is doing: its `status`, the `outcome` once it is over, the `cause` and `text` of a
    /// failure, `tick`, `round_trip_ms`, `rollbacks` and more.
    #[func]
    fn get_report(&mut self) -> VarDictionary {
        to_dictionary(&self.ask(|running| Ok(running.report())).unwrap_or_default())
    }

    /// This player's seat. It is -1 for a spectator, in a replay, and until the player has joined.
    #[func]
    fn get_seat(&self) -> i64 {
        self.running.as_ref().and_then(|running| running.seat()).map_or(-1, i64::from)
    }

    /// Hosting, a Dictionary with a `seat` and a `ticket` for each open seat, and then one for all
    /// spectators, whose `seat` is null. Each ticket is a secret.
    #[func]
    fn get_tickets(&mut self) -> VarArray {
        let tickets = self.ask(|running| Ok(running.tickets())).unwrap_or_default();
        tickets.as_array().into_iter().flatten().map(to_variant).collect()
    }

    /// Reads the state of the last frame, with no fog. `{}` gives its `tick`, `hash`, `score`, `settings`,
    /// `singletons` and more. `{"id": 5}` gives that entity in `entities`, and `{"with": "squad"}` all that
    /// have that component.
    #[func]
    fn get_state(&mut self, query: AnyDictionary) -> VarDictionary {
        let state = self.ask(|running| {
            running.state(&to_json("query", &query.to_variant()).map_err(Failure::usage)?)
        });
        to_dictionary(&state.unwrap_or_default())
    }

    /// Stops the clock, or lets it go on. A peer that has joined cannot.
    #[func]
    fn set_paused(&mut self, is_paused: bool) -> Error {
        code(self.ask(|running| running.set_paused(is_paused)))
    }

    /// Runs the clock this many times as fast. A peer that has joined cannot.
    #[func]
    fn set_speed(&mut self, speed: f64) -> Error {
        code(self.ask(|running| running.set_speed(speed)))
    }

    /// Goes to a tick of the replay, or to the nearest that it has.
    #[func]
    fn seek(&mut self, tick: i64) -> Error {
        let tick = Tick::new(tick.clamp(0, u32::MAX.into()) as u32);
        code(self.ask(|running| running.seek(tick)))
    }

    /// Limits frames to what a team sees. With -1, they show all.
    #[func]
    fn set_sight(&mut self, team: i64) -> Error {
        code(self.ask(|running| {
            let refuse = |_| Failure::usage(format!("a team is from 0 to 255, or -1, not {team}"));
            let team = (team != -1).then(|| u8::try_from(team).map_err(refuse)).transpose()?;
            running.set_sight(team);
            Ok(())
        }))
    }

    /// Damages one field of this peer's state, so that a desync and its repair can be watched.
    #[func]
    fn drill(&mut self) -> Error {
        code(self.ask(EmbeddedMatch::drill))
    }

    /// Why the last call that failed did so.
    #[func]
    fn get_error_text(&self) -> GString {
        GString::from(&self.error_text)
    }
}

impl InstepMatch {
    fn status(&self) -> &'static str {
        self.running.as_ref().map_or(IDLE, |running| status_name(&running.status()))
    }

    fn ask<T>(&mut self, call: impl FnOnce(&EmbeddedMatch) -> Result<T, Failure>) -> Option<T> {
        let absent = || Failure::usage("there is no match: call start() first");
        let answer = guarded(|| call(self.running.as_ref().ok_or_else(absent)?));
        self.report(answer)
    }

    fn report<T>(&mut self, result: Result<T, Failure>) -> Option<T> {
        let tell = |failure: Failure| {
            godot_error!("{failure}");
            self.error_text = failure.to_string();
        };
        result.map_err(tell).ok()
    }

    fn take_news(&mut self) -> Vec<News> {
        // It is read first, so that the last frame and events have come by the time it says `over`.
        let status = self.status();
        let mut news = self.take_frame_and_events();
        if self.told_status.replace(status) != Some(status) {
            news.push(("status_changed", Some(status.to_variant())));
        }
        news
    }

    fn take_frame_and_events(&mut self) -> Vec<News> {
        let Some(running) = &self.running else { return Vec::new() };
        let frame = &mut self.frame.bind_mut().frame;
        running.take_frame(frame);
        let (terrain, fog, units) = (frame.terrain(), frame.fog(), frame.units());
        let changes = [
            ("terrain_changed", terrain.is_whole() || !terrain.changed().is_empty()),
            ("fog_changed", fog.is_whole() || !fog.changed().is_empty()),
            ("units_changed", units.is_whole() || !units.changed().is_empty()),
            ("frame_taken", true),
        ];
        let mut news = Vec::from_iter(changes.iter().filter(|it| it.1).map(|it| (it.0, None)));
        while let Some(event) = running.poll_event() {
            let signal = if event["kind"] == "game" { "game_event" } else { "match_event" };
            news.push((signal, Some(to_variant(&event))));
        }
        news
    }
}

fn game() -> Result<&'static EmbeddedGame, Failure> {
    GAME.get().ok_or_else(|| Failure::usage("the library does not call `instep_godot::extension!`"))
}

fn code<T>(result: Option<T>) -> Error {
    result.map_or(Error::FAILED, |_| Error::OK)
}

/// `godot` catches a panic too, but the script would then get `OK`.
fn guarded<T>(call: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("it gave no cause");
        Err(Failure::usage(format!("the game has panicked: {text}")))
    })
}

/// Resolves `res://` and `user://`.
fn with_system_paths(options: &AnyDictionary) -> VarDictionary {
    let (mut resolved, settings) =
        (VarDictionary::new(), Engine::singleton().get_singleton("ProjectSettings"));
    for (key, mut value) in options.iter_shared() {
        let is_text = [VariantType::STRING, VariantType::STRING_NAME].contains(&value.get_type());
        if let Some(mut settings) = settings.clone()
            && is_text
            && PATHS.contains(&key.to_string().as_str())
        {
            value = settings.call("globalize_path", &[value]);
        }
        resolved.set(&key, &value);
    }
    resolved
}
