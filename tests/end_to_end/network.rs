//! Matches over the network, with real processes on loopback.
