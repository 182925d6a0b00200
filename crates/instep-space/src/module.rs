//! The module: a map, and what stands and moves on it.

use instep_core::{
    Builder, Error, Form, Id, Module, Phase, RulesVersion, Scene, Setup, Tone, View,
};

use crate::crowd::index_crowd;
use crate::ground::survey_ground;
use crate::look::look;
use crate::route::Atlas;
use crate::steer::steer;
use crate::{Body, Crowd, Footprint, Ground, Lookout, Mover, Terrain};

/// The module that gives a game a map, spatial queries and movement.
///
/// In Sense it refreshes [`Ground`] and [`Crowd`], and lookouts look. In Move, movers move.
#[cfg_attr(not(doctest), doc = include_str!("../doc/space.md"))]
pub struct Space {
    map: String,
}

impl Space {
    /// Space on the map in this asset.
    pub fn new(map: &str) -> Space {
        Space { map: map.to_owned() }
    }
}

impl Module for Space {
    fn key(&self) -> &str {
        "space"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, setup: &Setup) -> Result<(), Error> {
        let terrain = Terrain::parse(&setup.text(&self.map)?)?;
        builder.asset(Atlas::new(&terrain)).asset(terrain).scene(paint);
        builder
            .component::<Body>()
            .component::<Mover>()
            .component::<Lookout>()
            .component::<Footprint>();
        builder
            .derived::<Ground, _>(Phase::Sense, survey_ground)
            .derived::<Crowd, _>(Phase::Sense, index_crowd);
        builder.system(Phase::Sense, look).system(Phase::Move, steer);
        Ok(())
    }
}

fn paint(view: &View, scene: &mut Scene) {
    let terrain = view.asset::<Terrain>();
    scene.grid(
        terrain.width().into(),
        terrain
            .cells()
            .map(|cell| if terrain.is_open(cell) { Tone::Ground } else { Tone::Obstacle })
            .collect(),
    );
    for (id, footprint) in view.iter::<(Id, &Footprint)>() {
        footprint.blocked().for_each(|cell| {
            scene.figure(
                id,
                Form::Block(cell.corner(), cell.offset(1, 1).corner()),
                Tone::Structure(0),
            )
        });
    }
    view.iter::<(Id, &Body)>().for_each(|(id, body)| {
        scene.figure(id, Form::Disc(body.at(), body.radius()), Tone::Team(body.team))
    });
}
