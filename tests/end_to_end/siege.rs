//! The sample game's own rules: its trees, its walls and its commands.

use instep::breakables::{Breakable, Level, Unit};
use instep::cli::App;
use instep::orders::Errand;
use instep::prelude::*;
use instep::space::{Body, Footprint, Mover};
use instep::tasks::Orders;
use instep::trees::{Forest, Mind};
use instep::{Draws, Rejected, Text};
use skirmish::{Command, Material, Options, Skirmish, Soldier, Squad, Tally, Wall};

use crate::program::{Folder, repository};

/// One soldier of a kind on each side, on an open field with one keep, which is team 0's.
struct Duel {
    sim: Sim<Command>,
    soldiers: [Id; 2],
}

impl Duel {
    fn new(tree: &str, blow: &str, damage: u16) -> Duel {
        let kinds = format!(
            "[[kind]]\nname = 'one'\nshare = 1\ntree = '{tree}'\nhealth = 1000\nradius = 0.4\nspeed = 4\nsight = 6\n\
             weapon = {{ blow = '{blow}', damage = {damage}, range = 0.6, windup_msec = 50, cooldown_msec = 100 }}"
        );
        let map = instep::space::Terrain::from_fn(80, 80, |_| true).to_string();
        let setup = skirmish::setup(None, None, &Options { agents: Some(2), map: None }).unwrap();
        let setup = setup
            .with_text("soldiers", &Text::new("kinds", kinds).unwrap())
            .with_text("map", &Text::new("map", map).unwrap());
        let sim = skirmish::game().unwrap().start(setup).unwrap();
        let soldiers = [0, 1]
            .map(|team| sim.iter::<(Id, &Body)>().find(|(_, body)| body.team == team).unwrap().0);
        Duel { sim, soldiers }
    }

    fn set(&mut self, team: usize, fields: &[(&str, &str)]) {
        let mut snapshot = self.sim.snapshot();
        fields.iter().for_each(|(path, value)| {
            snapshot.set(Some(self.soldiers[team]), path, value).unwrap()
        });
        self.sim = self.sim.restore(&snapshot).unwrap();
    }

    /// Puts team 1's soldier this far from team 0's, and roots it there.
    fn bring_rival(&mut self, metres: Fx) {
        let at = self.get::<Body>(0).at() + Vec2::new(Fx::ZERO, metres);
        self.set(
            1,
            &[
                ("body.at.x", &at.x.to_string()),
                ("body.at.y", &at.y.to_string()),
                ("mover.speed", "0"),
            ],
        );
    }

    fn get<C: instep::Component>(&self, team: usize) -> &C {
        self.sim.get(self.soldiers[team]).unwrap()
    }

    fn squads(&self, team: usize) -> Vec<Id> {
        vec![self.get::<Soldier>(team).squad]
    }

    fn give(&mut self, seat: u8, command: Command) {
        self.sim.step(&[(Player::new(seat), command)]).unwrap();
    }

    fn wait(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| _ = self.sim.step(&[]).unwrap());
    }

    /// Team 0's soldier's running leaf.
    fn doing(&self) -> Option<&str> {
        self.sim.asset::<Forest>().running(self.get(0)).last().copied()
    }

    #[track_caller]
    fn wait_until(&mut self, most_ticks: u32, is_done: impl Fn(&Duel) -> bool) -> u32 {
        (1..=most_ticks)
            .find(|_| self.sim.step(&[]).is_ok() && is_done(self))
            .expect("it never happened")
    }

    /// Sets team 1's soldier on a wall, until some unit of it has risen.
    fn attack(&mut self, material: Material, ticks: u32) -> Id {
        let target =
            self.sim.iter::<(Id, &Wall)>().find(|(_, wall)| wall.material == material).unwrap().0;
        self.give(1, Command::Attack { squads: self.squads(1), target });
        (0..ticks)
            .take_while(|_| {
                self.sim.step(&[]).is_ok() && self.levels(target).iter().all(|&level| level == 0)
            })
            .count();
        target
    }

    fn levels(&self, wall: Id) -> Vec<u8> {
        self.sim.get::<Breakable>(wall).unwrap().levels().map(|(_, level)| level.0).collect()
    }
}

#[test]
fn a_fight_takes_over_from_a_march_which_then_resumes() {
    let mut duel = Duel::new("Soldier", "light", 0);
    duel.give(0, Command::March { squads: duel.squads(0), goal: Vec2::from_ints(75, 5) });
    duel.wait_until(3, |duel| duel.get::<Errand>(0).is_marching());
    let task = duel.get::<Orders>(0).ordered();
    duel.bring_rival(fx!(3));
    duel.wait_until(9, |duel| duel.doing() == Some("Engage"));
    assert_eq!(duel.get::<Errand>(0).target(), Some(duel.soldiers[1]));
    duel.bring_rival(fx!(30));
    duel.wait_until(9, |duel| duel.doing() == Some("FollowTask"));
    assert_eq!(
        (duel.get::<Orders>(0).ordered(), duel.get::<Errand>(0).is_marching()),
        (task, true)
    );
}

#[test]
fn a_wounded_soldier_flees_only_from_a_rival_who_stays_near() {
    let mut duel = Duel::new("Soldier", "light", 0);
    duel.set(0, &[("soldier.health", "10"), ("mover.speed", "0")]);
    duel.bring_rival(fx!(2));
    duel.wait_until(9, |duel| duel.doing() == Some("Engage"));
    duel.bring_rival(fx!(5));
    assert!(
        (0..30).all(|_| duel.sim.step(&[]).is_ok() && duel.doing() == Some("Engage")),
        "one look is a flicker"
    );
    duel.bring_rival(fx!(2));
    assert!(duel.wait_until(20, |duel| duel.doing() == Some("Flee")) > 10);
    assert_eq!(
        duel.get::<Mover>(0).goal(),
        duel.sim.get::<Squad>(duel.squads(0)[0]).map(|squad| squad.rally)
    );
}

#[test]
fn danger_breaks_off_a_cast_which_later_resumes_from_the_blackboard() {
    let mut duel = Duel::new("Healer", "light", 0);
    let progress =
        |duel: &Duel| duel.sim.asset::<Forest>().variable::<u32>(duel.get::<Mind>(0), "cast");
    duel.set(0, &[("soldier.health", "10"), ("mover.speed", "0")]);
    duel.bring_rival(fx!(5));
    duel.wait_until(9, |duel| duel.doing() == Some("Cast"));
    duel.wait(20);
    duel.bring_rival(fx!(2));
    let done = 20 + duel.wait_until(12, |duel| duel.doing() == Some("Flee"));
    assert_eq!((progress(&duel), duel.get::<Soldier>(0).health), (Some(done), 10));

    duel.bring_rival(fx!(5));
    duel.wait_until(9, |duel| duel.doing() == Some("Cast"));
    assert_eq!(1 + duel.wait_until(60, |duel| duel.get::<Soldier>(0).health == 35), 60 - done);
    assert_eq!(progress(&duel), None);
}

#[test]
fn upper_courses_fall_with_their_stone_and_a_rebuild_starts_a_new_generation() {
    let mut duel = Duel::new("Soldier", "heavy", 9);
    let wall = duel.attack(Material::Stone, 400);
    duel.wait_until(60, |duel| duel.sim.single::<Tally>().units_broken > 0);
    let levels = duel.levels(wall);
    let along = levels.iter().position(|&level| level == 40).unwrap();
    assert_eq!([levels[along + 8], levels[along + 16]], [40, 40]);
    let standing = |duel: &Duel| duel.sim.get::<Footprint>(wall).unwrap().blocked().count();
    assert_eq!((duel.sim.single::<Tally>().units_broken, standing(&duel)), (3, 7));

    duel.give(0, Command::Rebuild { wall });
    let rebuilt = duel.sim.get::<Breakable>(wall).unwrap();
    assert_eq!(
        (rebuilt.generation().0, rebuilt.level(Unit(along as u32)), standing(&duel)),
        (1, Some(Level::INTACT), 8)
    );
}

#[test]
fn only_heavy_blows_harm_the_gate() {
    for (blow, level) in [("light", 0), ("heavy", 1)] {
        let mut duel = Duel::new("Soldier", blow, 50);
        let gate = duel.attack(Material::Gate, 400);
        assert_eq!(duel.levels(gate), [level; 8]);
        assert!(duel.sim.single::<skirmish::Assaults>().strikes > 0);
    }
}

#[test]
fn glass_cracks_outward_from_the_blow() {
    let mut duel = Duel::new("Soldier", "light", 15);
    let glass = duel.attack(Material::Glass, 400);
    assert_eq!(duel.levels(glass), [3, 1, 1, 1, 1, 1, 1, 0]);
}

#[test]
fn a_command_that_is_not_the_senders_to_give_is_rejected_and_changes_nothing() {
    let mut duel = Duel::new("Soldier", "light", 1);
    let (goal, wall) = (Vec2::from_ints(5, 5), duel.sim.iter::<(Id, &Wall)>().next().unwrap().0);
    for (command, reason) in [
        (Command::March { squads: duel.squads(0), goal }, "not the sender's"),
        (Command::March { squads: vec![duel.soldiers[1]], goal }, "not the sender's"),
        (Command::March { squads: duel.squads(1).repeat(65), goal }, "too many"),
        (Command::March { squads: duel.squads(1), goal: -goal }, "off the map"),
        (
            Command::Attack { squads: duel.squads(1), target: duel.soldiers[1] },
            "not the other team's",
        ),
        (Command::Rebuild { wall }, "not the sender's wall"),
    ] {
        let quiet = duel.sim.restore(&duel.sim.snapshot()).unwrap().step(&[]).unwrap().hash;
        duel.give(1, command);
        assert!(
            duel.sim.events::<Rejected>().any(|rejected| rejected.reason.contains(reason)),
            "{reason}"
        );
        assert_eq!(duel.sim.hash(), quiet);
    }
}

/// Each soldier's kind, as a snapshot shows it.
fn kinds_in(folder: &Folder, name: &str) -> Vec<String> {
    let snapshot = Snapshot::from_bytes(&folder.read(name)).unwrap();
    let kind = |id| snapshot.value(Some(id), "soldier.kind").map(|kind| kind.to_string());
    snapshot.entities().filter_map(|entity| kind(entity.id())).collect()
}

/// Writes `soldiers.toml` with these of its rows, in this order.
fn keep_kinds(folder: &Folder, rows: &[usize]) {
    let text = Folder::with_assets().text("soldiers.toml");
    let all = Vec::from_iter(text.split("[[kind]]").skip(1));
    folder.write(
        "soldiers.toml",
        String::from_iter(rows.iter().flat_map(|&row| ["[[kind]]", all[row]])),
    );
}

#[test]
fn an_upgrade_to_a_reordered_table_keeps_each_soldiers_kind() {
    const NAMES: [&str; 4] = ["swordsman", "archer", "sapper", "healer"];
    let folder = Folder::with_assets();
    folder.json("run siege.toml --agents 150 --ticks 30 --save new");
    folder.write(
        "released",
        std::fs::read(repository().join("tests/fixtures/format-1.snap")).unwrap(),
    );
    keep_kinds(&folder, &[3, 2, 0, 1]);

    // A save from 0.1 has only the rows' numbers.
    let name = |number: &String| NAMES[number.parse::<usize>().unwrap()].to_owned();
    let released = Vec::from_iter(kinds_in(&folder, "released").iter().map(name));
    for (save, before) in [("new", kinds_in(&folder, "new")), ("released", released)] {
        assert!(NAMES.iter().all(|name| before.iter().any(|kind| kind == name)), "{before:?}");
        folder.json(&format!("upgrade {save} siege.toml --agents 150 --save upgraded"));
        assert_eq!(kinds_in(&folder, "upgraded"), before, "{save}");
        folder.json("run --resume upgraded --ticks 820");
    }
}

#[test]
fn an_upgrade_that_drops_a_kind_is_refused_only_if_a_soldier_has_it() {
    let folder = Folder::with_assets();
    folder.json("run siege.toml --agents 150 --ticks 1 --save all");
    keep_kinds(&folder, &[1, 3]);
    folder.json("run siege.toml --agents 150 --ticks 1 --save some");
    keep_kinds(&folder, &[3, 0, 1]);
    let refused = folder.run("upgrade all siege.toml --agents 150 --save out");
    assert!(refused.code != 0 && refused.err.contains("`sapper`"), "{}", refused.err);
    assert!(!folder.path("out").exists());

    folder.json("upgrade some siege.toml --agents 150 --save wider");
    keep_kinds(&folder, &[3, 1]);
    folder.json("upgrade wider siege.toml --agents 150 --save out");
    assert_eq!(kinds_in(&folder, "out"), kinds_in(&folder, "some"));
}

#[test]
fn inspect_shows_a_soldiers_kind_by_name() {
    let folder = Folder::with_assets();
    keep_kinds(&folder, &[2]);
    folder.json("run siege.toml --agents 2 --ticks 1 --save save");
    let snapshot = Snapshot::from_bytes(&folder.read("save")).unwrap();
    let mut ids = snapshot.entities().map(|entity| entity.id());
    let soldier = ids.find(|&id| snapshot.value(Some(id), "soldier").is_some()).unwrap();
    let shown = folder.run(&format!("inspect save --id {} --json", soldier.get()));
    shown.expect(0, &[r#""kind":"sapper""#]);
}

#[test]
fn the_game_itself_knows_when_the_siege_is_decided() {
    let setup = skirmish::setup(None, None, &Options { agents: Some(2), map: None }).unwrap();
    let mut sim = skirmish::game().unwrap().start(setup.with_setting("ticks", 3)).unwrap();
    let mut outcome = || sim.step(&[]).map(|_| sim.outcome().map(|it| (it.text.clone(), it.tick)));
    let decided = Some(("a draw, 0 all".to_owned(), Some(Tick::new(3))));
    assert_eq!([(); 4].map(|()| outcome().unwrap()), [None, None, decided.clone(), decided]);
}

/// Each team's dead after 600 ticks of bots' play.
fn losses(agents: u32, seed: u64, rules: RulesVersion) -> [u64; 2] {
    let setup = skirmish::setup(None, Some(seed), &Options { agents: Some(agents), map: None });
    let setup = setup.unwrap().with_version("skirmish", rules);
    let mut sim = skirmish::game().unwrap().start(setup).unwrap();
    for _ in 0..600 {
        let of = |player| Skirmish::bot(&sim, player).into_iter().map(move |order| (player, order));
        let commands: Vec<_> = (0..2).map(Player::new).flat_map(of).collect();
        sim.step(&commands).unwrap();
    }
    sim.single::<Tally>().died
}

#[test]
fn both_teams_fight_in_every_small_siege() {
    let quiet = |rules| {
        let cases =
            [40, 100, 300].into_iter().flat_map(|agents| (1..5).map(move |seed| (agents, seed)));
        let is_quiet = |&(agents, seed): &(u32, u64)| {
            losses(agents, seed, rules).iter().any(|&died| died < u64::from(agents) / 20)
        };
        cases.filter(is_quiet).collect::<Vec<_>>()
    };
    assert_eq!(quiet(RulesVersion::new(2)), []);
    assert_ne!(quiet(RulesVersion::FIRST), []);
}

#[test]
fn no_command_faults_the_siege() {
    let setup = skirmish::setup(None, None, &Options { agents: Some(60), map: None }).unwrap();
    let (mut sim, mut draws) = (skirmish::game().unwrap().start(setup).unwrap(), Draws::seeded(1));
    let sides = [-Fx::MAX, -Fx::DELTA, Fx::ZERO, fx!(32), fx!(40), fx!(80) - Fx::DELTA, Fx::MAX];
    let mut accepted = 0;
    for _ in 0..600 {
        let ids = Vec::from_iter(sim.iter::<Id>().chain(Id::new(u64::MAX)));
        let (squad, team) = *draws.pick(&Vec::from_iter(sim.iter::<(Id, &Squad)>())).unwrap();
        let squads = vec![squad; *draws.pick(&[0, 1, 64]).unwrap()];
        let goal = Vec2::new(*draws.pick(&sides).unwrap(), *draws.pick(&sides).unwrap());
        let target = *draws.pick(&ids).unwrap();
        let commands = [
            Command::March { squads: squads.clone(), goal },
            Command::Attack { squads, target },
            Command::Rebuild { wall: target },
        ];
        let command = (Player::new(team.team), draws.pick(&commands).unwrap().clone());
        sim.step(&[command]).unwrap();
        accepted += 1 - sim.events::<Rejected>().len();
    }
    assert!((100..500).contains(&accepted), "{accepted}");
}
