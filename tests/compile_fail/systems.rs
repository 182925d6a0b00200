use instep::prelude::*;

#[instep::component("runner")]
struct Runner(u32);

#[instep::command("order")]
struct Order;

/// Memory of its own, as other engines give a system.
struct Local<T>(T);

/// A filter on what has changed, as other engines have.
struct Changed<T>(T);

fn run(mut runners: Query<&mut Runner>) {
    let mut total = 0;
    runners.for_each(|runner| runner.0 += 1);
    runners.iter_mut().for_each(|runner| total += runner.0);
    runners.for_each(|runner| total += runner.0); //~ cannot assign to `total` ~ captured variable in a `Fn` closure
    let seen = std::cell::Cell::new(0);
    runners.for_each(|runner| seen.set(runner.0)); //~ cannot be shared between threads safely
}

fn remember(_: Local<u32>) {}

fn notice(_: Query<&Runner, Changed<Runner>>) {} //~ a query cannot filter by `Changed<Runner>` ~ record it in a component

#[instep::params] struct Smuggled<'a> { rng: Rng<'a>, memory: Local<u32> } //~ Local<u32> ~ cannot be a system parameter

fn main() {
    let boost = std::env::args().count() as u32;
    Game::<Order>::builder("race")
        .component::<Runner>()
        .system(Phase::Move, run)
        .system(Phase::Move, remember) //~ this function cannot be a system ~ belongs in a component or a singleton
        .system(Phase::Move, move |mut runners: Query<&mut Runner>| runners.for_each(|runner| runner.0 += boost)) //~ a system may not capture anything
        .build()
        .unwrap();
}
