//! A process for each twin, so that no two share a static.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use instep_core::{Error, Game, Setup};
use instep_hunt::workers::{
    FUZZED_TICK_PATIENCE, MAX_MESSAGE_BYTES, PROTOCOL, Program, Runner, Worker, WorkerSpawner,
    note_panic,
};

use super::elsewhere::Elsewhere;
use super::game_source::GameSource;
use super::preload::Preload;
use crate::limits::Limits;
use crate::match_options::bots;
use crate::signals::Scratch;
use crate::{App, Failure};

/// A game's own printing comes between a worker's answers. It is passed over this much at a time.
const MAX_LINE_BYTES: u64 = 1 << 20;

pub(crate) fn runner<'a, A: App>(
    game: Game<A::Command>,
    setup: impl Fn(Option<u64>) -> Result<Setup, Error> + 'a,
) -> Runner<'a, A::Command> {
    Runner {
        program: (A::NAME, A::VERSION),
        game,
        setup: Box::new(setup),
        bots: Box::new(bots::<A>),
        players: Box::new(A::players),
        is_over: |view| view.outcome().is_some(),
        local_view: Box::new(A::local_view),
    }
}

/// How workers are started.
pub(crate) struct Programs {
    /// This one. None where the commands run inside another program, which has no `hunt --worker`.
    pub(crate) own: Option<OsString>,
    /// The options that describe the match.
    pub(crate) options: Vec<OsString>,
    pub(crate) other: Vec<OsString>,
    /// The limits of this build's workers.
    pub(crate) limits: Limits,
    /// The other build may not have every flag, so it is sent only those that the user gave.
    pub(crate) other_limits: Limits,
    /// How many workers one match may keep busy.
    pub(crate) cores: usize,
    pub(crate) shared: Shared,
}

/// What all workers of a hunt share. Each part is made when it is first needed.
#[derive(Default)]
pub(crate) struct Shared {
    source: OnceLock<GameSource>,
    elsewhere: OnceLock<Option<Elsewhere>>,
    clock: OnceLock<Option<Preload>>,
    scratch: OnceLock<Option<Scratch>>,
    built: OnceLock<Option<SystemTime>>,
}

impl Programs {
    /// It is empty until a reference has been played.
    pub(crate) fn source(&self) -> &GameSource {
        static EMPTY: GameSource = GameSource::EMPTY;
        self.shared.source.get().unwrap_or(&EMPTY)
    }

    fn scratch(&self) -> Option<&Scratch> {
        self.own.as_ref()?;
        self.shared.scratch.get_or_init(|| Scratch::new().ok()).as_ref()
    }

    fn elsewhere(&self) -> Option<&Elsewhere> {
        let make = || self.scratch()?.fill(|folder| Elsewhere::new(folder).ok());
        self.shared.elsewhere.get_or_init(make).as_ref()
    }

    fn clock(&self) -> Option<&Preload> {
        self.shared.clock.get_or_init(|| self.scratch()?.fill(Preload::leaping_clock)).as_ref()
    }

    /// Workers of two builds would differ, and the game would be blamed.
    fn require_one_build(&self) -> Result<(), Error> {
        let built = self.own.as_ref().and_then(|own| fs::metadata(own).ok()?.modified().ok());
        if *self.shared.built.get_or_init(|| built) == built {
            return Ok(());
        }
        Err(Error::Invalid("the program was rebuilt during the hunt. Start it again".to_owned()))
    }

    /// Workers from these programs, or else from `here`.
    pub(crate) fn spawner<'a>(&'a self, here: &'a dyn WorkerSpawner) -> impl WorkerSpawner + 'a {
        Processes { programs: self, here }
    }
}

struct Processes<'a> {
    programs: &'a Programs,
    here: &'a dyn WorkerSpawner,
}

impl WorkerSpawner for Processes<'_> {
    fn spawn(&self, which: Program) -> Result<Box<dyn Worker + '_>, Error> {
        let Programs { own, options, other, limits, other_limits, .. } = self.programs;
        let line = if which == Program::Other { other.as_slice() } else { own.as_slice() };
        let Some((program, arguments)) = line.split_first() else { return self.here.spawn(which) };
        let mut command = Command::new(program);
        let limits = if which == Program::Other { other_limits } else { limits };
        command
            .args(arguments)
            .args(["hunt", "--worker"])
            .args(options.iter().filter(|_| !matches!(which, Program::Bare | Program::Other)))
            .args(limits.flags())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        match which {
            Program::Elsewhere(number, only) if let Some(elsewhere) = self.programs.elsewhere() => {
                elsewhere.send(&mut command, (number, only), &self.programs.source().variables());
            }
            Program::LeapingClock if let Some(clock) = self.programs.clock() => {
                clock.give_to(&mut command)
            }
            _ => {}
        }
        let name = line.join(OsStr::new(" ")).to_string_lossy().into_owned();
        let mut child =
            command.spawn().map_err(|cause| Error::io(format!("cannot start `{name}`"), &cause))?;
        let (jobs, answers) = child.stdin.take().zip(child.stdout.take()).expect("both were piped");
        let worker = Process {
            name,
            is_other: which == Program::Other,
            child,
            jobs,
            answers: BufReader::new(answers),
            posted: None,
        };
        self.programs.require_one_build()?;
        Ok(Box::new(worker))
    }

    fn is_isolated(&self) -> bool {
        self.programs.own.is_some()
    }

    fn cores(&self) -> usize {
        if self.is_isolated() { self.programs.cores } else { 1 }
    }

    fn environment(&self) -> Option<String> {
        self.programs.elsewhere().map(Elsewhere::about)
    }

    fn has_leaping_clock(&self) -> bool {
        self.programs.clock().is_some()
    }

    fn learn_files(&self, files: &BTreeSet<String>) {
        if !files.is_empty() {
            self.programs.shared.source.get_or_init(|| GameSource::around(files));
        }
    }
}

struct Process {
    name: String,
    is_other: bool,
    child: Child,
    jobs: ChildStdin,
    answers: BufReader<ChildStdout>,
    /// How the sending of a job went, if its answer is still to come.
    posted: Option<io::Result<()>>,
}

impl Worker for Process {
    fn post(&mut self, job: &[u8]) {
        self.posted = Some(send(job, &mut self.jobs));
    }

    fn ask(&mut self, job: &[u8]) -> Result<Vec<u8>, Error> {
        self.ask_within(job, None)
    }

    fn ask_within(&mut self, job: &[u8], patience: Option<Duration>) -> Result<Vec<u8>, Error> {
        let sent = self.posted.take().unwrap_or_else(|| send(job, &mut self.jobs));
        let answer = thread::scope(|scope| {
            let ((_waiting, answered), child) = (mpsc::channel::<()>(), &mut self.child);
            if let Some(patience) = patience {
                scope.spawn(move || {
                    if answered.recv_timeout(patience) == Err(RecvTimeoutError::Timeout) {
                        let _ = child.kill();
                    }
                });
            }
            sent.and_then(|()| receive(&mut self.answers))
        });
        answer.ok().flatten().ok_or_else(|| {
            let _ = self.child.kill();
            let ending = self.child.wait().map_or_else(|cause| cause.to_string(), |status| status.to_string());
            Error::Invalid(format!(
                "`{} hunt --worker` ended without an answer, at a tick that is not known ({ending}){}",
                self.name,
                if self.is_other { ". It must be a build of this game, with a hunter of the same format" } else { "" }
            ))
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn send(message: &[u8], to: &mut impl Write) -> io::Result<()> {
    let length = u32::try_from(message.len())
        .ok()
        .filter(|&length| length <= MAX_MESSAGE_BYTES)
        .ok_or(io::ErrorKind::FileTooLarge)?;
    [PROTOCOL.as_bytes(), &length.to_le_bytes(), message]
        .into_iter()
        .try_for_each(|part| to.write_all(part))?;
    to.flush()
}

/// None once the other end has gone.
fn receive(from: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while !bytes.ends_with(PROTOCOL.as_bytes()) {
        bytes.clear();
        if from.take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
    }
    let mut length = [0; size_of::<u32>()];
    from.read_exact(&mut length)?;
    let (length, mut message) = (u32::from_le_bytes(length), Vec::new());
    let read = from.take(length.min(MAX_MESSAGE_BYTES).into()).read_to_end(&mut message)?;
    if read == length as usize {
        Ok(Some(message))
    } else {
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}

/// `hunt --worker`: does jobs until its input ends.
pub(crate) fn work<C: instep_core::Command>(runner: &Runner<'_, C>) -> Result<(), Failure> {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        note_panic(panic.location()).then(|| print(panic));
    }));
    let failed = |cause| Failure::usage(format!("the worker has lost its hunter: {cause}"));
    let (watchdog, answers) = mpsc::channel();
    // The hunter ends this process once it has the answer.
    thread::spawn(move || {
        overdue(&answers, FUZZED_TICK_PATIENCE)
            .map(|answer| send(&answer, &mut io::stdout().lock()))
    });
    while let Some(job) = receive(&mut io::stdin().lock()).map_err(failed)? {
        let answer = runner.answer_watched(&job, &|answer| drop(watchdog.send(answer)));
        send(&answer, &mut io::stdout().lock()).map_err(failed)?;
    }
    Ok(())
}

/// The first answer that is neither replaced nor taken back in time.
fn overdue(answers: &Receiver<Option<Vec<u8>>>, patience: Duration) -> Option<Vec<u8>> {
    let mut pending = None;
    loop {
        match answers.recv_timeout(patience) {
            Ok(next) => pending = next,
            Err(RecvTimeoutError::Timeout) if pending.is_some() => return pending,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::overdue;

    #[test]
    fn only_the_answer_of_a_tick_that_never_ends_is_sent() {
        let (watchdog, answers) = mpsc::channel();
        for answer in [Some(vec![1]), None, Some(vec![2]), Some(vec![3])] {
            watchdog.send(answer).unwrap();
        }
        assert_eq!(overdue(&answers, Duration::from_millis(1)), Some(vec![3]));
        watchdog.send(Some(vec![4])).and(watchdog.send(None)).unwrap();
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(20));
            drop(watchdog);
        });
        assert_eq!(overdue(&answers, Duration::from_millis(1)), None);
    }
}
