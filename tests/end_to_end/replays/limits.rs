//! A file that would take all memory, or hours, is refused, and stops no other.

use crate::program::{Folder, repository};

/// instep 0.1 recorded both files in `past_limits`. In one, each soldier's tree fills 100 variables
/// with long texts. In the other, 10,000 soldiers each cast a spell on all the others in every tick.
#[test]
fn small_replays_of_huge_matches_are_unreadable_by_default_and_the_batch_goes_on() {
    let folder = Folder::new();
    for name in ["long-texts", "wide-cast"] {
        let path = format!("tests/end_to_end/replays/past_limits/{name}.replay");
        folder.write(name, std::fs::read(repository().join(path)).unwrap());
    }
    folder.json("run --agents 10 --ticks 3 --record good");
    let ran = folder.run("verify long-texts wide-cast good --json");
    ran.expect(2, &["past the limit"]);
    let verdicts = Vec::from_iter(ran.objects().into_iter().map(|mut file| file["verdict"].take()));
    assert_eq!(verdicts, ["unreadable", "unreadable", "verified"]);
    for line in ["inspect long-texts", "diff long-texts long-texts", "hunt --replay long-texts"] {
        folder.run(line).expect(2, &["past the limit"]);
    }
    let info = folder.json("info long-texts");
    assert!(info["outcome_unknown"].as_str().unwrap().contains("past the limit"), "{info}");
}

#[test]
fn every_command_that_plays_takes_both_limits() {
    let folder = Folder::new();
    folder.json("run --agents 100 --ticks 9 --keyframes 0 --record r --save s");
    for line in [
        "verify r",
        "inspect r",
        "diff r s",
        "hunt --replay r --vary order",
        "hunt --agents 100 --ticks 9 --vary order",
        "tree trace r --id 60",
        "run --resume s --ticks 12",
        "run --agents 100 --ticks 9",
        "bench --agents 100 --ticks 2",
        "netsim --agents 100 --ticks 9",
    ] {
        for (flag, what) in [("state-bytes", "bytes"), ("tick-work", "units of work")] {
            let ran = folder.run(&format!("{line} --max-{flag} 20"));
            ran.expect(2, &["past the limit of 20", what]);
        }
    }
    for line in ["info s", "inspect s", "view s", "upgrade s --save new"] {
        folder.run(&format!("{line} --max-state-bytes 20")).expect(2, &["limit of 20"]);
    }
    folder.json("verify r --max-state-bytes 1000000 --max-tick-work 1000000");
}

/// Each file takes 160 MB before it is refused, so six at once would pass the limit on memory.
#[cfg(target_os = "linux")]
#[test]
fn large_matches_take_turns_so_that_several_cannot_abort_a_batch() {
    let folder = Folder::new();
    let large = repository().join("tests/end_to_end/replays/past_limits/long-texts.replay");
    (0..6).for_each(|copy| folder.write(&format!("all/{copy}"), std::fs::read(&large).unwrap()));
    folder.json("run --agents 10 --ticks 3 --record all/good");
    let output = std::process::Command::new("sh")
        .args(["-c", r#"ulimit -d 500000 && exec "$0" verify all --jobs 6"#])
        .arg(env!("CARGO_BIN_EXE_instep"))
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.ends_with("7 files, 1 verified, 6 unreadable\n"), "{text}");
    assert_eq!(text.matches("limit of 134217728 bytes").count(), 6, "{text}");
}

#[test]
fn a_large_match_within_the_limit_gets_the_same_verdict_in_a_batch_as_alone() {
    let folder = Folder::new();
    folder.json("run --agents 2000 --ticks 3 --record large --save save");
    folder.json("run --agents 10 --ticks 3 --record small");
    let limit = 4 * folder.json("info save")["state_bytes"].as_u64().unwrap();
    let [alone, together] = [1, 2].map(|jobs| {
        let ran =
            folder.run(&format!("verify large small --jobs {jobs} --max-state-bytes {limit}"));
        ran.expect(0, &["2 verified"]);
        ran.out
    });
    assert_eq!(alone, together);
}
