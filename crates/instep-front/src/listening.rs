//! Opening a match to the network.

use instep_core::Error;
use instep_net::quic::{Identity, Listener, Port, Ticket, parse_address, random_keys};
use instep_net::{Keys, Role};

use crate::MatchOptions;

/// A match's socket, and what lets peers in.
pub(crate) struct Listening {
    pub(crate) keys: Keys,
    pub(crate) port: Port,
    pub(crate) tickets: Vec<(Role, String)>,
}

impl Listening {
    /// Makes a ticket for each seat that is neither `own` nor a bot's, and one for spectators.
    pub(crate) fn at<C>(
        listen: &str,
        own: Option<u8>,
        options: &MatchOptions<C>,
    ) -> Result<Listening, Error> {
        let advertised = options.advertise.as_deref().map(parse_address).transpose();
        let advertised =
            advertised.map_err(|help| Error::Invalid(format!("for `advertise`, {help}")))?;
        let failed = |cause| Error::io(format_args!("cannot listen on {listen}"), &cause);
        let (keys, identity) =
            (random_keys().map_err(failed)?, Identity::generate().map_err(failed)?);
        let listener = Listener::bind(listen.trim(), &identity).map_err(failed)?;
        let bound = Some(listener.address()).filter(|address| !address.ip().is_unspecified());
        let address = advertised.or(bound.map(|it| it.to_string())).ok_or_else(|| {
            Error::Invalid(format!(
                "{listen} is no address to put in a ticket: say which HOST:PORT to advertise"
            ))
        })?;
        let is_open = |seat: &u8| Some(*seat) != own && !options.bot_seats.contains(seat);
        let roles = (0..options.seats).filter(is_open).map(Role::Player).chain([Role::Spectator]);
        let ticket = |role| Ticket::new(&address, identity.fingerprint(), keys.pass(role));
        let tickets = roles.map(|role| (role, ticket(role).to_string())).collect();
        Ok(Listening { port: listener.open(keys.match_id()).map_err(failed)?, keys, tickets })
    }
}
