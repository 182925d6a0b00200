//! How the game is put together, and how a match starts and ends.

use std::num::NonZeroU16;

use instep::prelude::*;
use instep::{Error, Score};

use crate::arena::{Arena, CORNERS};
use crate::controls::Command;
use crate::fighters::{self, Fighter};
use crate::looks;
use crate::shots::{self, Shot};

pub const NAME: &str = "duel";
pub const ARENA: &str = "arena.toml";
/// Every speed and every wait in the game is made for this rate.
const TICK_RATE: NonZeroU16 = NonZeroU16::new(60).unwrap();

/// How many play.
pub struct Seats(pub u8);

pub fn game() -> Result<Game<Command>, Error> {
    Game::builder(NAME).module(DuelModule).outcome(outcome).build()
}

/// A Setup with the built-in arena.
pub fn setup(seed: u64, fighters: u8) -> Result<Setup, Error> {
    let arena = Text::new(ARENA, include_str!("../assets/arena.toml"))?;
    let setup = Setup::seeded(seed).with_tick_rate(TICK_RATE).with_text(ARENA, &arena);
    Ok(setup.with_setting("fighters", fighters))
}

struct DuelModule;

impl Module for DuelModule {
    fn key(&self) -> &str {
        NAME
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, setup: &Setup) -> Result<(), Error> {
        let seats = setup.setting("fighters")?.unwrap_or(2);
        if !(2..=4).contains(&seats) {
            return Err(Error::Invalid(format!("a duel has 2 to 4 fighters, not {seats}")));
        }
        builder.asset(Arena::parse(&setup.text(ARENA)?)?).asset(Seats(seats));
        builder.component::<Fighter>().component::<Shot>().on_start(enter);
        builder.looks(looks::show).scene(looks::describe);
        builder
            .score(score)
            .system(Phase::Input, fighters::obey)
            .system(Phase::Move, fighters::dash)
            .system(Phase::Move, fighters::run)
            .system(Phase::Move, shots::fly)
            .system(Phase::Resolve, shots::fire)
            .system(Phase::Resolve, shots::hit)
            .system(Phase::Cleanup, fighters::revive);
        Ok(())
    }
}

/// Fighters are never despawned, so each keeps its `Id` for the whole match.
fn enter(seats: Asset<Seats>, mut spawner: Spawner) {
    for (seat, corner) in (0..seats.0).zip(CORNERS) {
        spawner.spawn(Fighter::new(seat, corner));
    }
}

fn score(view: &View) -> Score {
    let Arena { downs_to_win, seconds, .. } = view.asset();
    let rule = format!(
        "The first to down others {downs_to_win} times wins, or whoever leads after {seconds} seconds."
    );
    let fighters: Vec<(Id, &Fighter)> = view.iter::<(Id, &Fighter)>().collect();
    Score::new(fighters.iter().map(|(id, it)| format!("player {} ({id})", it.seat)), rule)
        .row("downs", fighters.iter().map(|(_, it)| it.score))
        .row("shots fired", fighters.iter().map(|(_, it)| it.shots_fired))
}

fn outcome(view: &View) -> Option<String> {
    let arena = view.asset::<Arena>();
    let best = view.iter::<&Fighter>().map(|fighter| fighter.score).max()?;
    let last_tick = view.setup().ticks_in(u32::from(arena.seconds.get()) * 1000);
    if best < arena.downs_to_win.get() && view.tick().get() < last_tick {
        return None;
    }
    let mut leaders = view.iter::<&Fighter>().filter(|fighter| fighter.score == best);
    Some(match (leaders.next(), leaders.next()) {
        (Some(winner), None) => format!("player {} wins", winner.seat),
        _ => "a draw".to_owned(),
    })
}
