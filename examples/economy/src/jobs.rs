//! The template of every task that a player orders: what the game makes of its events.

use instep::orders::{ChaseAttack, MoveTo};
use instep::prelude::*;
use instep::tasks::{Bindings, OnEvent, Template};

use crate::mining::{Delivered, Gather};

pub struct Jobs;

/// The payload: whose task it is.
#[instep::component("employer")]
pub struct Employer {
    pub team: u8,
}

/// The lockstep variables, by team.
#[instep::singleton("treasury")]
#[derive(Default)]
pub struct Treasury {
    pub gold: [u32; 2],
    pub mined: [u32; 2],
}

impl Template for Jobs {
    const KEY: &'static str = "jobs";
    type Payload = Employer;

    fn bind(bindings: &mut Bindings<Self>) {
        bindings.variables::<Treasury>().on_event(bank).ignore::<MoveTo>().ignore::<ChaseAttack>();
    }
}

fn bank(
    call: &Sent<OnEvent<Jobs, Gather>>,
    employers: Query<&Employer>,
    mut treasury: SingleMut<Treasury>,
) {
    let Some(employer) = employers.get(call.task) else { return };
    let (team, Delivered(gold)) = (usize::from(employer.team), call.event);
    treasury.gold[team] = treasury.gold[team].saturating_add(gold.into());
    treasury.mined[team] = treasury.mined[team].saturating_add(gold.into());
}
