//! Commands, handlers, despawn hooks and the stepper.

use instep_core::{
    Emit, Game, Input, Inputs, Leaving, Phase, Player, Query, Random, Rejected, Rng, Sent, Setup,
    Sim, SingleMut, Spawner,
};

use crate::{assert_says, start};

#[instep_core::command("bid")]
struct Bid(u32);

#[instep_core::singleton("log")]
#[derive(Default)]
struct Log(Vec<u32>);

#[instep_core::effect("ping")]
struct Ping(u32);

#[instep_core::effect("pong")]
struct Pong(u32);

fn auction() -> Sim<Bid> {
    fn record(bids: Inputs<Bid>, mut log: SingleMut<Log>, mut rng: Rng) {
        log.0.extend(
            bids.iter().map(|(_, bid)| if bid.0 == 0 { rng.below(u32::MAX) } else { bid.0 }),
        );
    }
    let game = Game::builder("auction").singleton::<Log>().system(Phase::Input, record);
    let game =
        game.validator(|_, _, bid: &Bid| if bid.0 < 100 { Ok(()) } else { Err("too high".into()) });
    game.build().unwrap().start(Setup::seeded(1)).unwrap()
}

#[test]
fn an_invalid_command_is_dropped_and_reported() {
    let (mut sim, player) = (auction(), Player::new(0));
    let mut overlong = sim.encode(player, &Bid(1)).unwrap().bytes().to_vec();
    overlong.push(0);
    let inputs = [
        Input::from_bytes(player, overlong),
        sim.encode(player, &Bid(100)).unwrap(),
        sim.encode(player, &Bid(5)).unwrap(),
        Input::from_bytes(player, Input::renew_salt(1).bytes().to_vec()),
        Input::from_bytes(player, Vec::new()),
    ];
    let hash = sim.step_inputs(&inputs).unwrap().hash;
    let rejected: Vec<_> = sim.events::<Rejected>().map(|rejected| rejected.index).collect();
    assert_eq!(rejected, [0, 1, 3, 4]);
    assert_eq!(hash, auction().step(&[(player, Bid(5))]).unwrap().hash);
    sim.step(&[]).unwrap();
    assert_eq!(sim.events::<Rejected>().len(), 0);
}

#[test]
fn a_renewed_salt_changes_draws_and_survives_a_restore() {
    let draw = |mut sim: Sim<Bid>| {
        sim.step(&[(Player::new(0), Bid(0))]).map(|_| sim.single::<Log>().0[0]).unwrap()
    };
    let (mut plain, mut salted) = (auction(), auction());
    plain.step(&[]).unwrap();
    salted.step_inputs(&[Input::renew_salt(5)]).unwrap();
    let restored = salted.restore(&salted.snapshot()).unwrap();
    let salted = draw(salted);
    assert_ne!(draw(plain), salted);
    assert_eq!(draw(restored), salted);
}

fn serve(mut pings: Emit<Ping>) {
    pings.send(Ping(100_000));
}

fn ping(ping: &Sent<Ping>, mut pongs: Emit<Pong>) {
    pongs.send(Pong(ping.0));
}

#[test]
fn handlers_drain_a_long_chain_without_recursion() {
    fn pong(pong: &Sent<Pong>, mut pings: Emit<Ping>, mut log: SingleMut<Log>) {
        log.0.push(pong.0);
        pong.0.checked_sub(1).into_iter().for_each(|left| pings.send(Ping(left)));
    }
    let mut sim = start(|b| {
        b.singleton::<Log>()
            .handler(Phase::Move, pong)
            .handler(Phase::Move, ping)
            .system(Phase::Move, serve)
    });
    sim.step(&[]).unwrap();
    assert!(sim.single::<Log>().0.iter().copied().eq((0..=100_000).rev()));
}

#[test]
fn a_chain_that_never_ends_is_a_fault() {
    fn echo(_: &Sent<Ping>, mut pings: Emit<Ping>) {
        pings.send(Ping(0));
    }
    assert_says(
        start(|b| b.system(Phase::Input, serve).handler(Phase::Move, echo)).step(&[]),
        &["`test/echo`", "has not ended"],
    );
}

#[test]
fn a_despawn_hook_sees_each_entity_once_and_whole() {
    #[instep_core::component("coin")]
    struct Coin(u32);
    fn flip(mut spawner: Spawner) {
        let ids = [1, 2, 3].map(|value| spawner.spawn(Coin(value)));
        [ids[2], ids[0], ids[2]].into_iter().for_each(|id| spawner.despawn(id));
    }
    fn note(leaving: Leaving, coins: Query<&Coin>, mut log: SingleMut<Log>) {
        log.0.extend(leaving.iter().map(|id| coins.get(id).unwrap().0));
    }
    let mut sim = start(|b| {
        b.component::<Coin>().singleton::<Log>().system(Phase::Input, flip).before_despawn(note)
    });
    sim.step(&[]).unwrap();
    assert_eq!((sim.single::<Log>().0.as_slice(), sim.count::<Coin>()), (&[1, 3][..], 1));
}

#[test]
fn the_stepper_shows_each_system_and_what_is_pending() {
    let mut sim = start(|b| b.handler(Phase::Resolve, ping).system(Phase::Think, serve));
    let mut plain = sim.restore(&sim.snapshot()).unwrap();
    let mut stepper = sim.begin(&[]).unwrap();
    assert_eq!(stepper.run_next().unwrap().map(|system| system.name), Some("test/serve"));
    assert_eq!(
        stepper.pending().iter().map(|sent| (sent.key, sent.value.as_str())).collect::<Vec<_>>(),
        [("ping", "100000")]
    );
    assert_eq!(stepper.snapshot().hash(), plain.step(&[]).unwrap().hash);
    drop(stepper);
    assert_eq!(sim.hash(), plain.hash());
}

#[test]
fn a_command_that_names_neither_a_seat_nor_the_host_is_dropped() {
    #[instep_core::command("ally")]
    struct Ally(Player);

    let game = instep_core::Game::<Ally>::builder("allies").build().unwrap();
    let mut sim = game.start(instep_core::Setup::seeded(0)).unwrap();
    let inputs = [[255, 0], [0, 1], [254, 255], [255, 255]]
        .map(|[low, high]| Input::from_bytes(Player::new(0), vec![0, low, high]));
    sim.step_inputs(&inputs).unwrap();
    assert!(sim.events::<Rejected>().map(|rejected| rejected.index).eq([1, 2]));
}

#[test]
fn a_void_command_keeps_its_sender_and_place_and_does_nothing() {
    let mut sim = auction();
    let [first, second] = [1, 2].map(|bid| sim.encode(Player::new(4), &Bid(bid)).unwrap());
    assert!(first.voided().is_void() && !first.is_void());
    sim.step_inputs(&[first.voided(), second]).unwrap();
    let rejected: Vec<_> = sim
        .events::<Rejected>()
        .map(|one| (one.sender, one.index, one.reason.contains("void")))
        .collect();
    assert_eq!(
        (&sim.single::<Log>().0[..], &rejected[..]),
        (&[2][..], &[(Player::new(4), 0, true)][..])
    );
}
