//! A client of `host`'s API. The benchmark uses it too.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

pub(crate) struct Matchmaker {
    pub(crate) address: String,
    pub(crate) token: String,
}

pub(crate) struct Answer {
    pub(crate) code: u16,
    pub(crate) head: String,
    pub(crate) body: String,
}

/// A match that a host has taken.
pub(crate) struct Booking {
    pub(crate) id: String,
    pub(crate) tickets: Vec<String>,
}

impl Answer {
    #[track_caller]
    pub(crate) fn json(&self, code: u16) -> Value {
        assert_eq!(self.code, code, "{}\n{}", self.head, self.body);
        serde_json::from_str(&self.body).unwrap()
    }
}

impl Matchmaker {
    /// `announced` is what the host has printed with `--json`.
    pub(crate) fn new(announced: &str, data: &Path) -> Matchmaker {
        let announced: Value = serde_json::from_str(announced).unwrap();
        let address = announced["admin"].as_str().and_then(|url| url.strip_prefix("http://"));
        let token = std::fs::read_to_string(data.join("admin.token")).unwrap();
        Matchmaker { address: address.unwrap().to_owned(), token: token.trim().to_owned() }
    }

    /// `line` is a method and a path.
    pub(crate) fn ask(&self, line: &str, body: &str) -> Answer {
        let Matchmaker { address, token } = self;
        let mut stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let request = format!(
            "{line} HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n\
             Connection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(request.as_bytes()).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        let code = head.split(' ').nth(1).unwrap().parse().unwrap();
        Answer { code, head: head.to_owned(), body: body.to_owned() }
    }

    #[track_caller]
    pub(crate) fn create(&self, request: &Value) -> Booking {
        let made = self.ask("POST /matches", &request.to_string()).json(201);
        let tickets = serde_json::from_value(made["tickets"].clone()).unwrap();
        Booking { id: made["id"].as_str().unwrap().to_owned(), tickets }
    }

    #[track_caller]
    pub(crate) fn report(&self, booking: &Booking) -> Value {
        self.ask(&format!("GET /matches/{}", booking.id), "").json(200)
    }

    /// The value of one series, named without its `instep_`.
    #[track_caller]
    pub(crate) fn metric(&self, series: &str) -> f64 {
        let (text, start) = (self.ask("GET /metrics", "").body, format!("instep_{series} "));
        let value = text.lines().find_map(|line| line.strip_prefix(&start)?.parse().ok());
        value.unwrap_or_else(|| panic!("there is no `{series}` in:\n{text}"))
    }
}
