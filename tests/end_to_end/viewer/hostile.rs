//! Names that would be markup, if anything read them as that.

use instep::viewer::report;
use serde_json::json;

use super::Viewing;
use super::browser::Browser;
use super::evidence::spoilt;
use crate::program::Folder;

pub(super) const NAME: &str = "<img src=x onerror=alert(1)>";

/// A siege with the name as a kind of soldier, a tree, a node, a variable and its value.
fn scenario() -> Folder {
    let folder = Folder::with_assets();
    let xml = NAME.replace('<', "&lt;");
    let trees = folder.text("trees/army.xml").replace("\"Soldier\"", &format!("\"{xml}\""));
    let node = format!(
        r#"<ForceFailure name="{xml}"><SetBlackboard output_key="{xml}" value="{xml}"/></ForceFailure>"#
    );
    folder.write(
        "trees/army.xml",
        trees.replace("<ReactiveFallback>", &format!("<ReactiveFallback>{node}")),
    );
    let kinds = folder.text("soldiers.toml").replace("\"Soldier\"", &json!(NAME).to_string());
    folder.write("soldiers.toml", kinds.replace("name = \"", &format!("name = \"{NAME}")));
    folder
}

/// The name is shown in each of these places, and has become no element.
#[track_caller]
pub(super) fn check_shown(browser: &Browser, selectors: &[&str]) {
    for selector in selectors {
        assert!(browser.text(selector).contains(NAME), "{selector}: {}", browser.text(selector));
    }
    assert_eq!(browser.run("return document.querySelectorAll('[onerror], [src=x]').length"), 0);
}

pub(super) fn names_stay_text(browser: &Browser) {
    let folder = scenario();
    let mut run = folder.command("run siege.toml --agents 40 --ticks 3 --record lead --note");
    assert!(run.arg(format!("{NAME}={NAME}")).output().unwrap().status.success());
    let (mut evidence, id) = spoilt(folder.read("lead"), |state, id| {
        let mut paths = Vec::new();
        state
            .value(Some(id), "mind")
            .unwrap()
            .walk("mind", &mut |path, _| paths.push(path.to_owned()));
        let variable = paths.iter().find(|path| path.ends_with(".Text")).unwrap();
        state.set(Some(id), variable, &format!("{NAME}!")).unwrap();
    });
    evidence.sides[1].name = NAME.to_owned();
    evidence.notes.extend(
        ["variation", "system", "reproduce"].map(|note| (note.to_owned(), NAME.to_owned())),
    );
    folder.write("desync", evidence.to_bytes().unwrap());

    let viewing = Viewing::of(&folder, "desync");
    browser.open(&format!("{}#id={}", viewing.url, id.get()));
    let panels = [
        ".tree .name",
        ".tree .detail",
        ".pairs dt",
        "#entity section:first-child dd",
        "#entity .other",
    ];
    check_shown(browser, &panels);
    check_shown(
        browser,
        &[
            "#now",
            "#sides",
            "#legend",
            "#finding .words",
            "#finding td:nth-child(2)",
            "#finding td:nth-child(3)",
        ],
    );
    browser.press("e?");
    check_shown(browser, &["#help dt", "#help dd"]);

    let finding = ["verdict", "reproduce", NAME].map(|label| (label, NAME.to_owned()));
    folder.write("report.html", report(&evidence, Some(&skirmish::game().unwrap()), &finding));
    browser.open(&format!("file://{}", folder.path("report.html").display()));
    check_shown(
        browser,
        &["h1", "dt", "dd code", ".sides", ".differences th", ".differences td", ".legend"],
    );

    folder.run("explain desync --html explained.html").expect(1, &[]);
    browser.open(&format!("file://{}", folder.path("explained.html").display()));
    check_shown(browser, &["dd code", ".sides", ".differences td"]);

    folder.run("tree show trees/army.xml --svg tree.svg").expect(0, &[]);
    browser.open(&format!("file://{}", folder.path("tree.svg").display()));
    check_shown(browser, &["text"]);
    folder.json("inspect lead --svg map.svg");
    assert!(!folder.text("map.svg").contains("img"));
}
