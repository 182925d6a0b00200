//! What a client says of itself, and what it has learnt of the match.

use std::sync::Arc;

use instep_core::engine::decode;
use instep_core::{AnyGame, Command, Error, Fingerprint, Game, Schema};
use instep_replay::wire::{PackedSetup, unpack};
use instep_replay::{Build, MAX_ASSET_BYTES};

use super::ClientConfig;
use crate::limits::MAX_KNOWN_ASSETS;
use crate::protocol::{Hello, Standing, ToServer, Welcome, tidy_build};
use crate::sim_factory::SimFactory;
use crate::{Farewell, PROTOCOL, Reason};

pub(super) struct Handshake {
    game: AnyGame,
    hello: Hello,
    /// The bytes of the assets that the hello lists.
    assets: Vec<Arc<[u8]>>,
    welcome: Option<Welcome>,
    /// None until the Setup has come.
    factory: Option<SimFactory>,
}

impl Handshake {
    pub(super) fn new<C: Command>(game: &Game<C>, config: &ClientConfig) -> Handshake {
        let mut build = Build::default();
        (build.program, build.version) = (config.program.clone(), config.version.clone());
        build.platform = format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS);
        build.vector = game.options().vector().name();
        let assets: Vec<_> = config.assets.iter().take(MAX_KNOWN_ASSETS).cloned().collect();
        let versions =
            game.versions().map(|(module, range)| (module.to_owned(), range.into_inner()));
        let hello = Hello {
            protocol: PROTOCOL,
            pass: config.pass.clone(),
            game: game.name().to_owned(),
            versions: versions.collect(),
            build,
            assets: assets.iter().map(|bytes| Fingerprint::of(bytes)).collect(),
            setup: None,
            identity: None,
            standing: None,
        };
        Handshake { game: game.into(), hello, assets, welcome: None, factory: None }
    }

    pub(super) fn hello(&self, standing: Option<Standing>) -> ToServer {
        ToServer::Hello(Hello { standing, ..self.hello.clone() })
    }

    pub(super) fn build(&self) -> &Build {
        &self.hello.build
    }

    pub(super) fn welcome(&self) -> Option<&Welcome> {
        self.welcome.as_ref()
    }

    pub(super) fn factory(&self) -> Option<&SimFactory> {
        self.factory.as_ref()
    }

    pub(super) fn take_welcome(&mut self, mut welcome: Welcome) -> Result<&Welcome, Farewell> {
        let place = |welcome: &Welcome| (welcome.identity, welcome.setup, welcome.role);
        if self.welcome.as_ref().is_some_and(|before| place(before) != place(&welcome)) {
            return Err(Farewell::another_match());
        }
        self.hello.identity = Some(welcome.identity);
        welcome.build = tidy_build(welcome.build);
        Ok(self.welcome.insert(welcome))
    }

    /// Unpacks the Setup, and checks that this build has the server's schema under it.
    pub(super) fn take_setup(&mut self, packed: &[u8]) -> Result<(), Error> {
        let bytes = unpack(packed, MAX_ASSET_BYTES)?;
        let (schema, setup, left_out): (Vec<u8>, PackedSetup, Vec<Fingerprint>) =
            decode(&bytes).map_err(|cause| Error::corrupt("the Setup", cause))?;
        // A match from 0.1 names its assets by 64 bits, which two of ours could share.
        let find = |wanted: Fingerprint| {
            let whole = left_out.iter().take(MAX_KNOWN_ASSETS).find(|it| it.matches(wanted))?;
            Some(self.assets[self.hello.assets.iter().position(|had| had == whole)?].to_vec())
        };
        let setup = setup.unpack(find)?;
        if self.welcome.as_ref().map(|welcome| welcome.setup) != Some(setup.fingerprint()) {
            return Err(Error::corrupt("the Setup", "it is not the one that the server named"));
        }
        self.game.schema(setup.clone())?.admit(&Schema::from_bytes(&schema)?, "the server")?;
        self.hello.setup = Some(setup.fingerprint());
        self.factory = Some(SimFactory::new(self.game.clone(), setup));
        Ok(())
    }
}

/// Why the client gives up, if a Setup or a snapshot does not load.
pub(super) fn refusal(error: Error) -> Farewell {
    match error {
        Error::Incompatible(_) | Error::Asset(_) | Error::Build(_) => {
            Farewell::new(Reason::Incompatible, error)
        }
        _ => Farewell::protocol(format!("what the server sent does not load: {error}")),
    }
}
