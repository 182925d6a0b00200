//! Which of the rivals in sight an agent may fight. It is settled right after each look, so that a
//! tree never breaks off what it is doing for a rival that is out of the question.

use instep_core::{
    Asset, Derived, Fx, Id, Meter, Now, Query, Stagger, With, Workers, fx, prefetch,
};
use instep_space::{
    Body, Crowd, Footprint, Ground, Lookout, MAX_SIGHT, Mover, MoverClass, Neighbour,
};
use instep_task::Orders;
use instep_vision::Fog;

use crate::altitude::Altitudes;
use crate::errand::Activity;
use crate::guard::{Guard, Stance};
use crate::reach::{Attacker, Leash};
use crate::target::{AimPoint, Base, Target, Targets, find, locate};
use crate::{Errand, Untargetable, Weapon};

/// A wary agent looks for a way round to its nearest rival only this often, since that is slow.
const DETOUR_PERIOD: u32 = 32;
/// A building is found by its body, which may be this much farther off than its nearest wall.
const BUILDING_MARGIN: Fx = fx!(4);
/// An agent is fetched from memory this many agents before its turn.
const AHEAD: usize = 8;

/// An asset that says whether a lookout also finds what its agent's weapon reaches.
pub(crate) struct LooksAsFarAsWeapon(pub(crate) bool);

#[instep_core::params]
pub(crate) struct Surroundings<'a> {
    targets: Targets<'a>,
    buildings: Query<'a, Id, (With<Body>, With<Footprint>)>,
    altitudes: Altitudes<'a>,
    crowd: Derived<'a, Crowd>,
    ground: Derived<'a, Ground>,
    fog: Option<Derived<'a, Fog>>,
    looks_far: Asset<'a, LooksAsFarAsWeapon>,
    pub(crate) now: Now,
    meter: Meter,
}

/// An agent that looks for somebody to fight.
pub(crate) struct Seeker<'a> {
    id: Id,
    weapon: Option<Weapon>,
    pub(crate) attacker: Attacker<'a>,
}

impl Surroundings<'_> {
    #[inline]
    pub(crate) fn seeker<'a>(
        &'a self,
        (id, body): (Id, &'a Body),
        weapon: Option<&Weapon>,
        class: Option<&MoverClass>,
    ) -> Seeker<'a> {
        let attacker = Attacker::new(body, weapon, (self.ground.of(class), &self.meter));
        Seeker { id, weapon: weapon.copied(), attacker }
    }

    /// What to strike at, if an entity is a rival to fight, wherever it stands.
    #[inline]
    pub(crate) fn aim_at(&self, seeker: &Seeker<'_>, rival: Id) -> Option<AimPoint<'_>> {
        let (own, found @ (body, building)) = (seeker.attacker.body, self.targets.get(rival)?);
        let body = body.filter(|body| body.team != own.team)?;
        let is_seen = |fog: &Derived<'_, Fog>| {
            let shows = |building| fog.sees_footprint(own.team, building);
            fog.is_visible_enemy(own.team, body)
                || building.is_some_and(shows) && !fog.treats_as_allies(own.team, body.team)
        };
        let is_fit = self.fog.as_ref().is_none_or(is_seen)
            && (!self.ground.has_classes()
                || self.altitudes.can_hit(seeker.id, seeker.weapon.as_ref(), rival));
        is_fit.then(|| locate(found, own.at(), None, &self.meter))?
    }

    /// A larger rival can be within reach though its centre is farther off.
    #[inline]
    fn widest_reach(&self, attacker: &Attacker<'_>) -> Fx {
        attacker.body.radius() + attacker.range + self.crowd.widest_radius()
    }

    /// The nearest rival that passes a test, of those that may be within the weapon's reach or within
    /// `metres`. The test must refuse what the weapon has no line of fire to.
    pub(crate) fn nearest_rival(
        &self,
        seeker @ Seeker { weapon, attacker, .. }: &Seeker<'_>,
        metres: Fx,
        filter: impl Fn(&AimPoint<'_>) -> bool,
    ) -> Option<Neighbour> {
        let margin = if self.buildings.count() > 0 { BUILDING_MARGIN } else { Fx::ZERO };
        let radius = self.widest_reach(attacker).max(metres) + margin;
        let walls = (!weapon.is_some_and(|weapon| weapon.is_lobbed())).then_some(attacker.ground);
        self.crowd.nearest_enemy((attacker.body, radius), walls, |rival| {
            self.aim_at(seeker, rival.id).is_some_and(|aim| filter(&aim))
        })
    }

    /// The test must refuse whoever is more than `metres` away.
    fn look(
        &self,
        lookout: &mut Lookout,
        (seeker, metres): (&Seeker<'_>, u8),
        filter: impl Fn(&AimPoint<'_>) -> bool,
    ) {
        let is_fit =
            |rival: &Neighbour| self.aim_at(seeker, rival.id).is_some_and(|aim| filter(&aim));
        let range = lookout.range;
        lookout.range = range.min(metres);
        lookout.look_for(seeker.attacker.body, (&self.crowd, seeker.attacker.ground), is_fit);
        lookout.range = range;
        self.look_farther(lookout, seeker, filter);
    }

    /// Turns a lookout that has found nobody to a rival that the weapon can strike all the same, beyond its
    /// range or behind a wall; or to one within its range whose own building hides its body.
    #[inline]
    fn look_farther(
        &self,
        lookout: &mut Lookout,
        seeker @ Seeker { weapon, attacker, .. }: &Seeker<'_>,
        filter: impl Fn(&AimPoint<'_>) -> bool,
    ) {
        if !self.looks_far.0 || lookout.rival().is_some() || lookout.range == 0 {
            return;
        }
        let (at, range) = (attacker.body.at(), Fx::from_int(lookout.range.min(MAX_SIGHT).into()));
        let may_find = |weapon: Weapon| {
            weapon.is_lobbed() || self.widest_reach(attacker) >= range || self.buildings.count() > 0
        };
        let is_fit = |aim: &AimPoint<'_>| {
            let is_building = matches!(aim.base, Base::Building(_));
            let extra = if is_building { range - attacker.reach(aim) } else { Fx::ZERO };
            attacker.can_strike(at, aim, extra.max(Fx::ZERO)) && filter(aim)
        };
        if weapon.is_some_and(may_find)
            && let Some(rival) = self.nearest_rival(seeker, range, is_fit)
        {
            lookout.notice(rival.id, at.distance(rival.body.at()));
        }
    }

    /// Turns the lookout to the nearest rival that passes a test, and says whether there is one.
    fn prefer(
        &self,
        lookout: &mut Lookout,
        (seeker, nearest, metres): (&Seeker<'_>, &AimPoint<'_>, u8),
        filter: impl Fn(&AimPoint<'_>) -> bool,
    ) -> bool {
        if filter(nearest) {
            return true;
        }
        let mut other = *lookout;
        self.look(&mut other, (seeker, metres), filter);
        other.rival().inspect(|_| *lookout = other).is_some()
    }

    /// `found` is the rival that the lookout has seen.
    #[inline]
    fn choose(
        &self,
        (guard, lookout): (&mut Guard, &mut Lookout),
        seeker @ Seeker { id, attacker, .. }: &Seeker<'_>,
        found: Option<Target<'_>>,
    ) {
        let (body, is_wary) = (attacker.body, guard.stance >= Stance::Wary);
        let Some(nearest) = found
            .filter(|(body, _)| body.is_some())
            .and_then(|found| locate(found, body.at(), None, &self.meter))
        else {
            return guard.see_nobody();
        };
        let is_in_reach = |aim: &AimPoint<'_>| attacker.can_strike(body.at(), aim, Fx::ZERO);
        if !is_wary {
            guard.is_refusing = false;
            if is_in_reach(&nearest) {
                return;
            }
            // A lookout rounds, and a building's body can be far behind its wall.
            let metres =
                (self.widest_reach(attacker) + fx!(0.25)).ceil().clamp(1, MAX_SIGHT.into());
            let metres = if self.buildings.count() > 0 { MAX_SIGHT } else { metres as u8 };
            self.prefer(lookout, (seeker, &nearest, metres), is_in_reach);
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
                && Stagger::of_batch(*id).is_due(*self.now, DETOUR_PERIOD)
                && leash.has_slack(nearest.at, -attacker.reach(&nearest))
                && !attacker.has_straight_way(&nearest)
                && attacker.nearest_stand(&nearest, Some(leash)).is_some()
        };
        guard.is_refusing =
            !self.prefer(lookout, (seeker, &nearest, MAX_SIGHT), is_at_hand) && !has_way_round();
    }
}

type Lookouts<'a> = Query<
    'a,
    (Id, &'static Body, &'static mut Lookout, Option<&'static Weapon>, Option<&'static MoverClass>),
>;

pub(crate) fn overlook_untargetable(
    mut lookouts: Lookouts<'_>,
    hidden: Query<'_, Id, With<Untargetable>>,
    around: Surroundings<'_>,
) {
    if hidden.count() == 0 {
        return;
    }
    lookouts.for_each(|(id, body, lookout, weapon, class)| {
        if Lookout::is_due(id, *around.now) && lookout.rival().is_some_and(|id| hidden.contains(id))
        {
            around.look(lookout, (&around.seeker((id, body), weapon, class), MAX_SIGHT), |_| true);
        }
    });
}

/// Has each armed lookout overlook what its weapon cannot hit, and find what only its weapon reaches.
pub(crate) fn suit_lookouts_to_weapons(
    mut lookouts: Query<'_, (Id, &Body, &mut Lookout, &Weapon, Option<&MoverClass>)>,
    around: Surroundings<'_>,
) {
    lookouts.for_each(|(id, body, lookout, weapon, class)| {
        if !Lookout::is_due(id, *around.now) {
            return;
        }
        let seeker = around.seeker((id, body), Some(weapon), class);
        match lookout.rival() {
            None => around.look_farther(lookout, &seeker, |_| true),
            Some(rival) if around.altitudes.can_hit(id, Some(weapon), rival) => {}
            Some(_) => around.look(lookout, (&seeker, MAX_SIGHT), |_| true),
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

pub(crate) fn keep_posts(
    mut agents: Query<'_, Columns>,
    around: Surroundings<'_>,
    workers: Workers<'_>,
) {
    let (now, finder) = (*around.now, around.targets.finder());
    agents.for_each_chunk(|chunk| {
        let (ids, (errands, orders, bodies, movers, mut lookouts, weapons, classes)) =
            chunk.into_columns();
        let due = Lookout::due_rows(ids, now, workers);
        // All are read before any is dropped, so that the waits for memory overlap. Then each is written
        // always and kept sometimes, since who has a post is as good as random.
        let stances = Vec::from_iter(due.iter().map(|&row| errands[row as usize].guard.stance));
        let (mut rows, mut posted) = (vec![0; due.len()], 0);
        for (row, stance) in due.into_iter().zip(stances) {
            rows[posted] = row;
            posted += usize::from(stance != Stance::Free);
        }
        rows.truncate(posted);
        let seeker = |row: usize| {
            let weapon = weapons.map(|weapons| &weapons[row]);
            around.seeker((ids[row], &bodies[row]), weapon, classes.map(|classes| &classes[row]))
        };
        let mut choosers = Vec::new();
        for (place, &row) in rows.iter().enumerate() {
            let later = *rows.get(place + AHEAD).unwrap_or(&row) as usize;
            prefetch(errands, later);
            prefetch(orders, later);
            prefetch(bodies, later);
            prefetch(movers, later);
            prefetch(movers, later + 1);
            lookouts.iter().for_each(|lookouts| prefetch(lookouts, later));
            weapons.iter().for_each(|weapons| prefetch(weapons, later));

            let row = row as usize;
            let (errand, body, mover) = (&mut errands[row], &bodies[row], &movers[row]);
            let is_led = errand.doing == Activity::Pursue && errand.is_led(&orders[row]);
            if !is_led {
                errand.guard.keep_up(body, mover);
            }
            let Some(lookout) = lookouts.as_mut().map(|lookouts| &mut lookouts[row]) else {
                errand.guard.is_refusing = false;
                continue;
            };
            let is_chasing = is_led && errand.task.is_none() && mover.has_goal();
            let may_turn = || lookout.has_rival_within(around.widest_reach(&seeker(row).attacker));
            if errand.guard.stance >= Stance::Wary || is_chasing && may_turn() {
                match lookout.rival() {
                    Some(rival) => {
                        finder.prefetch_hint(rival);
                        around.ground.prefetch(body);
                        choosers.push((row, rival));
                    }
                    None => errand.guard.see_nobody(),
                }
            }
        }
        let Some(lookouts) = lookouts else { return };
        choosers.iter().for_each(|&(_, rival)| finder.prefetch_row(rival));
        for (row, rival) in choosers {
            let found = find(&finder, rival);
            around.choose((&mut errands[row].guard, &mut lookouts[row]), &seeker(row), found);
        }
    });
}
