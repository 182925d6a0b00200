//! A player that circles the nearest enemy, leads its shots, and sometimes dashes through one.

use instep::Draws;
use instep::prelude::*;

use crate::arena::Arena;
use crate::controls::{Command, Controls, Heading};
use crate::fighters::Fighter;
use crate::shots::{self, Shot};

/// It changes its controls about as often as a person does.
const THINK_TICKS: u32 = 6;
const CIRCLE_TICKS: u32 = 90;
const RANGE: Fx = fx!(7);

pub fn commands(view: &View, seat: u8) -> Vec<Command> {
    let now = view.tick().get();
    let fighters: Vec<_> = view.iter::<(Id, &Fighter)>().filter(|(_, it)| it.is_up()).collect();
    let is_due = now % THINK_TICKS == u32::from(seat) % THINK_TICKS;
    let Some(&(id, me)) = fighters.iter().find(|(_, it)| is_due && it.seat == seat) else {
        return Vec::new();
    };
    let draws = Draws::seeded(view.setup().seed()).keyed(seat.into());
    let mut whim = draws.purpose("whim").keyed(now.into());
    let is_clockwise = draws.keyed((now / CIRCLE_TICKS).into()).chance(Fx::HALF);
    let enemies = fighters.iter().filter(|(other, _)| *other != id);
    let controls = match enemies.min_by_key(|(_, enemy)| enemy.at.distance(me.at)) {
        Some((_, enemy)) => engage(view.asset(), me, enemy, is_clockwise, &mut whim),
        None => Controls { aim: me.controls.aim, ..Controls::default() },
    };
    let is_threat =
        |shot: &Shot| shot.owner != id && (shot.at + shot.velocity * 6).is_within(me.at, Fx::ONE);
    let is_dodging = view.iter::<&Shot>().any(is_threat) && whim.chance(Fx::HALF);
    let dash = (is_dodging && view.tick() >= me.dash_ready).then_some(Command::Dash);
    controls.change_from(me.controls).into_iter().chain(dash).collect()
}

fn engage(
    arena: &Arena,
    me: &Fighter,
    enemy: &Fighter,
    is_clockwise: bool,
    whim: &mut Draws,
) -> Controls {
    let (toward, distance) = (enemy.at - me.at, enemy.at.distance(me.at));
    let is_in_sight = (1..32).all(|step| !arena.is_solid(me.at + toward * Fx::ratio(step, 32)));
    // In 256ths of a turn from straight at the enemy.
    let turn: i8 = match distance {
        _ if distance > RANGE || !is_in_sight => 32,
        _ if distance < RANGE / 2 => 96,
        _ => 64,
    };
    let way = Heading::of(toward).0.wrapping_add_signed(if is_clockwise { -turn } else { turn });
    let lead = enemy.velocity * (distance / shots::SPEED * whim.between(Fx::ZERO, Fx::ONE));
    Controls {
        // Eight ways, as on a keyboard.
        steer: Some(Heading(way.wrapping_add(16) & !31)),
        aim: if is_in_sight { Heading::of(toward + lead) } else { me.controls.aim },
        is_firing: is_in_sight,
    }
}
