//! The text above the map: how the match stands, and what the keys do.

use bevy::prelude::*;
use game::orders::Command;
use game::units::{self, Absent};
use instep::View;
use instep::front::Status;
use instep::prototypes::PrototypeTable;
use instep_bevy::CurrentMatch;

use crate::picture::team_colour;

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_text).add_systems(Update, write_text);
}

fn spawn_text(mut commands: Commands) {
    let node = Node { margin: UiRect::all(px(8)), ..default() };
    commands.spawn((Text::default(), TextFont::from_font_size(18.0), node));
}

fn write_text(running: Res<CurrentMatch<Command>>, text: Single<(&mut Text, &mut TextColor)>) {
    let (state, seat) = (running.state(), running.seat());
    let headline = match running.status() {
        Status::Playing => state.as_deref().map(keys).unwrap_or_default(),
        Status::Waiting => "Waiting for the other player, whose ticket is in the terminal".into(),
        Status::Over(Some(outcome)) => format!("The match is over: {}", outcome.text),
        Status::Failed(failure) => format!("The match has failed: {failure}"),
        other => format!("{other:?}"),
    };
    let standing = state.as_deref().zip(seat).and_then(|(view, seat)| standing(view, seat));
    let (mut text, mut colour) = text.into_inner();
    text.set_if_neq(Text(format!("{headline}\n{}", standing.unwrap_or_default())));
    colour.set_if_neq(TextColor(seat.map_or(Color::WHITE, team_colour)));
}

fn keys(view: &View) -> String {
    let prototypes = view.asset::<PrototypeTable>();
    let offer = |(key, (kind, cost))| format!("{key}: {} ({cost} gold)   ", prototypes.name(kind));
    let offers: String = (1..=9).zip(units::for_sale(view)).map(offer).collect();
    offers + "click: attack"
}

fn standing(view: &View, seat: u8) -> Option<String> {
    let (base, ..) = units::base_of(view, seat)?;
    let news = match view.single::<Absent>().0.iter().find(|&&other| other != seat) {
        Some(other) => format!("Player {other} has gone, and can rejoin with the same ticket."),
        None => view.score()?.rule,
    };
    Some(format!("You are player {seat}, with {} gold. {news}", base.gold))
}
