//! Space on its own, with no tasks and no trees.

mod ground;
mod maps;
mod rows;
mod work;

use instep_core::{
    Game, Id, Inputs, Phase, Player, Query, Setup, Sim, SingleMut, Spawner, Text, Vec2,
};
use instep_space::{Body, Footprint, Mover, Plots, Space, Terrain};

#[instep_core::command("command")]
enum Command {
    Build(Footprint),
    Claim(Footprint),
    Despawn(Id),
    Spawn(Body, Mover),
    Send(Vec2),
}

#[instep_core::singleton("claims")]
#[derive(Default)]
struct Claims(Vec<bool>);

fn obey(
    commands: Inputs<Command>,
    mut spawner: Spawner,
    mut plots: Plots,
    mut claims: SingleMut<Claims>,
    mut movers: Query<&mut Mover>,
) {
    for (_, command) in commands.iter() {
        match command {
            Command::Build(footprint) => _ = spawner.spawn(footprint.clone()),
            Command::Claim(footprint) => {
                claims.0.push(plots.claim(spawner.spawn(()), footprint.clone()))
            }
            Command::Despawn(id) => spawner.despawn(*id),
            Command::Spawn(body, mover) => _ = spawner.spawn((*body, *mover)),
            Command::Send(goal) => movers.for_each(|mover| mover.go_to(*goal)),
        }
    }
}

fn start(terrain: &Terrain) -> Sim<Command> {
    let game = Game::builder("yard")
        .module(Space::new("map"))
        .singleton::<Claims>()
        .system(Phase::Input, obey);
    game.build()
        .unwrap()
        .start(Setup::seeded(1).with_text("map", &Text::new("map", terrain.to_string()).unwrap()))
        .unwrap()
}

fn step(sim: &mut Sim<Command>, commands: impl IntoIterator<Item = Command>) {
    sim.step(&Vec::from_iter(commands.into_iter().map(|command| (Player::HOST, command)))).unwrap();
}
