//! Starts a program on an X display of its own, gives it real input, and reads its screen.
//!
//! It is for tests, so whatever goes wrong is a panic that says what the program showed. With
//! `INSTEP_SHOTS=FOLDER`, [`Session::keep`] leaves screenshots there.

mod proxy;
mod screenshot;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

pub use proxy::Proxy;
pub use screenshot::Screenshot;
use tempfile::TempDir;

/// The size of the screen, and of the window that fills it.
pub const SIZE: [u32; 2] = [960, 540];
const TEXT: [u8; 3] = [240, 237, 224];
/// Software drawing is slow, and a busy machine slower.
const DEADLINE: Duration = Duration::from_secs(90);

/// A process that is killed when it is dropped.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// An X server. It is asked to end, so that it removes its socket.
struct Display {
    server: Child,
    name: String,
}

impl Drop for Display {
    fn drop(&mut self) {
        let _ = Command::new("kill").arg(self.server.id().to_string()).status();
        let _ = self.server.wait();
    }
}

/// One of the sample games in its window. Dropping it kills the game.
pub struct Session {
    game: Process,
    display: Display,
    folder: TempDir,
}

impl Session {
    /// Starts a game, and waits until it shows any text.
    pub fn start(program: &str, arguments: &[&str]) -> Session {
        let (folder, [width, height]) = (TempDir::new().unwrap(), SIZE);
        let mut server = Command::new("Xvfb")
            .args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0"])
            .args([&format!("{width}x{height}x24"), "-fbdir"])
            .arg(folder.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("these tests need Xvfb");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next();
        let name = format!(":{}", number.expect("Xvfb did not start").unwrap());
        let display = Display { server, name };
        let log = File::create(folder.path().join("log")).unwrap();
        let game = Command::new(program)
            .args(arguments)
            .args(["--size", &format!("{width}x{height}"), "--fps", "6", "--transcript"])
            .arg(folder.path().join("transcript"))
            .env("DISPLAY", &display.name)
            .env("XDG_RUNTIME_DIR", folder.path())
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn();
        let session = Session { game: Process(game.unwrap()), display, folder };
        session.see("a text", |it| !it.find(TEXT, [0, 0, width, height]).is_empty());
        // With no window manager, the keys go to the window under the pointer.
        let focus = "mousemove 940 200 search --onlyvisible --name The windowfocus";
        session.wait("the window's title", |it| it.try_input(focus).then_some(()));
        session
    }

    /// Runs `xdotool` with these words.
    pub fn input(&self, words: &str) {
        assert!(self.try_input(words), "xdotool {words}");
    }

    fn try_input(&self, words: &str) -> bool {
        let mut xdotool = Command::new("xdotool");
        let status = xdotool.args(words.split(' ')).env("DISPLAY", &self.display.name).status();
        status.expect("these tests need xdotool").success()
    }

    /// What the game has printed.
    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// The texts on the screen, by name.
    pub fn texts(&self) -> BTreeMap<String, String> {
        let lines = fs::read_to_string(self.folder.path().join("transcript")).unwrap_or_default();
        // The last line may be half written.
        lines.lines().rev().find_map(|line| serde_json::from_str(line).ok()).unwrap_or_default()
    }

    /// Waits until `find` gives something.
    #[track_caller]
    pub fn wait<T>(&self, what: &str, mut find: impl FnMut(&Session) -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            if let Some(found) = find(self) {
                return found;
            }
            let log = self.log();
            if start.elapsed() > DEADLINE || log.contains("panicked") {
                self.keep("failure");
                panic!("waited in vain for {what}\nshown: {:#?}\nprinted: {log}", self.texts());
            }
            sleep(Duration::from_millis(100));
        }
    }

    /// Waits until the text of this name holds `part`, and gives all of it.
    #[track_caller]
    pub fn read(&self, name: &str, part: &str) -> String {
        let find = |it: &Session| it.texts().remove(name).filter(|text| text.contains(part));
        self.wait(&format!("`{part}` in `{name}`"), find)
    }

    /// Waits until no text has this name.
    #[track_caller]
    pub fn read_none(&self, name: &str) {
        self.wait(&format!("`{name}` to go"), |it| (!it.texts().contains_key(name)).then_some(()));
    }

    /// Waits until the screen passes a test, and gives it.
    #[track_caller]
    pub fn see(&self, what: &str, is_there: impl Fn(&Screenshot) -> bool) -> Screenshot {
        self.wait(what, |it| Some(it.screenshot()).filter(&is_there))
    }

    fn screenshot(&self) -> Screenshot {
        Screenshot::from_xwd(&fs::read(self.folder.path().join("Xvfb_screen0")).unwrap())
    }

    /// Saves the screen as `NAME.ppm`, if `INSTEP_SHOTS` names a folder.
    pub fn keep(&self, name: &str) {
        if let Some(folder) = std::env::var_os("INSTEP_SHOTS") {
            // A text is in the transcript before it is drawn.
            sleep(Duration::from_millis(700));
            let path = std::path::Path::new(&folder).join(name).with_extension("ppm");
            fs::write(path, self.screenshot().to_ppm()).unwrap();
        }
    }

    /// Presses keys that end the game, and gives its exit code and what it printed.
    #[track_caller]
    pub fn quit(mut self, keys: &str) -> (Option<i32>, String) {
        self.input(&format!("key {keys}"));
        let start = Instant::now();
        loop {
            if let Some(status) = self.game.0.try_wait().unwrap() {
                return (status.code(), self.log());
            }
            assert!(start.elapsed() < DEADLINE, "it does not quit: {}", self.log());
            sleep(Duration::from_millis(50));
        }
    }
}
