//! Files that are made to exhaust time, memory or the stack.

use instep_behavior::{
    MAX_DEPTH, MAX_FILE_BYTES, MAX_NODES, MAX_PROBLEMS, MAX_SCRIPT_DEPTH, MAX_TREES, Outline,
    Unknown,
};

use crate::{assert_refused, assert_reports, assert_trace, check, check_files, file, tree};

const OK: &str = "<AlwaysSuccess/>";

fn nest(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

fn sequence(child: &str, count: usize) -> String {
    format!("<Sequence>{}</Sequence>", child.repeat(count))
}

/// Trees that each call the next one `calls` times, and then `last`.
fn calling(trees: usize, calls: usize, last: &str) -> String {
    let call = |n| tree(&format!("T{n}"), &sequence(&format!("<SubTree ID='T{}'/>", n + 1), calls));
    let callers: String = (0..trees).map(call).collect();
    format!("<SubTree ID='T0'/>|||{callers}{}", tree(&format!("T{trees}"), last))
}

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[test]
fn deep_nesting_is_refused() {
    for depth in [MAX_DEPTH, 100_000] {
        assert_refused(&nest("<Inverter>", OK, "</Inverter>", depth), "more than 256 deep");
    }
    assert_refused(&calling(200, 1, OK), "more than 256 deep");
    for (open, close) in [("(", ")"), ("-", ""), ("x:=", ""), ("1?1:", ""), ("1?", ":1")] {
        let code = nest(open, "1", close, 100_000);
        assert_refused(&format!("<Script code='{code}'/>"), "more than 64 deep");
    }
}

#[test]
fn expansion_is_measured_before_it_is_done() {
    assert_refused(&calling(40, 2, OK), "more than 16384 nodes");
    assert_refused(&sequence(OK, MAX_NODES), "more than 16384 nodes");
    let long = format!("<Script code='{}1'/>", "1*1+".repeat(100_000));
    assert_refused(&calling(2, 2, &long), "come to more than");
    let crowded = format!("<AlwaysSuccess{}/>", numbered(250, |n| format!(" _{n}=''")));
    assert_refused(&calling(10, 2, &crowded), "come to more than");
    let literal = format!("<SubTree ID='T' p='{}'/>|||{}", "a".repeat(5000), tree("T", OK));
    assert_refused(&literal, "longer than 4096");
}

#[test]
fn recursion_is_refused() {
    assert_refused("<SubTree ID='Main'/>", "`Main` would contain itself");
    assert_refused(&calling(3, 1, "<SubTree ID='T1'/>"), "`T1` would contain itself");
}

#[test]
fn includes_stay_within_the_assets_and_the_limits() {
    let including = |path: &str| file(&format!("{OK}|||<include path='{path}'/>"));
    let cycle = [("a.xml", &*including("d/b.xml")), ("d/b.xml", &including("./../a.xml"))];
    assert_reports(&check_files(&cycle, Unknown::Refuse), false, "a.xml -> d/b.xml -> a.xml");
    for path in ["../a.xml", "d/../../a.xml", "..\\a.xml", "/a.xml", "\\a.xml", "C:a.xml"] {
        assert_refused(&including(path), "outside the assets");
    }
    let half = including("b.xml") + &format!("<!--{}-->", " ".repeat(MAX_FILE_BYTES / 2));
    let heavy = check_files(&[("a.xml", &half), ("b.xml", &half)], Unknown::Refuse);
    assert_reports(&heavy, false, "the tree files come to more than");
}

#[test]
fn what_would_swamp_the_parser_is_refused() {
    assert_refused(&format!("<a{}/>", numbered(999, |n| format!(" a{n}=''"))), "256 attributes");
    let namespaces = format!("<a{}/>", numbered(999, |n| format!(" xmlns:a{n}='u'")));
    assert_refused(&namespaces, "256 attributes");
    assert_refused(&sequence("<a/>", 1_000_000), "262144 tags");
    assert_refused("<root/><!DOCTYPE a [<!ENTITY b 'c'>]>", "not well-formed");
    assert_refused(
        &format!("{OK}|||{}", numbered(MAX_TREES, |n| tree(&format!("T{n}"), OK))),
        "256 trees",
    );
    // No entity is defined, so none can grow.
    let doubling = numbered(60, |n| format!("<!ENTITY e{} '&e{n};&e{n};'>", n + 1));
    let laughs = file(&format!("<Script code=\"x := '&e60;'\"/>|||<!DOCTYPE a [{doubling}]>"));
    crate::assert_board(&laughs, "", "x=&e60;");
    // Quotes within a value are no attributes.
    assert_trace(&format!("<Script code=\"{}\"/>", "x := 'a';".repeat(2000)), "", "S");
}

#[test]
fn problems_are_capped_and_warnings_hide_no_error() {
    let counts = |body: &str| {
        let problems = check(body).problems;
        [true, false].map(|kind| problems.iter().filter(|one| one.is_warning() == kind).count())
    };
    let body = format!(
        "<Sequence>{}{}</Sequence>",
        "<Inverter/>\n".repeat(5000),
        "<Nope/>\n".repeat(5000)
    );
    assert_eq!(counts(&body), [MAX_PROBLEMS; 2]);
    let one_line = body.replace('\n', &" ".repeat(300));
    assert_eq!(counts(&one_line), [2, 2]);
}

#[test]
fn the_largest_legal_trees_run() {
    assert_trace(&sequence("<Sleep msec='0'/>", MAX_NODES - 1), "", "S | S");
    let others = numbered(MAX_TREES - 1, |n| tree(&format!("T{n}"), OK));
    let last =
        format!("<root main_tree_to_execute='Z'>{others}{}</root>", tree("Z", "<Sleep msec='1'/>"));
    assert_trace(&last, "", "R | S");
}

#[test]
fn the_deepest_legal_tree_fits_a_small_stack() {
    let run = || {
        let code = nest("(0||1&amp;&amp;1==1|1&amp;1+0*", "1", ")", MAX_SCRIPT_DEPTH);
        let leaf = format!("<Sleep msec='999' _while='{code}' _onHalted='{code}'/>");
        for (open, close) in [
            ("<Parallel _while='1'>", "</Parallel>"),
            ("<Repeat num_cycles='2' _while='1'>", "</Repeat>"),
            ("<Interrupter _while='1'><AlwaysFailure/>", "</Interrupter>"),
            ("<TryCatch catch_on_halt='1' _while='1'>", "<AlwaysSuccess/></TryCatch>"),
        ] {
            let deep = nest(open, &leaf, close, MAX_DEPTH - 2);
            let body = |test| format!("<Interrupter poll_msec='0'>{test}{deep}</Interrupter>");
            assert_trace(&body("<Cond name='c'/>"), "c=FFS", "R c | R c | F c");
            let outlines = check(&body(OK)).outlines;
            assert!(
                outlines[0].to_string().contains("Sleep")
                    && Outline::svg(&outlines).contains("Sleep")
            );
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap();
}
