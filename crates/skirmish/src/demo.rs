//! `demo`: a networked siege with a planted bug, from its desync to a verified replay.

use std::path::PathBuf;

use instep::Error;
use instep::cli::{App, Console, Exit, Failure, OutputKind, Outputs, clap, json};
use instep::hunt::Hunt;
use instep::net::netsim::{Action, Desync, Netsim, Plan, Report};
use instep::prelude::*;
use instep::replay::{Evidence, Summary, Verdict, Verifier};

use crate::{Command, Options, plants};

const AGENTS: u32 = 1000;
const TICKS: u32 = 600;
const PLANT: &str = "unsaved-queue";
/// Seat 1 crashes, and comes back while the last of the first orders are still in the queue.
const CRASH_TICK: u32 = 60;
const RETURN_TICK: u32 = 100;
const SHOWN_FIELDS: usize = 3;

#[derive(clap::Args)]
pub struct Demo {
    /// Where to put the replay and the evidence
    #[arg(long, value_name = "DIR", default_value = "instep-demo")]
    out: PathBuf,
    #[command(flatten)]
    outputs: Outputs,
}

impl Demo {
    pub(crate) fn execute<A: App<Command = Command>>(
        self,
        console: &mut Console,
    ) -> Result<Exit, Failure> {
        let claim = |name, kind| self.outputs.claim_in(&self.out, name, kind);
        let replay_file = claim("match.replay", OutputKind::ReplayBy("demo"))?;
        let evidence_file = claim("desync.evidence", OutputKind::EvidenceBy("demo"))?;
        let [replay, path] = [&replay_file, &evidence_file].map(|file| file.path().to_owned());

        let (game, options) = (crate::game()?, Options { agents: Some(AGENTS), map: None });
        let setup = plants::plant(crate::setup(None, None, &options)?, Some(PLANT))?;
        let report = play::<A>(&game, setup.clone(), console)?;
        replay_file.write(&report.replay)?;
        let Some(first @ Desync { evidence: Some(bytes), .. }) = report.desyncs.first() else {
            return Err(Failure::usage(
                "the planted bug caused no desync, so there is nothing to show",
            ));
        };
        print_repairs(&report, first, console);

        let mut evidence = Evidence::from_bytes(bytes)?;
        let system = explain(&Hunt::new(&game, setup, TICKS), &mut evidence, console)?;
        evidence_file.write(&evidence.to_bytes()?)?;

        step(
            console,
            "5. Verify",
            "The server's replay is played again from its Setup, trusting nothing in it.",
        );
        let found = Verifier::new(&game).verify(&report.replay[..]);
        console.say(format!(
            "   It is {}{}.",
            found.verdict().name(),
            found
                .last_good
                .map(|(tick, hash)| format!(" to tick {tick}, hash {hash}"))
                .unwrap_or_default()
        ));
        console.say(format!(
            "\nTo see them:  instep view {}\n              instep view {}",
            replay.display(),
            path.display()
        ));
        console.json(&json!({
            "tick": report.tick,
            "hash": report.hash,
            "desyncs": report.desyncs.len(),
            "resyncs": report.resyncs,
            "desync_tick": evidence.tick,
            "system": system,
            "verdict": found.verdict().name(),
            "replay": replay.to_string_lossy(),
            "evidence": path.to_string_lossy(),
        }));
        Ok(
            if report.is_in_agreement() && system.is_some() && found.verdict() == Verdict::Verified
            {
                Exit::Ok
            } else {
                Exit::Finding
            },
        )
    }
}

fn step(console: &mut Console, title: &str, text: &str) {
    console.say(format!("\n{title}\n   {text}"));
    console.flush();
}

fn play<A: App<Command = Command>>(
    game: &Game<Command>,
    setup: Setup,
    console: &mut Console,
) -> Result<Report, Error> {
    console.say(format!("A siege of {AGENTS} agents has a planted bug, `{PLANT}`: a queue that is not part of the state."));
    let text = format!(
        "Two bots and a spectator meet on a simulated network. Seat 1 crashes at tick {CRASH_TICK}, and rejoins at {RETURN_TICK}."
    );
    step(console, "1. Play", &text);
    let mut plan =
        Plan::new(2, TICKS).at(CRASH_TICK, 1, Action::Drop).at(RETURN_TICK, 1, Action::Rejoin);
    plan.spectators = 1;
    (plan.server.program, plan.server.version) = (A::NAME.to_owned(), A::VERSION.to_owned());
    Netsim::new(game, setup, plan)?.with_bots(A::bot).run()
}

fn print_repairs(report: &Report, first: &Desync, console: &mut Console) {
    let text = format!(
        "Every tick's hash is checked. Seat {}'s was wrong at tick {}.",
        first.peer, first.tick
    );
    step(console, "2. Detect", &text);
    let slowest =
        report.desyncs.iter().filter_map(|desync| desync.repaired_in).max().unwrap_or_default();
    let text = format!(
        "The seat got the right state, and had caught up within {} ms. The others waited for {} ticks.",
        slowest.as_millis(),
        report.stalled_ticks
    );
    step(console, "3. Repair", &text);
    if report.resyncs > 1 {
        console.say(format!(
            "   It took {} repairs, since each restored state lacked the queue until that was empty.",
            report.resyncs
        ));
    }
    let agreeing =
        report.finishers().filter(|peer| peer.state == Some((report.tick, report.hash))).count();
    console.say(format!(
        "   At tick {}, {agreeing} of {} peers have the server's hash, {}.",
        report.tick,
        report.peers.len(),
        report.hash
    ));
}

/// Gives the system at fault.
fn explain(
    hunt: &Hunt<Command>,
    evidence: &mut Evidence,
    console: &mut Console,
) -> Result<Option<String>, Error> {
    step(
        console,
        "4. Explain",
        &format!("The server kept evidence of tick {}. The hunter plays up to it.", evidence.tick),
    );
    let explanation = hunt.explain(evidence)?;
    explanation.complete(evidence);
    let [left, right] = &evidence.sides;
    if let Some((ours, theirs)) = left.snapshot.as_ref().zip(right.snapshot.as_ref()) {
        let summary = Summary::of(ours, theirs, SHOWN_FIELDS)?;
        for found in &summary.first {
            let [ours, theirs] = [found.left, found.right]
                .map(|value| value.map_or("absent".to_owned(), |value| value.shortened(40)));
            let id = found.id.map(|id| id.to_string()).unwrap_or_default();
            console.say(format!(
                "     {id} {} is {ours} for `{}`, and {theirs} for `{}`",
                found.path, left.name, right.name
            ));
        }
        console.say(format!(
            "   {} fields differ in all, and {}.",
            summary.total,
            explanation.verdict(evidence)
        ));
    }
    if let Some((system, finding)) = explanation.system.as_ref().zip(explanation.finding.as_ref()) {
        console.say(format!(
            "   The system is `{system}`, and the hunter's `{}` twin shows it again.",
            finding.variation
        ));
        console.say(format!("   Usually {}.", finding.meaning()));
    }
    Ok(explanation.system)
}
