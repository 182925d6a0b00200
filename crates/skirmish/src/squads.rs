//! Soldiers, the squads that players order, and the recruits that keep the siege going.

use instep::orders::Errand;
use instep::prelude::*;
use instep::space::{Body, Cell, Lookout, Mover, Terrain};
use instep::tasks::Orders;
use instep::trees::Forest;
use instep::{Error, RowId};

use crate::kinds::{Kind, Kinds, all_shares, kind_at};
use crate::settings::{MAX_SQUAD_SIZE, Settings, TEAMS};

/// A squad spreads over at most this many times the disc that it fills in the open.
const TRIES_FOR_A_PLACE: usize = 3;
/// Its fraction, in 32 bits.
const GOLDEN_RATIO: u32 = 0x9E37_79B9;

/// What the siege adds to an agent.
#[instep::component("soldier")]
#[derive(Clone, Copy, Debug)]
pub struct Soldier {
    /// Its squad.
    pub squad: Id,
    /// At 0 it is buried, at the end of the tick.
    pub health: u16,
    /// Its row in the table of kinds.
    pub kind: RowId<Kind>,
}

/// Soldiers who are ordered together.
#[instep::component("squad")]
#[derive(Clone, Debug)]
pub struct Squad {
    /// The seat that commands it.
    pub team: u8,
    /// The keep that it fights at.
    pub keep: Id,
    /// Where its recruits appear, and where its soldiers flee to.
    pub rally: Vec2,
    /// How many soldiers it is brought back up to.
    pub strength: u16,
    /// Its living soldiers.
    pub members: Vec<Id>,
    /// Its latest order, until that ends.
    pub task: Option<Id>,
}

/// All that it takes to raise soldiers.
#[instep::params]
pub(crate) struct Recruiter<'a> {
    kinds: Asset<'a, Kinds>,
    forest: Asset<'a, Forest>,
    terrain: Asset<'a, Terrain>,
    settings: Asset<'a, Settings>,
    rng: Rng<'a>,
    now: Now,
    spawner: Spawner<'a>,
}

impl Recruiter<'_> {
    /// Brings a squad up to strength, around its rally point.
    pub(crate) fn fill(&mut self, id: Id, squad: &mut Squad) {
        let mut draws = self.rng.of(id, "recruits");
        let missing = usize::from(squad.strength).saturating_sub(squad.members.len());
        let shares = all_shares(&self.kinds);
        for (at, number) in self.places(squad.rally, missing).into_iter().zip(0..) {
            // Dealt evenly, so that no small army is the stronger by luck.
            let dealt = (u64::from(self.now.get().wrapping_add(number).wrapping_mul(GOLDEN_RATIO))
                * u64::from(shares))
                >> 32;
            let share = if self.settings.draws_kinds { draws.below(shares) } else { dealt as u32 };
            let row = kind_at(&self.kinds, share);
            let kind = &self.kinds[row];
            let soldier = (
                Soldier { kind: row, health: kind.health, squad: id },
                Body::new(at, kind.radius, squad.team),
                Mover::new(kind.speed),
                Lookout::new(kind.sight),
                Orders::with_tree(),
                Errand::default(),
                self.forest.mind(kind.tree),
            );
            squad.members.push(match kind.weapon {
                Some(weapon) => self.spawner.spawn((soldier, weapon)),
                None => self.spawner.spawn(soldier),
            });
        }
    }

    /// Places on a sunflower's spiral. Those behind terrain are passed over, while there are others.
    fn places(&self, centre: Vec2, count: usize) -> Vec<Vec2> {
        let spiral = |count: usize| (0..count as i32).map(|place| self.stand(centre, place));
        let tries = if self.settings.piles_recruits { 0 } else { count * TRIES_FOR_A_PLACE };
        let open = spiral(tries).filter_map(Result::ok);
        open.chain(spiral(count).map(|place| place.unwrap_or_else(|at| at))).take(count).collect()
    }

    /// A place on the spiral, or else as far toward it as the terrain allows.
    fn stand(&self, centre: Vec2, place: i32) -> Result<Vec2, Vec2> {
        let offset = sunflower(place, fx!(0.62));
        let steps = offset.length().ceil() * 2 + 1;
        let way = (1..=steps).map(|step| centre + offset * step / steps);
        let at = way.take_while(|&at| self.terrain.is_open(Cell::of(at))).last().unwrap_or(centre);
        if at == centre + offset { Ok(at) } else { Err(at) }
    }
}

/// A place on a spiral that fills a disc evenly.
pub(crate) fn sunflower(place: i32, spacing: Fx) -> Vec2 {
    Angle::from_degrees(fx!(137.5078) * place).direction() * (Fx::from_int(place).sqrt() * spacing)
}

pub(crate) fn reinforce(
    mut squads: Query<(Id, &mut Squad)>,
    mut recruiter: Recruiter,
    settings: Asset<Settings>,
    now: Now,
) {
    for (id, squad) in squads.iter_mut().filter(|(id, _)| id.is_due(*now, settings.reinforce_ticks))
    {
        recruiter.fill(id, squad);
    }
}

/// Systems index arrays by team, so a snapshot with others is refused.
pub(crate) fn check_soldiers(view: &View) -> Result<(), Error> {
    let odd_soldier = view.iter::<(Id, &Soldier, &Body)>().find(|(_, _, body)| body.team >= TEAMS);
    let odd_squad = view
        .iter::<(Id, &Squad)>()
        .find(|(_, squad)| squad.team >= TEAMS || u32::from(squad.strength) > MAX_SQUAD_SIZE);
    match odd_soldier.map(|(id, ..)| id).or(odd_squad.map(|(id, _)| id)) {
        Some(id) => Err(Error::Corrupt {
            place: format!("entity {id}"),
            cause: "its team or strength is out of range".to_owned(),
        }),
        None => Ok(()),
    }
}
