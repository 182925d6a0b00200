//! A small game whose state shows every command and every coming and going.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::ops::RangeInclusive;
use std::time::Duration;

use instep_core::engine::{decode, encode};
use instep_core::{
    Builder, Draws, Emit, Error, Game, Id, Inputs, Module, Now, Phase, Player, Presence, Query,
    Random, Rng, RulesVersion, Setup, SingleMut, Spawner, Tick, View,
};
use instep_net::netsim::{Netsim, Plan, Report};
use instep_net::protocol::ToServer;
use instep_net::{
    Client, ClientConfig, ClientEvent, FieldPath, Lane, Link, Mode, Pass, PredictionConfig, Reason,
    Server, ServerConfig,
};
use instep_replay::{Evidence, Playback, Replay, Verdict, Verifier};
use xxhash_rust::xxh3::xxh3_64_with_seed;

#[instep_core::command("call")]
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Call {
    Note(u32),
    Ballast(Vec<u8>),
    Panic,
    /// The validator divides by it.
    Share(u32),
    /// Spawns a [`Cloak`] that hides nothing.
    Hide,
    /// Spawns a walker that stands still at this place, which is not 0.
    Post(u32),
    /// The walker that is meant stands at this place.
    Poke(Id, u32),
}

#[instep_core::component("walker")]
pub(crate) struct Walker {
    at: u64,
    pace: u64,
}

#[instep_core::singleton("diary")]
#[derive(Default)]
pub(crate) struct Diary {
    /// The last few notes, each with its tick.
    pub(crate) notes: Vec<(u32, Player, u32)>,
    pub(crate) presence: Vec<(Player, Presence)>,
}

#[instep_core::event("news")]
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum News {
    /// A wrong guess at another player's commands changes the note before, and a drill the pace.
    Noted {
        note: u32,
        after: Option<u32>,
        pace: u64,
    },
    Poked {
        meant: u32,
        found: Option<u64>,
    },
}

#[instep_core::component("extra")]
struct Extra(u8);

const KEPT_NOTES: usize = 16;

/// An amount can move between its first word and its last, and the hash stays the same.
#[instep_core::component("cloak")]
struct Cloak([u64; 5]);

/// Each of the two words has the low half of its secret, so the hash multiplies its high half by zero.
pub(crate) fn cloak(amount: u32) -> [u64; 5] {
    let secret = |number: u64| {
        xxh3_64_with_seed(&number.to_le_bytes(), xxh3_64_with_seed(b"cloak", 0)) << 32 >> 32
    };
    let amount = u64::from(amount) << 32;
    [secret(4) + amount, 0, 0, 0, secret(8).wrapping_sub(amount)]
}

fn validate(_: &View, _: Player, call: &Call) -> Result<(), String> {
    match call {
        Call::Share(parts) if 100 / parts == 0 => Err("too many parts".to_owned()),
        _ => Ok(()),
    }
}

fn write(
    calls: Inputs<Call>,
    now: Now,
    mut diary: SingleMut<Diary>,
    walkers: Query<&Walker>,
    mut spawner: Spawner,
    mut news: Emit<News>,
) {
    let pace = Id::new(1).and_then(|first| walkers.get(first)).map_or(0, |first| first.pace);
    diary.presence.extend(calls.presence());
    for (player, call) in calls.iter() {
        match call {
            Call::Note(note) => {
                let after = diary.notes.last().map(|last| last.2);
                news.send(News::Noted { note: *note, after, pace });
                diary.notes.push((now.get(), player, *note));
            }
            Call::Ballast(_) | Call::Share(_) => {}
            Call::Hide => _ = spawner.spawn(Cloak(cloak(0))),
            Call::Post(place) => {
                // So that a drill changes which `Id` it gets.
                (0..pace % 2).for_each(|_| _ = spawner.spawn(Walker { at: 0, pace: 0 }));
                spawner.spawn(Walker { at: (*place).into(), pace: 0 });
            }
            Call::Poke(id, meant) => {
                news.send(News::Poked { meant: *meant, found: walkers.get(*id).map(|it| it.at) });
            }
            Call::Panic => panic!("as ordered"),
        }
    }
    let old = diary.notes.len().saturating_sub(KEPT_NOTES);
    diary.notes.drain(..old);
}

fn walk(mut walkers: Query<&mut Walker>, cloaks: Query<&Cloak>) {
    let hidden: u64 = cloaks.iter().map(|cloak| cloak.0[0] >> 32).sum();
    walkers.for_each(|walker| walker.at = walker.at.wrapping_add(walker.pace).wrapping_add(hidden));
}

fn limp(now: Now, mut walkers: Query<&mut Walker>) {
    walkers.for_each(|walker| walker.at ^= u64::from(now.get().is_multiple_of(20)));
}

fn trip(now: Now) {
    assert!(now.get() != 50, "this build trips");
}

struct Count(u32);

fn breed(count: instep_core::Asset<Count>, mut rng: Rng, mut spawner: Spawner) {
    for _ in 0..count.0 {
        spawner.spawn(Walker { at: rng.bits(), pace: rng.bits() });
    }
}

/// How a build departs from the right one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Herd {
    Sound,
    OlderRules,
    OtherSchema,
    /// It goes wrong at every twentieth tick.
    Limping,
    /// It panics at tick 50.
    Tripping,
}

impl Module for Herd {
    fn key(&self) -> &str {
        "herd"
    }

    fn versions(&self) -> RangeInclusive<RulesVersion> {
        RulesVersion::FIRST..=RulesVersion::new(if *self == Herd::OlderRules { 1 } else { 2 })
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, setup: &Setup) -> Result<(), Error> {
        builder.asset(Count(setup.setting("walkers")?.unwrap_or(0))).component::<Walker>();
        builder
            .component::<Cloak>()
            .singleton::<Diary>()
            .on_start(breed)
            .system(Phase::Input, write)
            .system(Phase::Move, walk);
        match self {
            Herd::OtherSchema => builder.component::<Extra>(),
            Herd::Limping => builder.system(Phase::Move, limp),
            Herd::Tripping => builder.system(Phase::Move, trip),
            _ => builder,
        };
        Ok(())
    }
}

impl Herd {
    pub(crate) fn game(self) -> Game<Call> {
        Game::builder("herd").module(self).validator(validate).build().unwrap()
    }
}

pub(crate) const MODES: [Mode; 2] = [Mode::Authority, Mode::Relay];

pub(crate) fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// Bytes that do not compress.
pub(crate) fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut draws = Draws::seeded(seed);
    (0..length).map(|_| draws.bits() as u8).collect()
}

pub(crate) fn setup(walkers: u32) -> Setup {
    Setup::seeded(7).with_setting("walkers", walkers)
}

pub(crate) fn drill(view: &View) -> Option<FieldPath> {
    view.iter::<Id>().next().map(|id| FieldPath::of_entity(id, "walker.pace"))
}

/// Pokes the walker that was posted last.
pub(crate) fn poke(view: &View) -> Option<Call> {
    let posts = view.iter::<(Id, &Walker)>().filter(|(_, it)| it.pace == 0 && it.at > 0);
    posts.last().map(|(id, post)| Call::Poke(id, post.at as u32))
}

/// Each tick's events in a plain run of the replay.
pub(crate) fn plain_run(report: &Report) -> BTreeMap<Tick, Vec<News>> {
    let replay = Replay::open(Cursor::new(&report.replay)).unwrap();
    let (mut playback, mut events) =
        (Playback::new(&Herd::Sound.game(), replay).unwrap(), BTreeMap::new());
    while playback.step().unwrap().is_some() {
        events.insert(playback.tick(), playback.events::<News>().cloned().collect());
    }
    events
}

/// Every round trip is 100 ms, and nothing else varies.
pub(crate) fn plan(mode: Mode, players: u8, last_tick: u32) -> Plan {
    let mut plan = Plan::new(players, last_tick);
    plan.server.mode = mode;
    (plan.conditions.round_trip, plan.conditions.jitter) = (ms(100)..=ms(100), Duration::ZERO);
    plan
}

pub(crate) fn predicting(mut plan: Plan, window: u32) -> Plan {
    plan.client.prediction = Some(PredictionConfig::new(window));
    plan
}

/// A session in which nobody gives a command unless the test does.
pub(crate) fn quiet(plan: Plan, walkers: u32) -> Netsim<Call> {
    Netsim::new(&Herd::Sound.game(), setup(walkers), plan).unwrap().with_drill(drill)
}

/// One in which every player gives a numbered note after each tick, until near the end.
pub(crate) fn chatty(plan: Plan, walkers: u32) -> Netsim<Call> {
    let (last, mut given) = (plan.server.last_tick.unwrap().get().saturating_sub(60), 0);
    quiet(plan, walkers).with_bots(move |view, _| {
        given += 1;
        Vec::from_iter((view.tick().get() < last).then_some(Call::Note(given)))
    })
}

pub(crate) fn diary(session: &mut Netsim<Call>, peer: usize) -> &Diary {
    session.client(peer).unwrap().peer().unwrap().single()
}

pub(crate) fn tick_of(session: &mut Netsim<Call>, peer: usize) -> u32 {
    session.client(peer).unwrap().peer().unwrap().tick().get()
}

/// Runs to the end, which must find everyone agreed, and a replay that verifies.
#[track_caller]
pub(crate) fn agreed(session: &mut Netsim<Call>) -> Report {
    let report = session.run().unwrap();
    assert!(report.is_in_agreement(), "{:?}\n{:?}", report.peers, report.commands);
    assert_eq!((report.stalled_ticks, report.commands.unfinished), (0, 0));
    assert_verifies(&report);
    report
}

#[track_caller]
pub(crate) fn assert_verifies(report: &Report) {
    let verification = Verifier::new(&Herd::Sound.game()).verify(&report.replay[..]);
    assert_eq!(verification.verdict(), Verdict::Verified, "{:?}", verification.error);
    assert_eq!(verification.last_good, Some((report.tick, report.hash)));
}

pub(crate) fn desyncs(report: &Report) -> Vec<(usize, u32)> {
    report.desyncs.iter().map(|desync| (desync.peer, desync.tick.get())).collect()
}

pub(crate) fn evidence(report: &Report, desync: usize) -> Evidence {
    Evidence::from_bytes(report.desyncs[desync].evidence.as_ref().unwrap()).unwrap()
}

/// The paths of the fields in which the two sides differ.
pub(crate) fn differing(evidence: &Evidence) -> Vec<String> {
    let [left, right] = evidence.sides.each_ref().map(|side| side.snapshot.as_ref().unwrap());
    left.diff(right).unwrap().into_iter().map(|difference| difference.path).collect()
}

#[track_caller]
pub(crate) fn assert_leads_up(evidence: &Evidence) {
    let played =
        Playback::at(&Herd::Sound.game(), evidence.replay().unwrap(), evidence.tick).unwrap();
    assert_eq!(played.hash(), evidence.sides[0].hash);
}

pub(crate) fn marks(report: &Report) -> Vec<(u32, String)> {
    let survey = Replay::open(Cursor::new(&report.replay)).unwrap().survey().unwrap();
    survey.marks.into_iter().map(|mark| (mark.tick.get(), mark.kind)).collect()
}

#[track_caller]
pub(crate) fn assert_told(report: &Report, peer: usize, reason: Reason, words: &str) {
    let farewell = report.peers[peer].farewell.as_ref().unwrap();
    assert!(farewell.reason == reason && farewell.text.contains(words), "{farewell:?}");
}

/// Has a peer send what `change` makes of each of its messages.
pub(crate) fn forge(
    session: &mut Netsim<Call>,
    peer: usize,
    mut change: impl FnMut(ToServer) -> Vec<ToServer> + 'static,
) {
    session.tamper(peer, move |bytes| change(decode(&bytes).unwrap()).iter().map(encode).collect());
}

/// A server and its clients, joined by nothing slower than a call.
pub(crate) struct Room {
    pub(crate) now: Duration,
    pub(crate) server: Server,
    pub(crate) clients: Vec<(Link, Client<Call>)>,
}

impl Room {
    pub(crate) fn new(config: ServerConfig) -> Room {
        let game = Herd::Sound.game();
        Room::of(Server::new(&game, game.start(setup(4)).unwrap(), config).unwrap())
    }

    pub(crate) fn of(server: Server) -> Room {
        Room { now: Duration::ZERO, server, clients: Vec::new() }
    }

    pub(crate) fn enter(&mut self, pass: Pass) -> &Client<Call> {
        self.admit(Client::new(&Herd::Sound.game(), ClientConfig::new(pass)))
    }

    pub(crate) fn admit(&mut self, mut client: Client<Call>) -> &Client<Call> {
        client.connect(self.now);
        self.clients.push((self.server.connect(self.now), client));
        self.exchange();
        &self.clients.last().unwrap().1
    }

    pub(crate) fn run_ticks(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.now += self.server.period();
            self.exchange();
        }
    }

    /// Lets everything happen that takes no time.
    pub(crate) fn exchange(&mut self) {
        let now = self.now;
        for lane in [Lane::Live, Lane::Bulk].repeat(4) {
            for (link, client) in &mut self.clients {
                std::iter::from_fn(|| client.poll_transmit(lane))
                    .for_each(|sent| self.server.receive(now, *link, &sent));
                self.server.advance(now);
                std::iter::from_fn(|| self.server.poll_transmit(*link, lane))
                    .for_each(|sent| client.receive(now, &sent));
                client.advance(now);
            }
        }
    }
}

/// Whether a client has had an event of some kind.
pub(crate) fn has_heard(
    session: &Netsim<Call>,
    peer: usize,
    is_it: impl Fn(&ClientEvent) -> bool,
) -> bool {
    session.client_events().iter().any(|(who, event)| *who == peer && is_it(event))
}

/// Waits for a background thread.
#[track_caller]
pub(crate) fn wait_until(mut is_done: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !is_done() {
        assert!(start.elapsed() < ms(60_000), "it never happened");
        std::thread::sleep(ms(1));
    }
}

/// For each of a seat's commands in the replay, whether it is void.
pub(crate) fn voids(report: &Report, seat: u8) -> Vec<bool> {
    let mut replay = Replay::open(Cursor::new(&report.replay)).unwrap();
    let inputs = replay.frames_from(Default::default()).flat_map(|frame| frame.unwrap().inputs);
    inputs.filter(|input| input.sender() == Player::new(seat)).map(|it| it.is_void()).collect()
}
