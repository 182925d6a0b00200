//! Version 1 of the rules, which had fog and shots of its own. It is kept so that its replays verify.
//!
//! A new game that starts from this one can delete this folder, and what names it.

mod fog;
mod shots;

use instep::prelude::*;
use instep::space::Terrain;
use instep::{Error, Looks, Thing};

use self::fog::Fog;
pub use self::shots::{Shot, hand_over};

pub fn add_systems(builder: &mut Builder, setup: &Setup) -> Result<(), Error> {
    if setup.version("instep.vision") > Some(RulesVersion::ABSENT) {
        let cause = "version 1 of the economy has its own fog, and cannot run with `instep.vision`";
        return Err(Error::Incompatible(cause.to_owned()));
    }
    builder.derived::<Fog, _>(Phase::Sense, fog::refresh).system(Phase::Move, shots::fly);
    builder.system(Phase::Resolve, shots::land).system(Phase::Resolve, shots::fire).looks(show);
    Ok(())
}

/// The fog, for a leaf. Under later rules it sees nothing.
#[instep::params]
pub struct OldFog<'a> {
    fog: Option<Derived<'a, Fog>>,
    terrain: Asset<'a, Terrain>,
}

impl OldFog<'_> {
    pub fn sees(&self, team: u8, at: Vec2) -> bool {
        self.fog.as_ref().is_some_and(|fog| fog.is_seen(&self.terrain, team, at))
    }
}

/// The same, for a front end.
pub fn sees(view: &View, team: u8, at: Vec2) -> bool {
    view.derived::<Fog>().is_some_and(|fog| fog.is_seen(view.asset(), team, at))
}

fn show(_: &View, looks: &mut Looks) {
    looks.things::<&Shot>(|shot| Some(Thing::disc(shot.at, fx!(0.15)).team(shot.team)));
}
