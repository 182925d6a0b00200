//! Opening the window, or saying why that cannot be done.

use std::num::NonZeroU16;
use std::panic;
use std::path::PathBuf;
use std::time::Duration;

use bevy::app::PanicHandlerPlugin;
use bevy::log::{Level, LogPlugin};
use bevy::prelude::*;
use bevy::winit::{UpdateMode, WinitSettings};
use instep::cli::Failure;

/// The window for which the texts' sizes are given.
const USUAL: Vec2 = Vec2::new(1280.0, 720.0);

#[derive(clap::Args)]
#[command(next_help_heading = "The window")]
pub(crate) struct Screen {
    /// Its size
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = parse_size)]
    size: UVec2,
    /// Draw at most this many frames in a second [default: the display's rate]
    #[arg(long, value_name = "N")]
    fps: Option<NonZeroU16>,
    /// Keep the texts that it shows in this new file, as JSON, for a test to read
    #[arg(long, value_name = "FILE")]
    pub(crate) transcript: Option<PathBuf>,
}

fn parse_size(text: &str) -> Result<UVec2, &'static str> {
    let side = |text: &str| text.parse().ok().filter(|side| (200..=8192).contains(side));
    let size = text.split_once('x').and_then(|(width, height)| side(width).zip(side(height)));
    size.map(UVec2::from).ok_or("give a width and a height from 200 to 8192, such as 1280x720")
}

/// An app with Bevy's own plugins. The window appears when the app runs.
pub(crate) fn open(title: &str, screen: &Screen) -> Result<App, Failure> {
    let window = Window { title: title.to_owned(), resolution: screen.size.into(), ..default() };
    // Bevy panics where it finds no display or no driver.
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let built = panic::catch_unwind(panic::AssertUnwindSafe(|| {
        let mut app = App::new();
        let plugins = DefaultPlugins
            .set(WindowPlugin { primary_window: Some(window), ..default() })
            .set(LogPlugin { level: Level::ERROR, ..default() });
        app.add_plugins(plugins.disable::<PanicHandlerPlugin>());
        app
    }));
    panic::set_hook(usual_hook);
    let mut app = built.map_err(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str);
        explain(cause.or(panic.downcast_ref::<&str>().copied()).unwrap_or("Bevy gave no cause"))
    })?;
    if let Some(fps) = screen.fps {
        let mode = UpdateMode::Reactive {
            wait: Duration::from_secs(1) / u32::from(fps.get()),
            react_to_device_events: false,
            react_to_user_events: false,
            react_to_window_events: false,
        };
        app.insert_resource(WinitSettings { focused_mode: mode, unfocused_mode: mode });
    }
    app.insert_resource(ClearColor(Color::srgb_u8(12, 14, 20))).add_systems(Update, scale_texts);
    Ok(app)
}

fn explain(cause: &str) -> Failure {
    let advice = if cause.contains("find a GPU") {
        "there is no graphics driver. On Debian, install mesa-vulkan-drivers".to_owned()
    } else if !cause.contains("event loop") || !cfg!(target_os = "linux") {
        cause.to_owned()
    } else {
        match std::env::var("DISPLAY").ok().filter(|name| !name.is_empty()) {
            None => "there is no display, since DISPLAY is not set. Run it on a desktop".to_owned(),
            Some(name) if cause.contains("LibraryOpenError") => {
                format!("the display `{name}` needs a library that is missing: {cause}")
            }
            Some(name) => format!("the display `{name}`, which DISPLAY names, does not answer"),
        }
    };
    Failure::usage(format!("cannot open a window: {advice}"))
}

fn scale_texts(window: Single<&Window>, mut scale: ResMut<UiScale>) {
    let fitting = (window.size() / USUAL).min_element().clamp(0.6, 2.0);
    if scale.0 != fitting {
        scale.0 = fitting;
    }
}
