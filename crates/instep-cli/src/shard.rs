//! `--shard K/N`: one share of a job that a farm divides.

use std::num::NonZeroU64;
use std::str::FromStr;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shard {
    /// From 1.
    number: u64,
    count: NonZeroU64,
}

impl Shard {
    pub(crate) fn has(self, item: u64) -> bool {
        item % self.count == self.number - 1
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, &'static str> {
        let parse = |(number, count): (&str, &str)| {
            Some(Shard { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        let shard = text
            .split_once('/')
            .and_then(parse)
            .filter(|shard| (1..=shard.count.get()).contains(&shard.number));
        shard.ok_or("a shard is K/N, with K from 1 to N")
    }
}
