//! The server's certificate, the client's check of it, and QUIC's settings.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn::{ConnectionId, ConnectionIdGenerator, EndpointConfig, TransportConfig, VarInt};
use ring::rand::SystemRandom;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::{DigitallySignedStruct, SignatureScheme};

use super::congestion::CubicWithFloor;
use crate::Keys;

/// The application protocol, and the name in a certificate that is made here.
pub(super) const NAME: &str = "instep";
const IDLE_TIMEOUT_MS: u32 = 10_000;
const KEEP_ALIVE: Duration = Duration::from_secs(1);
/// A guess nearer than quinn's own, so that a lost first packet is soon sent again.
const INITIAL_ROUND_TRIP: Duration = Duration::from_millis(100);
/// A restarted server may have thousands of clients to tell. A reset is smaller than what causes it.
const RESET_INTERVAL: Duration = Duration::from_micros(100);
/// One stream's unread bytes. It lets a snapshot fill 50 Mbit/s on a round trip of 300 ms.
const STREAM_WINDOW_BYTES: u32 = 2 << 20;
/// More than the bulk stream can take, so that it never leaves the live one without room.
pub(super) const WINDOW_BYTES: u32 = 2 * STREAM_WINDOW_BYTES;
/// All that a stranger can make the server hold.
const STRANGER_WINDOW_BYTES: u32 = 128 << 10;
/// The same before its handshake begins: for one, and for all.
const INCOMING_BYTES: u64 = 16 << 10;
const MAX_INCOMING: usize = 1024;
/// The datagrams that can wait, in each direction. Past this the oldest goes, being of least use.
const DATAGRAM_BUFFER_BYTES: usize = 16 << 10;

#[allow(deprecated, reason = "ring lacks only post-quantum key exchange")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(crypto::ring::default_provider())
}

fn random<const N: usize>() -> io::Result<[u8; N]> {
    let bytes = ring::rand::generate(&SystemRandom::new());
    Ok(bytes.map_err(|_| io::Error::other("the system gives no random numbers"))?.expose())
}

/// New keys for a match, from the system's random numbers.
///
/// # Errors
/// If the system has none.
pub fn random_keys() -> io::Result<Keys> {
    random().map(Keys::new)
}

/// A server's certificate and its private key. Clients know it by its fingerprint alone, so it
/// needs no authority and no name.
#[derive(Clone)]
#[non_exhaustive]
pub struct Identity {
    /// The certificate, in DER.
    pub certificate: Vec<u8>,
    /// Its private key, in DER: PKCS #8, PKCS #1 or SEC 1.
    pub key: Vec<u8>,
}

impl Identity {
    /// A certificate and its key, as they were kept.
    pub fn new(certificate: Vec<u8>, key: Vec<u8>) -> Identity {
        Identity { certificate, key }
    }

    /// A new certificate, signed by itself.
    ///
    /// # Errors
    /// If the system has no random numbers.
    pub fn generate() -> io::Result<Identity> {
        let made =
            rcgen::generate_simple_self_signed([NAME.to_owned()]).map_err(io::Error::other)?;
        Ok(Identity {
            certificate: made.cert.der().to_vec(),
            key: made.signing_key.serialize_der(),
        })
    }

    /// The certificate's BLAKE3 digest, for a [`Ticket`](super::Ticket).
    pub fn fingerprint(&self) -> [u8; 32] {
        blake3::hash(&self.certificate).into()
    }

    pub(super) fn server_config(&self) -> io::Result<quinn::ServerConfig> {
        let key = PrivateKeyDer::try_from(self.key.clone()).map_err(io::Error::other)?;
        let mut tls = rustls::ServerConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .and_then(|tls| {
                tls.with_no_client_auth()
                    .with_single_cert(vec![self.certificate.clone().into()], key)
            })
            .map_err(io::Error::other)?;
        tls.alpn_protocols = vec![NAME.into()];
        let mut config = quinn::ServerConfig::with_crypto(Arc::new(
            QuicServerConfig::try_from(tls).map_err(io::Error::other)?,
        ));
        config
            .transport_config(transport(1, STRANGER_WINDOW_BYTES))
            .max_incoming(MAX_INCOMING)
            .incoming_buffer_size(INCOMING_BYTES)
            .incoming_buffer_size_total(INCOMING_BYTES * MAX_INCOMING as u64);
        Ok(config)
    }

    /// A restarted server has the same key for resets, so it can tell its clients at their next
    /// packet that their connections are gone.
    pub(super) fn endpoint_config(&self) -> EndpointConfig {
        let key = blake3::derive_key("instep stateless reset", &self.key);
        let mut config =
            EndpointConfig::new(Arc::new(ring::hmac::Key::new(ring::hmac::HMAC_SHA256, &key)));
        config.cid_generator(|| Box::new(RandomIds)).min_reset_interval(RESET_INTERVAL);
        config
    }
}

/// Quinn's own ids are of no use here, since it ignores those that an earlier process made.
struct RandomIds;

impl ConnectionIdGenerator for RandomIds {
    fn generate_cid(&mut self) -> ConnectionId {
        ConnectionId::new(&random::<8>().expect("TLS has had random numbers already"))
    }

    fn cid_len(&self) -> usize {
        8
    }

    fn cid_lifetime(&self) -> Option<Duration> {
        None
    }
}

fn transport(peers_two_way_streams: u8, window_bytes: u32) -> Arc<TransportConfig> {
    let mut config = TransportConfig::default();
    config
        .max_concurrent_bidi_streams(peers_two_way_streams.into())
        .max_concurrent_uni_streams(1u8.into())
        .max_idle_timeout(Some(VarInt::from_u32(IDLE_TIMEOUT_MS).into()))
        .keep_alive_interval(Some(KEEP_ALIVE))
        .congestion_controller_factory(Arc::new(CubicWithFloor))
        .initial_rtt(INITIAL_ROUND_TRIP)
        .stream_receive_window(STREAM_WINDOW_BYTES.into())
        .receive_window(window_bytes.into())
        .send_window(WINDOW_BYTES.into())
        .datagram_receive_buffer_size(Some(DATAGRAM_BUFFER_BYTES))
        .datagram_send_buffer_size(DATAGRAM_BUFFER_BYTES);
    Arc::new(config)
}

/// Accepts one certificate, from a server that proves that it has the key.
#[derive(Debug)]
pub(super) struct Pin {
    fingerprint: [u8; 32],
    algorithms: WebPkiSupportedAlgorithms,
    has_seen_another: AtomicBool,
}

impl Pin {
    pub(super) fn new(fingerprint: [u8; 32]) -> Arc<Pin> {
        let algorithms = provider().signature_verification_algorithms;
        Arc::new(Pin { fingerprint, algorithms, has_seen_another: AtomicBool::new(false) })
    }

    pub(super) fn has_seen_another(&self) -> bool {
        self.has_seen_another.load(Ordering::Relaxed)
    }

    pub(super) fn client_config(self: &Arc<Pin>) -> io::Result<quinn::ClientConfig> {
        let mut tls = rustls::ClientConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .map_err(io::Error::other)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::clone(self) as _)
            .with_no_client_auth();
        tls.alpn_protocols = vec![NAME.into()];
        let mut config = quinn::ClientConfig::new(Arc::new(
            QuicClientConfig::try_from(tls).map_err(io::Error::other)?,
        ));
        config.transport_config(transport(0, WINDOW_BYTES));
        Ok(config)
    }
}

impl ServerCertVerifier for Pin {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if blake3::hash(certificate) == self.fingerprint {
            return Ok(ServerCertVerified::assertion());
        }
        self.has_seen_another.store(true, Ordering::Relaxed);
        Err(rustls::CertificateError::ApplicationVerificationFailure.into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
