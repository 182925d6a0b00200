//! How each component is written in a prototype: by its own fields, or by a form.

use std::any::TypeId;
use std::sync::Arc;

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;

use super::place::Place;
use super::reading::{FieldError, Reading};
use super::recipe::{Original, Part, Placer};
use crate::state::codec::{append, read};
use crate::state::reader::Reader;
use crate::state::row_names::RowNumbers;
use crate::state::shape::{Shape, Shaper};
use crate::store::registry::{FindComponent, find_component};
use crate::store::stored::Stored;
use crate::versions::Versions;
use crate::{Builder, Component, Error, State};

type Make = Box<dyn Fn(Vec<u8>, &Reading<'_>) -> Result<Box<dyn Part>, FieldError> + Send + Sync>;

type Load = Box<dyn FnOnce(&Builder) -> Result<(), Error> + Send + Sync>;

/// Refuses a place that the game's world does not have.
pub(super) type PlaceCheck = fn(&Place, &Reading<'_>) -> Result<(), FieldError>;

pub(super) struct Form {
    pub(super) key: &'static str,
    pub(super) type_id: TypeId,
    pub(super) find: FindComponent,
    pub(super) version: Versions,
    pub(super) shape: fn(Shaper<'_>) -> Shape,
    /// The bytes of what a field is when it is left out.
    pub(super) default: fn(Versions) -> Option<Vec<u8>>,
    /// The fields that only the engine may set.
    pub(super) private: &'static [&'static str],
    pub(super) make: Make,
}

impl Form {
    fn new<C: Component, F: State>(version: Versions, make: Make) -> Form {
        let default = |version| {
            let mut bytes = Vec::new();
            append(&F::default_value()?, version, &mut bytes).ok().map(|()| bytes)
        };
        let (type_id, find) = (TypeId::of::<C>(), find_component::<C>);
        Form { key: C::KEY, type_id, find, version, shape: F::shape, default, private: &[], make }
    }
}

/// What modules have said about prototypes.
#[derive(Default)]
pub(crate) struct Forms {
    pub(super) forms: Vec<Form>,
    pub(super) placers: Vec<(TypeId, Placer)>,
    pub(super) place_checks: Vec<PlaceCheck>,
    /// A component, and another that comes with it.
    pub(super) implied: Vec<(TypeId, TypeId)>,
    /// Reads the files' components, once every module has registered its own.
    pub(super) load: Option<Load>,
}

/// A file's maps are in the file's order, which a reader allows as it does after an upgrade.
fn decode<T: State>(bytes: &[u8], version: Versions) -> Result<T, FieldError> {
    let rows = RowNumbers { tables: Vec::new(), is_renumbered: true };
    read(Reader::new(bytes, version).with_rows(&rows))
        .map_err(|cause| FieldError::new("", format!("this value cannot be used: {cause}")))
}

impl Forms {
    /// Lets a component be written by its own fields, unless it has a form.
    pub(crate) fn add_own<C: Component + State>(&mut self, version: Versions) {
        let make = move |bytes: Vec<u8>, _: &Reading<'_>| {
            let value: C = decode(&bytes, version)?;
            let copy = move |_: &C| decode(&bytes, version).expect("these bytes were read before");
            Ok(Box::new(Original(value, copy)) as Box<dyn Part>)
        };
        if self.forms.iter().all(|form| form.type_id != TypeId::of::<C>()) {
            self.forms
                .push(Form { private: C::PRIVATE, ..Form::new::<C, C>(version, Box::new(make)) });
        }
    }
}

impl Builder {
    /// Makes [prototypes](crate::Prototypes) write the component `C` with the fields of `F`, its
    /// *form*, in place of its own. Use it to check values, to convert units, or to hide fields.
    /// `F` may be `C` itself.
    ///
    /// `convert` runs when the match starts, and never in a tick.
    pub fn written_as<F: State, C: Component + Clone>(
        &mut self,
        convert: fn(F, &Reading<'_>) -> Result<C, FieldError>,
    ) -> &mut Builder {
        let version = self.versions();
        let make = move |bytes: Vec<u8>, reading: &Reading<'_>| {
            let value = convert(decode(&bytes, version)?, reading)?;
            Ok(Box::new(Original(value, C::clone)) as Box<dyn Part>)
        };
        self.forms.forms.retain(|form| form.type_id != TypeId::of::<C>());
        self.forms.forms.push(Form::new::<C, F>(version, Box::new(make)));
        self
    }

    /// Says how the component `C` takes the [`Place`] that a prototype is spawned at.
    pub fn placed<C: Component>(&mut self, place: fn(&mut C, &Place)) -> &mut Builder {
        let placer = move |world: &mut World, entity: Entity, at: &Place| {
            if let Some(mut stored) = world.get_mut::<Stored<C>>(entity) {
                place(&mut stored.0, at);
            }
        };
        self.forms.placers.push((TypeId::of::<C>(), Arc::new(placer)));
        self
    }

    /// Gives `D` to every prototype that has `C`, as if it had been written with no fields.
    pub fn implied<C: Component, D: Component>(&mut self) -> &mut Builder {
        self.forms.implied.push((TypeId::of::<C>(), TypeId::of::<D>()));
        self
    }

    /// Adds a check of each `[[place]]`, such as that it is on the map.
    #[doc(hidden)]
    pub fn check_placed(
        &mut self,
        check: fn(&Place, &Reading<'_>) -> Result<(), FieldError>,
    ) -> &mut Builder {
        self.forms.place_checks.push(check);
        self
    }

    pub(crate) fn load_prototypes(&mut self) -> Result<(), Error> {
        self.forms.load.take().map_or(Ok(()), |load| load(self))
    }
}
