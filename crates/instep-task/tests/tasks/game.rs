//! A game of workers and chores, and two templates that write down all that they hear.

use instep_core::{
    Game, GameBuilder, Id, Inputs, Name, Peer, Phase, Player, Query, Sent, Setup, SingleMut,
    Spawner, Vec2, View,
};
use instep_task::{
    Bindings, Charge, Duty, Heard, Local, LocalPart, NoPayload, OnEnd, OnEvent, OnTick, Order,
    Orders, Progress, Reason, TaskKind, TaskModule, Tasks, Template,
};

pub(crate) const WORKERS: u64 = 12;

/// Each agent works this many ticks, and is then released.
#[instep_core::component("chore")]
#[derive(Clone, Copy)]
pub(crate) struct Chore(pub(crate) u32);

impl TaskKind for Chore {
    /// The ticks worked.
    type Event = u32;
}

#[instep_core::component("worker")]
#[derive(Default)]
pub(crate) struct Worker {
    duty: Duty,
    worked: u32,
    pub(crate) charge: Charge,
}

#[instep_core::component("note")]
pub(crate) struct Note(pub(crate) u8);

#[instep_core::singleton("journal")]
#[derive(Default)]
pub(crate) struct Journal {
    pub(crate) calls: Vec<String>,
    pub(crate) last: Option<(Id, Reason, Name, Vec2)>,
}

#[instep_core::command("command")]
#[derive(Clone, Debug)]
pub(crate) enum Command {
    /// `note` 0 to 2 picks a template; 3 is one whose end starts another.
    Start {
        note: u8,
        ticks: u32,
        agents: Vec<Id>,
        queued: bool,
        timeout: Option<u32>,
    },
    Cancel(Id),
    Release(Id, Id),
    Despawn(Id),
    /// As a leaf would.
    StartOwn(Id, u32),
    HandBack(Id, Charge),
}

pub(crate) fn id(number: u64) -> Id {
    Id::new(number).unwrap()
}

pub(crate) fn start(note: u8, ticks: u32, agents: &[u64]) -> Command {
    Command::Start {
        note,
        ticks,
        agents: agents.iter().copied().map(id).collect(),
        queued: false,
        timeout: None,
    }
}

/// Binds everything, and has a local part with a hook.
pub(crate) struct Diligent;

/// Binds events and ends, and has a local part without a hook.
pub(crate) struct Terse;

/// Binds nothing.
pub(crate) struct Deaf;

#[derive(Default)]
pub(crate) struct Diary<const N: u8>(pub(crate) Vec<String>);

impl<const N: u8> LocalPart for Diary<N> {
    fn hear(&mut self, heard: &Heard<'_>, _: &View) {
        self.0.push(format!("{} {:?} {:?}", heard.task(), heard.event::<Chore>(), heard.end()));
    }

    fn discarded(&mut self, task: Id) {
        self.0.push(format!("{task} discarded"));
    }
}

fn on_event<T: Template>(call: &Sent<OnEvent<T, Chore>>, mut journal: SingleMut<Journal>) {
    journal.calls.push(format!("{} {} worked {}", call.task, call.agent.unwrap(), call.event));
}

fn on_end<T: Template>(
    call: &Sent<OnEnd<T, Chore>>,
    mut journal: SingleMut<Journal>,
    notes: Query<&Note>,
    mut tasks: Tasks,
) {
    journal.calls.push(format!("{} {:?}", call.task, call.reason));
    journal.last = Some((call.task, call.reason, Name::new(T::KEY), Vec2::ZERO));
    if notes.get(call.task).is_some_and(|note| note.0 == 3) {
        tasks.start::<Terse, _>(Order::new(Chore(1), []), Note(3));
    }
}

impl Template for Diligent {
    const KEY: &'static str = "diligent";
    type Payload = Note;

    fn bind(bindings: &mut Bindings<'_, Self>) {
        let on_tick = |call: &Sent<OnTick<Diligent, Chore>>, mut journal: SingleMut<Journal>| {
            journal.calls.push(format!("{} ticks", call.task))
        };
        bindings
            .variables::<Journal>()
            .on_tick(on_tick)
            .on_event(on_event::<Self>)
            .on_end(on_end::<Self>);
        bindings.local::<Diary<0>>(Some(|diary, view| {
            diary.0.push(format!("recovered at {}", view.tick()))
        }));
    }
}

impl Template for Terse {
    const KEY: &'static str = "terse";
    type Payload = Note;

    fn bind(bindings: &mut Bindings<'_, Self>) {
        bindings.on_end(on_end::<Self>).on_event(on_event::<Self>).local::<Diary<1>>(None);
    }
}

impl Template for Deaf {
    const KEY: &'static str = "deaf";
    type Payload = NoPayload;

    fn bind(_: &mut Bindings<'_, Self>) {}
}

fn obey(
    commands: Inputs<Command>,
    mut tasks: Tasks,
    mut workers: Query<(&mut Orders, &mut Worker)>,
    mut spawner: Spawner,
) {
    for (_, command) in commands.iter() {
        match *command {
            Command::Start { note, ticks, ref agents, queued, timeout } => {
                let order = Order::new(Chore(ticks), agents.iter().copied());
                let order = timeout
                    .into_iter()
                    .fold(if queued { order.queued() } else { order }, Order::timeout);
                match note {
                    0 => tasks.start::<Diligent, _>(order, Note(note)),
                    2 => tasks.start::<Deaf, _>(order, NoPayload),
                    _ => tasks.start::<Terse, _>(order, Note(note)),
                };
            }
            Command::Cancel(task) => tasks.cancel(task),
            Command::Release(task, agent) => tasks.release(task, agent, Reason::TargetLost),
            Command::Despawn(entity) => spawner.despawn(entity),
            Command::StartOwn(agent, ticks) => {
                if let Some((orders, worker)) = workers.get_mut(agent) {
                    worker.charge = orders.take_charge();
                    tasks
                        .start::<Terse, _>(Order::own(Chore(ticks), agent, worker.charge), Note(1));
                }
            }
            Command::HandBack(agent, charge) => {
                workers.get_mut(agent).into_iter().for_each(|(orders, _)| orders.hand_back(charge))
            }
        }
    }
}

fn work(
    mut workers: Query<(Id, &Orders, &mut Worker)>,
    chores: Query<&Chore>,
    mut progress: Progress,
) {
    // Backwards, so that the handlers' order is the engine's doing.
    for (agent, orders, worker) in Vec::from_iter(workers.iter_mut()).into_iter().rev() {
        (worker.worked, worker.duty) =
            (if worker.duty == orders.duty() { worker.worked + 1 } else { 1 }, orders.duty());
        if let Some(task) = worker.duty.task()
            && chores.get(task).is_some_and(|chore| worker.worked >= chore.0)
        {
            progress.report::<Chore>(task, Some(agent), &worker.worked);
            progress.release(task, agent, Reason::Done);
        }
    }
}

pub(crate) fn templates() -> TaskModule {
    TaskModule::default()
        .kind::<Chore>()
        .template::<Diligent>()
        .template::<Terse>()
        .template::<Deaf>()
}

pub(crate) fn game(tasks: TaskModule) -> GameBuilder<Command> {
    let hire = |mut spawner: Spawner| {
        (0..WORKERS).for_each(|_| _ = spawner.spawn((Worker::default(), Orders::obedient())))
    };
    Game::builder("chores")
        .module(tasks)
        .component::<Worker>()
        .on_start(hire)
        .system(Phase::Input, obey)
        .system(Phase::Tasks, work)
}

/// A peer, with a short way to drive it. Workers are #1 to #12, so the first task is #13.
pub(crate) struct Yard(pub(crate) Peer<Command>);

impl Yard {
    pub(crate) fn new() -> Yard {
        Yard(Peer::new(game(templates()).build().unwrap().start(Setup::seeded(1)).unwrap()))
    }

    /// Runs a tick, and gives the handlers' calls in it.
    pub(crate) fn step(&mut self, commands: impl IntoIterator<Item = Command>) -> Vec<String> {
        let before = self.0.single::<Journal>().calls.len();
        self.0
            .step(&Vec::from_iter(commands.into_iter().map(|command| (Player::HOST, command))))
            .unwrap();
        self.0.single::<Journal>().calls[before..].to_vec()
    }

    pub(crate) fn orders(&self, agent: u64) -> &Orders {
        self.0.get(id(agent)).unwrap()
    }

    pub(crate) fn diary(&self) -> &[String] {
        &self.0.watcher::<Local<Diary<0>>>().unwrap().0
    }
}
