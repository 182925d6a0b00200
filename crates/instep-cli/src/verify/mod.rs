//! `verify`: plays replays again, many at once, and gives each a verdict.

mod finding;
mod listing;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use clap::Args;
use instep::{Fingerprint, MAX_THREADS};
use instep_replay::{Verdict, Verifier};

use self::finding::{Judged, junit};
use self::listing::{Listed, list};
use crate::files::{Output, require_other};
use crate::shard::Shard;
use crate::source::Reading;
use crate::{App, Console, Exit, Failure};

#[derive(Args)]
pub(crate) struct Verify {
    /// Replays, or folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// How many to verify at once [default: the number of cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MAX_THREADS as i64))]
    jobs: Option<u16>,
    /// Verify only share K of N
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Write a JUnit report too
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Require this fingerprint of all that the match started from. Repeat it to allow several
    #[arg(long, value_name = "HEX")]
    require_setup: Vec<Fingerprint>,
    /// The same, of all but the seed
    #[arg(long, value_name = "HEX")]
    require_rules: Vec<Fingerprint>,
    /// The same, of the assets alone
    #[arg(long, value_name = "HEX")]
    require_assets: Vec<Fingerprint>,
    #[command(flatten)]
    reading: Reading,
}

impl Verify {
    pub(crate) fn execute<A: App>(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let verifier = Verifier::new(&A::game()?)
            .with_max_entities(self.reading.max_entities)
            .with_outcome(A::outcome)
            .with_assets(self.reading.asset_finder())
            .require_setup(self.require_setup.iter().copied())
            .require_rules(self.require_rules.iter().copied())
            .require_assets(self.require_assets.iter().copied());
        self.judge_all(A::NAME, &|file| Judged::of(file, |source| verifier.verify(source)), console)
    }

    fn judge_all(
        &self,
        program: &str,
        judge: &(dyn Fn(&Listed) -> Judged + Sync),
        console: &mut Console<'_>,
    ) -> Result<Exit, Failure> {
        let ours: Vec<&PathBuf> = self.junit.iter().chain(&self.reading.assets).collect();
        let mut files = list(&self.paths, &ours)?;
        files.retain(|file| self.shard.is_none_or(|shard| shard.has(file.lot)));
        self.junit.iter().try_for_each(|junit| {
            self.paths.iter().try_for_each(|path| require_other(junit, path))
        })?;
        let output = self.junit.as_deref().map(Output::create).transpose()?;

        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let progress = console.progress_of("file", Some(files.len() as u64));
        let (mut counts, mut cases, mut exit) =
            (BTreeMap::<Verdict, usize>::new(), Vec::new(), Exit::Ok);
        in_order(&files, self.jobs.map_or(cores, usize::from), judge, |judged| {
            progress.suspend(|| judged.show(console));
            progress.inc(1);
            *counts.entry(judged.verdict).or_default() += 1;
            exit = exit.max(judged.exit());
            cases.extend(output.is_some().then(|| judged.test_case()));
        });
        progress.finish_and_clear();

        output.map(|output| output.commit_with(junit(program, cases)?.as_bytes())).transpose()?;
        if files.len() != 1 {
            let counts =
                counts.iter().map(|(verdict, count)| format!(", {count} {}", verdict.name()));
            console.say(format!("{} files{}", files.len(), counts.collect::<String>()));
        }
        Ok(exit)
    }
}

/// Judges on several threads, and reports in the files' order as soon as it can.
fn in_order(
    files: &[Listed],
    jobs: usize,
    judge: &(dyn Fn(&Listed) -> Judged + Sync),
    mut report: impl FnMut(Judged),
) {
    let (next, (sender, results)) = (&AtomicUsize::new(0), mpsc::channel());
    std::thread::scope(|scope| {
        for sender in vec![sender; jobs.min(files.len())] {
            let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let mut claimed = places.map_while(|place| Some((place, files.get(place)?)));
            scope.spawn(move || {
                claimed.try_for_each(|(place, file)| sender.send((place, judge(file))).ok())
            });
        }
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for (place, judged) in results {
            early.insert(place, judged);
            while let Some(judged) = early.remove(&due) {
                report(judged);
                due += 1;
            }
        }
    });
}
