//! The recipes in examples/farm, with stand-ins for Kubernetes and Slurm.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::SystemTime;

use super::farm::archive;
use crate::program::{Folder, repository};

/// Runs the manifest's own script once for each index but `$LOST`, and then reports the Job's
/// conditions. As in Kubernetes, only `generateName` gives a second Job a name.
const KUBECTL: &str = r#"#!/bin/sh
case $1 in
create)
    export JOB_NAME=$(sed -n 's/^ *generateName: //p' "$3")$$ SHARDS=8
    sed -n '/^ *- |$/,/^ *resources:/p' "$3" | sed '1d;$d' > pod
    echo SuccessCriteriaMet Complete > conditions
    for index in 0 1 2 3 4 5 6 7; do
        [ $index != "$LOST" ] && JOB_COMPLETION_INDEX=$index sh pod >&2 || echo FailureTarget Failed > conditions
    done
    printf %s "$JOB_NAME" ;;
get) cat conditions ;;
*) exit 1 ;;
esac
"#;

/// A script of the farm's, with the stand-in for `kubectl`.
fn script(folder: &Folder, name: &str) -> Command {
    folder.write("bin/kubectl", KUBECTL);
    fs::set_permissions(folder.path("bin/kubectl"), fs::Permissions::from_mode(0o755)).unwrap();
    let _ = std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_instep"), folder.path("bin/instep"));
    let mut command = Command::new("sh");
    command.arg(repository().join("examples/farm").join(name)).current_dir(folder.path(""));
    command.env("PATH", format!("{}:/usr/bin:/bin", folder.path("bin").display()));
    command.env("KUBECTL", folder.path("bin/kubectl"));
    command
}

fn merge(folder: &Folder, reports: &str) -> crate::program::Ran {
    let names = (1..=8).map(|shard| format!("{reports}/shard-{shard}.json"));
    let names = Vec::from_iter(names.filter(|name| folder.path(name).exists()));
    folder.run(&format!("merge {}", names.join(" ")))
}

#[test]
fn a_second_kubernetes_run_is_judged_by_itself_and_a_failed_job_ends_the_wait() {
    let folder = archive();
    fs::rename(folder.path("all"), folder.path("archive")).unwrap();
    let run = |lost: &str| {
        let output = script(&folder, "run-job.sh").env("LOST", lost).output().unwrap();
        (output.status.code(), merge(&folder, String::from_utf8_lossy(&output.stdout).trim()))
    };
    let (code, merged) = run("none");
    assert_eq!(code, Some(0));
    merged.expect(0, &["9 results from 8 of 8 shards"]);
    let (code, merged) = run("4");
    assert_eq!(code, Some(1));
    merged.expect(3, &["missing shards: 5"]);
}

#[test]
fn a_slurm_task_that_never_starts_is_missing_and_an_offset_reaches_past_the_arrays_limit() {
    let folder = archive();
    let task = |job: u32, index: u32, count: u32, shards: &str, offset: u32| {
        let mut command = script(&folder, "shard.sbatch");
        command.args([shards, "reports", "instep", "verify", "all"]);
        for (name, value) in [("JOB_ID", job), ("TASK_ID", index), ("TASK_COUNT", count)] {
            command.env(format!("SLURM_ARRAY_{name}"), value.to_string());
        }
        assert!(command.env("SHARD_OFFSET", offset.to_string()).output().unwrap().status.success());
    };
    (1..=2).for_each(|index| task(1, index, 2, "2", 0));
    merge(&folder, "reports").expect(0, &["2 of 2 shards"]);
    let old = File::options().write(true).open(folder.path("reports/shard-2.json")).unwrap();
    old.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    task(2, 1, 2, "2", 0);
    merge(&folder, "reports").expect(3, &["missing shards: 2"]);
    task(3, 2, 1, "2", 0);
    merge(&folder, "reports").expect(0, &["2 of 2 shards"]);

    task(4, 500, 1, "1500", 1000);
    assert!(folder.text("reports/shard-1500.json").contains(r#""shard":1500"#));
}
