//! Keeps each group in formation: moves it on from station to station, and gives each member its
//! place and its speed.

use instep_core::{Derived, Fx, Id, Meter, Now, Query, Tick, Vec2, fx};
use instep_space::{Body, Cell, Crowd, Drill, Ground, Grounds, Mover, Neighbour, Pace};
use instep_task::{Orders, Task};

use super::Formation;
use super::agent::touches_any;
use super::conduct::{Conduct, Step};
use super::formation::Layout;
use super::plan::{Ending, Plan, central};
use super::station::{Cursor, Found, Search, Station};
use crate::Errand;
use crate::errand::{Activity, MAX_SLEEP};

/// A group is looked at this often, counted from its own start, so that equal groups fare alike.
const PERIOD: u32 = 8;
/// It moves on when all are this near to their slots, besides what they walk until the next look.
const NEAR_SLOT: Fx = fx!(0.25);
/// A group is in a throng while more than one in so many members touch strangers. Those behind cannot then
/// catch up, so it moves on with them this much farther from their slots, and nobody dawdles.
const THRONG: (usize, Fx) = (16, fx!(4));
/// So many members are asked whether they do.
const THRONG_SAMPLES: usize = 64;
/// A member that is this near to its slot goes straight there, also through mud or beside a road.
const IN_RANKS: Fx = fx!(24);
/// A member that has been pushed off its slot goes back this often.
const MAX_RETURNS: u8 = 4;
/// Members that have been within this distance of their slots for so many looks are there.
const ABOUT_THERE: (Fx, u8) = (fx!(2), 24);
/// While members file through a gap, slots are dealt again at every fourth look, so that the first
/// through stand farthest. That stops in the end, so that a member that is stuck can tell.
const DEAL_PERIOD: u16 = 4;
const LAST_DEAL: u16 = 512;
/// Up to this many members find their own ways round an obstacle. More share one route.
const MAX_OWN_ROUTES: usize = 24;
/// A mover walks straight to a goal that is at most this far off, and needs no route.
const STRAIGHT_WALK: Fx = fx!(60);
/// A group wheels for a turn whose cosine is at least this. For a sharper turn it forms anew.
const WHEEL: Fx = fx!(0.6);
/// Members come to the help of one who fights this near. So many fighters are considered.
const HELP_RANGE: Fx = fx!(20);
const MAX_FIGHTS: usize = 16;
const MEMBER_WORK: u64 = 16;

/// A component of a task whose plan has a formation.
#[instep_core::component("instep.ranks")]
#[derive(Clone, Debug, Default)]
pub(super) struct Ranks {
    /// Without one, members go by their plan's points, at the group's pace.
    pub(super) station: Option<Station>,
    cursor: Option<Cursor>,
    /// The heading at the last station.
    heading: Option<Vec2>,
    /// Whether there is no room for it at its goal.
    is_dissolved: bool,
    /// The looks since it set off for the station, and since all were about there.
    age: u16,
    lingered: u8,
    next_look: Tick,
}

type Agents<'a> = Query<
    'a,
    (
        &'static Orders,
        &'static Body,
        &'static mut Mover,
        &'static mut Errand,
        &'static mut Conduct,
        Option<&'static mut Pace>,
    ),
>;

/// One who is on the task, and is not kept from it by its tree.
struct Member<'a> {
    id: Id,
    body: Body,
    /// As its class finds it.
    ground: &'a Ground,
    /// As it would be outside the formation.
    speed: Fx,
    conduct: Conduct,
    /// Where its leash is tied, if it is fighting.
    post: Option<Cell>,
    /// Where its slot is, and whether it must go round something to get there.
    place: Vec2,
    is_blocked: bool,
    is_jostled: bool,
}

impl Member<'_> {
    fn distance(&self) -> Fx {
        self.body.at().distance(self.place)
    }

    fn is_there(&self) -> bool {
        self.conduct.step == Step::There && self.conduct.spot == self.place
    }
}

/// What one member is to do until the next look.
#[derive(Clone, Copy)]
struct Command {
    /// With `None`, it goes by the plan's points.
    spot: Option<Vec2>,
    drill: Drill,
    /// The post of the fighter that it is to help.
    post: Option<Cell>,
}

struct Group<'a> {
    plan: &'a Plan,
    formation: Formation,
    ranks: &'a mut Ranks,
    members: Vec<Member<'a>>,
    /// The speed of the slowest that can walk, and the largest body.
    pace: Fx,
    largest: Body,
    is_in_throng: bool,
    /// That of the slowest member's class. One that can go everywhere is seldom the slowest.
    ground: &'a Ground,
    meter: &'a Meter,
}

impl Group<'_> {
    fn leg(&self) -> u32 {
        self.ranks.cursor.map_or(0, |cursor| cursor.leg)
    }

    fn layout(&self) -> Layout {
        self.formation.layout(self.members.len() as u32, self.largest.radius())
    }

    fn search(&self) -> Search<'_> {
        let Group { plan, largest: body, pace, ground, meter, .. } = *self;
        let heading = self.ranks.heading.unwrap_or(Vec2::from_ints(1, 0));
        Search { plan, layout: self.layout(), body, pace, heading, ground, meter }
    }

    fn find_station(&mut self) {
        let foremost = self.members.iter().map(|one| one.conduct.leg).max().unwrap_or(0);
        let Some(mut cursor) =
            self.ranks.cursor.filter(|cursor| cursor.leg >= foremost).or_else(|| {
                let leaders =
                    Vec::from_iter(self.members.iter().filter(|one| one.conduct.leg == foremost));
                let guide = central(&leaders, |one| one.body.at())?;
                Some(Cursor::new(guide.body.at(), foremost, self.layout().extent().y / 2))
            })
        else {
            return;
        };
        // A patrol with no room anywhere would be searched for ever.
        if cursor.leg > foremost.saturating_add(1) {
            return;
        }
        let found = self.search().next(&mut cursor);
        self.ranks.cursor = Some(cursor).filter(|_| !matches!(found, Found::NoRoute));
        match found {
            Found::Station(station) => {
                (self.ranks.station, self.ranks.age, self.ranks.lingered) = (Some(station), 0, 0);
                let kept = self.ranks.heading.filter(|old| old.dot(station.heading) >= WHEEL);
                self.deal(station.layout, kept.unwrap_or(station.heading));
            }
            Found::Never => self.ranks.is_dissolved = true,
            Found::NotYet | Found::NoRoute => self.ranks.heading = None,
        }
    }

    /// Gives each member a slot, by where it stands along a heading.
    fn deal(&mut self, layout: Layout, heading: Vec2) {
        let order = layout.assign(self.members.iter().map(|one| one.body.at()), heading);
        for (slot, index) in (0..).zip(order) {
            self.members[index].conduct.slot = Some(slot);
        }
    }

    /// Works out each member's place at the station, and gives how many have no straight way to it.
    fn locate(&mut self, station: &Station) -> usize {
        let (slots, leg) = (station.layout.slots(), self.leg());
        for one in &mut self.members {
            let slot = one.conduct.slot.and_then(|slot| slots.get(slot as usize));
            one.place = station.place(slot.copied().unwrap_or_default(), &one.body, one.ground);
            one.is_blocked = one.conduct.leg < leg
                || !one.is_there() && !one.ground.can_walk_straight(&one.body, Cell::of(one.place));
        }
        self.members.iter().filter(|one| one.is_blocked).count()
    }

    /// Closes the ranks if members have come or gone, or are filing through a gap. Gives the station
    /// up if it has been built over.
    fn review(&mut self, mut station: Station) -> Option<Station> {
        let count = self.members.len() as u32;
        let has_changed = count != station.layout.count
            || self.members.iter().any(|one| one.conduct.slot.is_none());
        let is_hindered = self.locate(&station) > 0 && self.ranks.age.is_multiple_of(DEAL_PERIOD);
        if is_hindered && !self.search().fits(&station, &station.layout.slots()) {
            *self.ranks = Ranks::default();
            return None;
        }
        if has_changed || is_hindered && self.ranks.age < LAST_DEAL && self.is_filing() {
            station.layout.count = count;
            self.ranks.station = Some(station);
            self.deal(station.layout, station.heading);
            self.locate(&station);
        }
        Some(station)
    }

    /// Whether a good part of it is going round something, and not only a few round a tree.
    fn is_filing(&self) -> bool {
        let (blocked, count) =
            (self.members.iter().filter(|one| one.is_blocked).count(), self.members.len());
        blocked * 4 > count || self.ranks.heading.is_none() && blocked > 0
    }

    fn has_reached(&mut self, station: &Station, is_last: bool) -> bool {
        let slack = if self.is_in_throng { THRONG.1 } else { Fx::ZERO };
        let near = NEAR_SLOT + self.pace * PERIOD as i32 + slack;
        // A fight can carry it past a station, and it does not walk back for that.
        let ahead = |one: &Member<'_>| station.heading.dot(one.body.at() - one.place) - near;
        let has_passed = self.members.iter().map(ahead).sum::<Fx>() > Fx::ZERO;
        let all = |holds: &dyn Fn(&Member<'_>) -> bool| {
            self.members.iter().all(|one| one.post.is_none() && !one.is_blocked && holds(one))
        };
        let is_about_there = all(&|one| one.is_there() || one.distance() <= ABOUT_THERE.0);
        let has_reached = if is_last {
            all(&|one| one.is_there() && !must_return(one, station))
        } else {
            all(&|one| has_passed || one.is_there() || one.distance() <= near)
        };
        self.ranks.lingered =
            if is_about_there { self.ranks.lingered.saturating_add(1) } else { 0 };
        has_reached || self.ranks.lingered > ABOUT_THERE.1
    }

    /// Moves on to the next station if it is time, and says whether the group has arrived.
    fn advance(&mut self) -> bool {
        self.ranks.age = self.ranks.age.saturating_add(1);
        if let Some(station) = self.ranks.station.and_then(|station| self.review(station)) {
            let is_last = station.ends_leg && self.plan.is_last(self.leg());
            let has_reached = self.has_reached(&station, is_last);
            if is_last || !has_reached {
                return has_reached && self.plan.ending == Ending::Arrive;
            }
            (self.ranks.station, self.ranks.heading) = (None, Some(station.heading));
            if let Some(cursor) = self.ranks.cursor.as_mut().filter(|_| station.ends_leg) {
                cursor.leg = cursor.leg.saturating_add(1);
                self.members.iter_mut().for_each(|one| one.conduct.leg = cursor.leg);
            }
        }
        if !self.ranks.is_dissolved {
            self.find_station();
        }
        if let Some(station) = self.ranks.station {
            self.locate(&station);
            // Beyond a gap it forms anew, from the order in which its members come through.
            if self.is_filing() {
                self.ranks.heading = None;
            }
        }
        false
    }

    fn commands(&self) -> Vec<Command> {
        let pace = Some(self.pace).filter(|&pace| pace > Fx::ZERO);
        let drill = Drill { limit: pace, goes_straight: false };
        let loose = Command { spot: None, drill, post: None };
        let Some(station) = self.ranks.station else { return vec![loose; self.members.len()] };
        let fighters = Vec::from_iter(self.members.iter().filter(|one| one.post.is_some()));
        let fighters = Vec::from_iter(fighters.iter().step_by(fighters.len() / MAX_FIGHTS + 1));
        let blocked = self.members.iter().filter(|one| one.is_blocked).count();
        let (is_filing, extent) = (self.is_filing(), station.layout.extent().length());
        // All are to get there together, in the time that the last needs.
        let walkers = self.members.iter().filter(|one| one.speed > Fx::ZERO && !one.is_there());
        let ticks = walkers.map(|one| one.distance() / one.speed).max().unwrap_or_default();
        let command = |one: &Member<'_>| {
            let at = one.body.at();
            if one.conduct.leg < self.leg() {
                return loose;
            }
            if let Some(fighter) =
                fighters.iter().min_by_key(|other| (other.body.at() - at).length_key())
                && let cell = Cell::of(fighter.body.at())
                && at.is_within(cell.centre(), HELP_RANGE)
                && one.ground.can_walk_straight(&one.body, cell)
            {
                let drill = Drill::default();
                return Command { spot: Some(cell.centre()), drill, post: fighter.post };
            }
            let is_far = !at.is_within(station.centre, STRAIGHT_WALK + extent);
            let has_own_route = one.conduct.spot == one.place
                || at.is_within(station.centre, station.layout.spacing * 3)
                || one.conduct.step == Step::There && one.conduct.spot == station.centre
                || !is_far && (!one.is_blocked || blocked <= MAX_OWN_ROUTES);
            // One who dawdled in or just beyond a gap would hold up the rest.
            let may_dawdle = !(is_filing || self.is_in_throng || one.is_jostled);
            let least = if may_dawdle { self.pace / 4 } else { self.pace };
            let limit = (one.distance() / ticks.max(Fx::ONE)).max(least);
            Command {
                spot: Some(if has_own_route { one.place } else { station.centre }),
                drill: Drill {
                    limit: pace.filter(|_| !one.is_blocked || is_filing).map(|_| limit),
                    goes_straight: has_own_route && at.is_within(one.place, IN_RANKS),
                },
                post: None,
            }
        };
        self.members.iter().map(command).collect()
    }

    fn update(&mut self, agents: &mut Agents<'_>, now: Tick) {
        let dismissal = self.advance().then_some(self.ranks.station).flatten();
        for (one, Command { spot, drill, post }) in self.members.iter().zip(self.commands()) {
            let Some((_, body, mover, errand, conduct, pace)) = agents.get_mut(one.id) else {
                continue;
            };
            *conduct = one.conduct;
            if let Some(station) = dismissal {
                (conduct.spot, conduct.step) = (station.heading, Step::Dismissed);
                continue;
            } else if one.post.is_some() {
                // It comes back when its fight is over.
                (conduct.spot, conduct.step) =
                    (one.place, spot.map_or(Step::Loose, |_| Step::Away));
                continue;
            }
            let is_displaced = self.ranks.station.is_some_and(|station| must_return(one, &station));
            match spot {
                Some(spot)
                    if spot != conduct.spot || conduct.step == Step::Loose || is_displaced =>
                {
                    conduct.count =
                        conduct.count.saturating_add(1) * u8::from(spot == conduct.spot);
                    conduct.send_to(spot, (body, mover, errand), one.ground);
                    errand.sleep(now, MAX_SLEEP);
                }
                None if conduct.step != Step::Loose => {
                    (conduct.step, errand.doing) = (Step::Loose, Activity::Nothing);
                }
                _ => {}
            }
            conduct.shared_post = post;
            pace.into_iter().for_each(|pace| pace.set_drill(drill));
        }
        self.ranks.next_look = now + PERIOD;
    }
}

/// Whether a member has stopped short of its slot, or has been pushed off it.
fn must_return(member: &Member<'_>, station: &Station) -> bool {
    member.is_there()
        && member.conduct.count < MAX_RETURNS
        && member.distance() > station.layout.spacing / 5
}

fn is_in_throng(members: &[Member<'_>], crowd: &Crowd) -> bool {
    let touches_stranger = |one: &&Member<'_>| {
        let is_stranger =
            |other: &Neighbour| members.binary_search_by_key(&other.id, |it| it.id).is_err();
        one.is_jostled && touches_any(&one.body, crowd, is_stranger)
    };
    let asked = members.iter().step_by(members.len() / THRONG_SAMPLES + 1);
    asked.len() < asked.filter(touches_stranger).count() * THRONG.0
}

fn muster<'a>(
    (id, task, plan): (Id, &Task, &Plan),
    agents: &mut Agents<'_>,
    grounds: &'a Grounds<'_>,
) -> Vec<Member<'a>> {
    let member = |&agent: &Id| {
        let (orders, body, mover, errand, conduct, pace) = agents.get_mut(agent)?;
        if conduct.task != Some(id) {
            return None;
        }
        let is_fighting =
            conduct.charge.is_some() || errand.is_fighting(orders) && plan.leash.is_some();
        if !is_fighting && errand.task != Some(id) {
            conduct.slot = None;
            return None;
        }
        let ground = grounds.of(agent);
        let unscaled = mover.speed * ground.speed_at(Cell::of(body.at()));
        Some(Member {
            id: agent,
            body: *body,
            ground,
            speed: pace.as_deref().unwrap_or(&Pace::default()).own_speed(unscaled),
            conduct: *conduct,
            post: is_fighting.then_some(errand.began_at),
            place: body.at(),
            is_blocked: false,
            is_jostled: mover.is_jostled(),
        })
    };
    task.given().iter().filter_map(member).collect()
}

pub(super) fn keep_ranks(
    mut groups: Query<'_, (Id, &Task, &Plan, &mut Ranks)>,
    mut agents: Agents<'_>,
    (grounds, crowd): (Grounds<'_>, Derived<'_, Crowd>),
    (now, meter): (Now, Meter),
) {
    for (id, task, plan, ranks) in groups.iter_mut() {
        let is_due = plan.last_leg.is_under_way && ranks.next_look <= *now;
        let Some(formation) = plan.formation.filter(|_| is_due) else { continue };
        meter.charge(MEMBER_WORK * task.given().len() as u64);
        agents.prefetch(task.given().iter().copied());
        let members = muster((id, task, plan), &mut agents, &grounds);
        let Some(largest) = members.iter().map(|one| one.body).max_by_key(Body::radius) else {
            // Trees take an order up a tick after it is given.
            let is_new = task.taken_up().is_some_and(|tick| now.since(tick) < PERIOD);
            ranks.next_look = *now + if is_new { 1 } else { PERIOD };
            continue;
        };
        let walkers = members.iter().filter(|one| one.speed > Fx::ZERO);
        let slowest = walkers.min_by_key(|one| one.speed).unwrap_or(&members[0]);
        let (pace, ground) = (slowest.speed, slowest.ground);
        let is_in_throng = is_in_throng(&members, &crowd);
        Group {
            plan,
            formation,
            ranks,
            members,
            pace,
            largest,
            is_in_throng,
            ground,
            meter: &meter,
        }
        .update(&mut agents, *now);
    }
}
