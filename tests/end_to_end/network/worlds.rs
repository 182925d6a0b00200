//! Turns of a siege that have broken other engines' sessions.

use instep::cli::App;
use instep::net::netsim::{Action, Netsim, Plan};
use instep::orders::Errand;
use instep::prelude::*;
use instep::replay::Verifier;
use instep::space::{Body, Footprint, Terrain};
use skirmish::{Command, Keep, Material, Options, Skirmish, Squad, Wall};

use crate::program::Folder;

/// An open field with one keep, which is team 0's, and on each side a soldier who breaks a gate at a blow.
fn field() -> Setup {
    let kinds = "[[kind]]\nname = 'one'\nshare = 1\ntree = 'Soldier'\nhealth = 10\nradius = 0.4\nspeed = 8\nsight = 1\n\
         weapon = { blow = 'heavy', damage = 250, range = 0.6, windup_msec = 50, cooldown_msec = 100 }";
    let map = Terrain::from_fn(80, 80, |_| true).to_string();
    skirmish::setup(None, None, &Options { agents: Some(2), map: None })
        .unwrap()
        .with_text("soldiers", &Text::new("kinds", kinds).unwrap())
        .with_text("map", &Text::new("map", map).unwrap())
}

fn view(session: &mut Netsim<Command>) -> &View {
    session.server().view().unwrap()
}

fn squads(view: &View, team: u8) -> Vec<Id> {
    view.iter::<(Id, &Squad)>().filter(|(_, squad)| squad.team == team).map(|(id, _)| id).collect()
}

#[track_caller]
fn wait_until(session: &mut Netsim<Command>, is_done: impl Fn(&View) -> bool) {
    while !is_done(view(session)) {
        let next = session.server().tick().get() + 1;
        assert!(next < 1000, "it never happened");
        session.run_until(next).unwrap();
    }
}

/// Kills all of team 1 at tick 30, in the middle of its tasks.
struct Plague;

impl Module for Plague {
    fn key(&self) -> &str {
        "plague"
    }

    fn build(
        &self,
        builder: &mut Builder,
        _: RulesVersion,
        _: &Setup,
    ) -> Result<(), instep::Error> {
        builder.system(
            Phase::Cleanup,
            |now: Now, mut squads: Query<&mut Squad>, mut spawner: Spawner| {
                for squad in squads.iter_mut().filter(|squad| squad.team == 1 && now.get() == 30) {
                    squad.members.drain(..).for_each(|soldier| spawner.despawn(soldier));
                }
            },
        );
        Ok(())
    }
}

#[test]
fn a_whole_team_dies_in_one_tick_and_the_replay_verifies_in_a_fresh_process() {
    const REPLAY: &str = "INSTEP_TEST_PLAGUE_REPLAY";
    let game = skirmish::game().unwrap().with_module(Plague).unwrap();
    if let Some(path) = std::env::var_os(REPLAY) {
        let verification = Verifier::new(&game).verify(std::fs::File::open(path).unwrap());
        return println!("{:?} {:?}", verification.verdict(), verification.last_good);
    }
    let setup = skirmish::setup(None, None, &Options { agents: Some(60), map: None }).unwrap();
    // The player of that team comes back to an empty field.
    let plan = Plan::new(2, 100).at(31, 1, Action::Rejoin);
    let mut session = Netsim::new(&game, setup, plan).unwrap().with_bots(Skirmish::bot);
    let mut alive_at = |tick| {
        session.run_until(tick).unwrap();
        view(&mut session).iter::<&Body>().filter(|body| body.team == 1).count()
    };
    assert!(alive_at(29) > 20 && alive_at(30) == 0);
    let (report, folder) = (session.run().unwrap(), Folder::new());
    assert!(
        report.is_in_agreement() && report.desyncs.is_empty() && report.finishers().count() == 2
    );

    folder.write("a.replay", &report.replay);
    let mut this_test = std::process::Command::new(std::env::current_exe().unwrap());
    this_test.args(["a_whole_team_dies_in_one_tick_and_the_replay", "--nocapture"]);
    let said = this_test.env(REPLAY, folder.path("a.replay")).output().unwrap().stdout;
    let verdict = format!("Verified {:?}", Some((report.tick, report.hash)));
    assert!(String::from_utf8(said).unwrap().contains(&verdict));
}

#[test]
fn one_who_joins_after_a_wall_was_broken_and_rebuilt_finds_the_same_routes() {
    let mut plan = Plan::new(2, 2000).at(1999, 2, Action::Join);
    plan.spectators = 1;
    let mut session = Netsim::new(&skirmish::game().unwrap(), field(), plan).unwrap();
    session.run_until(5).unwrap();
    let start = view(&mut session);
    let wall =
        start.iter::<(Id, &Wall)>().find(|(_, wall)| wall.material == Material::Gate).unwrap().0;
    let (squads, centre) = (squads(start, 1), start.iter::<&Keep>().next().unwrap().centre);
    let standing = |view: &View| view.get::<Footprint>(wall).unwrap().blocked().count();
    let whole = standing(start);
    let place = |view: &View| view.iter::<&Body>().find(|body| body.team == 1).unwrap().at();
    let home = place(start);

    session.submit(1, &Command::Attack { squads: squads.clone(), target: wall }).unwrap();
    wait_until(&mut session, |view| standing(view) < whole);
    // A route goes through the breach, and is then given up.
    session.submit(1, &Command::March { squads: squads.clone(), goal: centre }).unwrap();
    wait_until(&mut session, |view| view.iter::<&Errand>().any(Errand::is_marching));
    session.submit(1, &Command::March { squads: squads.clone(), goal: home }).unwrap();
    wait_until(&mut session, |view| (place(view) - home).length() < fx!(2));
    session.submit(0, &Command::Rebuild { wall }).unwrap();
    wait_until(&mut session, |view| standing(view) == whole);

    session.act(2, Action::Join);
    session.run_for(std::time::Duration::from_secs(1)).unwrap();
    let beyond = centre + (centre - home);
    let goal = Vec2::new(beyond.x.clamp(fx!(2), fx!(78)), beyond.y.clamp(fx!(2), fx!(78)));
    session.submit(1, &Command::March { squads, goal }).unwrap();
    wait_until(&mut session, |view| (place(view) - goal).length() < fx!(2));
    session.server().end();
    let report = session.run().unwrap();
    assert!(
        report.is_in_agreement() && report.desyncs.is_empty() && report.finishers().count() == 3
    );
}
