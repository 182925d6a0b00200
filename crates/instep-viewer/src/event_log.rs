//! Events in words, by type and tick, within a bound on memory.

use std::collections::BTreeMap;

use instep_core::{AnyEvent, Id, Tick, View};
use serde::Serialize;

use crate::fields::id_text;

/// The events of one type that the page shows of one tick. A type that is thinned keeps this many.
pub(crate) const SHOWN: usize = 40;
/// One tick's events of one type are only counted, once they take this much.
const MAX_BATCH_BYTES: usize = 2 << 20;
const MAX_TEXT_BYTES: usize = 1000;
/// The entities of one event that the page is told of.
const MAX_LINKED_IDS: usize = 32;
/// About what the allocator adds to a batch's four blocks.
const BLOCKS_BYTES: usize = 64;

struct Record {
    text_end: u32,
    ids_end: u32,
    attack: Option<(Id, Id)>,
}

#[derive(Default)]
struct Kept {
    records: Vec<Record>,
    text: String,
    ids: Vec<Id>,
}

impl Kept {
    fn bytes(&self) -> usize {
        let lists = size_of_val(&self.records[..]) + self.text.len() + size_of_val(&self.ids[..]);
        size_of::<Kept>() + BLOCKS_BYTES + lists
    }

    fn push(&mut self, event: &AnyEvent) {
        let text = event.text();
        self.text.push_str(&text[..text.floor_char_boundary(MAX_TEXT_BYTES)]);
        self.ids.extend(event.ids());
        let (text_end, ids_end) = (self.text.len() as u32, self.ids.len() as u32);
        self.records.push(Record { text_end, ids_end, attack: event.attack() });
    }

    /// Where the text and the `Id`s of a record start.
    fn starts(&self, place: usize) -> (usize, usize) {
        let before = place.checked_sub(1).map(|place| &self.records[place]);
        before.map_or((0, 0), |before| (before.text_end as usize, before.ids_end as usize))
    }
}

/// One tick's events of one type: how many there were, and the first of them.
pub(crate) struct Batch {
    pub(crate) tick: Tick,
    pub(crate) count: u32,
    kept: Option<Box<Kept>>,
}

/// One event.
#[derive(Clone, Copy)]
pub(crate) struct Told<'a> {
    pub(crate) key: &'static str,
    pub(crate) tick: Tick,
    text: &'a str,
    pub(crate) ids: &'a [Id],
    pub(crate) attack: Option<(Id, Id)>,
}

/// One event, for the page.
#[derive(Serialize)]
pub(crate) struct Shown {
    tick: Tick,
    key: &'static str,
    text: String,
    ids: Vec<String>,
    target: Option<String>,
}

impl From<Told<'_>> for Shown {
    fn from(Told { key, tick, text, ids, attack }: Told<'_>) -> Shown {
        let ids = ids.iter().take(MAX_LINKED_IDS).copied().map(id_text).collect();
        let target = attack.map(|(_, target)| id_text(target));
        Shown { tick, key, text: text.to_owned(), ids, target }
    }
}

/// A batch, for the page.
#[derive(Serialize)]
pub(crate) struct Group {
    key: &'static str,
    count: u32,
    events: Vec<Shown>,
}

impl Batch {
    /// The events of the last tick that name `id`, or with none all. Of each type, `most` are kept.
    pub(crate) fn gather(
        view: &View,
        id: Option<Id>,
        most: impl Fn(&str) -> usize,
    ) -> Vec<(&'static str, Batch)> {
        let mut batches: Vec<(&'static str, Batch, usize)> = Vec::new();
        for event in view.all_events().filter(|it| id.is_none_or(|id| it.ids().contains(&id))) {
            let key = event.key();
            let place =
                batches.iter().rposition(|(other, ..)| *other == key).unwrap_or_else(|| {
                    batches.push((
                        key,
                        Batch { tick: view.tick(), count: 0, kept: None },
                        most(key),
                    ));
                    batches.len() - 1
                });
            let (_, batch, most) = &mut batches[place];
            if (batch.count as usize) < *most && batch.bytes() < MAX_BATCH_BYTES {
                batch.kept.get_or_insert_default().push(&event);
            }
            batch.count = batch.count.saturating_add(1);
        }
        batches.iter_mut().for_each(|(_, batch, most)| batch.thin(*most));
        batches.into_iter().map(|(key, batch, _)| (key, batch)).collect()
    }

    fn len(&self) -> usize {
        self.kept.as_ref().map_or(0, |kept| kept.records.len())
    }

    fn is_whole(&self) -> bool {
        self.len() == self.count as usize
    }

    fn bytes(&self) -> usize {
        self.kept.as_deref().map_or(0, Kept::bytes)
    }

    /// Keeps at most so many, in no more memory than they need.
    fn thin(&mut self, most: usize) {
        self.kept.take_if(|_| most == 0);
        let Some(kept) = &mut self.kept else { return };
        kept.records.truncate(most);
        let (text, ids) = kept.starts(kept.records.len());
        kept.text.truncate(text);
        kept.ids.truncate(ids);
        kept.records.shrink_to_fit();
        kept.text.shrink_to_fit();
        kept.ids.shrink_to_fit();
    }

    /// Whether an event that is kept names an entity. It is much quicker than a look at each.
    pub(crate) fn names(&self, id: Id) -> bool {
        self.kept.as_ref().is_some_and(|kept| kept.ids.contains(&id))
    }

    pub(crate) fn events(&self, key: &'static str) -> impl Iterator<Item = Told<'_>> {
        self.kept.iter().flat_map(move |kept| {
            kept.records.iter().enumerate().map(move |(place, record)| {
                let (text, ids) = kept.starts(place);
                Told {
                    key,
                    tick: self.tick,
                    text: &kept.text[text..record.text_end as usize],
                    ids: &kept.ids[ids..record.ids_end as usize],
                    attack: record.attack,
                }
            })
        })
    }

    pub(crate) fn show(&self, key: &'static str) -> Group {
        let events = self.events(key).take(SHOWN).map(Shown::from).collect();
        Group { key, count: self.count, events }
    }
}

/// All events of one type.
pub(crate) struct Series {
    pub(crate) key: &'static str,
    /// By rising tick.
    pub(crate) batches: Vec<Batch>,
    pub(crate) count: u64,
    /// Whether every one is kept, and not only counted.
    pub(crate) is_whole: bool,
    /// How many of each tick's are kept.
    most: usize,
    kept_bytes: usize,
}

impl Series {
    /// The batches from one tick to another, both included.
    pub(crate) fn between(&self, first: Tick, last: Tick) -> &[Batch] {
        let batches = &self.batches[..self.batches.partition_point(|batch| batch.tick <= last)];
        &batches[batches.partition_point(|batch| batch.tick < first)..]
    }

    fn thin(&mut self) {
        self.most = if self.most > SHOWN { SHOWN } else { 0 };
        self.batches.iter_mut().for_each(|batch| batch.thin(self.most));
        self.kept_bytes = self.batches.iter().map(Batch::bytes).sum();
        self.is_whole = self.batches.iter().all(Batch::is_whole);
    }
}

/// When it runs out of room, it thins the type that takes the most, so that rare events are kept.
pub(crate) struct EventLog {
    pub(crate) series: Vec<Series>,
    room_bytes: usize,
    /// The tick after which there was no room even to count.
    pub(crate) full_at: Option<Tick>,
}

impl EventLog {
    pub(crate) fn new(room_bytes: usize) -> EventLog {
        EventLog { series: Vec::new(), room_bytes, full_at: None }
    }

    pub(crate) fn bytes(&self) -> usize {
        let bytes = |it: &Series| it.kept_bytes + it.batches.capacity() * size_of::<Batch>();
        self.series.iter().map(bytes).sum()
    }

    /// Says how many of a tick's events of each type are worth putting into words.
    pub(crate) fn wanted(&self) -> impl Fn(&str) -> usize + use<> {
        let most: BTreeMap<&str, usize> = self.series.iter().map(|it| (it.key, it.most)).collect();
        move |key| most.get(key).copied().unwrap_or(usize::MAX)
    }

    /// The series of a type. They are in the order of the first call for each.
    pub(crate) fn of(&mut self, key: &'static str) -> &mut Series {
        let place = self.series.iter().position(|it| it.key == key).unwrap_or(self.series.len());
        if place == self.series.len() {
            let (batches, most) = (Vec::new(), usize::MAX);
            self.series.push(Series {
                key,
                batches,
                count: 0,
                is_whole: true,
                most,
                kept_bytes: 0,
            });
        }
        &mut self.series[place]
    }

    /// Adds the batches of a tick, which is later than any so far.
    pub(crate) fn add(&mut self, batches: Vec<(&'static str, Batch)>) {
        for (key, mut batch) in batches {
            if self.full_at.is_some() {
                return;
            }
            let (tick, series) = (batch.tick, self.of(key));
            batch.thin(series.most);
            series.count += u64::from(batch.count);
            series.is_whole &= batch.is_whole();
            series.kept_bytes += batch.bytes();
            // Doubling could take the log far past its bound.
            if series.batches.len() == series.batches.capacity() {
                series.batches.reserve_exact((series.batches.len() / 8).clamp(4, 1 << 16));
            }
            series.batches.push(batch);
            while self.bytes() > self.room_bytes && self.full_at.is_none() {
                let largest = self.series.iter_mut().max_by_key(|it| it.kept_bytes);
                match largest.filter(|it| it.kept_bytes > 0) {
                    Some(largest) => largest.thin(),
                    None => self.full_at = Some(tick),
                }
            }
        }
    }
}
