//! Byte planes: the first bytes of many values, then their second bytes. High bytes repeat, and
//! now do so side by side, where a compressor finds them.

use instep_core::engine::{Malformed, Stripe};

/// Values are split this many at a time, to stay in the cache.
const BLOCK_VALUES: usize = 2048;

/// A stripe's start, width and count.
pub(super) type Span = (u32, u32, u32);

fn each_block(stripe: &mut [u8], width: usize, turn: impl Fn(&[u8], &mut [u8], usize)) {
    let mut copy = Vec::new();
    for block in stripe.chunks_mut(width.saturating_mul(BLOCK_VALUES)) {
        block.clone_into(&mut copy);
        turn(&copy, block, block.len() / width);
    }
}

/// Gives the stripes that it has split.
pub(super) fn split(bytes: &mut [u8], stripes: &[Stripe]) -> Vec<Span> {
    let split_one = |&Stripe { start, width, count }: &Stripe| {
        each_block(&mut bytes[start..][..width * count], width, |values, planes, count| {
            for (place, plane) in planes.chunks_exact_mut(count).enumerate() {
                plane
                    .iter_mut()
                    .zip(values.chunks_exact(width))
                    .for_each(|(byte, value)| *byte = value[place]);
            }
        });
        (start as u32, width as u32, count as u32)
    };
    stripes.iter().filter(|stripe| stripe.width > 1 && stripe.count > 1).map(split_one).collect()
}

pub(super) fn join(mut bytes: &mut [u8], spans: &[Span]) -> Result<(), Malformed> {
    let mut done = 0;
    for &(start, width, count) in spans {
        let (start, width) = (start as usize, width as usize);
        let length = width
            .checked_mul(count as usize)
            .filter(|&length| length > 0)
            .ok_or(Malformed::Range)?;
        bytes
            .split_off_mut(..start.checked_sub(done).ok_or(Malformed::Order)?)
            .ok_or(Malformed::Short)?;
        each_block(
            bytes.split_off_mut(..length).ok_or(Malformed::Short)?,
            width,
            |planes, values, count| {
                for (place, plane) in planes.chunks_exact(count).enumerate() {
                    plane
                        .iter()
                        .zip(values.chunks_exact_mut(width))
                        .for_each(|(byte, value)| value[place] = *byte);
                }
            },
        );
        done = start + length;
    }
    Ok(())
}
