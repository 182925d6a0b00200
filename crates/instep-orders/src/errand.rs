//! One agent's part in a MoveTo or a ChaseAttack. It holds all that the fast path needs, so that
//! the task itself is seldom looked up.

use std::collections::{BTreeMap, BTreeSet};
use std::hint::select_unpredictable;

use instep::engine::{map_chunks, prefetch};
use instep::{Derived, Effects, Emit, Fx, Id, Message, Now, Query, Tick, Without};
use instep_space::{Body, Cell, Ground, Mover};
use instep_task::{Duty, Orders, Progress, Reason, Task};

use crate::chase::{Pursued, Pursuit, Target, Targets, locate};
use crate::march::has_settled;
use crate::{ChaseAttack, ChaseEvent, MoveEvent, MoveTo, Strike, Weapon};

/// One who cannot get to its place has arrived anyway after twice the time that it should take,
/// and this many ticks more.
const SETTLING_TICKS: u32 = 40;
/// Those who need attention are listed among this many rows, which are then still in the cache.
const BLOCK: usize = 256;

#[instep::state]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Doing {
    #[default]
    Nothing,
    March,
    /// It has been given a place of its own, near the goal.
    Settle,
    Pursue,
    /// A leaf has just set it on a pursuit.
    Engage,
}

/// Lets an agent with a [`Body`], a [`Mover`] and [`Orders`] carry out [`MoveTo`] and
/// [`ChaseAttack`]. Whenever its duty changes, its mover stops, unless a leaf is now in charge.
// Its fields are flat, with no payloads, so that loops over many agents need no branches.
#[instep::component("errand")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Errand {
    /// The duty that `doing` was worked out from.
    pub(crate) duty: Duty,
    pub(crate) doing: Doing,
    pub(crate) pursuit: Pursuit,
    /// On a march, the metres from the goal at which it is given its place.
    pub(crate) approach: u8,
    /// When it counts as settled, wherever it is.
    pub(crate) settle_by: Tick,
}

impl Errand {
    /// Whether it is on its way to a MoveTo's goal.
    #[inline]
    pub fn is_marching(&self) -> bool {
        matches!(self.doing, Doing::March | Doing::Settle)
    }

    /// The entity that it is chasing or striking.
    #[inline]
    pub fn target(&self) -> Option<Id> {
        self.pursuit.target
    }
}

#[instep::state]
#[derive(Clone, Copy)]
pub(crate) enum What {
    Near,
    Arrived,
    CutOff,
    Struck,
    Lost(Reason),
}

/// What happened to the sender on a task.
#[instep::effect("errand.news")]
pub(crate) struct News {
    task: Id,
    what: What,
}

#[instep::row]
pub(crate) struct Agent<'a> {
    id: Id,
    orders: &'a Orders,
    errand: &'a mut Errand,
    body: &'a Body,
    mover: &'a mut Mover,
    weapon: Option<&'a mut Weapon>,
}

#[instep::params]
pub(crate) struct Briefs<'a> {
    marches: Query<'a, &'static MoveTo>,
    chases: Query<'a, &'static ChaseAttack>,
    targets: Targets<'a>,
    now: Now,
}

/// What a chunk's agents send.
#[derive(Default)]
struct Mail {
    strikes: Vec<(Id, Strike)>,
    news: Vec<(Id, News)>,
}

/// An entity that was looked up ahead.
type Fetched<'a> = Option<(Id, Target<'a>)>;

impl Agent<'_> {
    /// Whether there may be anything to do. It is worked out without branches, and is mostly false.
    #[inline(always)]
    fn needs_attention(&self, now: Tick) -> bool {
        let Agent { id, orders, errand, body, mover, weapon } = self;
        let near = select_unpredictable(
            errand.doing == Doing::March,
            Fx::from_int(errand.approach.into()),
            body.radius() * 2 + Fx::HALF,
        );
        let is_late = (errand.doing == Doing::Settle) & (errand.settle_by <= now);
        let has_ended = !mover.has_goal() | mover.is_cut_off() | mover.is_beside_goal() | is_late;
        let is_there = has_ended | mover.is_goal_near(body, near) & id.is_due(now, 2);
        let must_look = errand.pursuit.is_due(*id, body, mover, weapon.as_deref(), now);
        (orders.duty() != errand.duty)
            | (errand.doing == Doing::Engage)
            | errand.is_marching() & is_there
            | (errand.doing == Doing::Pursue) & must_look
    }

    #[inline(never)]
    fn attend(mut self, fetched: Fetched<'_>, briefs: &Briefs<'_>, out: &mut Mail) {
        let (duty, now) = (self.orders.duty(), *briefs.now);
        if duty != self.errand.duty {
            self.take_up(duty, briefs);
        }
        if self.errand.doing == Doing::Engage {
            self.errand.doing = Doing::Pursue;
            self.weapon.iter_mut().for_each(|weapon| weapon.lower());
        }
        let is_near =
            |goal| self.body.at().is_within(goal, Fx::from_int(self.errand.approach.into()));
        match (self.errand.doing, self.mover.goal()) {
            // The game stopped the mover. The order stands, so it is taken up again.
            (Doing::March, None) => *self.errand = Errand::default(),
            (Doing::March | Doing::Settle, _) if self.mover.is_cut_off() => {
                self.leave_march(What::CutOff, out)
            }
            (Doing::March, _) if self.mover.is_beside_goal() => {
                self.leave_march(What::Arrived, out)
            }
            (Doing::March, Some(goal)) if self.mover.sees_goal() && is_near(goal) => {
                self.tell(What::Near, out)
            }
            (Doing::Settle, _)
                if self.errand.settle_by <= now || has_settled(self.body, self.mover) =>
            {
                self.leave_march(What::Arrived, out)
            }
            (Doing::Pursue, _)
                if self.errand.pursuit.is_due(
                    self.id,
                    self.body,
                    self.mover,
                    self.weapon.as_deref(),
                    now,
                ) =>
            {
                self.pursue(fetched, briefs, out);
            }
            _ => {}
        }
    }

    fn tell(&mut self, what: What, out: &mut Mail) {
        if let Some(task) = self.errand.duty.task() {
            out.news.push((self.id, News { task, what }));
        }
    }

    fn finish(&mut self) {
        *self.errand = Errand { duty: self.errand.duty, ..Errand::default() };
        self.mover.stop();
        self.weapon.iter_mut().for_each(|weapon| weapon.lower());
    }

    fn take_up(&mut self, duty: Duty, briefs: &Briefs<'_>) {
        let mover = *self.mover;
        self.finish();
        match duty.task() {
            None if duty.leaf().is_some() => *self.mover = mover,
            None => {}
            Some(task) => match briefs.marches.get(task).ok_or_else(|| briefs.chases.get(task)) {
                Ok(order) if !order.is_under_way => return self.errand.duty = Duty::default(),
                Ok(order) => {
                    (self.errand.doing, self.errand.approach) = (Doing::March, order.approach());
                    self.mover.go_to(order.goal);
                }
                Err(Some(&ChaseAttack { target, unit, leash })) => {
                    let began_at = Cell::of(self.body.at());
                    self.errand.doing = Doing::Pursue;
                    self.errand.pursuit = Pursuit {
                        target: Some(target),
                        is_at_unit: unit.is_some(),
                        began_at,
                        leash,
                    };
                }
                // A kind of the game's own.
                Err(None) => {}
            },
        }
        self.errand.duty = duty;
    }

    fn leave_march(&mut self, what: What, out: &mut Mail) {
        self.tell(what, out);
        self.finish();
    }

    fn pursue(&mut self, fetched: Fetched<'_>, briefs: &Briefs<'_>, out: &mut Mail) {
        let pursuit @ Pursuit { target: Some(target), .. } = self.errand.pursuit else {
            return self.finish();
        };
        let unit = match self.errand.duty.task() {
            Some(task) if pursuit.is_at_unit => {
                briefs.chases.get(task).and_then(|chase| chase.unit)
            }
            _ => None,
        };
        let found = fetched
            .filter(|(id, _)| *id == target)
            .map(|(_, found)| found)
            .or_else(|| briefs.targets.get(target));
        let place =
            found.and_then(|found| locate(found, self.body.at(), unit.map(|(_, corners)| corners)));
        let step = |place| {
            pursuit.step(self.body, self.mover, self.weapon.as_deref_mut(), place, *briefs.now)
        };
        match place.map_or(Pursued::Missing, step) {
            Pursued::GoesOn => {}
            Pursued::Struck(at) => {
                let unit = unit.map(|(unit, _)| unit);
                out.strikes.push((self.id, Strike { target, unit, from: self.body.at(), at }));
                self.tell(What::Struck, out);
            }
            Pursued::Missing => self.finish(),
            Pursued::Lost(reason) => {
                self.tell(What::Lost(reason), out);
                self.finish();
            }
        }
    }
}

pub(crate) fn run_errands(
    mut agents: Query<'_, Agent<'static>>,
    briefs: Briefs<'_>,
    mut strikes: Emit<'_, Strike>,
    mut news: Emit<'_, News>,
) {
    let now = *briefs.now;
    let mail = map_chunks(&mut agents, |mut chunk| {
        let (mut out, mut due) = (Mail::default(), [0; BLOCK]);
        for start in (0..chunk.len()).step_by(BLOCK) {
            // Written always and kept sometimes, since who is due is as good as random.
            let mut count = 0;
            for row in start..chunk.len().min(start + BLOCK) {
                due[count % BLOCK] = row;
                count += usize::from(chunk.row_in_turn(row).needs_attention(now));
            }
            // All targets are asked for before any is read, so that the waits for memory overlap.
            let mut targets = [None; BLOCK];
            for (target, &row) in targets.iter_mut().zip(&due[..count]) {
                let id = chunk.row(row).errand.pursuit.target;
                *target = id.and_then(|id| Some((id, briefs.targets.get(id)?)));
                if let Some((_, (Some(body), _))) = *target {
                    prefetch(std::slice::from_ref(body), 0);
                }
            }
            for (&target, &row) in targets.iter().zip(&due[..count]) {
                chunk.row(row).attend(target, &briefs, &mut out);
            }
        }
        out
    });
    let (all_strikes, all_news) = mail.into_iter().map(|mail| (mail.strikes, mail.news)).unzip();
    post(all_strikes, &mut strikes);
    post(all_news, &mut news);
}

/// Sends in order of `Id`. No agent has two of a type.
fn post<M: Message>(parts: Vec<Vec<(Id, M)>>, emit: &mut Emit<'_, M>) {
    let mut all: Vec<_> = parts.into_iter().flatten().collect();
    all.sort_by_key(|(sender, _)| *sender);
    all.into_iter().for_each(|(sender, message)| emit.send_from(sender, message));
}

/// Those that take orders, but lack something that an errand needs.
#[instep::params]
pub(crate) struct Unfit<'a> {
    errandless: Query<'a, (Id, &'static Orders), Without<Errand>>,
    bodiless: Query<'a, (Id, &'static Orders), Without<Body>>,
    rooted: Query<'a, (Id, &'static Orders), Without<Mover>>,
    chases: Query<'a, &'static ChaseAttack>,
}

impl Unfit<'_> {
    /// The duty of each that has one, and its `Id`.
    fn duties(&self) -> BTreeSet<(Id, Id)> {
        let all = self.errandless.iter().chain(self.bodiless.iter()).chain(self.rooted.iter());
        all.filter_map(|(agent, orders)| Some((orders.duty().task()?, agent))).collect()
    }
}

/// Passes what happened to agents on to their tasks.
pub(crate) fn report_errands(
    news: Effects<'_, News>,
    mut marches: Query<'_, (&Task, &mut MoveTo)>,
    mut agents: Query<'_, (&Body, &mut Mover, &mut Errand)>,
    unfit: Unfit<'_>,
    (ground, now): (Derived<'_, Ground>, Now),
    mut progress: Progress<'_>,
) {
    // For each march: how many have left it in this tick, and whether the last to leave would
    // leave it done.
    let mut leavers = BTreeMap::<Id, (u32, bool)>::new();
    let mut arrivals = Vec::new();
    for (agent, &News { task, what }) in
        news.iter().filter_map(|sent| Some((sent.sender()?, &**sent)))
    {
        match what {
            What::Near => {
                let Some(((task, order), (body, mover, errand))) =
                    marches.get_mut(task).zip(agents.get_mut(agent))
                else {
                    continue;
                };
                let place = order.next_place(task.given().len(), body, &ground);
                let ticks = (body.at().distance(place) * 2 / mover.speed.max(Fx::DELTA))
                    .ceil()
                    .unsigned_abs();
                mover.go_to(place);
                (errand.doing, errand.settle_by) = (Doing::Settle, *now + ticks + SETTLING_TICKS);
            }
            What::Arrived => {
                progress.report::<MoveTo>(task, Some(agent), &MoveEvent::Arrived);
                arrivals.push((task, agent));
            }
            What::CutOff => {
                progress.report::<MoveTo>(task, Some(agent), &MoveEvent::CutOff);
                progress.release(task, agent, Reason::Unreachable);
            }
            What::Struck => progress.report::<ChaseAttack>(task, Some(agent), &ChaseEvent::Struck),
            What::Lost(reason) => {
                progress.report::<ChaseAttack>(task, Some(agent), &ChaseEvent::TargetLost);
                progress.release(task, agent, reason);
            }
        }
        if let What::Arrived | What::CutOff = what {
            let (count, is_done) = leavers.entry(task).or_default();
            (*count, *is_done) = (*count + 1, *is_done || !matches!(what, What::CutOff));
        }
    }
    for (id, agent) in unfit.duties() {
        if let Some((task, _)) = marches.get_mut(id) {
            let (count, is_done) = leavers.entry(id).or_default();
            (*count, *is_done) = (*count + 1, *is_done || task.finished() > 0);
        } else if !unfit.chases.contains(id) {
            continue;
        }
        progress.release(id, agent, Reason::NoAgentsLeft);
    }
    // Last, so that the reason that a task ends for does not hang on its agents' ids.
    arrivals.into_iter().for_each(|(task, agent)| progress.release(task, agent, Reason::Done));
    for (id, (count, is_done)) in leavers {
        if is_done && marches.get_mut(id).is_some_and(|(task, _)| task.remaining() == count) {
            progress.report::<MoveTo>(id, None, &MoveEvent::AllArrived);
        }
    }
}
