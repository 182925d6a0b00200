//! `verify`: plays replays again, many at once, and gives each a verdict.

mod listing;
mod sizes;
pub(crate) mod verdict;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use instep_core::{Command, Fingerprint};
use instep_replay::Verdict;

use self::listing::{digest, list};
use self::sizes::SizedVerifier;
use self::verdict::{FileVerdict, junit};
use crate::app::game;
use crate::batch::{Batch, in_order};
use crate::output::{OutputKind, Outputs};
use crate::read_options::ReadOptions;
use crate::{App, Console, Exit, Failure};

#[derive(Args)]
pub(crate) struct Verify {
    /// Replays, or folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    batch: Batch,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Require this fingerprint of the whole Setup. Repeat it to allow several
    #[arg(long, value_name = "HEX")]
    require_setup: Vec<Fingerprint>,
    /// Require this fingerprint of the Setup without its seed. Repeatable
    #[arg(long, value_name = "HEX")]
    require_rules: Vec<Fingerprint>,
    /// Require this fingerprint of the assets. Repeatable
    #[arg(long, value_name = "HEX")]
    require_assets: Vec<Fingerprint>,
    #[command(flatten)]
    reading: ReadOptions,
    #[command(flatten)]
    outputs: Outputs,
}

impl Verify {
    pub(crate) fn execute<A: App>(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let verifier = SizedVerifier::new(&game::<A>()?, &self.reading, |verifier| {
            verifier
                .require_setup(self.require_setup.iter().copied())
                .require_rules(self.require_rules.iter().copied())
                .require_assets(self.require_assets.iter().copied())
        });
        self.verify_all(&format!("{} {}", A::NAME, A::VERSION), &verifier, console)
    }

    fn job(&self, program: &str) -> String {
        // A last slash, as a shell completes one, makes no other job.
        let paths = self
            .paths
            .iter()
            .take(3)
            .map(|path| format!(" {}", path.components().as_path().display()));
        let paths = paths.chain((self.paths.len() > 3).then(|| " …".to_owned()));
        let required =
            [&self.require_setup, &self.require_rules, &self.require_assets].into_iter().flatten();
        format!(
            "{program} verify{}",
            paths.chain(required.map(|print| format!(" {print}"))).collect::<String>()
        )
    }

    fn verify_all(
        &self,
        program: &str,
        verifier: &SizedVerifier<'_, impl Command>,
        console: &mut Console<'_>,
    ) -> Result<Exit, Failure> {
        let report = self.batch.claim_report(&self.outputs)?;
        let output = self.outputs.claim_if(self.junit.as_deref(), OutputKind::Junit)?;
        let mut reporter = self.batch.reporter(report)?;
        let ours: Vec<&PathBuf> =
            [&self.junit, &self.batch.report, &self.reading.assets].into_iter().flatten().collect();
        let mut files = list(&self.paths, &ours)?;
        let unlisted = files.iter().find(|file| file.may_hold_more && self.batch.is_shared());
        if let Some(cause) = unlisted.and_then(|file| file.refusal.as_ref()) {
            return Err(Failure::usage(format!("{cause}, so this shard's files are not known")));
        }
        let saw = digest(&files);
        files.retain(|file| self.batch.has(file.shard_key));

        let progress = console.progress_of("file", Some(files.len() as u64));
        let (mut counts, mut cases, mut exit) =
            (BTreeMap::<Verdict, usize>::new(), Vec::new(), Exit::Ok);
        let jobs = self.batch.jobs().min(files.len());
        let if_small = |place: usize| {
            let (file, began) = (&files[place], Instant::now());
            let is_worth_trying = jobs > 1 && file.refusal.is_none();
            let found = is_worth_trying.then(|| verifier.verify_if_small(&file.path)).flatten();
            (file, found.map(|found| FileVerdict::of(&file.path, &found, began)))
        };
        in_order(files.len(), jobs, &if_small, |(file, verdict)| {
            // Large matches are all played on this thread, so each reuses the last one's memory.
            let file = verdict.unwrap_or_else(|| {
                let began = Instant::now();
                let refusal = file.refusal.clone();
                let found = refusal.map_or_else(|| verifier.verify(&file.path), Into::into);
                FileVerdict::of(&file.path, &found, began)
            });
            progress.suspend(|| file.show(console));
            progress.inc(1);
            *counts.entry(file.verdict).or_default() += 1;
            exit = exit.max(file.exit());
            cases.extend(output.is_some().then(|| file.test_case()));
            reporter.iter_mut().for_each(|reporter| reporter.add(file.outcome()));
        });
        progress.finish_and_clear();

        output.map(|output| output.write(junit(program, cases)?.as_bytes())).transpose()?;
        reporter.map(|reporter| reporter.finish(self.job(program), saw)).transpose()?;
        if files.len() != 1 {
            let counts =
                counts.iter().map(|(verdict, count)| format!(", {count} {}", verdict.name()));
            console.say(format!("{} files{}", files.len(), counts.collect::<String>()));
        }
        Ok(exit)
    }
}
