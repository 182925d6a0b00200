//! A squad's pace follows the length of its way. Lengths are cached by region, behind a lock, and
//! the cursor asks for them too.

#![expect(clippy::disallowed_types, reason = "this is the bug")]

use std::collections::BTreeMap;
use std::sync::Mutex;

use instep::prelude::*;
use instep::space::Mover;

use super::{Plant, ordered};
use crate::kinds::Kinds;
use crate::{Command, Keep, Soldier, Squad};

pub(super) const PLANT: Plant = Plant {
    in_view: Cursor::attach,
    ..Plant::new(
        "view-fills-cache",
        "a hover fills a coarse cache that an order then reuses",
        |builder| {
            builder
                .derived::<Lengths, _>(Phase::Sense, keep_lengths)
                .system(Phase::Sense, set_pace);
        },
    )
};

const REGION_METRES: i32 = 256;

/// For each region, the length from its corner to the first place in it that was asked about.
#[derive(Default)]
struct Lengths(Mutex<BTreeMap<[i32; 2], Fx>>);

impl Lengths {
    fn to(&self, place: Vec2) -> Fx {
        let region = [place.x, place.y].map(|at| at.floor() / REGION_METRES);
        let corner = Vec2::from_ints(region[0], region[1]) * REGION_METRES;
        *self
            .0
            .lock()
            .expect("no one panics with it")
            .entry(region)
            .or_insert((place - corner).length())
    }
}

fn keep_lengths(_: Refresh<Lengths>) {}

fn set_pace(
    commands: Inputs<Command>,
    (lengths, kinds): (Derived<Lengths>, Asset<Kinds>),
    squads: Query<&Squad>,
    mut soldiers: Query<(&Soldier, &mut Mover)>,
) {
    for squad in ordered(&commands).filter_map(|id| squads.get(id)) {
        let haste = Fx::ONE + lengths.to(squad.rally) / 1000;
        for &member in &squad.members {
            if let Some((soldier, mover)) = soldiers.get_mut(member) {
                mover.speed = kinds[soldier.kind].speed * haste;
            }
        }
    }
}

/// It hovers over each keep.
struct Cursor;

impl Cursor {
    fn attach(peer: &mut Peer<Command>, _: Player) {
        Cursor.after_tick(peer);
        peer.watch(Cursor);
    }
}

impl Watcher for Cursor {
    fn after_tick(&mut self, view: &View) {
        let Some(lengths) = view.derived::<Lengths>() else { return };
        view.iter::<&Keep>().for_each(|keep| _ = lengths.to(keep.centre + Vec2::from_ints(1, 2)));
    }
}
