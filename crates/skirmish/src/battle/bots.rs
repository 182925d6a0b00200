//! Bots that lead each company along its route, stage by stage, and then into the other keep.

use instep::Draws;
use instep::prelude::*;
use instep::space::{Body, Footprint};

use super::units::Company;
use crate::bots::{breaches, onto_map};
use crate::{Command, Keep, Squad};

/// An idle squad waits this many ticks for its next order, on average.
const HESITATION: u32 = 16;
/// A stage counts as passed by a squad that is less than this much farther from the route's end.
const PASSED: Fx = fx!(7);
/// A goal is up to this far from the route's point.
const SCATTER: Fx = fx!(3);

pub(crate) fn commands(view: &View, team: u8) -> Vec<Command> {
    let squads = view.iter::<(Id, &Squad, &Company)>();
    let idle = squads.filter(|(_, squad, company)| {
        squad.team == team && squad.task.is_none() && !company.patrols
    });
    let orders = idle.filter_map(|(id, squad, company)| {
        let mut draws = Draws::seeded(view.setup().seed())
            .keyed(view.tick().get().into())
            .keyed(id.get())
            .purpose("bot");
        (draws.below(HESITATION) == 0)
            .then(|| order(view, id, squad, &company.route, &mut draws))?
    });
    orders.collect()
}

fn order(view: &View, id: Id, squad: &Squad, route: &[Vec2], draws: &mut Draws) -> Option<Command> {
    let (squads, &end) = (vec![id], route.last()?);
    let here = view.get::<Body>(*squad.members.first()?)?.at();
    let left = (end - here).length() - PASSED;
    let &stage = route.iter().find(|&&point| (end - point).length() < left)?;
    let keep = view.get::<Keep>(squad.keep)?;
    if stage == end && breaches(view, keep).is_empty() {
        let distance =
            |&wall: &Id| Some(((view.get::<Footprint>(wall)?.centre() - here).length_key(), wall));
        if let Some((_, target)) = keep.walls.iter().filter_map(distance).min() {
            return Some(Command::Attack { squads, target });
        }
    }
    let goal = stage + draws.angle().direction() * draws.between(Fx::ZERO, SCATTER);
    Some(Command::March { squads, goal: onto_map(view, goal) })
}
