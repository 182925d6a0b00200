//! From evidence to its cause.

use std::num::NonZeroU32;

use instep_core::{Error, Snapshot, StateHash, Tick};
use instep_replay::Evidence;

use crate::job::Probed;
use crate::script::{Script, open};
use crate::search::Search;
use crate::source::Source;
use crate::trace::Trace;
use crate::variation::TwinConfig;
use crate::{Finding, Variation};

/// The cause of a desync, as far as playing its evidence again can show it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Explanation {
    /// The hash that a fresh run has at the evidence's tick, if it got there.
    pub fresh: Option<StateHash>,
    /// The side that has that hash: 0 for the reference, 1 for the other.
    pub agrees_with: Option<usize>,
    /// The tick at which the fresh run diverged from the reference, if that was before the evidence's.
    pub left_at: Option<Tick>,
    /// The system at fault, or the likeliest.
    pub system: Option<String>,
    /// Whether a twin diverged in that system. If not, `system` is only the first system that
    /// writes a field that differs.
    pub is_certain: bool,
    /// A field that differs, though no system writes it in that tick.
    pub unwritten: Option<String>,
    /// What the hunter finds in the evidence's replay.
    pub finding: Option<Finding>,
    /// The states that these runs had at the evidence's tick.
    states: Vec<Snapshot>,
}

impl Explanation {
    /// Fills in a side's missing state from a run that had the same hash. A server's side is missing
    /// when the bug is in restoring, since the server then cannot rebuild it from a keyframe.
    pub fn complete(&self, evidence: &mut Evidence) {
        // A twin that could not go on has no hash of its own.
        if evidence.sides[0].hash == evidence.sides[1].hash {
            return;
        }
        for side in evidence.sides.iter_mut().filter(|side| side.snapshot.is_none()) {
            side.snapshot = self.states.iter().find(|state| state.hash() == side.hash).cloned();
        }
    }

    /// Which side of the evidence the fresh run agrees with, as a sentence.
    pub fn verdict(&self, evidence: &Evidence) -> String {
        let name = |side: usize| &evidence.sides[side].name;
        match (self.left_at, self.agrees_with) {
            (Some(tick), _) => format!("a fresh run leaves `{}` earlier, at tick {tick}", name(0)),
            (None, Some(side)) => format!(
                "a fresh run agrees with `{}`, and not with `{}`",
                name(side),
                name(1 - side)
            ),
            (None, None) => "a fresh run agrees with neither side".to_owned(),
        }
    }
}

impl Search<'_> {
    /// Plays the evidence's replay, and hunts in it unless the hunter made it.
    pub fn explain(&self, evidence: &Evidence) -> Result<Explanation, Error> {
        let (script, tick) =
            (Script { replay: evidence.replay.clone(), is_live: false }, evidence.tick);
        let (probed, mut explanation) =
            (self.probe(&script, TwinConfig::PLAIN, tick, false)?, Explanation::default());
        match &probed {
            Probed::Left(earlier) => explanation.left_at = Some(*earlier),
            Probed::Traced { trace, .. } => explanation.fresh = trace.hash(),
        }
        explanation.agrees_with =
            evidence.sides.iter().position(|side| Some(side.hash) == explanation.fresh);

        if evidence.notes.contains_key("variation") {
            explanation.system = evidence.notes.get("system").cloned();
        } else {
            explanation.finding = self.hunt_in(evidence)?;
            let at_tick = explanation
                .finding
                .as_ref()
                .filter(|finding| finding.repeats && finding.tick == tick);
            explanation.system = at_tick.and_then(|finding| finding.system.clone());
        }
        explanation.is_certain = explanation.system.is_some();

        let caught = explanation.finding.iter().flat_map(|finding| &finding.evidence.sides);
        explanation.states = caught.filter_map(|side| side.snapshot.clone()).collect();
        explanation.states.extend(probed.trace().map(Trace::last_state).transpose()?);
        let evidence = &mut evidence.clone();
        explanation.complete(evidence);
        let states = evidence.sides[0].snapshot.as_ref().zip(evidence.sides[1].snapshot.as_ref());
        if let (false, true, Some(trace), Some(states)) =
            (explanation.is_certain, evidence.is_first_tick, probed.trace(), states)
        {
            match trace.likeliest_writer(states.into())? {
                Ok(system) => explanation.system = Some(system.to_owned()),
                Err(path) => explanation.unwritten = Some(path),
            }
        }
        Ok(explanation)
    }

    /// The finding that is most like the evidence.
    fn hunt_in(&self, evidence: &Evidence) -> Result<Option<Finding>, Error> {
        let bytes = open(&evidence.replay)?.copy_until(evidence.tick, false, Vec::new())?;
        let hunt = |wanted: &dyn Fn(Variation) -> bool, rebuild_ticks| {
            let variations: Vec<Variation> =
                self.variations.iter().copied().filter(|&other| wanted(other)).collect();
            let search = Search { variations: &variations, rebuild_ticks, shrinks: false, ..*self };
            search
                .run(Source::Replay { bytes: bytes.clone(), is_live: false }, &mut |_| {})
                .map(|report| report.findings)
        };
        let mut findings = hunt(&|variation| variation != Variation::Replay, self.rebuild_ticks)?;
        // Twins that are rebuilt all along part earlier than a joiner did. So try one rebuild, late.
        let rebuilds = |variation| matches!(variation, Variation::Cache | Variation::Restore);
        if findings
            .iter()
            .any(|finding| rebuilds(finding.variation) && finding.tick < evidence.tick)
        {
            findings.extend(hunt(&rebuilds, NonZeroU32::new(evidence.tick.get() - 1))?);
        }
        let hashes = |evidence: &Evidence| evidence.sides.each_ref().map(|side| side.hash);
        let is_same = |finding: &Finding| {
            hashes(&finding.evidence).iter().all(|hash| hashes(evidence).contains(hash))
        };
        Ok(findings
            .into_iter()
            .min_by_key(|finding| (!is_same(finding), finding.tick != evidence.tick)))
    }
}
