//! The page's files, which are inside the binary.

macro_rules! files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = files![
    "actions.js",
    "address.js",
    "base.css",
    "camera.js",
    "dom.js",
    "dots.js",
    "entities.js",
    "events.js",
    "fields.js",
    "figures.js",
    "finding.js",
    "graphs.js",
    "icon.svg",
    "index.html",
    "index.js",
    "inspector.css",
    "inspector.js",
    "layout.css",
    "life.js",
    "links.js",
    "main.js",
    "map.js",
    "narrow.css",
    "overlay.js",
    "paint.js",
    "player.js",
    "result.js",
    "stage.css",
    "status.js",
    "story.css",
    "timeline.css",
    "timeline.js",
    "wire.js",
];

/// The media type and the text of the file at a URL's path. These files hold no data, so they are
/// served below any secret, or none.
pub(crate) fn find(path: &str) -> Option<(&'static str, &'static str)> {
    let path = path.strip_prefix('/')?;
    let name = path.split_once('/').map_or(path, |(_, name)| name);
    let wanted = if name.is_empty() { "index.html" } else { name };
    let (name, text) = FILES.iter().find(|(name, _)| *name == wanted)?;
    let media_type = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some((media_type, text))
}
