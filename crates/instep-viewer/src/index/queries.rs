//! What the page asks of the index, and the answers as JSON.

use std::collections::BTreeMap;

use instep_core::{Id, Tick};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::findings::{Findings, Progress, Question};
use crate::event_log::{Batch, Series, Shown, Told};
use crate::fields::{PAGE, id_text};
use crate::frame::Frame;
use crate::plot::Source;

/// The marks of one type are merged down to this many.
const MAX_MARKS: u32 = 2000;
/// An attacker is shown for this long after its attack.
const ATTACK_SECONDS: u32 = 2;
const MAX_ATTACKERS: usize = 24;
/// The events that are shown of an entity's last tick.
const MAX_LAST_EVENTS: usize = 40;

/// The fields of every request. Each answer reads those that it needs.
#[derive(Deserialize)]
pub(crate) struct IndexRequest {
    /// Keys of types, with commas between them.
    #[serde(default)]
    types: String,
    id: Option<u64>,
    #[serde(default)]
    tick: u32,
    #[serde(default)]
    back: bool,
    #[serde(default)]
    from: usize,
    /// In place of `from`, a tick: the page is the one that it falls in.
    at: Option<u32>,
    #[serde(default)]
    path: String,
    /// The label of a row of the score, in place of a path.
    row: Option<String>,
}

impl IndexRequest {
    fn id(&self) -> Option<Id> {
        self.id.and_then(Id::new)
    }

    fn names(&self, series: &Series) -> bool {
        self.types.split(',').any(|key| key == series.key)
    }

    /// With no type named, all are wanted.
    fn wants(&self, series: &Series) -> bool {
        self.types.is_empty() || self.names(series)
    }
}

/// The events of some types in some ticks, by tick and then by type; with an `id`, those that name it.
fn in_order<'a>(
    series: &[&'a Series],
    (first, last): (Tick, Tick),
    id: Option<Id>,
) -> impl Iterator<Item = Told<'a>> + use<'a> {
    let mut rests = Vec::from_iter(series.iter().map(|it| (it.key, it.between(first, last))));
    let next = move || {
        let filled = rests.iter_mut().filter(|(_, rest)| !rest.is_empty());
        let (key, rest) = filled.min_by_key(|(_, rest)| rest[0].tick)?;
        let batch: &'a Batch = rest.split_off_first()?;
        Some((*key, batch))
    };
    let batches = std::iter::from_fn(next).filter(move |(_, it)| id.is_none_or(|id| it.names(id)));
    let events = batches.flat_map(|(key, batch)| batch.events(key));
    events.filter(move |told| id.is_none_or(|id| told.ids.contains(&id)))
}

fn progress(Progress { reached, is_done, failure }: &Progress) -> Json {
    json!({ "reached": reached, "is_done": is_done, "failure": failure })
}

impl Findings {
    /// The progress, the outcome, each type's count, and the marks of the types that are named.
    pub(super) fn status(&self, request: &IndexRequest) -> Json {
        let describe = |series: &Series| {
            let first = series.batches.first();
            json!({
                "key": series.key,
                "count": series.count,
                "is_whole": series.is_whole,
                "first_tick": first.map(|batch| batch.tick),
                "first": first.and_then(|batch| batch.events(series.key).next()).map(Shown::from),
                "marks": request.names(series).then(|| self.marks(series)),
            })
        };
        let events_full = self.events.full_at.map(|tick| format!("events after tick {tick}"));
        let lives_full = self.lives.full_at.map(|tick| format!("births from tick {tick} on"));
        let lacks = events_full.into_iter().chain(lives_full);
        json!({
            "progress": progress(&self.progress),
            "notices": Json::from_iter(lacks.map(|lack| format!("The index has no room for {lack}."))),
            "outcome": self.outcome.as_ref().map(|it| json!({ "text": it.text, "tick": it.tick })),
            "score": self.score,
            "types": Json::from_iter(self.events.series.iter().map(describe)),
            "bytes": self.bytes(),
        })
    }

    /// A tick and a count, for each short stretch that has events.
    fn marks(&self, series: &Series) -> Vec<(Tick, u64)> {
        let step = (self.last.get() - self.first.get()).div_ceil(MAX_MARKS).max(1);
        let stretches = series.batches.chunk_by(|a, b| a.tick.get() / step == b.tick.get() / step);
        let count = |stretch: &[Batch]| stretch.iter().map(|it| u64::from(it.count)).sum();
        stretches.map(|stretch| (stretch[0].tick, count(stretch))).collect()
    }

    /// The nearest tick after or before one, with an event of the types that are wanted.
    pub(super) fn jump(&self, request: &IndexRequest) -> Json {
        let (now, wanted) =
            (request.tick, self.events.series.iter().filter(|it| request.wants(it)));
        let nearest = wanted.filter_map(|series| match request.back {
            true => series.between(self.first, Tick::new(now.checked_sub(1)?)).last(),
            false => series.between(Tick::new(now.checked_add(1)?), self.last).first(),
        });
        json!({ "tick": nearest.map(|batch| batch.tick).min_by_key(|tick| tick.get().abs_diff(now)) })
    }

    /// Each type's events, from the best source that there is for one entity.
    fn series_for(&self, id: Option<Id>) -> Vec<&Series> {
        let answer = id.and_then(|id| self.answer(&Question::Life(id)));
        let answer = answer.filter(|answer| answer.progress.reached.is_some());
        let best = self.events.series.iter().filter_map(|series| match answer {
            Some(answer) if !series.is_whole => {
                answer.events.series.iter().find(|other| other.key == series.key)
            }
            _ => Some(series),
        });
        best.collect()
    }

    /// A page of the events that name an entity, with its birth and its end; or of all events.
    pub(super) fn events(&mut self, request: &IndexRequest) -> Json {
        let id = request.id();
        let is_thinned = self.events.series.iter().any(|series| !series.is_whole);
        let question = id.filter(|_| is_thinned).map(Question::Life);
        question.clone().into_iter().for_each(|question| self.ask(question));
        let answer = question.and_then(|question| self.answer(&question));

        let life = id.and_then(|id| self.lives.of(id));
        let (all, span) = (self.series_for(id), (life.map_or(self.first, |it| it.born), self.last));
        let counts = all.iter().map(|&series| (series, in_order(&[series], span, id).count()));
        let counts = Vec::from_iter(counts.filter(|&(_, count)| count > 0));
        let wanted = counts.iter().filter(|&&(series, _)| request.wants(series));
        let (wanted, totals): (Vec<&Series>, Vec<usize>) = wanted.copied().unzip();
        let total: usize = totals.iter().sum();
        let before = |at| in_order(&wanted, (span.0, Tick::new(at)), id).count().saturating_sub(1);
        let from = request.at.map_or(request.from, |at| before(at) / PAGE * PAGE);
        let from = from.min(total.saturating_sub(1) / PAGE * PAGE);
        let page = in_order(&wanted, span, id).skip(from).take(PAGE.min(total - from));

        let died = life.and_then(|life| life.died());
        let last = Vec::from_iter(died.into_iter().flat_map(|at| in_order(&all, (at, at), id)));
        let walk = answer.map(|answer| &answer.progress);
        let has_stopped = self.progress.failure.is_some();
        json!({
            "is_done": self.progress.is_done && walk.is_none_or(|walk| walk.is_done),
            "is_whole": all.iter().all(|series| series.is_whole || !request.wants(series)),
            // Where an index that failed stops, and how far the entity's own walk has got.
            "until": self.progress.reached.filter(|_| has_stopped),
            "walked": walk.and_then(|walk| if walk.is_done { Some(self.last) } else { walk.reached }),
            "born": life.map(|life| life.born),
            "died": died,
            "last": Vec::from_iter(last.into_iter().rev().take(MAX_LAST_EVENTS).map(Shown::from)),
            "counts": Vec::from_iter(counts.iter().map(|(series, count)| (series.key, count))),
            "total": total,
            "from": from,
            "page": PAGE,
            "events": Vec::from_iter(page.map(Shown::from)),
        })
    }

    pub(super) fn plot(&mut self, request: &IndexRequest) -> Json {
        let field = || Source::Field(request.id(), request.path.clone());
        let question = Question::Plot(request.row.clone().map_or_else(field, Source::Score));
        self.ask(question.clone());
        let answer = self.answer(&question);
        json!(answer.map(|it| json!({ "progress": progress(&it.progress), "plot": it.plot })))
    }

    /// Gives a frame the events that it lacks, and the attackers of its selection.
    pub(super) fn complete(&self, frame: &mut Frame, id: Option<Id>) {
        let tick = frame.tick;
        frame.is_indexed = self.progress.reached >= Some(tick);
        if frame.events.is_empty() {
            let batch = |it: &Series| Some(it.between(tick, tick).first()?.show(it.key));
            frame.events = self.events.series.iter().filter_map(batch).collect();
        }
        let Some(id) = id else { return };
        let since = Tick::new(tick.get().saturating_sub(ATTACK_SECONDS * u32::from(self.rate)));
        let mut ticks = BTreeMap::<Id, Vec<Tick>>::new();
        for told in in_order(&self.series_for(Some(id)), (since, tick), Some(id)) {
            if let Some((attacker, _)) = told.attack.filter(|&(_, target)| target == id) {
                ticks.entry(attacker).or_default().push(told.tick);
            }
        }
        // A strike and the death that it causes are one attack.
        ticks.values_mut().for_each(Vec::dedup);
        let mut attackers = Vec::from_iter(ticks);
        attackers.sort_by_key(|(_, ticks)| std::cmp::Reverse(ticks.last().copied()));
        let shown = attackers.into_iter().take(MAX_ATTACKERS);
        frame.attackers = shown.map(|(id, ticks)| (id_text(id), ticks.len())).collect();
    }
}
