//! A game that has every kind of value, and panics wherever it is told to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use instep::cli::{App, NoExtras, NoOptions};
use instep::prelude::*;
use instep::{BitSet, Error, Looks, RowId, Table, Thing, Tone};

struct Breed;

#[instep::state]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Trap {
    #[default]
    Nowhere,
    System,
    Looks,
    Bot,
    Sentence,
}

/// Its names are those that C# or the generated code has taken.
#[instep::state]
#[derive(Clone)]
#[expect(clippy::enum_variant_names)]
enum Awkward {
    Awkward,
    Json { json: u8, class: bool, to_json: i8, pair: u8 },
    Pair(u8, String),
    Angle(Angle),
}

#[instep::event("every kind", sentence = Everything::sentence)]
#[derive(Clone)]
pub(crate) struct Everything {
    fine: Fx,
    large: Fx,
    numbers: (i8, u16, i64, u64),
    huge: i128,
    angle: Angle,
    place: Vec3,
    text: String,
    name: Name,
    breed: RowId<Breed>,
    who: Option<Id>,
    maybe: Option<Option<u8>>,
    truth: Option<bool>,
    trap: Trap,
    bits: BitSet,
    grid: [[u8; 2]; 2],
    awkward: Vec<Option<Awkward>>,
    by_id: BTreeMap<Id, Fx>,
    by_text: BTreeMap<String, Trap>,
    traps: BTreeSet<Trap>,
}

impl Everything {
    /// What Rust has read, in a form that does not pass through JSON's numbers.
    fn sentence(&self) -> String {
        format!("{} {} {}", self.fine.to_bits(), self.large.to_bits(), self.angle.to_bits())
    }
}

#[instep::event("sprung", sentence = Sprung::sentence)]
struct Sprung {
    trap: Trap,
}

impl Sprung {
    fn sentence(&self) -> String {
        assert!(self.trap != Trap::Sentence, "a trap in a sentence");
        "a trap is set".to_owned()
    }
}

#[instep::command("order")]
#[expect(clippy::large_enum_variant, reason = "a box is no state")]
pub(crate) enum Order {
    /// It comes back as an event.
    Echo(Everything),
    Spawn {
        at: Vec2,
        facing: Angle,
        team: u8,
    },
    Remove(Id),
    Dig(u8),
    /// Digs or fills cells, by their columns and rows.
    Shape(BTreeMap<(u8, u8), bool>),
    /// The trap springs after this command's tick, so the command is not to blame.
    Set(Trap),
    Stumble,
}

#[instep::component("beast")]
struct Beast {
    at: Vec2,
    facing: Angle,
    team: u8,
}

#[instep::singleton("yard")]
#[derive(Default)]
struct Yard {
    trap: Trap,
    ponds: u8,
}

fn obey(
    orders: Inputs<Order>,
    mut yard: SingleMut<Yard>,
    mut spawner: Spawner,
    (mut echoes, mut sprung): (Emit<Everything>, Emit<Sprung>),
) {
    assert!(yard.trap != Trap::System, "a trap in a system");
    for (_, order) in orders.iter() {
        match *order {
            Order::Echo(ref everything) => echoes.send(everything.clone()),
            Order::Spawn { at, facing, team } => _ = spawner.spawn(Beast { at, facing, team }),
            Order::Remove(id) => spawner.despawn(id),
            Order::Dig(cell) => yard.ponds |= 1 << cell,
            Order::Shape(ref cells) => cells.iter().for_each(|(&(x, y), &is_pond)| {
                yard.ponds = yard.ponds & !(1 << (4 * y + x)) | u8::from(is_pond) << (4 * y + x);
            }),
            Order::Set(trap) => {
                yard.trap = trap;
                sprung.send(Sprung { trap });
            }
            Order::Stumble => panic!("a trap in a command"),
        }
    }
}

fn show(view: &View, looks: &mut Looks) {
    let yard = view.single::<Yard>();
    assert!(yard.trap != Trap::Looks, "a trap in the looks");
    let tone = |cell: u8| if yard.ponds >> cell & 1 == 1 { Tone::Water } else { Tone::Ground };
    looks.terrain(4, yard.ponds.into(), || (0..8).map(tone).collect());
    looks.names(|| vec!["none".to_owned(), "bête".to_owned()]);
    looks.things::<&Beast>(|beast| {
        let thing = Thing::block(beast.at, Vec2::new(fx!(1), fx!(0.5))).look(1).team(beast.team);
        Some(thing.facing(beast.facing).values([fx!(1), fx!(2), fx!(3), fx!(-0.25)]))
    });
}

pub(crate) struct Zoo;

impl Module for Zoo {
    fn key(&self) -> &str {
        "zoo"
    }

    fn build(&self, builder: &mut Builder, _: RulesVersion, _: &Setup) -> Result<(), Error> {
        builder.table(Table::<Breed>::new([("terrier", Breed), ("mastiff", Breed)])?);
        builder.component::<Beast>().singleton::<Yard>().system(Phase::Input, obey).looks(show);
        Ok(())
    }
}

impl App for Zoo {
    const NAME: &'static str = "zoo";
    const VERSION: &'static str = "1";
    const ABOUT: &'static str = "A game for the tests of the bindings";

    type Command = Order;
    type Options = NoOptions;
    type Extras = NoExtras;

    fn game() -> Result<Game<Order>, Error> {
        Game::builder("zoo").module(Zoo).build()
    }

    fn setup(_: Option<&Path>, seed: Option<u64>, _: &NoOptions) -> Result<Setup, Error> {
        assert!(seed != Some(13), "a trap in the setup");
        Ok(Setup::seeded(1))
    }

    fn players(_: &View) -> u8 {
        2
    }

    fn bot(view: &View, _: Player) -> Vec<Order> {
        assert!(view.single::<Yard>().trap != Trap::Bot, "a trap in the bot");
        Vec::new()
    }

    fn summary(_: &View) -> Vec<(&'static str, u64)> {
        Vec::new()
    }
}
