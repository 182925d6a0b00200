//! Events as a tool sees them: by schema, and in words.

use instep_core::engine::{sent, sent_events};
use instep_core::{
    AnyEvent, Builder, Emit, EmitAny, Id, Input, Name, Phase, Player, Presence, RowId, Score,
    Table, Vec2, View,
};

use crate::{game, start};

struct Weapon;

#[instep_core::event(
    "hit",
    sentence = "{by} hit {victim} {{at {at.x}}} with {weapon}: {cry}",
    attack(by, victim)
)]
#[derive(Debug, PartialEq)]
struct Hit {
    victim: Id,
    by: Option<Id>,
    again: Id,
    at: Vec2,
    weapon: RowId<Weapon>,
    cry: Name,
}

#[instep_core::event("bell", sentence = "the bell rang {0} times")]
struct Bell(u8);

#[instep_core::event("plain")]
enum Plain {
    Bare { count: u8 },
}

#[instep_core::event("secret", unlisted)]
struct Secret;

#[instep_core::effect("push")]
struct Push(u8);

#[instep_core::event("pushed", sentence = Pushed::sentence)]
struct Pushed(u8);

impl Pushed {
    fn sentence(&self) -> String {
        "push ".repeat(self.0.into())
    }
}

fn id(number: u64) -> Id {
    Id::new(number).unwrap()
}

fn register(builder: &mut Builder) -> &mut Builder {
    fn act(weapons: instep_core::Asset<Table<Weapon>>, mut hits: Emit<Hit>, mut any: EmitAny) {
        let (victim, weapon) = (id(9), weapons.find("axe").unwrap());
        for by in [Some(id(4)), None] {
            let (at, cry) = (Vec2::from_ints(3, 5), Name::new("ouch"));
            hits.send(Hit { victim, by, again: victim, at, weapon, cry });
        }
        any.send(Plain::Bare { count: 1 });
        any.send(Bell(3));
        any.send(Secret);
        any.send(Push(2));
    }
    builder
        .table(Table::<Weapon>::new([("club", Weapon), ("axe", Weapon)]).unwrap())
        .report(|view| sent::<Push>(view).iter().map(|push| Pushed(push.0)).collect())
        .system(Phase::Input, act)
        .event::<Bell>()
}

fn texts(view: &View) -> Vec<String> {
    view.all_events().map(|event| event.text()).collect()
}

#[test]
fn a_ticks_events_come_in_words_in_the_order_that_their_types_were_added() {
    let mut sim = start(register);
    let keys: Vec<&str> = sim.event_types().iter().map(|it| it.key()).collect();
    assert_eq!(keys, ["instep.presence", "instep.rejected", "pushed", "hit", "bell"]);
    let garbage = Input::from_bytes(Player::new(1), vec![]);
    sim.step_inputs(&[garbage, Input::presence(1, Presence::Dropped)]).unwrap();
    let expected = [
        "seat 1 was disconnected",
        "a command of seat 1 was dropped: its first byte is not a known kind of input",
        "push push ",
        "#4 hit #9 {at 3} with axe: ouch",
        "None hit #9 {at 3} with axe: ouch",
        "the bell rang 3 times",
        "plain Bare {count: 1}",
    ];
    assert_eq!(texts(&sim), expected);

    let events: Vec<AnyEvent> = sim.all_events().collect();
    assert_eq!((events[3].ids(), events[3].attack()), (vec![id(9), id(4)], Some((id(4), id(9)))));
    assert_eq!((events[4].ids(), events[4].attack()), (vec![id(9)], None));
    assert_eq!(events[3].value().at(".weapon").unwrap().to_string(), "axe");
    assert_eq!(events[3].get::<Hit>().as_ref(), sim.events::<Hit>().next());
    assert!(events[3].get::<Bell>().is_none());

    // An unlisted event reaches watchers, and no front end.
    assert_eq!(sim.events::<Secret>().len(), 1);
    let heard: Vec<&str> = sent_events(&sim).map(|(listing, _)| listing.key).collect();
    assert_eq!(heard, ["bell", "hit", "instep.rejected", "plain"]);

    let restored = sim.restore(&sim.snapshot()).unwrap();
    sim.copy_from(&restored).unwrap();
    assert!(texts(&restored).is_empty() && texts(&sim).is_empty());
}

#[test]
fn a_score_has_a_number_for_each_side_and_is_in_no_schema() {
    fn score(_: &View) -> Score {
        Score::new(["a", "b"], "most wins").row("few", [u64::MAX]).row("many", [1, 2, 3])
    }
    let (plain, scored) = (start(|b| b), game(|b| b.score(score).event::<Bell>()));
    let scored = scored.start(plain.setup().clone()).unwrap();
    let rows = [("few".to_owned(), vec![i64::MAX, 0]), ("many".to_owned(), vec![1, 2])];
    assert_eq!((plain.score(), scored.score().unwrap().rows), (None, rows.to_vec()));
    assert_eq!(plain.snapshot().to_bytes(), scored.snapshot().to_bytes());
    assert_eq!(plain.schema(), scored.schema());
}
