//! The viewer: its server, and its page in a headless browser.
