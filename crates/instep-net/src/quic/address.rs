//! The address at which players reach a server.

use std::net::SocketAddr;

/// The limits of DNS.
const MAX_NAME_BYTES: usize = 253;
const MAX_LABEL_BYTES: usize = 63;

/// Checks the form alone, since a name may mean something only where the players are.
pub fn parse_address(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    let (is_host, port) = match text.parse::<SocketAddr>() {
        Ok(address) => (!address.ip().is_unspecified(), address.port()),
        Err(_) => {
            let parts = text.rsplit_once(':').filter(|(host, _)| is_name(host));
            let port = parts.and_then(|(_, port)| port.parse().ok());
            (true, port.ok_or("give HOST:PORT, as in `example.org:4000` or `[::1]:4000`")?)
        }
    };
    if !is_host || port == 0 {
        return Err(
            "give the very host and port: nobody can connect to `0.0.0.0`, `[::]` or port 0",
        );
    }
    Ok(text.to_owned())
}

fn is_name(host: &str) -> bool {
    let host = host.strip_suffix('.').unwrap_or(host);
    let is_label = |label: &str| {
        (1..=MAX_LABEL_BYTES).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    // Digits alone are an IPv4 address with a slip in it.
    let is_number = host.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    host.len() <= MAX_NAME_BYTES && host.split('.').all(is_label) && !is_number
}
