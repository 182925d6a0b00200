//! Attack-move, hold, and what idle agents do.

use instep_core::{Angle, Draws, Fx, Random, Vec2, fx};
use instep_orders::{AttackMove, Formation, Guard, March, MoveTo, Patrol, Stance};
use instep_space::{Mover, Pace, Terrain};
use instep_task::Reason;

use super::army::*;

const DEFEND: Option<Stance> = Some(Stance::Defend { leash: 12 });
/// The leash, and what the post's cell and the last steps add.
const FARTHEST: Fx = fx!(13.7);

fn attack_move(x: i32, y: i32) -> Kind {
    Kind::AttackMove(AttackMove::new(at(x, y)))
}

fn walk_off(agent: u64, goal: Vec2) -> Deed {
    give([agent], Kind::MoveTo(MoveTo::new(goal)))
}

#[test]
fn an_attack_move_kills_what_it_meets_and_a_march_does_not() {
    let formations = [None, Some(Formation::LINE), Some(Formation::WEDGE)];
    sweep(&grid(&[1, 12], &BRAINS, &formations), |(count, brain, formation)| {
        let enemies = [enemy(at(30, 35), 5), enemy(at(32, 36), 5), enemy(at(50, 26), 5)];
        let recruits =
            [squad(Recruit { brain, ..recruit(at(10, 30)) }, count), enemies.to_vec()].concat();
        let (mut army, mut order) =
            (Army::new(&open(), recruits.clone()), AttackMove::new(at(70, 30)));
        order = formation.into_iter().fold(order, AttackMove::in_formation);
        army.step([give(1..=count, Kind::AttackMove(order))]);
        army.finish(1400, |_| {})?;
        require(army.count(1) == 0, "an enemy lives")?;
        require(
            army.places().iter().all(|place| place.is_within(at(70, 30), fx!(8))),
            army.places(),
        )?;
        army.stays_still()?;

        let mut army = Army::new(&open(), recruits);
        army.step([give(1..=count, Kind::March(March::new(at(70, 30))))]);
        army.finish(1400, |_| {})?;
        require((army.count(1) == 0) == (brain == Brain::Soldier), army.count(1))
    });
}

#[test]
fn repeating_an_order_neither_stops_nor_speeds_blows() {
    let kinds = [
        attack_move(60, 30),
        Kind::Patrol(Patrol::new([at(60, 30)])),
        Kind::Guard(Guard::new(id(3))),
        Kind::Hold,
        Kind::Stop,
    ];
    sweep(&grid(&[0, 1, 2, 3, 4], &[1, 2, 5, 7, 1000], &BRAINS[..2]), |(kind, period, brain)| {
        let striker = Recruit { brain, stance: DEFEND, ..recruit(at(30, 30)) };
        let mut army =
            Army::new(&open(), [striker, enemy(at(31, 30), u16::MAX), recruit(at(28, 30))]);
        for tick in 0..260 {
            army.step((tick % period == 0).then(|| give([1], kinds[kind].clone())));
        }
        require((10..=11).contains(&army.blows(1)), army.blows(1))
    });
}

#[test]
fn bait_lures_no_attack_move_beyond_its_leash() {
    sweep(&grid(&BRAINS[..2], &[50, 90, 140], &[SPEED, fx!(0.1)]), |(brain, degrees, speed)| {
        let (start, way) = (at(60, 20), Angle::from_degrees(Fx::from_int(degrees)).direction());
        let bait = Recruit { speed, ..enemy(start + way * 3, u16::MAX) };
        let mut army = Army::new(&open(), [Recruit { brain, ..recruit(start) }, bait]);
        army.step([walk_off(2, start + way * 70), give([1], attack_move(120, 20))]);
        let mut farthest = Fx::ZERO;
        army.finish(900, |army| farthest = farthest.max(army.place(1).y - start.y))?;
        require(fx!(4) < farthest && farthest < FARTHEST, farthest)
    });
}

#[test]
fn enemies_on_a_far_bank_hold_nobody_up() {
    let rows = (0..40).map(|y| if y == 12 || y == 13 { "W" } else { "." }.repeat(90) + "\n");
    let text = format!("type octile\nheight 40\nwidth 90\nmap\n{}", String::from_iter(rows));
    let map = Terrain::parse(&instep_core::Text::new("map", text).unwrap()).unwrap();
    let brains = [Brain::Obedient, Brain::Soldier, Brain::Hunter];
    sweep(&grid(&[1, 9], &[None, Some(Formation::BOX)], &brains), |(count, formation, brain)| {
        let enemies = (0..12).map(|n| enemy(at(12 + 5 * n, 11), 1));
        let recruits =
            squad(Recruit { brain, ..recruit(at(5, 17)) }, count).into_iter().chain(enemies);
        let mut army = Army::new(&map, recruits);
        let order =
            formation.into_iter().fold(AttackMove::new(at(80, 17)), AttackMove::in_formation);
        army.step([give(1..=count, Kind::AttackMove(order))]);
        // The walk alone takes 470 ticks.
        army.finish(560, |_| {}).map(drop)
    });
}

#[test]
fn an_idle_agent_defends_itself_and_returns_to_its_post() {
    sweep(&grid(&BRAINS, &[0, 100, 225], &[SPEED, fx!(0.5)]), |(brain, degrees, speed)| {
        let (post, way) = (at(64, 64), Angle::from_degrees(Fx::from_int(degrees)).direction());
        let guard = Recruit { brain, speed, stance: DEFEND, ..recruit(post) };
        let mut army =
            Army::new(&open(), [guard, Recruit { speed, ..enemy(post + way * 3, u16::MAX) }]);
        army.step([walk_off(2, post + way * 60)]);
        let mut farthest = Fx::ZERO;
        army.until(260, |army| {
            farthest = farthest.max(army.place(1).distance(post));
            false
        });
        require(fx!(3) < farthest && farthest < FARTHEST + speed, farthest)?;
        for _ in 0..3 {
            require(army.place(1).is_within(post, fx!(0.2)), army.place(1))?;
            army.step([Deed::Spawn(enemy(post - way * 7, 2))]);
            army.run(170);
            require(army.count(1) == 1, "an enemy lives")?;
        }
        army.stays_still()
    });
}

#[test]
fn an_order_takes_an_idle_agent_out_of_its_fight_at_once() {
    let kinds = [Kind::MoveTo(MoveTo::new(at(10, 30))), Kind::March(March::new(at(10, 30)))];
    for kind in kinds {
        let guard = Recruit { stance: DEFEND, ..recruit(at(30, 30)) };
        let mut army = Army::new(&open(), [guard, enemy(at(33, 30), u16::MAX)]);
        army.run(60);
        let (before, blows) = (army.place(1), army.blows(1));
        army.step([give([1], kind)]);
        assert!(blows > 0 && army.place(1).x < before.x - SPEED / 2);
        // Its new post is where the order ends.
        army.run(300);
        assert!(army.place(1).is_within(at(10, 30), fx!(0.2)) && army.blows(1) == blows);
        assert!(!army.0.get::<Mover>(id(1)).unwrap().has_goal());
    }
}

#[test]
fn one_who_holds_strikes_within_its_range_and_never_steps() {
    sweep(&grid(&BRAINS, &[fx!(0.6), fx!(4)], &[true, false]), |(brain, range, is_ordered)| {
        let stance = if is_ordered { DEFEND } else { Some(Stance::Hold) };
        let mut army =
            Army::new(&open(), [Recruit { brain, range, stance, ..recruit(at(30, 30)) }]);
        army.step(is_ordered.then(|| give([1], Kind::Hold)));
        let off = |metres: Fx| at(30, 30) + Vec2::new(range + metres, Fx::ZERO);
        army.step([Deed::Spawn(enemy(off(fx!(1.6)), 2))]);
        army.run(60);
        require(army.blows(1) == 0, "it strikes out of range")?;
        army.step([Deed::Spawn(enemy(off(fx!(0.7)), 2))]);
        army.run(80);
        require(army.blows(1) == 2 && army.place(1) == at(30, 30), (army.blows(1), army.place(1)))?;
        army.step([give([1], attack_move(50, 30))]);
        army.run(100);
        require(army.count(1) == 0, "it still holds")
    });
}

#[test]
fn an_agent_that_loses_a_part_leaves_its_task() {
    for loss in [Deed::RemoveOrders(id(1)), Deed::RemoveErrand(id(1)), Deed::Despawn(id(1))] {
        for ticks in [5, 60] {
            let mut army = Army::new(&open(), [recruit(at(10, 30)), enemy(at(22, 30), u16::MAX)]);
            let order = AttackMove::new(at(60, 30)).in_formation(Formation::BOX);
            army.step([give([1], Kind::AttackMove(order))]);
            army.run(ticks);
            army.step([loss.clone()]);
            army.run(2);
            assert_eq!(army.log().ends, [Reason::NoAgentsLeft], "after {ticks} ticks");
            assert!(army.0.get::<Pace>(id(1)).is_none_or(|pace| pace.speed() == SPEED));
        }
    }
}

#[test]
fn lower_ids_win_no_more_often() {
    let (mut wins, map) = ([0; 2], Terrain::from_fn(48, 32, |_| true));
    for seed in 0..std::env::var("INSTEP_SEEDS").map_or(48, |seeds| seeds.parse().unwrap()) {
        let mut draws = Draws::seeded(seed);
        let count = 6 + u64::from(draws.below(30));
        let mut jitter = || draws.between(-Fx::HALF, Fx::HALF);
        let west = squad(Recruit { health: 3, ..recruit(at(10, 15)) }, count);
        let west = Vec::from_iter(
            west.into_iter()
                .map(|one| Recruit { at: one.at + Vec2::new(jitter(), jitter()), ..one }),
        );
        let mirror = |point: Vec2| Vec2::from_ints(48, 32) - point;
        let east = west.iter().map(|one| Recruit { at: mirror(one.at), team: 1, ..*one });
        let mut army = Army::new(&map, west.iter().copied().chain(east));
        army.run(seed as u32 % 8);
        let formation = [None, Some(Formation::LINE), Some(Formation::WEDGE)][seed as usize % 3];
        let order = |goal| {
            Kind::AttackMove(
                formation.into_iter().fold(AttackMove::new(goal), AttackMove::in_formation),
            )
        };
        army.step([
            give(1..=count, order(at(37, 15))),
            give(count + 1..=2 * count, order(mirror(at(37, 15)))),
        ]);
        army.until(500, |army| army.count(0) == 0 || army.count(1) == 0);
        wins[0] += usize::from(army.count(0) > army.count(1));
        wins[1] += usize::from(army.count(0) < army.count(1));
    }
    // Three standard deviations of a fair coin.
    let decided = wins[0] + wins[1];
    println!("wins {wins:?}");
    assert!(decided >= 30 && wins[0].abs_diff(wins[1]).pow(2) <= 9 * decided, "{wins:?}");
}
