//! Texts and panels, in one style.

use bevy::prelude::*;
use bevy::ui::UiGlobalTransform;

/// The colour of text.
pub const INK: Color = Color::srgb(0.94, 0.93, 0.88);
/// The colour of text that matters less.
pub const FAINT: Color = Color::srgb(0.68, 0.71, 0.74);
pub(crate) const GOLD: Color = Color::srgb(1.0, 0.84, 0.42);

/// An empty text. `name` is its key in the transcript.
pub fn label(name: impl Into<String>, size: f32, colour: Color) -> impl Bundle {
    (Name::new(name.into()), Text::default(), TextFont::from_font_size(size), TextColor(colour))
}

/// A dark box with round corners.
pub fn panel(node: Node) -> impl Bundle {
    let padding =
        if node.padding == UiRect::ZERO { UiRect::axes(px(12), px(6)) } else { node.padding };
    let node = Node { padding, border_radius: BorderRadius::all(px(7)), ..node };
    (node, BackgroundColor(Color::srgba(0.05, 0.06, 0.09, 0.985)))
}

/// A strip across the window, with its children in the middle.
pub(crate) fn strip(node: Node) -> Node {
    let (position_type, justify_content) = (PositionType::Absolute, JustifyContent::Center);
    Node { position_type, justify_content, width: percent(100), ..node }
}

/// Changes a text. One that is the same is not laid out again.
pub fn set_text(text: &mut Mut<Text>, words: &str) {
    if text.0 != words {
        words.clone_into(&mut text.0);
    }
}

/// Shows a node, or takes it out of the layout.
pub fn set_visible(node: &mut Mut<Node>, is_visible: bool) {
    let display = if is_visible { Display::Flex } else { Display::None };
    if node.display != display {
        node.display = display;
    }
}

/// Where a node is, in the [`Pointer`](crate::Pointer)'s pixels.
pub fn area_of((node, transform): (&ComputedNode, &UiGlobalTransform), window: &Window) -> Rect {
    let scale = window.scale_factor();
    Rect::from_center_size(transform.translation / scale, node.size() / scale)
}
