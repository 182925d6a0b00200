//! One file, ready to be shown.

use std::io::{Read, Seek};

use instep_core::{Command, Error, Game, Snapshot, Tick};
use instep_replay::{Evidence, Replay};

use crate::about::About;
use crate::comparison::Comparison;
use crate::frame::{Frame, Wish};
use crate::reel::Reel;
use crate::state::{Still, erased};
use crate::tape::Tape;

/// A replay, a snapshot or evidence, for [`Viewer::listen`] to serve.
///
/// Each takes the `name` to show for the file, and the game. Without a game, or with one that the
/// file does not fit, the page has no map, shows the states that the file holds, and says why.
pub struct Viewer {
    pub(crate) about: About,
    pub(crate) content: Content,
}

pub(crate) enum Content {
    Snapshot(Box<Still>),
    Replay(Box<Reel>),
    Evidence { tick: Tick, comparison: Box<Comparison>, lead: Option<Box<Reel>> },
}

impl Viewer {
    /// A viewer of one state.
    pub fn snapshot<C: Command>(name: &str, snapshot: Snapshot, game: Option<&Game<C>>) -> Viewer {
        let mut about = About::snapshot(name, &snapshot);
        let sim = erased(game, |game| game.restore(&snapshot))
            .map_err(|error| about.notices.push(format!("There is no map: {error}.")));
        Viewer { about, content: Content::Snapshot(Box::new(Still { snapshot, sim: sim.ok() })) }
    }

    /// A viewer of a replay, up to its first flaw.
    ///
    /// # Errors
    /// If its reader cannot seek.
    pub fn replay<C: Command>(
        name: &str,
        replay: Replay<impl Read + Seek + Send + 'static>,
        game: Option<&Game<C>>,
    ) -> Result<Viewer, Error> {
        let (about, reel) = open(name, replay, game)?;
        Ok(Viewer { about, content: Content::Replay(reel) })
    }

    /// A viewer of both sides of a desync, and of the ticks that lead up to it. The `finding` is
    /// as for [`report`](crate::report).
    pub fn evidence<C: Command>(
        name: &str,
        evidence: &Evidence,
        game: Option<&Game<C>>,
        finding: &[(&str, String)],
    ) -> Viewer {
        let mut comparison = Box::new(Comparison::new(evidence, game, finding));
        let opened = evidence.replay().and_then(|replay| open(name, replay, game));
        let complain =
            |error| comparison.notices.push(format!("No earlier tick can be shown: {error}."));
        let (about, lead) = opened.map_err(complain).ok().unzip();
        Viewer {
            about: About::evidence(name, evidence, &comparison, about),
            content: Content::Evidence { tick: evidence.tick, comparison, lead },
        }
    }
}

fn open<C: Command>(
    name: &str,
    mut replay: Replay<impl Read + Seek + Send + 'static>,
    game: Option<&Game<C>>,
) -> Result<(About, Box<Reel>), Error> {
    let survey = replay.survey()?;
    let mut about = About::replay(name, replay.header(), survey);
    let sim = erased(game, |game| replay.start(game)).map_err(|error| {
        about.notices.push(format!(
            "This program cannot play it: {error}. Each tick shows its commands, its hash, and the \
             state at the last keyframe."
        ));
    });
    let tape = Tape::new(replay);
    about.keyframes.clone_from(&tape.keyframes);
    Ok((about, Box::new(Reel::new(tape, sim.ok()))))
}

impl Content {
    pub(crate) fn frame(&mut self, wish: &Wish) -> Frame {
        let mut frame = Frame::default();
        let add = |frame: &mut Frame, still: &Still| {
            frame.add_side(&still.snapshot, still.sim.as_ref().map(|sim| sim.view()), wish);
        };
        match self {
            Content::Snapshot(still) => {
                (frame.tick, frame.hash) = (still.snapshot.tick(), Some(still.snapshot.hash()));
                add(&mut frame, still);
            }
            Content::Replay(reel) => return reel.frame(wish),
            Content::Evidence { tick, lead: Some(reel), .. } if wish.tick < tick.get() => {
                return reel.frame(wish);
            }
            Content::Evidence { tick, comparison, lead } => {
                (frame.tick, frame.differences) = (*tick, comparison.rows_of(wish.id()));
                lead.iter_mut().for_each(|reel| reel.add_record(&mut frame));
                for side in &comparison.sides {
                    match side {
                        Some(still) => add(&mut frame, still),
                        None => frame.add_missing_side(),
                    }
                }
            }
        }
        frame
    }
}
