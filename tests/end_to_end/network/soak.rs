//! One seed of the soak: a siege on a bad network, in which peers die, come back, are corrupted
//! and lie about their sums. The tests run a few seeds, and `just soak` a thousand.

use std::time::Duration;

use instep::cli::App;
use instep::net::Mode;
use instep::net::difference::MAX_PARTS;
use instep::net::netsim::{Action, Netsim, Plan, Report};
use instep::replay::Evidence;
use instep::{Draws, Id, Player, Random, Snapshot, View};
use skirmish::{Command, Options, Skirmish};

const AGENTS: u32 = 300;
const TICKS: u32 = 900;
const PLAYERS: u8 = 8;
const SPECTATORS: u16 = 4;
/// The bots stop here, so that every command has time to run.
const LAST_COMMAND_TICK: u32 = 780;
/// The kind of the message that has a peer's sums.
const SUMS: u8 = 17;

/// The siege's bots give a command now and then, and only in two seats. So every seat also gives
/// numbered commands, which the game refuses and the replay keeps.
fn bots() -> impl FnMut(&View, Player) -> Vec<Command> {
    let mut given = 1 << 32;
    move |view, player| {
        given += 1;
        let numbered =
            Id::new(given).filter(|_| given % 3 == 0).map(|wall| Command::Rebuild { wall });
        let commands = Skirmish::bot(view, player).into_iter().chain(numbered);
        commands.filter(|_| view.tick().get() <= LAST_COMMAND_TICK).collect()
    }
}

/// Has a peer's sums be false, too many, too few, or never come.
fn lie(mut draws: Draws) -> impl FnMut(Vec<u8>) -> Vec<Vec<u8>> {
    move |message| {
        // The kind and the tick come first, and then the count.
        let Some((opening, sums)) = message.split_at_checked(9).filter(|_| message[0] == SUMS)
        else {
            return vec![message];
        };
        let mut sums: Vec<_> =
            sums.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).collect();
        match draws.below(6) {
            0 => sums.iter_mut().for_each(|sum| *sum = draws.bits() as u32),
            1 => sums.iter_mut().for_each(|sum| *sum ^= u32::from(draws.below(8) == 0)),
            2 => sums.resize(draws.below(MAX_PARTS as u32) as usize, 0),
            3 => sums.truncate(draws.below(sums.len() as u32 + 1) as usize),
            4 => sums.clear(),
            _ => return Vec::new(),
        }
        let words = [sums.len() as u32].into_iter().chain(sums).flat_map(u32::to_le_bytes);
        vec![opening[..5].iter().copied().chain(words).collect()]
    }
}

/// Also gives the peers that are corrupted and otherwise left alone. The second is to lie.
fn plan(seed: u64, draws: &mut Draws) -> (Plan, [usize; 2]) {
    let mut plan = Plan::new(PLAYERS, TICKS);
    (plan.seed, plan.spectators) = (seed, SPECTATORS);
    plan.conditions.round_trip = Duration::from_millis(40)..=Duration::from_millis(300);
    (plan.conditions.jitter, plan.conditions.loss) = (Duration::from_millis(30), 0.05);
    plan.server.mode = if seed % 5 == 4 { Mode::Relay } else { Mode::Authority };
    // A state this small would otherwise travel whole.
    match seed % 4 {
        0 | 1 => plan.server.small_state_bytes = 0,
        2 => {}
        _ => plan.server.repairs_by_difference = false,
    }
    plan.server.counters_from = u32::MAX - draws.below(2) * draws.below(200);
    let mut peers: Vec<usize> = (0..usize::from(PLAYERS) + usize::from(SPECTATORS)).collect();
    draws.shuffle(&mut peers);
    for (&peer, away) in peers.iter().zip([Action::Drop, Action::Drop, Action::Cut, Action::Leave])
    {
        let tick = 20 + draws.below(400);
        plan = plan.at(tick, peer, away).at(tick + 1 + draws.below(300), peer, Action::Rejoin);
        // This one is corrupted just as it goes.
        if peer == peers[draws.below(4) as usize] {
            plan = plan.at(tick - draws.below(12), peer, Action::Corrupt);
        }
    }
    let partition = Action::Partition(Duration::from_millis(draws.below(12_000).into()));
    let plan = plan
        .at(1 + draws.below(600), peers[4], Action::Join)
        .at(20 + draws.below(400), peers[5], partition)
        .at(40 + draws.below(300), peers[6], Action::Corrupt)
        .at(500 + draws.below(401), peers[6], Action::Corrupt)
        .at(40 + draws.below(861), peers[7], Action::Corrupt);
    (plan, [peers[6], peers[7]])
}

/// Plays one seed.
///
/// # Errors
/// What did not hold.
pub(crate) fn soak(seed: u64) -> Result<Report, String> {
    let (plan, corrupted) = plan(seed, &mut Draws::seeded(seed).purpose("soak"));
    let is_relay = plan.server.mode == Mode::Relay;
    let play = || {
        let setup =
            skirmish::setup(None, Some(seed), &Options { agents: Some(AGENTS), map: None })?;
        let mut session = Netsim::new(&skirmish::game()?, setup, plan)?;
        session.tamper(corrupted[1], lie(Draws::seeded(seed).purpose("lies")));
        session.with_bots(bots()).with_drill(Skirmish::drill).run()
    };
    let report = play().map_err(|error| error.to_string())?;
    let require = |holds: bool, what: &str| {
        let Report { peers, corruptions, commands, .. } = &report;
        let desyncs: Vec<_> =
            report.desyncs.iter().map(|desync| (desync.peer, desync.tick)).collect();
        holds
            .then_some(())
            .ok_or_else(|| format!("{what}\n{peers:?}\n{corruptions:?}\n{desyncs:?}\n{commands:?}"))
    };
    require(report.is_in_agreement() && report.tick.get() == TICKS, "they do not agree")?;
    require(report.finishers().count() == report.peers.len(), "a peer did not finish")?;
    require(report.commands.unfinished == 0 && report.commands.run > 1000, "commands did not run")?;
    require(report.stalled_ticks == 0, "a tick stalled")?;
    for desync in &report.desyncs {
        let has_cause = report
            .corruptions
            .iter()
            .any(|cause| (cause.peer, cause.tick) == (desync.peer, desync.tick));
        require(has_cause, "a healthy peer was called desynced")?;
    }
    let causes = || report.corruptions.iter().filter(|cause| corrupted.contains(&cause.peer));
    require(causes().count() == 3, "a drill did not happen")?;
    for cause in causes() {
        let desync = report
            .desyncs
            .iter()
            .find(|desync| (desync.peer, desync.tick) == (cause.peer, cause.tick));
        let evidence =
            desync.and_then(|desync| Evidence::from_bytes(desync.evidence.as_ref()?).ok());
        let is_caught = evidence.is_some_and(|evidence| {
            let [right, wrong] = evidence.sides.map(|side| side.snapshot);
            // A relay's witness can be lost while it uploads.
            let is_one_field = |right: Snapshot, wrong: &Snapshot| {
                right.diff(wrong).is_ok_and(|differences| differences.len() == 1)
            };
            evidence.tick == cause.tick
                && wrong.is_some_and(|wrong| right.map_or(is_relay, |it| is_one_field(it, &wrong)))
        });
        require(is_caught, "a corruption left no evidence of its tick")?;
    }
    Ok(report)
}
