//! A map's y runs down, and Bevy's runs up. A metre is one unit in both.

use bevy_math::Vec2;

/// Where a place or a direction on the map is in Bevy's world.
pub fn to_world([x, y]: [f32; 2]) -> Vec2 {
    Vec2::new(x, -y)
}

/// Where a place or a direction in Bevy's world is on the map. For a command, pass it on to
/// [`to_vec2`](instep::front::to_vec2).
pub fn to_map(place: Vec2) -> [f32; 2] {
    [place.x, -place.y]
}
