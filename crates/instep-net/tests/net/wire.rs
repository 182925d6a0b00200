//! The bytes that `docs/protocol.md` gives.

use instep_core::engine::encode;
use instep_core::{Input, Player, StateHash, Tick};
use instep_net::protocol::{
    CommandDatagram, Frame, Parcel, Piece, Preview, TickDatagram, ToClient, ToServer,
};
use instep_net::{Client, ClientConfig, Lane, Pass, match_of};

use crate::herd::*;

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn messages_have_their_documented_bytes() {
    let (tick, hash) = (Tick::new(300), StateHash::from_bits(0x0807_0605_0403_0201));
    let inputs = vec![Input::from_bytes(Player::new(1), vec![0xaa])];
    let piece = Piece { parcel: Parcel::Snapshot { epoch: 2 }, total_bytes: 9, bytes: vec![0xbb] };
    let preview = Preview { tick, place: 1, input: inputs[0].clone() };
    let (probes, commands) = (vec![7], vec![(tick, vec![0xaa])]);
    let up = CommandDatagram { epoch: 2, received: tick, probes, first: 5, commands };
    let down = TickDatagram { epoch: 2, accepted: 5, frames: Vec::new(), previews: Vec::new() };
    let cases = [
        (
            encode(&ToServer::Timed { number: 5, tick, bytes: vec![0xaa] }),
            "0d 05000000 2c010000 01000000 aa",
        ),
        (encode(&ToServer::Probe { sent_micros: 7 }), "0e 0700000000000000"),
        (
            encode(&ToServer::Datagram(up)),
            "0f 02000000 2c010000 01000000 0700000000000000 05000000 01000000 2c010000 01000000 aa",
        ),
        (encode(&ToServer::Fetched), "10"),
        (encode(&ToServer::Sums { tick, sums: vec![7] }), "11 2c010000 01000000 07000000"),
        (encode(&ToServer::Unfit { epoch: 2 }), "12 02000000"),
        (encode(&ToClient::AskEvidence { ask: 5, tick }), "14 05000000 2c010000"),
        (
            encode(&ToClient::AskDifference { ask: 5, tick, sums: vec![7] }),
            "15 05000000 2c010000 01000000 07000000",
        ),
        (encode(&ToClient::Durable { tick }), "13 2c010000"),
        (encode(&ToClient::Trip { micros: -2 }), "10 feffffffffffffff"),
        (encode(&ToClient::Preview(preview)), "11 2c010000 01000000 0100 01000000 aa"),
        (encode(&ToClient::Datagram(down)), "12 02000000 05000000 00000000 00000000"),
        (encode(&ToServer::Command { number: 5, bytes: vec![0xaa] }), "02 05000000 01000000 aa"),
        (
            encode(&ToServer::Report { epoch: 2, tick, hash }),
            "03 02000000 2c010000 0102030405060708",
        ),
        (encode(&ToServer::Over { epoch: 2, tick: Some(tick) }), "0a 02000000 01 2c010000"),
        (
            encode(&ToClient::Frame(Frame { tick, due_micros: 7, hash: Some(hash), inputs })),
            "04 2c010000 0700000000000000 01 0102030405060708 01000000 0100 01000000 aa",
        ),
        (encode(&ToServer::Decided { epoch: 2, tick }), "0c 02000000 2c010000"),
        (encode(&ToClient::Recorded { scheduled: 5, durable: 3 }), "05 05000000 03000000"),
        (encode(&ToClient::Voided { tick, fault: "a".into() }), "0e 2c010000 01000000 61"),
        (encode(&ToClient::Salt { tick, salt: 7 }), "0f 2c010000 0700000000000000"),
        (encode(&ToClient::Piece(piece)), "0d 01 02000000 09000000 01000000 bb"),
    ];
    for (bytes, documented) in cases {
        assert_eq!(hex(&bytes), documented.replace(' ', ""));
    }
}

#[test]
fn a_hello_opens_with_the_protocol_and_the_match() {
    let pass = Pass::new(0x0102, vec![0xcc]);
    let mut client = Client::new(&Herd::Sound.game(), ClientConfig::new(pass));
    client.connect(ms(0));
    let hello = client.poll_transmit(Lane::Live).unwrap();
    assert!(hex(&hello).starts_with(&"00 0200 0201000000000000 01000000 cc".replace(' ', "")));
    assert_eq!((match_of(&hello), match_of(&hello[..10])), (Some(0x0102), None));
}
