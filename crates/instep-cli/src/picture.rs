//! A scene as SVG. The viewer draws it, so that both have the same colours.

pub(crate) use instep_viewer::svg;
