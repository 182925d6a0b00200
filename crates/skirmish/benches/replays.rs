//! Times recording and verifying against simulating, on one thread.

#![allow(clippy::disallowed_types, reason = "a benchmark needs a clock")]

use std::io::{self, Read};
use std::time::{Duration, Instant};

use instep::cli::App;
use instep::replay::{Build, Recorder, Recording, Verdict, Verifier};
use instep::{Input, Player, Sim};
use skirmish::{Command, Options, Skirmish};

const TICKS: u32 = 1200;

fn start(agents: u32) -> Sim<Command> {
    let setup = skirmish::setup(None, None, &Options { agents: Some(agents), map: None }).unwrap();
    skirmish::game().unwrap().start(setup).unwrap()
}

fn timed<R>(total: &mut Duration, work: impl FnOnce() -> R) -> R {
    let (began, result) = (Instant::now(), work());
    *total += began.elapsed();
    result
}

/// A replay that plays the match itself as it is read, so that noise falls on both alike.
struct Paced<'a> {
    file: &'a [u8],
    read: usize,
    /// Each tick's commands, and the file's length when it was recorded.
    ticks: std::iter::Peekable<std::slice::Iter<'a, (Vec<Input>, usize)>>,
    sim: Sim<Command>,
    simulating: Duration,
}

impl Read for Paced<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = (&self.file[self.read..]).read(into)?;
        self.read += count;
        while let Some((inputs, _)) = self.ticks.next_if(|(_, length)| *length <= self.read) {
            timed(&mut self.simulating, || self.sim.step_inputs(inputs).unwrap());
        }
        Ok(count)
    }
}

fn compare(agents: u32) {
    let (mut sim, mut ticks) = (start(agents), Vec::new());
    let (mut simulating, mut recording) = (Duration::ZERO, Duration::ZERO);
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut recorder = timed(&mut recording, || {
        Recorder::start(file.as_file(), &sim, Recording::new(Build::default())).unwrap()
    });
    for _ in 0..TICKS {
        let seats = (0..Skirmish::players(&sim)).map(Player::new);
        let commands: Vec<_> = seats
            .flat_map(|seat| {
                Skirmish::bot(&sim, seat).into_iter().map(move |command| (seat, command))
            })
            .collect();
        let inputs = sim.encode_all(&commands).unwrap();
        timed(&mut simulating, || sim.step_inputs(&inputs).unwrap());
        timed(&mut recording, || recorder.record(&inputs, &sim).unwrap());
        ticks.push((inputs, file.as_file().metadata().unwrap().len() as usize));
    }
    timed(&mut recording, || recorder.finish().unwrap());

    let (file, mut again, mut both) =
        (std::fs::read(file.path()).unwrap(), Duration::ZERO, Duration::ZERO);
    let mut paced = Paced {
        file: &file,
        read: 0,
        ticks: ticks.iter().peekable(),
        sim: timed(&mut again, || start(agents)),
        simulating: Duration::ZERO,
    };
    let found = timed(&mut both, || Verifier::new(&skirmish::game().unwrap()).verify(&mut paced));
    assert_eq!((found.verdict(), paced.sim.hash()), (Verdict::Verified, sim.hash()));
    println!(
        "{agents} agents, {TICKS} ticks, {} bytes: recording adds {:.1}%, verifying takes {:.3} times simulating",
        file.len(),
        100.0 * recording.div_duration_f64(simulating),
        (both - paced.simulating).div_duration_f64(again + paced.simulating),
    );
}

fn main() {
    [200, 10_000, 100_000].into_iter().for_each(compare);
}
