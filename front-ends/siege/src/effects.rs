//! What passes: the fallen, dust, and the ring that answers a click.

use bevy::prelude::*;
use instep::predict::{EventId, EventStatus};
use instep_bevy::{GameMessage, GameMessagePlugin, MatchSystems, ShownFrame};
use play_shell::{Notices, team_colour};
use skirmish::{Died, WallBroke};

use crate::Siege;
use crate::batch::{Batch, Shape, paint};
use crate::ground::{cell_at, light, scatter};
use crate::lens::{Lens, place_of};
use crate::sprites::Art;

const MOST_EFFECTS: usize = 2000;
const DUST: [u8; 4] = [214, 204, 184, 200];

#[derive(Clone, Copy)]
enum Kind {
    Fallen,
    Dust,
    Ring,
}

struct Effect {
    kind: Kind,
    at: Vec2,
    colour: [u8; 4],
    /// From 0 to 1.
    age: f32,
    /// The event that a rollback may take back.
    cause: Option<EventId>,
}

#[derive(Resource, Default)]
pub(crate) struct Effects(Vec<Effect>);

impl Effects {
    pub(crate) fn ring(&mut self, at: Vec2, colour: [u8; 4]) {
        self.0.push(Effect { kind: Kind::Ring, at, colour, age: 0.0, cause: None });
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins((
        GameMessagePlugin::<Died>::default(),
        GameMessagePlugin::<WallBroke>::default(),
    ));
    app.init_resource::<Effects>()
        .add_systems(PreUpdate, (age, hear, raise_alarm).chain().after(MatchSystems::Follow));
}

fn age(
    time: Res<Time>,
    frame: Res<ShownFrame>,
    mut effects: ResMut<Effects>,
    mut last_tick: Local<u32>,
) {
    // After a seek, they are of another time. A rollback or a slow frame moves the tick far less.
    if std::mem::replace(&mut *last_tick, frame.tick().get()).abs_diff(frame.tick().get()) > 100 {
        effects.0.clear();
    }
    effects.0.retain_mut(|effect| {
        let seconds = match effect.kind {
            Kind::Fallen => 12.0,
            Kind::Dust => 1.6,
            Kind::Ring => 0.5,
        };
        effect.age += time.delta_secs() / seconds;
        effect.age < 1.0
    });
}

fn hear(
    mut deaths: MessageReader<GameMessage<Died>>,
    mut falls: MessageReader<GameMessage<WallBroke>>,
    (frame, lens): (Res<ShownFrame>, Res<Lens>),
    mut effects: ResMut<Effects>,
) {
    let mut tell = |(id, status, is_new), kind, colour, at: Option<Vec2>| {
        // Events come from the whole map, and must not show what the fog hides.
        let is_seen =
            |at: &Vec2| lens.area().contains(*at) && light(&frame, cell_at(&frame, *at)) == 1.0;
        if status == EventStatus::Cancelled {
            effects.0.retain(|effect| effect.cause != Some(id));
        } else if let Some(at) =
            at.filter(|at| is_new && effects.0.len() < MOST_EFFECTS && is_seen(at))
        {
            effects.0.push(Effect { kind, at, colour, age: 0.0, cause: Some(id) });
        }
    };
    for GameMessage { event, id, status, is_new, .. } in deaths.read() {
        tell(
            (*id, *status, *is_new),
            Kind::Fallen,
            paint(team_colour(event.team)),
            Some(place_of(event.at)),
        );
    }
    let units = frame.units();
    for GameMessage { event, id, status, is_new, .. } in falls.read() {
        let row = (0..units.len())
            .find(|&row| (units.ids()[row], units.numbers()[row]) == (event.wall, event.unit.0));
        let at = row.map(|row| Vec2::from_slice(&units.bounds()[row]) + 0.5);
        tell((*id, *status, *is_new), Kind::Dust, DUST, at);
    }
}

fn raise_alarm(
    mut falls: MessageReader<GameMessage<WallBroke>>,
    siege: Res<Siege>,
    mut notices: ResMut<Notices>,
) {
    if falls.read().filter(|it| it.is_new && Some(it.event.owner) == siege.seat()).count() > 0 {
        notices.post("Your keep's wall is falling");
    }
}

pub(crate) fn draw_on_ground(effects: Res<Effects>, mut batch: ResMut<Batch>) {
    for effect in effects.0.iter().filter(|effect| matches!(effect.kind, Kind::Fallen)) {
        let angle = f32::from(scatter(effect.at.x.to_bits())[0]);
        let body = Shape::sprite(Art::Fallen, effect.at, 0.9, effect.colour);
        batch.push(body.turned(angle).faded(2.0 - 2.0 * effect.age));
    }
}

pub(crate) fn draw_in_air(effects: Res<Effects>, lens: Res<Lens>, mut batch: ResMut<Batch>) {
    batch.extend(effects.0.iter().filter_map(|&Effect { kind, at, colour, age, .. }| match kind {
        Kind::Fallen => None,
        Kind::Dust => {
            Some(Shape::sprite(Art::Smoke, at, 1.2 + 2.0 * age.sqrt(), colour).faded(1.0 - age))
        }
        Kind::Ring => Some(Shape::disc(at, lens.metres(22.0 - 18.0 * age), colour).outlined(2.5)),
    }));
}
