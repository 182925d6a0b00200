//! The viewer: its server, its report, and its page in headless Chromium.

mod browser;
mod evidence;
mod games;
mod hostile;
mod http;
mod moving;
mod playing;
mod runners;
mod server;
mod story;

use std::io::{BufRead, BufReader, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Child, Stdio};
use std::time::Instant;

use browser::Browser;

use crate::program::Folder;

/// Set to anything, it makes a missing browser a failure.
const REQUIRE_BROWSER: &str = "INSTEP_REQUIRE_BROWSER";

/// `instep view`, until it is dropped.
struct Viewing {
    url: String,
    child: Child,
}

impl Viewing {
    fn of(folder: &Folder, arguments: &str) -> Viewing {
        let mut command = folder.command(&format!("view {arguments} --json"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next();
        let line = line.expect("`view` ended without a URL").unwrap();
        let said: serde_json::Value = serde_json::from_str(&line).unwrap();
        Viewing { url: said["url"].as_str().unwrap().to_owned(), child }
    }
}

impl Drop for Viewing {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// One test, since the checks share a browser, which is slow to start and must be stopped.
#[test]
fn the_page_works_in_a_browser() {
    type Check = (&'static str, fn(&Browser));
    let checks: [Check; 14] = [
        ("scrubbing and clicking agree with `inspect`", playing::agrees_with_inspect),
        ("the keys and the URL", playing::keys_and_address),
        ("a truncated replay", playing::truncated),
        ("100,000 agents", playing::a_hundred_thousand),
        ("evidence leads to its field", evidence::leads_to_the_field),
        ("evidence that lacks a part", evidence::shows_what_there_is),
        ("what happened in a siege", story::of_a_siege),
        ("a replay from 0.1", story::of_a_released_replay),
        ("the economy and the duel", games::tell_their_own),
        ("links, lists, and a server that goes away", moving::about_the_page),
        ("an index that is under way", runners::shows_its_progress),
        ("hostile names stay text", hostile::names_stay_text),
        ("a game with a scene of three lines, and one with none", runners::small_games),
        ("another game's replay", runners::without_the_game),
    ];
    let Some(browser) = Browser::start() else {
        assert!(std::env::var_os(REQUIRE_BROWSER).is_none(), "`chromedriver` is not on the PATH");
        let names = checks.map(|(name, _)| format!("\n  - {name}")).concat();
        // Straight to the stream, since the harness hides what a passing test prints.
        let said = format!(
            "\nLEFT OUT, since `chromedriver` is not on the PATH: the viewer's browser checks:{names}\n"
        );
        return std::io::stderr().write_all(said.as_bytes()).unwrap();
    };
    let fails = |(name, check): &Check| {
        let began = Instant::now();
        let result = catch_unwind(AssertUnwindSafe(|| check(&browser)));
        browser.leave();
        let console = browser.console();
        println!("{name}: {:.1?}, with this on the console: {console:?}", began.elapsed());
        result.is_err() || !console.is_empty()
    };
    let failed = Vec::from_iter(checks.into_iter().filter(fails).map(|(name, _)| name));
    assert!(failed.is_empty(), "{failed:?}");
}
