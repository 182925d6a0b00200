//! A prediction that is confirmed, one that times out, and a late joiner.
//!
//! Run it with `cargo run -p instep --example prediction`.

use std::error::Error;
use std::time::Duration;

use instep::breakables::{
    Bounds, BreakRules, Breakables, Breaker, Definitions, Gathered, Generation, Hit, Layout, Level,
    Notice, Trackers, Unit,
};
use instep::{Asset, Fx, Game, Id, Inputs, Peer, Phase, Player, Setup, Spawner, Text, Vec3};

const STONE: &str = r#"
highest = 2

[[response]]
name = "crack"
strength = 1
add = 1

[[response]]
name = "shatter"
strength = 5
level = 2
"#;

const GONE: Level = Level(2);
const PATIENCE: Duration = Duration::from_millis(500);

/// Stones a metre wide, numbered along each course from the ground up.
#[instep::component("wall")]
#[derive(Clone, PartialEq)]
struct Wall {
    width: u8,
    courses: u8,
}

impl Layout for Wall {
    fn count(&self) -> u32 {
        u32::from(self.width) * u32::from(self.courses)
    }

    fn bounds(&self, unit: Unit) -> Bounds {
        let (index, width) = (unit.0.cast_signed(), i32::from(self.width));
        let min = Vec3::from_ints(index % width, 0, index / width);
        Bounds { min, max: min + Vec3::from_ints(1, 1, 1) }
    }
}

fn stone_above(wall: &Wall, unit: Unit, level: Level, gathered: &mut Gathered) {
    if level == GONE {
        gathered.add(Unit(unit.0 + u32::from(wall.width)));
    }
}

#[instep::command("swing")]
struct Swing {
    wall: Id,
    unit: Unit,
    hit: Hit,
}

fn build_wall(definitions: Asset<Definitions<Wall>>, mut spawner: Spawner) {
    let wall = Wall { width: 3, courses: 2 };
    let stones = definitions.get("stone").and_then(|stone| stone.lay_out(&wall, Generation(0)));
    spawner.spawn((stones.expect("stone is defined, and the wall is small"), wall));
}

fn land_swings(swings: Inputs<Swing>, mut breaker: Breaker<Wall>) {
    for (_, swing) in swings.iter() {
        // A swing at a stone that is not there is a miss.
        let _ = breaker.hit(swing.wall, swing.unit, swing.hit);
    }
}

fn trackers(peer: &mut Peer<Swing>) -> &mut Trackers<Wall> {
    peer.watcher_mut().expect("every peer here has trackers").0
}

/// Shows a swing at once, and gives the command to send.
fn swing(
    peer: &mut Peer<Swing>,
    unit: Unit,
    strength: i32,
    now: Duration,
) -> Result<Swing, Box<dyn Error>> {
    let trackers = trackers(peer);
    let (wall, _) = trackers.iter().next().ok_or("there is no wall")?;
    let tracker = trackers.get_mut(wall).ok_or("there is no wall")?;
    let point = tracker.layout().bounds(unit).centre();
    let hit = Hit { point, strength: Fx::from_int(strength), ..Hit::default() };
    tracker.predict_hit(unit, hit, now + PATIENCE)?;
    Ok(Swing { wall, unit, hit })
}

/// The front end.
fn show(heading: &str, peer: &mut Peer<Swing>) {
    println!("{heading}");
    let trackers = trackers(peer);
    while let Some((wall, notice)) = trackers.next_notice() {
        match notice {
            Notice::Added => println!("  draw wall {wall}"),
            Notice::Removed => println!("  erase wall {wall}"),
            Notice::LevelChanged { unit, level, previous } => {
                println!("  stone {}: level {} -> {}", unit.0, previous.0, level.0);
            }
            Notice::OneShot(shot) => {
                let row = trackers.get(wall).zip(shot.response);
                let sound = row.and_then(|(tracker, row)| tracker.definition().response_name(row));
                println!("  play `{}` at stone {}", sound.unwrap_or("thud"), shot.unit.0);
            }
            _ => {}
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let game = Game::<Swing>::builder("prediction")
        .module(Breakables::new().define(
            "stone",
            "stone.toml",
            BreakRules::new().gather(stone_above),
        ))
        .component::<Wall>()
        .on_start(build_wall)
        .system(Phase::Input, land_swings)
        .build()?;
    let setup = Setup::seeded(1).with_text("stone.toml", &Text::new("stone.toml", STONE)?);
    let mut peer = Peer::new(game.start(setup)?);
    peer.watch(Trackers::<Wall>::new(&peer));
    show("The match starts.", &mut peer);

    let now = Duration::ZERO;
    let command = swing(&mut peer, Unit(0), 5, now)?;
    show("A hard swing shows at once, and the stone above falls too.", &mut peer);
    peer.step(&[(Player::new(0), command)])?;
    show("The Sim confirms it: there is nothing more to draw or play.", &mut peer);

    swing(&mut peer, Unit(1), 1, now)?;
    show("A light swing shows at once, but its command is lost.", &mut peer);
    peer.step(&[])?;
    trackers(&mut peer).expire(now + PATIENCE);
    show("It times out.", &mut peer);

    let mut joiner = Peer::new(game.restore(&peer.snapshot())?);
    joiner.watch(Trackers::<Wall>::new(&joiner));
    show("A late joiner sees the damage, and hears none of it.", &mut joiner);

    assert_eq!(peer.step(&[])?.hash, joiner.step(&[])?.hash);
    println!("Both have the hash {}.", peer.hash());
    Ok(())
}
