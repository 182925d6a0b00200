//! What two traces of a tick, and their journals, say of a finding.

use instep_core::Error;

use crate::blame::{Blame, Steps};
use crate::finding::{Clues, Lead};
use crate::journal::{Journal, Kind, SystemCode};
use crate::source_line::is_game_function;
use crate::trace::{DRAWS, FirstDifference, Trace, VALIDATOR, differing_fields};
use crate::{Finding, MessageDifference};

impl Finding {
    /// Another build has no journal.
    pub(crate) fn compare(
        &mut self,
        [left, right]: [&Trace; 2],
        journals: [Option<&Journal>; 2],
    ) -> Result<(), Error> {
        self.capture(0, left.last_state()?);
        self.capture(1, right.last_state()?);
        let Some(found) = left.first_difference(right)? else { return Ok(()) };
        let FirstDifference { system, message, writer, steps: [first, written], states } = found;
        let fields = differing_fields(&states[0], &states[1])?;
        let is_validator = system == VALIDATOR;
        (self.system, self.message, self.states) = (Some(system), message, Some(states));
        let (blame, writing) = match journals {
            [Some(ours), Some(theirs)] => {
                let step = |step| Steps::new([ours, theirs], step);
                let writing = || step(written).blame(&fields);
                // A draw changes no state, and yet shifts the numbers of every later system.
                match (0..first).find_map(|earlier| step(earlier).extra_draw()) {
                    Some((blame, counts)) => {
                        let [left, right] = counts.map(|count| Some(count.to_string()));
                        self.message = Some(MessageDifference { key: DRAWS.into(), left, right });
                        (Some(blame), writing())
                    }
                    None if is_validator => (Some(step(first).validator()), writing()),
                    None if first == written => (writing(), None),
                    None => (step(first).blame(&[]), writing()),
                }
            }
            [Some(ours), None] => {
                let key = self.message.as_ref().map(|message| message.key.as_str());
                (Steps::new([ours; 2], first).blame_alone(&fields, key), None)
            }
            [None, _] => (None, None),
        };
        let name =
            |blame: &Blame| Some(journals[0]?.systems.get(blame.system? as usize)?.name.clone());
        self.written_by =
            self.message.is_some().then(|| writing.as_ref().and_then(name).unwrap_or(writer));
        self.system = blame.as_ref().and_then(name).or(self.system.take());
        let Some(journal) = journals[0] else { return Ok(()) };
        if let Some(code) = journal.systems.iter().find(|it| Some(&it.name) == self.system.as_ref())
        {
            self.function = is_game_function(&code.function).then(|| code.function.clone());
            self.clues = clues(code, journal);
        }
        if let Some(blame) = blame {
            (self.source, self.node, self.clues.is_fast) =
                (blame.source, blame.node, blame.is_fast);
        }
        Ok(())
    }
}

fn clues(system: &SystemCode, journal: &Journal) -> Clues {
    let code = |number: u32| journal.systems.get(number as usize);
    let derived = system.derived.iter().filter_map(|(name, number)| {
        let (refresh, mut entries) = (code(*number)?, journal.steps.iter().flatten());
        let first = entries.find(|it| it.kind == Kind::Reach && it.system == Some(*number));
        let line = first.and_then(|entry| journal.lines.get(&entry.line)).cloned();
        Some(Lead {
            text: format!("it reads the derived data `{name}`, which `{}` refreshes", refresh.name),
            source: line.map(|line| line.standing_for(&refresh.function)),
            function: Some(refresh.function.clone()),
        })
    });
    let assets = system.assets.iter().map(|(name, line, files)| {
        let files = match files.as_slice() {
            [] => String::new(),
            files => format!(", after reading `{}`", files.join("`, `")),
        };
        let text = format!("it reads the asset `{name}`, which each peer builds for itself{files}");
        Lead { text, source: Some(line.clone()), function: None }
    });
    Clues { derived: derived.collect(), assets: assets.collect(), ..Clues::default() }
}
