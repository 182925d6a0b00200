//! Mistakes that must not compile, and what the compiler must say of each.
//!
//! A line that ends in `//~ TEXT` is the mistake: with it the build must fail and mention TEXT,
//! and with all such lines left out it must succeed. Phrases are compared rather than whole
//! messages, so that any recent compiler passes.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::program::{Folder, repository};

/// The `instep` library that this test was linked with, which is the newest one beside it.
fn library() -> PathBuf {
    let files = fs::read_dir(std::env::current_exe().unwrap().parent().unwrap())
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let is_instep = |path: &PathBuf| {
        path.file_name()
            .unwrap()
            .to_str()
            .is_some_and(|name| name.starts_with("libinstep-") && name.ends_with(".rlib"))
    };
    files.filter(is_instep).max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap()
}

/// Builds as far as code generation, since a capturing system is caught only there.
fn compile(source: &str) -> Result<(), String> {
    let (folder, library) = (Folder::new(), library());
    folder.write("case.rs", source);
    let output = Command::new(std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
        .args(["--edition=2024", "--emit=obj", "--cap-lints=allow", "--out-dir"])
        .args([folder.path(""), folder.path("case.rs")])
        .arg(format!("--extern=instep={}", library.display()))
        .arg(format!("-Ldependency={}", library.parent().unwrap().display()))
        .output()
        .unwrap();
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into_owned())
    }
}

fn check(name: &str) {
    let source = fs::read_to_string(repository().join("tests/compile_fail").join(name)).unwrap();
    let lines: Vec<(&str, Option<&str>)> = source
        .lines()
        .map(|line| line.split_once("//~ ").map_or((line, None), |(code, says)| (code, Some(says))))
        .collect();
    let with = |mistake: Option<usize>| {
        let kept = lines
            .iter()
            .enumerate()
            .filter(|(place, (_, says))| says.is_none() || Some(*place) == mistake);
        kept.map(|(_, (code, _))| *code).collect::<Vec<_>>().join("\n")
    };
    compile(&with(None))
        .unwrap_or_else(|errors| panic!("{name} does not compile without its mistakes:\n{errors}"));
    let mistakes: Vec<_> = lines
        .iter()
        .enumerate()
        .filter_map(|(place, (code, says))| Some((place, code, (*says)?)))
        .collect();
    assert!(!mistakes.is_empty());
    for (place, code, says) in mistakes {
        let errors = compile(&with(Some(place))).expect_err(code);
        says.split(" ~ ").for_each(|phrase| {
            assert!(errors.contains(phrase), "`{phrase}` is not said of `{code}`:\n{errors}")
        });
    }
}

#[test]
fn floats_pointer_sized_numbers_hash_maps_and_skipped_fields_are_not_state() {
    check("state.rs");
}

#[test]
fn a_system_cannot_take_a_foreign_parameter_capture_or_accumulate() {
    check("systems.rs");
}

#[test]
fn a_host_cannot_write() {
    check("host.rs");
}

#[test]
fn variables_are_state_and_only_a_tick_writes_them() {
    check("templates.rs");
}

#[test]
fn unsaved_toggle_entity_order_selection_tag_preview_spawn_and_unportable_hash() {
    check("desyncs.rs");
}
