//! The command `events`, and what the siege and the engine tell through it.

use serde_json::{Value, json};

use crate::program::{Folder, repository};

fn of_type<'a>(events: &'a [Value], key: &str) -> Vec<&'a Value> {
    events.iter().filter(|event| event["type"] == key).collect()
}

#[test]
fn a_sieges_events_agree_with_its_state_and_every_filter_with_the_whole_list() {
    let folder = Folder::new();
    let end = folder.json("run --agents 200 --ticks 300 --keyframes 20 --record siege");
    let list = |flags: &str| folder.run(&format!("events siege --json{flags}")).objects();
    let all = list("");
    let (deaths, breaks) = (of_type(&all, "died"), of_type(&all, "wall_broke"));
    assert!(!deaths.is_empty() && !breaks.is_empty());
    assert_eq!([&end["agents_died"], &end["units_broken"]], [deaths.len(), breaks.len()]);
    assert_eq!(of_type(&all, "instep.break").len(), breaks.len());
    assert!(all.is_sorted_by_key(|event| event["tick"].as_u64()));
    assert!(all.iter().all(|event| !event["type"].as_str().unwrap().starts_with("tasks.")));
    for death in &deaths {
        let blow = json!([death["ids"][1], death["ids"][0]]);
        let is_blow = |it: &&Value| it["tick"] == death["tick"] && it["ids"] == blow;
        assert!(of_type(&all, "instep.strike").iter().any(is_blow), "{death}");
    }
    let started = of_type(&all, "instep.task_started");
    let ended = of_type(&all, "instep.task_ended");
    let running = folder.json("inspect siege")["counts"]["task"].take();
    assert!(!ended.is_empty() && running == started.len() - ended.len());

    let (id, tick) = (&deaths[0]["ids"][0], deaths[0]["tick"].as_u64().unwrap());
    folder.json(&format!("inspect siege --id {id} --tick {}", tick - 1));
    folder.run(&format!("inspect siege --id {id} --tick {tick}")).expect(2, &["no entity"]);
    let only =
        |is_it: &dyn Fn(&Value) -> bool| Vec::from_iter(all.iter().filter(|it| is_it(it)).cloned());
    let during = |first, last| only(&|it| (first..=last).contains(&it["tick"].as_u64().unwrap()));
    assert_eq!(
        list(&format!(" --id #{id}")),
        only(&|it| it["ids"].as_array().unwrap().contains(id))
    );
    assert_eq!(list(" --ticks 260..280"), during(260, 280));
    assert_eq!(list(" --ticks 280..9999"), during(280, 300));
    assert_eq!(list(&format!(" --ticks {tick}")), during(tick, tick));
    let is_break = |it: &Value| it["type"] == "instep.break" || it["type"] == "died";
    assert_eq!(list(" --type break --type died"), only(&is_break));
    let text = deaths[0]["text"].as_str().unwrap();
    folder
        .run(&format!("events siege --type died --ticks {tick}"))
        .expect(0, &[&format!("{tick}  died  {text}\n")]);

    folder.run("events siege --type dyed --ticks ..2").expect(2, &["did you mean `died`?"]);
    folder.run("events siege --ticks 9..2").expect(2, &["comes after"]);
    folder.run("events siege --ticks 301..").expect(2, &["ticks 0 to 300"]);
    let whole = folder.read("siege");
    folder.write("cut", &whole[..whole.len() / 2]);
    let cut = folder.run("events cut --json");
    cut.expect(3, &["cut short"]);
    assert!(!cut.objects().is_empty() && all.starts_with(&cut.objects()));

    // A wall that has taken many blows has a long ring of them, before its levels.
    let shown = breaks.iter().map(|it| {
        folder.run(&format!("inspect siege --id {} --tick {}", it["ids"][0], it["tick"]))
    });
    let line = shown.map(|ran| ran.out).find(|out| out.contains("breakable.ring"));
    assert!(line.expect("no wall has a long ring").contains("breakable.levels"));
}

#[test]
fn a_battle_credits_a_shots_kill_to_its_shooter() {
    let (folder, battle) = (Folder::new(), repository().join("assets/battle.toml"));
    let mut run = folder.command("run --ticks 250 --record battle");
    assert!(run.arg(battle).output().unwrap().status.success());
    let events = folder.run("events battle --json --type died,impact,strike").objects();
    let mut blows = Vec::from_iter(of_type(&events, "died").into_iter().map(|death| {
        let is_blow = |it: &&Value| {
            it["tick"] == death["tick"]
                && [&it["ids"][1], &it["ids"][0]] == [&death["ids"][0], &death["ids"][1]]
        };
        events.iter().find(is_blow).unwrap_or_else(|| panic!("{death}"))["type"].to_string()
    }));
    blows.retain(|blow| blow.contains("impact"));
    assert!(!blows.is_empty());
}
