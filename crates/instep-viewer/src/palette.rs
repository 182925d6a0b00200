//! The colour of each tone, for the page and for SVG.

use std::fmt;

use instep_core::Tone;
use serde::Serialize;

/// `0xRRGGBB`. It displays as in CSS.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Colour(pub(crate) u32);

/// From Okabe and Ito's palette, which colour-blind eyes can tell apart. Its yellow is kept for
/// differences.
const TEAMS: [u32; 6] = [0x56b4e9, 0xd55e00, 0x009e73, 0xcc79a7, 0x0072b2, 0xe69f00];
pub(crate) const DIFFERS: Colour = Colour(0xf0e442);

impl Colour {
    pub(crate) fn of(tone: Tone) -> Colour {
        Colour(match tone {
            Tone::Team(team) => TEAMS[usize::from(team) % TEAMS.len()],
            // Damage shows as lightness, which every eye sees.
            Tone::Structure(damage) => {
                let fade = |whole: u32, gone: u32| whole - (whole - gone) * u32::from(damage) / 255;
                fade(0xe2, 0x36) << 16 | fade(0xdc, 0x32) << 8 | fade(0xcc, 0x30)
            }
            Tone::Obstacle => 0x434e60,
            Tone::Water => 0x173a5e,
            Tone::Road => 0x4d4a40,
            Tone::Mud => 0x33231a,
            Tone::Fog => 0x0f1318,
            Tone::Unexplored => 0x030405,
            Tone::Hint => 0xffffff,
            _ => 0x1a2029,
        })
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:06x}", self.0)
    }
}
