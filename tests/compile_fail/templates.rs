use instep::orders::MoveTo;
use instep::prelude::*;
use instep::tasks::{Bindings, Heard, Local, LocalPart, NoPayload, OnEnd, Template};

#[instep::singleton("patrol")]
#[derive(Default)]
struct Variables {
    rounds: u32,
    route: Vec<Vec2>,
    leader: Option<Id>,
    motto: String,
    alertness: f64, //~ field `alertness` of `Variables` cannot be state
    began: Option<std::time::Instant>, //~ Instant ~ cannot be state
}

#[derive(Default)]
struct Sounds(Vec<f32>);

impl LocalPart for Sounds {
    fn hear(&mut self, _: &Heard, view: &View) {
        self.0.push(view.single::<Variables>().rounds as f32);
        view.single::<Variables>().rounds += 1; //~ cannot assign to data in a `&` reference
    }
}

struct Patrol;

fn count(_: &Sent<OnEnd<Patrol, MoveTo>>, mut variables: SingleMut<Variables>) {
    variables.rounds += 1;
}

fn listen(_: &Sent<OnEnd<Patrol, MoveTo>>, _: &Local<Sounds>) {}

impl Template for Patrol {
    const KEY: &'static str = "patrol";
    type Payload = NoPayload;

    fn bind(bindings: &mut Bindings<Self>) {
        bindings.variables::<Variables>().on_end(count).local::<Sounds>(None);
        bindings.variables::<Variables>().rounds = 1; //~ no field `rounds`
        bindings.local::<Sounds>(Some(|_, view| view.single::<Variables>().rounds = 0)); //~ cannot assign to data in a `&` reference
        bindings.on_end::<MoveTo, _>(listen); //~ this function cannot be a handler
        bindings.variables::<Sounds>(); //~ `Sounds` is not a singleton
    }
}

fn main() {}
