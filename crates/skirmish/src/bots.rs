//! Bots that stand in for players. They decide from the seed and the state alone.

use instep::Draws;
use instep::prelude::*;
use instep::space::{Body, Footprint, Terrain};

use crate::settings::Settings;
use crate::{Command, Keep, Squad};

/// A bot looks at each squad once in this many ticks, and at each keep once in that many.
const SQUAD_PERIOD: u32 = 16;
const KEEP_PERIOD: u32 = 200;
/// A squad this near to the centre of a keep is in it.
const INSIDE: Fx = fx!(8);

pub(crate) fn commands(view: &View, team: u8) -> Vec<Command> {
    let draws = |id: Id| {
        Draws::seeded(view.setup().seed())
            .keyed(view.tick().get().into())
            .keyed(id.get())
            .purpose("bot")
    };
    let idle = view.iter::<(Id, &Squad)>().filter(|(id, squad)| {
        squad.team == team && squad.task.is_none() && id.is_due(view.tick(), SQUAD_PERIOD)
    });
    let own_keeps = view
        .iter::<(Id, &Keep)>()
        .filter(|(id, keep)| keep.owner == team && id.is_due(view.tick(), KEEP_PERIOD));
    let repairs = own_keeps.filter_map(|(id, keep)| {
        Some(Command::Rebuild { wall: *draws(id).pick(&breaches(view, keep))? })
    });
    idle.filter_map(|(id, squad)| order(view, id, squad, &mut draws(id))).chain(repairs).collect()
}

fn standing_cells(view: &View, wall: Id) -> u32 {
    view.get::<Footprint>(wall).map_or(0, |footprint| footprint.blocked().count() as u32)
}

/// The lengths of a keep's wall that have a gap.
pub(crate) fn breaches(view: &View, keep: &Keep) -> Vec<Id> {
    let has_gap = |&wall: &Id| {
        view.get::<Footprint>(wall)
            .is_some_and(|footprint| standing_cells(view, wall) < footprint.area())
    };
    keep.walls.iter().copied().filter(has_gap).collect()
}

/// A squad's longest-serving soldier, and where that is.
fn leader(view: &View, squad: &Squad) -> Option<(Id, Vec2)> {
    let &id = squad.members.first()?;
    Some((id, view.get::<Body>(id)?.at()))
}

/// The leader of the other team's nearest squad that is not a garrison.
fn nearest_enemy(view: &View, squad: &Squad) -> Option<Id> {
    let (_, here) = leader(view, squad)?;
    let is_afield = |other: &&Squad| {
        other.team != squad.team
            && view.get::<Keep>(other.keep).is_some_and(|keep| keep.centre != other.rally)
    };
    let leaders = view.iter::<&Squad>().filter(is_afield).filter_map(|other| leader(view, other));
    leaders.min_by_key(|&(id, at)| ((at - here).length_key(), id)).map(|(id, _)| id)
}

fn order(view: &View, id: Id, squad: &Squad, draws: &mut Draws) -> Option<Command> {
    let (keep, squads) = (view.get::<Keep>(squad.keep)?, vec![id]);
    let is_breached = keep.walls.is_empty() || !breaches(view, keep).is_empty();
    if squad.rally == keep.centre && !is_breached {
        // The garrison has no way out.
        return None;
    }
    let is_sparse = view.asset::<Settings>().is_sparse;
    // A few who were sent into a keep again and again would outscore all the fighting.
    let is_inside = is_sparse && leader(view, squad)?.1.is_within(keep.centre, INSIDE);
    let goal = match draws.below(6) {
        0..2 if is_breached && !is_inside => keep.centre,
        roll if is_sparse && (roll >= 3 || is_breached || keep.owner == squad.team) => {
            return Some(Command::Attack { squads, target: nearest_enemy(view, squad)? });
        }
        0..3 if keep.owner != squad.team => {
            let distance = |&wall: &Id| {
                Some((
                    (view.get::<Footprint>(wall)?.nearest_point(squad.rally)? - squad.rally)
                        .length_key(),
                    wall,
                ))
            };
            return keep
                .walls
                .iter()
                .filter_map(distance)
                .min()
                .map(|(_, target)| Command::Attack { squads, target });
        }
        // Round the keep, to where other squads are, or out toward the next one.
        _ => {
            let out =
                (squad.rally - keep.centre).length().max(fx!(24)) * draws.between(fx!(0.8), fx!(2));
            keep.centre + draws.angle().direction() * out
        }
    };
    Some(Command::March { squads, goal: onto_map(view, goal) })
}

pub(crate) fn onto_map(view: &View, point: Vec2) -> Vec2 {
    let terrain = view.asset::<Terrain>();
    let within = |at: Fx, side: u16| at.clamp(Fx::HALF, Fx::from_int(side.into()) - Fx::HALF);
    Vec2::new(within(point.x, terrain.width()), within(point.y, terrain.height()))
}
