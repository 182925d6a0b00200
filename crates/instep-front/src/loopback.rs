//! A transport between a client and a server in one process. It needs no socket and no thread.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::time::Duration;

use instep_core::Command;
use instep_net::{Client, ClientStatus, Lane, Link, Server};

/// When it is to arrive, and its bytes.
type Message = (Duration, Vec<u8>);

/// One end of a connection.
struct Pipe {
    outgoing: Sender<Message>,
    incoming: Receiver<Message>,
    on_the_way: VecDeque<Message>,
    delay: Duration,
}

impl Pipe {
    fn pair(delay: Duration) -> (Pipe, Pipe) {
        let ((up, from_below), (down, from_above)) = (channel(), channel());
        let end =
            |outgoing, incoming| Pipe { outgoing, incoming, on_the_way: VecDeque::new(), delay };
        (end(up, from_above), end(down, from_below))
    }

    /// Gives what has come, and says whether more may.
    fn receive(&mut self, now: Duration, mut take: impl FnMut(&[u8])) -> bool {
        let is_open = loop {
            match self.incoming.try_recv() {
                Ok(message) => self.on_the_way.push_back(message),
                Err(cause) => break cause == TryRecvError::Empty,
            }
        };
        while let Some((_, bytes)) = self.on_the_way.pop_front_if(|(due, _)| *due <= now) {
            take(&bytes);
        }
        is_open || !self.on_the_way.is_empty()
    }

    fn send(&self, now: Duration, mut next: impl FnMut(Lane) -> Option<Vec<u8>>) {
        for lane in [Lane::Live, Lane::Bulk] {
            while let Some(bytes) = next(lane) {
                let _ = self.outgoing.send((now.saturating_add(self.delay), bytes));
            }
        }
    }
}

/// The client's side. It connects again if the server drops it, as after the machine has slept.
pub(crate) struct ClientEnd {
    calls: Sender<Pipe>,
    pipe: Option<Pipe>,
    round_trip: Duration,
}

/// The server's side.
pub(crate) struct ServerEnd {
    calls: Receiver<Pipe>,
    pipes: Vec<(Link, Pipe)>,
}

pub(crate) fn loopback(round_trip: Duration) -> (ClientEnd, ServerEnd) {
    let (caller, calls) = channel();
    (ClientEnd { calls: caller, pipe: None, round_trip }, ServerEnd { calls, pipes: Vec::new() })
}

impl ClientEnd {
    pub(crate) fn exchange<C: Command>(&mut self, client: &mut Client<C>, now: Duration) {
        if client.status() == ClientStatus::Offline {
            let (near, far) = Pipe::pair(self.round_trip / 2);
            self.pipe = self.calls.send(far).is_ok().then_some(near);
            self.pipe.iter().for_each(|_| client.connect(now));
        }
        let Some(pipe) = &mut self.pipe else { return };
        if !pipe.receive(now, |message| client.receive(now, message)) {
            client.disconnect();
        }
        pipe.send(now, |lane| client.poll_transmit(lane));
        self.pipe.take_if(|_| !client.is_open());
    }
}

impl ServerEnd {
    pub(crate) fn exchange(&mut self, server: &mut Server, now: Duration) {
        self.pipes.extend(self.calls.try_iter().map(|pipe| (server.connect(now), pipe)));
        self.pipes.retain_mut(|(link, pipe)| {
            if !pipe.receive(now, |message| server.receive(now, *link, message)) {
                server.disconnect(*link);
            }
            pipe.send(now, |lane| server.poll_transmit(*link, lane));
            server.is_open(*link)
        });
    }
}
