//! What the module reports to the viewer and to `events`: strikes, and who is attacking an entity.

use instep_breakable::Unit;
use instep_core::engine::sent;
use instep_core::{Id, Scene, Sent, Vec2, View};

use crate::{Errand, Strike};

/// The most attackers that a panel names.
const MAX_NAMED: usize = 24;

#[instep_core::event(
    "instep.strike",
    sentence = "{attacker} struck {target}",
    attack(attacker, target)
)]
pub(crate) struct Struck {
    attacker: Id,
    target: Id,
    unit: Option<Unit>,
    at: Vec2,
}

impl Struck {
    pub(crate) fn report(view: &View) -> Vec<Struck> {
        let report = |strike: &Sent<Strike>| {
            let Strike { target, unit, at, .. } = **strike;
            Some(Struck { attacker: strike.sender()?, target, unit, at })
        };
        sent(view).iter().filter_map(report).collect()
    }
}

/// Names the agents that chase or strike the subject.
pub(crate) fn paint_attackers(view: &View, scene: &mut Scene) {
    let Some(subject) = scene.subject() else { return };
    let attackers = view.iter::<(Id, &Errand)>().filter(|(_, it)| it.target() == Some(subject));
    let attackers: Vec<Id> = attackers.map(|(id, _)| id).collect();
    if attackers.is_empty() {
        return;
    }
    let mut names: Vec<String> = attackers.iter().take(MAX_NAMED).map(Id::to_string).collect();
    names.extend((attackers.len() > MAX_NAMED).then(|| format!("{} in all", attackers.len())));
    scene.panel("Under attack").fact("chased or struck by", names.join(", "));
    scene.relate(attackers);
}
