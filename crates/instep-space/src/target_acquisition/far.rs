//! The nearest enemy at any distance, for weapons that outrange a lookout.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use instep_core::{Fx, fx};

use super::visible::{MAX_SCREENS, Screen};
use crate::clearance::Size;
use crate::{Body, Crowd, Ground, Neighbour};

/// Enemies are first looked for this near, and then twice as far each time.
const FIRST_WINDOW: Fx = fx!(24);
const ENEMY_WORK: u64 = 8;

impl Crowd {
    /// As [`Crowd::nearest`], among the bodies of other teams than `own`'s. It is for a wide radius and a
    /// slow filter: it tries the nearest first, and costs little where there is no enemy. Give `walls` if the
    /// filter refuses whoever stands on open ground and is hidden by them.
    #[doc(hidden)]
    pub fn nearest_enemy(
        &self,
        (own, radius): (&Body, Fx),
        walls: Option<&Ground>,
        filter: impl Fn(&Neighbour) -> bool,
    ) -> Option<Neighbour> {
        let centre = own.at();
        let sight = walls.map(Ground::sight).filter(|it| it.admits(own.at.cell(), Size::Small));
        let wider =
            |&(_, outer): &(Fx, Fx)| (outer < radius).then(|| (outer, radius.min(outer * 2)));
        let rings = std::iter::successors(Some((-Fx::ONE, radius.min(FIRST_WINDOW))), wider);
        rings.filter(|&(_, outer)| self.may_have_enemy(own, outer)).find_map(|(inner, outer)| {
            let is_new = |other: &Neighbour| !centre.is_within(other.body.at(), inner);
            let enemies = self.inside(centre, outer, |team| team != own.team);
            let enemies = Vec::from_iter(enemies.filter(is_new));
            self.meter.charge(ENEMY_WORK * enemies.len() as u64);
            let key = |(place, enemy): (usize, &Neighbour)| {
                Reverse(((enemy.body.at() - centre).length_key(), enemy.id, place))
            };
            let mut nearest = BinaryHeap::from_iter(enemies.iter().enumerate().map(key));
            for tries in 0.. {
                let Reverse((.., place)) = nearest.pop()?;
                let enemy = enemies[place];
                if filter(&enemy) {
                    return Some(enemy);
                }
                if let Some(sight) = sight.filter(|_| tries < MAX_SCREENS)
                    && let Some(wall) = sight.obstacle(centre, enemy.body.at(), &self.meter)
                    && sight.contains(wall)
                {
                    let screen = Screen::through(wall, own.at, sight);
                    nearest.retain(|&Reverse((.., place))| {
                        let at = enemies[place].body.at;
                        !screen.hides(own.at, at) || !sight.admits(at.cell(), Size::Small)
                    });
                }
            }
            None
        })
    }
}
