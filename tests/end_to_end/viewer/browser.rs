//! Headless Chromium, driven as a user would, over WebDriver.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::http::{PATIENCE, send};

pub(super) const ENTER: &str = "\u{e007}";
pub(super) const ESCAPE: &str = "\u{e00c}";
pub(super) const END: &str = "\u{e010}";
pub(super) const HOME: &str = "\u{e011}";
pub(super) const LEFT: &str = "\u{e012}";
pub(super) const UP: &str = "\u{e013}";
pub(super) const RIGHT: &str = "\u{e014}";

/// With these it reaches nothing but loopback.
const FLAGS: [&str; 10] = [
    "--headless",
    "--window-size=1000,760",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

pub(super) struct Browser {
    driver: Child,
    address: String,
    session: String,
    _profile: TempDir,
}

#[cfg(unix)]
fn is_root(own: &TempDir) -> bool {
    std::os::unix::fs::MetadataExt::uid(&own.path().metadata().unwrap()) == 0
}

#[cfg(not(unix))]
fn is_root(_: &TempDir) -> bool {
    false
}

impl Browser {
    /// None if there is no `chromedriver`.
    pub(super) fn start() -> Option<Browser> {
        let profile = TempDir::new().unwrap();
        let mut flags = FLAGS.map(str::to_owned).to_vec();
        flags.push(format!("--user-data-dir={}", profile.path().display()));
        // Chromium has no sandbox for root, and will not start until it is told so.
        flags.extend(is_root(&profile).then(|| "--no-sandbox".to_owned()));

        let mut command = Command::new("chromedriver");
        let mut driver =
            command.arg("--port=0").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let mut lines =
            BufReader::new(driver.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        let port = lines
            .find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")));
        let address = format!("127.0.0.1:{}", port.expect("`chromedriver` names its port"));
        let mut browser =
            Browser { driver, address, session: "/session".to_owned(), _profile: profile };
        let wanted = json!({
            "goog:chromeOptions": { "args": flags },
            "goog:loggingPrefs": { "browser": "WARNING" },
            "timeouts": { "script": PATIENCE.as_millis() as u64 * 3 / 4 },
        });
        let session = browser.post("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        browser.session = format!("/session/{}", session["sessionId"].as_str().unwrap());
        Some(browser)
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        let (line, host) =
            (format!("POST {}{path}", self.session), format!("Host: {}\r\n", self.address));
        let answer = send(&self.address, &line, &host, &body.to_string()).unwrap();
        let mut said: Value = serde_json::from_slice(&answer.body).unwrap();
        assert_eq!(answer.status, 200, "{path} {body}: {}", said["value"]["message"]);
        said["value"].take()
    }

    /// Runs the body of a function in the page. A promise that it returns is waited for.
    #[track_caller]
    pub(super) fn run(&self, script: &str) -> Value {
        self.post("/execute/sync", json!({ "script": script, "args": [] }))
    }

    /// Waits until a test holds in the page, and then until the page has been drawn.
    #[track_caller]
    pub(super) fn wait_until(&self, test: &str) {
        self.run(&format!(
            "return new Promise(function look(done) {{
               if ({test}) requestAnimationFrame(done); else setTimeout(look, 20, done);
             }})"
        ));
    }

    /// Waits for the frame that was asked for.
    #[track_caller]
    pub(super) fn settle(&self) {
        self.wait_until("document.body?.ariaBusy !== 'true'");
    }

    #[track_caller]
    pub(super) fn open(&self, url: &str) {
        self.post("/url", json!({ "url": url }));
        self.settle();
    }

    pub(super) fn leave(&self) {
        self.post("/url", json!({ "url": "about:blank" }));
    }

    /// Back or Forward.
    #[track_caller]
    pub(super) fn go(&self, way: &str) {
        self.post(&format!("/{way}"), json!({}));
        self.settle();
    }

    /// Runs `check` with a page of this size.
    pub(super) fn sized(&self, [width, height]: [u32; 2], check: impl FnOnce()) {
        let send = |cmd: &str, params| {
            self.post(
                "/goog/cdp/execute",
                json!({ "cmd": format!("Emulation.{cmd}"), "params": params }),
            );
        };
        let size =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        send("setDeviceMetricsOverride", size);
        check();
        send("clearDeviceMetricsOverride", json!({}));
    }

    pub(super) fn set_offline(&self, offline: bool) {
        let conditions = json!({ "offline": offline, "latency": 0, "throughput": -1 });
        self.post("/chromium/network_conditions", json!({ "network_conditions": conditions }));
    }

    /// Waits until what is shown of the elements that match has some text in it.
    #[track_caller]
    pub(super) fn wait_for(&self, selector: &str, phrase: &str) {
        let began = Instant::now();
        while !self.text(selector).contains(phrase) {
            assert!(
                began.elapsed() < PATIENCE / 3,
                "{selector} lacks `{phrase}`: {}",
                self.text(selector)
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Opens a page, and waits until its replay has been indexed.
    #[track_caller]
    pub(super) fn open_indexed(&self, url: &str) {
        self.open(url);
        self.wait_until(
            "document.querySelector('#types tbody tr') && !document.querySelector('#indexing')",
        );
        self.settle();
    }

    /// A property of the first element that matches.
    #[track_caller]
    pub(super) fn property(&self, selector: &str, name: &str) -> Value {
        self.run(&format!("return document.querySelector({}).{name}", json!(selector)))
    }

    #[track_caller]
    pub(super) fn reload(&self) {
        self.post("/refresh", json!({}));
        self.settle();
    }

    /// The text of each element that matches and is shown.
    #[track_caller]
    pub(super) fn texts(&self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        let texts = format!(
            "return {all}.filter((it) => it.checkVisibility()).map((it) => it.textContent.trim())"
        );
        serde_json::from_value(self.run(&texts)).unwrap()
    }

    #[track_caller]
    pub(super) fn text(&self, selector: &str) -> String {
        self.texts(selector).join("\n")
    }

    /// An element's left, top, width and height.
    pub(super) fn place(&self, selector: &str) -> [f64; 4] {
        let find = format!(
            "const it = document.querySelector({}).getBoundingClientRect();",
            json!(selector)
        );
        serde_json::from_value(
            self.run(&format!("{find} return [it.x, it.y, it.width, it.height]")),
        )
        .unwrap()
    }

    #[track_caller]
    pub(super) fn click(&self, selector: &str) {
        let found = self.post("/element", json!({ "using": "css selector", "value": selector }));
        let element = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{element}/click"), json!({}));
        self.settle();
    }

    fn act(&self, device: &str, actions: Vec<Value>) {
        self.post(
            "/actions",
            json!({ "actions": [{ "type": device, "id": device, "actions": actions }] }),
        );
        self.settle();
    }

    pub(super) fn point(&self, pixel: [f64; 2]) {
        self.act("pointer", vec![move_to(pixel)]);
    }

    /// Presses at the first pixel, and lets go at the last. With one, it is a click.
    pub(super) fn drag(&self, pixels: &[[f64; 2]]) {
        let mut actions = Vec::from_iter(pixels.iter().copied().map(move_to));
        actions.insert(1, json!({ "type": "pointerDown", "button": 0 }));
        actions.push(json!({ "type": "pointerUp", "button": 0 }));
        self.act("pointer", actions);
    }

    pub(super) fn press(&self, keys: &str) {
        let stroke =
            |key: char| ["keyDown", "keyUp"].map(|way| json!({ "type": way, "value": key }));
        self.act("key", keys.chars().flat_map(stroke).collect());
    }

    /// The errors and warnings since it was last asked. A page goes on asking a server that a check
    /// has stopped, so a connection that failed is none.
    pub(super) fn console(&self) -> Vec<String> {
        let entries = self.post("/se/log", json!({ "type": "browser" }));
        let entries = entries.as_array().unwrap().iter().map(|entry| entry["message"].to_string());
        entries.filter(|entry| !entry.contains("Failed to load resource: net::ERR_")).collect()
    }
}

fn move_to([x, y]: [f64; 2]) -> Value {
    json!({ "type": "pointerMove", "x": x.round(), "y": y.round(), "duration": 0 })
}

impl Drop for Browser {
    fn drop(&mut self) {
        let host = format!("Host: {}\r\n", self.address);
        let _ = send(&self.address, &format!("DELETE {}", self.session), &host, "");
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
