//! Reads the files' components and placed entities, once every module has registered its own.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use bevy_ecs::world::World;

use super::document::{Content, Entry, Node};
use super::forms::Form;
use super::literal::{Literal, MAX_PROTOTYPE_BYTES, VALUE_BYTES, Wanted, spend};
use super::place::Place;
use super::reading::Reading;
use super::recipe::{Part, Placer, PrototypeTable, Recipe};
use super::source::{RESERVED, Report, Source, is_abstract};
use crate::state::shape::{Kind, Shape, Shaper};
use crate::store::needs::Needs;
use crate::store::registry::FindComponent;
use crate::{Angle, Builder, Error, Id, Problem, Value};

/// The entities that the files place, in order. It is an asset.
#[derive(Default)]
pub(super) struct Placed {
    /// Each with its `[[place]]`.
    pub(super) entities: OnceLock<Vec<(Arc<Recipe>, Place, Node)>>,
    /// The `Id`s that they get, which are the same in every start of the match.
    pub(super) ids: OnceLock<Vec<Id>>,
}

/// A form, as this match has it.
struct Writable<'a> {
    form: &'a Form,
    shape: Shape,
    default: Option<Vec<u8>>,
}

/// What each table of a lineage says of each component, by the component's key.
type Layers<'n> = BTreeMap<&'static str, Vec<&'n Node>>;

struct Loader<'a> {
    builder: &'a Builder,
    source: &'a Source,
    writable: BTreeMap<&'static str, Writable<'a>>,
    /// The key for each name that a file can use.
    names: BTreeMap<&'static str, &'static str>,
    placers: Arc<[(TypeId, Placer)]>,
    /// It only numbers the component types, as requirements know them.
    world: World,
    budget: usize,
    report: Report,
}

pub(super) fn load(builder: &Builder, source: &Source) -> Result<(), Error> {
    let mut loader = Loader::new(builder, source)?;
    let mut recipes = Vec::new();
    for (index, prototype) in source.prototypes.iter().enumerate() {
        if loader.is_spent() {
            return loader.report.finish();
        }
        let lineage = loader.report.note(source.lineage(index));
        recipes.push(
            lineage.and_then(|it| loader.recipe(&it, &prototype.key, is_abstract(prototype))),
        );
    }
    let mut placed = Vec::new();
    for node in &source.placed {
        if !loader.is_spent() {
            let read = loader.place(node, &recipes);
            placed.extend(
                loader
                    .report
                    .note(read)
                    .flatten()
                    .map(|(recipe, place)| (recipe, place, node.bare())),
            );
        }
    }
    loader.report.finish()?;
    let concrete = source.prototypes.iter().zip(recipes).filter(|(it, _)| !is_abstract(it));
    let rows = builder.added::<PrototypeTable>()?.iter();
    for ((_, row), recipe) in rows.zip(concrete.flat_map(|(_, recipe)| recipe)) {
        row.0.get_or_init(|| recipe);
    }
    builder.added::<Placed>()?.entities.get_or_init(|| placed);
    Ok(())
}

impl<'a> Loader<'a> {
    fn new(builder: &'a Builder, source: &'a Source) -> Result<Loader<'a>, Error> {
        let is_state =
            |form: &&Form| builder.components.iter().any(|it| it.type_id == form.type_id);
        let mut writable = BTreeMap::new();
        for form in builder.forms.forms.iter().filter(is_state) {
            let shape = Shaper::run_for_text(form.version, &builder.tables, form.shape).map_err(
                |cause| Error::Build(format!("`{}` cannot be in a prototype: {cause}", form.key)),
            )?;
            writable
                .insert(form.key, Writable { form, shape, default: (form.default)(form.version) });
        }
        // The engine's prefix can be left out, unless the game has a component of that name.
        let short = writable.keys().filter_map(|&key| Some((key.strip_prefix("instep.")?, key)));
        let names = short.chain(writable.keys().map(|&key| (key, key))).collect();
        Ok(Loader {
            builder,
            source,
            writable,
            names,
            placers: builder.forms.placers.as_slice().into(),
            world: World::new(),
            budget: MAX_PROTOTYPE_BYTES,
            report: Report::default(),
        })
    }

    fn is_spent(&self) -> bool {
        self.budget == 0 || self.report.is_full()
    }

    fn unknown_component(&self, name: &str, node: &Node) -> Problem {
        let known = self.names.keys().copied().chain(RESERVED);
        node.problem(format!("the game registers no component `{name}`"))
            .suggesting(name, known.filter(|name| !name.starts_with("instep.")))
    }

    /// Adds one component of a table. TOML reads a key with a dot in it as a table in a table.
    fn add_layer<'n>(
        &self,
        name: &str,
        entry: &'n Entry,
        layers: &mut Layers<'n>,
    ) -> Result<(), Problem> {
        if let Some(&key) = self.names.get(name) {
            layers.entry(key).or_default().push(&entry.value);
            return Ok(());
        }
        let prefix = format!("{name}.");
        match &entry.value.content {
            Content::Table(inner)
                if !inner.is_empty() && self.names.keys().any(|it| it.starts_with(&prefix)) =>
            {
                inner.iter().try_for_each(|inner| {
                    self.add_layer(&format!("{prefix}{}", inner.name()), inner, layers)
                })
            }
            _ => Err(self.unknown_component(name, &entry.key)),
        }
    }

    fn drop_layers(&self, without: &Node, layers: &mut Layers<'_>) -> Result<(), Problem> {
        for item in without.items("without")? {
            let name = item.name("without")?;
            let key = self.names.get(name).ok_or_else(|| self.unknown_component(name, item))?;
            layers.remove(key).ok_or_else(|| item.problem(format!("its base has no `{name}`")))?;
        }
        Ok(())
    }

    /// `None` if there is a mistake, which is then in the report.
    fn layers<'n>(&mut self, lineage: &[&'n Node], owner: &Node) -> Option<Layers<'n>> {
        let (mut layers, mut is_sound) = (Layers::new(), true);
        for table in lineage {
            let entries = self.report.note(table.entries("with"))?;
            let spent = spend(&mut self.budget, VALUE_BYTES * (1 + entries.len()), owner);
            self.report.note(spent)?;
            let dropped =
                table.get("without").map_or(Ok(()), |it| self.drop_layers(it, &mut layers));
            // After a misspelt component in a base, this would only be that mistake again.
            is_sound = is_sound && self.report.note(dropped).is_some();
            for entry in entries.iter().filter(|entry| !RESERVED.contains(&entry.name())) {
                if self.report.is_full() {
                    return None;
                }
                let added = self.add_layer(entry.name(), entry, &mut layers);
                is_sound &= self.report.note(added).is_some();
            }
        }
        let key_of = |type_id| {
            self.writable.values().find(|it| it.form.type_id == type_id).map(|it| it.form.key)
        };
        loop {
            let mut pairs = self
                .builder
                .forms
                .implied
                .iter()
                .filter_map(|&(by, it)| key_of(by).zip(key_of(it)));
            match pairs.find(|(by, it)| layers.contains_key(by) && !layers.contains_key(it)) {
                Some((_, implied)) => _ = layers.insert(implied, Vec::new()),
                None => return is_sound.then_some(layers),
            }
        }
    }

    /// `None` for an abstract prototype, which is only checked.
    fn part(
        &mut self,
        key: &str,
        layers: &[&Node],
        owner: &Node,
        reading: Option<&Reading<'_>>,
    ) -> Result<Option<Box<dyn Part>>, Problem> {
        let Writable { form, shape, default } = &self.writable[key];
        let (path, owner) =
            (key.trim_start_matches("instep."), layers.last().copied().unwrap_or(owner));
        let is_blank =
            |layer: &&Node| matches!(&layer.content, Content::Table(it) if it.is_empty());
        let written = Vec::from_iter(layers.iter().copied().filter(|layer| !is_blank(layer)));
        // A private newtype has the shape of what it wraps, so no key shows that it is private.
        let is_hidden = form.private.contains(&"0") && !written.is_empty();
        if is_hidden || !form.private.is_empty() && default.is_none() {
            return Err(owner
                .problem(format!("only the engine can set `{path}`, so a file cannot hold it")));
        }
        let default = default.as_deref().map(|bytes| Value::new(shape, bytes));
        let wanted = Wanted { shape, layers: &written, default, path, owner };
        let (points, budget) = (&self.source.points, &mut self.budget);
        let mut literal = Literal {
            points,
            is_partial: reading.is_none(),
            is_in_match: false,
            budget,
            bytes: Vec::new(),
        };
        match shape.kind() {
            Kind::Record(fields) if written.is_empty() || !form.private.is_empty() => {
                literal.record(fields, form.private, wanted)?;
            }
            _ => literal.read(wanted)?,
        }
        let Some(reading) = reading else { return Ok(None) };
        let part =
            (form.make)(literal.bytes, reading).map_err(|error| error.placed(layers, owner))?;
        spend(&mut self.budget, part.state_bytes() as usize, owner)?;
        Ok(Some(part))
    }

    fn recipe(
        &mut self,
        lineage: &[&Node],
        owner: &Node,
        is_abstract: bool,
    ) -> Option<Arc<Recipe>> {
        let layers = self.layers(lineage, owner)?;
        let keys = Vec::from_iter(layers.keys().copied());
        let reading =
            Reading { assets: &self.builder.assets, keys: &keys, needs: Vec::new().into() };
        let mut parts = Vec::new();
        for (key, layers) in &layers {
            let part = self.part(key, layers, owner, (!is_abstract).then_some(&reading));
            parts.push(self.report.note(part).flatten());
            if self.is_spent() {
                return None;
            }
        }
        let parts: Vec<_> = parts.into_iter().collect::<Option<_>>()?;
        let has = |type_id: &TypeId| parts.iter().any(|part| part.value().type_id() == *type_id);
        let fitting = self.builder.bundles.iter().filter(|bundle| bundle.types.iter().all(has));
        Some(Arc::new(Recipe {
            spawn: fitting.max_by_key(|bundle| bundle.types.len())?.spawn,
            state_bytes: parts.iter().map(|part| part.state_bytes()).sum(),
            placers: Arc::clone(&self.placers),
            complaint: self.complaint(&keys, &reading.needs.into_inner()),
            parts,
        }))
    }

    fn complaint(&self, keys: &[&str], needs: &[Needs]) -> Option<String> {
        let held =
            Vec::from_iter(keys.iter().map(|key| (self.writable[key].form.find)(&self.world)));
        let has = |find: FindComponent| held.contains(&find(&self.world));
        let broken = self.builder.requirements.iter().find(|it| has(it.holder) && !has(it.needed));
        broken
            .map(|it| it.complaint.clone())
            .or_else(|| needs.iter().find_map(|it| it.complaint(has)))
    }

    /// Reads one `[[place]]`. `None` if its components have a mistake, which is then in the report.
    fn place(
        &mut self,
        node: &Node,
        recipes: &[Option<Arc<Recipe>>],
    ) -> Result<Option<(Arc<Recipe>, Place)>, Problem> {
        node.allow_keys("place", &["prototype", "at", "team", "facing", "with"])?;
        let name = node.get("prototype").ok_or_else(|| node.problem("`prototype` is missing"))?;
        let index = self.source.find(name, "prototype")?;
        if is_abstract(&self.source.prototypes[index]) {
            return Err(name.problem("an abstract prototype cannot be placed"));
        }
        let place = Place {
            at: node.get("at").map(|at| self.source.points.point(at, "at")).transpose()?,
            team: node
                .get("team")
                .map(|it| it.whole("team", 0, 255))
                .transpose()?
                .map(|it| it as u8),
            facing: node
                .get("facing")
                .map(|it| it.number("facing"))
                .transpose()?
                .map(Angle::from_degrees),
        };
        let reading = Reading { assets: &self.builder.assets, keys: &[], needs: Vec::new().into() };
        for check in &self.builder.forms.place_checks {
            check(&place, &reading).map_err(|error| error.placed(&[node], node))?;
        }
        let recipe = match node.get("with") {
            None => recipes[index].clone(),
            Some(with) => {
                if let Some(misplaced) = with.get("extends").or(with.get("abstract")) {
                    return Err(misplaced.problem("this key belongs in a prototype"));
                }
                let lineage = [self.source.lineage(index)?, vec![with]].concat();
                self.recipe(&lineage, with, false)
            }
        };
        let Some(recipe) = recipe else { return Ok(None) };
        if place.at.is_none() && self.placers.iter().any(|&(type_id, _)| recipe.has(type_id)) {
            return Err(node
                .problem("`at` is missing")
                .with_help("write `at = [x, y]`, or a point's name"));
        }
        if let Some(complaint) = &recipe.complaint {
            return Err(name.problem(format!("this entity {complaint}")));
        }
        spend(&mut self.budget, recipe.state_bytes as usize, node)?;
        Ok(Some((recipe, place)))
    }
}
