//! A frame's rows, as the buffer of a MultiMesh.

use std::collections::BTreeMap;

use godot::prelude::*;
use instep::front::Frame;

/// `MultiMesh.TRANSFORM_3D`.
const TRANSFORM_3D: i64 = 1;
/// A MultiMesh with this many times the instances that it needs is made smaller.
const MOST_SLACK: usize = 4;

/// Fills MultiMeshes, and keeps its memory from one frame to the next.
#[derive(Default)]
pub(crate) struct Filler {
    rows: Vec<usize>,
    /// By length, since a MultiMesh takes no buffer but one of its own length. Powers of two keep
    /// the lengths few.
    buffers: BTreeMap<usize, PackedFloat32Array>,
}

impl Filler {
    /// Gives the number of instances. With a `size` of 0, each has its thing's own.
    pub(crate) fn fill(
        &mut self,
        multimesh: &mut Gd<Resource>,
        (frame, rows): (&Frame, impl Iterator<Item = usize>),
        (team_colors, size): (&[Color], f32),
    ) -> usize {
        self.rows.clear();
        self.rows.extend(rows);
        let count = self.rows.len();
        // It is called by name: to bind this one class, `godot` would build all of them.
        let is_3d = multimesh.get("transform_format").to::<i64>() == TRANSFORM_3D;
        let [has_color, has_values] =
            ["use_colors", "use_custom_data"].map(|name| multimesh.get(name).booleanize());
        let mut capacity = multimesh.get("instance_count").to::<u32>() as usize;
        let fits = (count..=count.max(1) * MOST_SLACK).contains(&capacity);
        if !(fits && capacity.is_power_of_two()) {
            capacity = count.next_power_of_two();
            multimesh.set("visible_instance_count", &0.to_variant());
            multimesh.set("instance_count", &(capacity as i64).to_variant());
        }

        let color_at = if is_3d { 12 } else { 8 };
        let values_at = color_at + 4 * usize::from(has_color);
        let stride = values_at + 4 * usize::from(has_values);
        let buffer = self.buffers.entry(capacity * stride).or_default();
        buffer.resize(capacity * stride);
        let (shown, hidden) = buffer.as_mut_slice().split_at_mut(count * stride);
        let (places, facings, sizes) = (frame.places(), frame.facings(), frame.sizes());
        for (instance, &row) in shown.chunks_exact_mut(stride).zip(&self.rows) {
            let ([x, y], (sin, cos)) = (places[row], facings[row].sin_cos());
            let [width, depth] = if size > 0.0 { [size; 2] } else { sizes[row] };
            // Godot wants a matrix row by row, with the origin last in each.
            let across = [cos * width, -sin * depth, 0.0, x];
            let down = [sin * width, cos * depth, 0.0, y];
            if is_3d {
                let lay_flat = |[first, second, _, origin]: [f32; 4]| [first, 0.0, second, origin];
                let up = [0.0, width.min(depth), 0.0, 0.0];
                instance[..12]
                    .copy_from_slice([lay_flat(across), up, lay_flat(down)].as_flattened());
            } else {
                instance[..8].copy_from_slice([across, down].as_flattened());
            }
            if has_color {
                let team = usize::from(frame.teams()[row]);
                let Color { r, g, b, a } = team_colors.get(team).copied().unwrap_or(Color::WHITE);
                instance[color_at..values_at].copy_from_slice(&[r, g, b, a]);
            }
            if has_values {
                instance[values_at..].copy_from_slice(&frame.values()[row]);
            }
        }
        // Godot culls by the bounds of hidden instances too.
        hidden.fill(0.0);
        multimesh.set("buffer", &buffer.to_variant());
        multimesh.set("visible_instance_count", &(count as i64).to_variant());
        count
    }
}
