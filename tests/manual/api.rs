//! The examples in the engine's rustdoc. They name the facade, so their own crates cannot run them.

#[doc = include_str!("../../crates/instep-core/doc/chunk.md")]
struct Chunk;
#[doc = include_str!("../../crates/instep-core/doc/game.md")]
struct Game;
#[doc = include_str!("../../crates/instep-core/doc/module.md")]
struct Module;
#[doc = include_str!("../../crates/instep-core/doc/peer.md")]
struct Peer;
#[doc = include_str!("../../crates/instep-core/doc/prototypes.md")]
struct Prototypes;
#[doc = include_str!("../../crates/instep-core/doc/query.md")]
struct Query;
#[doc = include_str!("../../crates/instep-core/doc/setup.md")]
struct Setup;
#[doc = include_str!("../../crates/instep-core/doc/sim.md")]
struct Sim;
#[doc = include_str!("../../crates/instep-core/doc/snapshot.md")]
struct Snapshot;
#[doc = include_str!("../../crates/instep-core/doc/table.md")]
struct Table;
#[doc = include_str!("../../crates/instep-space/doc/space.md")]
struct Space;
#[doc = include_str!("../../crates/instep-task/doc/template.md")]
struct Template;
#[doc = include_str!("../../crates/instep-behavior/doc/trees.md")]
struct Trees;
#[doc = include_str!("../../crates/instep-breakable/doc/breakables.md")]
struct Breakables;
#[doc = include_str!("../../crates/instep-replay/doc/recorder.md")]
struct Recorder;
#[doc = include_str!("../../crates/instep-hunt/doc/hunt.md")]
struct Hunt;
#[doc = include_str!("../../crates/instep-net/doc/server.md")]
struct Server;
