//! The card in the middle of the window: the help, or why the match is not running.

use bevy::prelude::*;
use instep::cli::App as Rules;
use instep::front::Status;
use instep_bevy::CurrentMatch;

use crate::about::{About, TEAMS, team_colour, team_name};
use crate::arguments::Mode;
use crate::widgets::{FAINT, GOLD, INK, label, panel, set_text, set_visible, strip};

/// Whether the help is up, as it is at first.
#[derive(Resource, PartialEq, Eq)]
pub(crate) enum Help {
    Open,
    Closed,
}

#[derive(Component)]
struct Card;

#[derive(Component, Clone, Copy)]
enum Part {
    Title,
    Detail,
    Keys,
    Meanings,
    Prompt,
}

#[derive(Default)]
struct Words {
    title: String,
    /// The team whose colour the title has.
    team: Option<u8>,
    detail: String,
    has_keys: bool,
    prompt: &'static str,
}

pub(crate) fn plugin<R: Rules>(app: &mut App) {
    app.insert_resource(Help::Open).add_systems(Startup, spawn).add_systems(Update, show::<R>);
}

fn spawn(mut commands: Commands) {
    let centred = TextLayout::justify(Justify::Center);
    let keys = children![
        (Part::Keys, label("keys", 15.0, GOLD), TextLayout::justify(Justify::Right).with_no_wrap()),
        (Part::Meanings, label("meanings", 15.0, INK), TextLayout::no_wrap()),
    ];
    let card = panel(Node {
        flex_direction: FlexDirection::Column,
        align_items: AlignItems::Center,
        row_gap: px(14),
        padding: UiRect::axes(px(32), px(22)),
        ..default()
    });
    let narrow = Node { max_width: px(620), ..default() };
    let parts = children![
        (Part::Title, label("title", 32.0, INK)),
        (Part::Detail, label("detail", 16.0, INK), centred, narrow),
        (Node { column_gap: px(18), ..default() }, keys),
        (Part::Prompt, label("prompt", 15.0, FAINT)),
    ];
    let whole = strip(Node { height: percent(100), align_items: AlignItems::Center, ..default() });
    commands.spawn((whole, GlobalZIndex(1), children![(Card, card, parts)]));
}

fn show<R: Rules>(
    running: Res<CurrentMatch<R::Command>>,
    (about, mode, help): (Res<About>, Res<Mode>, Res<Help>),
    mut card: Single<&mut Node, With<Card>>,
    mut parts: Query<(&Part, &mut Text, &mut TextColor, &mut Node), Without<Card>>,
) {
    let seat = running.seat();
    let words = words(running.status(), seat, &about, *mode, &help);
    set_visible(&mut card, words.is_some());
    let Some(words) = words else { return };
    // The last of a battle stays in view.
    let place = if matches!(running.status(), Status::Over(_)) {
        (AlignSelf::Start, px(70))
    } else {
        (AlignSelf::Center, px(0))
    };
    if (card.align_self, card.margin.top) != place {
        (card.align_self, card.margin.top) = place;
    }
    let keys = if words.has_keys { keys(&about, *mode, seat) } else { Vec::new() };
    let (keys, meanings): (Vec<_>, Vec<_>) = keys.into_iter().unzip();
    for (part, mut text, mut colour, mut node) in &mut parts {
        let wanted: &str = match part {
            Part::Title => {
                colour.set_if_neq(TextColor(words.team.map_or(INK, team_colour)));
                &words.title
            }
            Part::Detail => &words.detail,
            Part::Keys => &keys.join("\n"),
            Part::Meanings => &meanings.join("\n"),
            Part::Prompt => words.prompt,
        };
        set_text(&mut text, wanted);
        set_visible(&mut node, !wanted.is_empty());
    }
}

fn words(
    status: Status,
    seat: Option<u8>,
    about: &About,
    mode: Mode,
    help: &Help,
) -> Option<Words> {
    let plain = |title: &str, detail: &str, prompt| Words {
        title: title.to_owned(),
        detail: detail.to_owned(),
        prompt,
        ..default()
    };
    let quit = if mode == Mode::Replay { "Home: watch again    Esc: quit" } else { "Esc: quit" };
    Some(match status {
        Status::Connecting if mode == Mode::Joined => {
            plain("Connecting", "Calling the host...", quit)
        }
        Status::Connecting => plain("Loading", "", ""),
        Status::Waiting if mode == Mode::Alone => plain("Loading", "", ""),
        Status::Waiting => {
            let invite = "Send each of them a ticket. The tickets are in your terminal, or in the file that you named.";
            let detail = if mode == Mode::Hosting { invite } else { about.goal };
            Words { has_keys: true, ..plain("Waiting for the other players", detail, "") }
        }
        Status::Reconnecting => {
            plain("The connection is lost", "Calling the host again...", "Ctrl+Q: quit")
        }
        Status::Failed(failure) => {
            plain("The match cannot go on", &sentence(&failure.to_string()), "Esc: quit")
        }
        Status::Over(Some(outcome)) => {
            Words { prompt: quit, ..verdict(&outcome.text, seat, about) }
        }
        Status::Over(None) => {
            plain("The match is over", "It was ended before anyone had won.", quit)
        }
        _ if *help == Help::Closed => return None,
        _ => {
            let title =
                seat.map_or(about.title.to_owned(), |it| format!("You are {}", team_name(it)));
            Words {
                team: seat,
                has_keys: true,
                ..plain(&title, about.goal, "Click, or press any key")
            }
        }
    })
}

/// Tells an outcome with the teams' colours for their numbers.
fn verdict(outcome: &str, seat: Option<u8>, about: &About) -> Words {
    let mut teams = 0..TEAMS.len() as u8;
    let side = |team: u8| format!("{} {team}", about.side);
    let winner = teams.find(|&team| outcome.starts_with(&side(team)));
    let title = match (winner, seat) {
        (Some(winner), Some(seat)) if winner == seat => "Victory",
        (Some(_), Some(_)) => "Defeat",
        _ => "The match is over",
    };
    let told =
        winner.map_or(outcome.to_owned(), |it| outcome.replacen(&side(it), team_name(it), 1));
    Words { title: title.to_owned(), team: winner, detail: sentence(&told), ..default() }
}

fn sentence(text: &str) -> String {
    let mut letters = text.trim_end_matches('.').chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).chain(['.']).collect()
}

fn keys(about: &About, mode: Mode, seat: Option<u8>) -> Vec<(&'static str, &'static str)> {
    let groups: [(bool, &[_]); 6] = [
        (seat.is_some(), about.play_keys),
        (true, about.view_keys),
        (mode == Mode::Replay, &[(", and .", "10 seconds back and on, or click the bar")]),
        (mode != Mode::Joined, &[("P, - and =", "Pause, slower and faster")]),
        (mode != Mode::Replay, &[("F9", "Cause a desync, and watch it be repaired")]),
        (true, &[("F1, Ctrl+Q", "This help, and quit")]),
    ];
    groups
        .into_iter()
        .filter(|(is_wanted, _)| *is_wanted)
        .flat_map(|(_, keys)| keys)
        .copied()
        .collect()
}
