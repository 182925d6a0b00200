//! Fighting with no tree. An agent takes charge of its own orders, and does what the leaf `Engage` does.

use instep_core::{Fx, Id, fx};
use instep_space::{Cell, Lookout};

use super::agent::{Around, Soldier};
use super::conduct::Step;
use super::plan::Role;
use crate::guard::Stance as Wariness;

/// An idle agent that is this near to its old post keeps it, so that fights do not make it drift.
const SAME_POST: Fx = fx!(3);

impl Soldier<'_> {
    #[inline]
    fn enemy(&self) -> Option<Id> {
        self.lookout?.rival().filter(|_| !self.errand.guard.is_refusing && self.weapon.is_some())
    }

    /// Begins, keeps up or ends a fight. Without a leash it may not fight.
    #[inline]
    pub(super) fn fight(&mut self, leash: Option<u16>, has_new_task: bool, around: &Around<'_>) {
        if let Some(charge) = self.conduct.charge {
            if let Some(leash) = leash.filter(|&leash| self.may_fight(None, leash, around)) {
                if self.errand.fights_on(charge, self.enemy(), self.mover.has_goal()) {
                    return (self.errand.leash, self.errand.guard.leash) = (leash, leash);
                }
                // After a kill it waits for its next look, since more enemies are likely to be near.
                let has_looked = Lookout::is_due(self.id, *around.data.now);
                if !(has_looked || has_new_task || self.errand.guard.is_refusing) {
                    return;
                }
            }
            self.orders.hand_back(charge);
            self.conduct.charge = None;
            // An order that has just come starts in this tick.
            let duty = self.orders.duty();
            self.on_errand(around).begin(duty, &around.data);
            self.errand.sleep(*around.data.now, 1);
        }
        if let (Some(leash), Some(enemy)) = (leash, self.enemy())
            && around.data.targets.contains(enemy)
            && self.may_fight(Some(enemy), leash, around)
        {
            self.conduct.charge = Some(self.orders.take_charge());
            self.errand.engage(self.orders.duty(), Some(enemy), leash, self.body);
            self.mover.stop();
        }
    }

    fn may_fight(&self, enemy: Option<Id>, leash: u16, around: &Around<'_>) -> bool {
        self.conduct.role != Role::Escort || self.is_near_leader(enemy, leash, around)
    }

    /// Notes that a fight takes it from where it stood.
    pub(super) fn leave_spot(&mut self) {
        let (conduct, at) = (&mut *self.conduct, self.body.at());
        if conduct.role == Role::Idle && conduct.step != Step::Away {
            if conduct.step == Step::Loose || !at.is_within(conduct.spot, SAME_POST) {
                conduct.spot = at;
            }
            (conduct.step, self.errand.guard.post) = (Step::Away, Cell::of(conduct.spot));
        } else if conduct.step == Step::There {
            conduct.step = Step::Away;
        }
    }

    pub(super) fn share_post(&mut self, post: Cell) {
        let errand = &mut *self.errand;
        (errand.began_at, errand.guard.post) = (post, post);
        errand.guard.stance = errand.guard.stance.max(Wariness::Posted);
    }

    /// Keeps it from chasing, also where its tree began the fight, or lets it chase again.
    pub(super) fn hold(&mut self, is_holding: bool) {
        let was_holding = std::mem::replace(&mut self.conduct.is_holding, is_holding);
        let is_fighting = self.errand.is_fighting(self.orders);
        let guard = &mut self.errand.guard;
        if is_holding {
            // Each look then turns its lookout to an enemy within reach, if there is one.
            (guard.stance, guard.post, guard.leash) =
                (Wariness::Barred, Cell::of(self.body.at()), 0);
            guard.is_refusing |= !is_fighting;
            if is_fighting {
                self.errand.leash = 0;
                if self.mover.has_goal() {
                    self.mover.stop();
                }
            }
        } else if was_holding {
            (guard.stance, guard.is_refusing) = (guard.stance.min(Wariness::Posted), false);
        }
    }
}
