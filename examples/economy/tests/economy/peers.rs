//! Restores, resyncs and the network change nothing.

use economy::agents::Role;
use economy::app::Economy;
use economy::buildings::Factory;
use economy::commands::Command;
use economy::mirror::{Mirror, Model};
use economy::{rules, teams};
use instep::cli::App;
use instep::hunt::Hunt;
use instep::net::netsim::{Action, Netsim, Plan};
use instep::prelude::*;
use instep::space::Body;

use crate::{bots, start};

#[test]
fn the_hunter_finds_nothing() {
    Hunt::new(&rules::game().unwrap(), rules::setup(1).unwrap(), 1500)
        .with_bots(bots)
        .with_rebuilds_every(37.try_into().unwrap())
        .with_local_view(teams::TEAMS, Economy::local_view)
        .assert_clean();
}

#[test]
fn a_player_who_desyncs_is_repaired() {
    let plan = Plan::new(teams::TEAMS, 1200).at(900, 1, Action::Corrupt);
    let report = Netsim::new(&rules::game().unwrap(), rules::setup(1).unwrap(), plan)
        .unwrap()
        .with_bots(Economy::bot)
        .with_drill(Economy::drill)
        .run()
        .unwrap();
    assert!(report.is_in_agreement());
    assert_eq!(report.resyncs, 1);
}

/// A peer whose first recruit, and so whose next `Id`, has this role.
fn training(role: Role) -> Peer<Command> {
    let mut peer = Peer::new(start(1));
    peer.watch(Mirror::new(0, &peer));
    let factory = peer.iter::<(Id, &Factory)>().next().unwrap().0;
    peer.step(&[(Player::new(0), Command::Train { factory, role })]).unwrap();
    (0..70).for_each(|_| _ = peer.step(&[]).unwrap());
    peer
}

#[test]
fn the_mirror_survives_a_resync_that_gives_an_id_to_another_agent() {
    let (mut wrong, mut right) = (training(Role::Worker), training(Role::Soldier));
    let recruit = right.iter::<(Id, &Body)>().last().unwrap().0;
    assert_eq!(wrong.watcher::<Mirror>().unwrap().sprites[&recruit].model, Model::Worker);

    wrong.resync(&right.snapshot()).unwrap();
    assert_eq!(wrong.watcher::<Mirror>().unwrap().sprites[&recruit].model, Model::Soldier);
    assert_eq!(wrong.step(&[]).unwrap(), right.step(&[]).unwrap());
    assert_eq!(wrong.watcher::<Mirror>(), right.watcher::<Mirror>());
}

#[test]
fn fog_hides_the_other_team_from_the_mirror() {
    let peer = training(Role::Worker);
    let shown = peer.watcher::<Mirror>().unwrap().sprites.keys();
    assert_eq!(Vec::from_iter(shown.map(|&id| peer.get::<Body>(id).unwrap().team)), [0; 4]);
}
