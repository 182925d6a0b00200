//! A slow network, on loopback.

use std::collections::{HashMap, VecDeque};
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

/// Stands before a server and delays its packets, until it is dropped.
pub struct Proxy {
    /// Where clients call.
    pub address: SocketAddr,
    /// A free port, where the server should listen.
    pub server: SocketAddr,
    _is_wanted: Arc<()>,
}

fn bind() -> Arc<UdpSocket> {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_nonblocking(true).unwrap();
    Arc::new(socket)
}

impl Proxy {
    /// It adds this much to a round trip.
    pub fn new(round_trip: Duration) -> Proxy {
        let (front, server, is_wanted) = (bind(), bind().local_addr().unwrap(), Arc::new(()));
        let (address, owner) = (front.local_addr().unwrap(), Arc::downgrade(&is_wanted));
        thread::spawn(move || {
            // Each client has a socket of its own toward the server, so that one can come back.
            let (mut backs, mut packets, mut buffer) = (HashMap::new(), VecDeque::new(), [0; 2048]);
            while owner.strong_count() > 0 {
                let due = Instant::now() + round_trip / 2;
                while let Ok((length, client)) = front.recv_from(&mut buffer) {
                    let back = Arc::clone(backs.entry(client).or_insert_with(bind));
                    packets.push_back((due, back, server, buffer[..length].to_vec()));
                }
                for (&client, back) in &backs {
                    while let Ok(length) = back.recv(&mut buffer) {
                        packets.push_back((
                            due,
                            Arc::clone(&front),
                            client,
                            buffer[..length].to_vec(),
                        ));
                    }
                }
                while let Some((_, socket, to, packet)) =
                    packets.pop_front_if(|it| it.0 <= Instant::now())
                {
                    // One that cannot be sent is lost, as on any network.
                    let _ = socket.send_to(&packet, to);
                }
                thread::sleep(Duration::from_millis(1));
            }
        });
        Proxy { address, server, _is_wanted: is_wanted }
    }
}
