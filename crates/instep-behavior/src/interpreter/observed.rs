//! Tells the hunter what each call of a game's node left behind.

use instep_core::Component;
use instep_core::engine::digest;
use instep_core::observer::{self, Act, Leaf, ShowRow};

use super::Call;
use super::batch::Batch;
use super::lanes::{Set, Statuses, lanes};
use crate::tree::Node;

impl Batch<'_> {
    /// `show_row` gives the components that the call could write, for a row of the columns.
    #[inline(never)]
    pub(crate) fn show_call(
        &self,
        (leaf, node, call): (&Leaf, &Node, Call),
        set: Set,
        outcome: Statuses,
        show_row: &dyn Fn(usize, &mut ShowRow<'_>),
    ) {
        let Some(observer) = self.meter.observer().filter(|it| it.is_tracing()) else { return };
        let (source, is_halt) = (&node.source, call == Call::Halt);
        let describe = || observer::Node {
            tree: source.tree.to_string(),
            kind: source.type_name.clone(),
            name: source.name.clone(),
            file: source.text.origin().to_owned(),
            line: source.text.line_of(source.offset) as u32,
            function: leaf.functions[usize::from(is_halt)],
            site: leaf.site,
            is_control: !node.children.is_empty(),
        };
        let place = (std::ptr::from_ref(node).addr(), is_halt);
        for lane in lanes(set) {
            let value = &|| {
                let (row, status) = (self.row(lane), outcome.only(1 << lane).status());
                let mut digests = vec![status as u64, self.minds[row].digest()];
                show_row(row, &mut |_, value| digests.push(value()));
                digest(&digests)
            };
            let id = self.id(lane);
            observer.note(leaf.site, Act::Node { id, node: &describe, place, value });
        }
    }
}
