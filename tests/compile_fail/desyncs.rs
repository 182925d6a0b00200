use instep::prelude::*;

#[instep::component("soldier")]
struct Soldier(u32);

#[instep::component("selected")]
struct Selected;

#[instep::command("order")]
struct Order;

/// A system's own memory, and an entity's handle, as other engines have them.
struct Local<T>(T);
struct Handle(u32);

// unsaved-toggle
fn toggle(_: Inputs<Order>, _: Local<bool>) {}

// entity-order
fn break_tie(_: Query<(Handle, &Soldier)>) {} //~ Handle ~ query

struct FrontEnd;

impl Watcher for FrontEnd {
    fn after_tick(&mut self, view: &View) {
        let soldier = view.iter::<Id>().next().unwrap();
        // selection-tag
        view.insert(soldier, Selected); //~ no method named `insert`
        // preview-spawn
        view.rng().below(4); //~ no method named `rng`
        view.spawn(Soldier(0)); //~ no method named `spawn`
    }
}

// unportable-hash
#[instep::component("slot")] struct Slot(usize); //~ cannot be state ~ its width differs

fn main() {
    Game::<Order>::builder("siege")
        .system(Phase::Input, toggle) //~ this function cannot be a system ~ belongs in a component or a singleton
        .build()
        .unwrap();
}
