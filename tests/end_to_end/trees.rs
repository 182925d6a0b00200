//! The `tree` commands.

use std::fs;

use serde_json::json;

use crate::program::{Folder, repository};

#[test]
fn every_recorded_case_passes_plainly_and_with_restores_in_a_crowd() {
    let folder = Folder::new();
    for group in ["core", "skip", "script", "own"] {
        folder.write(
            group,
            fs::read(repository().join(format!("tests/cases/{group}.jsonl"))).unwrap(),
        );
    }
    folder.run("tree test core skip script own").expect(0, &["718 passed, 0 failed"]);
    folder.run("tree test skip own --restore --crowd 70").expect(0, &["118 passed, 0 failed"]);
}

#[test]
fn a_case_gives_its_trace_and_fails_where_another_is_expected() {
    let (folder, xml) =
        (Folder::new(), "<root><BehaviorTree><Act name='a' _post='n := 2'/></BehaviorTree></root>");
    let open = json!({ "name": "open", "xml": xml, "leaves": { "a": { "kind": "action", "script": "S" } }, "ticks": 1 });
    let mut wrong = open.clone();
    wrong["expect"] = json!([{ "status": "FAILURE", "events": [] }]);
    folder.write("cases", format!("{open}\n{wrong}\n"));
    let results = folder.run("tree test cases --json").objects();
    assert_eq!(
        results[0],
        json!({ "name": "open", "trace": [{ "status": "SUCCESS", "events": ["start a SUCCESS"], "blackboard": { "n": 2 } }] })
    );
    assert_eq!(results[1]["passed"], false);
    folder
        .run("tree test cases")
        .expect(1, &["FAILED open, at tick 1", "0 passed, 1 failed", "1 had no `expect`"]);
    folder.write("cases", format!("{open}\n{{\"name\": 5}}\n"));
    folder.run("tree test cases").expect(2, &["cases:2:"]);
}

#[test]
fn check_reports_every_mistake_at_once_and_can_assume_unknown_nodes() {
    let folder = Folder::with_assets();
    assert_eq!(
        folder.json("tree check trees/army.xml"),
        json!({ "file": "trees/army.xml", "trees": 2, "nodes": 20, "errors": [], "warnings": [] })
    );
    folder.write("bad.xml", "<root BTCPP_format='4'><BehaviorTree>\n<Sequence>\n<Flea/>\n<Dance/>\n</Sequence></BehaviorTree></root>");
    folder
        .run("tree check bad.xml")
        .expect(1, &["bad.xml:3:2", "did you mean `Flee`?", "bad.xml:4:2", "2 errors"]);
    folder.run("tree check bad.xml --assume-unknown").expect(0, &["0 errors, 2 warnings"]);
    let ran = folder.run("tree check bad.xml gone.xml trees/army.xml --json");
    assert_eq!(
        (ran.code, ran.objects().len(), &ran.objects()[0]["errors"][1]["line"]),
        (2, 3, &4.into())
    );
}

#[test]
fn check_reads_the_files_that_a_groot2_project_lists() {
    let folder = Folder::with_assets();
    let project = |includes: &str| {
        format!("<root BTCPP_format='4' project_name='P'>{includes}<TreeNodesModel/></root>")
    };
    folder.write("p.btproj", project("<include path='trees/army.xml'/><include path='b.xml'/>"));
    folder
        .write("b.xml", "<root><BehaviorTree ID='B'><SubTree ID='Healer'/></BehaviorTree></root>");
    folder.run("tree check p.btproj").expect(0, &["3 trees, 21 nodes, 0 errors"]);
    folder.write("b.xml", "<root><BehaviorTree ID='B'>\n<Flea/></BehaviorTree></root>");
    folder.run("tree check p.btproj").expect(1, &["b.xml:2:2", "3 trees, 21 nodes, 1 error"]);
    folder.write("p.btproj", project(""));
    folder.run("tree check p.btproj").expect(1, &["has no tree"]);
}

#[test]
fn an_include_stays_within_the_assets() {
    let folder = Folder::with_assets();
    folder.write("more/a.xml", "<root BTCPP_format='4'><include path='../trees/army.xml'/><BehaviorTree ID='A'><SubTree ID='Healer'/></BehaviorTree></root>");
    folder.run("tree check more/a.xml").expect(1, &["outside the assets"]);
    folder.run("tree check more/a.xml --assets .").expect(0, &["1 tree, 1 node"]);
}

#[test]
fn show_and_model_describe_the_games_trees_and_nodes() {
    let folder = Folder::with_assets();
    folder
        .run("tree show trees/army.xml --svg army.svg")
        .expect(0, &["Healer\n└── ReactiveFallback", "Engage leash=\"12\""]);
    assert!(folder.text("army.svg").contains(">Interrupter</text>"));
    folder.run("tree model").expect(
        0,
        &["<Action ID=\"Cast\">", "<inout_port name=\"progress\"", "<Control ID=\"Interrupter\">"],
    );
}
