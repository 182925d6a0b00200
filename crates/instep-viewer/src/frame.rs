//! All that the page shows of one tick: a length, that much JSON, and the pictures' words.

use instep_core::{Id, Input, Panel, Scene, Schema, Snapshot, StateHash, Tick, View};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::comparison::Row;
use crate::event_log::{Batch, Group, SHOWN};
use crate::fields::{Field, Filter, List};
use crate::picture::{self, Picture};
use crate::state;

/// The most commands shown of one tick.
const MAX_COMMANDS: usize = 100;

/// What the page asks for.
#[derive(Deserialize)]
pub(crate) struct FrameRequest {
    pub(crate) tick: u32,
    id: Option<u64>,
    /// In place of the map, the entities with this component; or, if it is empty, all.
    list: Option<String>,
    /// A search, which the list's entities must meet.
    #[serde(default)]
    find: String,
    /// Whether the list has only the entities that differ, and then which those are.
    #[serde(default)]
    pub(crate) differing: bool,
    #[serde(skip)]
    pub(crate) among: Option<Vec<Id>>,
    #[serde(default)]
    from: usize,
}

impl FrameRequest {
    pub(crate) fn id(&self) -> Option<Id> {
        self.id.and_then(Id::new)
    }
}

#[derive(Default, Serialize)]
pub(crate) struct Frame {
    pub(crate) tick: Tick,
    /// How far a seek has got, if that is all there is to say yet.
    pub(crate) reached: Option<Tick>,
    pub(crate) hash: Option<StateHash>,
    pub(crate) notices: Vec<String>,
    pub(crate) differences: Vec<Row>,
    commands: Vec<(String, String)>,
    more_commands: usize,
    pub(crate) events: Vec<Group>,
    /// Whether the index had reached the tick. Until then, it may lack events and attackers.
    pub(crate) is_indexed: bool,
    /// Who has attacked the selection lately, and how often.
    pub(crate) attackers: Vec<(String, usize)>,
    /// One, or the two of evidence. None where there is no state.
    sides: Vec<Option<Side>>,
    #[serde(skip)]
    words: Vec<u32>,
}

#[derive(Serialize)]
struct Side {
    /// Without the game's code, that of the last keyframe.
    tick: Tick,
    variables: Vec<Field>,
    entity: Option<Vec<Field>>,
    panels: Vec<Json>,
    related: Vec<Id>,
    score: Option<Json>,
    has_map: bool,
    picture: Option<Picture>,
    list: Option<List>,
}

fn panel(Panel { title, branches, facts, .. }: &Panel) -> Json {
    let branches = branches.iter().map(|branch| {
        json!({ "depth": branch.depth, "name": branch.name, "detail": branch.detail, "is_lit": branch.is_lit })
    });
    json!({ "title": title, "branches": Json::from_iter(branches), "facts": facts })
}

impl Frame {
    pub(crate) fn set_commands(&mut self, schema: &Schema, inputs: &[Input]) {
        let describe = |input: &Input| {
            let seat = input.sender().seat();
            (seat.map_or("host".to_owned(), |seat| format!("seat {seat}")), schema.describe(input))
        };
        self.commands = inputs.iter().take(MAX_COMMANDS).map(describe).collect();
        self.more_commands = inputs.len() - self.commands.len();
    }

    /// A Sim that was restored to its tick, and not played to it, has none.
    pub(crate) fn set_events(&mut self, view: &View) {
        match state::guarded(view, "told of", || Batch::gather(view, None, |_| SHOWN)) {
            Ok(batches) => self.events = batches.iter().map(|(key, it)| it.show(key)).collect(),
            Err(notice) => self.notices.push(notice),
        }
    }

    pub(crate) fn add_missing_side(&mut self) {
        self.sides.push(None);
    }

    /// With a `view` of the same state, the side has a map and panels too.
    pub(crate) fn add_side(
        &mut self,
        snapshot: &Snapshot,
        view: Option<&View>,
        request: &FrameRequest,
    ) {
        let scene = view.map_or(Ok(Scene::default()), |view| state::scene(view, request.id()));
        let scene = scene.map_err(|notice| self.notices.push(notice)).unwrap_or_default();
        let score = view.map_or(Ok(None), state::score);
        let score = score.map_err(|notice| self.notices.push(notice)).unwrap_or_default();
        let has_map = picture::bounds(&scene).is_some();
        let list = request.list.as_deref().or((!has_map).then_some(""));
        let filter = |key| Filter { key, search: &request.find, among: request.among.as_deref() };
        let entity = request.id().and_then(|id| snapshot.entity(id));
        self.sides.push(Some(Side {
            tick: snapshot.tick(),
            variables: Field::roots(snapshot.singletons()),
            entity: entity.map(|entity| Field::roots(entity.components())),
            // A game's own module comes last, and has the most to say.
            panels: scene.panels().iter().rev().map(panel).collect(),
            related: scene.related().to_vec(),
            score,
            has_map,
            picture: list.is_none().then(|| picture::write(&scene, &mut self.words)),
            list: list.map(|key| List::of(snapshot, &filter(key), request.from)),
        }));
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut json = serde_json::to_vec(self).expect("a frame's keys are all text");
        // The page reads the words in place, so they must be aligned.
        json.resize(json.len().next_multiple_of(4), b' ');
        let mut bytes = Vec::with_capacity(4 + json.len() + 4 * self.words.len());
        bytes.extend((json.len() as u32).to_le_bytes());
        bytes.extend(json);
        bytes.extend(self.words.iter().flat_map(|word| word.to_le_bytes()));
        bytes
    }
}
