use instep::prelude::*;

#[instep::component("runner")]
struct Runner(u32);

#[instep::command("order")]
struct Order;

fn host(sim: &mut Sim<Order>, id: Id) {
    let _ = sim.iter::<&Runner>();
    let _ = sim.iter::<&mut Runner>(); //~ writes, and here state can only be read ~ send a command
    sim.get::<Runner>(id).unwrap().0 = 1; //~ cannot assign to data in a `&` reference
    sim.spawn(Runner(0)); //~ no method named `spawn`
}

fn main() {}
