//! Dividing many pieces of work: among a farm's machines, and among this one's cores.

use std::collections::BTreeMap;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use clap::Args;
use instep_core::MAX_THREADS;

use crate::Failure;
use crate::output::{Output, OutputKind, Outputs};
use crate::shard_report::{MAX_SHARDS, Reporter};

#[derive(Args)]
pub(crate) struct Batch {
    /// How many files or seeds to work on at once [default: the number of cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS as i64))]
    jobs: Option<u16>,
    /// Divide the files or seeds into N shards, and do only shard K
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Write all results as one file, for `merge`. It appears only when the work is done
    #[arg(long, value_name = "FILE")]
    pub(crate) report: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
struct Shard {
    /// From 1.
    number: u64,
    count: NonZeroU64,
}

impl Batch {
    pub(crate) fn has(&self, item: u64) -> bool {
        self.shard.is_none_or(|Shard { number, count }| item % count == number - 1)
    }

    /// Whether others do a part of the work.
    pub(crate) fn is_shared(&self) -> bool {
        self.shard.is_some_and(|shard| shard.count.get() > 1)
    }

    pub(crate) fn claim_report(&self, outputs: &Outputs) -> Result<Option<Output>, Failure> {
        outputs.claim_if(self.report.as_deref(), OutputKind::Report)
    }

    /// It removes the older report, so claim the command's other outputs first.
    pub(crate) fn reporter(&self, output: Option<Output>) -> Result<Option<Reporter>, Failure> {
        let shard = self.shard.map_or((1, 1), |shard| (shard.number, shard.count.get()));
        output.map(|output| Reporter::create(output, shard)).transpose()
    }

    pub(crate) fn jobs(&self) -> usize {
        self.jobs.map_or_else(cores, usize::from)
    }
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get).min(MAX_THREADS)
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, &'static str> {
        let parse = |(number, count): (&str, &str)| {
            Some(Shard { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse).filter(|shard| {
            (1..=shard.count.get()).contains(&shard.number) && shard.count.get() <= MAX_SHARDS
        });
        shard.ok_or("a shard is K/N, with K from 1 to N, and N at most 1048576")
    }
}

/// Works on several threads, and reports each result in its turn, as soon as it can.
pub(crate) fn in_order<R: Send>(
    count: usize,
    jobs: usize,
    work: &(dyn Fn(usize) -> R + Sync),
    mut report: impl FnMut(R),
) {
    let (next, (sender, results)) = (&AtomicUsize::new(0), mpsc::channel());
    std::thread::scope(|scope| {
        for sender in vec![sender; jobs.min(count)] {
            let mut claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(move |&place| place < count);
            scope.spawn(move || {
                claimed.try_for_each(|place| sender.send((place, work(place))).ok())
            });
        }
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for (place, result) in results {
            early.insert(place, result);
            while let Some(result) = early.remove(&due) {
                report(result);
                due += 1;
            }
        }
    });
}
