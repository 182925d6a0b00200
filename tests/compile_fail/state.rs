use std::collections::{BTreeMap, HashMap};

use instep::prelude::*;

type Seconds = f32;

struct Undeclared;

#[instep::component("runner")]
struct Runner {
    at: Fx,
    laps: BTreeMap<u8, Vec<Tick>>,
    speed: f32, //~ field `speed` of `Runner` cannot be state ~ Use `Fx`
    splits: Vec<Option<f64>>, //~ field `splits` of `Runner` cannot be state ~ Use `Fx`
    rest: Seconds, //~ `f32` cannot be state ~ use `Fx` for floats
    lane: usize, //~ field `lane` of `Runner` cannot be state ~ Use `u32`
    rivals: HashMap<Id, u8>, //~ field `rivals` of `Runner` cannot be state ~ Use `BTreeMap`
    name: &'static str, //~ field `name` of `Runner` cannot be state ~ a reference cannot be saved
    coach: std::rc::Rc<u8>, //~ field `coach` of `Runner` cannot be state
    tired: std::cell::Cell<bool>, //~ Cell<bool>` cannot be state
    shoes: Undeclared, //~ `Undeclared` cannot be state ~ add `#[instep::state]`
    #[serde(skip)] cache: u32, //~ none can be skipped ~ derived data
    #[skip] cache: u32, //~ none can be skipped
}

#[instep::component] struct Nameless; //~ give this type a stable key
#[instep::event("won", sentence = "{winer} won")] struct Won { winner: Id } //~ the sentence names `winer` ~ fields are: winner

fn main() {}
