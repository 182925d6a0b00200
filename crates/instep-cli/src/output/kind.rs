//! The kinds of output, and how an existing file of each kind is recognised.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use instep_core::{Error, Fingerprint};
use instep_replay::{Evidence, FileKind, MAX_ASSET_BYTES, Mark, Recorder, Replay};

use crate::files::{Opened, open_any, read};

/// A file's kind shows within this many of its first bytes.
const START_BYTES: u64 = 4096;
/// The kind of a replay's mark, and the name of an evidence note, that says which command wrote it.
const MADE_BY: &str = "made by";

/// What an output holds. It may replace a file of the same kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputKind {
    /// A snapshot.
    Snapshot,
    /// The replay of a match that was played. It replaces no file, since a match cannot be had again.
    Recording,
    /// A replay that the named command can make again. The name is written in the replay, which
    /// replaces only a replay from the same command.
    ReplayBy(&'static str),
    /// The same for evidence.
    EvidenceBy(&'static str),
    /// Lines of `TICK HASH`.
    Hashes,
    /// The hashes after each system, from `hunt --export`.
    ExportedHashes,
    /// A picture.
    Svg,
    /// The page from `explain --html`.
    Html,
    /// A shard's report.
    Report,
    /// The JUnit report from `verify`.
    Junit,
    /// Tickets, which only the file's owner can read.
    Tickets,
    /// A server's keys, which only the file's owner can read.
    Keys,
    /// An asset that is named by its fingerprint.
    Asset,
}

fn start_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path)?.take(START_BYTES).read_to_end(&mut start).map(|_| start)
}

fn is_hash_line(line: &str) -> bool {
    line.split_once(' ').is_some_and(|(tick, hash)| {
        tick.parse::<u32>().is_ok() && hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok()
    })
}

fn is_ticket(line: &str) -> bool {
    let version = line.strip_prefix("instep").and_then(|rest| rest.split_once('-'));
    version.is_some_and(|(version, _)| version.parse::<u32>().is_ok()) && !line.contains(' ')
}

/// The command that wrote a replay or evidence, if it left its name.
fn maker(path: &Path) -> Option<String> {
    match open_any(path).ok()? {
        Opened::Evidence(mut evidence) => evidence.notes.remove(MADE_BY),
        Opened::Replay(mut replay) => {
            // A replay that was played on from there is the user's.
            let survey = replay.survey().ok()?;
            let is_last = |mark: &Mark| mark.kind == MADE_BY && mark.tick == survey.last_tick;
            survey.marks.into_iter().rfind(is_last).map(|mark| mark.text)
        }
        Opened::Snapshot(_) => None,
    }
}

impl OutputKind {
    pub(super) fn is_secret(self) -> bool {
        matches!(self, OutputKind::Tickets | OutputKind::Keys)
    }

    /// Whether the file at `path` is of this kind.
    pub(super) fn is_of(self, path: &Path) -> io::Result<bool> {
        let start = start_of(path)?;
        let (magic, text) = (FileKind::of(&start), String::from_utf8_lossy(&start));
        let text = text.trim_start_matches('\u{feff}').trim_start();
        let mut lines: Vec<&str> =
            text.lines().map(str::trim).filter(|it| !it.is_empty()).collect();
        if start.len() as u64 == START_BYTES {
            // It may be cut.
            lines.pop();
        }
        let all_lines =
            |is_good: fn(&str) -> bool| !lines.is_empty() && lines.iter().all(|line| is_good(line));
        let has = |opening, words| text.starts_with(opening) && text.contains(words);
        let is_by = |kind, command| magic == Some(kind) && maker(path).as_deref() == Some(command);
        Ok(match self {
            OutputKind::Recording => false,
            OutputKind::Asset => {
                let bytes = read(path, MAX_ASSET_BYTES as u64);
                let name = path.file_name().and_then(|name| name.to_str()?.parse().ok());
                bytes.is_ok_and(|bytes| {
                    name.is_some_and(|name| Fingerprint::of(&bytes).matches(name))
                })
            }
            OutputKind::Snapshot => magic == Some(FileKind::Snapshot),
            OutputKind::ExportedHashes => magic == Some(FileKind::Hashes),
            OutputKind::ReplayBy(command) => is_by(FileKind::Replay, command),
            OutputKind::EvidenceBy(command) => is_by(FileKind::Evidence, command),
            OutputKind::Hashes => all_lines(is_hash_line),
            OutputKind::Tickets => all_lines(is_ticket),
            OutputKind::Svg => text.starts_with(r#"<svg xmlns="http://www.w3.org/2000/svg""#),
            OutputKind::Html => has("<!doctype html>", "<title>A desync in "),
            OutputKind::Junit => has("<?xml", r#"<testsuite name="replays""#),
            OutputKind::Report => has("{", r#""instep_report""#),
            OutputKind::Keys => has("{", r#""secret""#) || has("{", r#""certificate""#),
        })
    }

    /// Writes the command's name in a file that the command may replace later.
    pub(super) fn sign(self, bytes: &[u8]) -> Result<Cow<'_, [u8]>, Error> {
        match self {
            OutputKind::ReplayBy(command) => {
                let point = Replay::open(Cursor::new(bytes))?.resume_point()?;
                let mut recorder =
                    Recorder::resume(bytes[..point.bytes() as usize].to_vec(), point);
                recorder.mark(Mark::new(recorder.tick(), MADE_BY, command))?;
                recorder.finish().map(Cow::Owned)
            }
            OutputKind::EvidenceBy(command) => {
                let mut evidence = Evidence::from_bytes(bytes)?;
                evidence.notes.insert(MADE_BY.to_owned(), command.to_owned());
                evidence.to_bytes().map(Cow::Owned)
            }
            _ => Ok(Cow::Borrowed(bytes)),
        }
    }

    /// Why the file at `path` is not replaced.
    pub(super) fn refusal(self, path: &Path) -> String {
        let found = start_of(path).ok().and_then(|start| FileKind::of(&start));
        let found = found.map(|kind| format!("the {} in ", kind.name())).unwrap_or_default();
        let is_not = |what: &str| format!("is not {what}");
        let why = match self {
            OutputKind::Recording => "is there already".to_owned(),
            OutputKind::ReplayBy(command) | OutputKind::EvidenceBy(command) => {
                format!("`{command}` did not make")
            }
            OutputKind::Snapshot => is_not("a snapshot"),
            OutputKind::Hashes => is_not("a list of hashes from `--hashes`"),
            OutputKind::ExportedHashes => is_not("from `--export`"),
            OutputKind::Svg => is_not("a picture from `--svg`"),
            OutputKind::Html => is_not("a page from `--html`"),
            OutputKind::Report => is_not("a report from `--report`"),
            OutputKind::Junit => is_not("a report from `--junit`"),
            OutputKind::Tickets => is_not("a list of tickets"),
            OutputKind::Keys => is_not("a key file"),
            OutputKind::Asset => is_not("the asset with that fingerprint"),
        };
        let path = path.display();
        format!("that would write over {found}{path}, which {why}: name another, or pass `--force`")
    }
}
