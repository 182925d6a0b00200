//! `run`: plays a match with bots.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use clap::Args;
use instep::{Game, MAX_THREADS, Peer, Player, Sim, Snapshot, View};

use crate::files::{Output, read_snapshot, real_path};
use crate::matches::{Match, bots};
use crate::{App, Console, Exit, Failure, json};

#[derive(Args)]
pub(crate) struct Run<A: App> {
    #[command(flatten)]
    options: Match<A>,
    /// Run exactly to this tick, whoever has won [default: to the match's end]
    #[arg(long, value_name = "N")]
    ticks: Option<u32>,
    /// Carry on from a snapshot, which has its own scenario
    #[arg(long, value_name = "SNAPSHOT")]
    resume: Option<PathBuf>,
    /// Write the last tick's snapshot
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Write `TICK HASH` for every tick, a line each
    #[arg(long, value_name = "FILE")]
    hashes: Option<PathBuf>,
    /// Every N ticks, carry on in a Sim rebuilt from bytes. It changes no hash
    #[arg(long, value_name = "N")]
    restore_every: Option<NonZeroU32>,
    /// Look on as this seat's front end would. It changes no hash
    #[arg(long, value_name = "SEAT")]
    view: Option<u8>,
}

impl<A: App> Run<A> {
    pub(crate) fn execute(self, console: &mut Console<'_>) -> Result<Exit, Failure> {
        let [save, resume, hashes] =
            [&self.save, &self.resume, &self.hashes].map(|path| real_path(path.as_ref()?).ok());
        if hashes.is_some() && (hashes == save || hashes == resume) {
            return Err(Failure::usage(
                "`--hashes` names the same file as the snapshot: give it one of its own",
            ));
        }
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let game = self.options.game(cores.min(MAX_THREADS))?;
        let mut peer = Peer::new(match &self.resume {
            Some(path) => self.resumed(&game, path)?,
            None => game.start(self.options.setup()?)?,
        });
        self.view.into_iter().for_each(|seat| A::local_view(&mut peer, Player::new(seat)));
        let create = |path: &Option<PathBuf>| path.as_deref().map(Output::create).transpose();
        let (save, mut hashes) = (create(&self.save)?, create(&self.hashes)?);

        let mut note = |view: &View| {
            hashes.as_mut().map_or(Ok(()), |file| {
                file.write(format!("{} {}\n", view.tick(), view.hash()).as_bytes())
            })
        };
        // A resumed run's first hash is the last of the run that saved it.
        if self.resume.is_none() {
            note(&peer)?;
        }
        let played = self.play(&mut peer, console, note);
        // The hashes up to a fault are worth having.
        hashes.map(Output::commit).transpose()?;
        played?;
        save.map(|file| file.commit_with(&peer.snapshot().to_bytes())).transpose()?;

        let mut report = json!({ "tick": peer.tick(), "hash": peer.hash() });
        A::summary(&peer).into_iter().for_each(|(key, count)| report[key] = count.into());
        report["outcome"] = A::outcome(&peer).into();
        console.report(&report);
        Ok(Exit::Ok)
    }

    fn play(
        &self,
        peer: &mut Peer<A::Command>,
        console: &Console<'_>,
        mut note: impl FnMut(&View) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let progress = console.progress(self.ticks);
        while self.ticks.map_or_else(|| A::outcome(peer).is_none(), |last| peer.tick().get() < last)
        {
            let tick = peer.step(&bots::<A>(peer))?.tick.get();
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
        let sim =
            game.restore(&read_snapshot(path)?).map_err(|error| Failure::in_file(path, error))?;
        if let Some(last) = self.ticks.filter(|&last| last < sim.tick().get()) {
            let (path, tick) = (path.display(), sim.tick());
            return Err(Failure::usage(format!(
                "{path} is at tick {tick}, which is past `--ticks {last}`: that is the tick to stop at"
            )));
        }
        let differences = self.options.differences_from(sim.setup())?;
        if !differences.is_empty() {
            let (path, differences) = (path.display(), differences.join("; "));
            return Err(Failure::usage(format!(
                "{path} is not of the match that the options describe: {differences}. Leave them out"
            )));
        }
        Ok(sim)
    }
}
