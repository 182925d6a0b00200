//! instep's lockstep session: server, client, a simulated network and QUIC.
