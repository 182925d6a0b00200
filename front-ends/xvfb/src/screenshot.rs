//! The pixels of a screen.

use crate::SIZE;

/// Colours that differ by no more than this in each part are the same.
const TOLERANCE: u8 = 30;

/// The screen at one moment.
pub struct Screenshot(Vec<[u8; 3]>);

impl Screenshot {
    /// Xvfb's file ends with the pixels, each as blue, green, red and a spare byte.
    pub(crate) fn from_xwd(file: &[u8]) -> Screenshot {
        let pixels = &file[file.len() - (SIZE[0] * SIZE[1] * 4) as usize..];
        Screenshot(
            pixels.as_chunks().0.iter().map(|&[blue, green, red, _]| [red, green, blue]).collect(),
        )
    }

    pub(crate) fn to_ppm(&self) -> Vec<u8> {
        [format!("P6 {} {} 255\n", SIZE[0], SIZE[1]).as_bytes(), self.0.as_flattened()].concat()
    }

    /// The red, green and blue of one pixel.
    pub fn pixel(&self, [x, y]: [u32; 2]) -> [u8; 3] {
        self.0[(y * SIZE[0] + x) as usize]
    }

    /// The pixels of a colour, from one corner up to another.
    pub fn find(&self, colour: [u8; 3], [left, top, right, bottom]: [u32; 4]) -> Vec<[u32; 2]> {
        let places = (top..bottom).flat_map(|y| (left..right).map(move |x| [x, y]));
        let is_it = |at: &[u32; 2]| {
            self.pixel(*at).iter().zip(colour).all(|(a, b)| a.abs_diff(b) <= TOLERANCE)
        };
        places.filter(is_it).collect()
    }

    /// The middle of those pixels, if there are any.
    pub fn middle(&self, colour: [u8; 3], area: [u32; 4]) -> Option<[u32; 2]> {
        let places = self.find(colour, area);
        let mean = |axis: usize| {
            places.iter().map(|at| at[axis]).sum::<u32>().checked_div(places.len() as u32)
        };
        Some([mean(0)?, mean(1)?])
    }
}
