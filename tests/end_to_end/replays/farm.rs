//! Shards, their reports, and merging those.

use std::fs;

use serde_json::{Value, json};

use crate::program::Folder;

/// The replay `r`, and nine copies of it in `all`.
pub(super) fn archive() -> Folder {
    let folder = Folder::new();
    folder.json("run --agents 10 --ticks 3 --record r");
    (0..9).for_each(|number| folder.write(&format!("all/{number}"), folder.read("r")));
    folder
}

#[test]
fn shards_reports_merge_to_each_file_and_seed_once_and_a_missing_one_is_named() {
    let folder = archive();
    folder.write("all/4", "hello");
    for shard in [1, 2, 3] {
        folder.run(&format!("verify all --shard {shard}/3 --report v{shard}"));
        folder.run(&format!(
            "hunt --agents 10 --ticks 3 --vary order --seeds 4 --shard {shard}/3 --report h{shard}"
        ));
    }
    let items = |merged: &Value| {
        Vec::from_iter(
            merged["results"].as_array().unwrap().iter().map(|result| result["item"].clone()),
        )
    };
    let verified = folder.run("merge v3 v1 v2 v1 --json");
    assert_eq!(
        (verified.code, items(&verified.objects()[0]).len(), &verified.objects()[0]["failures"]),
        (2, 9, &json!(1))
    );
    assert_eq!(items(&folder.json("merge h1 h2 h3")), ["seed 1", "seed 2", "seed 3", "seed 4"]);
    folder.run("merge h1 h3").expect(3, &["missing shards: 2"]);
    folder.run("merge h1 v2").expect(2, &["verify all", "--seeds 4"]);
    folder.write("copy", folder.read("h1"));
    folder.run("merge h1 copy").expect(2, &["both shard 1"]);
    folder.run("merge all/4").expect(2, &["no shard's report"]);
}

#[test]
fn a_worker_that_cannot_see_the_archive_fails_and_leaves_no_report() {
    let folder = archive();
    for shard in 1..=4 {
        folder.run(&format!("verify all --shard {shard}/4 --report v")).expect(0, &[]);
        folder
            .run(&format!("verify unmounted --shard {shard}/4 --report v"))
            .expect(2, &["unmounted"]);
        assert!(!folder.path("v").exists());
    }
}

#[test]
fn shards_that_saw_other_files_are_no_complete_job() {
    let changes: [fn(&Folder); 3] = [
        |folder| folder.write("all/new", folder.read("r")),
        |folder| fs::rename(folder.path("all/1"), folder.path("all/one")).unwrap(),
        |folder| {
            folder.json("run --agents 10 --ticks 4 --record all/1 --force");
        },
    ];
    for change in changes {
        let folder = archive();
        folder.run("verify all --shard 1/2 --report 1");
        folder.run("verify all/ --shard 2/2 --report 2");
        assert_eq!(folder.json("merge 1 2")["complete"], true);
        change(&folder);
        folder.run("verify all --shard 2/2 --report 2");
        folder.run("merge 1 2").expect(3, &["did not all see the same", "shards 1 saw 9 files"]);
        assert_eq!(folder.run("merge 1 2 --json").objects()[0]["complete"], false);
    }
}

#[test]
fn hunts_of_other_matches_or_other_twins_are_other_jobs() {
    let folder = Folder::with_assets();
    let hunt = |more: &str| {
        folder
            .json(&format!("hunt siege.toml --agents 10 --ticks 2 --vary order --seeds 12 {more}"))
    };
    hunt("--shard 1/2 --report first");
    hunt("--shard 2/2 --report second");
    assert_eq!(folder.json("merge first second")["results"][9]["item"], "seed 10");
    hunt("--shard 2/2 --report rarer --rebuild-every 1000");
    folder.write("soldiers.toml", format!("# edited\n{}", folder.text("soldiers.toml")));
    hunt("--shard 2/2 --report edited");
    folder.run("merge first rarer").expect(2, &["--rebuild-every 1000"]);
    folder.run("merge first edited").expect(2, &["is of", "match"]);
    folder.run("hunt --shard 2/2").expect(2, &["--seeds"]);
    folder.run("hunt siege.toml --report siege.toml").expect(2, &["the same file"]);
    folder
        .run("hunt unmounted.toml --seeds 12 --shard 2/2 --report second")
        .expect(2, &["unmounted"]);
    assert!(!folder.path("second").exists());
}

#[test]
fn a_hunt_in_a_cut_replay_is_a_failure_in_its_report_too() {
    let folder = Folder::new();
    folder.json("run --agents 10 --ticks 50 --record r");
    let whole = folder.read("r");
    folder.write("r", &whole[..whole.len() - 5]);
    folder.run("hunt --replay r --vary order --report h").expect(3, &["cut short"]);
    folder.run("merge h").expect(3, &["1 failed", "cut short"]);
}

#[test]
fn what_is_no_report_is_refused_with_the_cause() {
    let folder = archive();
    folder.run("verify all --report v");
    folder.write("cut", &folder.read("v")[..200]);
    folder.write("merged", folder.run("merge v --json").out);
    folder.write("later", r#"{"instep_report": 2, "anything": []}"#);
    folder.run("merge cut").expect(2, &["cut short"]);
    folder.run("merge merged").expect(2, &["not written by `--report`"]);
    folder.run("merge r").expect(2, &["an instep replay file"]);
    folder.run("merge later").expect(5, &["format version 2"]);
    folder.run("verify all --report v --junit v").expect(2, &["the same file"]);
}
