//! One HTTP request to a server on loopback, with any headers.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::Value;

/// Only a hang takes this long.
pub(super) const PATIENCE: Duration = Duration::from_secs(120);

pub(super) struct Answer {
    pub(super) status: u16,
    /// In lower case.
    pub(super) head: String,
    pub(super) body: Vec<u8>,
}

/// The address and the secret in `http://ADDRESS/SECRET/`.
pub(super) fn parts(url: &str) -> (&str, &str) {
    url.trim_start_matches("http://").trim_end_matches('/').split_once('/').unwrap()
}

/// `line` is a method and a path. Each of the `headers` ends with CRLF.
pub(super) fn send(address: &str, line: &str, headers: &str, body: &str) -> io::Result<Answer> {
    let mut stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    let request =
        format!("{line} HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
    stream.write_all(request.as_bytes())?;
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut head)? > "\r\n".len() {}
    head.make_ascii_lowercase();
    let number = |text: Option<&str>| text.and_then(|text| text.trim().parse::<usize>().ok());
    let status = number(head.split(' ').nth(1)).ok_or(io::ErrorKind::InvalidData)? as u16;
    let length = number(head.lines().find_map(|line| line.strip_prefix("content-length:")));
    let mut body = vec![0; length.unwrap_or(0)];
    stream.read_exact(&mut body)?;
    Ok(Answer { status, head, body })
}

pub(super) fn get(url: &str, path: &str) -> Answer {
    let (address, secret) = parts(url);
    send(address, &format!("GET /{secret}{path}"), &format!("Host: {address}\r\n"), "").unwrap()
}

/// A frame's JSON and the bytes after it, once its seek has ended.
pub(super) fn frame(url: &str, query: &str) -> (Value, Vec<u8>) {
    loop {
        let body = get(url, &format!("/frame?{query}")).body;
        let (length, rest) = body.split_first_chunk().unwrap();
        let (json, words) = rest.split_at(u32::from_le_bytes(*length) as usize);
        let json: Value = serde_json::from_slice(json).unwrap();
        if json["reached"].is_null() {
            return (json, words.to_vec());
        }
    }
}

/// The index's status, once it is done.
pub(super) fn index_status(url: &str) -> Value {
    loop {
        let status: Value = serde_json::from_slice(&get(url, "/index/status").body).unwrap();
        if status["progress"]["is_done"] == true {
            return status;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}
