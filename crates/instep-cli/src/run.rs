//! `run`: plays a match with bots.

use std::fs::File;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::Args;
use instep_core::{Command, Error, Game, Peer, Player, Sim, Snapshot, View};
use instep_replay::Recorder;

use crate::batch::cores;
use crate::fields::fields;
use crate::files::read_snapshot;
use crate::match_options::{MatchOptions, bots};
use crate::output::{Output, OutputKind, Outputs, PendingFile};
use crate::record::{Record, sync};
use crate::{App, Console, Exit, Failure, outcome};

#[derive(Args)]
pub(crate) struct Run<A: App> {
    #[command(flatten)]
    options: MatchOptions<A>,
    /// Stop at this tick, even if the match was decided earlier [default: the end of the match]
    #[arg(long, value_name = "N")]
    ticks: Option<u32>,
    /// Continue from a snapshot, which holds its own scenario
    #[arg(long, value_name = "SNAPSHOT")]
    resume: Option<PathBuf>,
    /// Write the last tick's snapshot
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    record: Record,
    /// Write `TICK HASH` for every tick, a line each
    #[arg(long, value_name = "FILE")]
    hashes: Option<PathBuf>,
    /// Every N ticks, save and restore the match in memory. No hash should change
    #[arg(long, value_name = "N")]
    restore_every: Option<NonZeroU32>,
    /// Attach the watchers of this seat's front end. No hash should change
    #[arg(long, value_name = "SEAT")]
    view: Option<u8>,
    #[command(flatten)]
    outputs: Outputs,
}

impl<A: App> Run<A> {
    pub(crate) fn execute(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        // A save may replace the one that it was resumed from.
        if let Some((resume, hashes)) = self.resume.as_ref().zip(self.hashes.as_ref()) {
            self.outputs.protect_input(resume, hashes)?;
        }
        let save = self.outputs.claim_if(self.save.as_deref(), OutputKind::Snapshot)?;
        let hashes = self.outputs.claim_if(self.hashes.as_deref(), OutputKind::Hashes)?;
        let replay = self.record.claim(&self.outputs)?;

        let game = self.options.game(cores())?;
        let mut peer = Peer::new(match &self.resume {
            Some(path) => self.resumed(&game, path)?,
            None => game.start(self.options.setup()?)?,
        });
        self.view.into_iter().for_each(|seat| A::local_view(&mut peer, Player::new(seat)));
        let mut hashes = hashes.map(Output::open).transpose()?;
        let mut recorder = replay.map(|replay| replay.start::<A>(&peer)).transpose()?;

        let mut note = |view: &View| {
            hashes.as_mut().map_or(Ok(()), |file| {
                file.write(format!("{} {}\n", view.tick(), view.hash()).as_bytes())
            })
        };
        // A resumed run's first hash is the last of the run that saved it.
        if self.resume.is_none() {
            note(&peer)?;
        }
        let played = self.play(&mut peer, &mut recorder, console, note);
        // The hashes and the replay up to a fault are worth having.
        hashes.map(PendingFile::commit).transpose()?;
        let recorded = recorder.map(|recorder| finish(recorder, &peer)).transpose();
        played.and(recorded.map_err(|error| self.record.failure(error)))?;
        save.map(|file| file.write(&peer.snapshot().to_bytes())).transpose()?;

        let mut report = fields! { "tick": peer.tick(), "hash": peer.hash() };
        A::summary(&peer).into_iter().for_each(|(key, count)| report.set(key, count));
        report.append(outcome::describe(&Ok(peer.outcome().cloned())));
        console.show(&report);
        Ok(Exit::Ok)
    }

    fn play(
        &self,
        peer: &mut Peer<A::Command>,
        recorder: &mut Option<Recorder<File>>,
        console: &Console<'_>,
        mut note: impl FnMut(&View) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let progress = console.progress(self.ticks);
        while self.ticks.map_or_else(|| peer.outcome().is_none(), |last| peer.tick().get() < last) {
            let inputs = peer.encode_all(&bots::<A>(peer))?;
            let stepped = peer.step_inputs(&inputs);
            let recorded = recorder.as_mut().map_or(Ok(()), |recorder| match peer.fault() {
                Some(fault) => recorder.fault(&inputs, fault),
                None => recorder.record(&inputs, peer),
            });
            let tick = stepped?.tick.get();
            recorded.map_err(|error| self.record.failure(error))?;
            if self.restore_every.is_some_and(|period| tick % period == 0) {
                let bytes = peer.snapshot().without_setup().to_bytes();
                peer.resync(&Snapshot::from_bytes(&bytes)?)?;
            }
            note(peer)?;
            progress.set_position(tick.into());
        }
        Ok(())
    }

    fn resumed(&self, game: &Game<A::Command>, path: &Path) -> Result<Sim<A::Command>, Failure> {
        let snapshot = read_snapshot(path)?;
        let game = self.options.limits.or_defaults_for(&snapshot).apply(game);
        let sim = game.restore(&snapshot).map_err(|error| Failure::in_file(path, error))?;
        if let Some(last) = self.ticks.filter(|&last| last < sim.tick().get()) {
            let (path, tick) = (path.display(), sim.tick());
            return Err(Failure::usage(format!(
                "{path} is at tick {tick}, which is past `--ticks {last}`: that is the tick to stop at"
            )));
        }
        self.options.require_same(sim.setup(), path)?;
        Ok(sim)
    }
}

fn finish<C: Command>(mut recorder: Recorder<File>, sim: &Sim<C>) -> Result<(), Error> {
    if recorder.wants_keyframe() && sim.fault().is_none() {
        recorder.keyframe(&sim.snapshot())?;
    }
    sync(&recorder.finish()?)
}
