//! Players that do not simulate, for measuring a server on the machine that also runs its load.
//! It is no API.
//!
//! Each sends what a client would: a report of every tick, a pong for every ping, and its commands.
//! It takes each hash from the server, so a relay has no use for it.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use instep_core::engine::{decode, encode};
use instep_core::{Command, Game, Tick};
use quinn::{Endpoint, RecvStream, SendStream};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::Ticket;
use super::listener::bind_socket;
use super::pipe::{LINGER, frame, read_message, runtime};
use super::tls::{NAME, Pin};
use crate::protocol::{Parcel, ToClient, ToServer};
use crate::{Client, ClientConfig, Lane, MAX_SERVER_MESSAGE_BYTES, Reason};

/// One seat's encoded commands: first those that it gives after tick 1, and so on.
pub type Script = Arc<[Vec<Vec<u8>>]>;

/// When a player's ticks came.
#[derive(Clone, Copy, Debug, Default)]
pub struct Played {
    /// From the first tick to the last.
    pub span: Duration,
    /// The ticks after the first.
    pub ticks: u32,
    /// The longest time from one tick to the next.
    pub longest_gap: Duration,
}

/// Plays every ticket's seat to the end of its match, on this thread and one loopback socket.
///
/// # Errors
/// If a player cannot join, or does not finish.
pub fn play<C: Command>(game: &Game<C>, seats: Vec<(Ticket, Script)>) -> io::Result<Vec<Played>> {
    runtime()?.block_on(async {
        let (socket, tokio) = (bind_socket((Ipv4Addr::LOCALHOST, 0))?, quinn::TokioRuntime);
        let endpoint = Endpoint::new(Default::default(), None, socket, Arc::new(tokio))?;
        let mut players = JoinSet::new();
        for (ticket, script) in seats {
            let mut client = Client::new(game, ClientConfig::new(ticket.pass.clone()));
            client.connect(Duration::ZERO);
            let hello = client.poll_transmit(Lane::Live).unwrap_or_default();
            let address: SocketAddr = ticket.address.parse().map_err(io::Error::other)?;
            let config = Pin::new(ticket.certificate).client_config()?;
            let connecting = endpoint.connect_with(config, address, NAME);
            let connection = connecting.map_err(io::Error::other)?.await?;
            players.spawn(async move {
                let (mut out, live) = connection.open_bi().await?;
                let mut framed = Vec::new();
                frame(&hello, &mut framed);
                out.write_all(&framed).await?;
                let mut bulk = connection.accept_uni().await?;
                follow(join(&mut out, &mut bulk).await?, (out, live), &script).await
            });
        }
        let played = players.join_all().await.into_iter().collect();
        let _ = timeout(LINGER, endpoint.wait_idle()).await;
        played
    })
}

async fn read(stream: &mut RecvStream) -> io::Result<ToClient> {
    let message = read_message(stream, MAX_SERVER_MESSAGE_BYTES).await;
    let message = message.ok_or_else(|| io::Error::other("the connection was lost"))?;
    decode(&message).map_err(|cause| io::Error::other(cause.to_string()))
}

async fn send(out: &mut SendStream, messages: &[ToServer]) -> io::Result<()> {
    let mut framed = Vec::new();
    messages.iter().for_each(|message| frame(&encode(message), &mut framed));
    Ok(out.write_all(&framed).await?)
}

/// Fetches the Setup and a snapshot. Gives the snapshot's epoch.
async fn join(out: &mut SendStream, bulk: &mut RecvStream) -> io::Result<u32> {
    let mut fetched = 0;
    loop {
        let ToClient::Piece(piece) = read(bulk).await? else { continue };
        send(out, &[ToServer::Fetched]).await?;
        if let Parcel::Snapshot { epoch } = piece.parcel {
            fetched += piece.bytes.len();
            if fetched >= piece.total_bytes as usize {
                return send(out, &[ToServer::Ready { epoch }]).await.map(|()| epoch);
            }
        }
    }
}

async fn follow(
    epoch: u32,
    (mut out, mut live): (SendStream, RecvStream),
    script: &Script,
) -> io::Result<Played> {
    let (mut played, mut last, mut number) = (Played::default(), None::<Instant>, 0);
    let commands = |tick: Tick| script.get(tick.get() as usize - 1).into_iter().flatten().cloned();
    loop {
        let mut replies = Vec::new();
        match read(&mut live).await? {
            ToClient::Frame(frame) => {
                let now = Instant::now();
                if let Some(gap) = last.replace(now).map(|last| now - last) {
                    (played.span, played.ticks) = (played.span + gap, played.ticks + 1);
                    played.longest_gap = played.longest_gap.max(gap);
                }
                let hash = frame.hash.ok_or_else(|| io::Error::other("the server is a relay"))?;
                replies.push(ToServer::Report { epoch, tick: frame.tick, hash });
                for bytes in commands(frame.tick) {
                    replies.push(ToServer::Command { number, bytes });
                    number += 1;
                }
            }
            ToClient::Ping { sent_micros, .. } => {
                replies.push(ToServer::Pong { sent_micros, rollbacks: 0, resimulated_ticks: 0 });
            }
            ToClient::Farewell(last) if last.reason == Reason::Finished => return Ok(played),
            ToClient::Farewell(last) => return Err(io::Error::other(last.text)),
            _ => continue,
        }
        send(&mut out, &replies).await?;
    }
}
