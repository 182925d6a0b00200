//! Running, dashing, and coming back after being downed. Speeds are in metres a tick.

use instep::Presence;
use instep::prelude::*;

use crate::arena::{Arena, CORNERS};
use crate::controls::{Command, Controls};
use crate::events::Dashed;

pub const RADIUS: Fx = fx!(0.5);
pub const HEALTH: u8 = 3;
const RUN_SPEED: Fx = fx!(0.12);
/// Speed changes over some ticks, so a turn that a peer hears of late is a small error.
const ACCELERATION: Fx = fx!(0.015);
const DASH_SPEED: Fx = fx!(0.36);
const DASH_TICKS: u32 = 10;
const DASH_COOLDOWN_TICKS: u32 = 75;
/// A press that comes this early is kept until the dash is ready.
const DASH_BUFFER_TICKS: u32 = 6;
const SHIELD_TICKS: u32 = 45;

#[instep::component("fighter")]
#[derive(Clone, Debug, Default)]
pub struct Fighter {
    pub seat: u8,
    pub at: Vec2,
    pub velocity: Vec2,
    pub controls: Controls,
    /// With none left, it is out until `returns`.
    pub health: u8,
    pub returns: Tick,
    /// Shots pass through it before this tick.
    pub shielded_until: Tick,
    pub dash_wanted_until: Tick,
    pub dashing_until: Tick,
    pub dash_ready: Tick,
    pub gun_ready: Tick,
    pub shots_fired: u32,
    /// How many others it has downed.
    pub score: u16,
}

impl Fighter {
    pub fn new(seat: u8, at: Vec2) -> Fighter {
        Fighter { seat, at, health: HEALTH, ..Fighter::default() }
    }

    pub fn is_up(&self) -> bool {
        self.health > 0
    }

    pub fn can_be_hit(&self, now: Tick) -> bool {
        self.is_up() && now >= self.shielded_until
    }
}

pub fn obey(commands: Inputs<Command>, now: Now, mut fighters: Query<&mut Fighter>) {
    for fighter in fighters.iter_mut() {
        let player = Player::new(fighter.seat);
        for (_, command) in commands.iter().filter(|(sender, _)| *sender == player) {
            match *command {
                Command::Hold(controls) => fighter.controls = controls,
                Command::Dash => fighter.dash_wanted_until = *now + DASH_BUFFER_TICKS,
            }
        }
        // Or a player who has gone would run and fire for ever.
        if commands.presence().any(|(who, what)| who == player && what != Presence::Joined) {
            fighter.controls = Controls::default();
        }
    }
}

pub fn dash(now: Now, mut fighters: Query<(Id, &mut Fighter)>, mut dashed: Emit<Dashed>) {
    for (id, fighter) in fighters.iter_mut() {
        if fighter.is_up() && (fighter.dash_ready..fighter.dash_wanted_until).contains(&*now) {
            let Controls { steer, aim, .. } = fighter.controls;
            fighter.velocity = steer.unwrap_or(aim).times(DASH_SPEED);
            fighter.dashing_until = *now + DASH_TICKS;
            fighter.shielded_until = fighter.shielded_until.max(fighter.dashing_until);
            fighter.dash_ready = *now + DASH_COOLDOWN_TICKS;
            dashed.send(Dashed { fighter: id, at: fighter.at });
        }
    }
}

pub fn run(now: Now, arena: Asset<Arena>, mut fighters: Query<&mut Fighter>) {
    for fighter in fighters.iter_mut().filter(|fighter| fighter.is_up()) {
        if *now >= fighter.dashing_until {
            let wanted = fighter.controls.steer.map_or(Vec2::ZERO, |way| way.times(RUN_SPEED));
            let velocity = fighter.velocity.at_most(RUN_SPEED);
            fighter.velocity = velocity + (wanted - velocity).at_most(ACCELERATION);
        }
        fighter.at = arena.fit(fighter.at + fighter.velocity, RADIUS);
    }
}

/// Brings the downed back, each in the corner that is furthest from anyone.
pub fn revive(now: Now, mut fighters: Query<&mut Fighter>) {
    let is_due = |fighter: &Fighter| !fighter.is_up() && *now >= fighter.returns;
    if !fighters.iter_mut().any(|fighter| is_due(fighter)) {
        return;
    }
    let mut taken: Vec<Vec2> =
        fighters.iter_mut().filter(|it| it.is_up()).map(|it| it.at).collect();
    for fighter in fighters.iter_mut().filter(|fighter| is_due(fighter)) {
        let room = |corner: &Vec2| taken.iter().map(|at| at.distance(*corner)).min();
        fighter.at = CORNERS.into_iter().max_by_key(room).unwrap_or(fighter.at);
        (fighter.health, fighter.velocity) = (HEALTH, Vec2::ZERO);
        fighter.shielded_until = *now + SHIELD_TICKS;
        taken.push(fighter.at);
    }
}
