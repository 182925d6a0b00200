//! One agent's part in a MoveTo: where it makes for, and when it has arrived or gives up.

use instep_core::{Fx, Id, Stagger, Tick, Vec2, fx};
use instep_space::{Body, Cell, Ground, Mover};
use instep_task::Duty;

use crate::Errand;
use crate::errand::{Activity, MAX_SLEEP};
use crate::report::Update;

const NEAR_ENOUGH: Fx = fx!(0.125);
/// A marcher that may get there before its next turn is looked at this often.
const ARRIVAL_PERIOD: u32 = 2;
/// How far a crowd may carry a marcher between two turns.
const CARRIED: Fx = fx!(1);

/// A goal, or a body's own side of a goal that is blocked.
pub(crate) fn own_goal(body: &Body, goal: Vec2, ground: &Ground) -> Vec2 {
    let shore = ground.is_taken(goal).then(|| ground.own_side(body, goal)).flatten();
    shore.map_or(goal, Cell::centre)
}

pub(crate) fn set_off(body: &Body, mover: &mut Mover, goal: Vec2, ground: &Ground) {
    mover.go_to(own_goal(body, goal, ground));
}

/// Whether an agent that has been given its place is there, or as near as others let it.
#[inline]
fn has_settled(body: &Body, mover: &Mover, place: Vec2) -> bool {
    let reach = if mover.is_jostled() && mover.sees_goal() { body.radius() * 2 } else { Fx::ZERO };
    body.at().is_within(place, reach.max(NEAR_ENOUGH)) || mover.is_crowded_out(body)
}

impl Errand {
    /// The ticks until a marcher must be looked at again.
    #[inline]
    pub(crate) fn marchers_sleep(&self, id: Id, body: &Body, mover: &Mover, now: Tick) -> u32 {
        let near = match self.doing {
            Activity::March => Fx::from_int(self.approach.into()),
            _ => body.radius() * 2,
        };
        let is_near = mover.is_goal_near(body, near + CARRIED + mover.speed * MAX_SLEEP as i32);
        Stagger::of_batch(id).ticks_until_due(now, if is_near { ARRIVAL_PERIOD } else { MAX_SLEEP })
    }

    /// Looks at a marcher, and gives what its task must hear. All but `Near` end its march.
    #[inline]
    pub(crate) fn march(
        &mut self,
        body: &Body,
        mover: &mut Mover,
        ground: &Ground,
    ) -> Option<Update> {
        let Some(goal) = mover.goal() else {
            // The game stopped the mover. The order stands, so it is taken up again.
            self.clear(Duty::default());
            return None;
        };
        // Something has been built on the goal.
        if !mover.sees_goal()
            && ground.is_taken(goal)
            && let Some(shore) = ground.own_side(body, goal)
        {
            mover.go_to(shore.centre());
            return None;
        }
        if mover.is_cut_off() || mover.is_stuck() {
            Some(Update::CutOff)
        } else if mover.is_beside_goal() {
            Some(Update::Arrived)
        } else if self.doing == Activity::Settle {
            has_settled(body, mover, goal).then_some(Update::Arrived)
        } else {
            let is_near = mover.has_come_within(self.approach)
                || mover.sees_goal()
                    && body.at().is_within(goal, Fx::from_int(self.approach.into()));
            is_near.then_some(Update::Near)
        }
    }
}
