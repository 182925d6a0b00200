//! Which of the rivals in sight an agent may fight. It is settled right after each look, so that a
//! tree never breaks off what it is doing for a rival that is out of the question.

use instep_core::{Derived, Fx, Id, Meter, Now, Query, Stagger, With};
use instep_space::{Body, Crowd, Ground, Lookout, Mover, MoverClass, Neighbour};
use instep_task::Orders;
use instep_vision::Fog;

use crate::errand::Activity;
use crate::guard::{Guard, Stance};
use crate::reach::{Attacker, Leash};
use crate::target::{AimPoint, Targets};
use crate::{Errand, Untargetable, Weapon};

/// A wary agent looks for a way round to its nearest rival only this often, since that is slow.
const DETOUR_PERIOD: u32 = 32;

#[instep_core::params]
pub(crate) struct Surroundings<'a> {
    targets: Targets<'a>,
    crowd: Derived<'a, Crowd>,
    ground: Derived<'a, Ground>,
    fog: Option<Derived<'a, Fog>>,
    now: Now,
    meter: Meter,
}

impl Surroundings<'_> {
    fn look(
        &self,
        lookout: &mut Lookout,
        (body, ground): (&Body, &Ground),
        filter: impl Fn(&AimPoint<'_>) -> bool,
    ) {
        let is_fit = |rival: &Neighbour| {
            self.fog.as_ref().is_none_or(|fog| fog.is_rival(body.team, &rival.body))
                && self.targets.contains(rival.id)
                && filter(&AimPoint::of_body(&rival.body))
        };
        lookout.look_for(body, (&self.crowd, ground), is_fit);
    }

    /// Turns the lookout to the nearest rival that passes a test, and says whether there is one.
    fn prefer(
        &self,
        lookout: &mut Lookout,
        (attacker, nearest): (&Attacker<'_>, &AimPoint<'_>),
        filter: impl Fn(&AimPoint<'_>) -> bool,
    ) -> bool {
        if filter(nearest) {
            return true;
        }
        let mut other = *lookout;
        self.look(&mut other, (attacker.body, attacker.ground), filter);
        other.rival().inspect(|_| *lookout = other).is_some()
    }

    /// `is_chasing` says whether it is walking after a rival under `Engage`.
    #[inline]
    fn choose(
        &self,
        (id, guard, lookout): (Id, &mut Guard, &mut Lookout),
        attacker: &Attacker<'_>,
        is_chasing: bool,
    ) {
        let (body, is_wary) = (attacker.body, guard.stance >= Stance::Wary);
        // A larger rival can be within reach though its centre is farther off.
        let widest_reach = body.radius() + attacker.range + self.crowd.widest_radius();
        if !(is_wary || is_chasing && lookout.has_rival_within(widest_reach)) {
            return;
        }
        let Some((Some(nearest), _)) = lookout.rival().and_then(|rival| self.targets.get(rival))
        else {
            return (guard.stance, guard.is_refusing) = (guard.stance.min(Stance::Wary), false);
        };
        let nearest = AimPoint::of_body(nearest);
        let is_in_reach = |aim: &AimPoint<'_>| attacker.can_strike(body.at(), aim, Fx::ZERO);
        if !is_wary {
            self.prefer(lookout, (attacker, &nearest), is_in_reach);
            guard.is_refusing = false;
            return;
        }
        let leash = Leash { tied_at: guard.post, metres: guard.leash };
        let is_barred = guard.stance == Stance::Barred;
        let is_shut_off = |aim: &AimPoint<'_>| {
            let way = [body.at(), attacker.stopping_place(aim)];
            is_barred && attacker.ground.meets_firm_body(body, way, aim.at)
        };
        let is_at_hand = |aim: &AimPoint<'_>| {
            is_in_reach(aim)
                || attacker.has_straight_way(aim)
                    && leash.has_slack(attacker.stopping_place(aim), Fx::HALF)
                    && !is_shut_off(aim)
        };
        let has_way_round = || {
            !is_barred
                && Stagger::of_batch(id).is_due(*self.now, DETOUR_PERIOD)
                && leash.has_slack(nearest.at, -attacker.reach(&nearest))
                && !attacker.has_straight_way(&nearest)
                && attacker.nearest_stand(&nearest, Some(leash)).is_some()
        };
        guard.is_refusing =
            !self.prefer(lookout, (attacker, &nearest), is_at_hand) && !has_way_round();
    }
}

pub(crate) fn overlook_untargetable(
    mut lookouts: Query<'_, (Id, &Body, &mut Lookout, Option<&MoverClass>)>,
    hidden: Query<'_, Id, With<Untargetable>>,
    around: Surroundings<'_>,
) {
    if hidden.count() == 0 {
        return;
    }
    lookouts.for_each(|(id, body, lookout, class)| {
        if Lookout::is_due(id, *around.now) && lookout.rival().is_some_and(|id| hidden.contains(id))
        {
            around.look(lookout, (body, around.ground.of(class)), |_| true);
        }
    });
}

type Columns = (
    &'static mut Errand,
    &'static Orders,
    &'static Body,
    &'static Mover,
    Option<&'static mut Lookout>,
    Option<&'static Weapon>,
    Option<&'static MoverClass>,
);

pub(crate) fn keep_posts(mut agents: Query<'_, Columns>, around: Surroundings<'_>) {
    let now = *around.now;
    agents.for_each_chunk(|chunk| {
        let (ids, (errands, orders, bodies, movers, mut lookouts, weapons, classes)) =
            chunk.into_columns();
        for (row, &id) in ids.iter().enumerate().filter(|&(_, &id)| Lookout::is_due(id, now)) {
            let errand = &mut errands[row];
            if errand.guard.stance == Stance::Free {
                continue;
            }
            let (body, mover) = (&bodies[row], &movers[row]);
            let is_led = errand.doing == Activity::Pursue && errand.is_led(&orders[row]);
            if !is_led {
                errand.guard.keep_up(body, mover);
            }
            let Some(lookouts) = &mut lookouts else {
                errand.guard.is_refusing = false;
                continue;
            };
            let weapon = weapons.map(|weapons| &weapons[row]);
            let ground = around.ground.of(classes.map(|classes| &classes[row]));
            let attacker = Attacker::new(body, weapon, (ground, &around.meter));
            let is_chasing = is_led && errand.task.is_none() && mover.has_goal();
            around.choose((id, &mut errand.guard, &mut lookouts[row]), &attacker, is_chasing);
        }
    });
}
